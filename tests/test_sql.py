"""How statements get in and their results out: the command line, the prompt and Python."""

import json
import os
import pty
import signal
import subprocess
import time
from itertools import product

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest

import laketile
from laketile import DeltaTable, LaketileError, Session
from tests.support import tables
from tests.support.cli import LAKETILE, contents, output, run


@pytest.fixture
def spark(tmp_path):
    return Session(tmp_path / "shop")


def values(frame):
    return [tuple(row.values()) for row in frame.collect()]


def test_statements_come_from_an_argument_a_file_or_standard_input(tmp_path):
    text = "-- Two of them.\nSELECT 1 AS n;\nSELECT 'é' AS `a b`"
    script = tmp_path / "script.sql"
    script.write_bytes(("\ufeff" + text.replace("\n", "\r\n").replace(" 1", "\u00a01")).encode())
    expected = "  n\n  1\n\n  a b\n  é\n"
    assert output("sql", text) == output("sql", "-f", script) == expected
    assert run("sql", input=text).stdout == expected
    assert values(laketile.sql(file=script)) == [("é",)]
    script.write_text(text, encoding="utf-16")
    assert "not UTF-8. Save it as UTF-8." in run("sql", "-f", script).stderr
    assert run("sql", "-f", tmp_path / "none.sql").stderr.startswith("FILE_NOT_FOUND")
    assert "Is a directory" in run("sql", "-f", tmp_path).stderr


def test_the_health_seed_from_its_script_to_its_notebook_cell(spark, capsys):
    spark.sql("CREATE TABLE FactSales (id BIGINT)")
    spark.sql("INSERT INTO FactSales SELECT * FROM range(50);" * 40)

    def check():
        statement = "EXEC sys.sp_get_table_health_metrics 'dbo.FactSales'"
        document = json.loads(output("sql", "--lakehouse", spark.lakehouse, "--json", statement))
        assert (document["resultSetCount"], document["resultSets"][0]["rowCount"]) == (1, 1)
        return document["resultSets"][0]["rows"][0]

    assert (check()["PotentialAnomalyType"], check()["FileCount"]) == (3, 40)
    lakehouse_name, schema_name, table_name = "shop", "dbo", "FactSales"
    full_name = f"{lakehouse_name}.{schema_name}.{table_name}"
    spark.sql(f"OPTIMIZE {full_name}").show(truncate=False)
    assert "numFilesAdded: 1, numFilesRemoved: 40," in capsys.readouterr().out
    assert (check()["PotentialAnomalyType"], check()["FileCount"]) == (0, 1)


def test_many_rows_make_one_document_and_a_full_disk_is_a_failure():
    (rows,) = json.loads(output("sql", "--json", "SELECT * FROM range(200000)"))["resultSets"]
    assert rows == {"rowCount": 200_000, "rows": [{"id": id} for id in range(200_000)]}
    assert json.loads(output("sql", "--json", "")) == {"resultSetCount": 0, "resultSets": []}
    for flags in ([], ["--json"]):
        with open("/dev/full", "w") as full:
            command = [LAKETILE, "sql", "SELECT 1", *flags]
            finished = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        assert (finished.returncode, finished.stderr[:8]) == (1, "IO_ERROR")


def test_the_prompt_outlives_errors_and_ctrl_c_and_runs_no_half_statement(spark):
    spark.sql("CREATE TABLE t AS SELECT 1 AS id")
    keyboard, terminal = pty.openpty()
    command = [LAKETILE, "sql", "--lakehouse", spark.lakehouse]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, stdin=terminal, **pipes) as process:
        os.write(keyboard, b"SELEC 1;\nSET TIME ZONE 'Asia/Tokyo';\n")
        os.write(keyboard, b"SELECT 'go' AS go; SELECT max(id) FROM range(9000000000000);\n")
        while process.stdout.readline() != "  go\n":
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        os.write(keyboard, b"SELECT 'a;\nb' AS s,\n 2 AS n;\nSET;\nDELETE FROM t\n\x04")
        printed, errors = process.stdout.read(), process.stderr.read()
    assert process.returncode == 0
    assert "SYNTAX_ERROR" in errors and "CANCELLED" in errors and "was not run" in errors
    assert "a; b   2" in printed and "Asia/Tokyo" in printed
    assert spark.table("t").count() == 1


@pytest.mark.parametrize(
    "text",
    [
        "SELECT " + "(" * 100_000,
        "SELECT * FROM " + "(" * 100_000,
        "SELECT * FROM (" * 100_000,
        "SELECT " + "- " * 100_000 + "1",
        "SELECT " + "NOT " * 100_000 + "true",
        "SELECT " + "abs(" * 100_000,
        "SELECT " + "CASE WHEN " * 100_000,
        "SELECT 1" + "::INT" * 100_000,
        "SELECT 1" + " + 1" * 100_000,
        "CREATE TABLE t (a " + "ARRAY<" * 100_000,
        "CREATE TEMP VIEW v AS SELECT 1; CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM v",
    ],
    ids=lambda text: text[:24],
)
def test_deep_nesting_is_refused(spark, text):
    with pytest.raises(LaketileError, match="100 levels"):
        spark.sql(text)


