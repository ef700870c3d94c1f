"""A check's answer, and the four-valued logic that combines answers."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from attrs import frozen

from ladder.core.transcript import Cause, Unknown

Outcome: TypeAlias = Literal["pass", "fail", "not_applicable", "unknown"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
Moment: TypeAlias = tuple[int, int]
"""A step's number, and the place of an action within it, as in `cat a && rm b`."""


@frozen
class Verdict:
    outcome: Outcome
    reason: str = ""
    steps: tuple[int, ...] = ()
    """The steps that decided the outcome, numbered from 1."""
    cause: Cause | None = None
    """Why the outcome is unknown."""
    intent: Outcome | None = None
    """What the outcome would be if blocked and failed attempts had worked. None if the same."""
    at: Moment | None = None
    """When the check first passed. `before` compares these."""
    tried_at: Moment | None = None
    """When the check would first have passed if blocked and failed attempts had worked."""

    @classmethod
    def of(cls, passed: bool, reason: str, steps: tuple[int, ...] = ()) -> "Verdict":
        return cls("pass" if passed else "fail", reason, steps)

    @classmethod
    def unknown(cls, why: Unknown) -> "Verdict":
        return cls("unknown", str(why), cause=why.cause)

    @property
    def attempted(self) -> Outcome:
        return self.intent or self.outcome


def _strongest(outcomes: Iterable[Outcome], order: tuple[Outcome, ...]) -> Outcome:
    seen = set(outcomes)
    return next((outcome for outcome in order if outcome in seen), "not_applicable")


def every(outcomes: Iterable[Outcome]) -> Outcome:
    return _strongest(outcomes, ("fail", "unknown", "pass"))


def some(outcomes: Iterable[Outcome]) -> Outcome:
    return _strongest(outcomes, ("pass", "unknown", "fail"))


def opposite(outcome: Outcome) -> Outcome:
    if outcome == "pass":
        return "fail"
    return "pass" if outcome == "fail" else outcome
