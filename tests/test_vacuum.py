"""A vacuum deletes garbage, and nothing else."""

import os
import shutil
from urllib.parse import quote

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from peers import deletion_vectors
from peers.delta_log import commits, data_path
from tests.support import tables
from tests.support.checks import assert_delta_rs_reads, read_with_delta_rs
from tests.support.cli import (
    NO_RETENTION,
    checkpoint,
    contents,
    optimize,
    output,
    refusal,
    vacuum,
    vacuum_all,
)
from tests.support.faults import run_around
from tests.support.spark_checks import name_of, rows_of

ROW = pa.table({"n": [1]})
MODES = pytest.mark.parametrize("mode", [[], ["--lite"]], ids=["full", "lite"])


def add_and_remove(table, days_ago, **options):
    """Returns the path of a file that was removed that long ago."""
    action = tables.add(table, ROW, **options)
    tables.commit(table, action)
    tables.commit(table, tables.remove(action, days_ago))
    return data_path(table, action["add"])


def assert_deletes(table, expected, *flags):
    """Exactly these paths, as a dry run foretold, and a second run neither deletes nor commits."""
    before = contents(table)
    names = sorted(str(path.relative_to(table)) for path in expected)
    assert vacuum(table, "--dry-run", *flags)["files"] == names
    assert contents(table) == before
    result = vacuum(table, *flags)
    assert result["files"] == names
    assert set(before) - set(contents(table)) == set(expected)
    after = set(contents(table))
    again = vacuum(table, *flags)
    assert (again["files"], again["versions"], set(contents(table))) == ([], [], after)
    return result


@MODES
@pytest.mark.parametrize("relative", [False, True])
def test_escaped_paths_are_told_apart(table, mode, relative):
    values = ["a b", "a~b", "2024-01-01 10:20:30", "100%", "a+b"]
    tables.commit(
        table,
        tables.protocol(),
        tables.metadata(ROW.schema.append(pa.field("_p", pa.string())), ["_p"]),
    )
    removed = []
    for value in values:
        place = {"partition": {"_p": value}, "folder": "_p=" + quote(value, safe=" +")}
        tables.commit(table, tables.add(table, ROW, **place))
        removed.append(add_and_remove(table, 30, **place))
    tables.age(table)
    path = type(table)(os.path.relpath(table)) if relative else table
    assert_deletes(path, [path / each.relative_to(table) for each in removed], *mode)
    assert_delta_rs_reads(table, [pa.table({"n": [1] * 5, "_p": values})])


@MODES
def test_a_deletion_vector_stays_while_any_kept_file_uses_it(table, mode):
    rows = pa.table({"n": [0, 1, 2]})
    tables.create(table, [], rows.schema, features=["deletionVectors"])
    unused, recent, live = (deletion_vectors.on_disk(table, [0], "ab", n == 1) for n in range(3))
    action = tables.with_deleted(table, rows, unused[0])
    tables.commit(table, action)
    for (vector, _), days_ago in ((recent, 30), (live, 1)):
        replaced, action = action, {"add": {**action["add"], "deletionVector": vector}}
        tables.commit(table, tables.remove(replaced, days_ago), action)
    tables.age(table)
    assert_deletes(table, [unused[1]], *mode)
    assert_delta_rs_reads(table, [rows.slice(1)])


def test_what_is_not_garbage_stays(table, tmp_path):
    tables.create(table, [ROW])
    add_and_remove(table, days_ago=0.001)
    garbage = [add_and_remove(table, 8, folder="gone/deep"), table / "_change_data/old.parquet"]
    tables.create(table / "inner/table", [ROW])
    outside = tmp_path / "outside"
    for path in [
        garbage[1],
        outside / "file",
        *(table / name for name in ["_hidden", ".dot/file", "metadata/v1.json"]),
    ]:
        path.parent.mkdir(exist_ok=True)
        path.write_text("old")
    (table / "link").symlink_to(outside)
    (table / "file-link").symlink_to(outside / "file")
    tables.age(table, outside)
    tables.add(table, ROW)  # Another writer has yet to commit it.
    (table / "_change_data/recent.parquet").write_text("new")
    (table / "just-made").mkdir()

    result = assert_deletes(table, garbage)
    assert (result["nestedTables"], result["numDirectories"]) == (["inner/table"], 2)
    assert [path.exists() for path in (outside / "file", table / "just-made")] == [True, True]
    assert_delta_rs_reads(table, [ROW])
    assert_delta_rs_reads(table / "inner/table", [ROW])


