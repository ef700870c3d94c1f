"""The one report record. Every drawing of a run, of the ladder or of a regrade starts from it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from attrs import Factory, frozen

from ladder.core import rules
from ladder.core.results import Spend, Standing, Status
from ladder.core.suite import CriterionAction, Side
from ladder.core.verdict import Outcome

if TYPE_CHECKING:
    from ladder.core.results import Trial

EXIT_CODES: Mapping[Status, int] = {"pass": 0, "fail": 1, "inconclusive": 3}


@frozen
class ScenarioReport:
    id: str
    status: Status
    pass_: int = 0
    fail: int = 0
    unknown: int = 0
    not_applicable: int = 0
    skipped: int = 0
    pending: int = 0
    """Reps that have not run."""
    flaky: bool = False
    pinned: bool = False
    marks: str = ""
    """A character for each rep: see `MARKS`. Where there are many, like ones stand together."""
    failure: str = ""
    """This and the next three are of the rep that says most about what went wrong."""
    cause: str | None = None
    reason: str = ""
    step: int | None = None


MARKS: Mapping[Outcome | str | None, str] = {
    "pass": ".",
    "fail": "x",
    "unknown": "?",
    "not_applicable": "n",
    "skipped": "-",
    None: "_",
}


def mark(trial: "Trial") -> str:
    return MARKS["skipped" if trial.skipped else trial.outcome]


@frozen
class CriterionReport:
    name: str
    action: CriterionAction
    pass_: int
    fail: int
    unknown: int
    not_applicable: int
    denominator: int
    """The trials on which it was decided: passes and failures."""


@frozen
class Result:
    """A result that is known from the history or the ledger."""

    status: Status
    sides: Mapping[Side, tuple[int, int]]
    failed: tuple[str, ...]
    at: str
    kind: str = ""


@frozen
class ReserveReport:
    """One tier's reserve beside its run-set, for one level on the current wording."""

    tier: str
    level: int
    reserve: Result
    """The first decided attempt."""
    run_set: Result | None
    only_on_reserve: tuple[str, ...]
    """What failed on a side whose run-set had no failure."""
    later: tuple[Result, ...]


@frozen
class Flip:
    run: int
    tier: str
    scenario: str
    rep: int
    trial: int
    before: Outcome | None
    after: Outcome | None
    reason: str


@frozen
class LevelReport:
    """One level on one tier."""

    tier: str
    level: int
    name: str
    status: Standing
    result: Status | None = None
    """Of the one run that is reported, where `status` also knows the streak."""
    run: int | None = None
    passes: int = 0
    needed: int = 0
    """Passes in a row, and how many make it clear."""
    sides: Mapping[Side, tuple[int, int]] = Factory(dict)
    """Scenarios passed, and all of them."""
    stopped_early: bool = False
    """It was decided with scenarios left unplayed, so it has no rate."""
    model: str | None = None
    moved: tuple[str, ...] = ()
    holds: tuple[str, ...] = ()
    was: Status | None = None
    """In a regrade, the result under the run's own checker."""
    scenarios: tuple[ScenarioReport, ...] = ()
    criteria: tuple[CriterionReport, ...] = ()


@frozen(repr=False)
class Report:
    behaviour: str
    wording: str
    run: int | None
    levels: tuple[LevelReport, ...]
    """What was asked about, in detail."""
    ladder: tuple[LevelReport, ...] = ()
    """Every level of the tiers in view, without scenarios."""
    rungs: Mapping[str, int | None] = Factory(dict)
    reserve: tuple[ReserveReport, ...] = ()
    flips: tuple[Flip, ...] = ()
    uncounted: str = ""
    spend: Spend | None = None
    notices: tuple[str, ...] = ()
    next: str = ""

    @property
    def clear(self) -> bool:
        return bool(self.levels) and all(level.status == "clear" for level in self.levels)

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def exit_code(self) -> int:
        """0 if every level passed, 1 if any failed, or else 3."""
        as_status: dict[str, Status] = {"clear": "pass", "pass": "pass", "fail": "fail"}
        statuses = (as_status.get(level.status, "inconclusive") for level in self.levels)
        return EXIT_CODES[rules.worst(statuses)]

    def __repr__(self) -> str:
        import click

        from ladder.features.status.text import render

        return click.unstyle(render(self))
