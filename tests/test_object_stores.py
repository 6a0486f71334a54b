"""Every command on MinIO and Azurite, with delta-rs as the other engine."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter

import duckdb
import obstore
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import laketile
from peers.delta_log import commit_path
from peers.object_stores import PUBLIC_BUCKET
from peers.proxy import LOOPBACK
from tests.support import tables
from tests.support.checks import assert_same_rows, assert_statistics_hold, unlogged_files
from tests.support.cli import NO_RETENTION, output, run
from tests.support.stores import ids_of, is_commit
from tests.support.writes import orders, sales

ANY_RETENTION = {"spark.databricks.delta.retentionDurationCheck.enabled": False}


def test_a_table_of_delta_rs_is_clustered_checkpointed_and_vacuumed(place, tmp_path):
    pieces = tables.orders(6, 2000)
    place.append(*pieces)
    place.command("cluster-by", "day,customer", "--portable")
    assert place.command("health")["needsWork"]
    assert place.command("optimize", "--target-file-size", "16k")["numFilesRemoved"] == 6
    copy = place.emulator.download(place.name, tmp_path)
    assert_statistics_hold(copy)
    assert not unlogged_files(copy)
    assert place.command("quality")[0]["avg_depth"] < place.command("detail")["numFiles"]
    assert place.command("checkpoint", "--clean-log")["isNew"]
    assert place.command("vacuum", "--lite", "--dry-run", *NO_RETENTION)["numFiles"] == 6
    assert place.command("vacuum", *NO_RETENTION)["numFiles"] == 6
    assert_same_rows([place.rows()], pieces)
    assert place.command("history")[0]["operation"] == "VACUUM END"
    data = [key for key in place.files() if not key.startswith("_delta_log/")]
    assert len(data) == len(place.delta_rs().file_uris())
    assert not [key for key in place.files() if "probe" in key]


def test_a_lakehouse_takes_statements_and_is_maintained(place):
    spark = laketile.Session(place.url, **place.on)
    odd = ["a b", "50%", "é/ü", "x=1&y?#", None]
    spark.register("new", pa.table({"id": range(500), "kind": odd * 100}))
    spark.sql(
        "CREATE TABLE Stock PARTITIONED BY (kind) "
        "TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT * FROM new;"
        "DELETE FROM stock WHERE id >= 400; UPDATE stock SET id = -id WHERE id < 5;"
        "MERGE INTO stock USING new ON stock.id = new.id "
        "WHEN NOT MATCHED AND new.id = 499 THEN INSERT *;"
        "CREATE TABLE plain USING parquet AS SELECT * FROM stock"
    )
    expected = Counter([*range(-4, 1), *range(5, 400), 499])
    assert place.ids("/Tables/dbo/stock") == expected
    assert [row.tableName for row in spark.sql("SHOW TABLES").collect()] == [
        "plain",
        "stock",
        "new",
    ]
    assert spark.table("plain").count() == 401
    result = laketile.maintain(place.url, vacuum=True, **place.on)
    assert [table["outcome"] for table in result["tables"]] == ["maintained"]
    laketile.vacuum(spark.locate("stock"), retain="0h", conf=ANY_RETENTION, **place.on)
    assert place.ids("/Tables/dbo/stock") == expected
    assert set(place.rows("/Tables/dbo/stock")["kind"].to_pylist()) == set(odd)
    stock = spark.table("stock")
    assert Counter(pl.DataFrame(stock)["id"]) == expected
    connection = duckdb.connect()
    connection.register("stock", stock)
    assert connection.sql("SELECT count(*) FROM stock").fetchall() == [(401,)]


def test_files_come_from_urls_and_go_to_them(place, tmp_path):
    pq.write_table(sales(), tmp_path / "sales.parquet")
    (tmp_path / "more.csv").write_text("id\n-1\n")
    place.emulator.upload(tmp_path, place.name)
    table, copy = f"{place.url}/table", f"{place.url}/copy.parquet"
    output("vorder", f"{place.url}/sales.parquet", copy, *place.flags)
    output("write", table, copy, f"{place.url}/more.csv", *place.flags)
    assert place.ids("/table") == ids_of([sales()]) + Counter([-1])
    query = f"SELECT count(*) AS n FROM parquet.`{copy}`"
    assert laketile.sql(query, **place.on).first().n == len(sales())
    output("report", table, "-o", f"{place.url}/report.html", *place.flags)
    assert [key for key in place.files() if "/" not in key] == [
        "copy.parquet",
        "more.csv",
        "report.html",
        "sales.parquet",
    ]
    assert "no file" in run("write", table, f"{place.url}/none.csv", *place.flags).stderr


@pytest.mark.parametrize("memory", ["2g", "64m"])
def test_each_byte_is_fetched_once_and_large_files_go_in_parts(s3, memory):
    rows = pa.table({"id": range(600_000), "blob": [os.urandom(40) for _ in range(600_000)]})
    for piece in (rows[:100_000], rows[100_000:]):
        laketile.write(s3.url, piece, cluster_by="id", portable=True, **s3.on)
    size = s3.command("detail")["sizeInBytes"]
    s3.proxy.reset()
    laketile.optimize(s3.url, memory_limit=memory, **s3.on)
    assert size < s3.proxy.fetched_bytes < 1.02 * size
    assert len(s3.proxy.requests) < 40
    assert any("partNumber=2" in request.target for request in s3.proxy.requests)
    assert s3.rows().cast(rows.schema).sort_by("id").equals(rows)
    s3.proxy.reset()
    assert laketile.read(s3.url, columns="id", **s3.on).count() == len(rows)
    assert s3.proxy.fetched_bytes < size / 5


@pytest.mark.parametrize("drops_replies", [False, True])
def test_optimizers_that_race_an_appender_lose_and_double_nothing(place, drops_replies):
    pieces = [orders(200, seed) for seed in range(14)]
    place.append(*pieces[:3])
    place.command("cluster-by", "day", "--portable")
    dropped = place.misbehave("drop reply", is_commit, times=99 if drops_replies else 0)
    appender = threading.Thread(target=place.append, args=pieces[3:])
    failures = []

    def optimize():
        for _ in range(4):
            finished = run("optimize", place.url, *place.flags)
            if finished.returncode and not finished.stderr.startswith("COMMIT_CONFLICT"):
                failures.append(finished.stderr)

    threads = [appender, *(threading.Thread(target=optimize) for _ in range(2))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (failures, bool(dropped)) == ([], drops_replies)
    assert place.ids() == ids_of(pieces)
    assert "OPTIMIZE" in {commit["operation"] for commit in place.delta_rs().history()}


def test_a_shallow_clone_is_read_within_its_bucket_and_no_further(s3, tmp_path):
    rows = orders()
    tables.create(tmp_path, [rows, rows])
    s3.emulator.upload(tmp_path, f"{s3.name}/source")
    log = "".join(path.read_text() for path in sorted(tmp_path.glob("_delta_log/*.json")))

    def clone(name, start):
        actions = [json.loads(line) for line in log.splitlines()]
        for add in (action["add"] for action in actions if "add" in action):
            add["path"] = f"{start}/{add['path']}"
        key = str(commit_path(tmp_path, 0).relative_to(tmp_path))
        obstore.put(
            s3.emulator.store(f"{s3.name}/{name}"),
            key,
            "\n".join(map(json.dumps, actions)).encode(),
        )
        return laketile.read(f"{s3.url}/{name}", **s3.on)

    assert clone("near", s3.url.replace("s3:", "s3a:") + "/source").count() == 2 * len(rows)
    for number, start in enumerate(
        [f"s3://{PUBLIC_BUCKET}/t", f"file://{tmp_path}", "../../../.."]
    ):
        with pytest.raises(laketile.LaketileError, match="outside the table's bucket"):
            clone(f"far{number}", start).count()


def test_gcs_as_far_as_minio_speaks_its_api(s3):
    """The proxy takes the token off, and turns GCS's condition into S3's."""

    def unsign(request):
        request.head = request.head.replace(b"authorization: Bearer dummy\r\n", b"")

    def translate(request):
        unsign(request)
        request.head = request.head.replace(b"x-goog-if-generation-match: 0", b"if-none-match: *")

    url = f"gs://{PUBLIC_BUCKET}/{s3.name}"
    base = f"http://{LOOPBACK}:{s3.proxy.port}"
    on = {"storage_options": {"google_base_url": base, "bearer_token": "dummy", "allow_http": True}}
    s3.proxy.rule = unsign
    with pytest.raises(laketile.LaketileError, match="ignores the condition"):
        laketile.write(url, orders(), **on)
    s3.proxy.rule = translate
    pieces = [orders(100, seed) for seed in range(3)]
    for piece in pieces:
        laketile.write(url, piece, **on)
    assert laketile.optimize(url, **on)["numFilesRemoved"] == 3
    laketile.checkpoint(url, **on)
    assert laketile.vacuum(url, retain="0h", conf=ANY_RETENTION, **on)["numFiles"] == 3
    s3.url = url.replace("gs:", "s3:")
    assert s3.ids() == ids_of(pieces)


def test_python_ends_with_a_stream_half_read(s3):
    s3.append(*tables.orders(8, 10_000))
    code = "import json, sys, laketile, pyarrow as pa\n"
    code += (
        "rows = laketile.read(sys.argv[1], columns='id', storage_options=json.loads(sys.argv[2]))\n"
    )
    code += "reader = pa.RecordBatchReader.from_stream(rows); print(len(reader.read_next_batch()))"
    command = [sys.executable, "-c", code, s3.url, json.dumps(s3.options)]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "10000\n", "")
