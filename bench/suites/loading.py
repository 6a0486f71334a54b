"""Loading a file into a new table, against delta-rs fed by the faster of pyarrow and DuckDB."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from deltalake import DeltaTable, WriterProperties, write_deltalake

from bench.engines.worker import DELTA_RS
from bench.inputs.shapes import EVERYDAY_SHAPES
from bench.job import live_paths
from bench.options import Options
from bench.results import Check, Failure, Result, Section
from bench.scratch import scratch_dir

laketile = import_module("laketile")
_MOST_ROWS = 2_000_000
_READERS = {
    "csv": pyarrow.csv.read_csv,
    "json": pyarrow.json.read_json,
    "parquet": pyarrow.parquet.read_table,
}


def run(options: Options) -> Iterator[Section]:
    duckdb.execute(f"SET threads = {options.threads}; SET enable_progress_bar = false")
    for shape in EVERYDAY_SHAPES:
        if shape.name not in ("small", "lineitem-1", "flights", "wide", "string-heavy"):
            continue
        checks: list[Check] = []
        failures: list[Result] = []
        for kind, read in _READERS.items():
            if not options.wants(shape.name, kind) or DELTA_RS not in options.peers:
                continue
            with scratch_dir() as folder:
                file = folder / f"rows.{kind}"
                files = [*map(str, live_paths(shape.table()))]
                rows = f"FROM read_parquet({files}) LIMIT {_MOST_ROWS}"
                duckdb.execute(f"COPY ({rows}) TO '{file}'")
                ours, count = _time(laketile.write, file, options.runs)
                peers = {
                    name: _time(partial(_with_delta_rs, reader), file, options.runs)
                    for name, reader in (("pyarrow", read), ("DuckDB", _read_with_duckdb))
                }
                peer = min(peers, key=peers.__getitem__)
                what = f"{file.stat().st_size / 1e6:,.1f} MB of {kind}, {1000 * ours:,.0f} ms"
            if count != peers[peer][1]:
                failures.append(Failure("laketile", f"it wrote {count} rows of {kind}", True))
            checks.append(Check(f"{what}, against {peer}", peers[peer][0] / ours, ">=", 1, 2))
        if checks:
            yield Section(f"{shape.name}: loading a file", failures, checks)


def _read_with_duckdb(file: Path) -> Any:
    return pyarrow.table(duckdb.sql(f"FROM '{file}'"))


def _with_delta_rs(read: Callable[[Path], Any], table: Path, file: Path) -> None:
    write_deltalake(table, read(file), writer_properties=WriterProperties(compression="SNAPPY"))


def _time(load: Callable[[Path, Path], object], file: Path, runs: int) -> tuple[float, int]:
    seconds = []
    for _ in range(runs):
        with scratch_dir() as folder:
            os.sync()
            start = time.perf_counter()
            load(folder / "table", file)
            seconds.append(time.perf_counter() - start)
            rows = sum(DeltaTable(folder / "table").get_add_actions()["num_records"].to_pylist())
    return statistics.median(seconds), rows
