"""Rounds of a write and an OPTIMIZE: the rows rewritten, and the rows that filters then scan."""

import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from bench.engines import fabric_model
from bench.engines.interface import Engine
from bench.engines.ours import execute
from bench.engines.worker import SPARK, start_peer
from bench.growing_table import PARQUET_OPTIONS, GrowingTable
from bench.inputs import workloads
from bench.inputs.workloads import BATCH_ROWS, Workload
from bench.job import Job
from bench.options import Options
from bench.results import Check, History, Output, Section
from bench.scan_share import draw_probes, shares_scanned
from bench.scratch import scratch_dir, table_copy
from peers import log_writer
from peers.delta_log import Action, apply_commit, commit_path, read_commit

_ROUNDS = 200
_SPARK_ROUNDS = 20
_MOST_SCAN = 1.4
_MOST_REWRITES = (
    (workloads.STREAMING, 3),
    (workloads.ETL, 3),
    (workloads.ETL_WITHOUT_UPDATES, 3),
    (workloads.ANALYTICS, 7),
    (workloads.TWO_IDS, 7),
)

_INCREMENTAL = "spark.microsoft.delta.optimize.clustering.strategy.incremental"
_HILBERT = "laketile.clustering.layout=hilbert"

Optimize = Callable[[GrowingTable, int], None]


def run(options: Options) -> Iterator[Section]:
    ours: dict[str, Optimize] = {"laketile": _laketile}
    others: dict[str, Optimize] = {
        "hilbert, full rewrite": partial(_laketile, settings=(_HILBERT, f"{_INCREMENTAL}=false")),
        "model of Fabric's rule": _model,
    }
    # Nothing here is timed, so the workloads may share the cores.
    with ThreadPoolExecutor(len(_MOST_REWRITES)) as pool:
        trials = [_Trial(workload, _ROUNDS, {}) for workload, _ in _MOST_REWRITES]
        played = list(pool.map(lambda trial: trial.play_all(ours | others), trials))
    for (workload, most_rewrites), results in zip(_MOST_REWRITES, played, strict=True):
        checks = [
            Check("rows rewritten per row appended", results[0].rewrites, "<=", most_rewrites),
            Check("scan against a fresh FULL", results[0].scan_against_fresh, "<=", _MOST_SCAN),
        ]
        yield Section(f"{workload.name}, {_ROUNDS} rounds", [*results], checks)
    if SPARK not in options.peers:
        return
    with start_peer(SPARK, options.threads) as spark:
        for workload, _ in _MOST_REWRITES:
            trial = _Trial(workload, _SPARK_ROUNDS, {})
            results = trial.play_all(ours | {SPARK: partial(_spark, spark)})
            yield Section(f"{workload.name}, {_SPARK_ROUNDS} rounds", [*results], [])


@dataclass
class _Trial:
    workload: Workload
    rounds: int
    # By round: the scan after an OPTIMIZE FULL, which is the same whoever went before.
    fresh_scans: dict[int, float]

    def play_all(self, engines: dict[str, Optimize]) -> list[History]:
        return [self.play(name, optimize) for name, optimize in engines.items()]

    def play(self, name: str, optimize: Optimize) -> History:
        target_bytes = _target_bytes(self.workload)
        scans = []
        with scratch_dir() as directory:
            table = GrowingTable(directory / "table", self.workload)
            for number, batch in enumerate(self.workload.batches(self.rounds)):
                table.write(batch)
                optimize(table, target_bytes)
                table.count_rewrites()
                if number >= self.rounds // 2:
                    probes = draw_probes(table.rows.select(table.keys))
                    scans.append(_one_key_scan(table.files, probes))
                    if number not in self.fresh_scans:
                        fresh = _fresh_files(table, target_bytes)
                        self.fresh_scans[number] = _one_key_scan(fresh, probes)
            sizes = [file["size"] for file in table.files]
            output = Output(len(sizes), sum(sizes), table.holds_its_rows())
        scan, fresh_scan = statistics.mean(scans), statistics.mean(self.fresh_scans.values())
        rewrites = table.rewritten_rows / table.appended_rows
        return History(name, output, rewrites, scan, scan / fresh_scan)


def _target_bytes(workload: Workload) -> int:
    """Two batches of the mean size."""
    batch, sink = next(workload.batches(1)), pa.BufferOutputStream()
    pq.write_table(batch, sink, store_schema=False, **PARQUET_OPTIONS)
    return round(2 * BATCH_ROWS * int(sink.tell()) / len(batch))


def _one_key_scan(files: list[Action], probes: pa.Table) -> float:
    return statistics.mean(shares_scanned(files, probes)[0].values())


def _fresh_files(table: GrowingTable, target_bytes: int) -> list[Action]:
    with table_copy(table.path) as copy:
        execute("optimize", str(copy), "--full", "--target-file-size", str(target_bytes))
        files: dict[str, Action] = {}
        apply_commit(files, read_commit(commit_path(copy, log_writer.latest_version(copy))))
    return list(files.values())


def _laketile(table: GrowingTable, target_bytes: int, settings: tuple[str, ...] = ()) -> None:
    flags = [flag for setting in settings for flag in ("--conf", setting)]
    execute("optimize", str(table.path), "--target-file-size", str(target_bytes), *flags)


def _model(table: GrowingTable, target_bytes: int) -> None:
    """The model chooses, and laketile lays its files out on a Hilbert curve as if they were new."""
    chosen = fabric_model.chosen_files(table.files, table.keys, target_bytes)
    unclustered = [log_writer.replace(file, clusteringProvider=None)[0] for file in chosen]
    if unclustered:
        table.commit(unclustered)
    no_small_files = "spark.databricks.delta.optimize.minFileSize=1"
    settings = (_HILBERT, f"{_INCREMENTAL}.autoRecluster=false", no_small_files)
    _laketile(table, target_bytes, settings)


def _spark(spark: Engine, table: GrowingTable, target_bytes: int) -> None:
    spark.run(Job(table.path, table.keys, target_bytes))
