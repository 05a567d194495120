"""Record linkage and golden records, with IDs that last.

`dedupe` and `match` link data frames with no rule file. A `Linker` links tables in memory by rules. A `Job` repeats
such runs, with files and a store, and its `Resolver` says where a new record would go. `idemlink.results` has the
types of their answers, and `idemlink.spark` links Spark DataFrames.
"""

from . import results
from ._files import init, profile, reshape, schema
from ._frames import FrameOutcome, dedupe, match
from ._job import Job
from ._linker import Decision, Linker
from ._native import VERSION as __version__
from ._outcome import Outcome
from ._resolver import Answers, Resolver
from ._tables import Table, TableLike
from .errors import BusyError, DeliveryError, Error, InputError, OutputError, RefusedError, RulesError, StoreError

__all__ = [
    "Answers",
    "BusyError",
    "Decision",
    "DeliveryError",
    "Error",
    "FrameOutcome",
    "InputError",
    "Job",
    "Linker",
    "Outcome",
    "OutputError",
    "RefusedError",
    "Resolver",
    "RulesError",
    "StoreError",
    "Table",
    "TableLike",
    "__version__",
    "dedupe",
    "init",
    "match",
    "profile",
    "reshape",
    "results",
    "schema",
]
