"""One night: the order of the stages, and the shuffles between them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .. import _native
from .._linker import Decision, Linker, as_tuples, unknown_table
from .._tables import check_named
from ..errors import InputError
from . import _state
from ._global import components, relabelled, with_position
from ._parcels import PARCEL, by_node, each, kept, notes, of_kind, read, typed_errors
from ._state import State

# An edge is two numbers, and takes far less room than a record.
_EDGES_PER_RECORD = 20


@dataclass(frozen=True)
class Outcome:
    """All that a night found. `outcome["household"]` is the table that the output folder would have under that name."""

    state: State
    """For the next night. Store it before you publish any table, or an ID could be given out twice."""
    summary: dict[str, Any]
    """Counts per source, entity and export."""
    _tables: dict[str, DataFrame]

    def keys(self) -> list[str]:
        """The names of the tables: `contributing`, `changes`, `old_ids`, each entity and each export."""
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
    force: bool = False,
    records_per_task: int = 100_000,
) -> Outcome:
    """Links the DataFrames, each read as its source's file would be, and gives the tables of one machine.

    `models` are those of an outcome on one machine. They and `decisions` stay in the state for later nights.
    Unless it is forced, a night that looks like an accident raises `RefusedError`.
    """
    check_named(sources)
    if not sources:
        raise InputError("there is no source. Pass a DataFrame for each.")
    if not all(isinstance(rows, DataFrame) for rows in sources.values()):
        raise TypeError("each source must be a Spark DataFrame. Other tables go to `Linker.link`.")
    if not isinstance(state, State | None):
        raise TypeError(f"`state` is a {type(state).__name__}. Pass the last outcome's `state`.")
    spark = next(iter(sources.values())).sparkSession
    memory = None if state is None else _state.memory_of(state)
    orders = memory, dict(models or {}), as_tuples(decisions), force
    stages = _native.Stages.begin(linker._native, *orders, records_per_task, spark.sparkContext.defaultParallelism)
    with typed_errors():
        records = _read(stages, sources)
        last = records.limit(0) if state is None else kept(each(stages, "recall", _state.to_parcels(state)))
        records = _admit(stages, records, of_kind(last, "kept"))
        _learn(stages, "crowds", "crowds", records)

        linked = _concerned(stages, "links", records)
        versions = records.limit(0)
        if state is not None:
            versions = kept(by_node(stages, "versions", _sharded(stages, linked.union(of_kind(last, "kept")))))
        links = kept(by_node(stages, "links", each(stages, "to_links", linked.union(of_kind(versions, "record")))))
        decided_ties = spark.createDataFrame(stages.decided_ties(), PARCEL)
        parcels = _union([records, last, links, of_kind(versions, "tie"), decided_ties])
        edges = parcels.select(F.col("node").alias("a"), F.explode("anchors").alias("b"))
        labels = components(edges, _EDGES_PER_RECORD * records_per_task)
        placed = kept(_sharded(stages, relabelled(parcels.where(F.col("kind") != "tie"), "node", labels)))

        counted = _count(stages, placed)
        if stages.concerns("count"):
            counted = _count(stages, placed)
        new = with_position(of_kind(counted, "new"))
        new = new.withColumn("cells", F.array_append("cells", F.col("position").cast("string"))).drop("position")
        return _outcome(stages, kept(by_node(stages, "resolve", placed.union(new))))


def _count(stages: _native.Stages, placed: DataFrame) -> DataFrame:
    counted = kept(by_node(stages, "count", placed))
    stages.learn("count", notes(counted))
    return counted


def _union(frames: Iterable[DataFrame]) -> DataFrame:
    return reduce(DataFrame.unionByName, frames)


def _is_concerned(stages: _native.Stages, stage: str) -> Column:
    return F.col("cells")[0].isin(stages.concerns(stage))


def _concerned(stages: _native.Stages, stage: str, records: DataFrame) -> DataFrame:
    return records.where(_is_concerned(stages, stage))


def _sharded(stages: _native.Stages, parcels: DataFrame) -> DataFrame:
    return parcels.withColumn("node", F.pmod("node", F.lit(stages.shards())))


def _read(stages: _native.Stages, sources: Mapping[str, DataFrame]) -> DataFrame:
    frames, headers = zip(*(read(stages, name, rows) for name, rows in sources.items()), strict=True)
    records = kept(_union(frames))
    stages.learn("read", [*headers, *notes(records)])
    if stages.concerns("read"):
        records = kept(_union(read(stages, name, rows)[0] for name, rows in sources.items()))
    return of_kind(records, "record")


def _learn(stages: _native.Stages, learner: str, stage: str, records: DataFrame) -> None:
    found = by_node(stages, stage, each(stages, f"to_{stage}", _concerned(stages, learner, records)))
    stages.learn(learner, notes(found) if stages.concerns(learner) else [])


def _admit(stages: _native.Stages, records: DataFrame, last: DataFrame) -> DataFrame:
    """Settles which rows are tonight's records, and how their columns are written."""

    def by_name(stage: str, parcels: DataFrame) -> DataFrame:
        return by_node(stages, stage, _sharded(stages, _concerned(stages, stage, parcels)))

    def replaced(stage: str, done: DataFrame) -> DataFrame:
        return records.where(~_is_concerned(stages, stage)).union(kept(done)) if stages.concerns(stage) else records

    records = replaced("copies", by_name("copies", records))
    records = replaced("upsert", by_name("upsert", records.union(last)))
    records = replaced("supersede", by_name("supersede", records))
    _learn(stages, "admit", "spellings", records)
    records = replaced("admit", each(stages, "admit", _concerned(stages, "admit", records)))
    spelt = records.union(by_name("survivors", records.union(last))) if stages.concerns("survivors") else records
    _learn(stages, "spellings", "spellings", spelt)
    return records


def _outcome(stages: _native.Stages, resolved: DataFrame) -> Outcome:
    finished = json.loads(stages.finish(notes(resolved)))
    golden = with_position(of_kind(resolved, "golden"))
    tables = {own["name"]: _table(golden if own["kind"] == "golden" else resolved, own) for own in finished["layouts"]}
    return Outcome(_state.from_parcels(resolved, finished["memory"]), finished["summary"], tables)


def _table(parcels: DataFrame, layout: dict[str, Any]) -> DataFrame:
    def column(heading: dict[str, Any]) -> Column:
        if heading["cell"] is None:
            return F.col("position") + F.lit(1 - layout["skipped"])
        cell = F.nullif(F.col("cells")[heading["cell"]], F.lit(""))
        return cell.cast("long") if heading["is_count"] else cell

    rows = of_kind(parcels, layout["kind"])
    if layout["node"] is not None:
        rows = rows.where(F.col("node") == layout["node"])
    if layout["anchor"] is not None:
        rows = rows.where(F.array_contains("anchors", layout["anchor"]))
    return rows.select([column(heading).alias(heading["name"]) for heading in layout["headings"]])
