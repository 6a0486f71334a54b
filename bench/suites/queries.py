"""What readers gain: queries on lineitem before and after each engine has laid it out."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import duckdb

from bench.engines.interface import Engine
from bench.engines.ours import Laketile
from bench.engines.worker import DELTA_RS, DUCKDB, SPARK, in_worker, start_peer
from bench.inputs.lineitem import KEYS, TARGET_FOR_100_FILES, lineitem_table
from bench.job import Job, live_bytes, live_paths
from bench.options import Options
from bench.results import Output, Queried, Section
from bench.scratch import table_copy
lazy from peers.spark import start_spark

_SUMS = "SELECT count(*), sum(l_extendedprice * l_discount) FROM {t} WHERE "
_MONTH = "l_shipdate BETWEEN DATE '1995-03-01' AND DATE '1995-03-31'"
_QUERIES = {
    "a month": _SUMS + _MONTH,
    "a part": _SUMS + "l_partkey = 77777",
    "both keys": _SUMS + _MONTH + " AND l_partkey BETWEEN 70000 AND 72000",
    "no key": _SUMS + "l_shipmode = 'AIR' AND l_returnflag = 'R'",
}

# Given a table, it returns a function from a query to its one row.
_Reader = Callable[[Path], Callable[[str], tuple[object, ...]]]


def run(options: Options) -> Iterator[Section]:
    fragmented = lineitem_table(1)
    with ExitStack() as copies:

        def laid_out(engine: Engine) -> Path:
            copy = copies.enter_context(table_copy(fragmented))
            engine.run(Job(copy, KEYS, TARGET_FOR_100_FILES))
            return copy

        tables = {"fragmented": fragmented}
        for name in (peer for peer in (DELTA_RS, SPARK) if peer in options.peers):
            with start_peer(name, options.threads) as peer:
                tables[name] = laid_out(peer)
        tables["laketile"] = laid_out(Laketile(options.threads))
        tables["laketile, V-Order"] = laid_out(Laketile(options.threads, flags=["--vorder"]))
        for reader in (peer for peer in (DUCKDB, SPARK) if peer in options.peers):
            results = in_worker(_query_each, reader, tables, options)
            yield Section(f"lineitem-1: queries in {reader}, by who laid it out", [*results], [])


def _query_each(reader: str, tables: dict[str, Path], options: Options) -> list[Queried]:
    """The tables take turns, so that none has the benefit of a warmer reader."""
    open_table = (_duckdb if reader == DUCKDB else _spark)(options.threads)
    opened = {name: open_table(table) for name, table in tables.items()}
    answers = {name: [ask(query) for query in _QUERIES.values()] for name, ask in opened.items()}
    seconds: dict[tuple[str, str], list[float]] = {}
    for _ in range(3 * options.runs):
        for label, query in _QUERIES.items():
            for name, ask in opened.items():
                start = time.perf_counter()
                ask(query)
                seconds.setdefault((name, label), []).append(time.perf_counter() - start)
    return [
        Queried(
            name,
            Output(
                len(live_paths(table)), live_bytes(table), answers[name] == answers["fragmented"]
            ),
            {label: statistics.median(seconds[name, label]) for label in _QUERIES},
        )
        for name, table in tables.items()
    ]


def _duckdb(threads: int) -> _Reader:
    """It is given the live files, and skips by their footers."""
    duckdb.execute(f"SET threads = {threads}")

    def open_table(table: Path) -> Callable[[str], tuple[object, ...]]:
        files = [str(path) for path in live_paths(table)]
        return lambda query: duckdb.execute(query.format(t="read_parquet($1)"), [files]).fetchall()[
            0
        ]

    return open_table


def _spark(threads: int) -> _Reader:
    spark = start_spark(threads=threads, memory="4g")
    return lambda table: (
        lambda query: tuple(spark.sql(query.format(t=f"delta.`{table}`")).collect()[0])
    )
