"""What a model has learned, and how rules find their pairs."""

from typing import TypedDict


class RelationShare(TypedDict):
    """How common a kind of pair is."""

    name: str
    is_match: bool
    share: float


class LevelWeight(TypedDict):
    """The match weight, in bits, of one level of agreement."""

    name: str
    weight: float
    share: float
    is_pinned: bool


class FieldWeights(TypedDict):
    """The weights of one field."""

    name: str
    levels: list[LevelWeight]


class TextWeight(TypedDict):
    """The weight of one measure of texts."""

    name: str
    weight: float


class BlockingPass(TypedDict):
    """Keys that make candidate pairs."""

    keys: list[str]
    pairs: int


class Model(TypedDict):
    """A trained model."""

    trained_on: int
    decisions: int
    truth_pairs: int
    kind: str
    cut: float
    relations: list[RelationShare]
    fields: list[FieldWeights]
    text: list[TextWeight]
    duplicate_free: list[str]
    blocking: list[BlockingPass]


class EntityModel(Model):
    """The model of one entity."""

    entity: str
    is_stored: bool


class FieldWeight(TypedDict):
    """What one field adds to the weight of a pair."""

    name: str
    level: str | None
    weight: float


class MatchWeights(TypedDict):
    """How a model weighs one pair."""

    probability: float
    cut: float
    is_compared: bool
    relation: str
    start: float
    fields: list[FieldWeight]


class RulePlan(TypedDict):
    """How blocking finds the candidate pairs of one rule."""

    entity: str
    rule: str
    passes: list[str]


class Check(TypedDict):
    """What `Job.check` found."""

    plans: list[RulePlan]
    models: list[EntityModel]
    examples: int
