"""A comparison as a page: the conclusion, each level's differences, then the findings."""

from collections.abc import Sequence

from attrs import frozen
from markupsafe import Markup

from ladder.documents.html import charts
from ladder.documents.html.document import fill
from ladder.documents.html.findings import grouped
from ladder.features.compare.comparison import Comparison, Difference
from ladder.features.compare.text import (
    CONCLUSIONS,
    by_conclusion,
    label_text,
    levels,
    moved,
    points_text,
)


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
            charts.Spread(d.delta, d.low, d.high), at, 0 if d.readable else 5, label_text(d)
        )
        for at, d in enumerate(upward)
        if d.delta is not None and d.low is not None and d.high is not None
    ]
    labels = [label_text(each) for each in upward]
    return charts.changes(points, labels, largest) if points else None


def comparison_page(comparison: Comparison) -> str:
    # One scale for the whole page, so that lengths can be compared from level to level.
    largest = max(abs(end or 0) for d in comparison.differences for end in (d.low, d.high, d.delta))
    several = len(comparison.behaviours) > 1
    shown, folded = [], []
    for title, own in levels(comparison):
        if several and not moved(own):
            folded.append(_Level(title, own, None))
        else:
            shown.append(_Level(title or "All scenarios", own, _chart(own, largest)))
    word, _, meaning = CONCLUSIONS[comparison.conclusion]
    return fill(
        "comparison.html",
        comparison=comparison,
        conclusion=(word, meaning),
        levels=shown,
        folded=folded,
        behaviours=list(by_conclusion(comparison)) if several else [],
        label=label_text,
        points=points_text,
        markers=charts.MARKERS,
        findings=grouped(comparison.findings),
    )
