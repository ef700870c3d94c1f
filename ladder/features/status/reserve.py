"""Each tier's reserve result, set beside that of its run-set."""

from attrs import evolve

from ladder.core.results import Cell, CellKey, LevelResult, ResultKind, Run, side_of
from ladder.core.suite import Suite
from ladder.features.status.records import ReserveReport
from ladder.store.opened import OpenSuite
from ladder.suite.attempts import ReserveResult, reserve_results
from ladder.suite.fingerprint import settings_digest, wording_digest
from ladder.suite.lock import LedgerLine
from ladder.suite.status import LevelStatus, LevelStatuses


def reserve_reports(opened: OpenSuite, statuses: LevelStatuses) -> dict[CellKey, ReserveReport]:
    reports = {}
    for each in reserve_results(opened.suite, opened.lock()):
        key, deciding = (each.tier, each.level), each.deciding.result
        run_set = _result(statuses[key]) if key in statuses else None
        sides = run_set.sides if run_set else {}
        sound = {side for side, (passed, total) in sides.items() if passed == total}
        others = (
            evolve(line.result, kind=_kind(line, first=attempt is each.attempts[0]))
            for attempt in each.attempts
            for line in attempt.lines
            if line is not deciding
        )
        reports[key] = ReserveReport(
            each.tier,
            each.level.number,
            deciding.result,
            run_set,
            tuple(id for id in deciding.failed if side_of(id) in sound),
            tuple(others),
            _caveat(each),
            opened.suite.name_of(each.level.behaviour),
        )
    return reports


def _result(level: LevelStatus) -> LevelResult | None:
    if level.status in ("stale", "not_run") or not level.current:
        return None
    decided = all(each.status != "inconclusive" for each in level.standings.values())
    status = "pass" if level.status == "clear" else level.status
    return LevelResult(status, level.sides if decided else {}, level.failed, level.current.at)


def reserve_of(
    run: Run, opened: OpenSuite, statuses: LevelStatuses
) -> dict[CellKey, ReserveReport]:
    """The reserve results that this run is an attempt at."""
    reports = reserve_reports(opened, statuses) if run.reserve else {}
    current = (c.key for c in run.cells if c.key in reports and _is_current(opened.suite, c))
    return {key: reports[key] for key in current}


def _is_current(suite: Suite, cell: Cell) -> bool:
    tier, parts = suite.tiers[cell.tier], cell.fingerprint
    return (parts.wording, parts.tier) == (wording_digest(suite, tier), settings_digest(tier))


def _kind(line: LedgerLine, first: bool) -> ResultKind:
    return "regrade" if line.event == "regraded" else "first" if first else "repeat"


def _caveat(result: ReserveResult) -> str:
    """Why the result is not simply that of the tier's latest attempt."""
    deciding, where = result.deciding, f"{result.level.title} on {result.tier}"
    if deciding.outdated:
        return f"{where} was graded by another checker. `ladder regrade --all` applies today's."
    if deciding.result.status == "fail" and result.attempts[-1].result.status == "pass":
        return (
            f"{where} stays failed: this agent and model failed these pairs before, "
            f"as {deciding.exposure.tier}, and a later attempt cannot raise a result."
        )
    return ""
