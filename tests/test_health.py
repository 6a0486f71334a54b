"""`laketile health`: Fabric's row, and our findings beside it."""

import re

import pytest

from tests.support import logs, tables
from tests.support.cli import conf, contents, health, output, problems, refusal, run
from tests.support.logs import MIB, clustered, file, grid

ROW_BINS = "[0] [1,10) [10,100) [100,1k) [1k,10k) [10k,100k) [100k,1M) [1M,10M) [10M+)"
SIZE_BINS = (
    "[0] [1,1KiB) [1KiB,16KiB) [16KiB,256KiB) [256KiB,4MiB) [4MiB,64MiB) [64MiB,1GiB)"
    " [1GiB,16GiB) [16GiB+)"
)
HISTOGRAMS = {"FileRowCount": ROW_BINS, "FileDeletedRowCount": ROW_BINS, "FileSize": SIZE_BINS}


def code(table, *flags):
    return health(table, *flags)["PotentialAnomalyType"]


def evenly(files, rows):
    return [rows // files + (number < rows % files) for number in range(files)]


@pytest.mark.parametrize(
    ("rows", "mean_size", "deleted_share", "expected"),
    [
        (evenly(198, 750), 3_000, 0, 0),
        (evenly(8, 5_000), 18_000, 0, 0),
        ([268_148, *evenly(34, 15_000_000 - 268_148)], 21_500_000, 0, 0),
        ([239_527] * 33 + evenly(31, 15_000_000 - 33 * 239_527), 16_700_000, 0, 3),
        (evenly(104, 368_264), 73_000, 0, 3),
        (evenly(2_000, 49_337), 3_300, 0, 3),
        (evenly(19_433, 296_452), 4_400, 0.429, 2),
    ],
    ids=lambda value: f"{len(value)} files" if isinstance(value, list) else "",
)
def test_the_codes_that_fabric_s_users_have_seen(table, rows, mean_size, deleted_share, expected):
    logs.create(table, [file(mean_size, n, deleted=round(n * deleted_share)) for n in rows])
    assert code(table) == expected


def test_the_row_has_fabric_s_columns_with_each_bin_s_edges(table):
    counts = [0, *(edge for power in range(8) for edge in (10**power, 10 ** (power + 1) - 1))]
    sizes = [0, 1, *(edge for n in range(7) for edge in (1024 * 16**n - 1, 1024 * 16**n)), 2**40]
    pairs = list(zip(sizes, counts, strict=True))
    logs.create(table, [file(size, rows, deleted=rows) for size, rows in pairs])
    row = health(table)
    expected = {
        "PotentialAnomalyType": 2,
        "PotentialAnomalyDescription": "Many deleted rows",
        "SnapshotVersion": 0,
        "CheckpointVersion": None,
        "PhysicalRowCount": sum(counts),
        "DeletedRowCount": sum(counts),
        "FileCount": 17,
        "DeletedBitmapCount": 16,
        "FileSizeInBytes": sum(sizes),
    }
    for name, bins in HISTOGRAMS.items():
        expected |= {name + label: 1 if label == "[0]" else 2 for label in bins.split()}
    assert list(row.items())[: len(expected)] == list(expected.items())


def test_an_empty_table_gives_zeros(table):
    row = health(logs.create(table, [], "x"))
    assert {value for name, value in row.items() if name.startswith(("File", "Physical"))} == {0}
    assert (row["PotentialAnomalyType"], row["PotentialAnomalyDescription"]) == (0, "None")


@pytest.mark.parametrize(
    "bad",
    [file(stats=None), file(stats='{"numRecords":5,"min'), file(rows=-1), file(rows=5, deleted=6)],
)
def test_invalid_statistics(table, bad):
    assert code(logs.create(table, [file(), bad])) == 1


@pytest.mark.parametrize("keys", [None, "x,y"])
def test_statistics_that_each_checkpoint_drops_are_not_missed(table, keys):
    properties = {f"delta.checkpoint.writeStatsAs{form}": "false" for form in ("Json", "Struct")}
    logs.create(table, grid(2, None), keys, properties)
    output("checkpoint", table)
    assert (health(table)["PhysicalRowCount"], problems(table)) == (0, [])


@pytest.mark.parametrize(("interval", "most"), [(None, 100), ("5", 10), ("200", 400)])
def test_a_checkpoint_is_overdue_after_two_intervals(table, interval, most):
    logs.create(table, [], properties=interval and {"delta.checkpointInterval": interval})
    for version in range(1, most):
        tables.commit(table, {"commitInfo": {}}, version=version)
    assert code(table) == 0
    tables.commit(table, {"commitInfo": {}})
    assert code(table) == 4
    output("checkpoint", table)
    assert (code(table), health(table)["CheckpointVersion"]) == (0, most)


def test_every_finding_is_listed_worst_first_with_its_cost(table):
    files = [
        *(clustered(batch, part="piled") for batch in range(6)),
        *(file(MIB, 1000, part="new") for _ in range(60)),
        clustered(7, part="worn", deleted=9_000_000, rows=10_000_000),
        clustered(part="odd", size=3000 * MIB),
        clustered(part="bare", y=None),
        clustered(part="blank", stats=None),
        clustered(part="former", cube="former", keys=["y"]),
    ]
    logs.create(table, files, "x,y", {"delta.checkpointInterval": "1"}, partitioned=True)
    for _ in range(2):
        tables.commit(table, {"commitInfo": {}})
    found = [
        (each["problem"], each["anomalyType"], each["remedy"], each["bytesToRewrite"] // MIB)
        for each in health(table)["findings"]
    ]
    assert found == [
        ("invalid-statistics", 1, "optimize", 128),
        ("deleted-rows", 2, "optimize", 128),
        ("small-files", 3, "optimize", 60),
        ("old-checkpoint", 4, "checkpoint", 0),
        ("unclustered-files", 0, "optimize", 60),
        ("clustering-decay", 0, "maintain", 6 * 128),
        ("oversized-files", 0, "optimize", 3000),
        ("no-key-statistics", 0, "optimize", 128),
        ("former-keys", 0, "optimize --full", 10 * 128 + 3060),
    ]
    text = output("health", table)
    assert "Many small files (code 3)" in text
    assert "Remedy: laketile maintain, which rewrites 6 files (768.0 MiB)." in text
    assert re.search(r"reads 100.0% of the rows, and could read 4\d\.\d%", text)


@pytest.mark.parametrize("keys", [None, "x"])
def test_one_small_file_in_each_partition_is_no_finding(table, keys):
    logs.create(table, [file(MIB, 1000, part=n) for n in range(200)], keys, partitioned=True)
    assert problems(table) == []


def test_nothing_is_flagged_that_the_settings_rule_out_or_that_is_as_asked(tmp_path):
    worn = logs.create(tmp_path / "worn", [file(deleted=300_000)])
    assert problems(worn) == ["deleted-rows"]
    assert problems(worn, *conf("spark.databricks.delta.optimize.maxDeletedRowsRatio", 0.5)) == []
    tiles = grid(6, 0, size=MIB, rows=1000, target=MIB)
    assert problems(logs.create(tmp_path / "tiles", tiles, "x,y")) == []


def test_many_small_files_count_in_a_large_table_too(table):
    logs.create(table, [*(file() for _ in range(500)), *(file(MIB, 1000) for _ in range(49))])
    assert code(table) == 0
    tables.commit(table, file(MIB, 1000))
    assert code(table) == 3


def test_check_exits_with_3_for_work_and_not_for_advice(tmp_path):
    former = logs.create(tmp_path / "former", grid(2, 0), "y")
    decayed = logs.create(tmp_path / "decayed", map(clustered, range(6)), "x,y")
    before = contents(tmp_path)
    assert (problems(former), code(former), code(decayed)) == (["former-keys"], 0, 0)
    assert [run("health", each, "--check").returncode for each in (former, decayed)] == [0, 3]
    assert [run("health", tmp_path, *flag).returncode for flag in ([], ["--check"])] == [0, 3]
    assert contents(tmp_path) == before


def test_a_broken_table_in_a_folder_is_told_beside_the_rest(tmp_path):
    logs.create(tmp_path / "good", [file()])
    tables.commit_path(logs.create(tmp_path / "torn\x1b[2J", []), 0).write_text("{")
    finished = run("health", tmp_path, "--check")
    assert (finished.returncode, finished.stderr.split(":")[0]) == (1, "CORRUPT_LOG")
    assert "2 tables: 1 healthy, 0 in need of work, 1 not checked." in finished.stdout
    assert "\x1b" not in finished.stdout + finished.stderr
    assert "cannot check" in refusal("health", tmp_path / "torn\x1b[2J")
    assert "no Delta table in or under" in refusal("health", tmp_path / "nowhere")
