"""The report's charts: under- against over-triggering, and history by wording."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen
from markupsafe import Markup

from ladder.core.suite import SIDES, LevelId, Side
from ladder.documents.html import charts
from ladder.documents.html.charts import Point, Spread
from ladder.features.findings import percent
from ladder.features.history.timeline import LevelHistory, WordingPeriod
from ladder.features.report.page import Page
from ladder.stats.intervals import rate_interval

MOST_WORDINGS = 6


@frozen
class TriggerErrors:
    """How often one tier got the trigger wrong. A side with no rate is absent."""

    tier: str
    series: int
    sides: Mapping[Side, Spread]
    stopped_early: bool
    runs: Sequence[int]


@frozen
class TradeOff:
    level: LevelId
    tiers: Sequence[TriggerErrors]
    chart: Markup | None


def _errors_point(each: TriggerErrors) -> Point:
    under, over = each.sides["positive"], each.sides["negative"]
    title = f"{each.tier}: under {percent(under.value)}, over {percent(over.value)}"
    return Point(over, under, each.series, title)


def trade_offs(page: Page) -> Iterator[TradeOff]:
    """For each level that has a trigger and stored trials."""
    scope, cells = page.scope, page.scope.cells
    for level in scope.levels:
        tiers = []
        for series, tier in enumerate(scope.tiers):
            if (key := (tier, level)) in page.trigger_errors:
                runs, rates = page.trigger_errors[key]
                sides = {e.side: Spread(e.rate, e.low, e.high) for e in rates if e.side}
                tiers.append(TriggerErrors(tier, series, sides, cells[key].stopped_early, runs))
        points = [_errors_point(each) for each in tiers if len(each.sides) == len(SIDES)]
        chart = charts.against(points, "over-triggers", "under-triggers") if points else None
        if any(each.sides or each.stopped_early for each in tiers):
            yield TradeOff(level, tiers, chart)


@frozen
class LevelPast:
    """One level on one tier, under each wording in turn."""

    tier: str
    level: LevelId
    results: Sequence[tuple[WordingPeriod, LevelHistory]]
    chart: Markup


def _past_points(results: Sequence[tuple[WordingPeriod, LevelHistory]]) -> Iterator[Point]:
    for series, side in enumerate(SIDES):
        joined = False
        for place, (turn, result) in enumerate(results):
            passed, total = (result.sides or {}).get(side, (0, 0))
            if total:
                interval = rate_interval(passed / total, total)
                share = Spread(passed / total, interval.low, interval.high)
                title = f"{turn.wording[:6]}: {passed} of {total} {side}s passed"
                yield Point(place, share, series, title, joined and not result.changed)
            joined = bool(total)


def histories(page: Page) -> Iterator[LevelPast]:
    for tier, level in page.scope.cells:
        turns = page.history[level.behaviour]
        own = [
            (t, r) for t in turns for r in t.results if (t.tier, r.level) == (tier, level.number)
        ]
        if shown := own[-MOST_WORDINGS:]:
            labels = [turn.wording[:6] + "*" * bool(result.changed) for turn, result in shown]
            label = f"Scenarios passed on {level} by {tier}, by wording"
            yield LevelPast(
                tier, level, own, charts.over_time([*_past_points(shown)], labels, label)
            )
