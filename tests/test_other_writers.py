"""Another writer commits between our plan and our commit."""

import json
import shutil

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from peers import deletion_vectors
from peers.delta_log import commits, live_files
from tests.support import faults, tables
from tests.support.checks import assert_delta_rs_reads, unlogged_files
from tests.support.cli import cluster_by, vacuum_all
from tests.support.faults import run_around
from tests.support.spark_checks import create, name_of, rows_of

COMMIT = "PutIfAbsent#1"


def optimize_around(call, meanwhile, table, *flags):
    finished = run_around(call, meanwhile, "optimize", table, "--json", *flags)
    assert finished.returncode == 0, finished.stderr
    assert unlogged_files(table) == set()
    return json.loads(finished.stdout)


def test_an_append_never_fails_us(table):
    pieces, more = tables.orders(files=3), tables.orders(files=2, seed=9)
    tables.create(table, pieces)

    def append():
        for piece in more:
            write_deltalake(table, piece, mode="append")

    result = optimize_around(COMMIT, append, table)
    assert (result["version"], result["numFilesRemoved"]) == (3, 3)
    assert_delta_rs_reads(table, pieces + more)


def delete_by_vector(table):
    old = commits(table)[0][2]
    marked = {"deletionVector": deletion_vectors.inline([0]), "stats": '{"numRecords":1000}'}
    tables.commit(table, tables.remove(old), {"add": {**old["add"], **marked}})


@pytest.mark.parametrize("call", ["Create#1", COMMIT])
@pytest.mark.parametrize("by_vector", [False, True])
def test_a_row_deleted_meanwhile_does_not_return(table, call, by_vector):
    pieces = tables.orders(files=3)
    tables.create(table, pieces, features=["deletionVectors"] if by_vector else [])
    delete = delete_by_vector if by_vector else lambda table: DeltaTable(table).delete("id = 0")
    assert optimize_around(call, lambda: delete(table), table)["version"] == 2
    assert len(live_files(table)) == 1
    assert_delta_rs_reads(table, [pieces[0].slice(1), *pieces[1:]])


@pytest.mark.parametrize(("call", "vacuumed"), [(COMMIT, False), ("Stat#2", True)])
def test_files_compacted_meanwhile_are_not_doubled(table, call, vacuumed):
    pieces = tables.orders(files=3)
    tables.create(table, pieces)

    def compact():
        DeltaTable(table).optimize.compact()
        if vacuumed:
            vacuum_all(table)

    assert optimize_around(call, compact, table, "--threads", "1")["version"] is None
    assert_delta_rs_reads(table, pieces)


def test_untouched_partitions_are_committed_and_the_rest_planned_again(table):
    pieces = tables.orders(files=3)
    for piece in pieces:
        write_deltalake(table, piece, mode="append", partition_by="region")
    cluster_by(table, "day", "--portable")
    rows = pa.concat_tables(pieces).slice(1)
    result = optimize_around(COMMIT, lambda: DeltaTable(table).delete("id = 0"), table, "--full")
    metrics = [actions[0]["commitInfo"]["operationMetrics"] for actions in commits(table)[-2:]]
    assert [each["numRemovedFiles"] for each in metrics] == ["9", "3"]
    assert (result["numBatches"], result["after"]["numFiles"]) == (2, 4)
    assert len({file["tags"]["ZCUBE_ID"] for file in live_files(table)}) == 1
    assert_delta_rs_reads(table, [rows])


def test_a_new_column_meanwhile_is_kept(table):
    pieces = tables.orders(files=3, rows=5)
    tables.create(table, pieces[:2])
    wider = pieces[2].append_column("extra", [[1] * 5])

    def widen():
        write_deltalake(table, wider, mode="append", schema_mode="merge")

    assert optimize_around(COMMIT, widen, table)["numFilesRemoved"] == 3
    assert_delta_rs_reads(
        table, [pa.concat_tables([*pieces[:2], wider], promote_options="default")]
    )


def test_an_unknown_feature_meanwhile_stops_us(table):
    tables.create(table, tables.orders(files=2))
    upgrade = tables.protocol(writer_features=["fromTheFuture"])
    finished = run_around(COMMIT, lambda: tables.commit(table, upgrade), "optimize", table)
    assert "the feature 'fromTheFuture'" in finished.stderr
    assert (tables.latest_version(table), unlogged_files(table)) == (1, set())


def test_we_give_up_on_a_writer_that_always_wins(table):
    tables.create(table, tables.orders(files=2))
    process = faults.start("stall@Sync#1+", "optimize", table)
    for _ in range(6):
        with faults.stalled(process):
            tables.commit(table, commits(table)[0][2])
    finished = faults.finish(process)
    assert finished.stderr.startswith("COMMIT_CONFLICT")
    assert "version 6 removed or changed" in finished.stderr
    assert (tables.latest_version(table), unlogged_files(table)) == (6, set())


def test_a_table_replaced_meanwhile_is_left_alone(table):
    tables.create(table, tables.orders(files=2))

    def replace():
        shutil.rmtree(table / "_delta_log")
        tables.create(table, tables.orders(files=1, seed=3))

    assert "the table was replaced" in run_around("Sync#1", replace, "optimize", table).stderr
    assert tables.latest_version(table) == 0


def test_row_ids_and_timestamps_follow_an_append_that_won(spark, table):
    properties = {"delta.enableRowTracking": "true", "delta.enableInCommitTimestamps": "true"}
    create(spark, table, "SELECT id FROM RANGE(0, 10, 1, 2)", properties)
    optimize_around(COMMIT, lambda: spark.sql(f"INSERT INTO {name_of(table)} VALUES (10)"), table)
    (added,) = (action["add"] for action in commits(table)[2] if "add" in action)
    assert (added["baseRowId"], added["defaultRowCommitVersion"]) == (11, 2)
    theirs, ours = (actions[0]["commitInfo"]["inCommitTimestamp"] for actions in commits(table)[1:])
    assert ours > theirs
    assert len(rows_of(spark, table, columns="_metadata.row_id")) == 11
