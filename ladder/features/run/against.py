"""`run --against`: spend trials to learn whether a change broke these scenarios, or mended them.

Skip what the change cannot have touched, screen the rest, and confirm each suspect on fresh trials
of both wordings. The screen only chooses: none of its trials is part of the test.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Literal, TypeAlias

from attrs import evolve

from ladder.checks.grading import skills_of
from ladder.core.results import Trial
from ladder.core.rules import same_skill
from ladder.core.suite import Scenario
from ladder.features.run.base import Base
from ladder.features.run.series import Case, Series, passed
from ladder.stats.head_to_head import QUICK, Lead, Passed, confirm, in_rounds, screen
from ladder.suite.fingerprint import wording_digest

Verdict: TypeAlias = Literal["regression", "undecided", "gain", "failing"]


def lacks_its_skill(scenario: Scenario, base: Base) -> bool:
    """Whether it is a positive whose trigger cannot fire on the base."""
    skills = skills_of(scenario.trigger) if scenario.side == "positive" else ()
    return any(not any(same_skill(n, s.name) for s in base.suite.wording.skills) for n in skills)


def compared_criteria(scenario: Scenario, base: Base) -> set[str]:
    """What a positive is compared on without its skill. Its trigger would make any skill a gain.

    So would a criterion that asks for the skill, and one that applies only with it would hide one.
    """
    if not (base.is_none and lacks_its_skill(scenario, base)):
        return set()
    own = (c for c in scenario.require if not (skills_of(c.check) or skills_of(c.applies_when)))
    return {each.name for each in own if each.action == "block"}


def played_to_the_end(scenarios: Sequence[Scenario], base: Base) -> list[Scenario]:
    """A trial that stopped once its trigger had failed would leave the criteria undecided."""
    return [
        evolve(each, stop_when_decided=False) if compared_criteria(each, base) else each
        for each in scenarios
    ]


class Arm:
    """One wording's part in the series."""

    def __init__(self, series: Series, base: Base, is_base: bool) -> None:
        self._series, self._base, self._is_base = series, base, is_base
        self.suite = base.suite if is_base else series.job.opened.suite
        self.trials: dict[Case, list[Trial]] = defaultdict(list)

    def __call__(self, reps: Mapping[Case, int]) -> dict[Case, list[Passed]]:
        commit = self._base.commit if self._is_base else None
        with self._base.playing() if self._is_base else nullcontext():
            found = self._series.play(self.suite, reps, commit and commit[:7])
        for case, trials in found.items():
            self.trials[case] += trials
        return {case: list(map(self.passed, trials)) for case, trials in found.items()}

    def passed(self, trial: Trial) -> Passed:
        compared = compared_criteria(self._series.scenarios[trial.scenario], self._base)
        outcomes = {outcome for name, outcome in trial.criteria if name in compared}
        if "unknown" in outcomes and "fail" not in outcomes:
            return passed(trial) if trial.outcome == "unknown" else None
        return "fail" not in outcomes if outcomes else passed(trial)


class Search:
    """All that it has found is in its attributes, however `run` ends."""

    def __init__(self, series: Series, base: Base) -> None:
        self._series, self._base = series, base
        self.base, self.candidate = (Arm(series, base, is_base) for is_base in (True, False))
        self.touched = self._touched(series.cases)
        self.reps = series.job.request.reps or 1
        """Of the screen."""
        self.finished = False
        self._screened: dict[Case, Passed] = {}
        self._weak: set[Case] = set()
        """Those that fail on the base."""
        self._sound: set[Case] = set()
        """Those that the history says pass on it."""
        self._worse: dict[Case, Lead] = {}
        self._better: dict[Case, Lead] = {}

    def run(self) -> None:
        self._look_at_base()
        suspect = {case: case in self._weak for case in self.touched}
        self._screened = screen(self.candidate, suspect, self.reps)
        # The screen shows which skills each scenario loads, which may clear more of them.
        suspects = self._touched(c for c, ok in self._screened.items() if ok == suspect[c])
        for case in (case for case in suspects if not self.is_new(case)):
            lead = Lead(QUICK) if self.reps == 1 else Lead()
            (self._better if suspect[case] else self._worse)[case] = lead
        # The candidate goes last, so that `show` finds its trial and not the base's.
        confirm(self._worse, in_rounds(self.base, self.candidate))
        confirm(self._better, in_rounds(self.candidate, self.base, rival_first=True))
        self.finished = True

    def is_new(self, case: Case) -> bool:
        """Its skill was added or renamed since the base, where it therefore cannot be tested."""
        scenario = self._series.scenarios[case.scenario]
        return not self._base.is_none and lacks_its_skill(scenario, self._base)

    def _look_at_base(self) -> None:
        if self._base.is_none:
            found = screen(self.base, dict.fromkeys(self.touched, False))
            self._weak = {case for case, ok in found.items() if ok is False}
            return
        statuses = self._series.statuses(self.base.suite)
        for case in (case for case in self.touched if not self.is_new(case)):
            status = statuses[self._series.place(case)].standings[case.scenario].status
            if status != "inconclusive":
                (self._sound if status == "pass" else self._weak).add(case)

    def _touched(self, cases: Iterable[Case]) -> list[Case]:
        """Less those with trials that stand on both wordings, as none was shown what differs."""
        suites = self.base.suite, self.candidate.suite
        same = {
            name
            for name in self._series.job.plan.tiers
            if len({wording_digest(each, each.tiers[name]) for each in suites}) == 1
        }
        cases = [case for case in cases if case.tier not in same]
        was, now = map(self._series.statuses, suites) if cases else ({}, {})

        def spared(case: Case) -> bool:
            place = self._series.place(case)
            own = was[place].trials.get(case.scenario)
            return bool(own and any(own.marks) and own == now[place].trials.get(case.scenario))

        return [case for case in cases if not spared(case)]

    def verdict(self, case: Case) -> Verdict | None:
        """None for a scenario that passes as it did, or that is as flaky on both wordings."""
        if lead := self._better.get(case):
            return "gain" if lead.state == "confirmed" else None
        if lead := self._worse.get(case):
            if lead.state != "dropped":
                return "regression" if lead.state == "confirmed" else "undecided"
            if self.base_crashed(case):
                return "undecided"
            if not lead.neither_passed:
                return None
            # An agent's old code that no longer does what it did may not be what is running.
            moved = self.base.suite.tiers[case.tier].home
            return "undecided" if moved and case in self._sound else "failing"
        if self._screened.get(case, True):
            return None
        return "undecided" if self._screened[case] is None or self.is_new(case) else "failing"

    def base_crashed(self, case: Case) -> bool:
        """Then it cannot show that the scenario used to pass."""
        return any(each.cause == "crash" for each in self.base.trials.get(case, ()))

    def rounds(self, case: Case) -> Sequence[tuple[bool, bool]]:
        """Whether the base passed and whether the candidate did, in the trials of the test."""
        if case in self._better:
            return [(base, candidate) for candidate, base in self._better[case].rounds]
        return self._worse.get(case, Lead()).rounds
