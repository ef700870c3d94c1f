"""Make the report of the ladder as it stands, or of one run."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from attrs import evolve

from ladder.core import rules
from ladder.core.errors import Refused
from ladder.core.results import LadderStatus, Run
from ladder.core.suite import LevelId, Suite
from ladder.core.text import capped, listed
from ladder.features.arguments import Levels, Names, as_behaviours, as_levels, as_names
from ladder.features.status.advice import at_the_top, next_command
from ladder.features.status.levels import stored_level
from ladder.features.status.records import LevelReport
from ladder.features.status.report import Report
from ladder.features.status.reserve import reserve_of, reserve_reports
from ladder.features.status.routing import routing
from ladder.features.status.standing import (
    in_detail,
    stale_scenarios,
    stored_cells,
    summary,
    versions_text,
    with_scores,
)
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.store.queries import shared_trials
from ladder.suite.fingerprint import helper_tiers, wording_digest
from ladder.suite.status import LevelStatuses
from ladder.suite.surface import check_levels

_MOST_NAMED = 6
_UNFROZEN = "The levels are not frozen as they now stand, so none counts as clear."


def status(
    suite: Where = None,
    level: Levels = None,
    tier: Names = None,
    *,
    behaviour: Names = None,
    check: bool = False,
) -> Report:
    """The ladder as it stands: by default every level of every behaviour and tier.

    With `check` it is the gate: by default on the first tier, with an exit code of 0 only if the
    levels are clear. It raises `Refused` if they are clear by levels that are not frozen.
    """
    with open_suite(suite) as opened:
        tiers = as_names(tier) or [opened.suite.tier().name] * check
        opened.suite.check_tested(as_names(behaviour) if check else (), as_levels(level))
        report = ladder_report(opened, as_levels(level), tiers, as_names(behaviour))
        if check and report.unfrozen and all(each.status == "clear" for each in report.levels):
            check_levels(opened.suite, opened.lock())
        return evolve(report, gate=check)


def ladder_report(
    opened: OpenSuite, levels: Sequence[int], tiers: Sequence[str], behaviours: Sequence[str] = ()
) -> Report:
    """A clone with no database has the same statuses, with less detail."""
    suite, statuses = opened.suite, opened.statuses()
    idle = {} if tiers else _idle(suite, statuses)
    tiers = [suite.tier(name).name for name in tiers or suite.tiers]
    asked = suite.ladder(behaviours, levels)
    stored = stored_cells(opened.store.runs())
    cells = [(tier, level) for tier in tiers for level in asked]
    reports = [in_detail(opened, key, statuses[key], stored) for key in cells]
    keys = [each.key for each in as_behaviours(suite, behaviours)]
    held = tuple(
        each
        for (tier, level), each in reserve_reports(opened, statuses).items()
        if tier in tiers and level.behaviour in keys
    )
    proved = {each.tier for each in held}
    whole = Report(
        suite.name,
        wording_digest(suite, suite.tiers[tiers[0]]),
        max((each.run for each in reports if each.run), default=None),
        tuple(reports),
        reserve=held,
        routing=routing(opened.store, reports),
        stale=tuple(stale_scenarios(suite, statuses, cells)),
        notices=(*versions_text(statuses, cells), *_untested(suite, keys)),
        idle=idle,
    )
    whole = _with_ladder(whole, opened, statuses, tiers, keys)
    top = at_the_top(suite, [each for each in whole.as_shown().levels if each.tier not in proved])
    return evolve(whole, notices=(*top, *whole.notices))


def _idle(suite: Suite, statuses: LevelStatuses) -> dict[str, bool]:
    """Before any run, the tier that `run` would take is not idle."""
    ran = {tier for (tier, _), each in statuses.items() if each.status != "not_run"}
    helpers = {each.name for each in helper_tiers(suite, suite.scenarios())}
    return {
        name: name in helpers for name in suite.tiers if name not in (ran or [suite.tier().name])
    }


def _untested(suite: Suite, keys: Sequence[str]) -> Iterator[str]:
    tested = {level.behaviour for level in suite.ladder()}
    if names := [suite.name_of(key) for key in keys if key not in tested]:
        yield f"No pairs yet: {listed(names, _MOST_NAMED)}. `ladder generate` drafts some."


def run_report(
    opened: OpenSuite,
    run: Run,
    notices: Sequence[str] = (),
    left_out: Sequence[LevelId] = (),
    alone: bool = False,
) -> Report:
    """`left_out` are levels that were asked for and could not run, so that it is no pass.

    If it is shown `alone`, with no ladder beside it, its notices speak of no other run.
    """
    suite, statuses = opened.suite, opened.statuses()
    held = reserve_of(run, opened, statuses)
    reports = []
    for cell in run.cells:
        level = stored_level(opened, run.id, cell)
        if cell.key in statuses:
            level = evolve(level, holds=statuses[cell.key].blockers)
        if cell.key in held:
            level = evolve(level, status=held[cell.key].reserve.status)
        reports.append(with_standing(level, run, statuses))
    ran = dict.fromkeys(cell.tier for cell in run.cells)
    reports += [LevelReport.of(suite, (t, each), "not_run") for t in ran for each in left_out]
    report = Report(
        suite.name,
        run.cells[0].fingerprint.wording,
        run.id,
        tuple(reports),
        reserve=tuple(held.values()),
        routing=routing(opened.store, reports),
        uncounted=run.uncounted,
        part="" if run.uncounted else run.part,
        spend=opened.store.spend(run.id),
        shared=shared_trials(opened.store, run.id) if suite.many else 0,
        notices=tuple(notices),
        many=suite.many,
    )
    if run.reserve:
        failed = report.exit_code == 1
        return evolve(report, next="ladder promote" if failed else "ladder reserve status")
    in_view = {tier for (tier, _), each in statuses.items() if each.lines} | ran.keys()
    keys = {each.level_id.behaviour for each in reports} if suite.many else [""]
    tiers = [tier for tier in suite.tiers if tier in in_view]
    return _with_ladder(report, opened, statuses, tiers, keys, alone)


def with_standing(report: LevelReport, run: Run, statuses: LevelStatuses) -> LevelReport:
    """Add the scores, if this run is the latest that the level rests on."""
    found = statuses.get(report.key)
    if not (found and found.current and found.current.run == run.uid):
        return report
    status = "clear" if report.result == "pass" and found.clear else report.status
    return evolve(with_scores(report, found), status=status)


def with_freeze_check(report: Report, opened: OpenSuite) -> Report:
    """Every report goes through this, so that each says when the gate would refuse it."""
    try:
        passes = any(level.status in ("pass", "clear") for level in report.levels)
        if passes and not report.uncounted:
            check_levels(opened.suite, opened.lock())
    except Refused:
        notices = (*report.notices, _UNFROZEN)
        return evolve(report, unfrozen=True, notices=notices, next="ladder freeze")
    return report


def _with_ladder(
    report: Report,
    opened: OpenSuite,
    statuses: LevelStatuses,
    tiers: Sequence[str],
    keys: Collection[str],
    alone: bool = False,
) -> Report:
    """Add the whole ladders of these tiers and behaviours, with the report's levels in place."""
    # A run of some scenarios says nothing by itself of their level.
    suite, own = opened.suite, {each.key: each for each in report.levels if not report.part}
    ladder = []
    ladders: dict[tuple[str, str], dict[int, LadderStatus]] = {}
    for (tier, level), status in statuses.items():
        if tier in tiers and level.behaviour in keys:
            found = own.get((tier, level)) or summary(suite, (tier, level), status)
            ladder.append(evolve(found, scenarios=(), criteria=()))
            ladders.setdefault((level.behaviour, tier), {})[level.number] = status.status
    rungs: dict[str, dict[str, int | None]] = {}
    for (key, tier), by_level in ladders.items():
        rungs.setdefault(key, {})[tier] = rules.rung(by_level)
    inverted = list(_inversions(own.values() if alone else ladder))
    blockers = dict.fromkeys(blocker for each in report.levels for blocker in each.holds)
    inverted = capped(inverted, 2, "So do {} more.") if suite.many else inverted
    report = evolve(
        report,
        ladder=tuple(ladder),
        rungs=rungs.get("", {}),
        behaviour_rungs={suite.name_of(key): each for key, each in rungs.items()},
        notices=(*report.notices, *inverted, *blockers),
        many=suite.many,
    )
    return with_freeze_check(evolve(report, next=next_command(opened, report)), opened)


def _inversions(levels: Iterable[LevelReport]) -> Iterator[str]:
    ladders: dict[str, dict[int, LadderStatus]] = {}
    for each in levels:
        key = each.level_id.behaviour
        ladders.setdefault(f"{key} on {each.tier}" if key else each.tier, {})[each.level] = (
            each.status
        )
    for who, by_level in ladders.items():
        for above, below in rules.passes_above_failure(by_level):
            yield f"{who} passes level {above} but fails level {below}. Fix level {below} first."
