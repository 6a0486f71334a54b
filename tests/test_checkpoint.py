"""Checkpoints that other engines read, and a log clean-up that leaves every retained version."""

import json
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable

from peers import deletion_vectors
from peers.delta_log import commits
from tests.support import tables
from tests.support.checks import assert_delta_rs_reads, read_with_delta_rs
from tests.support.cli import checkpoint, cluster_by, optimize, output, refusal
from tests.support.spark_checks import forget, name_of, rows_of

V2 = {"properties": {"delta.checkpointPolicy": "v2"}, "features": ["v2Checkpoint"]}
KINDS = pytest.mark.parametrize("kind", [{}, V2], ids=["classic", "v2"])


def grow(table, count, **options):
    """One file of ten rows in each commit."""
    pieces = tables.orders(files=count, rows=10)
    tables.create(table, pieces[:1], **options)
    for piece in pieces[1:]:
        tables.commit(table, tables.add(table, piece))
    return pieces


def log_names(table):
    return {path.name for path in table.glob("_delta_log/0*")}


def drop_commits(table, before):
    for version in range(before):
        tables.commit_path(table, version).unlink()


@KINDS
def test_other_engines_see_the_same_state(spark, table, kind):
    pieces = grow(table, 3, **kind)
    tables.commit(table, {"txn": {"appId": "stream", "version": 7}})
    cluster_by(table, "day")
    optimize(table)
    rows = rows_of(spark, table)
    assert checkpoint(table)["kind"] == ("v2" if kind else "classic")
    assert not checkpoint(table)["isNew"]
    drop_commits(table, before=5)

    forget(spark)
    assert rows_of(spark, table) == rows
    assert spark.sql(f"DESCRIBE DETAIL {name_of(table)}").first().clusteringColumns == ["day"]
    assert spark.sql(f"OPTIMIZE {name_of(table)}").first().metrics.numFilesRemoved == 0
    assert_delta_rs_reads(table, pieces)
    assert DeltaTable(table).transaction_version("stream") == 7
    hint = json.loads((table / "_delta_log/_last_checkpoint").read_text())
    assert (hint["version"], hint["numOfAddFiles"], hint["size"]) == (5, 1, 10 if kind else 8)


