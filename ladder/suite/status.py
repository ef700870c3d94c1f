"""Where each level stands on each tier today, from the history alone."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from attrs import evolve, frozen

from ladder.core import evidence
from ladder.core.evidence import Standing
from ladder.core.results import CellKey, Fingerprint, HistoryLine, LadderStatus, Sides, side_of
from ladder.core.suite import LevelId, Side, Suite, missing_side
from ladder.suite.calibrations import blockers
from ladder.suite.fingerprint import Hashes, helper_tiers, roster_entry
from ladder.suite.standing_trials import Fall, Today, Trials, standing_trials
from ladder.suite.wording_parts import wording_parts


@frozen
class LevelStatus:
    status: LadderStatus
    standings: Mapping[str, Standing]
    """Of each of its scenarios."""
    trials: Mapping[str, Trials]
    """Of those that have been run as they are now."""
    stale: Mapping[str, Fall]
    tasks: Mapping[str, str]
    """The hash of each scenario's task."""
    lines: Sequence[HistoryLine]
    """All of the level's on this tier, whether or not they stand."""
    blockers: tuple[str, ...] = ()
    """Why the level cannot be clear, whatever its scores: a judge that is not calibrated."""
    held: bool = False
    """Only those keep it from being clear."""

    @property
    def clear(self) -> bool:
        return self.status == "clear"

    @property
    def current(self) -> HistoryLine | None:
        """The latest run that the status rests on."""
        latest = (each.lines[-1] for each in self.trials.values())
        return max(latest, key=lambda line: (line.at, line.run), default=None)

    @property
    def sides(self) -> Sides:
        counts: dict[Side, tuple[int, int]] = {}
        for id, each in self.standings.items():
            passed, total = counts.get(side_of(id), (0, 0))
            counts[side_of(id)] = passed + (each.status == "pass"), total + 1
        return counts

    @property
    def failed(self) -> tuple[str, ...]:
        return tuple(id for id, each in self.standings.items() if each.status == "fail")

    @property
    def moved(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(part for each in self.stale.values() for part in each.moved))


LevelStatuses: TypeAlias = Mapping[CellKey, LevelStatus]


def _as_last_run(today: Fingerprint, entries: Sequence[HistoryLine], named: bool) -> Fingerprint:
    """Take the shell, and the server unless a variable here names one, from the latest run.

    A machine that only reads the history, as in CI, has neither, and is not stale for that.
    """

    def fit(entry: HistoryLine) -> tuple[bool, ...]:
        ran = entry.fingerprint
        return (
            ran.tier == today.tier,
            ran.wording == today.wording,
            not named or today.server == ran.server,
            entry.status != "inconclusive",
        )

    if not entries:
        return today
    last = max(reversed(entries), key=fit).fingerprint
    return evolve(today, server=today.server if named else last.server, shell=last.shell)


def level_statuses(
    suite: Suite, history: Sequence[HistoryLine], here: bool = False
) -> LevelStatuses:
    """With `here`, only runs with this machine's own server and shell count."""
    by_level: dict[tuple[str, int], list[HistoryLine]] = {}
    for each in history:
        by_level.setdefault((each.behaviour, each.level), []).append(each)
    parts = wording_parts(suite.wording) if history else {}
    return {
        (tier, level): status
        for level in suite.ladder()
        for tier, status in _of_level(suite, level, by_level.get(level, ()), parts, here)
    }


def _of_level(
    suite: Suite, level: LevelId, lines: Sequence[HistoryLine], parts: Mapping[str, str], here: bool
) -> Iterator[tuple[str, LevelStatus]]:
    scenarios = {each.id: each for each in suite.scenarios(level)}
    hashes, settings = Hashes(suite, level), suite.level(level)
    roster = {id: roster_entry(hashes.tasks[id], hashes.checkers[id]) for id in scenarios}
    simulated = frozenset(id for id, each in scenarios.items() if each.user)
    helpers, blocked = helper_tiers(suite, hashes.scenarios), tuple(blockers(suite, level))
    # A run of some scenarios could otherwise pass a level that an idle agent would pass too.
    sound = bool(scenarios) and not missing_side(scenarios.values())
    for name, tier in suite.tiers.items():
        now = hashes.fingerprint(tier)
        own = [
            each
            for each in lines
            if each.tier == name
            or (suite.may_be(name, each.tier) and each.fingerprint.tier == now.tier)
        ]
        if not here:
            now = _as_last_run(now, own, any(t.agent.server_named() for t in (tier, *helpers)))
        today = Today(now, roster, simulated, parts if tier.agent.loads_skills_on_use else {})
        trials, stale = standing_trials(own, today)
        reps = suite.reps(name, level)
        standings = {
            id: evidence.standing(
                trials[id].marks if id in trials else (), reps, settings.clear_after
            )
            for id in scenarios
        }
        status = evidence.level_status(scenarios, standings, settings.bar, bool(stale))
        if not own:
            status = "not_run"
        elif not sound and status != "fail":
            status = "inconclusive"
        held = bool(blocked) and status == "clear"
        yield (
            name,
            LevelStatus(
                "pass" if held else status,
                standings,
                trials,
                stale,
                hashes.tasks,
                own,
                blocked,
                held,
            ),
        )
