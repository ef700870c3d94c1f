"""A comparison as a page: the conclusion, each level, the wording's diff, costs and findings."""

from collections.abc import Sequence

from attrs import frozen
from markupsafe import Markup

from ladder.documents.html import charts
from ladder.documents.html.document import fill
from ladder.documents.html.findings import grouped
from ladder.features.compare import words
from ladder.features.compare.records import Comparison, Difference


@frozen
class _Level:
    title: str
    differences: Sequence[Difference]
    chart: Markup | None


def _chart(differences: Sequence[Difference], largest: float) -> Markup | None:
    upward = list(reversed(differences))
    points = [
        # The cross marks a number that must not be used.
        charts.Point(
            charts.Spread(d.delta, d.low, d.high), at, 0 if d.readable else 5, words.label(d)
        )
        for at, d in enumerate(upward)
        if d.delta is not None and d.low is not None and d.high is not None
    ]
    labels = [words.label(each) for each in upward]
    return charts.changes(points, labels, largest) if points else None


def comparison_page(comparison: Comparison) -> str:
    # One scale for the whole page, so that lengths can be compared from level to level.
    largest = max(abs(end or 0) for d in comparison.differences for end in (d.low, d.high, d.delta))
    several = len(comparison.behaviours) > 1
    shown, folded = [], []
    for title, own in words.levels(comparison):
        if several and not words.stands_out(own):
            folded.append(_Level(title, own, None))
        else:
            shown.append(_Level(title or "All scenarios", own, _chart(own, largest)))
    return fill(
        "comparison.html",
        comparison=comparison,
        words=words,
        levels=shown,
        folded=folded,
        behaviours=list(words.by_conclusion(comparison)) if several else [],
        markers=charts.MARKERS,
        findings=grouped(comparison.findings),
    )
