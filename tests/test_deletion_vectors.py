"""Deleted rows stay deleted, and leave the files."""

import numpy as np
import pyarrow as pa
import pytest

from peers import deletion_vectors
from peers.delta_log import commits, live_files
from tests.support import tables
from tests.support.checks import assert_delta_rs_reads, assert_statistics_hold
from tests.support.cli import cluster_by, optimize, purge, refusal


def numbers(*values):
    return pa.table({"n": values})


def create(table, vector):
    """The rows 0 to 5 in two files, with `vector` on the second."""
    tables.create(table, [numbers(0, 1, 2)], features=["deletionVectors"])
    tables.commit(table, tables.with_deleted(table, numbers(3, 4, 5), vector))


STORAGE = {
    "inline": lambda table: deletion_vectors.inline([0]),
    "native": lambda table: deletion_vectors.inline([0], native=True),
    "relative": lambda table: deletion_vectors.on_disk(table, [0], "ab")[0],
    "absolute": lambda table: deletion_vectors.on_disk(table.parent / "a b", [0], "", True)[0],
}


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("clustered", [False, True])
def test_deleted_rows_do_not_return(table, storage, clustered):
    vector = STORAGE[storage](table)
    create(table, vector)
    if clustered:
        cluster_by(table, "n")
    optimize(table)
    assert tables.read_files(table) == [numbers(0, 1, 2, 4, 5)]
    removes = [action["remove"] for action in commits(table)[-1] if "remove" in action]
    assert [each.get("deletionVector") for each in removes] == [None, vector]
    (file,) = live_files(table)
    assert ("deletionVector" in file, file["stats"]["tightBounds"]) == (False, True)
    assert_delta_rs_reads(table, [numbers(0, 1, 2, 4, 5)])


def test_positions_span_row_groups_pages_and_long_gaps(table):
    (piece,) = tables.orders(files=1, rows=300_000)
    deleted = np.random.default_rng(1).random(len(piece)) < 0.1
    deleted[:70_000] = deleted[90_000:210_000] = deleted[-20_000:] = True
    vector, _ = deletion_vectors.on_disk(table, np.flatnonzero(deleted).tolist())
    tables.create(table, [], piece.schema, features=["deletionVectors"])
    tables.commit(table, tables.with_deleted(table, piece, vector, row_group_size=100_000))
    assert optimize(table, target="200k")["numFilesAdded"] > 4
    assert pa.concat_tables(tables.read_files(table)) == piece.filter(~deleted)
    assert_statistics_hold(table)


def test_optimize_purges_only_above_the_ratio_and_purge_takes_the_rest(table):
    pieces = [
        pa.table({"word": [f"secret-{file}-{i % 500:03}" for i in range(1000)]}) for file in "ab"
    ]
    tables.create(table, [], pieces[0].schema, features=["deletionVectors"])
    for piece, count in zip(pieces, [25, 26], strict=True):
        vector = deletion_vectors.inline([*range(count), *range(500, 500 + count)])
        tables.commit(table, tables.with_deleted(table, piece, vector))
    flags = ["--conf", "spark.databricks.delta.optimize.minFileSize=1"]
    flags += ["--conf", "spark.sql.parquet.compression.codec=uncompressed"]

    assert optimize(table, *flags)["deletionVectorStats"]["numDeletionVectorRowsRemoved"] == 52
    assert len(purge(table, "--dry-run")["candidates"]) == 1
    assert purge(table, *flags)["deletionVectorStats"]["numDeletionVectorRowsRemoved"] == 50
    assert commits(table)[-1][0]["commitInfo"]["operation"] == "REORG"
    assert purge(table)["version"] is None
    stored = b"".join(path.read_bytes() for path in tables.live_paths(table))
    assert [f"secret-a-{i:03}".encode() in stored for i in (24, 25)] == [False, True]


def test_a_purged_file_stays_clustered(table):
    tables.create(table, tables.orders(), features=["deletionVectors"])
    cluster_by(table, "day,customer")
    optimize(table, target="32k")
    old = next(action for action in commits(table)[-1] if "add" in action)
    marked = {"add": {**old["add"], "deletionVector": deletion_vectors.inline([7])}}
    tables.commit(table, tables.remove(old), marked)
    assert purge(table)["numFilesAdded"] == 1
    assert len({(str(file["tags"]), file["clusteringProvider"]) for file in live_files(table)}) == 1
    assert optimize(table, target="32k")["version"] is None


@pytest.mark.parametrize(
    ("positions", "change", "expected"),
    [
        ([0], {"cardinality": 2}, "deletes 1 rows, and the log says 2"),
        ([3], {}, "past the file's 3"),
        ([0], {"sizeInBytes": 30}, "has another size than the log says"),
        ([0], {"offset": 9}, "lies past the end of"),
        ([0], {"storageType": "r"}, "storage type 'r'"),
        ([0], {"storageType": "i"}, "is not Z85 text of the size"),
        ([0], {"pathOrInlineDv": "short"}, "does not name a deletion vector"),
        ([0], {"pathOrInlineDv": "0" * 20}, "bin is in the log but not in storage"),
    ],
)
def test_a_vector_that_does_not_add_up_is_refused(table, positions, change, expected):
    create(table, deletion_vectors.on_disk(table, positions)[0] | change)
    assert expected in refusal("optimize", table)


def test_a_flipped_bit_is_refused(table):
    vector, path = deletion_vectors.on_disk(table, [0])
    create(table, vector)
    stored = bytearray(path.read_bytes())
    stored[-6] ^= 1
    path.write_bytes(stored)
    assert "does not match its checksum" in refusal("purge", table)
