"""A job with its store, updates between its runs, and lookups in the last."""

from __future__ import annotations

import getpass
import json
import os
import weakref
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal, TypeAlias, overload

from . import _native
from ._linker import Decision, Outcome, as_tuples
from ._tables import Table, TableLike, is_table, named_tables, to_arrow
from ._values import text
from .errors import InputError

_ManyRecords: TypeAlias = "Iterable[Mapping[str, object]] | TableLike | str | PathLike[str]"

_jobs: weakref.WeakSet[Job] = weakref.WeakSet()


def _close_updaters() -> None:
    """Keeps a child process from inheriting an open store, whose locks it would believe to be its own."""
    for job in list(_jobs):
        job._native.close_updater()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_updaters)


def _as_json(record: Mapping[str, object]) -> dict[str, object]:
    return {str(name): _as_json(value) if isinstance(value, Mapping) else text(value) for name, value in record.items()}


def _as_json_lines(records: Iterable[object]) -> list[str]:
    lines = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise TypeError(f"record {number} is a {type(record).__name__}. Pass each record as a dictionary.")
        # Its lists would be stored as one record, under all their ids joined.
        if record and all(isinstance(value, list | tuple) for value in record.values()):
            raise TypeError(f"record {number} looks like a table's columns. Pass it through pyarrow.table() first.")
        lines.append(json.dumps(_as_json(record)))
    return lines


class Resolver:
    """A job's last run in memory. Any number of threads may ask at once, and it picks up newer runs by itself."""

    def __init__(self, native: _native.Resolver) -> None:
        self._native = native

    def lookup(self, record: Mapping[str, object], source: str | None = None) -> dict[str, Any]:
        """What the next run would do with a record, as `idemlink lookup` answers. Nothing is stored."""
        named = {} if source is None else {"source": source}
        return dict(json.loads(self._native.lookup(json.dumps(_as_json(record) | named))))

    @property
    def run(self) -> int:
        """The run that answers come from."""
        return self._native.run()

    def refresh(self) -> bool:
        """Catches up with the store now, and returns whether anything was new."""
        return self._native.refresh()


