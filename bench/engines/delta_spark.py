"""Delta Spark's liquid OPTIMIZE, and laketile's on the same executors."""

import subprocess
from importlib import import_module
from typing import Any

from pyspark import SparkContext
from pyspark.sql import SparkSession

from bench.engines.library import Library
from bench.job import Job
from peers.spark import start_cluster, start_spark

_HEAP_GIB_PER_THREAD = 2


class DeltaSpark(Library):
    def __init__(self, threads: int) -> None:
        conf = {
            "spark.sql.parquet.compression.codec": "snappy",
            "spark.databricks.delta.snapshotPartitions": str(threads),
        }
        self._spark = self._start(threads, conf)
        gateway: Any = SparkContext._gateway
        # Spark's launch scripts exec the JVM, so this process is the JVM itself.
        self._jvm: subprocess.Popen[bytes] = gateway.proc

    def _start(self, threads: int, conf: dict[str, str]) -> SparkSession:
        memory = f"{_HEAP_GIB_PER_THREAD * max(threads, 2)}g"
        return start_spark(threads=threads, memory=memory, conf=conf)

    def prepare(self, job: Job) -> None:
        self._spark.conf.set("spark.databricks.delta.optimize.maxFileSize", job.target_bytes)
        self._spark.sql(f"ALTER TABLE delta.`{job.table}` CLUSTER BY ({', '.join(job.keys)})")

    def rewrite(self, job: Job) -> None:
        self._spark.sql(f"OPTIMIZE delta.`{job.table}`").collect()

    def pid(self) -> int:
        return self._jvm.pid

    def close(self) -> None:
        self._spark.stop()
        self._jvm.terminate()
        self._jvm.wait()


class DeltaSparkCluster(DeltaSpark):
    """Its peak memory is the driver's alone."""

    def _start(self, threads: int, conf: dict[str, str]) -> SparkSession:
        return start_cluster(memory="4g", conf=conf)


class LaketileOnSpark(DeltaSparkCluster):
    def rewrite(self, job: Job) -> None:
        optimize = import_module("laketile.spark").optimize
        optimize(self._spark, job.table, target_file_size=job.target_bytes)
