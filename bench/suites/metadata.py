"""Checking tables from their logs, against delta-rs opening them and listing their files."""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable

from bench.engines.interface import EngineError
from bench.engines.library import peak_resident_bytes
from bench.engines.ours import execute, result_of
from bench.engines.worker import DELTA_RS, in_worker
from bench.inputs import logs
from bench.options import Options
from bench.results import Check, Output, Section, Timing
from bench.scratch import table_copy
from bench.suites.race import speed_check
from peers import log_writer

_FILES = 100_000


def run(options: Options) -> Iterator[Section]:
    for title, command, root, must in (
        ("100,000 small files in 1,000 partitions", "health", logs.fragmented(_FILES), 2),
        ("100,000 clustered files in one open Z-Cube", "health", logs.clustered(_FILES), 2),
        ("5,000 commits and no checkpoint", "health", logs.unchecked(5000), 2),
        ("1,000 healthy small tables", "maintain", logs.lakehouse(1000), 3),
    ):
        yield _race(f"{command}: {title}", command, root, must, options)
    yield from _checkpoint_and_vacuum(options)
    yield _plan_ten_times_the_files(options)


def _race(title: str, command: str, root: Path, must: float, options: Options) -> Section:
    theirs, rows = in_worker(_time_delta_rs, root, options.runs)
    ours = _time_ours("laketile", [command], root, options, rows)
    if DELTA_RS not in options.peers:
        return Section(title, [ours], [])
    return Section(title, [ours, theirs], [speed_check(ours, theirs, must)])


def _checkpoint_and_vacuum(options: Options) -> Iterator[Section]:
    def timed(name: str, run: Callable[[], tuple[float, int]], files: int, expected: int) -> Timing:
        seconds, peaks = zip(*(run() for _ in range(options.runs)), strict=True)
        output = Output(files, 0, files == expected)
        return Timing(name, output, statistics.median(seconds), max(peaks), list(seconds))

    def in_process(work: Callable[[], object]) -> tuple[float, int]:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start, 0

    def on_copy(run: Callable[[str], tuple[float, int]]) -> tuple[float, int]:
        with table_copy(logs.fragmented(_FILES)) as copy:
            os.sync()
            measured = run(str(copy))
            hint = json.loads((copy / "_delta_log/_last_checkpoint").read_text())
            if hint["version"] != log_writer.latest_version(copy):
                raise EngineError("it wrote no checkpoint")
            return measured

    threads = ("--threads", str(options.threads))
    ours = timed(
        "laketile", lambda: on_copy(lambda t: execute("checkpoint", t, *threads)), _FILES, _FILES
    )
    theirs = timed(
        DELTA_RS,
        lambda: on_copy(lambda t: in_process(lambda: DeltaTable(t).create_checkpoint())),
        _FILES,
        _FILES,
    )
    yield Section("checkpoint: 100,000 files", [ours, theirs], [speed_check(ours, theirs, 2)])

    table, strays = str(logs.littered(_FILES)), _FILES // 10

    def dry_run() -> list[str]:
        return DeltaTable(table).vacuum(dry_run=True, full=True)

    found = result_of("vacuum", table, "--dry-run")["numFiles"]
    ours = timed("laketile", lambda: execute("vacuum", table, "--dry-run", *threads), found, strays)
    theirs = timed(DELTA_RS, lambda: in_process(dry_run), len(dry_run()), strays)
    yield Section("vacuum --dry-run: 100,000 files", [ours, theirs], [speed_check(ours, theirs, 2)])


def _plan_ten_times_the_files(options: Options) -> Section:
    timings = []
    for files in (10 * _FILES, _FILES):
        table = logs.fragmented(files)
        _, rows = in_worker(_time_delta_rs, table, 1)
        command = ["optimize", "--dry-run"]
        timings.append(_time_ours(f"laketile, {files:,} files", command, table, options, rows))
    large, small = timings
    checks = [
        Check("time against 100,000 files", large.seconds / small.seconds, "<=", 15),
        Check("peak memory", large.peak_bytes / 1e9, "<=", 2, unit=" GB"),
    ]
    return Section("optimize --dry-run: 1,000,000 small files", [large, small], checks)


def _time_ours(name: str, command: list[str], root: Path, options: Options, rows: int) -> Timing:
    """`rows` is delta-rs's count, which `health` must also come to."""
    arguments = [*command, str(root), "--threads", str(options.threads)]
    seconds, peaks = zip(*(execute(*arguments) for _ in range(options.runs)), strict=True)
    checked = result_of("health", str(root))
    files, total_bytes, our_rows = (
        sum(table[column] for table in (checked if isinstance(checked, list) else [checked]))
        for column in ("FileCount", "FileSizeInBytes", "PhysicalRowCount")
    )
    output = Output(files, total_bytes, our_rows == rows)
    return Timing(name, output, statistics.median(seconds), max(peaks), list(seconds))


def _time_delta_rs(root: Path, runs: int) -> tuple[Timing, int]:
    """Warm, and given the tables' paths. Also returns their rows."""
    tables = [root] if (root / "_delta_log").exists() else sorted(root.glob("Tables/*/*"))
    sums = ("size_bytes", "num_records")
    adds = pa.concat_tables(pa.table(DeltaTable(t).get_add_actions()).select(sums) for t in tables)
    peak_bytes = peak_resident_bytes(os.getpid())
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        for table in tables:
            DeltaTable(table).get_add_actions()
        seconds.append(time.perf_counter() - start)
    total_bytes, rows = (pc.sum(adds[name]).as_py() for name in sums)
    output = Output(len(adds), total_bytes, rows_match=True)
    return Timing(DELTA_RS, output, statistics.median(seconds), peak_bytes, seconds), rows