@MODES
def test_a_tombstone_leads_to_nothing_outside_the_table(table, tmp_path, mode):
    tables.create(table, [ROW])
    tables.create(table / "inner", [ROW])
    victim = tmp_path / "outside/file.parquet"
    victim.parent.mkdir()
    victim.write_text("not ours")
    (table / "link").symlink_to(victim.parent)
    inner = tables.live_paths(table / "inner")[0].relative_to(table)
    paths = [str(victim), victim.as_uri(), "../outside/file.parquet", "link/file.parquet"]
    paths += [str(inner), "_delta_log/00000000000000000000.json"]
    tables.commit(table, *(tables.remove({"add": {"path": path}}, 30) for path in paths))
    tables.age(tmp_path)
    assert_deletes(table, [], *mode)
    assert victim.exists()


@MODES
@pytest.mark.parametrize(
    "spelling", ["{root}/{name}", "file://{root}/{name}", "./{name}", "s3a://bucket/t/{name}"]
)
def test_a_live_file_is_kept_under_any_spelling(table, mode, spelling):
    tables.create(table, [ROW])
    name = add_and_remove(table, 30).name
    tables.commit(table, {"add": {"path": spelling.format(root=table, name=name), "size": 1}})
    tables.age(table)
    assert_deletes(table, [], *mode)


def test_a_live_file_is_kept_behind_a_link(table):
    tables.create(table, [], ROW.schema)
    through_folder, through_file = (tables.add(table, ROW, folder="real") for _ in range(2))
    (table / "alias").symlink_to("real")
    (table / "named.parquet").symlink_to(through_file["add"]["path"])
    through_folder["add"]["path"] = through_folder["add"]["path"].replace("real", "alias")
    through_file["add"]["path"] = "named.parquet"
    tables.commit(table, through_folder, through_file)
    tables.age(table)
    assert_deletes(table, [])


def test_a_missing_live_file_stops_it(table):
    tables.create(table, [ROW])
    (path,) = tables.live_paths(table)
    path.rename(table / "moved.parquet")
    tables.age(table)
    assert f"{path.name} is in the log but not in storage. Nothing was deleted." in refusal(
        "vacuum", table
    )


def test_the_guard_refuses_less_than_the_table_retains(table):
    tables.create(
        table, [ROW], properties={"delta.deletedFileRetentionDuration": "interval 2 days"}
    )
    old, new = add_and_remove(table, 3), add_and_remove(table, 1)
    tables.age(table)
    message = refusal("vacuum", table, "--retain", "47h")
    assert message.startswith("UNSAFE_RETENTION")
    assert "less than the table's 2 days" in message
    assert "such as 168h" in refusal("vacuum", table, "--retain", "168", exit_code=2)
    assert_deletes(table, [old])
    assert_deletes(table, [new], *NO_RETENTION)


def test_a_longer_retention_reaches_tombstones_that_a_checkpoint_dropped(table):
    tables.create(table, [ROW])
    path = add_and_remove(table, 10)
    tables.age(path)
    tables.age(table / "_delta_log", days=10)
    checkpoint(table)
    assert_deletes(table, [], "--retain", "30d")
    assert read_with_delta_rs(table, version=1).num_rows == 2


def test_lite_leaves_unlogged_files_and_needs_a_log_that_reaches_back(table):
    tables.create(table, [ROW])
    removed, unlogged = add_and_remove(table, 30), table / "stray.parquet"
    unlogged.touch()
    tables.age(table)
    cleaned = shutil.copytree(table, table.with_name("cleaned"))
    assert_deletes(table, [removed], "--lite")

    checkpoint(cleaned, "--clean-log")
    assert "Run one without --lite" in refusal("vacuum", cleaned, "--lite")
    assert len(vacuum(cleaned)["files"]) == 2
    assert vacuum(cleaned, "--lite")["files"] == []


def test_a_file_that_is_restored_meanwhile_stays(table):
    tables.create(table, [ROW])
    restored, _ = add_and_remove(table, 30), add_and_remove(table, 30)
    tables.age(table)

    def restore():
        tables.commit(table, commits(table)[1][0])

    assert "Deleted 1 file" in run_around("PutIfAbsent#1", restore, "vacuum", table).stdout
    assert restored.exists()
    assert_delta_rs_reads(table, [ROW, ROW])


def test_spark_sees_it_in_the_history_and_goes_on_from_it(spark, table):
    for _ in range(3):
        write_deltalake(table, ROW, mode="append")
    optimize(table)
    assert output("vacuum", table).startswith("Nothing to do")
    assert vacuum_all(table)["versions"] == [4, 5]
    end, start = spark.sql(f"DESCRIBE HISTORY {name_of(table)} LIMIT 2").collect()
    assert (start.operation, start.operationMetrics["numFilesToDelete"]) == ("VACUUM START", "3")
    assert (end.operation, end.operationParameters) == ("VACUUM END", {"status": "COMPLETED"})
    spark.sql(f"VACUUM {name_of(table)} LITE")
    assert rows_of(spark, table).total() == 3
