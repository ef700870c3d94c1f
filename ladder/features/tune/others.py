"""The other behaviours of a suite: which of them an edit touches, and whether it breaks one."""

from collections.abc import Sequence

from attrs import evolve, frozen

from ladder.checks.grading import skills_of, skills_tested
from ladder.core.agent import Wording
from ladder.core.rules import same_skill
from ladder.core.suite import LevelId, Scenario, Suite
from ladder.features.dry_run.skills import untestable
from ladder.features.tune.budget import BudgetedRuns, Halt
from ladder.features.tune.duels import Duel, Duels
from ladder.features.tune.scores import Score

_AT_ONCE = 8
"""Levels in one run. More would share more trials, and pay for more after one has broken."""


@frozen
class Others:
    """How the other behaviours stand on one wording, by name."""

    held: tuple[str, ...] = ()
    """They were played on it, and it broke none of their levels."""
    untouched: tuple[str, ...] = ()
    """It makes none of their trials stale."""
    unchecked: tuple[str, ...] = ()
    """It touches them, and the search ended before they were played on it."""
    untested: tuple[str, ...] = ()
    """They have no pairs, or a level that cannot run, so nothing shows what it does to them."""


@frozen
class Break:
    """A level of another behaviour that fell, and did not recover head to head."""

    level: LevelId
    score: Score
    before: Score
    """That of the starting wording."""
    duels: tuple[Duel, ...]


def other_levels(suite: Suite, target: LevelId, tier: str) -> list[LevelId]:
    """Those that can run. The nearest go first, since an edit most often breaks them."""
    own = _skills_named(suite.scenarios(target))
    levels = [
        each
        for each in suite.ladder()
        if each.behaviour != target.behaviour and suite.scenarios(each)
        if not untestable(suite, suite.scenarios(each), [tier])
    ]
    return sorted(levels, key=lambda each: own.isdisjoint(_skills_named(suite.scenarios(each))))


def _skills_named(scenarios: Sequence[Scenario]) -> set[str]:
    return {name for each in scenarios for name in (*skills_tested(each), each.belongs_to) if name}


def untested_skills(suite: Suite, target: LevelId, levels: Sequence[LevelId]) -> list[str]:
    """Those that a revision could ruin with no scenario to show it."""
    if not suite.many:
        return []
    own = _skills_tested(suite, [target])
    tested = own | _skills_tested(suite, levels)
    claimed = [name for each in suite.behaviours.values() for name in skills_of(each.trigger)]
    return [
        skill.name
        for skill in suite.wording.skills
        if not any(same_skill(name, skill.name) for name in tested)
        # A rule may be written in a skill that no behaviour is about.
        if own or any(same_skill(name, skill.name) for name in claimed)
    ]


def _skills_tested(suite: Suite, levels: Sequence[LevelId]) -> set[str]:
    return {name for n in levels for each in suite.scenarios(n) for name in skills_tested(each)}


class OtherBehaviours:
    def __init__(self, runs: BudgetedRuns, target: LevelId) -> None:
        self._runs = runs
        self._suite = runs.opened.suite
        self._target = target
        self._duels = Duels(runs, "others")
        self._levels = other_levels(self._suite, target, runs.tier)
        self.fixed = untested_skills(self._suite, target, self._levels)
        """The skills that a revision may not edit."""
        statuses = runs.opened.statuses()
        self._known = {level: statuses[runs.tier, level] for level in self._levels}
        """On the starting wording."""
        standings = (each for own in self._known.values() for each in own.standings.items())
        decided = {id: each.status for id, each in standings if each.status != "inconclusive"}
        self._before = Score(self._suite, decided)
        self._held: dict[str, set[LevelId]] = {}
        """By the hash of a wording."""

    def check(self, candidate: Suite) -> Break | None:
        held = self._held.setdefault(candidate.wording.digest, set())
        waiting = [level for level in self._touched(candidate.wording) if level not in held]
        score = Score(candidate)
        for at in range(0, len(waiting), _AT_ONCE):
            batch = waiting[at : at + _AT_ONCE]
            score = self._runs.decide(score, batch, "others")
            for level in batch:
                if len(score.untried(level)) == len(self._suite.scenarios(level)):
                    raise Halt(f"{level} could not be played", undecided=True)
                if score.misses(level) and (found := self._break(score, level)):
                    return found
                held.add(level)
        return None

    def _break(self, score: Score, level: LevelId) -> Break | None:
        """Among many behaviours some scenario nearly always fails by chance, so each is retried."""
        before = self._baseline(level)
        # To count passes would let one scenario's good luck hide another's fall.
        while (score := self._runs.race(score, before, [level], "others")).fallen(before, level):
            duels = self._duels.breaks(score, before, level)
            if any(each.state != "dropped" for each in duels):
                return Break(level, score, before, duels)
            score = score.with_status((each.scenario for each in duels), "pass")
        return None

    def standing(self, wording: Wording) -> Others:
        touched = self._touched(wording)
        held = self._held.get(wording.digest, set())
        unchecked = self._names([level for level in touched if level not in held])
        played, untested = self._names(touched), self._untested()
        return Others(
            held=tuple(name for name in played if name not in (*unchecked, *untested)),
            untouched=tuple(n for n in self._names(self._levels) if n not in (*played, *untested)),
            unchecked=unchecked,
            untested=untested,
        )

    def _untested(self) -> tuple[str, ...]:
        suite = self._suite
        stocked = {each for each in suite.ladder() if suite.scenarios(each)}
        barred = {each.behaviour for each in stocked.difference(self._levels)}
        whole = {each.behaviour for each in stocked} - barred | {self._target.behaviour}
        return tuple(each.name for each in suite.behaviours.values() if each.key not in whole)

    def _names(self, levels: Sequence[LevelId]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._suite.name_of(each.behaviour) for each in levels))

    def _baseline(self, level: LevelId) -> Score:
        if ids_left := self._before.untried(level):
            self._before = self._runs.measure(self._before, [level], ids_left, "others")
        return self._before

    def _touched(self, wording: Wording) -> list[LevelId]:
        """A level is spared if every scenario has counted trials, and the edit stales none."""
        if wording.digest == self._suite.wording.digest or not self._levels:
            return []
        statuses = self._runs.opened.as_suite(evolve(self._suite, wording=wording)).statuses()
        return [
            level
            for level, before in self._known.items()
            if not all(each.latest for each in before.standings.values())
            or statuses[self._runs.tier, level].trials != before.trials
        ]
