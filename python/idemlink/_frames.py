"""Linking data frames that have no rule file: `dedupe` and `match`."""

from __future__ import annotations

import os
import tomllib
import warnings
from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from typing import Any, Generic, TypeAlias, cast

import pyarrow as pa
import pyarrow.compute as pc

from . import _native
from ._linker import Decision, Linker
from ._outcome import Outcome
from ._tables import Frame, Table, TableLike, aligned, is_frame, text_column, to_arrow, with_column
from .errors import InputError
from .results import Evaluations

RECORDS = "records"
REGISTER = "register"
ENTITY_ID = "entity_id"

Columns: TypeAlias = "str | int | Iterable[str | int] | None"
_Prior: TypeAlias = "Outcome | str | PathLike[str] | None"


def as_list(columns: Columns) -> list[str]:
    if columns is None:
        return []
    return [str(column) for column in ([columns] if isinstance(columns, str | int) else columns)]


class _Input:
    """A frame as it was given, and as the table of a source."""

    def __init__(self, source: str, frame: TableLike, what: str, ignore: list[str]) -> None:
        self.source = source
        self.whole = to_arrow(frame, what)
        self.given = frame if is_frame(frame) else self.whole
        if ENTITY_ID in self.whole.column_names:
            message = f"{what} has a column `{ENTITY_ID}` already. Drop or rename it. To keep its IDs, pass `prior`."
            raise InputError(message, "column")
        names = self.whole.column_names
        self.linked = self.whole.select([position for position, name in enumerate(names) if name not in ignore])

    @cached_property
    def columns(self) -> dict[str, pa.ChunkedArray[Any]]:
        """Each column by its name. A name that comes more than once is numbered, as in the rules."""
        names = self.whole.column_names
        distinct = [
            f"{name}_{names[: position + 1].count(name)}" if names.count(name) > 1 else name
            for position, name in enumerate(names)
        ]
        return dict(zip(distinct, self.whole.columns, strict=True))


