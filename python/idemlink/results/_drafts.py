"""What `profile`, `init` and `reshape` answer."""

from typing import TypedDict


class ValueCount(TypedDict):
    """A value, and how many rows have it."""

    value: str
    count: int


class ColumnProfile(TypedDict):
    """What one column holds."""

    name: str
    type: str
    remark: str | None
    filled: int
    fill: float
    distinct: int
    most_common: list[ValueCount]
    placeholders: list[ValueCount]


class Profile(TypedDict):
    """What a table holds."""

    rows: int
    columns: list[ColumnProfile]


class DraftedSource(TypedDict):
    """A source of a drafted rule file. `unread` pairs each column that is not read with the reason."""

    name: str
    reference: bool
    rows: int
    has_header: bool
    id: list[str]
    date_order: str | None
    unread: list[list[str]]


class DraftedField(TypedDict):
    """A field of a drafted rule file."""

    name: str
    type: str
    left_out: str | None
    why_used: str | None
    sources: list[str]


class Draft(TypedDict):
    """What a drafted rule file says."""

    entity: str
    kind: str
    why_kind: str
    title: str | None
    sources: list[DraftedSource]
    fields: list[DraftedField]


class Reshaped(TypedDict):
    """How many rows were read, and how many written."""

    wide_rows: int
    long_rows: int
