"""TPC-H lineitem, in files of about 50,000 rows in random key order."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from bench.inputs.store import Rng, cached_table, shuffled_pieces, with_plain_strings
from bench.paths import PROGRAMS_DIR
from bench.scratch import scratch_dir

KEYS = ("l_shipdate", "l_partkey")
TARGET_FOR_8_FILES = 26_000_000
TARGET_FOR_100_FILES = 2_250_000


def lineitem_table(scale: int) -> Path:
    return cached_table(f"lineitem-{scale}", partial(lineitem_pieces, scale))


def lineitem_pieces(scale: int, rng: Rng) -> Iterator[pa.Table]:
    # Shuffling one part at a time bounds memory. Parts are ranges of l_orderkey, on which
    # neither key depends, so every file still spans both keys' whole range.
    for part in range(1, scale + 1):
        yield from shuffled_pieces(rng, _generate_part(scale, part))


def _generate_part(scale: int, part: int) -> pa.Table:
    with scratch_dir() as directory:
        options = [f"--scale-factor={scale}", f"--parts={scale}", f"--part={part}"]
        options += ["--tables=lineitem", f"--output-dir={directory}", "--quiet"]
        subprocess.run([PROGRAMS_DIR / "tpchgen-cli", "parquet", *options], check=True)
        (file,) = directory.rglob("*.parquet")
        return with_plain_strings(pq.read_table(file))
