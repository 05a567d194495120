"""Runs the engine's stages on DataFrames of shuffle rows, in Spark's tasks."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyspark import TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import StructField

from .. import _native, errors

SHUFFLE_ROW = "kind string, node long, anchors array<long>, key binary, cells array<string>"
_BYTES_AT_ONCE = 8_000_000
_MARK = "Idemlink stopped with "

_Work = Callable[[_native.Stages, pa.Table, int], pa.Table]


@contextmanager
def _in_task(broadcast: str) -> Iterator[tuple[_native.Stages, int]]:
    """Gives the stages and the task's cores. An error reaches the driver only as text."""
    context = TaskContext.get()
    try:
        yield _native.Stages(broadcast), max(1, int(context.cpus())) if context else 1
    except errors.Error as error:
        raise RuntimeError(_MARK + json.dumps([type(error).__name__, error.args])) from None


@contextmanager
def typed_errors() -> Iterator[None]:
    """Raises a task's error as it would be on one machine."""
    try:
        yield
    except PySparkException as failure:
        found = re.search(rf"RuntimeError: {_MARK}(.*)", str(failure))
        if found is None:
            raise
        name, arguments = json.loads(found[1])
        raise getattr(errors, name)(*arguments) from None


def _portions(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Makes Spark's batches into tables of about one size. A stage cleans each distinct value of a table only once."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        rows_at_once = max(1, len(batch) * _BYTES_AT_ONCE // max(1, batch.nbytes))
        for first in range(0, len(batch), rows_at_once):
            waiting.append(batch.slice(first, rows_at_once))
            if sum(part.nbytes for part in waiting) >= _BYTES_AT_ONCE // 2:
                yield pa.Table.from_batches(waiting)
                waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def mapped(frame: DataFrame, work: Callable[[pa.Table], pa.Table], schema: str = SHUFFLE_ROW) -> DataFrame:
    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for portion in _portions(batches):
            yield from work(portion).to_batches()

    return frame.mapInArrow(task, schema)


def in_portions(broadcast: str, frame: DataFrame, work: _Work) -> DataFrame:
    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _in_task(broadcast) as (stages, cores):
            for portion in _portions(batches):
                yield from work(stages, portion, cores).to_batches()

    return frame.mapInArrow(task, SHUFFLE_ROW)


def _arrow_compatible(field: StructField) -> Column:
    """The column itself, or its text if Arrow has no such type."""
    try:
        to_arrow_type(field.dataType)
    except PySparkException:
        return F.col(field.name).cast("string")
    return F.col(field.name)


def read(broadcast: str, source: str, rows: DataFrame) -> tuple[DataFrame, pa.Table]:
    """Reads a source's records, and a note on its columns, since an empty DataFrame has no batch to tell them."""
    # Spark would take a dot for a struct, and refuse a name that comes twice.
    names = rows.columns
    numbered = rows.toDF(*(f"column{position}" for position in range(len(names))))
    plain = numbered.select([_arrow_compatible(field) for field in numbered.schema])

    def work(stages: _native.Stages, portion: pa.Table, cores: int) -> pa.Table:
        return stages.read(source, portion.rename_columns(names), cores)

    header = work(_native.Stages(broadcast), plain.limit(0).toArrow(), 1)
    return in_portions(broadcast, plain, work), header


def by_node(broadcast: str, stage: str, rows: DataFrame) -> DataFrame:
    def task(group: pa.Table) -> pa.Table:
        with _in_task(broadcast) as (stages, cores):
            return stages.run(stage, group, cores)

    return rows.groupBy("node").applyInArrow(task, SHUFFLE_ROW)


def of_kind(rows: DataFrame, *kinds: str) -> DataFrame:
    return rows.where(F.col("kind").isin(*kinds))
