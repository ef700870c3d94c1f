"""The report's charts: under- against over-triggering, and history by wording."""

import math
from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen
from markupsafe import Markup

from ladder.core.fields import Json
from ladder.core.results import Cell, Run, Trial
from ladder.core.suite import SIDES, Side
from ladder.documents.html import charts
from ladder.documents.html.charts import Estimate, Point
from ladder.features.findings import percent
from ladder.features.history.history import wording_history
from ladder.features.history.timeline import Result, Turn
from ladder.features.report.scope import Key, Scope
from ladder.stats.intervals import rate_interval
from ladder.stats.rates import side_rates
from ladder.stats.rows import SKIPPED, graded_frame
from ladder.store.store import Store
from ladder.store.triggers import trigger_outcomes

MOST_WORDINGS = 6
_WRONG = ("under-trigger", "over-trigger")


@frozen
class Errors:
    """How often one tier got the trigger wrong. A side with no rate is absent."""

    tier: str
    series: int
    sides: Mapping[Side, Estimate]
    stopped_early: bool


@frozen
class TradeOff:
    level: int
    tiers: Sequence[Errors]
    chart: Markup | None


def _errors(store: Store, run: Run, cell: Cell, trials: Sequence[Trial]) -> dict[Side, Estimate]:
    """The trigger alone counts: a trial that failed only a criterion triggered as it should."""
    triggered = trigger_outcomes(store, run.id, cell)

    def wrong(trial: Trial) -> float:
        if trial.failure in _WRONG:
            return 1.0
        return 0.0 if triggered.get(trial.id) in ("pass", "fail") else math.nan

    columns: dict[str, list[Json]] = {
        "scenario_id": [each.scenario for each in trials],
        "pair": [each.pair for each in trials],
        "side": [each.side for each in trials],
        "rep": [each.rep for each in trials],
        "outcome": [SKIPPED if each.skipped else each.outcome or "unknown" for each in trials],
        "reward": [wrong(each) for each in trials],
    }
    rates = side_rates(graded_frame(columns).assign(until_decided=run.until_decided))
    return {each.side: Estimate(each.rate, each.low, each.high) for each in rates if each.side}


def _errors_point(each: Errors) -> Point:
    under, over = each.sides["positive"], each.sides["negative"]
    title = f"{each.tier}: under {percent(under.value)}, over {percent(over.value)}"
    return Point(over, under, each.series, title)


def trade_offs(
    scope: Scope, store: Store, trials: Mapping[Key, Sequence[Trial]]
) -> Iterator[TradeOff]:
    """For each level that has a trigger and stored trials."""
    cells = scope.cells
    for level in scope.levels:
        tiers = []
        for series, tier in enumerate(scope.tiers):
            if (key := (tier, level)) in trials:
                sides = _errors(store, *scope.played[key], trials[key])
                tiers.append(Errors(tier, series, sides, cells[key].stopped_early))
        points = [_errors_point(each) for each in tiers if len(each.sides) == len(SIDES)]
        chart = charts.against(points, "over-triggers", "under-triggers") if points else None
        if any(each.sides or each.stopped_early for each in tiers):
            yield TradeOff(level, tiers, chart)


@frozen
class Past:
    """One level on one tier, under each wording in turn."""

    tier: str
    level: int
    results: Sequence[tuple[Turn, Result]]
    chart: Markup


def _past_points(results: Sequence[tuple[Turn, Result]]) -> Iterator[Point]:
    for series, side in enumerate(SIDES):
        joined = False
        for place, (turn, result) in enumerate(results):
            passed, total = (result.sides or {}).get(side, (0, 0))
            if total:
                interval = rate_interval(passed / total, total)
                share = Estimate(passed / total, interval.low, interval.high)
                title = f"{turn.wording[:6]}: {passed} of {total} {side}s passed"
                yield Point(place, share, series, title, joined and not result.changed)
            joined = bool(total)


def pasts(scope: Scope) -> Iterator[Past]:
    turns = wording_history(scope.suite).turns
    for tier, level in scope.cells:
        own = [(t, r) for t in turns for r in t.results if (t.tier, r.level) == (tier, level)]
        if shown := own[-MOST_WORDINGS:]:
            labels = [turn.wording[:6] + "*" * bool(result.changed) for turn, result in shown]
            label = f"Scenarios passed on level {level} by {tier}, by wording"
            yield Past(tier, level, own, charts.over_time([*_past_points(shown)], labels, label))
