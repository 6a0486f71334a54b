"""lineitem on MinIO, behind a proxy that adds 30 ms to every request."""

import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import obstore

from bench.engines.interface import Engine, Run
from bench.engines.ours import Laketile, execute
from bench.engines.worker import DELTA_RS, start_peer
from bench.inputs.lineitem import KEYS, TARGET_FOR_8_FILES, lineitem_table
from bench.inputs.warm_up import warm_up_table
from bench.job import Job, live_paths
from bench.measure import time_engine
from bench.options import Options
from bench.results import Section, Timing
from bench.scratch import scratch_dir
from bench.suites.race import describe, speed_check
from peers.object_stores import Emulator, minio
from peers.proxy import Proxy

_LATENCY_SECONDS = 0.03


def run(options: Options) -> Iterator[Section]:
    with (
        scratch_dir() as folder,
        minio(folder) as store,
        Proxy(store.port, _LATENCY_SECONDS) as proxy,
    ):
        for keys, must in ((KEYS, 3), ((), 1.5)):
            job = Job(lineitem_table(1), keys, TARGET_FOR_8_FILES)
            engines = [_Remote(Laketile(options.threads), store, proxy)]
            results = [time_engine(engines[0], job, options.runs)]
            if DELTA_RS in options.peers:
                with start_peer(DELTA_RS, options.threads) as peer:
                    engines.append(_Remote(peer, store, proxy))
                    time_engine(engines[1], replace(job, table=warm_up_table(job.table)), 1)
                    results.append(time_engine(engines[1], job, options.runs))
            timings = [result for result in results if isinstance(result, Timing)]
            checks = [speed_check(timings[0], timings[1], must)] if len(timings) == 2 else []
            notes = tuple(f"{engine.name}: {engine.traffic}" for engine in engines)
            yield Section(f"{describe(job)}, on S3 with 30 ms", [*results], checks, notes)


@dataclass
class _Remote:
    """Runs an engine on an upload of the job's table, and fetches the result back."""

    engine: Engine
    store: Emulator
    proxy: Proxy
    name: str = field(init=False)
    traffic: str = ""

    def __post_init__(self) -> None:
        self.name = self.engine.name

    def run(self, job: Job) -> Run:
        prefix = uuid.uuid4().hex
        if job.keys and isinstance(self.engine, Laketile):
            execute("cluster-by", str(job.table), ",".join(job.keys), "--portable")
        self.store.upload(job.table, prefix)
        self.proxy.reset()
        url, through = f"{self.store.url}/{prefix}", self.store.options_at(self.proxy.port)
        run = self.engine.run(replace(job, url=url, storage_options=through))
        self.traffic = (
            f"{len(self.proxy.requests):,} requests, {self.proxy.fetched_bytes / 1e6:,.0f} MB "
            f"fetched, {self.proxy.sent_bytes / 1e6:,.0f} MB sent"
        )
        shutil.rmtree(job.table)
        self.store.download(prefix, job.table)
        obstore.delete(self.store.store(prefix), self.store.keys(prefix))
        return replace(run, output=live_paths(job.table))
