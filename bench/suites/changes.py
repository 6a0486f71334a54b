"""DELETE, UPDATE and MERGE of 1% of lineitem, whose rows lie in all of its files."""

from collections.abc import Iterator, Mapping

from bench.engines.worker import DELTA_RS
from bench.inputs.changes import changes_and_results
from bench.inputs.lineitem import lineitem_table
from bench.job import Job
from bench.options import Options
from bench.results import Check, Section, Timing
from bench.suites.race import race, speed_check


def run(options: Options) -> Iterator[Section]:
    table = lineitem_table(1)
    for change, result in changes_and_results(table):
        yield race(Job(table, (), 0, same_rows_as=result, change=change), options, _judge)


def _judge(ours: Timing, peers: Mapping[str, Timing]) -> Iterator[Check]:
    yield speed_check(ours, peers[DELTA_RS], must=2)
