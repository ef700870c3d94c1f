"""One level's trials, summed up by scenario and by criterion."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from attrs import evolve

from ladder.core import rules
from ladder.core.results import Cell, Trial
from ladder.core.suite import Suite
from ladder.core.verdict import Outcome
from ladder.features.status.records import (
    MARKS,
    MOST_REPS_IN_ORDER,
    CriterionReport,
    LevelReport,
    Played,
    ScenarioReport,
    mark,
)
from ladder.store.opened import OpenSuite
from ladder.store.queries import trial_groups

Groups: TypeAlias = Sequence[tuple[Trial, int]]
"""Trials, each with the number of reps that came out as it did."""

_TELLING_FIRST = ("fail", "unknown", "not_applicable", "pass", None)


def most_telling(reps: Sequence[Trial]) -> Trial:
    """The rep that says most about a scenario: a failure, or else an unknown."""
    return min(reps, key=lambda each: (each.skipped, _TELLING_FIRST.index(each.outcome)))


def _tally(groups: Groups) -> rules.Tally:
    outcomes: list[Outcome | None] = []
    for trial, reps in groups:
        outcomes += [None if trial.skipped else trial.outcome] * reps
    return rules.Tally(trial.side, outcomes, trial.pinned)


def _scenario(id: str, tally: rules.Tally, groups: Groups) -> ScenarioReport:
    marks = "".join(mark(trial) * reps for trial, reps in groups)
    worst = most_telling([trial for trial, _ in groups])
    why = worst.outcome != "pass" and not worst.skipped
    return ScenarioReport(
        id,
        tally.status,
        pass_=marks.count(MARKS["pass"]),
        fail=marks.count(MARKS["fail"]),
        unknown=marks.count(MARKS["unknown"]),
        not_applicable=marks.count(MARKS["not_applicable"]),
        skipped=marks.count(MARKS["skipped"]),
        pending=marks.count(MARKS[None]),
        flaky=tally.flaky,
        pinned=tally.pinned,
        marks=marks,
        failure=worst.failure,
        cause=worst.cause if why else None,
        reason=worst.reason if why else "",
        step=worst.step if why else None,
    )


def _criteria(suite: Suite, groups: Groups) -> Iterator[CriterionReport]:
    counts: Counter[tuple[str, Outcome]] = Counter()
    for trial, reps in groups:
        for each in () if trial.skipped else trial.criteria:
            counts[each] += reps
    for name in dict.fromkeys(name for name, _ in counts):
        passes, fails = counts[name, "pass"], counts[name, "fail"]
        action = suite.criteria[name].action if name in suite.criteria else "block"
        others = counts[name, "unknown"], counts[name, "not_applicable"]
        yield CriterionReport(name, action, passes, fails, *others, passes + fails)


def _groups(opened: OpenSuite, run: int, cell: Cell) -> Groups:
    if cell.reps > MOST_REPS_IN_ORDER:
        return trial_groups(opened.store, run, cell)
    return [(each, 1) for each in opened.store.trials(run, cell)]


def stored_level(opened: OpenSuite, run: int, cell: Cell) -> LevelReport:
    report = _summed(opened.suite, run, cell, _groups(opened, run, cell))
    return evolve(report, played=(Played(run, cell, frozenset(s.id for s in report.scenarios)),))


def stored_trials(opened: OpenSuite, played: Sequence[Played]) -> LevelReport:
    """The scenarios and criteria of some trials from several runs. Its status means nothing."""
    groups = [
        group
        for each in played
        for group in _groups(opened, each.run, each.cell)
        if group[0].scenario in each.scenarios
    ]
    return _summed(opened.suite, played[-1].run, played[-1].cell, groups)


def level_report(suite: Suite, run: int, cell: Cell, trials: Sequence[Trial]) -> LevelReport:
    return _summed(suite, run, cell, [(each, 1) for each in trials])


def _summed(suite: Suite, run: int, cell: Cell, groups: Groups) -> LevelReport:
    by_scenario: dict[str, list[tuple[Trial, int]]] = defaultdict(list)
    for group in groups:
        by_scenario[group[0].scenario].append(group)
    tallies = {id: _tally(own) for id, own in by_scenario.items()}
    scenarios = tuple(_scenario(id, tally, by_scenario[id]) for id, tally in tallies.items())
    whole = rules.level_tally(tallies, cell.bar)
    return evolve(
        LevelReport.of(suite, cell.key, whole.status),
        result=whole.status,
        run=run,
        sides=whole.sides,
        stopped_early=any(each.skipped and each.status == "inconclusive" for each in scenarios),
        model=cell.model,
        scenarios=scenarios,
        criteria=tuple(_criteria(suite, groups)),
    )
