"""Each everyday job on each shape of table, in one warm process with its fastest peer."""

import os
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
from deltalake import DeltaTable, WriterProperties, write_deltalake

from bench.inputs.shapes import EVERYDAY_SHAPES, Shape
from bench.job import live_paths
from bench.options import Options
from bench.results import Check, Failure, Result, Section
from bench.scratch import table_copy

laketile = import_module("laketile")
_SNAPPY = WriterProperties(compression="SNAPPY")
_ONE_PERCENT = "{id} % 100 = 7"
_ONE_VALUE = "{id} = 77"


@dataclass(frozen=True)
class _Given:
    table: Path
    rows: pa.Table
    partition_by: list[str]
    day: str
    id: str
    source: pa.Table
    """One row for each of 1% of the ids."""
    files: list[str] = field(default_factory=list)

    def fill(self, text: str, table: str | None = None) -> str:
        return text.format(t=table or f"delta.`{self.table}`", day=self.day, id=self.id)


# Each returns a number that the other must come to as well.
_Job = Callable[[_Given], object]


def _sql(text: str, answer: Callable[[Any], object]) -> _Job:
    return lambda given: answer(laketile.sql(given.fill(text), views={"s": given.source}))


def _duckdb(text: str, answer: Callable[[pa.Table], object]) -> _Job:
    """It is spared the log."""

    def job(given: _Given) -> object:
        return answer(
            pa.table(duckdb.sql(given.fill(text, "read_parquet($1)"), params=[given.files]))
        )

    return job


def _query(text: str) -> tuple[_Job, dict[str, _Job]]:
    def first_cell(rows: pa.Table) -> object:
        return len(rows), rows[-1][0].as_py() if len(rows) == 1 else None

    return _sql(text, lambda frame: first_cell(frame.toArrow())), {
        "duckdb": _duckdb(text, first_cell)
    }


def _read(where: str | None) -> tuple[_Job, dict[str, _Job]]:
    return lambda given: len(
        laketile.read(given.table, where=where and given.fill(where)).toArrow()
    ), {
        "delta-rs": lambda given: len(
            DeltaTable(given.table).to_pyarrow_table(
                filters=[(given.id, "=", 77)] if where else None, engine="datafusion"
            )
        ),
        "duckdb": _duckdb(f"SELECT * FROM {{t}} WHERE {where or 'true'}", len),
    }


def _write_with_delta_rs(given: _Given) -> int:
    partitions = given.partition_by or None
    write_deltalake(
        given.table / "new", given.rows, partition_by=partitions, writer_properties=_SNAPPY
    )
    return len(given.rows)


def _ten_appends(append: Callable[[Path, pa.Table], object]) -> _Job:
    """Ten, so that laketile writes one checkpoint, whichever version the table is at."""

    def job(given: _Given) -> None:
        for _ in range(10):
            append(given.table, given.rows[:100])

    return job


def _merge_with_delta_rs(given: _Given) -> object:
    merge = DeltaTable(given.table).merge(
        given.source,
        given.fill("t.{id} = s.id"),
        source_alias="s",
        target_alias="t",
        writer_properties=_SNAPPY,
    )
    return merge.when_matched_update({given.id: "s.id + 1"}).execute()["num_target_rows_updated"]


def _changed(frame: Any) -> object:
    return frame.first()[0]


