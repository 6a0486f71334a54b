"""The cost of OPTIMIZE follows the new data, and the layout stays good."""

import json
import math
import re

import numpy as np
import pyarrow as pa
import pytest

from peers import deletion_vectors, log_writer
from peers.delta_log import commits, live_files
from tests.support import spark_checks, tables
from tests.support.checks import assert_delta_rs_reads, checksum, read_with_delta_rs
from tests.support.cli import INCREMENTAL, cluster_by, conf, contents, health, optimize, output
from tests.support.spark_checks import name_of, rows_of

TARGET = {"delta.targetFileSize": "24k"}


def rows_rewritten(table):
    adds = (action["add"] for actions in commits(table) for action in actions if "add" in action)
    return sum(json.loads(add["stats"])["numRecords"] for add in adds if not add["dataChange"])


def scan(result):
    return np.mean(list(result["after"]["scanShare"].values()))


def test_a_small_append_rewrites_only_itself(table):
    tables.create_with_statistics(table, tables.orders(files=52), properties=TARGET)
    cluster_by(table, "day,customer")
    optimize(table)
    old = live_files(table)
    assert len(old) >= 40
    tables.append(table, *tables.orders(1, seed=99))
    assert optimize(table)["numFilesRemoved"] == 1
    assert live_files(table)[: len(old)] == old
    assert optimize(table)["version"] is None


def test_a_partition_without_new_data_keeps_its_files(table):
    def append(part, seed):
        pieces = tables.orders(files=4, seed=seed)
        tables.append(table, *pieces, partition={"part": part}, folder=f"part={part}")

    def quiet():
        return [file for file in live_files(table) if file["partitionValues"]["part"] == "quiet"]

    schema = tables.orders(1)[0].schema.append(pa.field("part", pa.string()))
    tables.commit(table, tables.protocol(), tables.metadata(schema, ["part"], TARGET))
    cluster_by(table, "day,customer", "--portable")
    for seed in range(5):
        append("quiet", seed)
        append("busy", seed)
        optimize(table, *conf(f"{INCREMENTAL}.autoRecluster", "false"))
    before = quiet()
    append("busy", 5)
    stats = optimize(table)["clusteringStats"]["incrementalClusteringStats"]
    assert stats["autoReclusterFilesAdded"] > 10
    assert quiet() == before
    assert optimize(table)["version"] is None


def batch(number, rows=500):
    rng = np.random.default_rng(number)
    a = rng.integers(0, 10**6, rows)
    return pa.table(
        {
            "a": a,
            "b": rng.integers(0, 10**6, rows),
            "time": number * rows + np.arange(rows),
            "flag": (rng.random(rows) < 0.1).astype(np.int32),
            "near_a": a + rng.integers(0, 1000, rows),
            "url": [f"https://shop.example/catalogue/items/{n:07}" for n in a],
            "payload": rng.random(rows),
        }
    )


@pytest.mark.parametrize(
    ("keys", "layout", "most_scan"),
    [
        ("a,b", "tiles", 1.7),
        ("time,b", "tiles", 1.7),
        ("a", "tiles", 3.5),
        ("a,flag", "hilbert", 1.7),
        ("a,near_a", "tiles", 6),
        ("url,b", "tiles", 1.7),
        ("url", "tiles", 1.1),
    ],
)
def test_rewrites_grow_with_the_logarithm_whatever_the_keys(table, keys, layout, most_scan):
    rounds = 48
    properties = {"delta.targetFileSize": "40k", "laketile.clustering.layout": layout}
    tables.create(table, [], batch(0).schema, properties)
    cluster_by(table, keys, "--portable")
    for number in range(rounds):
        tables.append(table, batch(number))
        result = optimize(table)
    assert rows_rewritten(table) / (rounds * 500) < math.log2(rounds)
    assert_delta_rs_reads(table, [batch(number) for number in range(rounds)])
    assert scan(result) < most_scan * scan(optimize(table, "--full"))


