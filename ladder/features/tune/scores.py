"""How a wording did on the run-set, and whether another wording is better or broke something."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import Factory, evolve, frozen

from ladder.core import rules
from ladder.core.results import Status, Trial
from ladder.core.suite import SIDES, Scenario, Side, Suite


@frozen
class Group:
    """Scenarios of which so many must pass: a side of a level, or one that is pinned."""

    level: int
    name: str
    ids: tuple[str, ...]
    needed: int


@frozen
class Score:
    suite: Suite
    """With the wording that was scored."""
    statuses: Mapping[str, Status] = Factory(dict)
    """By scenario. One that was cut short before it was decided is not here."""
    failures: Mapping[str, Trial] = Factory(dict)
    """A failed rep of each scenario that failed."""

    def with_trials(self, trials: Sequence[Trial]) -> "Score":
        """Later trials of a scenario replace the earlier ones."""
        cut = {trial.scenario for trial in trials if trial.skipped}
        statuses = dict(self.statuses)
        for id, tally in rules.tallies(trials).items():
            if tally.status != "inconclusive" or id not in cut:
                statuses[id] = tally.status
        failed = {**self.failures, **{t.scenario: t for t in trials if t.outcome == "fail"}}
        failures = {id: trial for id, trial in failed.items() if statuses.get(id) == "fail"}
        return evolve(self, statuses=statuses, failures=failures)

    def passes(self, ids: Iterable[str]) -> int:
        return sum(self.statuses.get(id) == "pass" for id in ids)

    def untried(self, level: int) -> list[str]:
        return [each.id for each in self.suite.scenarios(level) if each.id not in self.statuses]

    def unpassed(self, level: int) -> list[str]:
        return [each.id for each in self.suite.scenarios(level) if not self.passes([each.id])]

    def sides(self, level: int) -> dict[Side, tuple[int, int]]:
        ids = _by_side(self.suite.scenarios(level))
        return {side: (self.passes(own), len(own)) for side, own in ids.items()}

    def shortfall(self, level: int) -> int:
        """How far the level is from its bar, in scenarios. It passes at 0."""
        groups = _groups(self.suite, level)
        return sum(max(0, group.needed - self.passes(group.ids)) for group in groups)

    def broken(self, before: "Score", levels: Iterable[int]) -> Group | None:
        """A group that will end up below its bar and worse than before, whatever is untried."""
        for group in (each for level in levels for each in _groups(self.suite, level)):
            possible = sum(self.statuses.get(id, "pass") == "pass" for id in group.ids)
            if possible < min(group.needed, before.passes(group.ids)):
                return group
        return None


def _by_side(scenarios: Sequence[Scenario]) -> dict[Side, tuple[str, ...]]:
    ids = {side: tuple(each.id for each in scenarios if each.side == side) for side in SIDES}
    return {side: own for side, own in ids.items() if own}


def _groups(suite: Suite, level: int) -> Iterator[Group]:
    scenarios = suite.scenarios(level)
    for side, ids in _by_side(scenarios).items():
        yield Group(level, f"{side}s", ids, rules.needed(suite.levels[level].bar, len(ids)))
    yield from (Group(level, "pinned scenario", (s.id,), 1) for s in scenarios if s.pinned)
