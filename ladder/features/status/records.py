"""The parts of a report: its levels, their scenarios and criteria, the reserve and any flips."""

from collections.abc import Mapping
from typing import Literal, Self

from attrs import Factory, frozen

from ladder.core.results import Cell, CellKey, LadderStatus, LevelResult, Sides, Status, Trial
from ladder.core.suite import CriterionAction, LevelId, Suite
from ladder.core.verdict import Outcome

MOST_REPS_IN_ORDER = 10
"""Beyond this a report gives a scenario's counts, and not each rep in turn."""


@frozen
class ScenarioReport:
    id: str
    status: Status | Literal["stale"]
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
    score: int | None = None
    """From all its trials that stand. None in a run that is not of today's set-up."""
    settled: bool = False


MARKS: Mapping[Outcome | str | None, str] = {
    "pass": ".",
    "fail": "x",
    "unknown": "?",
    "not_applicable": "n",
    "skipped": "-",
    None: "_",
}


def mark(trial: Trial) -> str:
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
class ReserveReport:
    """One tier's reserve beside its run-set, for one level on the current wording."""

    tier: str
    level: int
    reserve: LevelResult
    """The worst attempt, as today's checker grades it."""
    run_set: LevelResult | None
    only_on_reserve: tuple[str, ...]
    """What failed on a side whose run-set had no failure."""
    later: tuple[LevelResult, ...]
    """The other attempts and gradings."""
    note: str = ""
    behaviour: str = ""


@frozen
class Routed:
    """How many trials of the prompts that are one skill's went to a skill."""

    tier: str
    expected: str
    used: str | None
    trials: int


@frozen
class Split:
    """The scenarios of one level, on one tier, that have one value in their data."""

    tier: str
    behaviour: str
    level: int
    value: str | None
    changed: bool
    """They have been rewritten or removed since the run, so their value is not known."""
    sides: Sides
    pass_: int
    fail: int
    inconclusive: int
    stale: int
    scenarios: tuple[str, ...]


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
class Played:
    """The part of one stored run that a level's report rests on."""

    run: int
    cell: Cell
    scenarios: frozenset[str]


@frozen
class Stale:
    """The scenarios of one tier whose trials do not stand, and what it takes to run them."""

    tier: str
    scenarios: int
    changed: tuple[str, ...]
    """Such as `checker`, or a part of the wording such as `skill billing`."""
    trials: int
    cost: float | None


@frozen
class LevelReport:
    """One level of one behaviour on one tier."""

    tier: str
    behaviour: str
    """Its name."""
    level: int
    name: str
    status: LadderStatus
    _id: LevelId
    result: Status | None = None
    """Of the one run that is reported, where `status` also knows the other runs."""
    run: int | None = None
    settled: int | None = None
    """How many of its scenarios are. None for a run that the ladder does not rest on."""
    stale: int = 0
    total: int = 0
    given_up: int = 0
    """How many have a score so low that `--until-clear` no longer plays them."""
    sides: Sides = Factory(dict)
    stopped_early: bool = False
    """It was decided with scenarios left unplayed, so it has no rate."""
    model: str | None = None
    moved: tuple[str, ...] = ()
    """What has changed since its stale scenarios were run."""
    holds: tuple[str, ...] = ()
    """Why it cannot be clear yet, whatever its scores."""
    held: bool = False
    """Nothing else keeps it from being clear."""
    was: Status | None = None
    """In a regrade, the result under the run's own checker."""
    scenarios: tuple[ScenarioReport, ...] = ()
    criteria: tuple[CriterionReport, ...] = ()
    _played: tuple[Played, ...] = ()

    @classmethod
    def of(cls, suite: Suite, key: CellKey, status: LadderStatus) -> Self:
        tier, level = key
        name = suite.level(level).name if suite.has(level) else ""
        return cls(tier, suite.name_of(level.behaviour), level.number, name, status, level)

    @property
    def level_id(self) -> LevelId:
        return self._id

    @property
    def played(self) -> tuple[Played, ...]:
        """The stored runs that hold the trials behind it, oldest first. A clone has none."""
        return self._played

    @property
    def key(self) -> CellKey:
        return self.tier, self._id
