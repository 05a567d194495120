"""The types of the answers. Each is a plain dictionary, with the keys that the command prints under `--json`."""

from ._accuracy import Estimate, Estimates, Evaluation, Evaluations
from ._drafts import ColumnProfile, Draft, Profile, Reshaped
from ._inspection import Cluster, EarlierClusters, Explanation, Found, Record
from ._lookups import Answer, Applied, Deleted, Delivery, Placement
from ._models import Check, Model
from ._spark import SparkSummary
from ._summary import EntitySummary, SourceSummary, Summary

__all__ = [
    "Answer",
    "Applied",
    "Check",
    "Cluster",
    "ColumnProfile",
    "Deleted",
    "Delivery",
    "Draft",
    "EarlierClusters",
    "EntitySummary",
    "Estimate",
    "Estimates",
    "Evaluation",
    "Evaluations",
    "Explanation",
    "Found",
    "Model",
    "Placement",
    "Profile",
    "Record",
    "Reshaped",
    "SourceSummary",
    "SparkSummary",
    "Summary",
]
