"""Is one wording really better than another? Both play the same scenarios, on fresh trials.

A race cannot say: its scenarios were chosen for a failure, which may have been bad luck.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from attrs import define, frozen

from ladder.core import evidence
from ladder.core.results import Trial
from ladder.core.suite import LevelId
from ladder.features.tune.budget import BudgetedRuns, Purpose
from ladder.features.tune.scores import Score
from ladder.stats import head_to_head
from ladder.stats.head_to_head import Lead, Passed

_MOST_SCENARIOS = 3
"""One is enough to show a difference, and each that is added makes all of them cost more."""
_PASSED = {evidence.PASS: True, evidence.FAIL: False, evidence.UNKNOWN: False}


@frozen
class Duel:
    """One scenario, played as often on a candidate as on the wording before it."""

    scenario: str
    trials: int
    """Of each wording."""
    passed: int
    passed_before: int
    state: Literal["confirmed", "open", "dropped"]
    """Of the difference that the race saw. `open`: it is still there, and may be luck."""


@define
class Duels:
    """A series of tests. The chance that luck wins any of them is at most 5%."""

    runs: BudgetedRuns
    purpose: Purpose
    _lost: int = 0

    def mends(self, candidate: Score, before: Score, level: LevelId) -> tuple[Duel, ...]:
        leads = self._test(candidate, before, level)
        return tuple(_duel(id, each, each.rounds) for id, each in leads.items())

    def breaks(self, candidate: Score, before: Score, level: LevelId) -> tuple[Duel, ...]:
        leads = self._test(before, candidate, level)
        return tuple(_duel(id, e, [(b, a) for a, b in e.rounds]) for id, e in leads.items())

    def _test(self, favourite: Score, rival: Score, level: LevelId) -> dict[str, Lead]:
        def play(wanted: Mapping[str, int]) -> dict[str, Iterator[tuple[Passed, Passed]]]:
            ours, theirs = (
                self.runs.repeat(each.suite, level, wanted, self.purpose)
                for each in (favourite, rival)
            )
            return {id: zip(_passed(ours, id), _passed(theirs, id), strict=True) for id in wanted}

        leads = {id: Lead() for id in favourite.ahead_of(rival, level)[:_MOST_SCENARIOS]}
        # The tests get 1/2, 1/6, 1/12 and so on of the 5%, and those shares add up to 1.
        share = (self._lost + 1) * (self._lost + 2)
        head_to_head.confirm(leads, play, head_to_head.CONFIRMED_AT * share)
        self._lost += not any(each.state == "confirmed" for each in leads.values())
        return leads


def _passed(trials: Sequence[Trial], id: str) -> list[Passed]:
    own = (each for each in trials if each.scenario == id)
    return [_PASSED.get(evidence.marks_of([(each.outcome, each.cause)])) for each in own]


def _duel(id: str, lead: Lead, rounds: Sequence[tuple[bool, bool]]) -> Duel:
    passed, before = sum(now for now, _ in rounds), sum(was for _, was in rounds)
    return Duel(id, len(rounds), passed, before, lead.state)
