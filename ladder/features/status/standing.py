"""A level's report as it stands: from the history, with detail from the stored trials."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from attrs import evolve

from ladder.core import evidence
from ladder.core.results import Cell, CellKey, HistoryLine, Run
from ladder.core.suite import Suite
from ladder.core.text import counted, listed
from ladder.features import terminal
from ladder.features.status.levels import stored_trials
from ladder.features.status.records import LevelReport, Played, ScenarioReport, Stale
from ladder.store import rep_marks
from ladder.store.opened import OpenSuite
from ladder.suite.standing_trials import OLD_FORMAT
from ladder.suite.status import LevelStatus, LevelStatuses

Stored: TypeAlias = Callable[[HistoryLine], tuple[int, Cell] | None]
"""Finds the stored cell of a line of the history, with its run's id."""
_MOST_NAMED = 4
_RUNS_PRICED = 10


def stored_cells(runs: Sequence[Run]) -> Stored:
    by_uid = {run.uid: run for run in runs}

    @cache
    def cells(uid: str) -> Mapping[CellKey, tuple[int, Cell]]:
        run = by_uid.get(uid)
        return {cell.key: (run.id, cell) for cell in run.cells} if run else {}

    return lambda line: cells(line.run).get((line.tier, line.level_id))


def with_scores(report: LevelReport, status: LevelStatus) -> LevelReport:
    standings = status.standings
    return evolve(
        report,
        settled=sum(each.settled for each in standings.values()),
        stale=len(status.stale),
        total=len(standings),
        given_up=sum(evidence.given_up(each, 0) for each in standings.values()),
        held=status.held,
        scenarios=tuple(
            evolve(each, score=own.score, settled=own.settled)
            if (own := standings.get(each.id)) and each.id in status.trials
            else each
            for each in report.scenarios
        ),
    )


def summary(suite: Suite, key: CellKey, status: LevelStatus) -> LevelReport:
    """Without its scenarios."""
    report = LevelReport.of(suite, key, status.status)
    report = evolve(with_scores(report, status), moved=status.moved, holds=status.blockers)
    if status.status == "stale" or not (latest := status.current):
        return report
    open_ = {id for id, each in status.standings.items() if each.status == "inconclusive"}
    return evolve(
        report,
        result=None if latest.part else latest.status,
        sides=status.sides,
        stopped_early=latest.partial
        and status.status != "inconclusive"
        and any(e["skipped"] and e["scenario"] in open_ for e in rep_marks.trials_of(latest)),
        model=latest.model,
    )


def in_detail(opened: OpenSuite, key: CellKey, status: LevelStatus, stored: Stored) -> LevelReport:
    """A clone has the same scenarios and scores, but no reasons."""
    report = summary(opened.suite, key, status)
    if status.status == "not_run":
        return report
    played = _played(status, stored)
    detail = stored_trials(opened, played) if played else report
    told = {each.id: each for each in detail.scenarios}
    scenarios = []
    for id, standing in status.standings.items():
        if id in status.stale:
            scenarios.append(ScenarioReport(id, "stale"))
            continue
        own = told.get(id) or _from_marks(id, standing.latest)
        known = id in status.trials
        score = standing.score if known else None
        scenarios.append(evolve(own, status=standing.status, score=score, settled=standing.settled))
    return evolve(
        report,
        run=max((each.run for each in played), default=None),
        scenarios=tuple(scenarios),
        criteria=detail.criteria,
        played=played,
    )


def _from_marks(id: str, marks: str) -> ScenarioReport:
    kinds = (evidence.PASS, evidence.FAIL, evidence.UNKNOWN, evidence.NOT_APPLICABLE)
    passes, fails, unknown, others = map(marks.count, kinds)
    flaky = bool(passes and fails)
    return ScenarioReport(
        id, "inconclusive", passes, fails, unknown, others, flaky=flaky, marks=marks
    )


