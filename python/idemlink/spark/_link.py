"""Links DataFrames, and makes the output tables from the rows that the stages give."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .. import _native
from .._linker import Decision, Linker, as_tuples
from .._outcome import unknown_table
from .._tables import check_named
from ..errors import InputError
from ..results import SparkSummary
from . import _state
from ._cluster import Cluster
from ._executor import SparkExecutor
from ._global import with_position
from ._state import State
from ._tasks import of_kind, typed_errors


@dataclass(frozen=True)
class Outcome:
    """All that a run found. `outcome["household"]` is the table that the output folder would have under that name."""

    state: State
    """For the next run. Store it before you publish any table, or an ID could be given out twice."""
    summary: SparkSummary
    """Counts per source, entity and export."""
    _tables: dict[str, DataFrame]

    def keys(self) -> list[str]:
        """The names of the tables, which are those of one machine."""
        return list(self._tables)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __getitem__(self, name: str) -> DataFrame:
        if name not in self._tables:
            raise unknown_table(name, self._tables)
        return self._tables[name]


def link(
    linker: Linker,
    sources: Mapping[str, DataFrame],
    state: State | None = None,
    *,
    models: Mapping[str, str] | None = None,
    decisions: Iterable[Decision] = (),
    forget: Iterable[str] | str = (),
    review: bool = True,
    force: bool = False,
    records_per_task: int = 100_000,
) -> Outcome:
    """Links the DataFrames, each read as its source's file would be, and gives the tables of one machine.

    `models` are those of an outcome on one machine. They and `decisions` stay in the state for later runs.
    The records in `forget`, each as `source:record_id`, are erased from it, and this and later runs skip them.
    Without `review`, there is no review queue. Unless it is forced, a run that looks like an accident raises
    `RefusedError`.
    """
    check_named(sources)
    if not sources:
        raise InputError("there is no source. Pass a DataFrame for each.", "usage")
    if not all(isinstance(rows, DataFrame) for rows in sources.values()):
        raise TypeError("each source must be a Spark DataFrame. Other tables go to `Linker.link`.")
    if not isinstance(state, State | None):
        raise TypeError(f"`state` is a {type(state).__name__}. Pass the last outcome's `state`.")
    spark = next(iter(sources.values())).sparkSession
    header = None if state is None else _state.header_of(state)
    cluster = Cluster.of(spark)
    executor = SparkExecutor(spark, sources, state, records_per_task, cluster)
    changes = as_tuples(decisions), [forget] if isinstance(forget, str) else list(forget)
    with typed_errors():
        resolved, finished = _native.run_distributed(
            executor, linker._native, header, dict(models or {}), changes, review, force
        )
        return _outcome(cluster, resolved, json.loads(finished))


def _outcome(cluster: Cluster, resolved: DataFrame, finished: dict[str, Any]) -> Outcome:
    golden = with_position(cluster, of_kind(resolved, "golden"))
    tables = {}
    for layout in finished["layouts"]:
        tables[layout["name"]] = _table(golden if layout["kind"] == "golden" else resolved, layout)
    return Outcome(_state.from_shuffle_rows(resolved, finished["memory"]), finished["summary"], tables)


def _table(resolved: DataFrame, layout: dict[str, Any]) -> DataFrame:
    def column(heading: dict[str, Any]) -> Column:
        if heading["cell"] is None:
            return F.col("position") + F.lit(1 - layout["skipped"])
        cell = F.nullif(F.col("cells")[heading["cell"]], F.lit(""))
        return cell.cast(heading["data_type"])

    rows = of_kind(resolved, layout["kind"])
    if layout["node"] is not None:
        rows = rows.where(F.col("node") == layout["node"])
    if layout["anchor"] is not None:
        rows = rows.where(F.array_contains("anchors", layout["anchor"]))
    return rows.select([column(heading).alias(heading["name"]) for heading in layout["headings"]])
