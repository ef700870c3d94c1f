"""One level's trials, summed up by scenario and by criterion."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ladder.core import rules
from ladder.core.results import Cell, Trial
from ladder.core.suite import Suite
from ladder.features.status.records import MARKS, CriterionReport, LevelReport, ScenarioReport, mark


def telling(reps: Sequence[Trial], marks: str = "") -> Trial:
    """The rep that says most about a scenario: a failure, or else an unknown."""
    order = [MARKS["fail"], MARKS["unknown"], MARKS["not_applicable"], MARKS["pass"], MARKS[None]]
    marks = marks or "".join(map(mark, reps))
    return reps[next((marks.index(each) for each in order if each in marks), 0)]


def _scenario(id: str, tally: rules.Tally, reps: Sequence[Trial]) -> ScenarioReport:
    marks = "".join(map(mark, reps))
    counts = [marks.count(each) for each in MARKS.values()]
    worst = telling(reps, marks)
    why = worst.outcome != "pass" and not worst.skipped
    return ScenarioReport(
        id,
        tally.status,
        pass_=counts[0],
        fail=counts[1],
        unknown=counts[2],
        not_applicable=counts[3],
        skipped=counts[4],
        pending=counts[5],
        flaky=tally.flaky,
        pinned=tally.pinned,
        marks=marks,
        failure=worst.failure,
        cause=worst.cause if why else None,
        reason=worst.reason if why else "",
        step=worst.step if why else None,
    )


def _criteria(suite: Suite, trials: Sequence[Trial]) -> Iterator[CriterionReport]:
    counts = Counter(each for trial in trials if not trial.skipped for each in trial.criteria)
    for name in dict.fromkeys(name for name, _ in counts):
        passes, fails = counts[name, "pass"], counts[name, "fail"]
        action = suite.criteria[name].action if name in suite.criteria else "block"
        others = counts[name, "unknown"], counts[name, "not_applicable"]
        yield CriterionReport(name, action, passes, fails, *others, passes + fails)


def level_report(suite: Suite, run: int, cell: Cell, trials: Sequence[Trial]) -> LevelReport:
    reps = rules.by_scenario(trials)
    tallies = {id: rules.tally(own) for id, own in reps.items()}
    scenarios = tuple(_scenario(id, tally, reps[id]) for id, tally in tallies.items())
    result = rules.level_status(tallies.values(), cell.bar)
    level = suite.levels.get(cell.level)
    return LevelReport(
        cell.tier,
        cell.level,
        level.name if level else "",
        status=result,
        result=result,
        run=run,
        sides=rules.side_counts(tallies.values()),
        stopped_early=any(each.skipped and each.status == "inconclusive" for each in scenarios),
        model=cell.model,
        scenarios=scenarios,
        criteria=tuple(_criteria(suite, trials)),
    )
