"""The arguments that the library functions share. Each takes one value or several."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from ladder.core.suite import Behaviour, Suite

Levels: TypeAlias = int | Sequence[int] | None
Names: TypeAlias = str | Sequence[str] | None
Paths: TypeAlias = Path | str | Sequence[Path | str]


def as_levels(levels: Levels) -> Sequence[int]:
    return [levels] if isinstance(levels, int) else levels or ()


def as_names(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def as_behaviours(suite: Suite, names: Names) -> list[Behaviour]:
    """Those named, each once. By default, all."""
    return [*map(suite.behaviour, dict.fromkeys(as_names(names)))] or [*suite.behaviours.values()]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
