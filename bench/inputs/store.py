"""Writes input tables and caches them. Delete a table's directory to generate it again."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, WriterProperties, convert_to_deltalake, write_deltalake

from bench.paths import DATA_DIR
from bench.scratch import scratch_dir

FILES_PER_TABLE = 120
SEED = 20240229
# Outputs are found by replaying every JSON commit, however old the cache has become.
_PROPERTIES = {"delta.enableExpiredLogCleanup": "false"}

Rng = np.random.Generator
Generate = Callable[[Rng], Iterable[pa.Table]]
Write = Callable[[Path, Iterable[pa.Table]], None]


def append_each(table: Path, pieces: Iterable[pa.Table], by: str | None = None) -> None:
    """One delta-rs commit for each piece."""
    target: Path | DeltaTable = table
    for piece in pieces:
        write_deltalake(
            target,
            piece,
            mode="append",
            partition_by=by,
            configuration=_PROPERTIES,
            writer_properties=WriterProperties(compression="SNAPPY"),
        )
        if isinstance(target, Path):
            target = DeltaTable(table)  # Saves replaying the log for each later append.


def commit_at_once(table: Path, pieces: Iterable[pa.Table], **options: int) -> None:
    """One file for each piece and one commit for all, where an append each would take too long."""
    table.mkdir()
    for number, piece in enumerate(pieces):
        path = table / f"part-{number:05}.parquet"
        pq.write_table(piece, path, compression="snappy", store_schema=False, **options)
    convert_to_deltalake(table, configuration=_PROPERTIES)


def cached_table(name: str, generate: Generate, write: Write = append_each) -> Path:
    """The table `name`, which has one file for each piece that `generate` yields."""
    table = DATA_DIR / name
    if not table.exists():
        print(f"generating {name}", file=sys.stderr)
        DATA_DIR.mkdir(parents=True, exist_ok=True)
        with scratch_dir() as directory:
            write(directory / name, generate(np.random.default_rng(SEED)))
            (directory / name).rename(table)
    return table


def shuffled_pieces(rng: Rng, rows: pa.Table, count: int = FILES_PER_TABLE) -> Iterator[pa.Table]:
    contiguous = rows.combine_chunks()  # take() would concatenate the chunks on every call.
    for indices in np.array_split(rng.permutation(rows.num_rows), count):
        yield contiguous.take(indices)


def with_plain_strings(rows: pa.Table) -> pa.Table:
    """Casts other string layouts to `string`, and drops field metadata such as Parquet ids."""
    layouts = (pa.string_view(), pa.large_string())
    fields = [
        pa.field(field.name, pa.string() if field.type in layouts else field.type, field.nullable)
        for field in rows.schema
    ]
    return rows.cast(pa.schema(fields))
