"""Make the report record: of the ladder as it stands, of a run, or of a regrade."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from ladder.core import rules
from ladder.core.results import Cell, Run, Standing
from ladder.core.suite import Suite
from ladder.engine.regrade import Regraded
from ladder.features.reserve.text import beside_run_set
from ladder.features.status.advice import at_the_top, next_command
from ladder.features.status.levels import level_report
from ladder.features.status.records import Flip, LevelReport, Report, ScenarioReport
from ladder.store.store import Store
from ladder.suite.fingerprint import settings_digest, wording_digest
from ladder.suite.status import LevelStatus, level_statuses

Places = Mapping[tuple[str, int], LevelStatus]


def _as_it_stands(suite: Suite, tier: str, level: int, place: LevelStatus) -> LevelReport:
    streak, entry = place.streak, place.streak.entry
    report = LevelReport(
        tier,
        level,
        suite.levels[level].name,
        streak.standing,
        moved=streak.moved,
        holds=place.blockers,
    )
    if entry is None or streak.standing == "stale":
        return report
    return evolve(
        report,
        result=entry.status,
        passes=streak.passes,
        needed=streak.needed,
        sides=entry.sides,
        stopped_early=entry.partial and entry.status != "inconclusive",
        model=entry.model,
        scenarios=tuple(ScenarioReport(id, "fail") for id in entry.failed),
    )


def _with_streak(report: LevelReport, place: LevelStatus) -> LevelReport:
    streak = place.streak
    status = "clear" if (report.result, streak.standing) == ("pass", "clear") else report.status
    return evolve(report, status=status, passes=streak.passes, needed=streak.needed)


def _around(
    report: Report, suite: Suite, store: Store, places: Places, tiers: Sequence[str]
) -> Report:
    """Add the whole ladder of these tiers, with the report's own levels in their places."""
    own = {(each.tier, each.level): each for each in report.levels}
    ladder = tuple(
        evolve(own.get(key) or _as_it_stands(suite, *key, place), scenarios=(), criteria=())
        for key, place in places.items()
        if key[0] in tiers
    )
    rungs, notices = {}, list(report.notices)
    for tier in tiers:
        stands: dict[int, Standing] = {n: places[tier, n].streak.standing for n in suite.levels}
        rungs[tier] = rules.rung(stands)
        notices += [
            f"{tier} passes level {above} but fails level {below} beneath it, so that is no rung."
            for above, below in rules.passes_above_failure(stands)
        ]
    notices += dict.fromkeys(hold for each in report.levels for hold in each.holds)
    report = evolve(report, ladder=ladder, rungs=rungs, notices=tuple(notices))
    return evolve(report, next=next_command(suite, report, store.runs()))


def status_report(
    suite: Suite, store: Store, levels: Sequence[int] = (), tiers: Sequence[str] = ()
) -> Report:
    """The ladder. A clone with no database has the same statuses, with less detail."""
    tiers = [suite.tier(name).name for name in tiers or suite.tiers]
    levels = [suite.level(number).number for number in levels or suite.levels]
    places = level_statuses(suite)
    stored = {(r.uid, c.tier, c.level): (r, c) for r in store.runs() for c in r.cells}
    reports = []
    for tier, level in ((tier, level) for tier in tiers for level in levels):
        place = places[tier, level]
        report, entry = _as_it_stands(suite, tier, level, place), place.streak.entry
        if entry and report.result and (found := stored.get((entry.run, entry.tier, level))):
            run, cell = found
            detail = level_report(suite, run.id, cell, store.trials_to_count(run.id, cell))
            report = evolve(
                report,
                run=run.id,
                scenarios=detail.scenarios,
                criteria=detail.criteria,
                stopped_early=detail.stopped_early,
            )
        reports.append(report)
    latest = max((each.run for each in reports if each.run), default=None)
    held = tuple(each for each in beside_run_set(suite, places) if each.tier in tiers)
    wording = wording_digest(suite, suite.tiers[tiers[0]])
    proved = {each.tier for each in held}
    notices = tuple(at_the_top(suite, [each for each in reports if each.tier not in proved]))
    whole = Report(suite.name, wording, latest, tuple(reports), reserve=held, notices=notices)
    return _around(whole, suite, store, places, tiers)


def _is_latest(run: Run, place: LevelStatus) -> bool:
    return place.streak.entry is not None and place.streak.entry.run == run.uid


def run_report(suite: Suite, store: Store, run: Run, notices: Sequence[str] = ()) -> Report:
    places = level_statuses(suite)
    ran = {(cell.tier, cell.level) for cell in run.cells}
    held = {(each.tier, each.level): each for each in beside_run_set(suite, places)}
    reports = []
    for cell in run.cells:
        key = (cell.tier, cell.level)
        level = level_report(suite, run.id, cell, store.trials_to_count(run.id, cell))
        if key in places:
            level = evolve(level, holds=places[key].blockers)
        if run.reserve and key in held and _is_current(suite, cell):
            level = evolve(level, status=held[key].reserve.status)
        elif key in places and _is_latest(run, places[key]):
            level = _with_streak(level, places[key])
        reports.append(level)
    report = Report(
        suite.name,
        run.cells[0].fingerprint.wording,
        run.id,
        tuple(reports),
        reserve=tuple(each for key, each in held.items() if run.reserve and key in ran),
        uncounted=run.uncounted,
        spend=store.spend(run.id),
        notices=tuple(notices),
    )
    if run.reserve:
        return evolve(
            report, next="ladder promote" if report.exit_code == 1 else "ladder reserve status"
        )
    in_view = {tier for (tier, _), place in places.items() if place.streak.entry}
    in_view |= {tier for tier, _ in ran}
    return _around(report, suite, store, places, [tier for tier in suite.tiers if tier in in_view])


def _is_current(suite: Suite, cell: Cell) -> bool:
    tier, parts = suite.tiers[cell.tier], cell.fingerprint
    return (parts.wording, parts.tier) == (wording_digest(suite, tier), settings_digest(tier))


def _flips(result: Regraded) -> Iterator[Flip]:
    for old, new in zip(result.before, result.after, strict=True):
        if old.outcome != new.outcome and not old.skipped:
            why = ": ".join(filter(None, (new.failure, new.reason)))
            yield Flip(
                new.run, new.tier, new.scenario, new.rep, new.id, old.outcome, new.outcome, why
            )


def regrade_report(suite: Suite, results: Sequence[Regraded], notices: Sequence[str]) -> Report:
    places = level_statuses(suite)
    reports = []
    for each in results:
        was = rules.level_status(rules.tallies(each.before).values(), each.cell.bar)
        report = evolve(level_report(suite, each.run.id, each.cell, each.after), was=was)
        place = places.get((each.cell.tier, each.cell.level))
        if place and each.same_checker and _is_latest(each.run, place):
            report = _with_streak(report, place)
        reports.append(report)
    flips = tuple(flip for each in results for flip in _flips(each))
    changed = not all(each.same_checker for each in results)
    return Report(
        suite.name,
        results[-1].cell.fingerprint.wording,
        results[-1].run.id,
        tuple(reports),
        flips=flips,
        uncounted="changed checker" if changed else "",
        notices=tuple(notices),
        next=f"ladder show {flips[0].trial}" if flips else "ladder status",
    )
