"""A comparison as terminal text: whether the arms are sound, each difference, the conclusion."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from ladder.core.text import clean, counted
from ladder.features import findings_text, terminal
from ladder.features.compare.comparison import Comparison, Difference
from ladder.features.findings import percent

_HEADERS = ("", "pairs", "was", "now", "change", "interval", "could see", "")
_NUMBERS_WIDTH = 64
_DIRECTIONS = {
    "better": ("BETTER", "pass"),
    "worse": ("WORSE", "fail"),
    "no_change": ("none seen", ""),
}
CONCLUSIONS = {
    "worse": ("Regression.", "fail", "The candidate is worse than the baseline."),
    "unreadable": ("Unreadable.", "warn", "Do not use the numbers that are marked so."),
    "better": ("Better.", "pass", "The candidate gained, and no loss was seen."),
    "no_change": ("No change seen.", "", "One smaller than `could see` may still be there."),
}


def points_text(share: float, sign: str = "") -> str:
    return f"{share * 100:{sign}z.{1 if abs(share) < 0.0995 else 0}f}"


def _signed(share: float | None) -> str:
    return points_text(share or 0, "+")


def label_text(each: Difference) -> str:
    return each.criterion or (f"{each.side}s" if each.side else "all")


def _row(each: Difference) -> tuple[str, ...]:
    # A table trims its cells, so a criterion is set under its side by a mark.
    name = clean(f"- {each.criterion}" if each.criterion else label_text(each))
    name = textwrap.fill(name, terminal.width() - _NUMBERS_WIDTH)
    verdict = terminal.paint(
        *(_DIRECTIONS[each.direction] if each.readable else ("unreadable", "warn"))
    )
    if each.base is None or each.candidate is None:
        return (name, *"------", verdict)
    visible = "nothing" if each.smallest_effect is None else points_text(each.smallest_effect)
    interval = f"{_signed(each.low)} to {_signed(each.high)}"
    rates = percent(each.base), percent(each.candidate)
    return (name, f"{each.pairs:,}", *rates, _signed(each.delta), interval, visible, verdict)


def _notes(differences: Sequence[Difference]) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    for each in differences:
        for reason in each.reasons:
            reasons.setdefault(reason, []).append(label_text(each))
    for reason, names in reasons.items():
        which = "" if len(names) == len(differences) else f" ({', '.join(dict.fromkeys(names))})"
        yield f"Unreadable{which}: {reason}"
    for word, field in (("Now failing", "lost"), ("Now passing", "gained")):
        told: set[str] = set()
        for each in differences:
            if flipped := [name for name in getattr(each, field) if name not in told]:
                on = f" {each.criterion}" if each.criterion else ""
                yield f"{word}{on}: {findings_text.names_text(flipped)}"
                told.update(() if each.criterion else flipped)


def _level(where: str, differences: Sequence[Difference]) -> str:
    lines = [terminal.bold(clean(where))] if where else []
    lines.append(terminal.table([[*map(terminal.dim, _HEADERS)], *map(_row, differences)]))
    return "\n".join(lines + [terminal.wrap(note, "  ", "    ") for note in _notes(differences)])


def render(comparison: Comparison) -> str:
    grouped = groupby(
        comparison.differences, lambda each: findings_text.place(each.tier, each.level)
    )
    count = len(comparison.differences)
    together = f"The {counted(count, 'interval')} hold together" if count > 1 else "It holds"
    key = f"Change, interval and could see are in points. {together} at 95%."
    word, colour, meaning = CONCLUSIONS[comparison.conclusion]
    return terminal.blocks(
        terminal.wrap(f"baseline   {comparison.base}\ncandidate  {comparison.candidate}"),
        findings_text.render(comparison.findings),
        *(_level(where, list(own)) for where, own in grouped),
        terminal.dim(terminal.wrap(key)),
        f"{terminal.paint(word, colour)} {meaning}",
    )
