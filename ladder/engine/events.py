"""Progress, as it leaves a run."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

from attrs import Factory, frozen

from ladder.core.results import Trial


@frozen
class Started:
    """More trials were planned."""

    run: int
    trials: int
    accounts: Mapping[str, str] = Factory(dict)
    """Which login pays for each tier that the run uses, judges included, where that is known."""


@frozen
class Finished:
    trial: Trial
    cost: float | None
    """Of all that this command has run so far."""
    partial: bool = False
    """Some of that has no known cost, which `cost` leaves out."""


@frozen
class Skipped:
    trials: int


Progress: TypeAlias = Started | Finished | Skipped
Listener: TypeAlias = Callable[[Progress], None]
