"""Make the report of the ladder as it stands, or of one run."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ladder.core import rules
from ladder.core.errors import Refused
from ladder.core.results import Cell, ResultKind, Run, side_of
from ladder.core.suite import Suite
from ladder.features.arguments import Levels, Names, as_levels, as_names
from ladder.features.status.advice import at_the_top, next_command
from ladder.features.status.levels import stored_level
from ladder.features.status.records import LevelReport, ReserveReport, ScenarioReport
from ladder.features.status.report import Report
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite.attempts import ReserveResult, reserve_results
from ladder.suite.fingerprint import settings_digest, wording_digest
from ladder.suite.lock import LedgerLine
from ladder.suite.status import LevelStatus, LevelStatuses
from ladder.suite.surface import check_levels

_UNFROZEN = "The levels are not frozen as they now stand, so none counts as clear."


def status(
    suite: Where = None, level: Levels = None, tier: Names = None, *, check: bool = False
) -> Report:
    """The ladder as it stands: by default every level of every tier.

    With `check` it is the gate: by default on the first tier, with an exit code of 0 only if the
    levels are clear. It raises `Refused` if they are clear by levels that are not frozen.
    """
    with open_suite(suite) as opened:
        tiers = as_names(tier) or [opened.suite.tier().name] * check
        report = ladder_report(opened, as_levels(level), tiers)
        if check and report.unfrozen and all(each.status == "clear" for each in report.levels):
            check_levels(opened.suite, opened.lock())
        return evolve(report, gate=check)


def ladder_report(opened: OpenSuite, levels: Sequence[int], tiers: Sequence[str]) -> Report:
    """A clone with no database has the same statuses, with less detail."""
    suite, statuses = opened.suite, opened.statuses()
    tiers = [suite.tier(name).name for name in tiers or suite.tiers]
    levels = [suite.level(number).number for number in levels or suite.levels]
    stored = {(r.uid, c.tier, c.level): (r, c) for r in opened.store.runs() for c in r.cells}
    reports = []
    for tier, level in ((tier, level) for tier in tiers for level in levels):
        report = _as_it_stands(suite, tier, level, statuses[tier, level])
        entry = statuses[tier, level].current
        if entry and (found := stored.get((entry.run, entry.tier, level))):
            run, cell = found
            detail = stored_level(opened, run.id, cell)
            report = evolve(
                report,
                run=run.id,
                scenarios=detail.scenarios,
                criteria=detail.criteria,
                stopped_early=detail.stopped_early,
            )
        reports.append(report)
    latest = max((each.run for each in reports if each.run), default=None)
    held = tuple(each for each in reserve_reports(opened, statuses) if each.tier in tiers)
    wording = wording_digest(suite, suite.tiers[tiers[0]])
    proved = {each.tier for each in held}
    notices = tuple(at_the_top(suite, [each for each in reports if each.tier not in proved]))
    whole = Report(suite.name, wording, latest, tuple(reports), reserve=held, notices=notices)
    return _with_ladder(whole, opened, statuses, tiers)


def run_report(opened: OpenSuite, run: Run, notices: Sequence[str] = ()) -> Report:
    suite, statuses = opened.suite, opened.statuses()
    ran = {(cell.tier, cell.level) for cell in run.cells}
    held = reserve_of(run, opened, statuses)
    reports = []
    for cell in run.cells:
        key = (cell.tier, cell.level)
        level = stored_level(opened, run.id, cell)
        if key in statuses:
            level = evolve(level, holds=statuses[key].blockers)
        if key in held:
            level = evolve(level, status=held[key].reserve.status)
        reports.append(with_streak(level, run, statuses))
    report = Report(
        suite.name,
        run.cells[0].fingerprint.wording,
        run.id,
        tuple(reports),
        reserve=tuple(held.values()),
        uncounted=run.uncounted,
        spend=opened.store.spend(run.id),
        notices=tuple(notices),
    )
    if run.reserve:
        failed = report.exit_code == 1
        return evolve(report, next="ladder promote" if failed else "ladder reserve status")
    in_view = {tier for (tier, _), each in statuses.items() if each.streak.entry}
    in_view |= {tier for tier, _ in ran}
    return _with_ladder(report, opened, statuses, [t for t in suite.tiers if t in in_view])


def reserve_reports(opened: OpenSuite, statuses: LevelStatuses) -> Iterator[ReserveReport]:
    """Each tier's reserve result for each level, beside that of its run-set."""
    for each in reserve_results(opened.suite, opened.lock()):
        entry, deciding = statuses[each.tier, each.level].current, each.deciding.result
        sides = entry.sides if entry else {}
        sound = {side for side, (passed, total) in sides.items() if passed == total}
        others = (
            evolve(line.result, kind=_kind(line, first=attempt is each.attempts[0]))
            for attempt in each.attempts
            for line in attempt.lines
            if line is not deciding
        )
        yield ReserveReport(
            each.tier,
            each.level,
            deciding.result,
            entry.result if entry else None,
            tuple(id for id in deciding.failed if side_of(id) in sound),
            tuple(others),
            _caveat(each),
        )


