"""A job with its store, and updates between its runs."""

from __future__ import annotations

import getpass
import json
import os
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Literal, TypeAlias, cast, overload

from . import _native, results
from ._forks import store_users
from ._linker import Decision, as_tuples
from ._outcome import Outcome
from ._resolver import Resolver
from ._tables import Table, TableLike, is_row, is_table, named_tables, to_arrow
from ._values import as_json_lines, text
from .errors import InputError

_ManyRecords: TypeAlias = "Iterable[Mapping[str, object]] | TableLike | str | PathLike[str]"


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
        store_users.add(self)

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

    def deliver(self, *, production: bool = False) -> list[results.Delivery]:
        """Finishes the last run's deliveries, as `idemlink deliver` does. Each has an `export`, `target` and `rows`."""
        return list(json.loads(self._native.deliver(production)))

    @overload
    def upsert(self, source: str, records: Mapping[str, object], *, force: bool = False) -> results.Answer: ...

    @overload
    def upsert(self, source: str, records: _ManyRecords, *, force: bool = False) -> list[results.Answer]: ...

    def upsert(
        self, source: str, records: Mapping[str, object] | _ManyRecords, *, force: bool = False
    ) -> results.Answer | list[results.Answer]:
        """Adds or replaces records of an upsert source in one commit, and gives their lasting IDs as a lookup would.

        One dictionary gets one answer. Several, a table or the path of a file get a list, in their order.
        """
        if is_row(records):
            records = dict(cast(Mapping[str, object], records))
        if isinstance(records, str | PathLike):
            committed = self._native.upsert_file(source, records, force)
        elif is_table(records):
            table = to_arrow(records, f"source `{source}`")
            if len(table) == 0:
                return []
            committed = self._native.upsert_table(source, table, force)
        elif isinstance(records, Iterable):
            lines = as_json_lines([records] if isinstance(records, Mapping) else records)
            if not lines:
                return []
            committed = self._native.upsert_records(source, lines, force)
        else:
            raise TypeError(f"`records` is a {type(records).__name__}. Pass dictionaries, a table or a path.")
        answers: list[results.Answer] = json.loads(committed)["answers"]
        return answers[0] if isinstance(records, Mapping) else answers

    def delete(self, source: str, ids: Iterable[object] | str | int, *, force: bool = False) -> results.Deleted:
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

    def apply(self, *, force: bool = False) -> results.Applied:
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

    @overload
    def evaluate(self, truth: None = None) -> results.Estimates: ...

    @overload
    def evaluate(self, truth: str | PathLike[str]) -> results.Evaluations: ...

    def evaluate(self, truth: str | PathLike[str] | None = None) -> results.Estimates | results.Evaluations:
        """Precision and recall, as `idemlink evaluate --json` has them: by a truth, or else by the labelled audit."""
        return cast("results.Estimates | results.Evaluations", {"entities": json.loads(self._native.evaluate(truth))})

    def explain(self, a: str, b: str, entity: str | None = None) -> results.Explanation:
        """Why two records are together or not, as `idemlink explain --json` says."""
        return cast(results.Explanation, json.loads(self._native.explain(a, b, entity)))

    @overload
    def show(self, id_or_record: str, *, run: None = None) -> results.Found: ...

    @overload
    def show(self, id_or_record: str, *, run: int) -> results.EarlierClusters: ...

    def show(self, id_or_record: str, *, run: int | None = None) -> results.Found | results.EarlierClusters:
        """A cluster's members, golden values and history, as `idemlink show --json` has them.

        With `run`, it gives only the members, as they were after that run.
        """
        return cast("results.Found | results.EarlierClusters", json.loads(self._native.show(id_or_record, run)))

    def check(self) -> results.Check:
        """How each rule finds its pairs, and what each model has learned, as `idemlink check --json` has them."""
        return cast(results.Check, json.loads(self._native.check()))

    def forget(self, records: Iterable[str] | str, *, force: bool = False) -> Outcome:
        """Erases records, each as `source:record_id`, from the store and the output folder. Later runs skip them."""
        return Outcome(self._native.forget([records] if isinstance(records, str) else list(records), force))

    def backup(self, file: str | PathLike[str]) -> None:
        """Copies a SQLite store as it is at one moment, even while a run is at work."""
        self._native.back_up(file)

    def resolver(self) -> Resolver:
        """Gets ready for lookups in the last run."""
        return Resolver(self._native.resolver())
