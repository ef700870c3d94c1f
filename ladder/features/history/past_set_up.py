"""The trials that stood under any set-up in the history, by the rule that `status` uses today."""

from collections.abc import Iterable, Mapping, Sequence

from attrs import evolve, frozen

from ladder.core import evidence, rules
from ladder.core.results import CellKey, Fingerprint, HistoryLine, LevelResult, Part, Status
from ladder.core.suite import LevelId, Suite
from ladder.suite.fingerprint import Hashes, fingerprints
from ladder.suite.standing_trials import Today, Trials, latest_model, standing_trials

WHOLE: tuple[Part, ...] = ("", "other reps")
"""The runs that have every scenario of their levels."""


def surface_of(set_up: Fingerprint) -> tuple[str, str]:
    return set_up.scenarios, set_up.checker


@frozen
class Stood:
    trials: Mapping[str, Trials]
    missing: tuple[str, ...]
    """The scenarios that are known to have had none."""


class PastSetUps:
    def __init__(self, suite: Suite, lines: Iterable[HistoryLine]) -> None:
        self._suite = suite
        self._rosters: dict[tuple[LevelId, tuple[str, str]], Mapping[str, str]] = {}
        self._lines: dict[CellKey, list[HistoryLine]] = {}
        for line in lines:
            self._lines.setdefault((line.tier, line.level_id), []).append(line)

    def stood(
        self, key: CellKey, set_up: Fingerprint, parts: Mapping[str, str], model: str | None
    ) -> Stood:
        """`parts` are those of the set-up's wording."""
        return self._stood(key, set_up, parts, self._of_model(key, model))

    def _stood(
        self,
        key: CellKey,
        set_up: Fingerprint,
        parts: Mapping[str, str],
        lines: Sequence[HistoryLine],
    ) -> Stood:
        tier, roster = self._suite.tiers.get(key[0]), self._roster(key, set_up, lines)
        parts = parts if tier and tier.agent.loads_skills_on_use else {}
        then = Today(set_up, latest_model(lines, set_up), roster, frozenset(roster), parts)
        trials, _ = standing_trials(lines, then)
        return Stood(trials, tuple(id for id in roster if id not in trials))

    def learn(self, level: LevelId, set_up: Fingerprint, roster: Mapping[str, str]) -> None:
        """Take an earlier surface's roster from the suite as it then was."""
        self._rosters[level, surface_of(set_up)] = roster

    def roster(self, key: CellKey, set_up: Fingerprint) -> Mapping[str, str]:
        """Empty unless all of it is known."""
        return self._roster(key, set_up, [each for each in self.lines(key) if each.part in WHOLE])

    def lines(self, key: CellKey) -> Sequence[HistoryLine]:
        return self._lines.get(key, ())

    def _roster(
        self, key: CellKey, set_up: Fingerprint, lines: Sequence[HistoryLine]
    ) -> Mapping[str, str]:
        """Today's, or of an earlier surface as much as its runs recorded."""
        surface = surface_of(set_up)
        if known := self._rosters.get((key[1], surface)):
            return known
        if (today := self._today(key)) and surface_of(today) == surface:
            return Hashes(self._suite, key[1]).roster()
        alike = (each for each in lines if surface_of(each.fingerprint) == surface)
        return {id: entry for line in alike for id, entry in line.roster.items()}

    def _today(self, key: CellKey) -> Fingerprint | None:
        tier, level = key
        return fingerprints(self._suite, level).get(tier) if self._suite.has(level) else None

    def result_after(self, line: HistoryLine) -> LevelResult | None:
        """Of the whole level. None if that needs a surface or a bar that is no longer known."""
        if line.part in WHOLE:
            return line.result
        key = line.tier, line.level_id
        lines = [each for each in self._lines[key] if each.at <= line.at]
        if (tally := self._tally(key, line.fingerprint, line.wording, lines)) is None:
            return None
        partial, failed = bool(tally.scenarios("inconclusive")), tally.scenarios("fail")
        whole = evolve(line, status=tally.status, sides=tally.sides, failed=failed, partial=partial)
        return whole.result

    def status(
        self, key: CellKey, set_up: Fingerprint, parts: Mapping[str, str], model: str | None
    ) -> Status | None:
        """On all that stands under a set-up. For an earlier surface, its last whole run's."""
        lines = self._of_model(key, model)
        if (tally := self._tally(key, set_up, parts, lines)) is not None:
            return tally.status
        whole = (e.status for e in reversed(lines) if e.fingerprint == set_up and e.part in WHOLE)
        return next(whole, None)

    def status_in(self, key: CellKey, run: str) -> Status | None:
        """One run's own, if it counts and is whole."""
        own = (each for each in self._lines.get(key, ()) if each.run == run)
        return next((each.status for each in own if each.part in WHOLE), None)

    def _of_model(self, key: CellKey, model: str | None) -> list[HistoryLine]:
        return [each for each in self._lines.get(key, ()) if each.model in (model, None)]

    def _tally(
        self,
        key: CellKey,
        set_up: Fingerprint,
        parts: Mapping[str, str],
        lines: Sequence[HistoryLine],
    ) -> rules.LevelTally | None:
        suite, today = self._suite, self._today(key)
        if not today or {"scenarios", "checker", "bar"} & {*today.moved(set_up)}:
            return None
        settings, reps = suite.level(key[1]), suite.reps(*key)
        tally = rules.LevelTally({each.id: each for each in suite.scenarios(key[1])}, settings.bar)
        for id, own in self._stood(key, set_up, parts, lines).trials.items():
            tally.decide(id, evidence.standing(own.marks, reps, settings.clear_after).status)
        return tally
