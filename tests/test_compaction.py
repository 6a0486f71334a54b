"""What OPTIMIZE does to a table without keys."""

import itertools
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from peers.delta_log import commits, live_files
from tests.support import tables
from tests.support.checks import assert_statistics_hold, bounds
from tests.support.cli import conf, optimize, refusal
from tests.support.writes import assert_peers_read


def total_bytes(table):
    return sum(file["size"] for file in live_files(table))


def test_keeps_order_and_disjoint_ranges_and_adds_no_bytes(table):
    pieces = tables.orders(files=30)
    tables.create(table, pieces)
    before = total_bytes(table)
    assert optimize(table, target=before // 3)["numFilesAdded"] in (2, 3)
    assert pa.concat_tables(tables.read_files(table)) == pa.concat_tables(pieces)
    assert all(a[1] < b[0] for a, b in itertools.pairwise(bounds(table, "id")))
    assert total_bytes(table) <= before


@pytest.mark.parametrize("targets", [0.3, 1.02, 1.5, 2.4, 7])
def test_settles_with_no_sliver(table, targets):
    tables.create(table, tables.orders(files=60, rows=200))
    target = int(total_bytes(table) / targets)
    optimize(table, target=target)
    sizes = [file["size"] for file in live_files(table)]
    assert min(sizes) > 0.6 * max(sizes)
    assert optimize(table, target=target)["version"] is None


def test_the_commit_changes_no_data_and_repeats_each_add(table):
    tables.create(table, tables.orders(files=2))
    old = live_files(table)
    optimize(table)
    info, *removes, added = commits(table)[-1]
    assert info["commitInfo"]["isolationLevel"] == "SnapshotIsolation"
    assert [(each["remove"]["path"], each["remove"]["size"]) for each in removes] == [
        (file["path"], file["size"]) for file in old
    ]
    assert {each["remove"]["dataChange"] for each in removes} == {added["add"]["dataChange"], False}
    assert added["add"]["dataChange"] is False


def test_where_picks_partitions(table):
    (piece,) = tables.orders(files=1, rows=10)
    tables.commit(
        table,
        tables.protocol(),
        tables.metadata(piece.schema.append(pa.field("n", pa.int32())), partition_by=["n"]),
        *(tables.add(table, piece, {"n": n}, f"n={n}") for n in ["2", "10", None] * 2),
    )
    assert optimize(table, "--where", "n > 9")["partitionsOptimized"] == 1
    assert [file["partitionValues"]["n"] for file in live_files(table)].count("10") == 1
    assert tables.live_paths(table)[-1].parent.name == "n=10"
    assert optimize(table, "--where", "n IS NULL OR n IN (2, 3)")["partitionsOptimized"] == 2
    assert "there is no column 'm'" in refusal("optimize", table, "--where", "m = 1")
    assert "n, whose type is integer: 'x' does not fit" in refusal(
        "optimize", table, "--where", "n = 'x'"
    )


def test_files_of_other_schemas_are_matched_by_name(table):
    item = pa.struct({"x": pa.int64(), "y": pa.string()})
    schema = pa.schema({"a": pa.int64(), "b": pa.string(), "s": item, "items": pa.list_(item)})
    pieces = [
        pa.table({"A": [1, 2], "s": [{"x": 1}, None], "dropped": [0, 0]}),
        pa.table({"items": [[{"Y": "y"}, None], None, []], "b": ["b", None, ""]}),
    ]
    tables.create(table, pieces, schema)
    optimize(table)
    assert tables.read_files(table)[0].to_pydict() == {
        "a": [1, 2, None, None, None],
        "b": [None, None, "b", None, ""],
        "s": [{"x": 1, "y": None}, None, None, None, None],
        "items": [None, None, [{"x": None, "y": "y"}, None], None, []],
    }
    assert_statistics_hold(table)


def test_far_timestamps_in_int96_stay_exact(table):
    stamps = [datetime.max.replace(tzinfo=UTC), datetime(1, 1, 2, tzinfo=UTC)]
    pieces = [pa.table({"at": [stamp]}) for stamp in stamps]
    tables.create(table, pieces, use_deprecated_int96_timestamps=True)
    optimize(table)
    assert tables.read_files(table)[0]["at"].to_pylist() == stamps
    assert_statistics_hold(table)


@pytest.mark.parametrize(
    "encodings",
    [
        {"id": "DELTA_BINARY_PACKED", "region": "DELTA_BYTE_ARRAY", "amount": "BYTE_STREAM_SPLIT"},
        {"day": "BYTE_STREAM_SPLIT", "region": "DELTA_LENGTH_BYTE_ARRAY"},
    ],
)
def test_reads_every_encoding(table, encodings):
    pieces = tables.orders(files=2, rows=10_000)
    tables.create(table, pieces, use_dictionary=False, column_encoding=encodings)
    optimize(table)
    assert tables.read_files(table) == [pa.concat_tables(pieces)]


def test_output_is_what_every_reader_takes(table):
    tables.create(table, tables.orders(), compression="none", data_page_version="2.0")
    optimize(table)
    group = pq.read_metadata(tables.live_paths(table)[0]).row_group(0)
    chunks = {chunk.path_in_schema: chunk for chunk in map(group.column, range(group.num_columns))}
    assert {chunk.compression for chunk in chunks.values()} == {"SNAPPY"}
    assert all(chunk.has_column_index and chunk.has_offset_index for chunk in chunks.values())
    assert {name for name, chunk in chunks.items() if chunk.has_dictionary_page} == {
        "day",
        "region",
    }


@pytest.mark.parametrize(
    ("written_with", "properties", "flags", "expected"),
    [
        ("zstd", {}, [], "ZSTD"),
        ("zstd", {}, ["--conf", "spark.sql.parquet.compression.codec=snappy"], "SNAPPY"),
        ("snappy", {"delta.parquet.compression.codec": "gzip"}, [], "GZIP"),
    ],
)
def test_the_codec_follows_the_table(table, written_with, properties, flags, expected):
    pieces = tables.orders(files=2)
    tables.create(table, pieces, properties=properties, compression=written_with)
    optimize(table, *flags)
    (path,) = tables.live_paths(table)
    assert pq.read_metadata(path).row_group(0).column(0).compression == expected
    assert tables.read_files(table) == [pa.concat_tables(pieces)]


def test_statistics_follow_the_table_properties(table):
    properties = {"delta.dataSkippingStatsColumns": "Region,`day`"}
    tables.create(table, tables.orders(files=2), properties=properties)
    optimize(table)
    assert set(live_files(table)[0]["stats"]["minValues"]) == {"day", "region"}


def test_files_without_rows_are_dropped(table):
    tables.create(table, tables.orders(files=2, rows=0))
    assert optimize(table)["after"]["numFiles"] == 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_dictionary": False},
        {"data_page_version": "2.0", "dictionary_pagesize_limit": 100_000},
        {"compression": "zstd"},
    ],
)
def test_pages_of_strings_that_are_taken_over_hold_the_same_rows(spark, table, options):
    rng = np.random.default_rng(0)

    def texts(rows, repeated=0, nulls=0):
        words = [f"the same start {rng.bytes(20).hex()}" for _ in range(rows - repeated)]
        return pa.array(words + words[:repeated], mask=np.arange(rows) < nulls)

    pieces = [
        pa.table(
            {"fresh": texts(rows), "twice": texts(rows, file % 2), "gaps": texts(rows, 0, file)}
        )
        for file, rows in enumerate([3_000, 10, 25_000, 2_000, 3_000])
    ]
    tables.create(table, pieces, **options)
    row_groups = conf("spark.sql.parquet.native.writer.maxRowGroupRowCount", 20_000)
    optimize(table, *conf("spark.sql.parquet.compression.codec", "snappy"), *row_groups)
    assert pa.concat_tables(tables.read_files(table)) == pa.concat_tables(pieces)
    assert_statistics_hold(table)
    assert_peers_read(spark, table, pa.concat_tables(pieces))
