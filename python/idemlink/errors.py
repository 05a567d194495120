"""What can go wrong. Each message gives the place, the cause and the next step."""


class Error(Exception):
    """Any of those below."""


class RulesError(Error):
    """The rule file is wrong, or does not fit the data."""


class InputError(Error):
    """A source, a prior table, a state or a decision is wrong."""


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