_JOBS: dict[str, tuple[_Job, dict[str, _Job]]] = {
    "read": _read(None),
    "read, filtered": _read(_ONE_VALUE),
    "count": _query("SELECT count(*) FROM {t}"),
    "GROUP BY": _query("SELECT {day}, count(*), sum({id}) FROM {t} GROUP BY {day}"),
    "ORDER BY, LIMIT": _query("SELECT {id} FROM {t} ORDER BY {id} DESC LIMIT 1"),
    "write": (
        lambda given: laketile.write(
            given.table / "new", given.rows, partition_by=given.partition_by or None
        )["numOutputRows"],
        {"delta-rs": _write_with_delta_rs},
    ),
    "ten appends of 100 rows": (
        _ten_appends(laketile.write),
        {
            "delta-rs": _ten_appends(
                partial(write_deltalake, mode="append", writer_properties=_SNAPPY)
            )
        },
    ),
    "DELETE": (
        _sql(f"DELETE FROM {{t}} WHERE {_ONE_PERCENT}", _changed),
        {
            "delta-rs": lambda given: DeltaTable(given.table).delete(
                given.fill(_ONE_PERCENT), writer_properties=_SNAPPY
            )["num_deleted_rows"]
        },
    ),
    "UPDATE": (
        _sql(f"UPDATE {{t}} SET {{id}} = {{id}} + 1 WHERE {_ONE_PERCENT}", _changed),
        {
            "delta-rs": lambda given: DeltaTable(given.table).update(
                {given.id: f"{given.id} + 1"},
                predicate=given.fill(_ONE_PERCENT),
                writer_properties=_SNAPPY,
            )["num_updated_rows"]
        },
    ),
    "MERGE": (
        _sql(
            "MERGE INTO {t} t USING s ON t.{id} = s.id "
            "WHEN MATCHED THEN UPDATE SET {id} = s.id + 1",
            _changed,
        ),
        {"delta-rs": _merge_with_delta_rs},
    ),
    "compact": (
        lambda given: laketile.optimize(given.table)["numFilesRemoved"],
        {
            "delta-rs": lambda given: DeltaTable(given.table).optimize.compact(
                target_size=2**27, writer_properties=_SNAPPY
            )["numFilesRemoved"]
        },
    ),
    "health": (
        lambda given: laketile.health(given.table)["FileCount"],
        {"delta-rs": lambda given: DeltaTable(given.table).get_add_actions().num_rows},
    ),
    "history": (
        lambda given: len(laketile.history(given.table)),
        {"delta-rs": lambda given: len([*DeltaTable(given.table).history()])},
    ),
    "checkpoint": (
        lambda given: laketile.checkpoint(given.table) and None,
        {"delta-rs": lambda given: DeltaTable(given.table).create_checkpoint()},
    ),
    "vacuum --dry-run": (
        lambda given: laketile.vacuum(given.table, dry_run=True)["numFiles"],
        {"delta-rs": lambda given: len(DeltaTable(given.table).vacuum(dry_run=True, full=True))},
    ),
}


def run(options: Options) -> Iterator[Section]:
    duckdb.execute(f"SET threads = {options.threads}; SET enable_progress_bar = false")
    for shape in EVERYDAY_SHAPES:
        if any(options.wants(shape.name, job) for job in _JOBS):
            yield _time_shape(shape, options)


def _time_shape(shape: Shape, options: Options) -> Section:
    table = shape.table()
    rows = laketile.read(table).toArrow()
    ids = pc.unique(rows[shape.keys[1]])
    source = pa.table({"id": ids[: len(ids) // 100 + 1]})
    day, number = shape.keys
    given = _Given(table, rows, DeltaTable(table).metadata().partition_columns, day, number, source)
    checks: list[Check] = []
    failures: list[Result] = []
    for name, (ours, peers) in _JOBS.items():
        if not options.wants(shape.name, name):
            continue
        seconds, answer = _time(ours, given, options.runs)
        timed = {
            peer: _time(job, given, options.runs)
            for peer, job in peers.items()
            if peer in options.peers
        }
        if not timed:
            continue
        peer = min(timed, key=lambda each: timed[each][0])
        if timed[peer][1] != answer:
            failures.append(
                Failure("laketile", f"{name} gave {answer}, and {peer} {timed[peer][1]}", True)
            )
        checks.append(
            Check(
                f"{name}, {1000 * seconds:,.0f} ms, against {peer}",
                timed[peer][0] / seconds,
                ">=",
                1,
                2,
            )
        )
    return Section(
        f"{shape.name}: {len(rows):,} rows in {len(live_paths(table)):,} files", failures, checks
    )


def _time(job: _Job, given: _Given, runs: int) -> tuple[float, object]:
    seconds = []
    for _ in range(runs):
        with table_copy(given.table) as copy, warnings.catch_warnings(action="ignore"):
            own = replace(given, table=copy, files=[str(path) for path in live_paths(copy)])
            os.sync()
            start = time.perf_counter()
            answer = job(own)
            seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), answer
