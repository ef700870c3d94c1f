"""Estimates with their intervals, drawn as SVG by leather. The style sheet gives the colours."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from attrs import frozen
from markupsafe import Markup

from ladder.report import text

# Outlines of different sizes, so that series are told apart without colour and when they coincide.
MARKERS = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
    "M-6 -6h12v12h-12z",
    "M0 -10L10 0L0 10L-10 0z",
    "M0 -10L9 6H-9z",
    "M0 10L9 -6H-9z",
    "M-6 -6L6 6M-6 6L6 -6",
)
_SHARES = [0, 0.25, 0.5, 0.75, 1]
_LONGEST_LABEL = 22


@frozen
class Estimate:
    value: float
    low: float
    high: float


@frozen
class Point:
    """Each coordinate is an estimate, or the place of a category, from 0."""

    x: Estimate | int
    y: Estimate | int
    series: int
    title: str
    joined: bool = False
    """A line leads to it from the point before."""


def _spread(coordinate: Estimate | int, scale: Any, start: float, end: float) -> Estimate:
    """In the picture's units."""
    if isinstance(coordinate, int):
        values = [coordinate] * 3
    else:
        values = [coordinate.value, coordinate.low, coordinate.high]
    return Estimate(*(round(float(scale.project(each, start, end)), 1) for each in values))


class _Intervals(leather.Shape):  # type: ignore[misc]
    """A marker for each point, with a whisker along each axis on which it is an estimate."""

    def __init__(self, points: Sequence[Point], dodge: float) -> None:
        self.points, self.dodge = points, dodge

    def validate_series(self, series: object) -> None:
        """Any series will do, since the points are held here."""

    def _placed(self, point: Point, scales: tuple[Any, Any], size: tuple[float, float]) -> Any:
        shift = self.dodge * (2 * point.series - 1)
        x = _spread(point.x, scales[0], shift, float(size[0]) + shift)
        return x, _spread(point.y, scales[1], size[1], 0)

    def to_svg(self, width: float, height: float, x_scale: Any, y_scale: Any, *_: Any) -> Element:
        group = Element("g")
        placed = [self._placed(each, (x_scale, y_scale), (width, height)) for each in self.points]
        for point, (before, (x, y)) in zip(self.points, pairwise([None, *placed]), strict=True):
            series = point.series % len(MARKERS)
            own = SubElement(group, "g", {"class": f"point series-{series}"})
            SubElement(own, "title").text = text.clean(point.title)
            if point.joined and before:
                line = f"M{before[0].value} {before[1].value}L{x.value} {y.value}"
                SubElement(own, "path", {"class": "line", "d": line})
            SubElement(own, "path", {"class": "whisker", "d": _whiskers(x, y)})
            place = f"translate({x.value} {y.value})"
            SubElement(own, "path", {"class": "marker", "d": MARKERS[series], "transform": place})
        return group


def _whiskers(x: Estimate, y: Estimate) -> str:
    across = f"M{x.low} {y.value}H{x.high}m0 -4v8M{x.low} {y.value}m0 -4v8"
    upward = f"M{x.value} {y.low}V{y.high}m-4 0h8M{x.value} {y.low}m-4 0h8"
    return across * (x.low != x.high) + upward * (y.low != y.high)


def _shares(name: str | None) -> tuple[Any, Any]:
    return leather.Linear(0, 1), leather.Axis(_SHARES, lambda value, *_: f"{value:.0%}", name)


def _categories(labels: Sequence[str]) -> tuple[Any, Any]:
    cut = [each[:_LONGEST_LABEL] + "…" * (len(each) > _LONGEST_LABEL) for each in labels]
    label: Callable[..., str] = lambda place, *_: text.clean(cut[place])  # noqa: E731
    return leather.Ordinal(list(range(len(labels)))), leather.Axis(tick_formatter=label)


def _draw(
    shape: _Intervals, x: tuple[Any, Any], y: tuple[Any, Any], size: tuple[int, int], label: str
) -> Markup:
    chart = leather.Chart()
    chart.set_x_scale(x[0])
    chart.set_x_axis(x[1])
    chart.set_y_scale(y[0])
    chart.set_y_axis(y[1])
    chart.add_series(leather.Series([(0, 0)]), shape)
    attributes = {"class": "chart", "role": "img", "aria-label": text.clean(label)}
    svg = Element("svg", attributes, viewBox="0 0 {} {}".format(*size))
    svg.append(chart.to_svg_group(*size))
    for title in svg.iter("text"):
        # leather leaves these empty on an axis's name, which browsers report as an error.
        title.attrib = {key: value for key, value in title.attrib.items() if value}
    return Markup(tostring(svg, "unicode"))


def against(points: Sequence[Point], across: str, upward: str) -> Markup:
    """One share against another."""
    label = f"{upward} against {across}"
    return _draw(_Intervals(points, 0), _shares(across), _shares(upward), (340, 310), label)


def over_time(points: Sequence[Point], labels: Sequence[str], label: str) -> Markup:
    """Two series of shares, side by side at each label."""
    size = (max(340, 60 * len(labels) + 60), 220)
    return _draw(_Intervals(points, 7), _categories(labels), _shares(None), size, label)


def changes(points: Sequence[Point], labels: Sequence[str], label: str) -> Markup:
    """Differences of shares, one row each. The first label is the lowest."""
    ticks = [-1, -0.5, 0, 0.5, 1]
    axis = leather.Axis(ticks, lambda v, *_: f"{v * 100:+.0f}" if v else "0", "change, in points")
    size = (460, 100 + 34 * len(labels))
    return _draw(
        _Intervals(points, 0), (leather.Linear(-1, 1), axis), _categories(labels), size, label
    )
