"""What can go wrong. Each message gives the place, the cause and the next step."""


class Error(Exception):
    """The base class of Idemlink's errors."""


class RulesError(Error):
    """The rule file is wrong, or does not fit the data."""


class InputError(Error):
    """A source, a prior table, a state, a decision or an argument is wrong.

    `kind` says how, for a program to act on:

    - `"not_found"`: a file or a table is not there.
    - `"unreachable"`: a file or a server could not be reached or opened. Another try may succeed.
    - `"malformed"`: a file cannot be read as a table, or not without losing cells.
    - `"column"`: a table lacks a column that is needed, or has one that cannot be used.
    - `"record"`: a record has no id, the id of another record, or an ambiguous value.
    - `"unknown_name"`: a source, field, entity, record or ID was named that does not exist.
    - `"decision"`: a decision contradicts another, or cannot be applied.
    - `"prior"`: a prior table does not fit the job.
    - `"saved_state"`: a saved model or state is damaged, or is from a later release.
    - `"needs_run"`: the call needs a run or a trained model, and there is none yet.
    - `"limit"`: the input is past a stated limit.
    - `"unsupported"`: this build or this way of running cannot do what is asked.
    - `"usage"`: the arguments of the call are wrong, or do not go together.

    A later release may add kinds.
    """

    def __init__(self, message: str, kind: str = "usage") -> None:
        # Pickling and Spark's tasks both rebuild an error from its `args`.
        super().__init__(message, kind)
        self.kind = kind

    def __str__(self) -> str:
        return str(self.args[0])


class RefusedError(Error):
    """The run looks like an accident, for each of its `objections`."""

    def __init__(self, objections: list[str]) -> None:
        super().__init__(objections)
        self.objections = objections

    def __str__(self) -> str:
        reasons = "".join(f"\n  - {objection}" for objection in self.objections)
        return f"the run was refused, and nothing changed:{reasons}\nIf this is meant, run once with force=True."


class StoreError(Error):
    """The store cannot be used."""


class BusyError(StoreError):
    """Another run holds the store or the output folder."""


class OutputError(Error):
    """An output could not be written."""


class DeliveryError(Error):
    """The run is committed, but some exports did not reach their targets. `Job.deliver` tries again."""
