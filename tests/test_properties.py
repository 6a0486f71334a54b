"""Over random schemas, data and writers: rows are kept, and statistics enclose them."""

import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import laketile
from peers import deletion_vectors
from tests.support import tables
from tests.support.checks import assert_same_rows, assert_statistics_hold, checksum, row_texts
from tests.support.cli import COMPLEX_KEYS, cluster_by, optimize
from tests.support.random_data import (
    COMPLEX_KEY_TYPES,
    KEY_TYPES,
    PARQUET_OPTIONS,
    TYPES,
    random_pieces,
)
from tests.support.writes import VORDER_MARK_BYTES

FILES = st.lists(
    st.tuples(st.sampled_from([300, 40, 1, 0, 1500]), PARQUET_OPTIONS), min_size=1, max_size=4
)
SEEDS = st.integers(0, 2**32)


def write(table, key_types, other_types, files, seed):
    """Returns the table's live rows, file by file. There are at least two files and two rows."""
    schema = pa.schema(
        [(f"k{number}", kind) for number, kind in enumerate(key_types)]
        + [(f"c{number}", kind) for number, kind in enumerate(other_types)]
    )
    rng = random.Random(seed)
    first, *pieces = random_pieces(rng, schema, [2, *(rows for rows, _ in files)])
    tables.create(table, [first], features=["deletionVectors"])
    live = [first]
    for piece, (_, options) in zip(pieces, files, strict=True):
        share = rng.choice([0, 0, 0.02, 0.5, 0.98, 1])
        deleted = {row for row in range(piece.num_rows) if rng.random() < share}
        vector = deletion_vectors.inline(deleted) if deleted else None
        tables.commit(table, tables.with_deleted(table, piece, vector, **options))
        live.append(
            piece.filter(pa.array([row not in deleted for row in range(len(piece))], "bool"))
        )
    return live


@given(st.lists(TYPES, min_size=1, max_size=5), FILES, SEEDS)
def test_compaction_keeps_rows_and_their_order(types, files, seed):
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder)
        pieces = write(table, [], types, files, seed)
        assert optimize(table)["numFilesRemoved"] == len(pieces)
        assert row_texts(tables.read_files(table)) == row_texts(pieces)
        assert_statistics_hold(table)
        assert checksum(table)[0] == sum(piece.num_rows for piece in pieces)


@given(
    st.lists(KEY_TYPES | COMPLEX_KEY_TYPES, min_size=1, max_size=4),
    st.lists(TYPES, max_size=4),
    FILES,
    SEEDS,
    st.sampled_from(["tiles", "hilbert", "zorder"]),
    st.sampled_from(["4k", "8k", "40k", "1m"]),
    st.integers(1, 5),
    st.sampled_from(["1k", "1g"]),
)
def test_clustering_keeps_rows(key_types, other_types, files, seed, layout, target, threads, group):
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder)
        pieces = write(table, key_types, other_types, files, seed)
        cluster_by(table, ",".join(f"k{number}" for number in range(len(key_types))), *COMPLEX_KEYS)
        flags = ["--conf", f"laketile.clustering.layout={layout}", "--threads", threads]
        flags += ["--conf", f"laketile.optimize.maxGroupSize={group}"]
        assert optimize(table, *flags, target=target)["numFilesRemoved"] == len(pieces)
        assert_same_rows(tables.read_files(table), pieces)
        assert_statistics_hold(table)
        assert checksum(table)[0] == sum(piece.num_rows for piece in pieces)


@given(st.lists(TYPES, min_size=1, max_size=5), FILES, SEEDS)
def test_a_table_is_read_as_it_is(types, files, seed):
    with tempfile.TemporaryDirectory() as folder:
        pieces = write(Path(folder), [], types, files, seed)
        rows = laketile.read(folder).toArrow()
        rows.validate(full=True)
        assert row_texts([rows]) == row_texts(pieces)


