"""delta-rs's z_order, compact for a job without keys, or its change of rows."""

import pyarrow.parquet as pq
from deltalake import DeltaTable, WriterProperties

from bench.engines.library import Library
from bench.job import Delete, Job, Merge, Update


class DeltaRs(Library):
    def __init__(self, threads: int) -> None:
        self._threads = threads

    def rewrite(self, job: Job) -> None:
        table = DeltaTable(job.url or job.table, storage_options=job.storage_options)
        optimize, change = table.optimize, job.change
        snappy = WriterProperties(compression="SNAPPY")
        if isinstance(change, Delete):
            table.delete(change.where, writer_properties=snappy)
        elif isinstance(change, Update):
            table.update(
                {change.column: change.value}, predicate=change.where, writer_properties=snappy
            )
        elif isinstance(change, Merge):
            rows = pq.read_table(change.source)
            merge = table.merge(
                rows, change.on, source_alias="s", target_alias="t", writer_properties=snappy
            )
            merge.when_matched_update_all().when_not_matched_insert_all().execute()
        elif job.keys:
            optimize.z_order(
                job.keys,
                target_size=job.target_bytes,
                max_concurrent_tasks=self._threads,
                writer_properties=snappy,
            )
        else:
            optimize.compact(
                target_size=job.target_bytes,
                max_concurrent_tasks=self._threads,
                writer_properties=snappy,
            )
