"""What the terminal, Markdown and the page all say of a comparison, as plain text."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ladder.core.text import counted
from ladder.features import findings_text
from ladder.features.compare.records import Comparison, Difference, Place
from ladder.features.findings import Finding, percent
from ladder.features.per_trial import cost_rows

CONCLUSIONS = {
    "worse": ("Regression", "fail"),
    "unreadable": ("Unreadable", "warn"),
    "better": ("Better", "pass"),
    "no_change": ("No change seen", ""),
}
"""Each in a word, and as a colour."""
FLIPS = (("Now failing", "lost"), ("Now unknown", "now_unknown"), ("Now passing", "gained"))
STATUS_FELL = "Status fell from pass to fail"
HEADERS = ("pairs", "was", "now", "these scenarios", "others like them")
KEY = "was, now: trials that passed. Others like them: a 95% interval for the change."
_VERDICTS = {
    "worse": "WORSE",
    "better": "BETTER",
    "no_change": "none seen",
    "unreadable": "unreadable",
}
_MOST_LEVELS = 4


def points(share: float, sign: str = "") -> str:
    return f"{share * 100:{sign}z.{1 if abs(share) < 0.0995 else 0}f}"


def label(each: Difference) -> str:
    return each.criterion or (f"{each.side}s" if each.side else "all")


def _title(comparison: Comparison, at: Difference | Place) -> str:
    return findings_text.place(at.tier, at.level, at.behaviour if comparison.many else None)


def levels(comparison: Comparison) -> list[tuple[str, list[Difference]]]:
    """The differences of each tier and level, under its title."""
    groups = groupby(comparison.differences, lambda each: _title(comparison, each))
    return [(where, list(own)) for where, own in groups]


def stands_out(differences: Sequence[Difference]) -> bool:
    """A flip alone does not: in a large suite, some level always has one."""
    return any(each.moved or each.now_unknown for each in differences)


def leading(comparison: Comparison) -> tuple[list[tuple[str, list[Difference]]], int]:
    """The levels to give in full where room is short, and the number of the others."""
    shown = every = levels(comparison)
    if len(every) > _MOST_LEVELS or len(comparison.behaviours) > 1:
        shown = [each for each in every if stands_out(each[1])]
        shown.sort(key=lambda each: all(d.conclusion != "worse" for d in each[1]))
    return shown[:_MOST_LEVELS], len(every) - len(shown[:_MOST_LEVELS])


def by_conclusion(comparison: Comparison) -> Iterator[tuple[str, str, list[str]]]:
    """Each conclusion from the worst, in a word and as a colour, with its behaviours."""
    for conclusion, (word, colour) in CONCLUSIONS.items():
        if own := [b.behaviour or "" for b in comparison.behaviours if b.conclusion == conclusion]:
            yield word, colour, own


def answer(comparison: Comparison) -> str:
    """The one sentence that follows the conclusion's word."""
    every = comparison.differences
    own = [each for each in every if each.conclusion == comparison.conclusion]
    if comparison.conclusion == "unreadable":
        gains = [each for each in every if each.conclusion == "better"]
        rest = "the rest" if gains else "whether anything changed"
        lead = f"{_move(comparison, gains)}, but " if gains else ""
        return f"On these scenarios, {lead}the trials cannot settle {rest}."
    if comparison.conclusion != "no_change":
        return f"On these scenarios, {_move(comparison, own)}."
    if not own:
        return "The change touched none of these scenarios, so their trials stand."
    return "On these scenarios, no pass rate moved by more than chance."


def _move(comparison: Comparison, own: Sequence[Difference]) -> str:
    first = own[0]
    what = f"{first.side}s" if first.side else "the pass rate"
    if first.criterion:
        what = first.criterion + (f" on {what}" if first.side else "")
    if len(levels(comparison)) > 1:
        what += f" ({_title(comparison, first)})"
    verb = "fell" if first.conclusion == "worse" else "rose"
    said = f"{what} {verb}"
    if first.base is not None and first.candidate is not None:
        was, now = percent(first.base), percent(first.candidate)
        if was == now:
            was, now = f"{first.base:.2%}", f"{first.candidate:.2%}"
        said += f" from {was} to {now}"
    return said + (f", and {counted(len(own) - 1, 'other rate')} {verb} too" if own[1:] else "")


def flips(comparison: Comparison) -> Iterator[tuple[str, list[str]]]:
    """Scenarios by how they flipped. A criterion has only those that the outcome does not."""
    tiers = len({each.tier for each in comparison.differences}) > 1
    for title, field in FLIPS:
        found: dict[str | None, dict[str, None]] = {None: {}}
        for each in comparison.differences:
            for id in getattr(each, field):
                # Rows from elsewhere may use the same ids for every behaviour.
                apart = comparison.many and not id.startswith(f"{each.behaviour}/")
                where = findings_text.place(
                    each.tier if tiers else None, None, each.behaviour if apart else None
                )
                if (name := f"{id} ({where})" if where else id) not in found[None]:
                    found.setdefault(each.criterion, {})[name] = None
        for criterion, names in found.items():
            if names:
                yield f"{title} {criterion or ''}".rstrip(), list(names)


def fallen(comparison: Comparison) -> list[str]:
    return [_title(comparison, each) for each in comparison.status_fell]


def doubts(comparison: Comparison) -> dict[str, list[str]]:
    """Each reason for an unreadable conclusion, with where it holds unless that is everywhere."""
    found: dict[str, list[Difference]] = {}
    for each in comparison.differences:
        for doubt in each.doubts:
            found.setdefault(doubt, []).append(each)
    several = len(levels(comparison)) > 1

    def where(own: list[Difference]) -> list[str]:
        names = (_title(comparison, each) if several else label(each) for each in own)
        return [] if len(own) == len(comparison.differences) else list(dict.fromkeys(names))

    return {doubt: where(own) for doubt, own in found.items()}


def faults(comparison: Comparison) -> list[Finding]:
    """The findings to read beside the answer, and a file's unread columns.

    A ceiling is not among them, since a level at its ceiling still shows any fall.
    """
    found = (each for each in comparison.findings if each.check != "room_to_move")
    return [each for each in found if each.status != "ok" or each.check == "columns"]


def on_these(each: Difference) -> str:
    return _VERDICTS[each.conclusion] if each.conclusion else "nothing to test"


def on_others(each: Difference) -> str:
    if each.readable:
        return _VERDICTS[each.direction] if each.direction != "no_change" else "not shown"
    return "too few pairs" if 0 < each.pairs < each.pairs_needed else "unreadable"


def figures(each: Difference) -> tuple[str, ...]:
    """The cells beneath `HEADERS`."""
    if each.base is None or each.candidate is None:
        return ("-", "-", "-", on_these(each), "-")
    others = on_others(each)
    if each.readable:
        others = f"{points(each.low or 0, '+')} to {points(each.high or 0, '+')} points"
    return (f"{each.pairs:,}", percent(each.base), percent(each.candidate), on_these(each), others)


def costs(comparison: Comparison) -> list[tuple[str, ...]]:
    return cost_rows(
        (f"was: {comparison.base}", comparison.base_per_trial),
        (f"now: {comparison.candidate}", comparison.candidate_per_trial),
    )
