"""Spark with two executor processes of one core each, on loopback."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

EXECUTOR_MEGABYTES = 4096


@contextmanager
def local_cluster(work: Path, settings: dict[str, str], by_connect: bool = False) -> Iterator[SparkSession]:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_WORKER_DIR=str(work / "workers"), PYSPARK_PYTHON=sys.executable)
    usual = {
        "spark.master": f"local-cluster[2,1,{EXECUTOR_MEGABYTES}]",
        "spark.executor.memory": f"{EXECUTOR_MEGABYTES}m",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.warehouse.dir": str(work / "warehouse"),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
    }
    if by_connect:
        usual |= {"spark.api.mode": "connect", "spark.connect.grpc.binding.address": "127.0.0.1"}
    with SparkSession.builder.config(map={**usual, **settings}).getOrCreate() as spark:
        yield spark


def lists(spark: SparkSession, folder: Path) -> dict[str, DataFrame]:
    """A night's CSV files by their stems, with every cell as text."""
    paths = sorted(path for path in folder.glob("*.csv") if path.stem != "truth")
    return {path.stem: spark.read.csv(str(path), header=True, escape='"') for path in paths}
