"""Tables of each feature, which Delta Spark writes and then reads again after our rewrite."""

import json

import pyarrow.parquet as pq
import pytest

from peers.delta_log import commits, live_files
from tests.support import tables
from tests.support.cli import (
    COMPLEX_KEYS,
    checkpoint,
    cluster_by,
    optimize,
    purge,
    refusal,
    vacuum_all,
)
from tests.support.spark_checks import (
    assert_filters_find_their_rows,
    create,
    forget,
    name_of,
    rows_of,
)

ROWS = """SELECT id, CAST(id % 2 AS INT) AS part, PMOD(HASH(id), 100) AS k,
    IF(id % 5 = 0, NULL, NAMED_STRUCT('x', id * 2, 'y', CONCAT('y', id))) AS s,
    ARRAY_REPEAT(NAMED_STRUCT('n', id), CAST(id % 3 AS INT)) AS items, MAP(id, ARRAY('v')) AS m
    FROM RANGE(0, 1200, 1, 3)"""
DELETION_VECTORS = {"delta.enableDeletionVectors": "true"}
ROW_TRACKING = {"delta.enableRowTracking": "true"}
WITH_ROW_IDS = "*, _metadata.row_id, _metadata.row_commit_version"


def sql(spark, table, *statements):
    for statement in statements:
        spark.sql(statement.format(t=name_of(table)))


def field_ids(field):
    children = (field.type.field(i) for i in range(field.type.num_fields))
    own = [int(field.metadata[b"PARQUET:field_id"])] if field.metadata else []
    return own + [number for child in children for number in field_ids(child)]


@pytest.mark.parametrize("mode", ["name", "id"])
def test_mapped_columns_keep_their_data_through_renames_and_drops(spark, table, mode):
    create(spark, table, ROWS, {"delta.columnMapping.mode": mode}, "PARTITIONED BY (part)")
    cluster_by(table, "s.x,id", "--portable")
    sql(
        spark,
        table,
        "ALTER TABLE {t} RENAME COLUMN s.x TO `new x`",
        "ALTER TABLE {t} RENAME COLUMN part TO half",
        "ALTER TABLE {t} DROP COLUMN k",
        "ALTER TABLE {t} ADD COLUMN k INT",
    )
    before = rows_of(spark, table)
    result = optimize(table, "--where", "half = 1", target="8k")
    assert (result["keys"], result["numFilesRemoved"]) == (["s.`new x`", "id"], 3)
    assert purge(table)["filesRemovedBreakdown"][0]["reason"] == "dropped-columns"
    assert purge(table)["version"] is None
    assert rows_of(spark, table) == before
    assert_filters_find_their_rows(spark, table, ["s.`new x` = 6", "k IS NULL AND half = 1"])
    for path in tables.live_paths(table):
        schema = pq.read_schema(path)
        assert all(name.startswith("col-") for name in schema.names)
        assert len({number for field in schema for number in field_ids(field)}) == 8


def test_row_ids_history_and_changes_survive_every_rewrite(spark, table):
    properties = {
        **DELETION_VECTORS,
        **ROW_TRACKING,
        "delta.columnMapping.mode": "id",
        "delta.enableInCommitTimestamps": "true",
    }
    create(spark, table, ROWS, properties)
    sql(spark, table, "ALTER TABLE {t} SET TBLPROPERTIES (delta.enableChangeDataFeed = true)")
    sql(spark, table, "DELETE FROM {t} WHERE k < 9", "UPDATE {t} SET k = -1 WHERE id % 50 = 1")
    feed = f"SELECT * FROM TABLE_CHANGES('{name_of(table)}', 2)"
    changes = sorted(map(str, spark.sql(feed).collect()))
    assert changes
    first, rows = rows_of(spark, table, 0), rows_of(spark, table, columns=WITH_ROW_IDS)

    assert optimize(table, "--where", "id < 700")["deletionVectorStats"] == {
        "numDeletionVectorsRemoved": 2,
        "numDeletionVectorRowsRemoved": sum(
            file["remove"]["deletionVector"]["cardinality"]
            for file in commits(table)[-1]
            if "deletionVector" in file.get("remove", ())
        ),
    }
    cluster_by(table, "k,s.y")
    assert optimize(table, target="8k")["after"]["numDeletedRows"] == 0
    assert rows_of(spark, table, columns=WITH_ROW_IDS) == rows
    assert rows_of(spark, table, 0) == first
    assert sorted(map(str, spark.sql(feed).collect())) == changes

    checkpoint(table)
    vacuum_all(table)
    forget(spark)
    sql(spark, table, "INSERT INTO {t} (id) VALUES (-1)")
    ids = rows_of(spark, table, columns="_metadata.row_id")
    assert (len(ids), max(ids.values())) == (rows.total() + 1, 1)
    assert rows_of(spark, table, columns=WITH_ROW_IDS) > rows
    stamps = [actions[0]["commitInfo"]["inCommitTimestamp"] for actions in commits(table)]
    assert stamps == sorted(set(stamps))


