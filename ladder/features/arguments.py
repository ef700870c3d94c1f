"""The arguments that the library functions share. Each takes one value or several."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from ladder.core.suite import Suite

Levels: TypeAlias = int | Sequence[int] | None
Names: TypeAlias = str | Sequence[str] | None
Paths: TypeAlias = Path | str | Sequence[Path | str]


def as_levels(levels: Levels) -> Sequence[int]:
    return [levels] if isinstance(levels, int) else levels or ()


def as_names(names: Names) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))


def chosen_levels(suite: Suite, levels: Levels) -> list[int]:
    """From the lowest. Raises `LadderError` for one that the suite lacks."""
    return sorted({suite.level(number).number for number in as_levels(levels) or suite.levels})
