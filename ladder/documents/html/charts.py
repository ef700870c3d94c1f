"""Estimates with their intervals, drawn as SVG. The style sheet gives the colours."""

from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from attrs import astuple, frozen
from markupsafe import Markup

from ladder.core.text import clean, shorten

# Outlines of different sizes, so that series are told apart without colour and when they coincide.
MARKERS = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
    "M-6 -6h12v12h-12z",
    "M0 -10L10 0L0 10L-10 0z",
    "M0 -10L9 6H-9z",
    "M0 10L9 -6H-9z",
    "M-6 -6L6 6M-6 6L6 -6",
)
_REACHES = (0.04, 0.1, 0.2, 0.4, 1)
_LONGEST_LABEL = 18


@frozen
class Spread:
    value: float
    low: float
    high: float


@frozen
class Point:
    """Each coordinate is an estimate, or the place of a category, from 0."""

    x: Spread | int
    y: Spread | int
    series: int
    title: str
    joined: bool = False
    """A line leads to it from the point before."""


@frozen
class _Axis:
    low: float
    high: float
    ticks: Mapping[float, str]
    name: str = ""
    ruled: bool = True

    def place(self, value: float, start: float, end: float) -> float:
        """In the picture's units."""
        return round(start + (end - start) * (value - self.low) / (self.high - self.low), 1)

    def spread(self, coordinate: Spread | int, start: float, end: float) -> Spread:
        values = (coordinate,) * 3 if isinstance(coordinate, int) else astuple(coordinate)
        return Spread(*(self.place(each, start, end) for each in values))


def _shares(name: str = "") -> _Axis:
    return _Axis(0, 1, {quarter / 4: f"{quarter / 4:.0%}" for quarter in range(5)}, name)


def _categories(labels: Sequence[str]) -> _Axis:
    ticks = {float(at): clean(shorten(each, _LONGEST_LABEL, "…")) for at, each in enumerate(labels)}
    return _Axis(-0.5, len(labels) - 0.5, ticks, ruled=False)


def _text(svg: Element, words: str, x: float, y: float, anchor: str = "middle") -> Element:
    text = SubElement(svg, "text", {"text-anchor": anchor}, x=f"{x:g}", y=f"{y:g}")
    text.text = words
    return text


def _draw(
    points: Sequence[Point],
    x: _Axis,
    y: _Axis,
    size: tuple[int, int],
    label: str,
    dodge: float = 0,
    gaps: Sequence[int] = (),
) -> Markup:
    """Two series stand `dodge` to either side of their category. `gaps` have no rate."""
    attributes = {"class": "chart", "role": "img", "aria-label": clean(label)}
    svg = Element("svg", attributes, viewBox="0 0 {} {}".format(*size))
    left = 18 + 8 * max(map(len, y.ticks.values())) + 24 * bool(y.name)
    right, top, bottom = size[0] - 22, 14, size[1] - 30 - 24 * bool(x.name)
    for value, words in x.ticks.items():
        at = x.place(value, left, right)
        _text(svg, words, at, bottom + 22)
        if x.ruled:
            kind = "rule zero" if x.low < value == 0 else "rule"
            SubElement(svg, "path", {"class": kind}, d=f"M{at} {top}V{bottom}")
    for value, words in y.ticks.items():
        at = y.place(value, bottom, top)
        _text(svg, words, left - 12, at + 5, "end")
        if y.ruled:
            SubElement(svg, "path", {"class": "rule"}, d=f"M{left} {at}H{right}")
    if x.name:
        _text(svg, x.name, (left + right) / 2, bottom + 46)
    if y.name:
        _text(svg, y.name, -(top + bottom) / 2, 16).set("transform", "rotate(-90)")
    for gap in gaps:
        _text(svg, "no rate", x.place(gap, left, right), y.place(0.6, bottom, top))
    before = ""
    for point in points:
        shift = dodge * (2 * point.series - 1)
        across = x.spread(point.x, left + shift, right + shift)
        before = _mark(svg, point, across, y.spread(point.y, bottom, top), before)
    return Markup(tostring(svg, "unicode"))


def _mark(svg: Element, point: Point, x: Spread, y: Spread, before: str) -> str:
    """Draw a marker, with a whisker along each axis on which it is an estimate. Gives its place."""
    series, here = point.series % len(MARKERS), f"{x.value} {y.value}"
    own = SubElement(svg, "g", {"class": f"point series-{series}"})
    SubElement(own, "title").text = clean(point.title)
    if point.joined:
        SubElement(own, "path", {"class": "line"}, d=f"M{before}L{here}")
    across = f"M{x.low} {y.value}H{x.high}m0 -4v8M{x.low} {y.value}m0 -4v8" * (x.low != x.high)
    upward = f"M{x.value} {y.low}V{y.high}m-4 0h8M{x.value} {y.low}m-4 0h8" * (y.low != y.high)
    SubElement(own, "path", {"class": "whisker"}, d=across + upward)
    SubElement(own, "path", {"class": "marker"}, d=MARKERS[series], transform=f"translate({here})")
    return here


def against(points: Sequence[Point], across: str, upward: str) -> Markup:
    """One share against another."""
    return _draw(points, _shares(across), _shares(upward), (340, 310), f"{upward} against {across}")


def over_time(points: Sequence[Point], labels: Sequence[str], label: str) -> Markup:
    """Two series of shares, side by side at each label."""
    size = (max(340, 60 * len(labels) + 80), 220)
    gaps = [at for at in range(len(labels)) if all(each.x != at for each in points)]
    return _draw(points, _categories(labels), _shares(), size, label, 7, gaps)


def changes(points: Sequence[Point], labels: Sequence[str], largest: float) -> Markup:
    """Differences of shares up to `largest`, one row each. The first label is the lowest."""
    reach = next((each for each in _REACHES if each >= largest), _REACHES[-1])
    values = (reach * half / 2 for half in range(-2, 3))
    ticks = {each: f"{each * 100:+.0f}" if each else "0" for each in values}
    across = _Axis(-reach, reach, ticks, "change, in points")
    size = (460, 70 + 34 * len(labels))
    return _draw(points, across, _categories(labels), size, "Changes and intervals")
