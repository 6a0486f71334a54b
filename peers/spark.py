"""A local Spark session with Delta Lake that listens on loopback only."""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pyspark
from pyspark import SparkContext
from pyspark.sql import SparkSession

JARS_DIR = Path(__file__).resolve().parent.parent / "build" / "jars"
_FETCH_JARS = (
    "mvn -q -B -f peers/pom.xml dependency:copy-dependencies -DoutputDirectory=$PWD/build/jars"
)
_LOOPBACK = "127.0.0.1"
_LOG_CONFIG = """\
rootLogger.level = error
rootLogger.appenderRef.stderr.ref = stderr
appender.stderr.type = Console
appender.stderr.name = stderr
appender.stderr.target = SYSTEM_ERR
"""


def start_spark(
    *, threads: int = 2, memory: str = "2g", conf: Mapping[str, str] | None = None
) -> SparkSession:
    """Starts the process's one session, tuned for small tables; `conf` overrides any setting.

    Raises FileNotFoundError if Delta's jars have not been fetched.
    """
    class_path = os.pathsep.join(str(jar) for jar in _delta_jars())
    scratch = Path(tempfile.mkdtemp(prefix="laketile-spark-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    log_config = scratch / "log4j2.properties"
    log_config.write_text(_LOG_CONFIG)
    java_properties = {
        "derby.system.home": scratch,
        "java.io.tmpdir": scratch,
        "log4j2.configurationFile": log_config,
        "user.timezone": "UTC",
    }
    settings = {
        "spark.master": f"local[{threads}]",
        "spark.app.name": "laketile-peer",
        "spark.driver.host": _LOOPBACK,
        "spark.driver.bindAddress": _LOOPBACK,
        "spark.driver.memory": memory,
        "spark.driver.extraClassPath": class_path,
        "spark.driver.extraJavaOptions": " ".join(
            f'"-D{name}={value}"' for name, value in java_properties.items()
        ),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(scratch),
        "spark.sql.warehouse.dir": str(scratch / "warehouse"),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        # The defaults (200, 50 and, for VACUUM, 10,000) swamp a few cores with empty tasks.
        "spark.sql.shuffle.partitions": str(threads),
        "spark.databricks.delta.snapshotPartitions": "1",
        "spark.sql.sources.parallelPartitionDiscovery.parallelism": str(threads),
        **(conf or {}),
    }
    os.environ["SPARK_LOCAL_IP"] = _LOOPBACK
    # Otherwise Spark takes the first python3 on PATH, which may lack our packages.
    os.environ["PYSPARK_PYTHON"] = sys.executable
    return SparkSession.Builder().config(map=dict(settings)).getOrCreate()


@cache
def _two_executors(memory: str, conf: tuple[tuple[str, str], ...]) -> SparkSession:
    # Spark's workers keep their files in its home, and start executors as from its own build.
    home = Path(tempfile.mkdtemp(prefix="laketile-spark-home-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    (home / "RELEASE").touch()
    os.environ["SPARK_HOME"] = str(home)
    os.environ["SPARK_SCALA_VERSION"] = "2.13"
    megabytes = int(memory.removesuffix("g")) * 1024
    settings = {
        "spark.master": f"local-cluster[2,1,{megabytes}]",
        "spark.executor.memory": memory,
        "spark.executor.extraClassPath": os.pathsep.join(map(str, _delta_jars())),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.default.parallelism": "2",
    }
    session = start_spark(memory=memory, conf=settings | dict(conf))
    atexit.register(_stop, session)
    session.range(2).count()
    return session


def _stop(session: SparkSession) -> None:
    """Else the workers would start executors anew while the JVM ends."""
    if SparkContext._active_spark_context is not None:
        session.stop()


def start_cluster(*, memory: str = "1g", conf: Mapping[str, str] | None = None) -> SparkSession:
    """The process's one session, on two executor processes of one core each."""
    return _two_executors(memory, tuple((conf or {}).items()))


def _delta_jars() -> list[Path]:
    if not all(any(JARS_DIR.glob(f"{name}*.jar")) for name in ("delta-spark", "delta-storage")):
        raise FileNotFoundError(
            f"Delta Spark's jars are not in {JARS_DIR}. From the repository root, run: "
            + _FETCH_JARS
        )
    return sorted(JARS_DIR.glob("*.jar"))
