"""laketile, timed as a whole process."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bench.engines import stopwatch
from bench.engines.interface import EngineError, Run
from bench.job import Change, Delete, Job, Update, live_paths
from bench.paths import PROGRAMS_DIR


class Laketile:
    def __init__(self, threads: int, name: str = "laketile", flags: Sequence[str] = ()) -> None:
        self.name = name
        self._flags = ["--json", "--threads", str(threads), *flags]

    def run(self, job: Job) -> Run:
        table = job.url or str(job.table)
        options = [f"--storage-option={k}={v}" for k, v in (job.storage_options or {}).items()]
        if job.keys and not job.url:
            execute("cluster-by", table, ",".join(job.keys), "--upgrade-protocol")
        os.sync()
        command = ["optimize", table, "--target-file-size", str(job.target_bytes)]
        if job.change:
            command = ["sql", statement_of(job.change, job.table)]
        seconds, peak_bytes = execute(*command, *options, *self._flags)
        return Run(seconds, peak_bytes, live_paths(job.table))


def statement_of(change: Change, path: Path) -> str:
    table = f"delta.`{path}`"
    if isinstance(change, Delete):
        return f"DELETE FROM {table} WHERE {change.where}"
    if isinstance(change, Update):
        return f"UPDATE {table} SET {change.column} = {change.value} WHERE {change.where}"
    return (
        f"MERGE INTO {table} t USING parquet.`{change.source}` s ON {change.on} "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
    )


def execute(*arguments: str) -> tuple[float, int]:
    return time_command(_program(), *arguments)


def time_command(program: str, *arguments: str) -> tuple[float, int]:
    """Its seconds and its peak memory."""
    command = [sys.executable, "-I", "-S", stopwatch.__file__, program, *arguments]
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode != 0:
        raise EngineError(f"cannot start {program}: {finished.stderr.strip().splitlines()[-1]}")
    result = json.loads(finished.stdout)
    if result["exit_code"] != 0:
        raise EngineError(
            f"{arguments[0]} exited with {result['exit_code']}: {finished.stderr.strip()}"
        )
    return result["seconds"], result["peak_bytes"]


def result_of(*arguments: str) -> Any:
    """What a command prints with --json."""
    return json.loads(subprocess.check_output([_program(), *arguments, "--json"]))


def _program() -> str:
    program = os.environ.get("LAKETILE", str(PROGRAMS_DIR / "laketile"))
    if shutil.which(program) is None:
        raise EngineError(f"cannot run {program}: install laketile, or set LAKETILE")
    return program
