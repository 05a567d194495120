"""The commands that need no rule file."""

from __future__ import annotations

import json
from collections.abc import Iterable
from os import PathLike
from typing import Any, TypeAlias, cast

from . import _native
from ._frames import Columns, as_list
from ._tables import TableLike, to_arrow
from .results import Draft, Profile, Reshaped

_Path: TypeAlias = "str | PathLike[str]"


def _paths(files: _Path | Iterable[_Path]) -> list[_Path]:
    return [files] if isinstance(files, str | PathLike) else list(files)


def init(
    files: _Path | Iterable[_Path],
    rules: _Path = "rules.toml",
    *,
    reference: _Path | Iterable[_Path] = (),
    id: Columns = (),
    entity: str = "entity",
    sheet: str | None = None,
) -> Draft:
    """Drafts a rule file for some files, as `idemlink init` does. The file `rules` must not exist yet."""
    return cast(Draft, json.loads(_native.init(rules, _paths(files), _paths(reference), as_list(id), entity, sheet)))


def profile(table: TableLike | _Path, *, sheet: str | None = None, to: _Path | None = None) -> Profile:
    """Says what each column of a table or a file holds. With `to`, it writes a data dictionary to fill in."""
    if isinstance(table, str | PathLike):
        return cast(Profile, json.loads(_native.profile_file(table, sheet, to)))
    return cast(Profile, json.loads(_native.profile_table(to_arrow(table, "`table`"), to)))


def reshape(
    file: _Path,
    to: _Path,
    *,
    keep: Columns,
    table: str | None = None,
    drop_empty: bool = False,
    name_column: str = "column",
    value_column: str = "value",
    sheet: str | None = None,
    encoding: str | None = None,
) -> Reshaped:
    """Writes a wide table as a long one, as `idemlink reshape` does. With `table`, `to` is a PostgreSQL URL."""
    columns = [name_column, value_column]
    wide_rows, long_rows = _native.reshape((file, sheet, encoding), (to, table), as_list(keep), columns, drop_empty)
    return {"wide_rows": wide_rows, "long_rows": long_rows}


def schema() -> dict[str, Any]:
    """The JSON Schema of a rule file."""
    return dict(json.loads(_native.SCHEMA))
