"""Compares laketile with its peers. Exits with 1 on wrong rows or if laketile fails."""

import argparse
import os
import sys
from datetime import UTC, datetime

from bench import report
from bench.engines.worker import PEERS
from bench.options import Options
from bench.results import Section
from bench.suites import (
    append,
    changes,
    everyday,
    features,
    floor,
    growth,
    incremental,
    interfaces,
    lineitem,
    loading,
    metadata,
    on_spark,
    queries,
    remote,
    scale10,
    shapes,
    skipping,
    vorder,
)

_SUITES = {
    "lineitem": lineitem.run,
    "floor": floor.run,
    "features": features.run,
    "scale10": scale10.run,
    "shapes": shapes.run,
    "skipping": skipping.run,
    "queries": queries.run,
    "incremental": incremental.run,
    "append": append.run,
    "vorder": vorder.run,
    "changes": changes.run,
    "remote": remote.run,
    "on-spark": on_spark.run,
    "metadata": metadata.run,
    "everyday": everyday.run,
    "loading": loading.run,
    "interfaces": interfaces.run,
    "growth": growth.run,
}


def main() -> int:
    cpus = sorted(os.sched_getaffinity(0))
    suites, options = _parse_arguments(len(cpus))
    # Every engine inherits this, which also bounds the pools that no setting reaches, such as
    # delta-rs's runtime and the JVM's collector.
    os.sched_setaffinity(0, cpus[: options.threads])
    started = datetime.now(UTC)
    sections: list[Section] = []
    try:
        for suite in suites:
            for section in _SUITES[suite](options):
                sections.append(section)
                print(report.format_section(section), flush=True)
    finally:
        print(report.format_summary(sections))
        print(f"Saved {os.path.relpath(report.save(started, options, sections))}")
    return 0 if all(section.is_sound() for section in sections) else 1


def _parse_arguments(cpu_count: int) -> tuple[list[str], Options]:
    parser = argparse.ArgumentParser(
        prog="python -m bench",
        description=__doc__,
        epilog="LAKETILE names the executable; by default it is the one beside this Python.",
    )
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(_SUITES)} (default: all)"
    )
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each job (default: 3)")
    parser.add_argument("--threads", type=int, default=cpu_count, help="default: all CPUs")
    parser.add_argument(
        "--peers", default=",".join(PEERS), help="some of %(default)s, or none (default: all)"
    )
    parser.add_argument(
        "--only",
        default="",
        metavar="PATTERN",
        help='in everyday, loading, interfaces and growth, the jobs whose "table: job" matches',
    )
    arguments = parser.parse_args()
    peers = () if arguments.peers == "none" else tuple(arguments.peers.split(","))
    for kind, chosen, known in (("suite", arguments.suites, _SUITES), ("peer", peers, PEERS)):
        if unknown := [name for name in chosen if name not in known]:
            parser.error(f"unknown {kind} '{unknown[0]}': choose from {', '.join(known)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    if not 1 <= arguments.threads <= cpu_count:
        parser.error(f"--threads must be between 1 and {cpu_count}, the number of CPUs")
    return arguments.suites or list(_SUITES), Options(
        arguments.runs, arguments.threads, peers, arguments.only
    )


if __name__ == "__main__":
    sys.exit(main())
