"""Estimates with their intervals, drawn as SVG by leather. The style sheet gives the colours."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from attrs import astuple, define, frozen
from markupsafe import Markup

from ladder.core.text import clean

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
_REACHES = [Decimal(each) for each in ("0.04", "0.1", "0.2", "0.4", "1")]
_LONGEST_LABEL = 18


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
    values = (coordinate,) * 3 if isinstance(coordinate, int) else astuple(coordinate)
    return Estimate(*(round(float(scale.project(each, start, end)), 1) for each in values))


@define
class _Intervals(leather.Shape):  # type: ignore[misc]
    """A marker for each point, with a whisker along each axis on which it is an estimate."""

    points: Sequence[Point]
    dodge: float = 0
    """How far the first two series stand to either side of their category."""
    gaps: Sequence[int] = ()
    """The categories that have no rate."""

    def validate_series(self, series: object) -> None:
        """Any series will do, since the points are held here."""

    def to_svg(self, width: float, height: float, x_scale: Any, y_scale: Any, *_: Any) -> Element:
        group, before = Element("g"), ""
        for point in self.points:
            shift = self.dodge * (2 * point.series - 1)
            x = _spread(point.x, x_scale, shift, width + shift)
            y = _spread(point.y, y_scale, height, 0)
            series, here = point.series % len(MARKERS), f"{x.value} {y.value}"
            own = SubElement(group, "g", {"class": f"point series-{series}"})
            SubElement(own, "title").text = clean(point.title)
            if point.joined:
                SubElement(own, "path", {"class": "line"}, d=f"M{before}L{here}")
            SubElement(own, "path", {"class": "whisker"}, d=_whiskers(x, y))
            marker = {"class": "marker", "d": MARKERS[series], "transform": f"translate({here})"}
            SubElement(own, "path", marker)
            before = here
        for gap in self.gaps:
            across, middle = _spread(gap, x_scale, 0, width).value, {"text-anchor": "middle"}
            SubElement(group, "text", middle, x=str(across), y=str(height * 0.4)).text = "no rate"
        return group


def _whiskers(x: Estimate, y: Estimate) -> str:
    across = f"M{x.low} {y.value}H{x.high}m0 -4v8M{x.low} {y.value}m0 -4v8"
    upward = f"M{x.value} {y.low}V{y.high}m-4 0h8M{x.value} {y.low}m-4 0h8"
    return across * (x.low != x.high) + upward * (y.low != y.high)


def _shares(name: str | None) -> tuple[Any, Any]:
    return leather.Linear(0, 1), leather.Axis(_SHARES, lambda value, *_: f"{value:.0%}", name)


def _categories(labels: Sequence[str]) -> tuple[Any, Any]:
    cut = [each[:_LONGEST_LABEL] + "…" * (len(each) > _LONGEST_LABEL) for each in labels]
    axis = leather.Axis(tick_formatter=lambda place, *_: clean(cut[place]))
    return leather.Ordinal(list(range(len(labels)))), axis


def _draw(
    shape: _Intervals, x: tuple[Any, Any], y: tuple[Any, Any], size: tuple[int, int], label: str
) -> Markup:
    chart = leather.Chart()
    chart.set_x_scale(x[0])
    chart.set_x_axis(x[1])
    chart.set_y_scale(y[0])
    chart.set_y_axis(y[1])
    chart.add_series(leather.Series([(0, 0)]), shape)
    attributes = {"class": "chart", "role": "img", "aria-label": clean(label)}
    svg = Element("svg", attributes, viewBox="0 0 {} {}".format(*size))
    svg.append(chart.to_svg_group(*size))
    for name in svg.iter("text"):
        # leather leaves these empty on an axis's name, which browsers report as an error.
        name.attrib = {key: value for key, value in name.attrib.items() if value}
    return Markup(tostring(svg, "unicode"))


def against(points: Sequence[Point], across: str, upward: str) -> Markup:
    """One share against another."""
    label = f"{upward} against {across}"
    return _draw(_Intervals(points), _shares(across), _shares(upward), (340, 310), label)


def over_time(points: Sequence[Point], labels: Sequence[str], label: str) -> Markup:
    """Two series of shares, side by side at each label."""
    size = (max(340, 60 * len(labels) + 60), 220)
    gaps = [at for at in range(len(labels)) if all(each.x != at for each in points)]
    return _draw(_Intervals(points, 7, gaps), _categories(labels), _shares(None), size, label)


def changes(points: Sequence[Point], labels: Sequence[str], largest: float) -> Markup:
    """Differences of shares up to `largest`, one row each. The first label is the lowest."""
    reach = next((each for each in _REACHES if each >= largest), _REACHES[-1])
    ticks = [reach * half / 2 for half in range(-2, 3)]
    axis = leather.Axis(ticks, lambda v, *_: f"{v * 100:+.0f}" if v else "0", "change, in points")
    across = leather.Linear(-reach, reach), axis
    size = (460, 100 + 34 * len(labels))
    return _draw(_Intervals(points), across, _categories(labels), size, "Changes and intervals")
