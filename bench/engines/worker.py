"""Runs a peer in a process of its own, so that its memory is its own and a crash is contained."""

import atexit
import multiprocessing
import pkgutil
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from bench.engines.interface import Engine, EngineError, Run
from bench.engines.library import Library
from bench.job import Job

DUCKDB = "duckdb"
DELTA_RS = "delta-rs"
SPARK = "spark"

# By name, so that a worker loads no other peer's libraries.
_LIBRARIES = {
    DUCKDB: "bench.engines.duckdb_sort:DuckDbSort",
    DELTA_RS: "bench.engines.delta_rs:DeltaRs",
    SPARK: "bench.engines.delta_spark:DeltaSpark",
}
PEERS = tuple(_LIBRARIES)
SPARK_CLUSTER = "spark, 2 executors"
OURS_ON_SPARK = "laketile, 2 executors"
_LIBRARIES |= {
    SPARK_CLUSTER: "bench.engines.delta_spark:DeltaSparkCluster",
    OURS_ON_SPARK: "bench.engines.delta_spark:LaketileOnSpark",
}


@contextmanager
def start_peer(name: str, threads: int) -> Iterator[Engine]:
    """A run's peak memory is the worker's so far, which includes what earlier runs left behind."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        yield _Peer(name, threads, worker)


def in_worker[T](function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
        return worker.submit(function, *arguments).result()


@dataclass
class _Peer:
    name: str
    threads: int
    worker: ProcessPoolExecutor

    def run(self, job: Job) -> Run:
        try:
            return self.worker.submit(_run_in_worker, self.name, self.threads, job).result()
        except BrokenExecutor as error:
            raise EngineError("its process died, as when it runs out of memory") from error


def _run_in_worker(name: str, threads: int, job: Job) -> Run:
    try:
        return _library(name, threads).run(job)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A Rust panic is no Exception, and few of these can be pickled.
        summary = " ".join(f"{type(error).__name__}: {error}".split())
        raise EngineError(summary[:300]) from None


@cache
def _library(name: str, threads: int) -> Library:
    library: Library = pkgutil.resolve_name(_LIBRARIES[name])(threads)
    atexit.register(library.close)
    return library
