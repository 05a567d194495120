"""Tables in and out, through Arrow."""

from __future__ import annotations

import html
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard, TypeVar, cast

import pyarrow as pa

from ._values import text
from .errors import InputError

if TYPE_CHECKING:
    import pandas
    import polars


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...  # noqa: ANN401


TableLike: TypeAlias = "pandas.DataFrame | polars.DataFrame | pa.Table | pa.RecordBatch | ArrowStream"
"""A pandas, Polars or PyArrow table, or anything else that gives an Arrow stream."""

Frame = TypeVar("Frame", bound=TableLike)

_ROWS_SHOWN = 10


class Table:
    """A table of a run's output. Counts are integers, and an empty cell is null."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def to_arrow(self) -> pa.Table:
        return self._table

    def to_pandas(self) -> pandas.DataFrame:
        return self._table.to_pandas()

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self._table)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        stream: ArrowStream = self._table
        return stream.__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"<idemlink.Table of {len(self)} rows: {', '.join(self._table.column_names)}>"

    def _repr_html_(self) -> str:
        columns = [column.to_pylist() for column in self._table.slice(0, _ROWS_SHOWN).columns]
        rows = "".join(_html_row("td", row) for row in zip(*columns, strict=True))
        head = _html_row("th", self._table.column_names)
        count = f"<p>Rows: {len(self):,}</p>"
        return f"<table><thead>{head}</thead><tbody>{rows}</tbody></table>{count}"


def _html_row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{html.escape(text(cell))}</{tag}>" for cell in cells) + "</tr>"


def text_column(column: Iterable[object]) -> pa.Array[Any]:
    """Spells each value by itself, for a column that Arrow has no fitting type for."""
    return pa.array([text(value) for value in column], pa.large_string())


def _pandas_column(column: pandas.Series[Any]) -> pa.Array[Any]:
    # A spreadsheet's column may mix numbers, dates and text, which Arrow would refuse or take for one type.
    if column.dtype == object and len(set(map(type, column.dropna()))) > 1:
        return text_column(column)
    try:
        array = pa.Array.from_pandas(column)
    except (pa.ArrowException, OverflowError):
        return text_column(column)
    # An extension type, such as a period, would reach the engine as only the number behind it.
    kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
    return text_column(column) if isinstance(kind, pa.BaseExtensionType) else array


def _from_pandas(frame: pandas.DataFrame) -> pa.Table:
    levels = [(name, frame.index.get_level_values(level)) for level, name in enumerate(frame.index.names)]
    named = [(name, values.to_series()) for name, values in levels if name is not None and name not in frame.columns]
    columns = [*named, *frame.items()]
    return pa.table([_pandas_column(column) for _, column in columns], names=[str(name) for name, _ in columns])


def _polars_column(column: polars.Series) -> pa.Array[Any]:
    # Arrow has no integers of 128 bits, and would get only the address of an object.
    if str(column.dtype) in ("Object", "Int128", "UInt128"):
        return text_column(column)
    return column.to_arrow()


def _from_polars(frame: polars.DataFrame) -> pa.Table:
    return pa.table([_polars_column(column) for column in frame], names=frame.columns)


def is_frame(value: object) -> bool:
    """Whether it is a table of pandas, Polars or PyArrow. Any other is a stream, which may be read only once."""
    frames = [module.DataFrame for name in ("pandas", "polars") if (module := sys.modules.get(name))]
    return isinstance(value, (pa.Table, pa.RecordBatch, *frames))


def is_table(value: object) -> TypeGuard[TableLike]:
    # Before version 2.2, pandas gives no Arrow stream.
    return is_frame(value) or hasattr(value, "__arrow_c_stream__")


def to_arrow(table: TableLike, what: str) -> pa.Table:
    """Converts any table to Arrow. `what` names it in errors."""
    pandas = sys.modules.get("pandas")
    polars = sys.modules.get("polars")
    try:
        if pandas is not None and isinstance(table, pandas.DataFrame):
            return _from_pandas(table)
        if polars is not None and isinstance(table, polars.DataFrame):
            return _from_polars(table)
    except UnicodeEncodeError as error:
        message = f"{what} has the broken text {error.object!r}. Read it again in its own encoding."
        raise InputError(message, "malformed") from None
    if polars is not None and isinstance(table, polars.LazyFrame):
        raise TypeError(f"{what} is a LazyFrame. Call its `collect()` first.")
    if hasattr(table, "to_frame"):
        raise TypeError(f"{what} is a single column. Call its `to_frame()` first.")
    if not hasattr(table, "__arrow_c_stream__"):
        raise TypeError(f"{what} is a {type(table).__name__}. Pass a pandas, Polars or PyArrow table.")
    return pa.RecordBatchReader.from_stream(table).read_all()


def is_row(value: object) -> bool:
    """Whether it is one row of a pandas frame. That is a record, though it is no Mapping and may give a stream."""
    return getattr(value, "ndim", None) == 1 and hasattr(value, "items")


def aligned(labels: Iterable[object], frame: object) -> Iterable[object]:
    """Puts a pandas column in the order of a frame's rows by its index, as pandas would."""
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(labels, pandas.Series) or not isinstance(frame, pandas.DataFrame):
        return labels
    if labels.index.equals(frame.index):
        return cast(Iterable[object], labels)
    if not (labels.index.is_unique and frame.index.isin(labels.index).all()):
        raise InputError("the labels have another index than the frame. To go by their order, pass their `tolist()`.")
    return cast(Iterable[object], labels.reindex(frame.index))


def with_column(table: Frame, name: str, column: pa.ChunkedArray[Any]) -> Frame:
    """A copy of a table with one more column. It is of pandas, Polars or PyArrow, and stays so."""
    pandas = sys.modules.get("pandas")
    polars = sys.modules.get("polars")
    extended: Any = table
    if pandas is not None and isinstance(table, pandas.DataFrame):
        extended = extended.copy(deep=False)
        extended[name] = column.to_pandas().array
    elif polars is not None and isinstance(table, polars.DataFrame):
        extended = extended.with_columns(polars.Series(name, column))
    elif isinstance(table, pa.RecordBatch):
        extended = extended.append_column(name, column.combine_chunks())
    else:
        extended = extended.append_column(name, column)
    return cast(Frame, extended)


def check_named(sources: object) -> None:
    if not isinstance(sources, Mapping):
        raise TypeError('each table needs the name of its source, as in: {"clinic": table}')


def named_tables(sources: Mapping[str, TableLike]) -> list[tuple[str, pa.Table]]:
    check_named(sources)
    return [(name, to_arrow(table, f"source `{name}`")) for name, table in sources.items()]