class Job:
    """A rule file, with the places where its results go. `store` and `output` replace the file's own."""

    def __init__(
        self,
        rules: str | PathLike[str] = "rules.toml",
        *,
        store: str | PathLike[str] | None = None,
        output: str | PathLike[str] | None = None,
    ) -> None:
        self._native = _native.Job(rules, None if store is None else os.fspath(store), output)
        _jobs.add(self)

    def run(
        self,
        sources: Mapping[str, TableLike] | None = None,
        *,
        prior: str | PathLike[str] | None = None,
        prior_run: int | None = None,
        force: bool = False,
        dry_run: bool = False,
        production: bool = False,
    ) -> Outcome:
        """Runs the job atomically, as `idemlink run` does. A table in `sources` replaces that source's file.

        With `prior_run`, it starts from the IDs as they were after that run. With `production`, it delivers each
        export to its `to`, and not to its `test_to`.
        """
        tables = named_tables({} if sources is None else sources)
        return Outcome(self._native.run(tables, (prior, prior_run), force, dry_run, production))

    def deliver(self, *, production: bool = False) -> list[dict[str, Any]]:
        """Finishes the last run's deliveries, as `idemlink deliver` does. Each has an `export`, `target` and `rows`."""
        return list(json.loads(self._native.deliver(production)))

    @overload
    def upsert(self, source: str, records: Mapping[str, object], *, force: bool = False) -> dict[str, Any]: ...

    @overload
    def upsert(self, source: str, records: _ManyRecords, *, force: bool = False) -> list[dict[str, Any]]: ...

    def upsert(
        self, source: str, records: Mapping[str, object] | _ManyRecords, *, force: bool = False
    ) -> dict[str, Any] | list[dict[str, Any]]:
        """Adds or replaces records of an upsert source in one commit, and gives their lasting IDs as a lookup would.

        One dictionary gets one answer. Several, a table or the path of a file get a list, in their order.
        """
        if isinstance(records, str | PathLike):
            committed = self._native.upsert_file(source, records, force)
        elif is_table(records):
            table = to_arrow(records, f"source `{source}`")
            if len(table) == 0:
                return []
            committed = self._native.upsert_table(source, table, force)
        elif isinstance(records, Iterable):
            lines = _as_json_lines([records] if isinstance(records, Mapping) else records)
            if not lines:
                return []
            committed = self._native.upsert_records(source, lines, force)
        else:
            raise TypeError(f"`records` is a {type(records).__name__}. Pass dictionaries, a table or a path.")
        answers: list[dict[str, Any]] = json.loads(committed)["answers"]
        return answers[0] if isinstance(records, Mapping) else answers

    def delete(self, source: str, ids: Iterable[object] | str | int, *, force: bool = False) -> dict[str, Any]:
        """Removes one record or many in one commit. It gives the `run`, how many were `deleted`, and the `unknown`."""
        given = [ids] if isinstance(ids, str | bytes) or not isinstance(ids, Iterable) else ids
        distinct = list(dict.fromkeys(text(record_id).strip() for record_id in given))
        if "" in distinct:
            raise InputError("an id to delete is blank. Leave it out.", "record")
        if not distinct:
            return {"run": None, "deleted": 0, "unknown": []}
        committed = json.loads(self._native.delete(source, distinct, force))
        unknown = committed.get("unknown", [])
        return {"run": committed["run"], "deleted": len(distinct) - len(unknown), "unknown": unknown}

    def apply(self, *, force: bool = False) -> dict[str, Any]:
        """Applies the pending `decisions`, and reads no source. With none, there is no `run`."""
        pending = self._native.pending_decisions()
        run = json.loads(self._native.apply(force))["run"] if pending else None
        return {"run": run, "decisions": pending}

    def decide(self, decisions: Iterable[Decision] | str | PathLike[str], author: str | None = None) -> None:
        """Stores all of these decisions or none, for every later run. A path is read as by `decide --from`."""
        author = author or getpass.getuser()
        if isinstance(decisions, str | PathLike):
            self._native.decide_from(decisions, author)
        else:
            self._native.decide(as_tuples(decisions), author)

    def take_out(self, entity: str, record: str, *, note: str | None = None, author: str | None = None) -> None:
        """Takes a record out of its cluster from the next run on. The ID stays with the others."""
        self._native.take_out(entity, record, note, author or getpass.getuser())

    def override(
        self,
        id: str,
        field: str,
        value: str | None,
        *,
        entity: str | None = None,
        note: str | None = None,
        author: str | None = None,
    ) -> None:
        """Sets a golden value from the next run on. `None` ends that, and an empty text leaves the field empty."""
        self._native.override_value((entity, id, field), value, note, author or getpass.getuser())

    def sample(
        self,
        purpose: Literal["training", "audit"],
        size: int,
        *,
        to: str | PathLike[str] | None = None,
        entity: str | None = None,
        seed: int | None = None,
    ) -> Table:
        """Pairs to label, as `idemlink sample` chooses them. With `to`, they are written to that file too."""
        return Table(self._native.sample(purpose, size, to, entity, seed))

    def train(
        self,
        sources: Mapping[str, TableLike] | None = None,
        *,
        truth: str | PathLike[str] | None = None,
        keep_truth: bool = True,
        dry_run: bool = False,
    ) -> Outcome:
        """Fits the models again and stores them, as `idemlink train` does. No ID changes until the next run.

        They learn from the decisions, and from `truth`. Without one they keep what an earlier truth taught, unless
        `keep_truth` is false.
        """
        return Outcome(self._native.train(named_tables({} if sources is None else sources), truth, keep_truth, dry_run))

    def evaluate(self, truth: str | PathLike[str] | None = None) -> dict[str, Any]:
        """Precision and recall, as `idemlink evaluate --json` has them: by a truth, or else by the labelled audit."""
        return {"entities": json.loads(self._native.evaluate(truth))}

    def explain(self, a: str, b: str, entity: str | None = None) -> dict[str, Any]:
        """Why two records are together or not, as `idemlink explain --json` says."""
        return dict(json.loads(self._native.explain(a, b, entity)))

    def show(self, id_or_record: str, *, run: int | None = None) -> dict[str, Any]:
        """A cluster's members, golden values and history, as `idemlink show --json` has them.

        With `run`, it gives only the members, as they were after that run.
        """
        return dict(json.loads(self._native.show(id_or_record, run)))

    def resolver(self) -> Resolver:
        """Loads the last run, for lookups."""
        return Resolver(self._native.resolver())
