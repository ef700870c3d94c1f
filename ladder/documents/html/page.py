"""The report as a page: the ladder, its trials, charts, findings, judges and the reserve."""

from ladder.core.results import CellKey
from ladder.documents.html import browse, figures
from ladder.documents.html.charts import MARKERS
from ladder.documents.html.document import fill
from ladder.documents.html.findings import grouped
from ladder.features.report.page import Page
from ladder.features.report.scope import Scope


def _first_cell(scope: Scope) -> CellKey:
    """The one that is open at first: the lowest failure, or else the lowest that has a result."""
    order = ["fail", "inconclusive", "pass", "clear", "stale", "not_run"]
    cells = scope.cells
    return min(cells, key=lambda key: (order.index(cells[key].status), key[1]))


def report_page(page: Page) -> str:
    return fill(
        "report.html",
        ("elements.js", "words.js", "transcript.js", "ladder.js"),
        scope=page.scope,
        first=_first_cell(page.scope),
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
