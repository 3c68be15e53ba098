"""Apache Spark with Delta Lake, tuned for thousands of statements on a few rows each."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

_DELTA = {
    "spark.jars.ivySettings": str(Path(__file__).with_name("ivysettings.xml")),
    # Spark brings its own.
    "spark.jars.excludes": "org.apache.hadoop:hadoop-client-api,org.apache.hadoop:hadoop-client-runtime",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    # Delta's parser does not hand parameters on, so they are bound after parsing, as on runtimes before 18.
    "spark.sql.legacy.parameterSubstitution.constantsOnly": "true",
}
# None of these changes a result.
_FOR_TINY_DATA = {
    "spark.driver.extraJavaOptions": (
        "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=512m -XX:+UseSerialGC -XX:MetaspaceSize=512m -Xms5g -Xss16m"
    ),
    "spark.driver.memory": "5g",
    "spark.sql.shuffle.partitions": "1",
    "spark.default.parallelism": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "1000",
    "spark.sql.ui.retainedExecutions": "1",
    "spark.ui.retainedJobs": "10",
    "spark.ui.retainedStages": "10",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.shuffle.compress": "false",
    "spark.broadcast.compress": "false",
    "spark.databricks.delta.stats.collect": "false",
    "spark.databricks.delta.snapshotPartitions": "1",
    # The default store starts several processes for each commit.
    "spark.delta.logStore.file.impl": "io.delta.storage.LocalLogStore",
}


@contextmanager
def running_spark(folder):
    from delta import configure_spark_with_delta_pip
    from pyspark.logger import PySparkLogger
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    options = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder),
    }
    builder = SparkSession.builder.master("local[2]").config(map=options | _DELTA | _FOR_TINY_DATA)
    session = configure_spark_with_delta_pip(builder).getOrCreate()
    # It would print a Java stack for each statement that is meant to fail.
    PySparkLogger.getLogger("SQLQueryContextLogger").addFilter(lambda _: False)
    try:
        yield session
    finally:
        session.stop()
