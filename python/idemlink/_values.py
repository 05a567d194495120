"""Python values as the text that a person would have put in a CSV file, spelt as a table's would be."""

import datetime
import decimal
import json
import numbers
import sys
from collections.abc import Iterable, Mapping

import pyarrow as pa

from . import _native


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def text(value: object) -> str:
    """Empty for None, NaN and the like. A whole number has no `.0`, and a date at midnight no time."""
    match value:
        case str():
            return value
        case pa.Scalar():
            return text(value.as_py())
        case _ if _is_missing(value):
            return ""
        case bool():
            return str(value).lower()
        case numbers.Integral():
            return str(value)
        case decimal.Decimal():
            return "" if value.is_nan() else _native.decimal_text(f"{value:f}")
        case numbers.Real() if type(value).__name__ == "float32":
            # By way of its text, as widening it would add digits.
            return _native.short_float_text(float(str(value)))
        case numbers.Real():
            return _native.float_text(float(value))
        case datetime.datetime():
            return _native.time_text(value.isoformat())
        case bytes():
            return _native.binary_text(value)
        case Iterable() if not isinstance(value, Mapping):
            return "; ".join(filter(None, map(text, value)))
        case _ if type(value).__name__ == "datetime64" and hasattr(value, "astype"):
            return text(value.astype("datetime64[us]").item())
        case _:
            return str(value)


def as_json(record: Mapping[str, object]) -> dict[str, object]:
    """A record with each value as text."""
    return {str(name): as_json(value) if isinstance(value, Mapping) else text(value) for name, value in record.items()}


def as_json_lines(records: Iterable[object]) -> list[str]:
    """Each record as a JSON object."""
    lines = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise TypeError(f"record {number} is a {type(record).__name__}. Pass each record as a dictionary.")
        if is_columns(record):
            raise TypeError(f"record {number} looks like a table's columns. Pass it through pyarrow.table() first.")
        lines.append(json.dumps(as_json(record)))
    return lines


def is_columns(record: Mapping[str, object]) -> bool:
    """Whether it is a table as a dictionary of columns. Taken for a record, all its rows would become one."""
    return bool(record) and all(_is_column(value) for value in record.values())


def _is_column(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | pa.Scalar)
