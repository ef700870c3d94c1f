"""How a wording did on the run-set, and whether another wording is better or broke something."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import Factory, evolve, frozen

from ladder.core import rules
from ladder.core.results import Sides, Status, Trial
from ladder.core.suite import LevelId, Suite


@frozen
class Score:
    suite: Suite
    """With the wording that was scored."""
    statuses: Mapping[str, Status] = Factory(dict)
    """By scenario. One that was cut short before it was decided is not here."""
    failures: Mapping[str, Trial] = Factory(dict)
    """A failed rep of each scenario that failed."""
    rates: Mapping[str, float] = Factory(dict)
    """The share of each scenario's latest trials that passed."""

    def with_trials(self, trials: Sequence[Trial]) -> "Score":
        """Later trials of a scenario replace the earlier ones."""
        cut = {trial.scenario for trial in trials if trial.skipped}
        statuses, rates = dict(self.statuses), dict(self.rates)
        for id, tally in rules.tallies(trials).items():
            if tally.status != "inconclusive" or id not in cut:
                statuses[id] = tally.status
                rates[id] = tally.outcomes.count("pass") / len(tally.outcomes)
        failed = {**self.failures, **{t.scenario: t for t in trials if t.outcome == "fail"}}
        failures = {id: trial for id, trial in failed.items() if statuses.get(id) == "fail"}
        return evolve(self, statuses=statuses, failures=failures, rates=rates)

    def with_status(self, ids: Iterable[str], status: Status) -> "Score":
        marked = dict.fromkeys(ids, status)
        failures = {id: trial for id, trial in self.failures.items() if id not in marked}
        return evolve(self, statuses={**self.statuses, **marked}, failures=failures)

    def ahead_of(self, other: "Score", level: LevelId) -> list[str]:
        """The scenarios that pass here and were tried in vain there, the widest gap first."""
        ids = [id for id in other.unpassed(level) if id in other.statuses and self.passes([id])]
        return sorted(ids, key=lambda id: other.rates.get(id, 0) - self.rates.get(id, 1))

    def fallen(self, before: "Score", level: LevelId) -> list[str]:
        """The scenarios that passed `before`, do not now, and are part of a missed quota."""
        missed = {id for q in self._quotas(level) if self._possible(q) < q.needed for id in q.ids}
        return [id for id in before.ahead_of(self, level) if id in missed]

    def passes(self, ids: Iterable[str]) -> int:
        return sum(self.statuses.get(id) == "pass" for id in ids)

    def untried(self, level: LevelId) -> list[str]:
        return [each.id for each in self.suite.scenarios(level) if each.id not in self.statuses]

    def unpassed(self, level: LevelId) -> list[str]:
        return [each.id for each in self.suite.scenarios(level) if not self.passes([each.id])]

    def sides(self, level: LevelId) -> Sides:
        quotas = self._quotas(level)
        return {q.of: (self.passes(q.ids), len(q.ids)) for q in quotas if q.of != "pinned"}

    def shortfall(self, level: LevelId) -> int:
        """How far the level is from its bar, in scenarios. It passes at 0."""
        return sum(max(0, each.needed - self.passes(each.ids)) for each in self._quotas(level))

    def misses(self, level: LevelId) -> bool:
        """Whether the scenarios that were decided leave the level unable to pass."""
        return any(self._possible(quota) < quota.needed for quota in self._quotas(level))

    def broken(
        self, before: "Score", levels: Iterable[LevelId]
    ) -> tuple[LevelId, rules.Quota[str]] | None:
        """A quota that is sure to be missed, with fewer passes than `before` had, and its level."""
        for level in levels:
            for quota in self._quotas(level):
                if self._possible(quota) < min(quota.needed, before.passes(quota.ids)):
                    return level, quota
        return None

    def _possible(self, quota: rules.Quota[str]) -> int:
        return sum(self.statuses.get(id, "pass") == "pass" for id in quota.ids)

    def _quotas(self, level: LevelId) -> Iterator[rules.Quota[str]]:
        scenarios = {each.id: each for each in self.suite.scenarios(level)}
        for quota in rules.quotas(scenarios, self.suite.level(level).bar):
            if quota.of == "pinned":
                # One for each, so that fixing one pinned scenario cannot excuse breaking another.
                yield from (evolve(quota, ids=(id,), needed=1) for id in quota.ids)
            else:
                yield quota
