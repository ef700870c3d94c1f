"""A comparison as terminal text: whether the arms are sound, each difference, the conclusion."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from attrs import evolve

from ladder.core.text import clean, counted
from ladder.features import findings_text, terminal
from ladder.features.compare.comparison import Comparison, Difference
from ladder.features.findings import percent

_HEADERS = ("", "pairs", "was", "now", "change", "interval", "could see", "")
_NUMBERS_WIDTH = 64
_MOST_TABLES = 4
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


def levels(comparison: Comparison) -> Iterator[tuple[str, list[Difference]]]:
    """The differences of each tier and level, under its title."""

    def title(each: Difference) -> str:
        return findings_text.place(
            each.tier, each.level, each.behaviour if comparison.many else None
        )

    return ((where, list(own)) for where, own in groupby(comparison.differences, title))


def moved(differences: Sequence[Difference]) -> bool:
    return any(each.fell or each.direction != "no_change" for each in differences)


def by_conclusion(comparison: Comparison) -> Iterator[tuple[str, str, list[str]]]:
    """Each conclusion from the worst, in a word and as a colour, with its behaviours."""
    for conclusion, (word, colour, _) in CONCLUSIONS.items():
        if own := [b.behaviour or "" for b in comparison.behaviours if b.conclusion == conclusion]:
            yield word.rstrip("."), colour, own


def _overview(comparison: Comparison) -> Iterator[str]:
    """A table for each of the levels that moved most. The other behaviours share lines."""
    shown = [each for each in levels(comparison) if moved(each[1])][:_MOST_TABLES]
    yield from (_level(where, own) for where, own in shown)
    lines = [
        terminal.paint(
            terminal.wrap(f"{word}: {findings_text.behaviours_text(own)}", "", "  "), colour
        )
        for word, colour, own in by_conclusion(comparison)
    ]
    told = {each for _, own in shown for each in own}
    reasons: dict[str, list[Difference]] = {}
    for each in comparison.differences:
        for reason in () if each in told else each.reasons:
            reasons.setdefault(re.sub(r"\d+ \w+|\d+", "", reason), []).append(
                evolve(each, reasons=(reason,))
            )
    for first, *others in reasons.values():
        also = findings_text.behaviours_text(
            d.behaviour for d in others if d.behaviour != first.behaviour
        )
        note = f"{first.behaviour}: {first.reasons[0]}" + (f" Also: {also}" if also else "")
        lines.append(terminal.wrap(note, "  ", "    "))
    yield "\n".join(lines)


def render(comparison: Comparison) -> str:
    arms = terminal.wrap(f"baseline   {comparison.base}\ncandidate  {comparison.candidate}")
    findings = findings_text.render(comparison.findings)
    word, colour, meaning = CONCLUSIONS[comparison.conclusion]
    count = len(comparison.differences)
    together = f"The {counted(count, 'interval')} hold together" if count > 1 else "It holds"
    if len(comparison.behaviours) > 1:
        body = [*_overview(comparison), findings]
        together = "Each behaviour's intervals hold together"
        _, _, worst = next(by_conclusion(comparison))
        if comparison.conclusion != "no_change":
            meaning += f"\nNext: the same command with --behaviour {clean(worst[0])}"
    else:
        body = [findings, *(_level(where, own) for where, own in levels(comparison))]
    key = f"Change, interval and could see are in points. {together} at 95%."
    return terminal.blocks(
        arms, *body, terminal.dim(terminal.wrap(key)), f"{terminal.paint(word, colour)} {meaning}"
    )