def test_set_and_the_conf_are_one(spark):
    spark.conf.set("spark.sql.parquet.vorder.default", True)
    assert spark.sql("SET spark.sql.parquet.vorder.default").first().value == "true"
    with pytest.raises(LaketileError, match="statement 3, at line 2"):
        spark.sql("RESET; SET TIME ZONE 'Asia/Tokyo';\nSELECT * FROM nothing")
    assert spark.conf.getAll() == {"spark.sql.session.timeZone": "Asia/Tokyo"}


def test_a_query_keeps_its_version_and_is_read_by_other_engines(spark):
    spark.sql("CREATE TABLE t AS SELECT id, id % 2 AS odd FROM range(10)")
    odd = spark.sql("SELECT id FROM t WHERE odd = 1")
    assert spark.sql("DELETE FROM t WHERE id > 4").first().num_affected_rows == 5
    assert duckdb.connect().sql("SELECT sum(id) FROM odd").fetchall() == [(25,)]
    assert pl.DataFrame(odd)["id"].to_list() == [1, 3, 5, 7, 9]
    assert "<td>9</td>" in odd._repr_html_()
    assert spark.sql("CREATE TABLE u (id INT)").collect() == []
    with pytest.raises(LaketileError, match=r"INVALID_DATA.*divide by zero"):
        spark.sql("SELECT 1 / id FROM t").collect()


def test_a_join_comes_back_as_a_view(spark):
    spark.sql("CREATE TABLE stock AS SELECT id, 0 AS sold FROM range(4)")
    stock, sales = spark.table("stock"), pa.table({"id": [1, 1, 3], "n": [2, 3, 4]})
    connection = duckdb.connect()
    connection.register("stock", stock)
    connection.register("sales", sales)
    joined = connection.sql(
        "SELECT id, sum(n)::INT AS sold FROM stock JOIN sales USING (id) GROUP BY id"
    )
    spark.createDataFrame(joined).createOrReplaceTempView("Totals")
    spark.sql(
        "MERGE INTO stock USING totals ON stock.id = totals.id WHEN MATCHED THEN UPDATE SET *"
    )
    assert values(spark.sql("SELECT sold FROM stock ORDER BY id")) == [(0,), (5,), (0,), (4,)]
    spark.sql("CREATE OR REPLACE TEMP VIEW totals AS SELECT 7 AS n")
    assert values(spark.table("TOTALS")) == [(7,)]
    spark.register("totals", sales)
    assert values(spark.sql("SHOW TABLES")) == [("dbo", "stock", False), ("", "totals", True)]
    assert values(laketile.sql("SELECT max(n) FROM v", views={"v": sales})) == [(4,)]


@pytest.mark.parametrize(
    "keys",
    [
        pa.array(range(-5, 5), pa.int32()),
        pa.array([-(2**31), 2**31 - 1], pa.int32()),
        pa.array([-(2**63), 2**63 - 1]),
        pa.array([2**63 - 2, 2**63 - 1]),
        pa.array([0, 10**6, 2 * 10**6]),
        pa.array([None, 0, 1]),
        pa.array(range(20_000, 20_400), pa.date32()),
        pa.array(["", "a", "a\0", "é", *("x" * length for length in range(7, 70))]),
    ],
    ids=["narrow", "all ints", "all longs", "highest", "sparse", "null", "dates", "strings"],
)
def test_groups_are_those_of_duckdb_whatever_the_range_of_their_key(keys):
    random, count = np.random.default_rng(3), 5000
    numbers = pa.array(random.integers(-99, 99, count), mask=random.random(count) < 0.3)
    picked = keys.take(random.integers(len(keys), size=count))
    rows = pa.table({"k": picked, "n": numbers, "s": numbers.cast(pa.string())})[7:]
    for query in (
        "SELECT k, count(*), count(n), sum(n), min(n), max(s) FROM v GROUP BY k",
        "SELECT k, count(DISTINCT n) FROM v GROUP BY k",
        "SELECT DISTINCT k FROM v",
        "SELECT count(DISTINCT k) FROM v",
    ):
        ordered = f"{query} ORDER BY 1 NULLS FIRST"
        expected = duckdb.from_arrow(rows).query("v", ordered).fetchall()
        assert values(laketile.sql(ordered, views={"v": rows})) == expected


def test_a_stream_is_read_once_and_its_errors_are_its_own(spark):
    def batches(failure=None):
        yield pa.table({"id": [1]})
        if failure:
            raise failure
        yield pa.table({"id": [2]})

    spark.register("once", batches())
    spark.sql("CREATE TABLE t AS SELECT * FROM once")
    before = contents(spark.lakehouse)
    with pytest.raises(LaketileError, match="has been read"):
        spark.sql("INSERT OVERWRITE t SELECT * FROM once")
    spark.register("broken", batches(KeyError("lost")))
    with pytest.raises(KeyError, match="lost"):
        spark.sql("INSERT OVERWRITE t SELECT * FROM broken")
    assert contents(spark.lakehouse) == before
    spark.register("again", batches())
    assert pl.DataFrame(spark.sql("SELECT id + 1 AS id FROM again"))["id"].to_list() == [2, 3]