def test_a_dry_run_foretells_the_gain(table):
    tables.create_with_statistics(table, tables.orders(files=40), properties=TARGET)
    cluster_by(table, "day,customer")
    before = contents(table)
    text, expected = output("optimize", table, "--dry-run"), optimize(table, "--dry-run")
    assert contents(table) == before
    assert re.search(r"now +expected\s+Files +40 +\d+", text)
    assert re.search(r"Rows scanned for one day +100.0% +1\d\.\d%", text)
    assert re.search(r"KiB +unclustered +\S+\.parquet", text)
    after = optimize(table)["after"]
    assert expected["after"]["numFiles"] == pytest.approx(after["numFiles"], rel=0.3)
    assert expected["after"]["scanShare"] == pytest.approx(after["scanShare"], rel=0.25)


def test_files_get_the_statistics_that_they_lack_once(table):
    pieces = tables.orders(files=2, rows=2000)
    pieces[1] = pieces[1].set_column(4, "amount", [[math.nan] * 2000])
    tables.create(table, pieces, properties={"delta.targetFileSize": "40k"})
    assert optimize(table)["filesRemovedBreakdown"][0]["reason"] == "invalid-statistics"
    assert all(file["stats"] for file in live_files(table))
    cluster_by(table, "amount")
    optimize(table)
    assert any("amount" not in file["stats"]["minValues"] for file in live_files(table))
    assert (optimize(table)["version"], health(table)["findings"]) == (None, [])


def test_a_purged_file_of_former_keys_keeps_its_tags(table):
    tables.create(table, tables.orders(), properties=TARGET, features=["deletionVectors"])
    cluster_by(table, "day")
    optimize(table)
    cluster_by(table, "customer")
    old, *others = live_files(table)
    vector = deletion_vectors.inline(range(100))
    tables.commit(table, *log_writer.replace(old, deletionVector=vector))
    assert optimize(table)["numFilesRemoved"] == 1
    *kept, new = live_files(table)
    assert (kept, new["tags"], new["clusteringProvider"]) == (others, old["tags"], "liquid")


def test_an_overdue_checkpoint_is_written_without_a_commit(table):
    tables.create_with_statistics(table, tables.orders(files=1))
    for _ in range(120):
        tables.commit(table, {"commitInfo": {}})
    before = contents(table)
    assert "Would write an overdue checkpoint" in output("optimize", table, "--dry-run")
    assert contents(table) == before
    result = optimize(table)
    assert (result["version"], result["checkpointVersion"]) == (None, 121)
    assert optimize(table)["checkpointVersion"] is None
    for version in range(121):
        tables.commit_path(table, version).unlink()
    assert read_with_delta_rs(table).num_rows == 1000


def test_spark_and_we_take_turns_on_one_cube(spark, table):
    rows = "SELECT id, HASH(id) AS a, HASH(-id) AS b FROM RANGE({}, {})"
    spark_checks.create(spark, table, rows.format(0, 20_000), clauses="CLUSTER BY (a, b)")
    spark.conf.set("spark.databricks.delta.optimize.maxFileSize", 16 * 1024)
    try:
        spark.sql(f"OPTIMIZE {name_of(table)}")
    finally:
        spark.conf.unset("spark.databricks.delta.optimize.maxFileSize")
    theirs = live_files(table)
    reclustered = 0
    for first in range(20_000, 26_000, 1500):
        spark.sql(f"INSERT INTO {name_of(table)} {rows.format(first, first + 1500)}")
        stats = optimize(table, target="16k")["clusteringStats"]["incrementalClusteringStats"]
        reclustered += stats["autoReclusterFilesAdded"]
        if first == 20_000:
            assert live_files(table)[: len(theirs)] == theirs
    assert reclustered > 0
    assert rows_of(spark, table, columns="id") == {f'{{"id":{n}}}': 1 for n in range(26_000)}
    assert checksum(table)[0] == 26_000
    assert spark.sql(f"OPTIMIZE {name_of(table)}").first().metrics.numFilesRemoved == 0
