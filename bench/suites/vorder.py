"""Writes of shuffled real tables: their time against delta-rs, their size, and queries of them."""

import json
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import write_deltalake

import laketile
from bench import long_stream
from bench.checksum import checksum
from bench.engines.ours import time_command
from bench.engines.worker import DELTA_RS
from bench.inputs import real_tables
from bench.job import live_bytes, live_paths
from bench.options import Options
from bench.results import Check, Output, Section, Timing, Written
from bench.runs import long_run_share
from bench.scratch import scratch_dir

_REAL = ("nycflights13", "flights-3m", "babynames", "ipadic")
_VORDER, _PLAIN, _SORTED = "laketile, V-Order", "laketile, plain", "ascending cardinality"
_MOST_GROUPS = 10_000
# Each takes milliseconds, so more runs than elsewhere.
_REPEATS_PER_RUN = 5


def run(options: Options) -> Iterator[Section]:
    if real_tables.FABRIC_ARCHIVE.exists():
        yield _against_fabric(options)
    else:
        print(f"skipping Fabric's file: {real_tables.FABRIC_ARCHIVE} is absent", file=sys.stderr)
    tables = []
    for name in _REAL:
        tables.append(_write_each_way(name, options))
        yield Section(_title(name), list(tables[-1].values()), _checks([tables[-1]], alone=True))
    yield Section("the four real tables, by their geometric mean", [], _checks(tables))
    yield _long_stream(options)


def _title(name: str) -> str:
    rows, columns = real_tables.shuffled(name).shape
    return f"write {name}, shuffled ({rows:,} rows, {columns} columns)"


def _against_fabric(options: Options) -> Section:
    name = "adventureworks_orders"
    results, theirs = _write_each_way(name, options), real_tables.fabric_orders_file()
    share = long_run_share(pq.read_table(pa.BufferReader(theirs)))
    fabric = Written("Fabric's own file", Output(1, len(theirs), rows_match=True), share)
    ours = results[_VORDER]
    checks = [
        Check(
            "smaller than Fabric's file",
            100 * (1 - ours.output.total_bytes / len(theirs)),
            ">=",
            25,
            unit="%",
        ),
        Check("cells in runs of 64 or more", 100 * ours.long_runs, ">=", 25, unit="%"),
    ]
    return Section(_title(name), [*results.values(), fabric], checks)


def _checks(tables: list[dict[str, Written]], alone: bool = False) -> list[Check]:
    def ratio(above: str, below: str, measure: Callable[[Written], Any]) -> float:
        return statistics.geometric_mean(
            measure(each[above]) / measure(each[below]) for each in tables
        )

    saved = 100 * (1 - ratio(_VORDER, _PLAIN, lambda result: result.output.total_bytes))
    checks = [Check("smaller than the plain write", saved, ">=", 0 if alone else 25, unit="%")]
    if not alone:
        faster = ratio(_PLAIN, _VORDER, lambda result: result.query_seconds)
        checks.append(Check("DuckDB's speed against the plain write", faster, ">=", 1.2))
    elif DELTA_RS in tables[0]:
        for ours, must in ((_VORDER, 1), (_PLAIN, 2)):
            speed = ratio(DELTA_RS, ours, lambda result: result.seconds)
            checks.append(Check(f"speed of {ours} against {DELTA_RS}", speed, ">=", must))
    return checks


