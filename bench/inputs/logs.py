"""Tables that are all log: nothing that times them opens a data file, so none is written."""

import json
import os
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from deltalake import DeltaTable, write_deltalake

from bench.inputs.store import Rng
from bench.paths import DATA_DIR
from bench.scratch import scratch_dir
from peers import log_writer
from peers.delta_log import Action, data_path, live_files

_NUMBERS = ("id", "a", "b", "quantity", "store")
_SCHEMA = pa.schema(
    [
        *((name, pa.int64()) for name in _NUMBERS),
        ("day", pa.date32()),
        ("price", pa.float64()),
        ("name", pa.string()),
    ]
)
_SIDE = 10**9
# So small that a million of them are still one open Z-Cube, all of which the planner must judge.
_TILE_BYTES = 64 * 2**10
_LAYER_SHARES = (0.9, 0.08, 0.02)


def fragmented(files: int) -> Path:
    """Small files in 1,000 partitions, in a checkpoint and ten commits."""
    return _cached(f"log-fragmented-{files}", lambda table: _write(table, _small, files, ["store"]))


def clustered(files: int) -> Path:
    """Three layers of tiles, as incremental clustering leaves them, likewise."""
    properties = {"laketile.clusterBy": "a,b", "delta.targetFileSize": str(_TILE_BYTES)}
    name = f"log-clustered-{files}"
    return _cached(name, lambda table: _write(table, _tiles, files, [], properties))


def littered(files: int) -> Path:
    """As `fragmented`, with an empty file for each, and a tenth more that no commit names."""

    def write(table: Path) -> None:
        _write(table, _small, files, ["store"])
        live = [data_path(table, add) for add in live_files(table)]
        long_ago = time.time() - 30 * 86_400
        for path in (*live, *(path.with_stem(f"{path.stem}-stray") for path in live[::10])):
            path.parent.mkdir(exist_ok=True)
            path.touch()
            os.utime(path, (long_ago, long_ago))

    return _cached(f"log-littered-{files}", write)


def unchecked(commits: int) -> Path:
    """One file in each commit, and no checkpoint."""

    def write(table: Path) -> None:
        _create(table, ["store"])
        for version, add in enumerate(_small(np.random.default_rng(0), commits - 1), start=1):
            log_writer.commit(table, {"commitInfo": {"operation": "WRITE"}}, add, version=version)

    return _cached(f"log-unchecked-{commits}", write)


def lakehouse(tables: int) -> Path:
    """Real tables, each of three appends by delta-rs."""

    def write(root: Path) -> None:
        rng = np.random.default_rng(0)
        for number in range(tables):
            table = root / "Tables" / f"schema{number % 10}" / f"table{number}"
            for _ in range(3):
                rows = pa.table({name: rng.integers(0, _SIDE, 100) for name in _NUMBERS})
                write_deltalake(table, rows, mode="append")

    return _cached(f"lakehouse-{tables}", write)


def _cached(name: str, write: Callable[[Path], None]) -> Path:
    if not (DATA_DIR / name).exists():
        print(f"generating {name}", file=sys.stderr)
        DATA_DIR.mkdir(parents=True, exist_ok=True)
        with scratch_dir() as directory:
            write(directory / name)
            (directory / name).rename(DATA_DIR / name)
    return DATA_DIR / name


def _create(table: Path, partition_by: list[str], properties: dict[str, str] | None = None) -> None:
    action = log_writer.metadata(_SCHEMA, partition_by, properties)
    log_writer.commit(table, log_writer.protocol(), action)


def _write(
    table: Path,
    make_files: Callable[[Rng, int], Iterator[Action]],
    files: int,
    partition_by: list[str],
    properties: dict[str, str] | None = None,
) -> None:
    adds = list(make_files(np.random.default_rng(0), files))
    _create(table, partition_by, properties)
    log_writer.commit(table, *adds[:-100])
    DeltaTable(table).create_checkpoint()
    for first in range(len(adds) - 100, len(adds), 10):
        log_writer.commit(table, *adds[first : first + 10])


def _stats(rng: Rng, rows: int, bounds: dict[str, tuple[int, int]]) -> str:
    numbers = rng.integers(0, _SIDE, (len(_NUMBERS), 2)).tolist()
    ends: dict[str, Sequence[object]] = {
        **{name: sorted(pair) for name, pair in zip(_NUMBERS, numbers, strict=True)},
        **bounds,
        "day": ("2024-01-01", f"2026-12-{rng.integers(10, 31)}"),
        "price": (round(rng.random(), 2), round(1000 + rng.random(), 2)),
        "name": (f"a{rng.bytes(6).hex()}", f"z{rng.bytes(6).hex()}"),
    }
    stats = {
        "numRecords": rows,
        "minValues": {name: end[0] for name, end in ends.items()},
        "maxValues": {name: end[1] for name, end in ends.items()},
        "nullCount": dict.fromkeys(ends, 0),
    }
    return json.dumps(stats, separators=(",", ":"))


def _file_name(rng: Rng) -> str:
    return f"part-00000-{uuid.UUID(bytes=rng.bytes(16))}-c000.snappy.parquet"


def _small(rng: Rng, files: int) -> Iterator[Action]:
    for number in range(files):
        store, rows = str(number % 1000), int(rng.integers(1000, 100_000))
        yield log_writer.add_action(
            f"store={store}/{_file_name(rng)}",
            40 * rows,
            partitionValues={"store": store},
            modificationTime=number,
            stats=_stats(rng, rows, {}),
        )


def _tiles(rng: Rng, files: int) -> Iterator[Action]:
    for layer, share in enumerate(_LAYER_SHARES):
        count = round(files * share)
        across = int(np.ceil(np.sqrt(count)))
        step = _SIDE // across
        tags = {
            "ZCUBE_ID": "open",
            "ZCUBE_ZORDER_BY": '["a","b"]',
            "LAKETILE_BATCH": f"{layer}.0",
            "OPTIMIZE_TARGET_SIZE": str(_TILE_BYTES),
        }
        for number in range(count):
            corner = zip("ab", divmod(number, across), strict=True)
            bounds = {key: (cell * step, (cell + 1) * step - 1) for key, cell in corner}
            yield log_writer.add_action(
                _file_name(rng),
                _TILE_BYTES,
                modificationTime=layer,
                tags=tags,
                stats=_stats(rng, 3_000, bounds),
            )
