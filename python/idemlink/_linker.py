"""Linking tables in memory, and what a run found."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from os import PathLike
from typing import Any, Literal, NamedTuple

from . import _native
from ._tables import Table, TableLike, named_tables, to_arrow
from ._values import text


class Decision(NamedTuple):
    """An analyst's verdict on two records, each as `source:record_id`."""

    verdict: Literal["same", "apart", "undo"]
    entity: str
    a: str
    b: str
    note: str | None = None


def as_tuples(decisions: Iterable[Decision]) -> list[tuple[str, str, str, str, str | None]]:
    return [Decision(*decision) for decision in decisions]


def unknown_table(name: str, names: Iterable[str]) -> KeyError:
    needs = {"links": "`links = true` under [job]", "matches": "`reference = true` on a source"}
    advice = f". For that one, the rules need {needs[name]}" if name in needs else ""
    return KeyError(f"there is no table `{name}`; the tables are {', '.join(names)}{advice}")


class Outcome:
    """All that a run found. `outcome["household"]` is the table that the output folder has under that name."""

    def __init__(self, native: _native.Outcome) -> None:
        self._native = native

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The run's figures, as `summary.json` has them."""
        return dict(json.loads(self._native.summary()))

    @property
    def models(self) -> dict[str, str]:
        """Each entity's trained model as JSON, by the entity's name."""
        return self._native.models()

    def keys(self) -> list[str]:
        """The names of the tables: `contributing`, each entity, `changes`, `old_ids`, `review` and each export.

        A job with `links = true` also has `links`, and one with a register has `matches`. A job with no entity
        has only its exports.
        """
        return self._native.table_names()

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, name: str) -> Table:
        table = self._native.table(name)
        if table is None:
            raise unknown_table(name, self.keys())
        return Table(table)

    def id(self, entity: str, source: str, record_id: object) -> str | None:
        """A record's ID of this entity, if it has one."""
        return self._native.id(entity, source, text(record_id))

    def __repr__(self) -> str:
        return f"<idemlink.Outcome of run {self.summary['run']}: {', '.join(self.keys())}>"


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
        prior: Outcome | TableLike | None = None,
        *,
        old_ids: TableLike | None = None,
        decisions: Iterable[Decision] = (),
        force: bool = False,
    ) -> Outcome:
        """Links the tables, each read as its source's file would be. Nothing is read or written.

        `prior` is the last outcome, or a contributing table of any system with its `old_ids`. `decisions` are added to
        the last outcome's. Unless it is forced, a run that looks like an accident raises `RefusedError`.
        """
        last = prior._native if isinstance(prior, Outcome) else None
        table = None if prior is None or isinstance(prior, Outcome) else to_arrow(prior, "`prior`")
        old = None if old_ids is None else to_arrow(old_ids, "`old_ids`")
        return Outcome(self._native.link(named_tables(sources), last, [table, old], as_tuples(decisions), force))