def _write_each_way(name: str, options: Options) -> dict[str, Written]:
    """From an Arrow table in memory to a committed table, in this process."""
    rows = real_tables.shuffled(name)
    write = partial(laketile.write, threads=options.threads)
    writers: dict[str, Callable[[Path, pa.Table], object]] = {
        _VORDER: partial(write, vorder=True),
        _PLAIN: write,
    }
    if DELTA_RS in options.peers:
        writers[DELTA_RS] = write_deltalake
    with scratch_dir() as directory:
        tables = {engine: directory / str(n) for n, engine in enumerate([*writers, _SORTED])}

        def timed(engine: str) -> float:
            shutil.rmtree(tables[engine], ignore_errors=True)
            os.sync()
            return _seconds(lambda: writers[engine](tables[engine], rows))

        seconds = _medians(list(writers), timed, options)
        keys = sorted(rows.column_names, key=lambda column: pc.count_distinct(rows[column]).as_py())
        write(tables[_SORTED], rows.sort_by([(key, "ascending") for key in keys]))
        files = {engine: live_paths(table) for engine, table in tables.items()}
        query_seconds = _time_queries(rows, files, options)
        expected = checksum([real_tables.path_of(name)], rows.num_columns)
        return {
            engine: Written(
                engine,
                Output(
                    len(paths),
                    live_bytes(tables[engine]),
                    checksum(paths, rows.num_columns) == expected,
                ),
                long_run_share(pq.read_table(paths)),
                seconds.get(engine),
                query_seconds[engine],
            )
            for engine, paths in files.items()
        }


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _medians(
    engines: list[str], timed: Callable[[str], float], options: Options
) -> dict[str, float]:
    """They take turns, so that the machine's moods fall on all alike. The first turn warms up."""
    turns = [[timed(each) for each in engines] for _ in range(1 + _REPEATS_PER_RUN * options.runs)]
    return dict(zip(engines, map(statistics.median, zip(*turns[1:], strict=True)), strict=True))


def _queries(rows: pa.Table) -> Iterator[tuple[str, list[object]]]:
    """For each column: a filter for one of its values, and a grouping by it unless it has too many.

    Each also sums the next column of numbers, so that no column is favoured.
    """
    (sample,) = rows.drop_null()[:1].to_pylist()
    names = rows.column_names
    for number, name in enumerate(names):
        others = names[number + 1 :] + names[:number]
        measure = next(other for other in others if isinstance(sample[other], int | float))
        totals = f'count(*), sum("{measure}") FROM read_parquet($1)'
        yield f'SELECT {totals} WHERE "{name}" = $2', [sample[name]]
        if pc.count_distinct(rows[name]).as_py() <= _MOST_GROUPS:
            groups = f'SELECT "{name}", {totals} GROUP BY 1'
            yield f"SELECT max(total) FROM ({groups}) AS t(key, n, total)", []


def _time_queries(
    rows: pa.Table, files: Mapping[str, list[Path]], options: Options
) -> dict[str, float]:
    """The geometric mean over the queries."""
    with duckdb.connect(config={"threads": options.threads}) as connection:

        def timed(query: str, values: list[object], engine: str) -> float:
            parameters = [[str(path) for path in files[engine]], *values]
            return _seconds(lambda: connection.execute(query, parameters).fetchall())

        medians = [
            _medians(list(files), partial(timed, *query), options) for query in _queries(rows)
        ]
    return {engine: statistics.geometric_mean(each[engine] for each in medians) for engine in files}


def _long_stream(options: Options) -> Section:
    limit = 2**30
    rows = long_stream.batch_count(limit) * long_stream.BATCH_ROWS
    timings = []
    for engine, keywords in (
        (_PLAIN, {}),
        (_VORDER, {"vorder": True}),
        ("laketile, 200 partitions", {"partition_by": "shop"}),
    ):
        with scratch_dir() as directory:
            given = json.dumps({"threads": options.threads, **keywords})
            seconds, peak = time_command(
                sys.executable, long_stream.__file__, str(directory / "t"), str(limit), given
            )
            paths = live_paths(directory / "t")
            query = "SELECT count(*), sum(id) FROM read_parquet($1)"
            found = duckdb.execute(query, [[str(path) for path in paths]]).fetchall()
            output = Output(
                len(paths), live_bytes(directory / "t"), found == [(rows, rows * (rows - 1) // 2)]
            )
        timings.append(Timing(engine, output, seconds, peak, [seconds]))
    checks = [
        Check(
            f"peak memory of {each.engine} against the limit", each.peak_bytes / limit, "<=", 1.25
        )
        for each in timings
    ]
    return Section("write a stream of 10 GiB with a memory limit of 1 GiB", list(timings), checks)
