"""Record linkage and golden records, with IDs that last.

A `Linker` links tables in memory. A `Job` repeats such runs, with files and a store, and its `Resolver` says where
a single new record would go. `idemlink.spark` links Spark DataFrames.
"""

from ._job import Job, Resolver
from ._linker import Decision, Linker, Outcome
from ._native import VERSION as __version__
from ._tables import Table, TableLike
from .errors import BusyError, DeliveryError, Error, InputError, OutputError, RefusedError, RulesError, StoreError

__all__ = [
    "BusyError",
    "Decision",
    "DeliveryError",
    "Error",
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
]