def _played(status: LevelStatus, stored: Stored) -> tuple[Played, ...]:
    """For each scenario, the runs that hold the trials that its majority is taken from."""
    by_line: dict[int, tuple[HistoryLine, list[str]]] = {}
    for scenario, trials in status.trials.items():
        lines, wanted = [], len(status.standings[scenario].latest)
        for line, marks in zip(reversed(trials.lines), reversed(trials.marks), strict=True):
            lines.append(line)
            if (wanted := wanted - len(marks)) <= 0:
                break
        # Where a clone holds only some of them, the history's marks tell the whole.
        for line in lines if all(map(stored, lines)) else ():
            by_line.setdefault(id(line), (line, []))[1].append(scenario)
    found = (Played(*at, frozenset(ids)) for e, ids in by_line.values() if (at := stored(e)))
    return tuple(sorted(found, key=lambda each: each.run))


def stale_scenarios(suite: Suite, statuses: LevelStatuses, keys: Sequence[CellKey]) -> list[Stale]:
    """For each tier that has some. The cost is from the history, so a clone knows it too."""
    found = []
    for tier in dict.fromkeys(key[0] for key in keys if statuses[key].stale):
        own = [key for key in keys if key[0] == tier and statuses[key].stale]
        falls = [fall for key in own for fall in statuses[key].stale.values()]
        changed = (
            name
            for fall in dict.fromkeys(falls)
            for part in fall.moved
            for name in (fall.parts if part == "wording" and fall.parts else [part])
        )
        # Several behaviours' scenarios on one task share its trials.
        tasks: dict[object, tuple[int, float | None]] = {}
        for key in own:
            for task, cost in _last_costs(statuses[key]):
                tasks[task] = max(tasks.get(task, (0, None))[0], suite.reps(*key)), cost
        priced = [reps * cost for reps, cost in tasks.values() if cost is not None]
        total = sum(priced) if len(priced) == len(tasks) else None
        trials = sum(reps for reps, _ in tasks.values())
        found.append(Stale(tier, len(falls), tuple(dict.fromkeys(changed)), trials, total))
    return found


def _last_costs(status: LevelStatus) -> Iterator[tuple[object, float | None]]:
    """Each stale scenario's task, with what a trial of it last cost, or else one of its level."""
    costs: dict[str, float] = {}
    for line in status.lines[: -_RUNS_PRICED - 1 : -1]:
        for id, cost in zip(line.roster, line.cost.split(), strict=True):
            if cost != "?":
                costs.setdefault(id, float(cost))
    mean = sum(costs.values()) / len(costs) if costs else None
    copies = Counter[str]()
    for id in status.stale:
        task = status.tasks[id]
        copies[task] += 1
        yield (task, copies[task]), costs.get(id, mean)


def stale_text(stale: Stale, with_tier: bool) -> str:
    changed = [name for name in stale.changed if name != OLD_FORMAT]
    reasons = [f"{listed(changed, _MOST_NAMED)} changed"] if changed else []
    if OLD_FORMAT in stale.changed:
        reasons.append(
            "an older release recorded no trial by scenario, and its database is not here"
        )
    cost = "" if stale.cost is None else f", about {terminal.money(stale.cost)}"
    return (
        f"Stale{f' on {stale.tier}' * with_tier}: {counted(stale.scenarios, 'scenario')}, since "
        f"{' and '.join(reasons)}. To run them takes {counted(stale.trials, 'trial')}{cost}."
    )


def versions_text(statuses: LevelStatuses, keys: Sequence[CellKey]) -> Iterator[str]:
    """A new version of a CLI stales nothing, so it is named."""
    for tier in dict.fromkeys(key[0] for key in keys):
        own = [statuses[key] for key in keys if key[0] == tier]
        if len({line.version for each in own for line in each.lines} - {None}) > 1:
            lines = {id(e): e for each in own for t in each.trials.values() for e in t.lines}
            ordered = sorted(lines.values(), key=lambda line: line.at)
            if len(versions := list(dict.fromkeys(e.version for e in ordered if e.version))) > 1:
                yield f"{tier}'s trials are from several versions: {', '.join(versions)}."
