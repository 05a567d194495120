"""The answers of lookups and updates."""

from typing import NotRequired, TypedDict


class Joined(TypedDict):
    """An existing cluster that a record would join."""

    id: str
    rule: str | None
    record: str
    score: float | None


class Miss(TypedDict):
    """An existing cluster that a record comes close to, but would not join."""

    id: str
    record: str
    rule: str | None
    score: float
    why_not: str


class Placement(TypedDict):
    """Where a record would go in one entity. A lookup gives no `id` that would be new."""

    entity: str
    id: str | None
    is_new: bool
    rule: str | None
    score: float | None
    match: NotRequired[str]
    joins: list[Joined]
    misses: list[Miss]


class Answer(TypedDict):
    """Where a record is after an update, or where a lookup says that it would go."""

    run: int
    record: NotRequired[str]
    entities: list[Placement]
    unused: NotRequired[list[str]]


class Deleted(TypedDict):
    """What `Job.delete` did."""

    run: int | None
    deleted: int
    unknown: list[str]


class Applied(TypedDict):
    """What `Job.apply` did."""

    run: int | None
    decisions: int


class Delivery(TypedDict):
    """An export that reached its target."""

    export: str
    target: str
    rows: int
