"""Field types that the suite's loader validates, for use in agents and checks."""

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

INERT = {"inert": True}
"""Metadata of a field that cannot affect behaviour, and so stays out of the fingerprint."""
