"""One job, timed on laketile and on each peer that can do it."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from bench.engines.ours import Laketile
from bench.engines.worker import DELTA_RS, DUCKDB, PEERS
from bench.job import Job, live_bytes, live_paths
from bench.measure import time_engine, time_peer
from bench.options import Options
from bench.results import Check, Section, Timing

_MAX_SIZE_RATIO = 1.05

# Given our timing and those of the peers that finished, by name; there is at least one.
Judge = Callable[[Timing, Mapping[str, Timing]], Iterable[Check]]


def race(job: Job, options: Options, judge: Judge, peers: Iterable[str] = PEERS) -> Section:
    ours = time_engine(Laketile(options.threads), job, options.runs)
    others = [
        time_peer(name, options.threads, job, options.runs)
        for name in peers
        if name in options.peers and (job.keys or name == DELTA_RS)
    ]
    finished = {other.engine: other for other in others if isinstance(other, Timing)}
    checks: list[Check] = []
    if isinstance(ours, Timing) and finished:
        checks = [*judge(ours, finished), *_size_checks(ours, finished)]
    return Section(describe(job), [ours, *others], checks)


def describe(job: Job) -> str:
    size = f"{len(live_paths(job.table)):,} files, {live_bytes(job.table) / 1e6:,.0f} MB"
    if job.change:
        return f"{job.table.name} ({size}): {type(job.change).__name__.upper()} of 1%"
    work = f"cluster by {', '.join(job.keys)}" if job.keys else "compact"
    return f"{job.table.name} ({size}): {work}, target {job.target_bytes:,} bytes"


def speed_check(ours: Timing, peer: Timing, must: float, goal: float | None = None) -> Check:
    return Check(f"speed against {peer.engine}", peer.seconds / ours.seconds, ">=", must, goal)


def _size_checks(ours: Timing, peers: Mapping[str, Timing]) -> Iterator[Check]:
    delta_peers = [peer for name, peer in peers.items() if name != DUCKDB]
    if delta_peers:
        best = min(delta_peers, key=lambda peer: peer.output.total_bytes)
        ratio = ours.output.total_bytes / best.output.total_bytes
        yield Check(f"output size against {best.engine}", ratio, "<=", _MAX_SIZE_RATIO)
