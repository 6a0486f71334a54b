"""What deletion vectors, column mapping and row tracking add to the time of clustering."""

from collections.abc import Iterator

from bench.engines.ours import Laketile
from bench.inputs.featured import featured_and_plain_tables
from bench.inputs.lineitem import KEYS, TARGET_FOR_8_FILES
from bench.job import Job
from bench.measure import time_engine
from bench.options import Options
from bench.results import Check, Section, Timing
from bench.suites.race import describe


def run(options: Options) -> Iterator[Section]:
    featured, plain = featured_and_plain_tables()
    job = Job(featured, KEYS, TARGET_FOR_8_FILES, same_rows_as=plain)
    with_features = time_engine(Laketile(options.threads), job, options.runs)
    without = time_engine(
        Laketile(options.threads, "laketile, plain"),
        Job(plain, KEYS, TARGET_FOR_8_FILES),
        options.runs,
    )
    checks = []
    if isinstance(with_features, Timing) and isinstance(without, Timing):
        checks.append(
            Check("time against plain", with_features.seconds / without.seconds, "<=", 1.3)
        )
    yield Section(describe(job), [with_features, without], checks)
