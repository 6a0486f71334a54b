"""Makes tables file by file, for the shapes and faults that no engine writes on request."""

import json
import os
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from peers.delta_log import commit_path, data_path, live_files
from peers.log_writer import (
    add,
    add_with_statistics,
    commit,
    delta_type,
    latest_version,
    metadata,
    protocol,
    remove,
)

__all__ = ["add_with_statistics", "commit_path", "delta_type", "latest_version", "remove"]


def with_deleted(table, rows, vector, **options):
    """The same for a file with a deletion vector, whose rows the log must count."""
    fields = {"deletionVector": vector, "stats": json.dumps({"numRecords": rows.num_rows})}
    return add(table, rows, fields=fields, **options)


def age(*paths, days=60):
    """Backdates files, and folders with all that is in them."""
    then = time.time() - days * 86_400
    for path in paths:
        for each in [path, *path.rglob("*")]:
            os.utime(each, (then, then), follow_symlinks=False)


def create(table, pieces, schema=None, properties=None, features=(), **parquet_options):
    """Version 0, with one file for each piece."""
    action = metadata(schema or pieces[0].schema, properties=properties)
    if "timestamp_ntz" in action["metaData"]["schemaString"]:
        features = [*features, "timestampNtz"]
    adds = [add(table, piece, **parquet_options) for piece in pieces]
    commit(table, protocol(features), action, *adds)


def orders(files=8, rows=1000, seed=0):
    """Pieces whose `id` counts the rows, and whose other columns are in random order."""
    rng = np.random.default_rng(seed)
    return [
        pa.table(
            {
                "id": np.arange(rows) + (seed * files + file) * rows,
                "day": pa.array(rng.integers(19_000, 19_100, rows, np.int32), pa.date32()),
                "customer": rng.integers(0, 10**9, rows),
                "region": pa.array(["east", "north", "south", "west"]).take(
                    rng.integers(0, 4, rows)
                ),
                "amount": pa.array(rng.random(rows), mask=rng.random(rows) < 0.1),
            }
        )
        for file in range(files)
    ]


def live_paths(table):
    return [data_path(table, file) for file in live_files(table)]


def read_files(table):
    """Each live file as Arrow reads it, in the log's order."""
    return [pq.ParquetFile(path).read() for path in live_paths(table)]


def append(table, *pieces, **options):
    """One commit, with a file and its statistics for each piece."""
    commit(table, *(add_with_statistics(table, piece, **options) for piece in pieces))


def create_with_statistics(table, pieces, **options):
    create(table, [], pieces[0].schema, **options)
    append(table, *pieces)
