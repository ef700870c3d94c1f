"""What `compare` returns."""

from typing import Literal, TypeAlias

from attrs import frozen

from ladder.core.fields import Json
from ladder.core.suite import Side
from ladder.features import brief
from ladder.features.findings import Finding, LevelName, briefly
from ladder.features.per_trial import PerTrial
from ladder.stats.intervals import Direction

Conclusion: TypeAlias = Direction | Literal["unreadable"]


@frozen
class Difference:
    """The candidate minus the baseline, in shares. The numbers are None if there is no rate."""

    tier: str | None
    level: LevelName
    side: Side | None
    criterion: str | None
    """None for the trial's own outcome."""
    pairs: int = 0
    base: float | None = None
    candidate: float | None = None
    delta: float | None = None
    low: float | None = None
    high: float | None = None
    direction: Direction = "no_change"
    """It, `readable` and `reasons` are of the interval, which speaks for other scenarios."""
    readable: bool = False
    reasons: tuple[str, ...] = ()
    """Why it is not readable."""
    smallest_effect: float | None = None
    pairs_needed: int = 0
    gained: tuple[str, ...] = ()
    """The scenarios whose majority went from fail to pass."""
    lost: tuple[str, ...] = ()
    behaviour: str | None = None
    on_these_scenarios: Direction | None = None
    """What the exact test on the trials says, if it can say anything."""
    p_value: float | None = None
    """That test's, with Holm's correction."""
    conclusion: Conclusion | None = "unreadable"
    """On these scenarios. None if there is nothing to test: both arms have the very same trials,
    or a criterion applied to no scenario in both."""
    doubts: tuple[str, ...] = ()
    """Why the conclusion is `unreadable`."""
    now_unknown: tuple[str, ...] = ()
    """The scenarios that passed, and that unknown trials now leave undecided."""

    @property
    def moved(self) -> bool:
        return self.conclusion in ("worse", "better")


@frozen
class Place:
    behaviour: str | None
    tier: str | None
    level: LevelName


@frozen
class BehaviourConclusion:
    behaviour: str | None
    conclusion: Conclusion


@frozen
class Broken:
    """A scenario that no longer passes, and a stored run of the candidate that shows why."""

    scenario: str
    tier: str
    run: int


@frozen
class Comparison:
    base: str
    candidate: str
    conclusion: Conclusion
    """The worst of the differences: worse, then unreadable, then better, then no change."""
    differences: tuple[Difference, ...]
    findings: tuple[Finding, ...]
    behaviours: tuple[BehaviourConclusion, ...] = ()
    """From the worst, as the differences are."""
    many: bool = False
    """Whether there are behaviours to tell apart."""
    status_fell: tuple[Place, ...] = ()
    """The levels that passed on the baseline and fail on the candidate, by chance or not."""
    base_per_trial: PerTrial = PerTrial()
    candidate_per_trial: PerTrial = PerTrial()
    diff: str | None = None
    """Of the wording. None for files, and where an arm has no one text that can be found."""
    _broken: Broken | None = None

    @property
    def broken(self) -> Broken | None:
        return self._broken

    @property
    def exit_code(self) -> int:
        return {"worse": 1, "unreadable": 3}.get(self.conclusion, 0)

    def brief(self) -> Json:
        keys = (
            "behaviour",
            "tier",
            "level",
            "side",
            "criterion",
            "conclusion",
            "base",
            "candidate",
        )
        differences = [
            {key: getattr(each, key) for key in (*keys, "lost", "gained", "doubts")}
            for each in self.differences
            if each.conclusion not in (None, "no_change")
        ]
        return {
            "conclusion": self.conclusion,
            **brief.first("differences", differences),
            **brief.first("status_fell", self.status_fell),
            **briefly(self.findings),
        }
