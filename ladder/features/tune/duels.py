"""Is one wording really better than another? Both play the same scenarios, on fresh trials.

A race cannot say: its scenarios were chosen for a failure, which may have been bad luck.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import define, frozen

from ladder.core import rules
from ladder.core.suite import LevelId
from ladder.features.run import series
from ladder.features.tune.budget import BudgetedRuns, Purpose
from ladder.features.tune.scores import Score
from ladder.stats import head_to_head
from ladder.stats.head_to_head import Lead, Passed, Play

_MOST_SCENARIOS = 3
"""One is enough to show a difference, and each that is added makes all of them cost more."""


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
        leads = self._test(candidate, before, level, candidate.ahead_of(before, level))
        return tuple(_duel(id, each, each.rounds) for id, each in leads.items())

    def breaks(self, candidate: Score, before: Score, level: LevelId) -> tuple[Duel, ...]:
        leads = self._test(before, candidate, level, candidate.fallen(before, level))
        return tuple(_duel(id, e, [(b, a) for a, b in e.rounds]) for id, e in leads.items())

    def _test(
        self, favourite: Score, rival: Score, level: LevelId, ids: Sequence[str]
    ) -> dict[str, Lead]:
        play = head_to_head.in_rounds(self._play(favourite, level), self._play(rival, level))
        leads = {id: Lead() for id in ids[:_MOST_SCENARIOS]}
        # The tests get 1/2, 1/6, 1/12 and so on of the 5%, and those shares add up to 1.
        share = (self._lost + 1) * (self._lost + 2)
        head_to_head.confirm(leads, play, head_to_head.CONFIRMED_AT * share)
        self._lost += not any(each.state == "confirmed" for each in leads.values())
        return leads

    def _play(self, score: Score, level: LevelId) -> Play[str]:
        def play(reps: Mapping[str, int]) -> dict[str, list[Passed]]:
            trials = rules.by_scenario(self.runs.repeat(score.suite, level, reps, self.purpose))
            return {id: [series.passed(each) for each in own] for id, own in trials.items()}

        return play


def _duel(id: str, lead: Lead, rounds: Sequence[tuple[bool, bool]]) -> Duel:
    passed, before = sum(now for now, _ in rounds), sum(was for _, was in rounds)
    return Duel(id, len(rounds), passed, before, lead.state)
