"""Delta Spark reads, extends and accepts the tables that laketile rewrote."""

import random

import pyarrow as pa
import pytest

from peers.delta_log import commits, live_files
from tests.support import tables
from tests.support.cli import cluster_by, optimize
from tests.support.random_data import random_pieces
from tests.support.spark_checks import assert_filters_find_their_rows, name_of, rows_of

EVERY_TYPE = """
    id,
    CAST(id % 3 AS INT) AS part,
    DATE_ADD(DATE'2024-01-01', CAST(PMOD(HASH(id), 200) AS INT)) AS day,
    NAMED_STRUCT('n', HASH(id, 1), 'tags', ARRAY(CAST(id % 7 AS STRING), NULL)) AS s,
    IF(id % 5 = 0, NULL, CONCAT('näme-', PMOD(HASH(id, 2), 500))) AS name,
    id % 2 = 0 AS flag,
    CAST(id % 100 AS TINYINT) AS tiny,
    CAST(id AS SMALLINT) AS small,
    CAST(id / 7 AS FLOAT) AS single,
    IF(id = 77, DOUBLE('NaN'), id / 3) AS twofold,
    CAST(id / 100 AS DECIMAL(9, 2)) AS d9,
    CAST(-id / 100 AS DECIMAL(18, 4)) AS d18,
    CAST(12345678901234567890.123456789 + id AS DECIMAL(38, 9)) AS d38,
    TIMESTAMP_MICROS(1700000000000000 + id * 1001) AS at,
    CAST(TIMESTAMP_MICROS(id * 999) AS TIMESTAMP_NTZ) AS local,
    CAST(MD5(CAST(id AS STRING)) AS BINARY) AS bytes,
    IF(id % 4 = 0, NULL, MAP('k', ARRAY(NAMED_STRUCT('x', id)), 'none', NULL)) AS m
"""
FILTERS = [
    "day = DATE'2024-03-03'",
    "s.n > 2100000000",
    "name = 'näme-8' OR name = 'näme-9'",
    "name IS NULL AND tiny = 5",
    "twofold > 1e9",
    "single = CAST(1234 / 7 AS FLOAT)",
    "d9 = 12.34 OR d18 = -0.07",
    "d38 = 12345678901234567891.123456789",
    "at = TIMESTAMP_MICROS(1700000000000000 + 2999 * 1001)",
    "local = CAST(TIMESTAMP_MICROS(999) AS TIMESTAMP_NTZ)",
]


def append(spark, table, first, count, partition_by=()):
    rows = spark.sql(f"SELECT {EVERY_TYPE} FROM RANGE({first}, {first + count}, 1, 4)")
    rows.write.format("delta").mode("append").partitionBy(*partition_by).save(str(table))


def assert_spark_rewrites_nothing(spark, table):
    version = tables.latest_version(table)
    metrics = spark.sql(f"OPTIMIZE {name_of(table)}").first().metrics
    assert (metrics.numFilesRemoved, tables.latest_version(table)) == (0, version)


@pytest.mark.parametrize(
    ("partition_by", "keys", "flags"),
    [
        pytest.param([], [], [], id="compaction"),
        pytest.param(["part"], [], ["--where", "part < 2"], id="partitions"),
        pytest.param(["part"], [], ["--zorder-by", "day,s.n"], id="zorder"),
        pytest.param([], ["day,s.n"], [], id="tiles"),
        pytest.param([], ["name,d38,at"], ["--conf", "laketile.clustering.layout=hilbert"], id="h"),
        pytest.param([], ["twofold"], ["--full"], id="one-key-full"),
        pytest.param(["part"], ["day,name", "--portable"], [], id="portable"),
    ],
)
def test_reads_the_same_rows_and_appends(spark, table, partition_by, keys, flags):
    append(spark, table, 0, 3000, partition_by)
    if keys:
        cluster_by(table, *keys)
    target = "40k" if keys or "--zorder-by" in flags else None
    assert optimize(table, *flags, target=target)["numFilesRemoved"] >= 4
    before = rows_of(spark, table, version=0)
    assert rows_of(spark, table) == before

    append(spark, table, 3000, 8, partition_by)
    after = rows_of(spark, table)
    assert (after & before, after.total()) == (before, 3008)


def test_filters_on_every_type_find_their_rows(spark, table):
    append(spark, table, 0, 3000)
    cluster_by(table, "day,id")
    assert optimize(table, target="24k")["numFilesAdded"] > 8
    assert_filters_find_their_rows(spark, table, FILTERS)


def test_filters_find_their_rows_through_the_page_index(spark, table):
    pieces = tables.orders(files=4, rows=100_000)
    tables.create(table, pieces)
    cluster_by(table, "day,region")
    optimize(table)
    customer = pieces[2]["customer"][5].as_py()
    filters = ["day = DATE'2022-02-02'", "region = 'north'", f"customer = {customer}"]
    assert_filters_find_their_rows(spark, table, [*filters, "amount IS NULL AND region > 's'"])


