"""Code as it is written for Fabric's notebooks, with only its imports and its `spark` changed."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from laketile import DeltaTable, LaketileError, Session
from peers.delta_log import live_files
from tests.support.checks import read_with_delta_rs
from tests.support.writes import last_action, orders, sales, vordered

VORDER = "spark.sql.parquet.vorder.default"
INCREMENTAL = "spark.microsoft.delta.optimize.clustering.strategy.incremental"


@pytest.fixture
def spark(tmp_path):
    return Session(tmp_path)


def stays(spark, *months):
    days = [date(2025, month, 10) for month in months]
    return spark.createDataFrame(pa.table({"start_date": days, "end_date": days}))


def test_settings_are_read_set_and_unset(spark):
    assert spark.conf.get(VORDER) == "false"
    spark.conf.set(VORDER, "true")
    assert spark.conf.get(VORDER) == "true"
    spark.conf.set(VORDER, "false")
    spark.conf.set(INCREMENTAL, False)
    assert (spark.conf.get(VORDER), spark.conf.get(INCREMENTAL)) == ("false", "false")
    spark.conf.unset(INCREMENTAL)
    assert spark.conf.get(INCREMENTAL) == "true"
    for name, value in [
        (VORDER, "yes"),
        ("vorder.default", True),
        ("spark.sql.session.timeZone", "Mars/Olympus"),
    ]:
        with pytest.raises(LaketileError, match="INVALID_OPTION"):
            spark.conf.set(name, value)


def test_an_append_and_a_partial_overwrite_follow_the_session(spark, tmp_path):
    table = tmp_path / "Tables/hotel/stays"
    df_source = stays(spark, 2)
    df_source.write.format("delta").mode("append").saveAsTable("hotel.stays")
    df_source = stays(spark, 1, 1)
    df_source.write.format("delta").mode("append").saveAsTable("hotel.stays")

    spark.conf.set(VORDER, "true")
    df_source = stays(spark, 1)
    df_source.write.format("delta").mode("overwrite").option(
        "replaceWhere", "start_date >= '2025-01-01' AND end_date <= '2025-01-31'"
    ).saveAsTable("hotel.stays")
    assert vordered(table) == [False, True]
    assert sorted(day.month for day in read_with_delta_rs(table)["start_date"].to_pylist()) == [
        1,
        2,
    ]


def test_a_partial_overwrite_takes_the_option(spark, tmp_path):
    df_source = stays(spark, 1)
    df_source.write.format("delta").mode("overwrite").option(
        "replaceWhere", "start_date >= '2025-01-01' AND end_date <= '2025-01-31'"
    ).option("parquet.vorder.enabled", "true").saveAsTable("hotel.stays")
    assert vordered(tmp_path / "Tables/hotel/stays") == [True]


def test_a_table_is_created_or_replaced_at_a_location(spark, tmp_path):
    table = tmp_path / "Files/guests"
    guest = spark.createDataFrame([(1, datetime(2000, 1, 1))], ["id", "born"])
    DeltaTable.createOrReplace(spark).addColumn("id", "INT").addColumn(
        "family name", "STRING", comment="it's \\ theirs"
    ).addColumn("born", "TIMESTAMP").location("Files/guests").execute()
    guest.write.mode("append").save("Files/guests")
    assert vordered(table) == [False]
    assert "it's \\\\ theirs" in last_action(table, "metaData")["schemaString"]

    DeltaTable.createOrReplace(spark).addColumn("id", "INT").addColumn("born", "TIMESTAMP").option(
        "parquet.vorder.enabled", "true"
    ).location("Files/guests").execute()
    guest.write.mode("append").save("Files/guests")
    assert (vordered(table), read_with_delta_rs(table).column_names) == ([True], ["id", "born"])


def test_a_clustered_table_is_created_loaded_optimized_and_measured(spark, capsys):
    def create():
        return (
            DeltaTable.create(spark)
            .tableName("dbo.orders")
            .addColumn("id", "BIGINT")
            .addColumn("day", "DATE")
            .addColumn("region", "STRING")
            .addColumn("total", "DECIMAL(10,2)")
            .clusterBy("day", "region")
            .execute()
        )

    create()
    with pytest.raises(LaketileError, match="TABLE_EXISTS"):
        create()
    rows = orders().select(["id", "day", "region"]).append_column("total", [[Decimal("1.5")] * 600])
    for _ in range(2):
        spark.createDataFrame(rows).write.mode("append").saveAsTable("Orders")
    table = DeltaTable.forName(spark, "DBO.orders")

    result = table.optimize().executeCompaction()
    assert result.first().metrics["numFilesRemoved"] == 2
    result.show(truncate=False)
    assert table.path in capsys.readouterr().out
    assert [row[0] for row in table.clusteringQuality().collect()] == ["day", "region"]
    detail = table.detail().first()
    assert (detail.clusteringColumns, detail.numFiles, detail.properties) == (
        ["day", "region"],
        1,
        {},
    )
    assert [row.operation for row in table.history().collect()] == [
        "OPTIMIZE",
        "WRITE",
        "WRITE",
        "CREATE TABLE",
    ]
    assert table.history(1).first().operationMetrics["numAddedFiles"] == "1"
    assert spark.table("orders").count() == table.toDF().count() == 1200

    with pytest.raises(LaketileError, match="UNSAFE_RETENTION"):
        table.vacuum(0)
    table.vacuum(mode="LITE")
    spark.conf.set("spark.databricks.delta.retentionDurationCheck.enabled", False)
    table.vacuum(0)
    assert table.history(1).first().operation == "VACUUM END"


def test_optimize_takes_a_filter_and_z_order_keys(spark, tmp_path):
    for seed in range(2):
        spark.createDataFrame(orders(seed=seed)).write.mode("append").partitionBy("region").save(
            "t"
        )
    DeltaTable.forPath(spark, "t").optimize().where("region = 'east'").executeZOrderBy("day", "id")
    assert len(live_files(tmp_path / "t")) == 7


def test_plain_parquet_honours_v_order(spark, tmp_path):
    writer = (
        spark.createDataFrame(sales())
        .write.format("parquet")
        .option("parquet.vorder.enabled", True)
    )
    writer.saveAsTable("plain")
    (path,) = (tmp_path / "Tables/dbo/plain").glob("[!_]*")
    assert pq.read_metadata(path).metadata == {b"laketile.vorder": b"true"}
    with pytest.raises(LaketileError, match="TABLE_EXISTS"):
        writer.saveAsTable("plain")


def test_an_option_that_would_be_ignored_is_refused(spark):
    with pytest.raises(ValueError, match="no write option 'partitionOverwriteMode'"):
        stays(spark, 1).write.option("partitionOverwriteMode", "dynamic")


def test_a_name_leads_into_the_lakehouse_and_nowhere_else(tmp_path):
    spark = Session(tmp_path / "shop.Lakehouse")
    stays(spark, 1).write.save("Tables/Flat")
    assert spark.locate("flat") == spark.locate("dbo.FLAT") == f"{spark.lakehouse}/Tables/Flat"
    assert spark.locate("team.Shop.Eu.`a b`") == f"{spark.lakehouse}/Tables/eu/a b"
    assert spark.locate("delta.`/data/t`") == "/data/t"
    for name in ("`..`.t", "`a/b`", "other.dbo.t", "flat.t", "a,b", "", "_delta_log"):
        with pytest.raises(LaketileError, match="INVALID_OPTION"):
            spark.locate(name)
    with pytest.raises(LaketileError, match="TABLE_NOT_FOUND"):
        DeltaTable.forName(spark, "absent")
