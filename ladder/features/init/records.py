"""What `init` did."""

from pathlib import Path

from attrs import frozen

from ladder.features.importing.cases import SkippedCase
from ladder.features.importing.import_cases import Imported


@frozen
class NewSuite:
    root: Path
    skill: str | None
    written: tuple[str, ...]
    notes: tuple[str, ...]
    imported: Imported | None = None
    behaviours: tuple[str, ...] = ()
    """The `[behaviours.NAME]` tables that were added."""
    without_cases: tuple[str, ...] = ()
    """The behaviours, new or old, that have no pair."""
    unreadable: tuple[SkippedCase, ...] = ()
    """The skills that were left out."""
    existed: bool = False
    """Whether the folder was a suite already."""
    agent_skill: tuple[str, ...] = ()
    """Where ladder's skill for coding agents was written."""
    only_skill: bool = False
    """Nothing else was asked for."""
