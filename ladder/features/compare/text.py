"""A comparison as terminal text: the answer, what flipped, the figures, the diff, then faults."""

import textwrap
from collections.abc import Iterator, Sequence

from ladder.core.text import capped, clean, counted, listed
from ladder.features import findings_text, terminal
from ladder.features.compare import words
from ladder.features.compare.records import Comparison, Difference

_FIGURES_WIDTH = 58
_MOST_DIFF_LINES = 40
_MOST_PLACES = 4


def _lead(comparison: Comparison) -> str:
    word, colour = words.CONCLUSIONS[comparison.conclusion]
    sentence = terminal.wrap(f"{word}. {words.answer(comparison)}").removeprefix(word)
    notes = "\n".join(terminal.wrap(note, "", "  ") for note in _notes(comparison))
    return f"{terminal.paint(word, colour)}{sentence}\n{notes}".rstrip()


def _notes(comparison: Comparison) -> Iterator[str]:
    for doubt, places in words.doubts(comparison).items():
        yield f"{_places(places)}: {doubt}" if places else doubt
    for title, names in words.flips(comparison):
        yield f"{title}: {findings_text.names_text(names)}"
    if fallen := words.fallen(comparison):
        yield f"{words.STATUS_FELL}: {_places(fallen)}"


def _places(titles: Sequence[str]) -> str:
    return "; ".join(capped(titles, _MOST_PLACES))


def _row(each: Difference) -> tuple[str, ...]:
    # A table trims its cells, so a criterion is set under its side by a mark.
    name = clean(f"- {each.criterion}" if each.criterion else words.label(each))
    *rates, these, others = words.figures(each)
    _, colour = words.CONCLUSIONS[each.conclusion or "no_change"]
    name = textwrap.fill(name, max(terminal.width() - _FIGURES_WIDTH, 12))
    return (name, *rates, terminal.paint(these, colour), others)


def _level(where: str, differences: Sequence[Difference]) -> str:
    table = terminal.table([["", *map(terminal.dim, words.HEADERS)], *map(_row, differences)])
    return f"{terminal.bold(clean(where))}\n{table}" if where else table


def _rest(comparison: Comparison, levels: int) -> Iterator[str]:
    for word, colour, own in words.by_conclusion(comparison) if comparison.behaviours[1:] else ():
        yield terminal.paint(
            terminal.wrap(f"{word}: {listed(own, _MOST_PLACES)}", "", "  "), colour
        )
    if levels:
        yield terminal.dim(f"--html and --json have the {counted(levels, 'level')} not shown here.")


def render(comparison: Comparison) -> str:
    shown, others = words.leading(comparison)
    diff = capped((comparison.diff or "").split("\n"), _MOST_DIFF_LINES, terminal.REST_IN_JSON)
    head, *arms = words.costs(comparison)
    return terminal.blocks(
        _lead(comparison),
        *(_level(where, own) for where, own in shown),
        "\n".join(_rest(comparison, others)),
        comparison.diff and terminal.coloured_diff("\n".join(diff)),
        terminal.table([[*map(terminal.dim, head)], *([*map(clean, arm)] for arm in arms)]),
        findings_text.render(words.faults(comparison)),
    )
