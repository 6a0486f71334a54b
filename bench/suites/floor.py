"""How near clustering lineitem comes to the time that Snappy alone takes for its pages."""

from collections.abc import Iterator

from bench.engines.ours import Laketile
from bench.inputs.lineitem import KEYS, TARGET_FOR_8_FILES, lineitem_table
from bench.job import Job, live_paths
from bench.measure import time_engine
from bench.options import Options
from bench.results import Result, Section, Timing
from bench.scratch import table_copy
from bench.snappy_floor import floor_seconds
from bench.suites.race import describe


def run(options: Options) -> Iterator[Section]:
    job = Job(lineitem_table(1), KEYS, TARGET_FOR_8_FILES)
    with table_copy(job.table) as copy:
        output = Laketile(options.threads).run(Job(copy, KEYS, job.target_bytes)).output
        reading, writing = floor_seconds(live_paths(job.table), output, options.runs)
    notes = [f"on one thread Snappy takes {reading:.2f} s to read and {writing:.2f} s to write"]
    results: list[Result] = []
    for threads in sorted({1, options.threads}):
        ours = time_engine(Laketile(threads, f"laketile --threads {threads}"), job, options.runs)
        results.append(ours)
        if isinstance(ours, Timing):
            ratio = ours.seconds * threads / (reading + writing)
            notes.append(f"{ours.engine} takes {ratio:.2f} times the floor")
    yield Section(f"{describe(job)}, against the floor", results, [], tuple(notes))