def test_widened_types_are_cast(spark, table):
    changes = {
        "CAST(id AS TINYINT)": "SMALLINT",
        "CAST(-id AS INT)": "BIGINT",
        "CAST(id * 3 AS INT)": "DOUBLE",
        "CAST(id / 3 AS FLOAT)": "DOUBLE",
        "CAST(id AS SMALLINT)": "DECIMAL(12, 2)",
        "-id * 100000000000000": "DECIMAL(30, 4)",
        "CAST(id / 7 AS DECIMAL(5, 2))": "DECIMAL(15, 5)",
        "CAST(-id / 7 AS DECIMAL(20, 2))": "DECIMAL(38, 9)",
        "DATE_ADD(DATE'1969-12-01', CAST(id AS INT))": "TIMESTAMP_NTZ",
    }
    columns = ", ".join(f"{value} AS c{i}" for i, value in enumerate(changes))
    query = f"SELECT {columns}, ARRAY(CAST(id AS INT)) AS list FROM RANGE(0, 100, 1, 2)"
    properties = {"delta.enableTypeWidening": "true", "delta.feature.timestampNtz": "supported"}
    create(spark, table, query, properties)
    altered = ", ".join(f"c{i} TYPE {wider}" for i, wider in enumerate(changes.values()))
    sql(spark, table, f"ALTER TABLE {{t}} ALTER COLUMN {altered}, list.element TYPE BIGINT")
    sql(spark, table, "INSERT INTO {t} (c1, c3) VALUES (5000000000, 0.1)")
    before = rows_of(spark, table)
    assert optimize(table)["numFilesRemoved"] == 3
    assert rows_of(spark, table) == before
    assert_filters_find_their_rows(spark, table, ["c1 < -98", "c4 = 99", "c8 < '1969-12-02'"])


def test_iceberg_compatible_files_hold_partition_values_and_nested_ids(spark, table):
    properties = {"delta.columnMapping.mode": "name", "delta.enableIcebergCompatV2": "true"}
    create(spark, table, ROWS, properties, "PARTITIONED BY (part)")
    theirs = pq.read_schema(tables.live_paths(table)[0])
    optimize(table)
    assert rows_of(spark, table) == rows_of(spark, table, 0)
    for file, rows in zip(live_files(table), tables.read_files(table), strict=True):
        assert file["tags"]["ICEBERG_COMPAT_VERSION"] == "2"
        assert list(map(field_ids, rows.schema)) == list(map(field_ids, theirs))
        (value,) = rows[-1].unique()
        assert file["partitionValues"] == {rows.column_names[-1]: str(value)}


def test_shredded_variants_are_refused_by_name(spark, table):
    query = """SELECT PARSE_JSON(CONCAT('{"a":', id, '}')) AS v FROM RANGE(0, 50, 1, 2)"""
    create(spark, table, query, {"delta.enableVariantShredding": "true"})
    assert "typed_value" in str(pq.ParquetFile(tables.live_paths(table)[0]).schema)
    assert "'variantShredding'" in refusal("optimize", table)


def test_a_shallow_clone_is_rewritten_and_its_source_left_alone(spark, table, tmp_path):
    source = tmp_path / "source a%b"
    create(spark, source, ROWS, DELETION_VECTORS, "PARTITIONED BY (part)")
    sql(spark, source, "DELETE FROM {t} WHERE k = 3")
    spark.sql(f"CREATE TABLE {name_of(table)} SHALLOW CLONE {name_of(source)}")
    untouched = sorted(source.rglob("*"))
    assert optimize(table)["numFilesRemoved"] == 6
    assert vacuum_all(table)["files"] == vacuum_all(table, "--lite")["files"] == []
    assert sorted(source.rglob("*")) == untouched
    assert all(path.is_relative_to(table) for path in tables.live_paths(table))
    assert rows_of(spark, table) == rows_of(spark, source)


