"""laketile.spark against Delta Spark on the same two executors, and a local run's layout."""

from collections.abc import Iterator

from bench.engines.ours import Laketile
from bench.engines.worker import OURS_ON_SPARK, SPARK, SPARK_CLUSTER, start_peer
from bench.inputs.lineitem import KEYS, TARGET_FOR_8_FILES, TARGET_FOR_100_FILES, lineitem_table
from bench.job import Job
from bench.measure import scan_output, time_peer
from bench.options import Options
from bench.results import Check, Scan, Section, Timing
from bench.suites.race import describe, speed_check

_TARGETS = (TARGET_FOR_8_FILES, TARGET_FOR_100_FILES)


def run(options: Options) -> Iterator[Section]:
    if SPARK not in options.peers:
        return
    jobs = [Job(lineitem_table(1), KEYS, target) for target in _TARGETS]
    for job in jobs:
        ours, peer = (
            time_peer(name, 2, job, options.runs) for name in (OURS_ON_SPARK, SPARK_CLUSTER)
        )
        checks = []
        if isinstance(ours, Timing) and isinstance(peer, Timing):
            checks.append(speed_check(ours, peer, must=5))
        yield Section(f"{describe(job)}, on Spark", [ours, peer], checks)
    with start_peer(OURS_ON_SPARK, 2) as engine:
        for job in jobs:
            spread, local = scan_output(engine, job), scan_output(Laketile(options.threads), job)
            checks = []
            if isinstance(spread, Scan) and isinstance(local, Scan):
                checks.append(
                    Check("scan against a local run", spread.one_key / local.one_key, "<=", 1.1)
                )
            yield Section(f"{describe(job)}, skipping", [spread, local], checks)
