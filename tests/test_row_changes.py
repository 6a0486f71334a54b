"""DELETE, UPDATE and MERGE: what they skip, and how they fare with rivals and with faults."""

import shutil
from collections import Counter

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import laketile
from laketile import LaketileError
from peers.delta_log import commits, data_path, live_files
from tests.support.checks import assert_statistics_hold, read_with_delta_rs
from tests.support.cli import contents
from tests.support.faults import run_around, run_with
from tests.support.writes import last_action

CHANGES = {
    "delete": "DELETE FROM {t} WHERE id IN (11, 12)",
    "update": "UPDATE {t} SET n = n + 1 WHERE id IN (11, 12)",
    "merge": "MERGE INTO {t} t USING (VALUES (11), (12)) s (id) ON t.id = s.id "
    "WHEN MATCHED THEN UPDATE SET n = n + 1 WHEN NOT MATCHED THEN INSERT (id, n) VALUES (s.id, 9)",
}
each_change = pytest.mark.parametrize("kind", CHANGES)
COMMIT = "PutIfAbsent#1"


def on(table, statement):
    return statement.format(t=f"delta.`{table}`")


def fill(table, properties=None):
    """Three files, of the ids from 0, 10 and 20 up."""
    for first in (0, 10, 20):
        rows = pa.table({"id": range(first, first + 10), "n": [0] * 10})
        laketile.write(table, rows, properties=None if first else properties)
    return [(id, 0) for id in range(30)]


def changed(kind, rows):
    if kind == "delete":
        return Counter(row for row in rows if row[0] not in (11, 12))
    return Counter((id, n + (id in (11, 12))) for id, n in rows)


def rows_in(table):
    return Counter((row["id"], row["n"]) for row in read_with_delta_rs(table).to_pylist())


@each_change
def test_files_that_statistics_rule_out_are_not_opened(table, tmp_path, kind):
    rows = fill(table)
    (wanted,) = (file for file in live_files(table) if file["stats"]["minValues"]["id"] == 10)
    others = {data_path(table, file).name for file in live_files(table) if file != wanted}
    calls = tmp_path / "calls"
    assert run_with("", "sql", on(table, CHANGES[kind]), calls=calls).returncode == 0
    assert wanted["path"] in calls.read_text()
    assert not any(name in calls.read_text() for name in others)
    assert rows_in(table) == changed(kind, rows)
    assert_statistics_hold(table)
    info = last_action(table, "commitInfo")
    assert (info["operation"], info["isBlindAppend"]) == (kind.upper(), False)


RIVALS = {
    "appends a match": lambda t: write_deltalake(
        t, pa.table({"id": [11], "n": [5]}), mode="append"
    ),
    "appends others": lambda t: write_deltalake(t, pa.table({"id": [99], "n": [5]}), mode="append"),
    "updates them": lambda t: DeltaTable(t).update({"n": "n + 100"}, predicate="id < 12"),
    "deletes a neighbour": lambda t: DeltaTable(t).delete("id = 13"),
    "compacts": lambda t: DeltaTable(t).optimize.compact(),
}


@each_change
@pytest.mark.parametrize("rival", RIVALS)
def test_a_change_that_loses_the_race_is_as_if_it_came_second(table, kind, rival):
    fill(table)
    seen = []

    def meanwhile():
        RIVALS[rival](table)
        seen.extend(rows_in(table).elements())

    finished = run_around(COMMIT, meanwhile, "sql", on(table, CHANGES[kind]))
    assert finished.returncode == 0, finished.stderr
    assert rows_in(table) == changed(kind, seen)
    assert_no_stray_files(table)


def assert_no_stray_files(table):
    actions = [action for each in commits(table) for action in each]
    named = {data_path(table, a[key]) for a in actions for key in ("add", "cdc") if key in a}
    assert set(table.rglob("*.parquet")) == named