@pytest.fixture
def legacy_calendar(spark):
    names = [f"spark.sql.parquet.{kind}RebaseModeInWrite" for kind in ("datetime", "int96")]
    for name in names:
        spark.conf.set(name, "LEGACY")
    yield
    for name in [*names, "spark.sql.parquet.outputTimestampType"]:
        spark.conf.unset(name)
    spark.conf.set("spark.sql.session.timeZone", "UTC")


# Every few days up to 1917, and each day around the end of February in the years that differ.
ANCIENT = """SELECT day, CAST(day AS TIMESTAMP) + MAKE_DT_INTERVAL(0, PMOD(HASH(day), 24), 0, 0.000001) AS at
    FROM (SELECT DATE_ADD(DATE'0001-01-01', CAST(id * 700 AS INT)) AS day FROM RANGE(1000)
    UNION ALL SELECT DATE_ADD(MAKE_DATE(100 + id DIV 20 * 100, 2, 20), CAST(id % 20 AS INT)) FROM RANGE(380))"""  # noqa: E501


@pytest.mark.parametrize("stored_as", ["INT96", "TIMESTAMP_MICROS"])
def test_the_legacy_calendar_is_rebased(spark, table, legacy_calendar, stored_as):
    spark.conf.set("spark.sql.parquet.outputTimestampType", stored_as)
    create(spark, table, ANCIENT)
    assert optimize(table)["numFilesAdded"] == 1
    assert rows_of(spark, table) == rows_of(spark, table, 0)
    assert_filters_find_their_rows(spark, table, ["day = DATE'0001-01-01'", "at < '0002-01-01'"])


def test_ancient_times_of_another_zone_are_refused(spark, table, legacy_calendar):
    spark.conf.set("spark.sql.session.timeZone", "Europe/Amsterdam")
    create(spark, table, ANCIENT)
    assert "before 1900 in Spark's legacy calendar" in refusal("optimize", table)


@pytest.mark.parametrize("keys", ["s", "items", "m,s,k"])
def test_complex_keys_need_their_setting_and_keep_the_rows(spark, table, keys):
    create(spark, table, ROWS)
    assert "complexTypes.enabled=true" in refusal("cluster-by", table, keys)
    assert "open-source Spark may refuse" in str(cluster_by(table, keys, *COMPLEX_KEYS)["warnings"])
    assert optimize(table, target="6k")["numFilesAdded"] > 3
    assert rows_of(spark, table) == rows_of(spark, table, 0)


def test_statistics_keep_their_meaning_through_a_struct_only_checkpoint(spark, table):
    query = """SELECT id, CAST(id % 2 AS INT) AS part, NAMED_STRUCT('n', CAST(id AS FLOAT) / 3) AS s,
        TIMESTAMP_MICROS(id * 3600000001) AS at, CAST(id / 3 AS DECIMAL(30, 9)) AS d, ARRAY(id) AS a,
        STRING(id) AS text FROM RANGE(0, 40, 1, 4)"""  # noqa: E501
    properties = {"delta.checkpoint.writeStatsAsJson": "false", "delta.checkpointInterval": "1"}
    create(spark, table, query, properties | DELETION_VECTORS, "PARTITIONED BY (part)")
    sql(spark, table, "DELETE FROM {t} WHERE id = 0")
    logged = {file["path"]: file["stats"] for file in live_files(table)}
    tables.commit(table, {"commitInfo": {}})
    assert checkpoint(table)["isNew"]

    (path,) = table.glob("_delta_log/*2.checkpoint.parquet")
    adds = pq.read_table(path)["add"].drop_null().to_pylist()
    assert {add["path"]: add["stats_parsed"]["tightBounds"] for add in adds} == {
        path: stats["tightBounds"] for path, stats in logged.items()
    }
    assert all("stats" not in add for add in adds)
    assert all(f"part={add['partitionValues_parsed']['part']}" in add["path"] for add in adds)
    forget(spark)
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        filters = ["at = TIMESTAMP_MICROS(39 * 3600000001)", "s.n = 13", "d = 13", "text = '39'"]
        assert_filters_find_their_rows(spark, table, filters)
        assert len(spark.sql(f"SELECT * FROM {name_of(table)} WHERE id = 39").inputFiles()) == 1
    finally:
        spark.conf.set("spark.sql.session.timeZone", "UTC")
    optimize(table)
    removed = next(action["remove"] for action in commits(table)[-1] if "remove" in action)
    assert json.loads(removed["stats"])["minValues"]["at"].endswith("Z")
