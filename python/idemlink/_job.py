"""A job with its store, and lookups in its last run."""

from __future__ import annotations

import getpass
import json
import os
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Literal

from . import _native
from ._linker import Decision, Outcome, as_tuples
from ._tables import Table, TableLike, named_tables
from ._values import text


def _as_json(record: Mapping[str, object]) -> dict[str, object]:
    return {str(name): _as_json(value) if isinstance(value, Mapping) else text(value) for name, value in record.items()}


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

    def run(
        self,
        sources: Mapping[str, TableLike] | None = None,
        *,
        prior: str | PathLike[str] | None = None,
        prior_run: int | None = None,
        force: bool = False,
        dry_run: bool = False,
    ) -> Outcome:
        """Runs the job atomically, as `idemlink run` does. A table in `sources` replaces that source's file.

        With `prior_run`, it starts from the IDs as they were after that run.
        """
        tables = named_tables({} if sources is None else sources)
        return Outcome(self._native.run(tables, prior, prior_run, force, dry_run))

    def decide(self, decisions: Iterable[Decision] | str | PathLike[str], author: str | None = None) -> None:
        """Stores all of these decisions or none, for every later run. A path is read as by `decide --from`."""
        author = author or getpass.getuser()
        if isinstance(decisions, str | PathLike):
            self._native.decide_from(decisions, author)
        else:
            self._native.decide(as_tuples(decisions), author)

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
