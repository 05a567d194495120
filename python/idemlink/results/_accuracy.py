"""Accuracy, as measured against a truth or estimated from an audit."""

from typing import TypedDict


class Accuracy(TypedDict):
    """Counts and shares of the pairs of records that are in one cluster."""

    pairs: int
    right: int
    precision: float
    recall: float
    f1: float


class RuleAccuracy(Accuracy):
    """The accuracy of one rule alone."""

    name: str
    only_right: int
    only_wrong: int


class AlternativeAccuracy(Accuracy):
    """What a stricter or looser rule would give."""

    change: str
    threshold: float | None


class BlockingLoss(TypedDict):
    """The true pairs that were never compared."""

    lost: int
    share: float
    recovered: int


class Mistake(TypedDict):
    """A wrong merge or a missed match, with an example."""

    id: str
    pairs: int
    records: list[str]
    cause: str


class Evaluation(Accuracy):
    """One entity's clusters against a truth."""

    entity: str
    records: int
    unknown_records: int
    true_pairs: int
    rules: list[RuleAccuracy]
    blocking: BlockingLoss
    wrong_merges: list[Mistake]
    missed: list[Mistake]
    alternatives: list[AlternativeAccuracy]


class Evaluations(TypedDict):
    """An evaluation for each entity that the truth has labels for."""

    entities: list[Evaluation]


class EstimatedAccuracy(TypedDict):
    """Precision and recall with their intervals."""

    pairs: int
    precision: float
    precision_low: float
    precision_high: float
    recall: float
    recall_low: float
    recall_high: float
    f1: float


class AlternativeEstimate(EstimatedAccuracy):
    """What a stricter or looser rule would give."""

    change: str
    threshold: float | None


class Estimate(EstimatedAccuracy):
    """One entity's accuracy by its labelled audit."""

    entity: str
    run: int
    is_outdated: bool
    sampled: int
    labelled: int
    unlinked_pairs: int
    least_score: float | None
    is_within: bool
    alternatives: list[AlternativeEstimate]


class Estimates(TypedDict):
    """An estimate for each entity that has an audit."""

    entities: list[Estimate]
