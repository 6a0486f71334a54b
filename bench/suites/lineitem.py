"""TPC-H lineitem at scale 1: clustering into about 8 and 100 files, and compaction."""

from collections.abc import Iterator, Mapping

from bench.engines.worker import DELTA_RS, DUCKDB, SPARK
from bench.inputs.lineitem import KEYS, TARGET_FOR_8_FILES, TARGET_FOR_100_FILES, lineitem_table
from bench.job import Job
from bench.options import Options
from bench.results import Check, Section, Timing
from bench.suites.race import race, speed_check

_MUST_AND_GOAL = {DUCKDB: (2, 4), DELTA_RS: (5, 8), SPARK: (15, 30)}


def run(options: Options) -> Iterator[Section]:
    table = lineitem_table(1)
    yield race(Job(table, KEYS, TARGET_FOR_8_FILES), options, judge_clustering)
    yield race(Job(table, KEYS, TARGET_FOR_100_FILES), options, judge_clustering)
    yield race(Job(table, (), TARGET_FOR_8_FILES), options, _judge_compaction)


def judge_clustering(ours: Timing, peers: Mapping[str, Timing]) -> Iterator[Check]:
    for name, peer in peers.items():
        yield speed_check(ours, peer, *_MUST_AND_GOAL[name])
    if DUCKDB in peers:
        ratio = ours.peak_bytes / peers[DUCKDB].peak_bytes
        yield Check(f"peak memory against {DUCKDB}", ratio, "<=", 0.5)


def _judge_compaction(ours: Timing, peers: Mapping[str, Timing]) -> Iterator[Check]:
    yield speed_check(ours, peers[DELTA_RS], must=2, goal=4)
