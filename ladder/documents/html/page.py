"""The report as a page: the ladder, its trials, charts, findings, judges and the reserve."""

from collections.abc import Iterator

from ladder.core.errors import SuiteError
from ladder.documents.html import browse, figures
from ladder.documents.html.charts import MARKERS
from ladder.documents.html.document import fill
from ladder.documents.html.findings import grouped
from ladder.features.doctor.doctor import doctor
from ladder.features.findings import Finding, in_order
from ladder.features.report.scope import Key, Scope
from ladder.features.reserve.text import reserve_status
from ladder.store.store import Store
from ladder.suite.calibrations import Subject, Validation, subjects, validation
from ladder.suite.labels import read_labels
from ladder.suite.load import load


def _first_cell(scope: Scope) -> Key:
    """The one that is open at first: the lowest failure, or else the lowest that has a result."""
    order = ["fail", "inconclusive", "pass", "clear", "stale", "not_run"]
    cells = scope.cells
    return min(cells, key=lambda key: (order.index(cells[key].status), key[1]))


def _findings(scope: Scope) -> tuple[Finding, ...]:
    suite = scope.suite
    # A level or a tier of an old run may since have left ladder.toml.
    known = [key for key in scope.cells if key[0] in suite.tiers and key[1] in suite.levels]
    if not known:
        return ()
    tiers = list(dict.fromkeys(tier for tier, _ in known if tier not in scope.idle))
    levels = [level for _, level in known]
    run = scope.run.id if scope.run else None
    try:
        with_drafts = load(suite.root, inbox=True) if (suite.root / "inbox").is_dir() else suite
    except SuiteError:
        # A half-written draft must not cost the whole page, nor pass for an empty inbox.
        unread = Finding("unreviewed", "WARN", "inbox/ has mistakes.", "See `ladder doctor`.")
        found = doctor(suite, levels, tiers, run).findings
        return in_order([unread, *(each for each in found if each.check != unread.check)])
    return doctor(with_drafts, levels, tiers, run).findings


def _judges(scope: Scope) -> Iterator[tuple[Subject, Validation]]:
    suite = scope.suite
    for subject in subjects(suite).values():
        if subject.judge:
            yield subject, validation(suite, subject, read_labels(suite.root, subject.name))


def report_page(scope: Scope, store: Store) -> str:
    trials = {key: store.trials(run.id, cell) for key, (run, cell) in scope.played.items()}
    return fill(
        "report.html",
        ("elements.js", "words.js", "transcript.js", "ladder.js"),
        scope=scope,
        first=_first_cell(scope),
        ladder_data=browse.ladder_data(scope, store, trials),
        transcripts=browse.transcripts(scope, store, trials),
        trade_offs=list(figures.trade_offs(scope, store, trials)),
        pasts=list(figures.pasts(scope)),
        most_wordings=figures.MOST_WORDINGS,
        markers=MARKERS,
        findings=grouped(_findings(scope)),
        judges=list(_judges(scope)),
        reserve=reserve_status(scope.suite),
    )