@given(st.lists(TYPES, min_size=1, max_size=4), FILES, SEEDS, st.sampled_from(["<", ">="]))
def test_a_filter_reads_whole_rows(types, files, seed, comparison):
    with tempfile.TemporaryDirectory() as folder:
        rows = pa.concat_tables(write(Path(folder), [pa.int8()], types, files, seed))
        rests = [None if key is None else abs(key) % 7 for key in rows["k0"].to_pylist()]
        matches = [rest is not None and (rest < 1) == (comparison == "<") for rest in rests]
        found = laketile.read(folder, where=f"abs(k0 % 7) {comparison} 1").toArrow()
        found.validate(full=True)
        assert row_texts([found]) == row_texts([rows.filter(pa.array(matches, "bool"))])


@given(st.lists(TYPES, min_size=1, max_size=5), FILES, SEEDS, st.sampled_from([0, 500]))
def test_a_write_keeps_rows_and_v_order_adds_no_bytes(types, files, seed, row_group_rows):
    schema = pa.schema([(f"c{number}", kind) for number, kind in enumerate(types)])
    pieces = random_pieces(random.Random(seed), schema, [4, *(rows for rows, _ in files)])
    pieces = [piece[3:] for piece in pieces]
    conf = {"spark.sql.parquet.native.writer.maxRowGroupRowCount": row_group_rows}
    with tempfile.TemporaryDirectory() as folder:
        plain, vordered = Path(folder, "plain"), Path(folder, "vordered")
        most = laketile.write(plain, pieces, conf=conf)["numOutputBytes"] + VORDER_MARK_BYTES
        assert laketile.write(vordered, pieces, vorder=True, conf=conf)["numOutputBytes"] <= most
        assert row_texts(tables.read_files(plain)) == row_texts(pieces)
        assert_same_rows(tables.read_files(vordered), pieces)
        assert_statistics_hold(vordered)


@given(KEY_TYPES, st.lists(TYPES, max_size=2), FILES, SEEDS)
def test_replace_where_takes_just_the_rows_that_match(key_type, types, files, seed):
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder)
        rows = pa.concat_tables(write(table, [key_type], types, files, seed))
        laketile.write(table, rows[:0], replace_where="k0 IS NULL", vorder=seed % 2 == 0)
        assert_same_rows([laketile.read(table).toArrow()], [rows.filter(rows["k0"].is_valid())])


@pytest.mark.filterwarnings("ignore:that takes reader version")
@given(
    st.lists(TYPES, min_size=1, max_size=4),
    FILES,
    SEEDS,
    st.sampled_from([1, 18, 36]),
    st.sampled_from(
        ["", "enableDeletionVectors", "enableChangeDataFeed", "parquet.vorder.enabled"]
    ),
)
def test_changed_rows_keep_their_other_values(types, files, seed, below, feature):
    with tempfile.TemporaryDirectory() as folder:
        table, name = Path(folder), f"delta.`{folder}`"
        rows = pa.concat_tables(write(table, [pa.int32()], types, files, seed))
        keys = rows["k0"].to_pylist()
        spark = laketile.Session()
        if feature:
            spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES (delta.{feature} = true)")
        spark.sql(f"UPDATE {name} SET k0 = k0 DIV 2 WHERE pmod(k0, 37) < {below}")
        halved = [int(k / 2) if k is not None and k % 37 < below else k for k in keys]
        rows = rows.set_column(0, "k0", pa.array(halved, pa.int32()))
        assert_same_rows([laketile.read(table).toArrow()], [rows])
        spark.register("source", rows.filter(rows["k0"].is_null()))
        spark.sql(
            f"MERGE INTO {name} t USING source s ON t.k0 = s.k0 WHEN NOT MATCHED THEN INSERT * "
            "WHEN NOT MATCHED BY SOURCE AND t.k0 IS NULL THEN DELETE"
        )
        assert_same_rows([laketile.read(table).toArrow()], [rows])


@given(st.lists(TYPES, min_size=1, max_size=5), PARQUET_OPTIONS, SEEDS)
def test_a_v_ordered_copy_has_the_same_rows(types, options, seed):
    schema = pa.schema([(f"c{number}", kind) for number, kind in enumerate(types)])
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("in.parquet", "out.parquet")]
        pq.write_table(random_pieces(random.Random(seed), schema, [700])[0], paths[0], **options)
        laketile.vorder(*paths)
        assert_same_rows(
            *([pq.read_table(each, coerce_int96_timestamp_unit="us")] for each in paths)
        )
