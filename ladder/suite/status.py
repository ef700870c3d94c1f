"""Where each level stands on each tier today, from the committed files alone."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import evolve, frozen

from ladder.core import rules
from ladder.core.results import HistoryLine
from ladder.core.suite import Suite
from ladder.suite.calibrations import blockers
from ladder.suite.fingerprint import fingerprints


@frozen
class LevelStatus:
    streak: rules.Streak
    blockers: tuple[str, ...] = ()
    """Why the level cannot be clear, whatever its streak: a judge that is not calibrated."""

    @property
    def clear(self) -> bool:
        return self.streak.status == "clear"

    @property
    def current(self) -> HistoryLine | None:
        """The run that the status rests on, if today's set-up has had one."""
        return None if self.streak.status == "stale" else self.streak.entry


LevelStatuses: TypeAlias = Mapping[tuple[str, int], LevelStatus]
"""By tier and level."""


def level_statuses(suite: Suite, history: Sequence[HistoryLine]) -> LevelStatuses:
    statuses = {}
    for number, level in suite.levels.items():
        prints, blocked = fingerprints(suite, number), tuple(blockers(suite, number))
        for tier in suite.tiers:
            entries = [
                each
                for each in history
                if each.level == number
                and suite.may_be(tier, each.tier)
                and (each.tier == tier or each.fingerprint == prints[tier])
            ]
            streak = rules.streak(entries, prints[tier], level.clear_after)
            if blocked and streak.status == "clear":
                streak = evolve(streak, status="pass")
            statuses[tier, number] = LevelStatus(streak, blocked)
    return statuses
