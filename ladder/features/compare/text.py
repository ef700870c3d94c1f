"""A comparison as terminal text: the answer, what flipped, the figures, then faults."""

import shlex
import textwrap
from collections.abc import Iterator, Sequence

from ladder.core.text import capped, clean, counted, listed
from ladder.features import diffs, findings_text, terminal
from ladder.features.compare import words
from ladder.features.compare.records import Comparison, Difference
from ladder.features.per_trial import cost_line

_FIGURES_WIDTH = 58
_MOST_PLACES = 4
_MOST_FAULTS = 2
_SCREEN = 16


def _lead(comparison: Comparison) -> str:
    word, colour = words.CONCLUSIONS[comparison.conclusion]
    notes = (terminal.wrap(note, "", "  ") for note in _notes(comparison))
    return terminal.lines(terminal.answer(f"{word}. {words.answer(comparison)}", colour), *notes)


def _notes(comparison: Comparison) -> Iterator[str]:
    for doubt, places in words.doubts(comparison).items():
        yield f"{_places(places)}: {doubt}" if places else doubt
    for title, names in words.flips(comparison):
        yield terminal.list_line(title, names)
    if fallen := words.fallen(comparison):
        yield f"{words.STATUS_FELL}: {_places(fallen)}"


def _places(titles: Sequence[str]) -> str:
    return "; ".join(capped(titles, terminal.most(_MOST_PLACES)))


def _row(each: Difference) -> tuple[str, ...]:
    # A table trims its cells, so a criterion is set under its side by a mark.
    name = clean(f"- {each.criterion}" if each.criterion else words.label(each))
    *rates, these, others = words.figures(each)
    _, colour = words.CONCLUSIONS[each.conclusion or "no_change"]
    name = textwrap.fill(name, max(terminal.width() - _FIGURES_WIDTH, 12))
    return (name, *rates, terminal.paint(these, colour), others)


def _level(where: str, differences: Sequence[Difference]) -> str:
    """A criterion has a row if it bears on the answer."""
    shown = [
        each
        for each in differences
        if terminal.verbose() or not each.criterion or each.moved or each.doubts
    ]
    inside = len(where) <= terminal.width() - _FIGURES_WIDTH
    title = terminal.bold(clean(where)) if where else ""
    head = [title * inside, *map(terminal.dim, words.HEADERS)]
    return terminal.lines(title * (not inside), terminal.table([head, *map(_row, shown)]))


def _rest(comparison: Comparison, levels: int) -> Iterator[str]:
    for word, colour, own in words.by_conclusion(comparison) if comparison.behaviours[1:] else ():
        line = f"{word}: {listed(own, terminal.most(_MOST_PLACES))}"
        yield terminal.paint(terminal.wrap(line, "", "  "), colour)
    if levels:
        yield terminal.dim(f"--verbose has {counted(levels, 'more level')}.")


def _next(comparison: Comparison) -> str:
    if at := comparison.broken:
        where = f"--tier {shlex.quote(at.tier)} --run {at.run}"
        return clean(f"Next: ladder show {shlex.quote(at.scenario)} {where}")
    return "" if terminal.verbose() else "Next: the same command with --verbose, for every figure"


def render(comparison: Comparison) -> str:
    verbose = terminal.verbose()
    shown, others = (words.levels(comparison), 0) if verbose else words.leading(comparison)
    tables = terminal.blocks(*(_level(where, own) for where, own in shown))
    head, *arms = words.costs(comparison)
    costs = terminal.table([[*map(terminal.dim, head)], *([*map(clean, arm)] for arm in arms)])
    findings = comparison.findings if verbose else words.faults(comparison)
    line = cost_line(comparison.base_per_trial, comparison.candidate_per_trial)
    above = terminal.blocks(
        _lead(comparison),
        terminal.lines(tables, tables and terminal.key(words.KEY), *_rest(comparison, others)),
    )
    below = terminal.lines(
        f"{costs}\n" if verbose else terminal.wrap(line),
        findings_text.render(findings, _MOST_FAULTS, named=False),
        _next(comparison),
    )
    room = _SCREEN - len(f"{above}\n\n\n{below}".split("\n"))
    return terminal.blocks(above, diffs.in_brief(comparison.diff, max(room, 0)), below)
