"""Linking tables in memory."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Literal, NamedTuple

from . import _native
from ._outcome import Outcome
from ._tables import TableLike, named_tables, to_arrow
from ._values import text
from .errors import InputError


class Decision(NamedTuple):
    """An analyst's verdict on two records, each as `source:record_id`."""

    verdict: Literal["same", "apart", "undo"]
    entity: str
    a: str
    b: str
    note: str | None = None


def as_tuples(decisions: Iterable[Decision]) -> list[tuple[str, str, str, str, str | None]]:
    typed = (Decision(*decision) for decision in decisions)
    return [(each.verdict, each.entity, text(each.a), text(each.b), each.note) for each in typed]


class Linker:
    """Rules that have been checked, from the text of a rule file. It needs no `[sources]`."""

    def __init__(self, rules: str) -> None:
        self._native = _native.Linker(rules)

    @classmethod
    def open(cls, path: str | PathLike[str]) -> Linker:
        """Reads the rules from a file."""
        linker = cls.__new__(cls)
        linker._native = _native.Linker.open(path)
        return linker

    def link(
        self,
        sources: Mapping[str, TableLike],
        prior: Outcome | str | PathLike[str] | TableLike | None = None,
        *,
        old_ids: TableLike | None = None,
        decisions: Iterable[Decision] = (),
        force: bool = False,
    ) -> Outcome:
        """Links the tables, each read as its source's file would be. Nothing is read or written.

        `prior` is the last outcome, the file that it was saved in, or a contributing table of any system with its
        `old_ids`. `decisions` are added to the last outcome's. Unless it is forced, a run that looks like an accident
        raises `RefusedError`.
        """
        last: _native.Outcome | str | PathLike[str] | None = None
        table = None
        if isinstance(prior, Outcome):
            last = prior._native
        elif isinstance(prior, str | PathLike):
            last = prior
        elif prior is not None:
            table = to_arrow(prior, "`prior`")
        if old_ids is not None and table is None:
            raise InputError("`old_ids` goes only with a table as `prior`. An outcome has its own, so leave it out.")
        old = None if old_ids is None else to_arrow(old_ids, "`old_ids`")
        return Outcome(self._native.link(named_tables(sources), last, [table, old], as_tuples(decisions), force))
