"""What a run must know of its cluster. Spark Connect has no `sparkContext` to ask, so a job and a setting tell."""

from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

_MOST_CORES = 100_000


@dataclass(frozen=True)
class Cluster:
    cores: int
    has_checkpoint_folder: bool

    @staticmethod
    def of(spark: SparkSession) -> "Cluster":
        # A range has a partition for each core.
        partitions = spark.range(_MOST_CORES).select(F.spark_partition_id()).distinct()
        return Cluster(partitions.count(), _has_checkpoint_folder(spark))

    def checkpointed(self, frame: DataFrame) -> DataFrame:
        """Works a DataFrame out once, and cuts its history. With a checkpoint folder, it outlasts a lost executor."""
        return frame.checkpoint() if self.has_checkpoint_folder else frame.localCheckpoint()


def _has_checkpoint_folder(spark: SparkSession) -> bool:
    if context := getattr(spark, "sparkContext", None):
        return context.getCheckpointDir() is not None
    return spark.conf.get("spark.checkpoint.dir", None) is not None
