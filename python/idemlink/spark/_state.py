"""What one run leaves for the next."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike, fspath

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from .. import _native
from .._job import Job
from ..errors import InputError
from ._tasks import SHUFFLE_ROW, of_kind

# The columns of `records` and of `ids`, by the kind of their shuffle rows.
_COLUMNS = {"kept": ["source", "record_id", "state"], "id": ["entity", "id", "state"]}
_FRAMES = {"records": _COLUMNS["kept"], "ids": _COLUMNS["id"], "memory": ["memory"]}


@dataclass(frozen=True)
class State:
    """Three DataFrames of text. Store them together, with `write` or in tables of your own."""

    records: DataFrame
    """A row for each record, also one that has left: its values, its IDs and its past."""
    ids: DataFrame
    """A row for each ID that was ever given."""
    memory: DataFrame
    """One row, with what is known of the whole table, the models and the decisions."""

    def __post_init__(self) -> None:
        for name, columns in _FRAMES.items():
            if not set(columns) <= set(getattr(self, name).columns):
                message = f"the state's `{name}` needs the columns {', '.join(columns)}. Pass it as it was."
                raise InputError(message, "saved_state")

    def write(self, folder: str | PathLike[str]) -> None:
        """Writes Parquet to a folder with no state yet. `memory` comes last, so a state that is cut off won't read."""
        for name in _FRAMES:
            getattr(self, name).write.parquet(f"{fspath(folder)}/{name}", mode="error")

    @staticmethod
    def read(spark: SparkSession, folder: str | PathLike[str]) -> State:
        """Reads the state that `write` put in this folder."""
        try:
            return State(*(spark.read.parquet(f"{fspath(folder)}/{name}") for name in _FRAMES))
        except AnalysisException as error:
            message = f"{fspath(folder)} has no whole state. Name the last one that was written."
            raise InputError(message, "not_found") from error

    @staticmethod
    def from_job(spark: SparkSession, job: Job) -> State:
        """Exports a job's store, to go on from there on Spark. The whole state passes through the driver."""
        header, rows = _native.state_of(job._native)
        return from_shuffle_rows(spark.createDataFrame(rows, SHUFFLE_ROW), header)


def from_shuffle_rows(rows: DataFrame, header: str) -> State:
    records, ids = (
        of_kind(rows, kind).select([F.col("cells")[cell].alias(name) for cell, name in enumerate(columns)])
        for kind, columns in _COLUMNS.items()
    )
    return State(records, ids, rows.sparkSession.createDataFrame([(header,)], "memory string").coalesce(1))


def to_shuffle_rows(state: State) -> DataFrame:
    records, ids = (
        frame.select(
            F.lit(kind).alias("kind"),
            F.lit(0).cast("long").alias("node"),
            F.array().cast("array<long>").alias("anchors"),
            F.lit(b"").alias("key"),
            F.array(*columns).alias("cells"),
        )
        for frame, (kind, columns) in zip([state.records, state.ids], _COLUMNS.items(), strict=True)
    )
    return records.union(ids)


def header_of(state: State) -> str:
    """The JSON in the one row of `state.memory`, which Rust calls the state's header."""
    rows = state.memory.select("memory").take(2)
    if len(rows) != 1:
        message = "the state's `memory` must have one row. Pass all of one night's state, as it was written."
        raise InputError(message, "saved_state")
    return str(rows[0][0])
