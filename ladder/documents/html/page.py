"""The report as a page: the ladder, its trials, charts, findings, judges and the reserve."""

from ladder.core.results import CellKey
from ladder.documents import splits, standings
from ladder.documents.html import browse, figures
from ladder.documents.html.charts import MARKERS
from ladder.documents.html.document import fill
from ladder.documents.html.findings import grouped
from ladder.features.report.page import Page
from ladder.features.report.scope import Scope

_MOST_TAKERS = 8
_MOST_VALUES = 200


def _first_cell(scope: Scope) -> CellKey | None:
    """The one that is open at first: the lowest failure, or else the lowest that has a result.

    Of many behaviours, the worst one's.
    """
    order = ["fail", "inconclusive", "pass", "clear", "stale", "not_run"]
    ranks = {level: rank for rank, level in enumerate(scope.levels)}
    cells = scope.cells
    return min(cells, key=lambda key: (order.index(cells[key].status), ranks[key[1]]), default=None)


def report_page(page: Page) -> str:
    return fill(
        "report.html",
        ("elements.js", "words.js", "transcript.js", "ladder.js"),
        scope=page.scope,
        first=_first_cell(page.scope),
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
        judges=page.judges,
        reserve=page.reserve,
    )