def test_ctrl_c_stops_a_statement(spark):
    def interrupt(_share):
        raise KeyboardInterrupt

    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        spark.sql("CREATE TABLE t AS SELECT * FROM range(9000000000000)", progress=interrupt)
    assert time.monotonic() - start < 20
    assert values(spark.sql("SHOW TABLES")) == []


def test_other_engines_read_a_parquet_table_as_a_plain_folder(spark):
    spark.sql(
        "CREATE TABLE person (id INT, age INT) USING parquet PARTITIONED BY (age);"
        "INSERT INTO person VALUES (1, 30), (2, 40)"
    )
    rows = ds.dataset(spark.locate("person"), partitioning="hive").to_table().sort_by("id")
    assert rows.to_pylist() == [{"id": 1, "age": 30}, {"id": 2, "age": 40}]
    assert values(spark.sql("SELECT id FROM parquet.`Tables/dbo/person` WHERE age = 40")) == [(2,)]


def test_the_builder_takes_a_name_with_a_location_and_keeps_text_as_text(spark):
    odd = "it's \\ `odd`); --"
    builder = DeltaTable.create(spark).tableName("people").location("Files/it's").comment(odd)
    table = builder.addColumn("id", "INT", comment=odd).property(odd, odd).clusterBy("id").execute()
    detail = DeltaTable.forName(spark, "People").detail().first()
    assert table.path == detail.location == f"{spark.lakehouse}/Files/it's"
    assert (detail.description, detail.properties) == (odd, {odd: odd})
    with pytest.raises(LaketileError, match="INVALID_OPTION"):
        spark.table("people, people")


@pytest.mark.parametrize("partition_by", [None, "region"])
def test_the_first_rows_are_those_of_a_whole_sort(table, partition_by):
    rng = np.random.default_rng(0)
    for piece in tables.orders(files=10, rows=15_000):
        rare = pa.array(rng.integers(0, 1000, len(piece)), mask=rng.random(len(piece)) < 0.0001)
        laketile.write(table, piece.append_column("rare", rare), partition_by=partition_by)
    output("sql", f"ALTER TABLE '{table}' SET TBLPROPERTIES (delta.enableDeletionVectors = true)")
    laketile.sql(f"DELETE FROM '{table}' WHERE id >= 135000 AND id % 5000 > 0")
    peer = duckdb.connect()
    peer.register("rows", laketile.read(table).toArrow())
    for key, way, nulls in product(
        ["id", "day", "region", "amount", "rare"], ["ASC", "DESC"], ["FIRST", "LAST"]
    ):
        where = rng.choice(["true", "customer % 1000 = 3", "id < 100", "region > 'm'"])
        limit = f"LIMIT {rng.choice([1, 5, 40])} OFFSET {rng.choice([0, 20])}"
        rest = f"WHERE {where} ORDER BY {key} {way} NULLS {nulls}, id {limit}"
        ours = values(laketile.sql(f"SELECT id FROM '{table}' {rest}"))
        assert ours == peer.sql(f"SELECT id FROM rows {rest}").fetchall(), rest
        alone = f"SELECT {key} FROM {{}} {rest.replace(', id', '')}"
        ours = values(laketile.sql(alone.format(f"'{table}'")))
        assert ours == peer.sql(alone.format("rows")).fetchall(), alone


def test_rows_that_tie_for_first_are_not_sought_in_every_file(table):
    for _ in range(10):
        laketile.write(table, pa.table({"id": np.arange(15_000)}))
    for path in tables.live_paths(table)[1:]:
        path.unlink()
    assert values(laketile.sql(f"SELECT id FROM '{table}' ORDER BY id LIMIT 1")) == [(0,)]


def test_the_best_file_is_read_to_its_end_before_any_other(table):
    for best in range(40):
        laketile.write(table, pa.table({"id": np.append(np.zeros(49_999, int), 99 - best)}))
    for path in tables.live_paths(table)[1:]:
        path.unlink()
    assert values(laketile.sql(f"SELECT id FROM '{table}' ORDER BY id DESC LIMIT 1")) == [(99,)]


@pytest.mark.parametrize("divisor", ["0", "(id - id)"])
def test_a_remainder_by_zero_names_the_next_step(divisor):
    with pytest.raises(laketile.LaketileError, match=r"divide by zero.*nullif"):
        values(laketile.sql(f"SELECT id % {divisor} FROM range(2)"))


def test_the_first_rows_need_only_their_files(table):
    for piece in tables.orders(files=10, rows=15_000):
        laketile.write(table, piece)
    for path in tables.live_paths(table)[:5]:
        path.unlink()
    assert values(laketile.sql(f"SELECT id FROM '{table}' ORDER BY id DESC LIMIT 1")) == [
        (149_999,)
    ]
