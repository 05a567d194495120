"""A run's figures, as `summary.json` has them."""

from typing import NotRequired, TypedDict

from ._accuracy import Estimate
from ._models import Model


class SkippedRows(TypedDict):
    """Rows that were passed over for one reason."""

    rows: int
    places: list[str]


class BadRows(TypedDict):
    """Rows that were set aside."""

    rows: int
    of_rows: int
    places: list[str]


class FieldSummary(TypedDict):
    """How well a source fills one field."""

    name: str
    filled: int
    placeholders: int
    unreadable: int
    unreadable_examples: list[str]


class Reading(TypedDict):
    """How the rows of a source were read."""

    name: str
    added: int
    left: int
    short_rows: int
    skipped_rows: int
    skipped: dict[str, SkippedRows]
    bad_rows: NotRequired[BadRows]
    fields: list[FieldSummary]


class SourceSummary(Reading):
    """A source of records."""

    records: int
    edited: int
    renumbered: int
    forgotten: int
    filtered: int


class AttachedSummary(Reading):
    """A source of attached rows."""

    rows: int
    unreadable_rejects: int


class CrowdedValue(TypedDict):
    """A value that too many names share to be evidence."""

    field: str
    value: str
    names: int
    records: int


class LargeCluster(TypedDict):
    """One of the largest clusters."""

    id: str
    records: int


class WeakCluster(LargeCluster):
    """A cluster that one record holds together."""

    bridge: str
    parts: list[int]


class Overlap(TypedDict):
    """How many clusters two sources share."""

    sources: list[str]
    clusters: int


class ChangeExample(TypedDict):
    """One change of an ID."""

    change: str
    id: str
    to_id: str | None
    records: list[str]
    cause: str


class RegisterSummary(TypedDict):
    """How the records matched a register."""

    records: int
    matched: int
    near_repeated_rows: int
    lacking_fields: list[str]


class ModelSummary(Model):
    """The model that a run used."""

    is_new: bool
    drift: NotRequired[str]
    crowded: NotRequired[list[str]]
    fault: NotRequired[str]
    records: int


class ScoreCounts(TypedDict):
    """How many pairs have a score in each twentieth of the range."""

    linked: list[int]
    unlinked: list[int]
    fixed_threshold: float | None


class EntitySummary(TypedDict):
    """One entity's clusters."""

    name: str
    clusters: int
    records: int
    filtered: int
    rejected: int
    sizes: dict[str, int]
    rules: dict[str, int]
    alone: dict[str, int]
    largest: list[LargeCluster]
    weakest: list[WeakCluster]
    overlap: list[Overlap]
    changes: dict[str, int]
    examples: list[ChangeExample]
    review: int
    register: NotRequired[RegisterSummary]
    model: NotRequired[ModelSummary]
    scores: NotRequired[ScoreCounts]
    estimate: NotRequired[Estimate]


class ExportSummary(TypedDict):
    """One export."""

    name: str
    entity: str
    where: str | None
    rows: int
    clusters: int
    left_out: int
    is_counts: bool


class Summary(TypedDict):
    """A whole run."""

    run: int
    time: NotRequired[str]
    dry_run: bool
    is_conversion: NotRequired[bool]
    records: int
    forgotten: int
    sources: list[SourceSummary]
    renumbering: list[str]
    attached: list[AttachedSummary]
    crowded: list[CrowdedValue]
    entities: list[EntitySummary]
    last_ids: dict[str, str]
    exports: list[ExportSummary]
    objections: list[str]
    warnings: list[str]
    files: list[str]
    seconds: dict[str, float]
