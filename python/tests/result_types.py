"""Holds an answer to its type in `idemlink.results`, since Rust makes the one and Python declares the other."""

import types
import typing


def faults(value, kind, place="answer"):
    """Each place at which the value has a key too many or too few, or another type."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if typing.is_typeddict(kind) and isinstance(value, dict):
        declared = typing.get_type_hints(kind)
        marked = typing.get_type_hints(kind, include_extras=True)
        required = {key for key in declared if typing.get_origin(marked[key]) is not typing.NotRequired}
        odd_keys = [f"{place}.{key}" for key in (required - set(value)) | (set(value) - set(declared))]
        known = (key for key in value if key in declared)
        return odd_keys + [fault for key in known for fault in faults(value[key], declared[key], f"{place}.{key}")]
    if origin in (types.UnionType, typing.Union):
        return min((faults(value, choice, place) for choice in arguments), key=len)
    if origin is list and isinstance(value, list):
        return [fault for item in value for fault in faults(item, arguments[0], f"{place}[]")]
    if origin is dict and isinstance(value, dict):
        return [fault for item in value.values() for fault in faults(item, arguments[1], f"{place}[]")]
    fits = value in arguments if origin is typing.Literal else type(value) is kind
    return [] if fits else [f"{place} = {value!r}"]
