"""Spark as the executor of a distributed run. The order of the stages is in Rust, which calls these methods.

Each is documented by the trait `Executor` of the crate `idemlink-distributed`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from .. import _native
from . import _state, _tasks
from ._cluster import Cluster
from ._global import components, with_position
from ._state import State

# An edge is two numbers, and takes far less room than a record.
_EDGES_PER_RECORD = 50


@dataclass(frozen=True)
class SparkExecutor:
    spark: SparkSession
    sources: Mapping[str, DataFrame]
    state: State | None
    records_per_task: int
    cluster: Cluster

    @property
    def cores(self) -> int:
        return self.cluster.cores

    def read_sources(self, broadcast: str) -> DataFrame:
        frames, headers = zip(*(_tasks.read(broadcast, name, rows) for name, rows in self.sources.items()), strict=True)
        return self.union([self.distribute(pa.concat_tables(headers)), *frames])

    def prior_state(self) -> DataFrame | None:
        return None if self.state is None else _state.to_shuffle_rows(self.state)

    def distribute(self, rows: pa.Table) -> DataFrame:
        return self.spark.createDataFrame(rows, _tasks.SHUFFLE_ROW).coalesce(1)

    def map(self, broadcast: str, stage: str, rows: DataFrame) -> DataFrame:
        return _tasks.in_portions(broadcast, rows, lambda stages, portion, cores: stages.run(stage, portion, cores))

    def by_node(self, broadcast: str, stage: str, rows: DataFrame) -> DataFrame:
        return _tasks.by_node(broadcast, stage, rows)

    def checkpoint(self, rows: DataFrame) -> DataFrame:
        return self.cluster.checkpointed(rows)

    def union(self, parts: list[DataFrame]) -> DataFrame:
        return reduce(DataFrame.unionByName, parts)

    def select(self, rows: DataFrame, selection: str) -> DataFrame:
        [(by, wanted)] = json.loads(selection).items()
        source = F.col("cells")[0]
        match by:
            case "kind":
                return rows.where(F.col("kind") == wanted)
            case "other_kinds":
                return rows.where(F.col("kind") != wanted)
            case "sources":
                return rows.where(source.isin(wanted))
            case "other_sources":
                return rows.where(~source.isin(wanted))
        raise ValueError(f"unknown selection `{by}`")

    def notes(self, rows: DataFrame) -> list[str]:
        return [row[0] for row in _tasks.of_kind(rows, "note").select(F.col("cells")[0]).collect()]

    def shard(self, rows: DataFrame, shards: int) -> DataFrame:
        return _tasks.mapped(rows, lambda portion: _native.shard(portion, shards, None))

    def shard_by_component(self, graph: DataFrame, rows: DataFrame, shards: int) -> DataFrame:
        def relabel(packs: pa.Table, labels: pa.Table) -> pa.Table:
            return _native.shard(packs, shards, labels)

        edges = _tasks.mapped(graph, lambda portion: _native.edges(portion), "a long, b long")
        labels = components(self.cluster, edges, _EDGES_PER_RECORD * self.records_per_task)
        # Each row meets its label in the shard of its own node.
        labels = labels.withColumn("shard", F.pmod("node", F.lit(shards)))
        packs = _tasks.mapped(rows, lambda portion: _native.group_by_shard(portion, shards))
        return packs.groupBy("node").cogroup(labels.groupBy("shard")).applyInArrow(relabel, _tasks.SHUFFLE_ROW)

    def append_positions(self, rows: DataFrame) -> DataFrame:
        cells = F.array_append("cells", F.col("position").cast("string"))
        return with_position(self.cluster, rows).withColumn("cells", cells).drop("position")
