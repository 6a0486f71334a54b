"""What the command line prints."""

import json
import os
import pty
import re
import subprocess

import pytest

from peers.delta_log import live_files
from tests.support import tables
from tests.support.checks import checksum
from tests.support.cli import LAKETILE, cluster_by, contents, optimize, output, refusal, run


def test_the_demo_shows_a_real_gain_and_cleans_up(tmp_path):
    finished = run("demo", env={**os.environ, "TMPDIR": str(tmp_path)})
    assert (finished.returncode, finished.stderr) == (0, "")
    shares = re.findall(r"Rows scanned for one \w+ +([\d.]+)% +([\d.]+)%", finished.stdout)
    assert [float(before) > 99 and float(after) < 20 for before, after in shares] == [True, True]
    assert list(tmp_path.iterdir()) == []


def test_the_demo_keeps_a_named_table_and_never_overwrites_one(table):
    result = json.loads(output("demo", table, "--json"))
    assert (len(live_files(table)), checksum(table)[0]) == (result["numFilesAdded"], 4_000_000)
    assert "is not empty" in refusal("demo", table)


def test_a_table_of_one_file_is_told_why_no_file_is_skipped(table):
    tables.create(table, tables.orders(files=4, rows=50_000))
    cluster_by(table, "day")
    assert "the table fits in one" in output("optimize", table)
    assert "fits in one" not in output("optimize", table, "--full", "--target-file-size", "256k")


def test_a_wide_table_s_columns_are_not_all_listed(table, tmp_path):
    (tmp_path / "a.csv").write_text(",".join(f"c{n}" for n in range(60)) + "\n" + "1," * 59 + "1")
    assert "c49 long, and 10 more.\n" in output("write", table, tmp_path / "a.csv")


def test_json_has_fabric_s_metrics(table):
    tables.create(table, tables.orders())
    cluster_by(table, "day")
    old = [file["size"] for file in live_files(table)]
    result = optimize(table, target="64k")
    new = [file["size"] for file in live_files(table)]
    for name, sizes in (("filesRemoved", old), ("filesAdded", new)):
        assert result[name] == {
            "min": min(sizes),
            "max": max(sizes),
            "avg": pytest.approx(sum(sizes) / len(sizes)),
            "totalFiles": len(sizes),
            "totalSize": sum(sizes),
        }
    assert (result["numFilesRemoved"], result["numFilesAdded"]) == (8, len(new))
    assert result["clusteringStats"]["inputOtherFiles"] == {"numFiles": 8, "size": sum(old)}
    assert (result["version"], result["totalConsideredFiles"]) == (2, 8)


def test_a_dry_run_lists_the_files_and_changes_nothing(table):
    tables.create(table, tables.orders(files=3))
    before = contents(table)
    paths = [file["path"] for file in live_files(table)]
    text = output("optimize", table, "--dry-run")
    assert text.startswith(f"Would compact {table}, rewriting 3 files")
    assert all(path in text for path in paths)
    assert [file["path"] for file in optimize(table, "--dry-run")["candidates"]] == paths
    assert contents(table) == before


def test_the_summary_and_then_nothing_to_do(table):
    tables.create(table, tables.orders())
    assert re.search(r"as version 1\.\s+before +after\s+Files +8 +1\s", output("optimize", table))
    assert output("optimize", table).startswith("Nothing to do")


def test_a_terminal_gets_a_progress_bar_that_is_erased(table):
    tables.create(table, tables.orders())
    ours, theirs = pty.openpty()
    subprocess.run(
        [LAKETILE, "optimize", table],
        stderr=theirs,
        env={**os.environ, "TERM": "xterm"},
        check=True,
    )
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"Optimizing [█░]{30} +\d+%", shown)
    assert shown.endswith("\r\x1b[K")


def test_relative_paths_and_file_urls(tmp_path):
    for name in ("a b", "c d"):
        tables.create(tmp_path / name, tables.orders(files=2))
    assert run("optimize", ".", cwd=tmp_path / "a b").stdout.startswith("Compacted")
    assert optimize((tmp_path / "c d").as_uri())["version"] == 1


@pytest.mark.parametrize("arguments", [[], ["shrink"], ["optimize"], ["cluster-by", "table"]])
def test_bad_usage_exits_with_2(arguments):
    finished = run(*arguments)
    assert (finished.returncode, finished.stdout, "--help" in finished.stderr) == (2, "", True)
