"""How time and memory grow with ten times the rows, files, columns, partitions and commits."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from bench.engines.ours import execute, result_of
from bench.inputs.sized import Size, sized_table
from bench.options import Options
from bench.results import Check, Failure, Result, Section
from bench.scratch import table_copy

_LIMIT_GIB = 1
_USUAL = {
    "rows": Size(rows=50_000, files=100),
    "files": Size(files=2_000),
    "columns": Size(rows=1_000, files=50, columns=300),
    "partitions": Size(files=2, partitions=1_000),
    "commits": Size(commits=1_000),
}


def _sql(text: str) -> Callable[[Path], list[str]]:
    return lambda table: ["sql", text.format(t=f"delta.`{table}`", new=f"delta.`{table}-new`")]


_COMMANDS: dict[str, Callable[[Path], list[str]]] = {
    "compact": lambda table: ["optimize", str(table)],
    "cluster": _sql(
        "SET laketile.clustering.protocol = portable; "
        "ALTER TABLE {t} CLUSTER BY (day, id); OPTIMIZE {t}"
    ),
    "health": lambda table: ["health", str(table)],
    "checkpoint": lambda table: ["checkpoint", str(table)],
    "vacuum": lambda table: ["vacuum", str(table)],
    "GROUP BY": _sql("SELECT day, sum(id) FROM {t} GROUP BY day"),
    "UPDATE": _sql("UPDATE {t} SET id = id + 1 WHERE id % 100 = 7"),
    "copy": _sql("CREATE TABLE {new} AS SELECT * FROM {t}"),
}


def run(options: Options) -> Iterator[Section]:
    for axis, usual in _USUAL.items():
        count = getattr(usual, axis)
        checks: list[Check] = []
        failures: list[Result] = []
        peaks = {}
        for name, command in _COMMANDS.items():
            if not options.wants(axis, name):
                continue
            small, _ = _time(command, usual, options, failures)
            large, peaks[name] = _time(
                command, replace(usual, **{axis: 10 * count}), options, failures
            )
            checks.append(Check(f"{name}, {small:.2f} s to {large:.2f} s", large / small, "<=", 14))
        if peaks:
            name = max(peaks, key=peaks.__getitem__)
            share = peaks[name] / (_LIMIT_GIB * 2**30)
            checks.append(Check(f"most memory, by {name}, against the limit", share, "<=", 1))
            yield Section(f"ten times the {axis} of {usual}", failures, checks)


def _time(
    command: Callable[[Path], list[str]], size: Size, options: Options, failures: list[Result]
) -> tuple[float, int]:
    flags = ["--threads", str(options.threads), "--memory-limit", f"{_LIMIT_GIB}g"]
    runs = []
    for _ in range(options.runs):
        with table_copy(sized_table(size)) as copy:
            runs.append(execute(*command(copy), *flags))
            if result_of("health", str(copy))["PhysicalRowCount"] != size.all_rows:
                failures.append(Failure("laketile", f"{command(copy)} changed the row count", True))
    seconds, peaks = zip(*runs, strict=True)
    return statistics.median(seconds), max(peaks)