class FrameOutcome(Outcome, Generic[Frame]):
    """What `dedupe` or `match` found. The frame is the source `records`, and a register the source `register`."""

    def __init__(self, native: _native.Outcome, rules: str, inputs: list[_Input]) -> None:
        super().__init__(native)
        self.rules = rules
        """The text of the rule file. Edit it, and pass it back as `rules`."""
        self._inputs = inputs
        self._entity = self.summary["entities"][0]["name"]
        self._ids = [native.ids_of_rows(self._entity, each.source, each.linked) for each in inputs]
        # A frame may be changed in place later, so the results are made now.
        self._frames = [
            with_column(each.given, ENTITY_ID, ids[ENTITY_ID]) for each, ids in zip(inputs, self._ids, strict=True)
        ]

    @property
    def frame(self) -> Frame:
        """The frame as it was given, with a column `entity_id`. Rows that have one ID are one thing."""
        return cast(Frame, self._frames[0])

    @property
    def register(self) -> Any:  # noqa: ANN401
        """The register of a `match`, with a column `entity_id`. A row of the frame has the ID of its match."""
        if len(self._frames) == 1:
            raise AttributeError("only the outcome of `match` has a register")
        return self._frames[1]

    @property
    def records(self) -> list[str | None]:
        """The name of each row of the frame, such as `records:7`, as tables and decisions have it."""
        return self._names.slice(0, len(self._inputs[0].whole)).to_pylist()

    @cached_property
    def _names(self) -> pa.Array[Any]:
        """The names of the frame's rows, and then those of the register's."""
        names = []
        for each, ids in zip(self._inputs, self._ids, strict=True):
            names += [record_id and f"{each.source}:{record_id}" for record_id in ids["record_id"].to_pylist()]
        return pa.array(names, pa.string())

    def pairs(self, table: str = "links") -> Table:
        """The pairs of the table `links` or `review`, with the columns of both rows side by side.

        A column `name` of the input becomes `name_a` and `name_b`.
        """
        if table not in ("links", "review"):
            raise InputError(f"`{table}` is no table of pairs. Use `links` or `review`.")
        pairs = self[table].to_arrow().drop_columns("entity")
        rows = {side: pc.index_in(pairs[side].cast(pa.string()), value_set=self._names) for side in "ab"}
        for name in dict.fromkeys(name for each in self._inputs for name in each.columns):
            column = self._stacked(name)
            for side in "ab":
                pairs = pairs.append_column(f"{name}_{side}", column.take(rows[side]))
        return Table(pairs)

    def _stacked(self, name: str) -> pa.ChunkedArray[Any]:
        """A column of the frame above that of the register. It is text if their types differ."""
        parts = [each.columns.get(name) for each in self._inputs]
        kinds = {part.type for part in parts if part is not None}
        kind = kinds.pop() if len(kinds) == 1 else None
        chunks: list[pa.Array[Any]] = []
        for each, part in zip(self._inputs, parts, strict=True):
            if part is None:
                chunks.append(pa.nulls(len(each.whole), kind))
            else:
                chunks += [text_column(part)] if kind is None else part.chunks
        return pa.chunked_array(chunks, kind)

    def evaluate(self, labels: Iterable[object] | TableLike | str | PathLike[str]) -> Evaluations:
        """Precision and recall against true labels: a column's name, or one label for each row of the frame.

        After `dedupe`, the rows of one thing have one label, and a row without one is left out. After `match`, a
        label is the id of the register's row, and a row without one has no match. A table or a file is read as by
        `Outcome.evaluate`.
        """
        whole = self._inputs[0].whole
        if isinstance(labels, str) and labels in whole.column_names:
            self._warn_if_linked_on(labels)
            return super().evaluate(self._truth(whole[labels]))
        if isinstance(labels, str) and not os.path.exists(labels) and "://" not in labels:
            raise InputError(f"`{labels}` is neither a column of the frame nor a file.", "not_found")
        if isinstance(labels, str | PathLike):
            return super().evaluate(labels)
        if is_frame(labels) or not isinstance(labels, Iterable):
            return super().evaluate(self._for_own_source(to_arrow(cast(TableLike, labels), "`labels`")))
        self._warn_if_linked_on(getattr(labels, "name", None))
        return super().evaluate(self._truth(aligned(labels, self.frame)))

    def _warn_if_linked_on(self, column: object) -> None:
        if column in self._inputs[0].linked.column_names:
            message = f"the rows were linked with `{column}` among their columns, so these figures may flatter. "
            warnings.warn(f"{message}Link them again with ignore={column!r}.", stacklevel=3)

    def _for_own_source(self, truth: pa.Table) -> pa.Table:
        """A truth of one source is about the frame, whatever it calls that."""
        if "source" in truth.column_names:
            if len(truth["source"].unique()) > 1:
                return truth
            truth = truth.drop_columns("source")
        return truth.append_column("source", pa.repeat(RECORDS, len(truth)))

    def _truth(self, labels: Iterable[object]) -> pa.Table:
        """The table of a truth, from a label for each row of the frame."""
        texts = [str(label).strip() for label in text_column(labels).to_pylist()]
        record_ids = self._ids[0]["record_id"].to_pylist()
        if len(texts) != len(record_ids):
            raise InputError(f"there are {len(texts)} labels for {len(record_ids)} rows. Give one for each row.")
        labelled = [(id, label) for id, label in zip(record_ids, texts, strict=True) if id]
        if len(self._inputs) == 1:
            rows = [(RECORDS, id, label) for id, label in labelled]
        else:
            register_ids = dict.fromkeys(id for id in self._ids[1]["record_id"].to_pylist() if id)
            unknown = next((label for label in texts if label and label not in register_ids), None)
            if unknown is not None:
                message = f"the label `{unknown}` is the id of no row of the register. Name its id column with `id`."
                raise InputError(message, "unknown_name")
            # A row without a match gets a label that no other has.
            rows = [(RECORDS, id, f"{REGISTER}:{label}" if label else f"{RECORDS}:{id}") for id, label in labelled]
            rows += [(REGISTER, id, f"{REGISTER}:{id}") for id in register_ids]
        columns = [pa.array([row[position] for row in rows], pa.string()) for position in range(3)]
        return pa.table(columns, names=["source", "record_id", self._entity])