@KINDS
def test_many_files_go_into_several_parts(spark, table, kind):
    grow(table, 1, **kind)
    files = [{"path": f"{n}.parquet", "size": 1, "dataChange": True} for n in range(60_000)]
    tables.commit(
        table, *({"add": {**file, "partitionValues": {}, "modificationTime": 0}} for file in files)
    )
    gone = {"deletionTimestamp": time.time_ns() // 10**6}
    tables.commit(table, *({"remove": file | gone} for file in files[:20_000]))
    checkpoint(table)
    drop_commits(table, before=2)
    assert len(DeltaTable(table).file_uris()) == checkpoint(table)["numFiles"] == 40_001
    assert spark.sql(f"DESCRIBE DETAIL {name_of(table)}").first().numFiles == 40_001
    assert len(list(table.glob("_delta_log/_sidecars/*"))) == (3 if kind else 0)
    removed = [
        remove["path"]
        for part in table.glob("_delta_log/**/*.parquet")
        for remove in pq.read_table(part, page_checksum_verification=True)["remove"].to_pylist()
        if remove
    ]
    assert sorted(removed) == sorted(file["path"] for file in files[:20_000])


@KINDS
def test_a_commit_at_the_interval_brings_one(table, kind):
    pieces = grow(table, 10, **kind)
    assert optimize(table)["version"] == 10
    drop_commits(table, before=10)
    assert_delta_rs_reads(table, pieces)


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_with_a_new_deletion_vector_stays_live(table, order):
    rows = pa.table({"n": [0, 1, 2]})
    tables.create(table, [], rows.schema, features=["deletionVectors"])
    old = tables.with_deleted(table, rows, deletion_vectors.inline([0]))
    new = {"add": {**old["add"], "deletionVector": deletion_vectors.inline([0, 1])}}
    tables.commit(table, old)
    tables.commit(table, *[new, tables.remove(old)][::order])
    checkpoint(table)
    drop_commits(table, before=2)
    assert_delta_rs_reads(table, [rows.slice(2)])
    actions = pq.read_table(next(table.glob("_delta_log/*.parquet")))
    for column, action in (("add", new), ("remove", old)):
        (file,) = actions[column].drop_null().to_pylist()
        assert file["deletionVector"] == {**action["add"]["deletionVector"], "offset": None}


def test_only_unexpired_tombstones_are_kept_from_one_to_the_next(table):
    grow(table, 1)
    old, recent = (tables.add(table, piece) for piece in tables.orders(files=2, rows=1))
    tables.commit(table, old, recent)
    tables.commit(table, tables.remove(old, days_ago=8), tables.remove(recent, days_ago=6))
    checkpoint(table)
    tables.commit(table, {"commitInfo": {}})
    checkpoint(table)
    removes = pq.read_table(next(table.glob("_delta_log/*3.checkpoint.parquet")))["remove"]
    assert [file["path"] for file in removes.drop_null().to_pylist()] == [recent["add"]["path"]]


def test_a_damaged_checkpoint_costs_a_warning_and_is_replaced(table):
    pieces = grow(table, 2)
    checkpoint(table)
    (path,) = table.glob("_delta_log/*.checkpoint.parquet")
    damaged = path.read_bytes()[:500]
    path.write_bytes(damaged)
    result = optimize(table, "--dry-run")
    assert (len(result["candidates"]), path.name in result["warnings"][0]) == (2, True)

    assert checkpoint(table)["isNew"]
    drop_commits(table, before=1)
    assert_delta_rs_reads(table, pieces)
    path.write_bytes(damaged)
    assert path.name in refusal("optimize", table)


def test_a_log_compaction_must_agree_with_its_commits(table):
    grow(table, 2)
    tables.commit(table, tables.remove(commits(table)[1][0]))
    compaction = table / f"_delta_log/{1:020}.{2:020}.compacted.json"
    compaction.write_text(tables.commit_path(table, 1).read_text())
    assert f"{compaction.name} disagrees with the commits" in refusal("checkpoint", table)
    compaction.write_text(tables.commit_path(table, 2).read_text())
    assert checkpoint(table)["numFiles"] == 1


def test_clean_up_keeps_every_version_since_the_cut_off(table):
    grow(table, 10)
    tables.age(*(tables.commit_path(table, version) for version in range(5)))
    assert checkpoint(table, "--clean-log")["deletedLogFiles"] == []
    assert read_with_delta_rs(table, version=5).num_rows == 60


@KINDS
def test_clean_up_of_an_old_log_keeps_its_end_and_optimize_goes_on(spark, table, kind):
    pieces = grow(table, 3, **kind)
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.forTable(
        spark._jsparkSession, str(table)
    ).checkpoint()
    tables.commit(table, tables.add(table, pieces[0]))
    tables.age(table)
    planned = checkpoint(table, "--clean-log", "--dry-run")["deletedLogFiles"]
    assert checkpoint(table, "--clean-log")["deletedLogFiles"] == planned
    assert {name[:20] for name in log_names(table)} == {f"{3:020}"}
    assert f"{3:020}.checkpoint.parquet" in log_names(table)
    assert len(list(table.glob("_delta_log/_sidecars/*.parquet"))) == (1 if kind else 0)

    assert [optimize(table)["version"] for _ in range(3)] == [4, None, None]
    assert_delta_rs_reads(table, [*pieces, pieces[0]])
    forget(spark)
    assert rows_of(spark, table).total() == 40


def test_clean_up_does_not_rest_on_a_damaged_checkpoint(table):
    grow(table, 3)
    checkpoint(table)
    next(table.glob("_delta_log/*.checkpoint.parquet")).write_bytes(b"PAR1")
    tables.age(table)
    tables.commit(table, {"commitInfo": {}})
    assert checkpoint(table, "--clean-log")["deletedLogFiles"] == []


@pytest.mark.parametrize(
    "properties",
    [{"delta.enableExpiredLogCleanup": "false"}, {"delta.logRetentionDuration": "9 weeks"}],
)
def test_clean_up_obeys_the_table(table, properties):
    grow(table, 3, properties=properties)
    tables.age(table)
    assert checkpoint(table, "--clean-log")["deletedLogFiles"] == []


def test_protected_versions_get_no_checkpoint_and_go_only_all_at_once(table):
    grow(table, 2)
    checkpoint(table)
    protection = {"delta.requireCheckpointProtectionBeforeVersion": "3"}
    metadata = tables.metadata(tables.orders(1, 1)[0].schema, properties=protection)
    tables.commit(table, tables.protocol(writer_features=["checkpointProtection"]), metadata)
    assert "'checkpointProtection'" in refusal("checkpoint", table)
    tables.age(table)
    tables.commit(table, {"commitInfo": {}})
    assert checkpoint(table, "--clean-log")["deletedLogFiles"] == []
    tables.age(table)
    assert checkpoint(table, "--clean-log")["oldestVersion"] == 3


def test_says_what_it_did(table):
    grow(table, 3)
    tables.age(table)
    assert output("checkpoint", table, "--clean-log") == (
        f"Wrote a classic checkpoint of {table} at version 2, with 3 files.\n"
        "Deleted 2 files of its log.\nTime travel now reaches back to version 2.\n"
    )
