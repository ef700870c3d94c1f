"""The report as a page: the answer, the ladder, its trials, and the evidence behind them."""

from ladder.core.results import Spend, pair_of
from ladder.documents import splits, standings
from ladder.documents.html import browse, figures
from ladder.documents.html.charts import MARKERS
from ladder.documents.html.document import fill
from ladder.documents.html.findings import grouped
from ladder.features.report.answer import Fix, first_fix, tier_answers
from ladder.features.report.page import Page
from ladder.features.status.level_text import why_text
from ladder.features.status.report import UNFROZEN

_MOST_TAKERS = 8
_MOST_VALUES = 200


def _link(page: Page, fix: Fix) -> str:
    """To the trial that says most, or else to its pair or its level."""
    if fix.in_reserve:
        return "reserve"
    if fix.scenario is None:
        return browse.address(fix.level, section="cell")
    own = [each for each in page.trials.get(fix.level.key, ()) if each.scenario == fix.scenario.id]
    for outcome in ("fail", "unknown"):
        if trial := next((each for each in own if each.outcome == outcome), None):
            return browse.address(fix.level, trial=trial.id)
    return browse.address(fix.level, pair=pair_of(fix.scenario.id))


def report_page(page: Page) -> str:
    fix = first_fix(page.scope)
    return fill(
        "report.html",
        ("elements.js", "words.js", "transcript.js", "pairs.js", "ladder.js"),
        scope=page.scope,
        subject=page.subject,
        answers=list(tier_answers(page.scope)),
        unfrozen=UNFROZEN,
        fix=fix,
        fix_link=fix and _link(page, fix),
        why=why_text,
        first=fix and fix.level.key,
        wording=page.wording,
        spent=page.spent,
        total=sum((spend for _, spend in page.spent), Spend()),
        places={key: at for at, key in enumerate(page.scope.cells)},
        standings=list(standings.standings(page.scope)),
        fault=standings.commonest_fault,
        routing=standings.routing_tables(page.scope.report.routing, _MOST_TAKERS),
        splits=splits.split_tables(page.scope, _MOST_VALUES),
        splits_key=splits.KEY,
        crowded=len({level.behaviour for level in page.scope.levels}) > standings.FEW,
        reserve_worst_first=standings.reserve_worst_first,
        ladder_data=browse.ladder_data(page),
        transcripts=browse.transcripts(page),
        trade_offs=list(figures.trade_offs(page)),
        pasts=list(figures.histories(page)),
        most_wordings=figures.MOST_WORDINGS,
        markers=MARKERS,
        findings=grouped(page.findings),
        diagnosed=page.diagnosed,
        judges=page.judges,
        reserve=page.reserve,
    )