def _rules_of(prior: _Prior) -> str | None:
    if isinstance(prior, FrameOutcome):
        return prior.rules
    return _native.Linker.saved_rules(prior) if isinstance(prior, str | PathLike) else None


def _check_unchanged(prior_rules: str, id: list[str], entity: str | None) -> None:
    """Refuses an `id` or an `entity` that the prior's rules would pass over."""
    settings = tomllib.loads(prior_rules)
    used = [column for source in settings.get("sources", {}).values() for column in as_list(source.get("id", ()))]
    if (id and set(id) != set(used)) or (entity and entity not in settings.get("entities", {})):
        raise InputError("the rules of `prior` have another `id` or `entity`. Edit them, and pass them as `rules`.")


def _link(
    frames: dict[str, TableLike],
    id: Columns,
    entity: str | None,
    ignore: Columns,
    rules: str | None,
    prior: _Prior,
    decisions: Iterable[Decision],
    force: bool,
) -> FrameOutcome[Any]:
    ignored = as_list(ignore)
    arguments = {RECORDS: "`frame`", REGISTER: "`register`"}
    inputs = [_Input(source, frame, arguments[source], ignored) for source, frame in frames.items()]
    for name in ignored:
        if not any(name in each.whole.column_names for each in inputs):
            raise InputError(f"there is no column `{name}` to ignore.", "column")

    if rules is not None and (id or entity):
        raise InputError("`id` and `entity` are for drafting rules. With `rules`, set them in that text.")
    # Rules that were drafted anew might read other columns, and so change IDs for no reason.
    if rules is None and (rules := _rules_of(prior)) is not None:
        _check_unchanged(rules, as_list(id), entity)
    if rules is None:
        most_trusted_first = [(each.source, each.source == REGISTER, each.linked) for each in reversed(inputs)]
        rules = _native.draft(most_trusted_first, entity or "entity", as_list(id))

    sources = {each.source: each.linked for each in inputs}
    decisions = [Decision(*decision) for decision in decisions]
    outcome = Linker(rules).link(sources, prior, decisions=decisions, force=force)
    if not outcome.summary["entities"]:
        raise InputError("the rules have no entity, so no row gets an ID. Add one under [entities].")
    linked = FrameOutcome[Any](outcome._native, rules, inputs)
    _check_decided(linked, decisions)
    return linked


def _check_decided(outcome: FrameOutcome[Any], decisions: list[Decision]) -> None:
    """Refuses a decision that would wait for a row that is not there, since its name is probably wrong."""
    decided = [name for each in decisions if each.verdict != "undo" for name in (each.a, each.b)]
    names = set(outcome._names.to_pylist()) if decided else set()
    for name in decided:
        if name not in names and f"{RECORDS}:{name}" not in names:
            message = f"a decision names `{name}`, which is no row. Take the names from an outcome's `records`."
            raise InputError(message, "unknown_name")


def dedupe(
    frame: Frame,
    *,
    id: Columns = (),
    entity: str | None = None,
    ignore: Columns = (),
    rules: str | None = None,
    prior: _Prior = None,
    decisions: Iterable[Decision] = (),
    force: bool = False,
) -> FrameOutcome[Frame]:
    """Finds the rows of a frame that are one thing, by rules that it drafts as `idemlink init` does.

    `id` names the columns that identify a row, `entity` says what a cluster is, such as `household`, and `ignore`
    lists columns that must not count. `prior` is an earlier outcome or its saved file. Its IDs are kept, and so are
    its rules, unless `rules` has others.
    """
    return _link({RECORDS: frame}, id, entity, ignore, rules, prior, decisions, force)


def match(
    frame: Frame,
    register: TableLike,
    *,
    id: Columns = (),
    entity: str | None = None,
    ignore: Columns = (),
    rules: str | None = None,
    prior: _Prior = None,
    decisions: Iterable[Decision] = (),
    force: bool = False,
) -> FrameOutcome[Frame]:
    """Finds each row's match in a register, whose own rows stay apart. The options are those of `dedupe`.

    `outcome["matches"]` has each match with its score and its runner-up.
    """
    return _link({RECORDS: frame, REGISTER: register}, id, entity, ignore, rules, prior, decisions, force)
