"""What a run found."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from typing import NoReturn, cast

import pyarrow as pa

from . import _native
from ._tables import Table, TableLike, to_arrow
from ._values import text
from .results import Evaluations, Summary

_WEIGHTS: dict[str, pa.DataType] = {
    "entity": pa.string(),
    "field": pa.string(),
    "level": pa.string(),
    "weight": pa.float64(),
    "share": pa.float64(),
}


def unknown_table(name: str, names: Iterable[str]) -> KeyError:
    needs = {
        "links": "the rules need `links = true` under [job]",
        "matches": "the rules need `reference = true` on a source",
        "review": "the rules need an entity. On Spark, they must not read `nearest`, and `probability` needs `models`",
    }
    advice = f". For that one, {needs[name]}" if name in needs else ""
    return KeyError(f"there is no table `{name}`; the tables are {', '.join(names)}{advice}")


class Outcome:
    """All that a run found. `outcome["household"]` is the table that the output folder has under that name.

    A notebook shows its figures and charts.
    """

    def __init__(self, native: _native.Outcome) -> None:
        self._native = native

    @cached_property
    def summary(self) -> Summary:
        """The run's figures, as `summary.json` has them."""
        return cast(Summary, json.loads(self._native.summary()))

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

    def evaluate(self, labels: TableLike | str | PathLike[str]) -> Evaluations:
        """Precision and recall against a truth, as `idemlink evaluate --json` has them.

        The table or file has `source`, `record_id`, and a column of labels that is named after the entity.
        """
        if isinstance(labels, str | PathLike):
            return {"entities": json.loads(self._native.evaluate_file(labels))}
        return {"entities": json.loads(self._native.evaluate_table(to_arrow(labels, "`labels`")))}

    def weights(self) -> Table:
        """Each model's match weight, in bits, for each `level` at which a `field` can agree.

        `share` is how often the records of one thing are at that level other than by chance. Rules without a model
        have no weights.
        """
        rows = []
        for entity in self.summary["entities"]:
            for field in entity["model"]["fields"] if "model" in entity else []:
                place = {"entity": entity["name"], "field": field["name"]}
                rows += [{**place, "level": level["name"], **level} for level in field["levels"]]
        return Table(pa.Table.from_pylist(rows, pa.schema(_WEIGHTS)))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a file to pass as a later `prior`. It holds the records' values, so only its owner can read it."""
        self._native.save(path)

    def __reduce__(self) -> NoReturn:
        raise TypeError("an outcome cannot be pickled or copied. Pass on its tables, or `save` it to a file.")

    def _repr_html_(self) -> str:
        return self._native.html()

    def __repr__(self) -> str:
        return f"<idemlink.Outcome of run {self.summary['run']}: {', '.join(self.keys())}>"