def test_rewrites_nothing_after_each_round_of_append_and_our_optimize(spark, table):
    append(spark, table, 0, 2000)
    cluster_by(table, "s.n,day")
    for round_ in range(4):
        if round_ > 0:
            append(spark, table, 2000 * round_, 2000)
        stats = optimize(table, target="40k")["clusteringStats"]
        assert stats["inputOtherFiles"]["numFiles"] == 4
        assert_spark_rewrites_nothing(spark, table)
    assert rows_of(spark, table).total() == 8000
    detail = spark.sql(f"DESCRIBE DETAIL {name_of(table)}").first()
    assert detail.clusteringColumns == ["s.n", "day"]
    last = spark.sql(f"DESCRIBE HISTORY {name_of(table)} LIMIT 1").first()
    assert (last.operation, last.operationMetrics["numRemovedFiles"]) == ("OPTIMIZE", "4")


def test_we_take_over_a_table_that_spark_clustered(spark, table):
    tables.create(table, tables.orders())
    spark.sql(f"ALTER TABLE {name_of(table)} CLUSTER BY (day, customer)")
    spark.sql(f"OPTIMIZE {name_of(table)}")
    (theirs,) = live_files(table)
    assert optimize(table)["version"] is None

    tables.commit(table, *(tables.add(table, piece) for piece in tables.orders(seed=1)))
    assert optimize(table, target="100k")["numFilesRemoved"] == 8
    assert all(file["tags"].items() >= theirs["tags"].items() for file in live_files(table))
    assert_spark_rewrites_nothing(spark, table)


def test_cluster_by_commits_what_spark_would(spark, tmp_path):
    def committed(table):
        actions = {kind: body for action in commits(table)[-1] for kind, body in action.items()}
        actions["protocol"]["writerFeatures"].sort()
        info = actions["commitInfo"]
        described = (info["operation"], info["operationParameters"])
        return actions["protocol"], actions["domainMetadata"], described

    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    for table in (ours, theirs):
        tables.create(table, [pa.table({"Id": [1], "a.b": [2], "s": [{"x-y": 3}]})])
    cluster_by(ours, "Id,`a.b`,s.`x-y`")
    spark.sql(f"ALTER TABLE {name_of(theirs)} CLUSTER BY (Id, `a.b`, s.`x-y`)")
    assert committed(ours) == committed(theirs)


def test_reads_extreme_values_as_before(spark, table):
    schema = pa.schema(
        {
            "day": pa.date32(),
            "at": pa.timestamp("us", "UTC"),
            "text": pa.string(),
            "wide": pa.decimal128(38, 9),
            "deep": pa.list_(pa.map_(pa.string(), pa.struct({"x": pa.list_(pa.float32())}))),
        }
    )
    pieces = [random_pieces(random.Random(seed), schema, [200])[0] for seed in range(6)]
    tables.create(table, pieces)
    cluster_by(table, "day,at,text,wide")
    optimize(table, target="16k")
    assert rows_of(spark, table) == rows_of(spark, table, version=0)
    filters = ["day = DATE'0001-01-01'", "at = TIMESTAMP'9999-12-31 23:59:59.999999'"]
    assert_filters_find_their_rows(spark, table, [*filters, "text > CHR(255)", "wide < -1e28BD"])


def test_variants_and_legacy_parquet_are_kept(spark, table):
    columns = """id, PARSE_JSON(CONCAT('{"a":', id, '}')) AS v, ARRAY(id, 1) AS list,
        MAP(id, 'x') AS m, CAST(id AS DECIMAL(5, 1)) AS d"""
    for legacy in ("true", "false"):
        spark.conf.set("spark.sql.parquet.writeLegacyFormat", legacy)
        rows = spark.sql(f"SELECT {columns} FROM RANGE(0, 50, 1, 2)")
        rows.write.format("delta").mode("append").save(str(table))
    assert optimize(table)["numFilesRemoved"] == 4
    assert rows_of(spark, table) == rows_of(spark, table, version=1)


@pytest.mark.parametrize(
    ("properties", "conf"),
    [
        pytest.param("'delta.checkpoint.writeStatsAsJson' = 'false'", {}, id="struct-stats"),
        pytest.param("'x' = 'y'", {"spark.databricks.delta.checkpoint.partSize": "3"}, id="parts"),
        pytest.param("'delta.checkpointPolicy' = 'v2'", {}, id="v2"),
    ],
)
def test_we_read_its_checkpoints(spark, table, properties, conf):
    tables.create(table, tables.orders(files=1))
    for name, value in conf.items():
        spark.conf.set(name, value)
    spark.sql(
        f"ALTER TABLE {name_of(table)} "
        f"SET TBLPROPERTIES ({properties}, 'delta.checkpointInterval' = '2')"
    )
    spark.sql(f"INSERT INTO {name_of(table)} SELECT /*+ REPARTITION(5) */ * FROM {name_of(table)}")
    for name in conf:
        spark.conf.unset(name)
    before = rows_of(spark, table)
    for version in (0, 1):
        tables.commit_path(table, version).unlink()

    # The first file has no statistics, and those of the others rule them out.
    assert optimize(table, "--where", "id > 1000")["totalConsideredFiles"] == 1
    assert optimize(table)["numFilesRemoved"] == 6
    assert rows_of(spark, table) == before
