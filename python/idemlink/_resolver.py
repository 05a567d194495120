"""Lookups in a job's last run."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, cast, overload

import pyarrow as pa

from . import _native
from ._forks import store_users
from ._tables import Table, TableLike, is_row, is_table, to_arrow
from ._values import as_json, as_json_lines, is_columns
from .results import Answer

if TYPE_CHECKING:
    import pandas
    import polars


class Answers(Sequence[Answer]):
    """An answer for each record, in their order.

    As a table, it has the columns `ENTITY_id`, `ENTITY_is_new`, `ENTITY_rule`, `ENTITY_score` and `ENTITY_match`.
    """

    def __init__(self, native: _native.Answers, index: pandas.Index | None = None) -> None:
        self._native = native
        self._index = index

    def __len__(self) -> int:
        return len(self._native)

    @overload
    def __getitem__(self, position: int) -> Answer: ...

    @overload
    def __getitem__(self, position: slice) -> list[Answer]: ...

    def __getitem__(self, position: int | slice) -> Answer | list[Answer]:
        positions = range(len(self))
        if isinstance(position, slice):
            return [self[each] for each in positions[position]]
        return cast(Answer, json.loads(self._native.json(positions[position]) or ""))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def to_arrow(self) -> pa.Table:
        return self._native.table()

    def to_pandas(self) -> pandas.DataFrame:
        """The table, with the index of the frame that was looked up."""
        frame = Table(self.to_arrow()).to_pandas()
        return frame if self._index is None else frame.set_axis(self._index)

    def to_polars(self) -> polars.DataFrame:
        return Table(self.to_arrow()).to_polars()

    def __repr__(self) -> str:
        return f"<idemlink.Answers for {len(self)} records>"


class Resolver:
    """Answers lookups. Any number of threads may ask at once, and it picks up newer runs by itself."""

    def __init__(self, native: _native.Resolver) -> None:
        self._native = native
        store_users.add(self)

    def lookup(self, record: Mapping[str, object], source: str | None = None) -> Answer:
        """What the next run would do with one record, as `idemlink lookup` answers. Nothing is stored."""
        if not is_row(record) and (is_table(record) or not isinstance(record, Mapping) or is_columns(record)):
            raise TypeError("`lookup` takes one record, as a dictionary. Pass a table or a list to `lookup_many`.")
        named = {} if source is None else {"source": source}
        return cast(Answer, json.loads(self._native.lookup(json.dumps(as_json(record) | named))))

    def lookup_many(self, records: TableLike | Iterable[Mapping[str, object]], source: str | None = None) -> Answers:
        """Gives each row of a table, or each dictionary, the answer that `lookup` would, but far more quickly."""
        if is_table(records):
            native = self._native.lookup_table(to_arrow(records, "`records`"), source)
            pandas = sys.modules.get("pandas")
            return Answers(native, records.index if pandas and isinstance(records, pandas.DataFrame) else None)
        if isinstance(records, Mapping) or not isinstance(records, Iterable):
            raise TypeError(f"`records` is a {type(records).__name__}. Pass a table, or a list of dictionaries.")
        return Answers(self._native.lookup_records(as_json_lines(records), source))

    @property
    def run(self) -> int:
        """The run that answers come from."""
        return self._native.run()

    def refresh(self) -> bool:
        """Catches up with the store now, and returns whether anything was new."""
        return self._native.refresh()
