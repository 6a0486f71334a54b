"""A 1% append to clustered lineitem at scale 10, against the first clustering."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.checksum import checksum
from bench.engines.interface import Run
from bench.engines.ours import Laketile
from bench.inputs.lineitem import KEYS, lineitem_table
from bench.job import Job
from bench.options import Options
from bench.results import Check, Output, Section, Timing
from bench.scratch import table_copy
from peers import log_writer
from peers.delta_log import data_path, live_files

_DEFAULT_TARGET = 128 * 2**20
_COLUMNS = 16


def run(options: Options) -> Iterator[Section]:
    source = lineitem_table(10)
    rounds = [_cluster_and_append(source, Laketile(options.threads)) for _ in range(options.runs)]
    first, second = (
        _timing(name, [each[step] for each in rounds])
        for step, name in enumerate(("laketile, first run", "laketile, after the append"))
    )
    check = Check("time of the first run", 100 * second.seconds / first.seconds, "<=", 3, unit="%")
    yield Section(f"{source.name}: a 1% append", [first, second], [check])


def _cluster_and_append(source: Path, engine: Laketile) -> list[tuple[Run, Output]]:
    files = live_files(source)
    appended = files[::100]
    with table_copy(source) as table:
        job = Job(table, KEYS, _DEFAULT_TARGET)
        first = engine.run(job)
        actions = []
        for file in appended:
            os.link(data_path(table, file), table / f"again-{file['path']}")
            actions += log_writer.replace(file, path=f"again-{file['path']}")
        log_writer.commit(table, *actions)
        second = engine.run(job)
        before = [data_path(table, file) for file in files]
        return [
            (first, _output(first.output, before)),
            (second, _output(second.output, before + before[::100])),
        ]


def _output(files: list[Path], inputs: list[Path]) -> Output:
    rows_match = checksum(files, _COLUMNS) == checksum(inputs, _COLUMNS)
    return Output(len(files), sum(path.stat().st_size for path in files), rows_match)


def _timing(name: str, runs: list[tuple[Run, Output]]) -> Timing:
    seconds = [run.seconds for run, _ in runs]
    peak_bytes = max(run.peak_bytes for run, _ in runs)
    output = min((output for _, output in runs), key=lambda output: output.rows_match)
    return Timing(name, output, statistics.median(seconds), peak_bytes, seconds)
