"""Field types that the suite's loader validates, for agents and checks, and JSON values."""

from collections.abc import Iterable
from typing import Any, NewType, TypeAlias

Count = NewType("Count", int)
"""A whole number, at least 1."""
Natural = NewType("Natural", int)
"""A whole number, at least 0."""
Share = NewType("Share", float)
"""Above 0 and at most 1."""
Seconds = NewType("Seconds", float)
"""Above 0."""
Text = NewType("Text", str)
"""Not blank."""
Pattern = NewType("Pattern", str)
"""A regular expression that compiles."""
Glob = NewType("Glob", str)
"""A path or glob inside the workspace."""
Function = NewType("Function", str)
"""`module:function`."""

Json: TypeAlias = Any


class Stated(str):
    """A setting that the user wrote out, though it is the default."""

    __slots__ = ()


INERT = {"inert": True}
"""Metadata of a field that cannot affect behaviour, and so stays out of the fingerprint."""


def value_at(value: Json, keys: Iterable[str]) -> Json:
    """Follow the keys of a dotted name, such as `lines.0.amount`. Raises `LookupError`."""
    try:
        for key in keys:
            value = value[int(key)] if isinstance(value, list) else value[key]
    except (TypeError, ValueError):
        raise LookupError(key) from None
    return value
