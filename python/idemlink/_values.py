"""A Python value as the text that a person would have put in a CSV file."""

import datetime
import decimal
import math
import numbers
import sys
from collections.abc import Iterable, Mapping

import pyarrow as pa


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
            return "" if value.is_nan() else f"{value.normalize(decimal.Context(prec=decimal.MAX_PREC)):f}"
        case numbers.Real():
            # By way of its text, as widening a float32 would add digits.
            number = float(value) if isinstance(value, numbers.Rational) else float(str(value))
            if math.isnan(number):
                return ""
            # Its last digits are lost, and an exponent keeps it from passing for a code or a phone.
            if abs(number) > 2 ** (24 if type(value).__name__ == "float32" else 53):
                return f"{number:.14E}"
            return str(int(number)) if number.is_integer() else f"{decimal.Decimal(f'{number:.15g}'):f}"
        case datetime.datetime():
            return str(value.date() if value.time() == datetime.time() else value.replace(tzinfo=None))
        case bytes():
            return value.decode(errors="backslashreplace")
        case Iterable() if not isinstance(value, Mapping):
            return "; ".join(filter(None, map(text, value)))
        case _ if type(value).__name__ == "datetime64" and hasattr(value, "astype"):
            return text(value.astype("datetime64[us]").item())
        case _:
            return str(value)
