"""Where each level stands on each tier today, from the history alone."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import evolve, frozen

from ladder.core import evidence
from ladder.core.evidence import Standing
from ladder.core.results import CellKey, Fingerprint, HistoryLine, LadderStatus, Sides, side_of
from ladder.core.suite import LevelId, Side, Suite, missing_side
from ladder.suite.calibrations import blockers
from ladder.suite.fingerprint import Hashes, settings_digest
from ladder.suite.standing_trials import Fall, Today, Trials, latest_model, standing_trials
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
    parts = wording_parts(suite.wording) if history else {}
    hashes = {level: Hashes(suite, level) for level in suite.ladder()}
    # The servers of a level's judges are part of its fingerprint, so such levels are taken apart.
    alike: dict[tuple[str, ...], list[LevelId]] = {}
    for level, each in hashes.items():
        alike.setdefault(tuple(tier.name for tier in each.helpers), []).append(level)
    found = {}
    for name, tier in suite.tiers.items():
        settings = settings_digest(tier)
        of_tier = [
            each
            for each in history
            if each.tier == name
            or (suite.may_be(name, each.tier) and each.fingerprint.tier == settings)
        ]
        for levels in alike.values():
            lines: dict[tuple[str, int], list[HistoryLine]] = {level: [] for level in levels}
            together = [each for each in of_tier if (each.behaviour, each.level) in lines]
            for line in together:
                lines[line.behaviour, line.level].append(line)
            # One server and one model for them all, or a rung could be built from two.
            first = hashes[levels[0]]
            named = any(each.agent.server_named() for each in (tier, *first.helpers))
            machine = first.fingerprint(tier)
            machine = machine if here else _as_last_run(machine, together, named)
            model = latest_model(of_tier, machine)
            for level in levels:
                own = hashes[level]
                today = Today(
                    evolve(own.fingerprint(tier), server=machine.server, shell=machine.shell),
                    model,
                    own.roster(),
                    frozenset(each.id for each in own.scenarios if each.user),
                    parts if tier.agent.loads_skills_on_use else {},
                )
                found[name, level] = _of_level(suite, (name, level), lines[level], today, own.tasks)
    return {(name, level): found[name, level] for level in hashes for name in suite.tiers}


def _of_level(
    suite: Suite, key: CellKey, lines: Sequence[HistoryLine], today: Today, tasks: Mapping[str, str]
) -> LevelStatus:
    scenarios = {each.id: each for each in suite.scenarios(key[1])}
    settings, reps = suite.level(key[1]), suite.reps(*key)
    trials, stale = standing_trials(lines, today)
    standings = {
        id: evidence.standing(trials[id].marks if id in trials else (), reps, settings.clear_after)
        for id in scenarios
    }
    status = evidence.level_status(scenarios, standings, settings.bar, bool(stale))
    if not lines:
        status = "not_run"
    elif status != "fail" and (not scenarios or missing_side(scenarios.values())):
        # A run of some scenarios could otherwise pass a level that an idle agent would pass too.
        status = "inconclusive"
    blocked = tuple(blockers(suite, key[1]))
    held = bool(blocked) and status == "clear"
    return LevelStatus(
        "pass" if held else status, standings, trials, stale, tasks, lines, blocked, held
    )
