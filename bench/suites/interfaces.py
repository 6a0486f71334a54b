"""Each command from the launcher, from Python and as SQL, on a small table and a large one."""

import os
import statistics
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from bench.engines.ours import execute, time_command
from bench.engines.worker import DELTA_RS
from bench.inputs.shapes import EVERYDAY_SHAPES
from bench.job import live_paths
from bench.options import Options
from bench.results import Check, Section
from bench.scratch import table_copy

laketile = import_module("laketile")


@dataclass(frozen=True)
class _Command:
    """{t} stands for the table, and {f} for one of its files."""

    words: str
    python: str
    sql: str | None = None
    delta_rs: str | None = None
    """Python, in which `table` is open."""


_COMMANDS = (
    _Command(
        "health {t}",
        "health(t)",
        "EXEC sys.sp_get_table_health_metrics 'dbo.t'",
        "table.get_add_actions()",
    ),
    _Command("detail {t}", "detail(t)", "DESCRIBE DETAIL t", "table.get_add_actions()"),
    _Command("history {t}", "history(t)", "DESCRIBE HISTORY t", "[*table.history()]"),
    _Command("quality {t} --columns day,id", "quality(t, columns='day,id')"),
    _Command("report {t} -o {t}.html", "report(t, output=f'{t}.html')"),
    _Command(
        "cluster-by {t} day,id --portable",
        "cluster_by(t, 'day,id', portable=True)",
        "SET laketile.clustering.protocol = portable; ALTER TABLE t CLUSTER BY (day, id)",
    ),
    _Command(
        "optimize {t}",
        "optimize(t)",
        "OPTIMIZE t",
        "table.optimize.compact(writer_properties=snappy)",
    ),
    _Command(
        "optimize {t} --zorder-by day,id",
        "optimize(t, zorder_by='day,id')",
        "OPTIMIZE t ZORDER BY (day, id)",
        "table.optimize.z_order(['day', 'id'], writer_properties=snappy)",
    ),
    _Command("optimize {t} --vorder", "optimize(t, vorder=True)", "OPTIMIZE t VORDER"),
    _Command(
        "maintain {t}", "maintain(t)", None, "table.optimize.compact(writer_properties=snappy)"
    ),
    _Command("purge {t}", "purge(t)", "REORG TABLE t APPLY (PURGE)"),
    _Command("vacuum {t}", "vacuum(t)", "VACUUM t", "table.vacuum(dry_run=False, full=True)"),
    _Command("checkpoint {t}", "checkpoint(t)", None, "table.create_checkpoint()"),
    _Command(
        "write {t} {f}",
        "write(t, f)",
        "INSERT INTO t SELECT * FROM parquet.`{f}`",
        "import pyarrow.parquet as pq; rows = pq.read_table(sys.argv[2]); "
        "write_deltalake(table, rows, mode='append', writer_properties=snappy)",
    ),
    _Command("vorder {f} {t}.parquet", "vorder(f, f'{t}.parquet')"),
)
_OPEN_WITH_DELTA_RS = (
    "import sys; from deltalake import *; table = DeltaTable(sys.argv[1]); "
    "snappy = WriterProperties(compression='SNAPPY'); "
)
# Given a copy of the table and one of its files, each returns its seconds.
_Way = Callable[[Path, Path], float]


def run(options: Options) -> Iterator[Section]:
    for shape in (shape for shape in EVERYDAY_SHAPES if shape.name in ("small", "narrow")):
        notes, checks = [], []
        for command in _COMMANDS:
            name = command.words.replace(" {t}", "", 1).partition(" {")[0]
            if not options.wants(shape.name, name):
                continue
            ms = {
                way: 1000 * _time(time_one, shape.table(), options.runs)
                for way, time_one in _ways(command, options).items()
            }
            notes.append(
                f"{name}: " + ", ".join(f"{way} {each:,.0f} ms" for way, each in ms.items())
            )
            if DELTA_RS in ms:
                what = f"{name}, process against {DELTA_RS}'s"
                checks.append(Check(what, ms[DELTA_RS] / ms["launcher"], ">=", 1, 2))
            if (shape.name, name) == ("small", "health"):
                checks.append(
                    Check("health, from the launcher", ms["launcher"], "<=", 100, unit=" ms")
                )
        yield Section(
            f"{shape.name}: each command through each interface", [], checks, tuple(notes)
        )


def _ways(command: _Command, options: Options) -> dict[str, _Way]:
    def launcher(t: Path, f: Path) -> float:
        return execute(*(word.format(t=t, f=f) for word in command.words.split()))[0]

    def in_process(code: str) -> _Way:
        def timed(t: Path, f: Path) -> float:
            start = time.perf_counter()
            eval(f"laketile.{code}", {"laketile": laketile, "t": t, "f": f, "sql": command.sql})
            return time.perf_counter() - start

        return timed

    ways = {"launcher": launcher, "Python": in_process(command.python)}
    if command.sql:
        ways["SQL"] = in_process("sql(sql.format(f=f), lakehouse=t.parents[2]).collect()")
    if command.delta_rs and DELTA_RS in options.peers:
        script = _OPEN_WITH_DELTA_RS + command.delta_rs
        ways[DELTA_RS] = lambda t, f: time_command(sys.executable, "-c", script, str(t), str(f))[0]
    return ways


def _time(time_one: _Way, table: Path, runs: int) -> float:
    seconds = []
    for _ in range(runs):
        with table_copy(table) as copy, warnings.catch_warnings(action="ignore"):
            named = copy.parent / "Tables/dbo/t"
            os.renames(copy, named)
            os.sync()
            seconds.append(time_one(named, live_paths(table)[0]))
    return statistics.median(seconds)