def reserve_of(
    run: Run, opened: OpenSuite, statuses: LevelStatuses
) -> dict[tuple[str, int], ReserveReport]:
    """By tier and level, the reserve results that this run is an attempt at."""
    cells = {(c.tier, c.level): c for c in run.cells}
    return {
        (each.tier, each.level): each
        for each in (reserve_reports(opened, statuses) if run.reserve else ())
        if (cell := cells.get((each.tier, each.level))) and _is_current(opened.suite, cell)
    }


def _kind(line: LedgerLine, first: bool) -> ResultKind:
    return "regrade" if line.event == "regraded" else "first" if first else "repeat"


def _caveat(result: ReserveResult) -> str:
    """Why the result is not simply that of the tier's latest attempt."""
    deciding, where = result.deciding, f"Level {result.level} on {result.tier}"
    if deciding.outdated:
        return f"{where} was graded by another checker. `ladder regrade --all` applies today's."
    if deciding.result.status == "fail" and result.attempts[-1].result.status == "pass":
        return (
            f"{where} stays failed: this agent and model failed these pairs before, "
            f"as {deciding.exposure.tier}, and a later attempt cannot raise a result."
        )
    return ""


def with_streak(report: LevelReport, run: Run, statuses: LevelStatuses) -> LevelReport:
    """Add the level's streak, if this run is the one that the streak ends on."""
    found = statuses.get((report.tier, report.level))
    if not (found and found.streak.entry and found.streak.entry.run == run.uid):
        return report
    status = "clear" if report.result == "pass" and found.clear else report.status
    return evolve(report, status=status, passes=found.streak.passes, needed=found.streak.needed)


def with_freeze_check(report: Report, opened: OpenSuite) -> Report:
    """Every report goes through this, so that none is clear where the gate would refuse."""
    try:
        if any(level.status == "clear" for level in report.levels):
            check_levels(opened.suite, opened.lock())
    except Refused:
        notices = (*report.notices, _UNFROZEN)
        return evolve(report, unfrozen=True, notices=notices, next="ladder freeze")
    return report


def _as_it_stands(suite: Suite, tier: str, level: int, status: LevelStatus) -> LevelReport:
    streak, entry, name = status.streak, status.current, suite.levels[level].name
    report = LevelReport(
        tier, level, name, streak.status, moved=streak.moved, holds=status.blockers
    )
    if entry is None:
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


def _with_ladder(
    report: Report, opened: OpenSuite, statuses: LevelStatuses, tiers: Sequence[str]
) -> Report:
    """Add the whole ladder of these tiers, with the report's own levels in their places."""
    suite, own = opened.suite, {(each.tier, each.level): each for each in report.levels}
    ladder = tuple(
        evolve(own.get(key) or _as_it_stands(suite, *key, status), scenarios=(), criteria=())
        for key, status in statuses.items()
        if key[0] in tiers
    )
    rungs, notices = {}, list(report.notices)
    for tier in tiers:
        by_level = {number: statuses[tier, number].streak.status for number in suite.levels}
        rungs[tier] = rules.rung(by_level)
        notices += [
            f"{tier} passes level {above} but fails level {below}. Fix level {below} first."
            for above, below in rules.passes_above_failure(by_level)
        ]
    notices += dict.fromkeys(blocker for each in report.levels for blocker in each.holds)
    report = evolve(report, ladder=ladder, rungs=rungs, notices=tuple(notices))
    return with_freeze_check(evolve(report, next=next_command(opened, report)), opened)


def _is_current(suite: Suite, cell: Cell) -> bool:
    tier, parts = suite.tiers[cell.tier], cell.fingerprint
    return (parts.wording, parts.tier) == (wording_digest(suite, tier), settings_digest(tier))
