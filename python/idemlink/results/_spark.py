"""The figures of a run on Spark, which are those that add up over its tasks."""

from typing import TypedDict


class SourceTotals(TypedDict):
    """A source of records or of attached rows. `filled` and `unreadable` are by field."""

    records: int
    added: int
    left: int
    edited: int
    filled: dict[str, int]
    unreadable: dict[str, int]


class EntityTotals(TypedDict):
    """One entity's clusters."""

    clusters: int
    records: int
    changes: dict[str, int]
    accepted_mixed: dict[str, int]


class SparkSummary(TypedDict):
    """A whole run. Each source, entity and export is under its name."""

    run: int
    records: int
    sources: dict[str, SourceTotals]
    attached: dict[str, SourceTotals]
    entities: dict[str, EntityTotals]
    exports: dict[str, int]
    mixed_clusters: list[str]
    objections: list[str]
