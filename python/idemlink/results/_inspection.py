"""What `Job.show` and `Job.explain` answer."""

from typing import NotRequired, TypedDict

from ._models import MatchWeights


class Membership(TypedDict):
    """A record's place in one entity."""

    entity: str
    id: str
    rule: str


class FieldValues(TypedDict):
    """A record's values of one field."""

    name: str
    typed: list[str]
    cleaned: list[str]
    crowded: list[str]


class Record(TypedDict):
    """A record as it is stored."""

    name: str
    source: str
    clusters: list[Membership]
    failed_filters: dict[str, str]
    fields: list[FieldValues]


class GoldenValue(TypedDict):
    """A golden value, with the records that it came from."""

    name: str
    value: str | None
    origins: list[str]


class Link(TypedDict):
    """What joins two records."""

    a: str
    b: str
    by: str
    probability: float | None
    is_lifted: bool


class AttachedRow(TypedDict):
    """A row that is attached to a cluster."""

    record: str
    source: str
    run: int | None
    ids: list[str]
    values: dict[str, list[str]]
    rejects: dict[str, list[str]]


class ExportStatus(TypedDict):
    """Whether an export has a cluster, and if not, why."""

    export: str
    is_included: bool
    filter: str | None
    failed_parts: list[str]


class Outreach(TypedDict):
    """A cluster's attached rows and exports."""

    id: str
    attached: list[AttachedRow]
    exports: list[ExportStatus]


class IdChange(TypedDict):
    """One event in an ID's history."""

    run: int
    time: str
    entity: str
    change: str
    id: str
    to_id: str | None
    record: str | None
    cause: str | None


class Edit(TypedDict):
    """A value that changed after a decision."""

    record: str
    field: str
    was: list[str]
    now: list[str]


class Circumstances(TypedDict):
    """What stood when a decision was made."""

    clusters: NotRequired[list[str]]
    were_apart: NotRequired[bool]
    takes_out: NotRequired[bool]
    companions: NotRequired[list[str]]
    continues_batch: NotRequired[bool]
    undoes: NotRequired[int]


class StoredDecision(TypedDict):
    """An analyst's decision."""

    number: int
    verdict: str
    entity: str
    a: str
    b: str
    author: str
    time: str
    note: str | None
    circumstances: NotRequired[Circumstances]
    is_pending: bool
    stands: bool
    is_repeated: bool
    is_repeat: bool
    absent: list[str]
    edits: list[Edit]


class Override(TypedDict):
    """A golden value that an analyst set."""

    number: int
    entity: str
    id: str
    field: str
    value: str | None
    author: str
    time: str
    note: str | None
    is_pending: bool


class Cluster(TypedDict):
    """A cluster as it is now."""

    entity: str
    id: str
    forwarded_from: str | None
    is_retired: bool
    parent_id: str | None
    golden: list[GoldenValue]
    members: list[Record]
    departed: list[str]
    links: list[Link]
    outreach: Outreach
    history: list[IdChange]
    decisions: list[StoredDecision]
    overrides: list[Override]
    rules_changed: bool


class Found(TypedDict):
    """The cluster of an ID, or a record with its clusters."""

    run: int
    record: Record | None
    clusters: list[Cluster]


class EarlierMember(TypedDict):
    """A member of an earlier cluster."""

    name: str
    current_id: str | None


class EarlierCluster(TypedDict):
    """A cluster as it was after an earlier run."""

    entity: str
    id: str
    forwarded_from: str | None
    members: list[EarlierMember]


class EarlierClusters(TypedDict):
    """What an ID or a record stood for after an earlier run."""

    run: int
    time: str
    clusters: list[EarlierCluster]


class TestOutcome(TypedDict):
    """One test of a rule, on one pair."""

    test: str
    holds: bool
    a: list[str]
    b: list[str]
    measured: float | None


class RuleOutcome(TypedDict):
    """One rule, on one pair."""

    kind: str
    name: str
    condition: str
    holds: bool
    score: float
    tests: list[TestOutcome]


class RivalFit(TypedDict):
    """How well a record fits each of two clusters."""

    rival: float
    compared: float


class Rival(TypedDict):
    """A cluster that one of the records fits as well or better."""

    record: str
    id: str
    is_own_cluster: bool
    compared_id: str
    fit: RivalFit | None


class EntityExplanation(TypedDict):
    """Why two records are together or not in one entity."""

    entity: str
    ids: list[str | None]
    together: bool
    cause: str
    why: str
    chain: list[Link]
    rules: list[RuleOutcome]
    model: MatchWeights | None
    cluster_probability: float | None
    rival: Rival | None
    decisions: list[StoredDecision]
    outreach: list[Outreach]
    rules_changed: bool


class Explanation(TypedDict):
    """Why two records are together or not."""

    run: int
    records: list[Record]
    entities: list[EntityExplanation]
