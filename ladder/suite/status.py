"""Where each level stands on each tier today, from the committed files alone."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import evolve, frozen

from ladder.core import rules
from ladder.core.results import CellKey, Fingerprint, HistoryLine
from ladder.core.suite import LevelId, Suite
from ladder.suite.calibrations import blockers
from ladder.suite.fingerprint import fingerprints, helper_tiers


@frozen
class LevelStatus:
    streak: rules.Streak
    blockers: tuple[str, ...] = ()
    """Why the level cannot be clear, whatever its streak: a judge that is not calibrated."""

    @property
    def clear(self) -> bool:
        return self.streak.status == "clear"

    def clear_on(self, fingerprint: Fingerprint) -> bool:
        """Whether it is clear by runs with this very server and shell."""
        return self.clear and self.current is not None and self.current.fingerprint == fingerprint

    @property
    def current(self) -> HistoryLine | None:
        """The run that the status rests on, if today's set-up has had one."""
        return None if self.streak.status == "stale" else self.streak.entry


LevelStatuses: TypeAlias = Mapping[CellKey, LevelStatus]


def _same_files(one: Fingerprint, other: Fingerprint) -> bool:
    return one == other or one == evolve(other, server=one.server, shell=one.shell)


def _as_last_run(today: Fingerprint, entries: Sequence[HistoryLine], named: bool) -> Fingerprint:
    """Take the shell, and the server unless a variable here names one, from the latest run.

    A machine that only reads the history, as in CI, has neither, and is not stale for that.
    """

    def fit(entry: HistoryLine) -> tuple[bool, bool, bool]:
        ran = entry.fingerprint
        return (
            _same_files(ran, today),
            not named or today.server == ran.server,
            entry.status != "inconclusive",
        )

    if not entries:
        return today
    last = max(reversed(entries), key=fit).fingerprint
    return evolve(today, server=today.server if named else last.server, shell=last.shell)


def level_statuses(suite: Suite, history: Sequence[HistoryLine]) -> LevelStatuses:
    statuses = {}
    by_level: dict[LevelId, list[HistoryLine]] = {}
    for each in history:
        by_level.setdefault(each.level_id, []).append(each)
    for level in suite.ladder():
        helpers = helper_tiers(suite, suite.scenarios(level))
        prints, blocked = fingerprints(suite, level), tuple(blockers(suite, level))
        for tier in suite.tiers:
            entries = [
                each
                for each in by_level.get(level, ())
                if suite.may_be(tier, each.tier)
                and (each.tier == tier or _same_files(each.fingerprint, prints[tier]))
            ]
            named = any(each.agent.server_named() for each in (suite.tiers[tier], *helpers))
            today = _as_last_run(prints[tier], entries, named)
            streak = rules.streak(entries, today, suite.level(level).clear_after)
            if blocked and streak.status == "clear":
                streak = evolve(streak, status="pass")
            statuses[tier, level] = LevelStatus(streak, blocked)
    return statuses
