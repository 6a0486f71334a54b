"""Writes a generated stream of ten times the memory limit: TABLE LIMIT_BYTES KEYWORDS_JSON."""

import json
import sys
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

import laketile

BATCH_ROWS = 50_000


def batch_of(number: int) -> pa.RecordBatch:
    """Its ids go on from those of the batch before."""
    rng = np.random.default_rng(number)
    ids = np.arange(BATCH_ROWS) + number * BATCH_ROWS
    letters = rng.integers(ord("a"), ord("e"), BATCH_ROWS * 40, np.uint8)
    offsets = np.arange(BATCH_ROWS + 1, dtype=np.int32) * 40
    arrays = {
        "id": _array(ids),
        "shop": _array(rng.integers(0, 200, BATCH_ROWS)),
        "product": _array(rng.integers(0, 50_000, BATCH_ROWS)),
        "amount": _array(rng.random(BATCH_ROWS)),
        "note": pa.StringArray.from_buffers(
            BATCH_ROWS, pa.py_buffer(offsets), pa.py_buffer(letters)
        ),
    }
    return pa.RecordBatch.from_arrays(list(arrays.values()), list(arrays))


def batch_count(limit_bytes: int) -> int:
    return int(-(-10 * limit_bytes // batch_of(0).nbytes))


def _array(values: np.ndarray) -> pa.Array:
    # pa.array would import pandas, whose memory is not what is measured.
    kind = pa.float64() if values.dtype == np.float64 else pa.int64()
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(values)])


def _batches(limit_bytes: int) -> Iterator[pa.RecordBatch]:
    return map(batch_of, range(batch_count(limit_bytes)))


if __name__ == "__main__":
    table, limit, keywords = sys.argv[1:]
    laketile.write(table, _batches(int(limit)), memory_limit=limit, **json.loads(keywords))
