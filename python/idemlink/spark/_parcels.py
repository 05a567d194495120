"""Runs the engine's stages on DataFrames of parcels, which are the one shape of row that they hand each other."""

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

PARCEL = "kind string, node long, anchors array<long>, key binary, cells array<string>"
_ROWS_AT_ONCE = 50_000
_MARK = "Idemlink stopped with "

_Work = Callable[[_native.Stages, pa.Table, int], pa.Table]


@contextmanager
def _in_task(brief: str) -> Iterator[tuple[_native.Stages, int]]:
    """Gives the stages and the task's cores. An error reaches the driver only as text."""
    context = TaskContext.get()
    try:
        yield _native.Stages(brief), max(1, int(context.cpus())) if context else 1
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
    """A stage cleans each distinct value once, so it gains from more rows than Spark's batches have."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)


def _in_portions(frame: DataFrame, stages: _native.Stages, work: _Work) -> DataFrame:
    brief = stages.brief()

    def task(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        with _in_task(brief) as (own, cores):
            for portion in _portions(batches):
                yield from work(own, portion, cores).to_batches()

    return frame.mapInArrow(task, PARCEL)


def _as_arrow_can(field: StructField) -> Column:
    try:
        to_arrow_type(field.dataType)
    except PySparkException:
        return F.col(field.name).cast("string")
    return F.col(field.name)


def read(stages: _native.Stages, source: str, rows: DataFrame) -> tuple[DataFrame, str]:
    """Also gives a note on its columns, as an empty DataFrame has no batch to tell them by."""
    # Spark would take a dot for a struct, and refuse a name that comes twice.
    names, numbered = rows.columns, rows.toDF(*(f"column{at}" for at in range(len(rows.columns))))
    plain = numbered.select([_as_arrow_can(field) for field in numbered.schema])

    def work(own: _native.Stages, portion: pa.Table, cores: int) -> pa.Table:
        return own.read(source, portion.rename_columns(names), cores)

    return _in_portions(plain, stages, work), work(stages, plain.limit(0).toArrow(), 1)["cells"][0].as_py()[0]


def each(stages: _native.Stages, stage: str, parcels: DataFrame) -> DataFrame:
    return _in_portions(parcels, stages, lambda own, portion, cores: own.run(stage, portion, cores))


def by_node(stages: _native.Stages, stage: str, parcels: DataFrame) -> DataFrame:
    brief = stages.brief()

    def task(group: pa.Table) -> pa.Table:
        with _in_task(brief) as (own, cores):
            return own.run(stage, group, cores)

    return parcels.groupBy("node").applyInArrow(task, PARCEL)


def kept(frame: DataFrame) -> DataFrame:
    """Works a DataFrame out once, and cuts its history. With a checkpoint folder, it outlasts a lost executor."""
    return frame.checkpoint() if frame.sparkSession.sparkContext.getCheckpointDir() else frame.localCheckpoint()


def of_kind(parcels: DataFrame, *kinds: str) -> DataFrame:
    return parcels.where(F.col("kind").isin(*kinds))


def notes(parcels: DataFrame) -> list[str]:
    return [row[0] for row in of_kind(parcels, "note").select(F.col("cells")[0]).collect()]
