"""The two steps that span all partitions: connected components, and each row's position in an order."""

from collections.abc import Iterable, Iterator
from itertools import accumulate

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .. import _native
from ._cluster import Cluster

# The bits of monotonically_increasing_id that count the rows of a partition.
_ROW_BITS = 33


def _relabelled(frame: DataFrame, column: str, labels: DataFrame) -> DataFrame:
    """Replaces each node of the column by its label, if it has one."""
    # A broadcast would pass through the driver.
    renamed = labels.toDF("_node", "_label").hint("merge")
    joined = frame.join(renamed, F.col(column) == F.col("_node"), "left")
    return joined.withColumn(column, F.coalesce("_label", column)).select(frame.columns)


def _in_one_task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if edges := list(batches):
        yield from _native.components(pa.Table.from_batches(edges)).to_batches()


def components(cluster: Cluster, edges: DataFrame, most_in_one_task: int) -> DataFrame:
    """Finds the connected components of the edges `a` to `b`, and gives each `node` with its component's `label`.

    While the edges are too many, each node gives way to the least of its neighbours. Nodes are hashes, so even a long
    chain shrinks by about half in each round.
    """
    edges = cluster.checkpointed(edges)
    if edges.count() <= most_in_one_task:
        return cluster.checkpointed(edges.repartition(1).mapInArrow(_in_one_task, "node long, label long"))
    least = edges.select(F.explode(F.array("a", "b")).alias("node"), F.least("a", "b").alias("label"))
    labels = cluster.checkpointed(least.groupBy("node").agg(F.min("label").alias("label")))
    rest = _relabelled(_relabelled(edges, "a", labels), "b", labels).where(F.col("a") != F.col("b"))
    rest = rest.select(F.least("a", "b").alias("a"), F.greatest("a", "b").alias("b")).distinct()
    return cluster.checkpointed(_relabelled(labels, "label", components(cluster, rest, most_in_one_task)))


def with_position(cluster: Cluster, rows: DataFrame) -> DataFrame:
    """Adds the column `position`, which counts from 0 in order of `key`."""
    ordered = cluster.checkpointed(rows.orderBy("key").withColumn("position", F.monotonically_increasing_id()))
    partition = F.shiftright("position", _ROW_BITS)
    sizes = {row[0]: row[1] for row in ordered.groupBy(partition).count().collect()}
    starts = [0, *accumulate(sizes.get(number, 0) for number in range(max(sizes, default=0)))]
    start = F.get(F.array([F.lit(first).cast("long") for first in starts]), partition.cast("int"))
    return ordered.withColumn("position", start + F.col("position") % 2**_ROW_BITS)