def test_two_deletes_from_one_file_both_mark_their_rows(table):
    rows = fill(table, {"delta.enableDeletionVectors": True})

    def meanwhile():
        laketile.sql(on(table, "DELETE FROM {t} WHERE id = 13"))

    assert run_around(COMMIT, meanwhile, "sql", on(table, CHANGES["delete"])).returncode == 0
    assert rows_in(table) == changed("delete", [row for row in rows if row[0] != 13])
    assert len(list(table.glob("deletion_vector_*"))) == 2


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT OVERWRITE {t} SELECT id, n + 1 FROM {t}",
        "INSERT INTO {t} SELECT max(id) + 1, 0 FROM {t}",
        "CREATE OR REPLACE TABLE {t} AS SELECT * FROM {t} WHERE id < 50",
        "MERGE INTO {t} t USING (SELECT max(id) AS id FROM {t}) s ON t.id = s.id "
        "WHEN MATCHED THEN DELETE",
    ],
)
def test_rows_that_came_from_the_table_are_not_committed_over_a_rival(table, statement):
    rows = fill(table)
    finished = run_around(
        COMMIT, lambda: RIVALS["appends others"](table), "sql", on(table, statement)
    )
    assert finished.stderr.startswith("COMMIT_CONFLICT")
    assert rows_in(table) == Counter([*rows, (99, 5)])
    assert_no_stray_files(table)


def test_a_new_constraint_of_a_rival_binds_the_change(table):
    rows = fill(table)

    def meanwhile():
        laketile.sql(on(table, "ALTER TABLE {t} ADD CONSTRAINT zero CHECK (n = 0)"))

    with pytest.warns(laketile.LaketileWarning):
        finished = run_around(COMMIT, meanwhile, "sql", on(table, CHANGES["update"]))
    assert finished.stderr.startswith("CONSTRAINT_VIOLATION")
    assert rows_in(table) == Counter(rows)


def test_a_constraint_is_not_added_over_a_rival_row_that_breaks_it(table):
    fill(table)
    statement = on(table, "ALTER TABLE {t} ADD CONSTRAINT zero CHECK (n = 0)")
    finished = run_around(COMMIT, lambda: RIVALS["appends others"](table), "sql", statement)
    assert finished.returncode == 1
    assert DeltaTable(table).metadata().configuration == {}


@pytest.mark.parametrize("mode", ["fail", "lose", "crash"])
@pytest.mark.parametrize("vectors", [False, True])
def test_a_fault_at_any_call_leaves_the_old_rows_or_the_new(tmp_path, mode, vectors):
    start, calls = tmp_path / "start", tmp_path / "calls"
    rows = fill(start, {"delta.enableChangeDataFeed": True, "delta.enableDeletionVectors": vectors})

    def attempt(name, faults):
        table = shutil.copytree(start, tmp_path / name)
        before = contents(table)
        finished = run_with(faults, "sql", "--threads=1", on(table, CHANGES["merge"]), calls=calls)
        if finished.returncode == 1 and "COMMIT_UNKNOWN" not in finished.stderr:
            assert contents(table) == before, finished.stderr
        if finished.returncode == 0 or len(commits(table)) > 3:
            assert rows_in(table) == changed("merge", rows)

    attempt("clean", "")
    count = len(calls.read_text().splitlines())
    assert count > 10
    for call in range(1, count + 1):
        attempt(str(call), f"{mode}@{call}")


def test_generated_columns_follow_an_update(table):
    rows = laketile.sql(
        on(
            table,
            "CREATE TABLE {t} (id INT, twice INT GENERATED ALWAYS AS (id * 2));"
            "INSERT INTO {t} VALUES (1), (2); UPDATE {t} SET id = 5 WHERE id = 1;"
            "SELECT twice FROM {t} ORDER BY id",
        )
    )
    assert [row.twice for row in rows.collect()] == [4, 10]
    with pytest.raises(LaketileError, match="CONSTRAINT_VIOLATION"):
        laketile.sql(on(table, "UPDATE {t} SET twice = 1"))


def test_a_source_past_its_share_of_memory_is_refused_with_nothing_changed(table):
    fill(table)
    before = contents(table)
    statement = "MERGE INTO {t} t USING range(90000000) s ON t.id = s.id WHEN MATCHED THEN DELETE"
    with pytest.raises(LaketileError, match=r"OUT_OF_MEMORY.*merge it in parts"):
        laketile.sql(on(table, statement), memory_limit="256m")
    assert contents(table) == before
