"""What all terminal output shares. Colour is added here and dropped by `click.echo` in a pipe."""

import json
import os
import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import Any

import attrs
import click

from ladder.core.fields import Json
from ladder.core.results import Sides
from ladder.core.suite import Side
from ladder.core.text import capped, clean, listed
from ladder.core.transcript import Usage

VERBOSE = "ladder.verbose"
"""The key of `--verbose` in click's context."""
SIDES_KEY = "Scenarios that passed, of those that should trigger (+) and should not (-)."
_REST = "and {} more; --verbose lists all"
_COLOURS = {
    **dict.fromkeys(("clear", "pass", "ok"), "green"),
    **dict.fromkeys(("fail", "bad", "spent"), "red"),
    **dict.fromkeys(("inconclusive", "unknown", "stale", "warn", "exposed"), "yellow"),
}


def paint(text: str, status: str) -> str:
    """Colour by status, such as `pass` or `WARN`. The words must say it too."""
    colour = _COLOURS.get(status.lower())
    return click.style(text, fg=colour, bold=True) if colour else text


def bold(text: str) -> str:
    return click.style(text, bold=True)


def dim(text: str) -> str:
    return click.style(text, dim=True) if text else ""


def width() -> int:
    return max(60, min(shutil.get_terminal_size((80, 24)).columns, 120))


def verbose() -> bool:
    """Whether the command that is printing was given `--verbose`."""
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get(VERBOSE))


def most(count: int) -> int:
    """How many of a list to print."""
    return sys.maxsize if verbose() else count


def rest(left_out: int) -> list[str]:
    """The line that ends a list, if some of it was left out."""
    return [_REST.format(f"{left_out:,}")] * (left_out > 0)


def few(lines: Sequence[str], count: int) -> list[str]:
    """The first of these, or with `--verbose` all."""
    return capped(lines, most(count), _REST)


def answer(text: str, status: str = "") -> str:
    """The sentences that a command prints first."""
    return click.style(wrap(text), fg=_COLOURS.get(status.lower()), bold=True) if text else ""


def key(*sentences: str) -> str:
    """What the figures above it count."""
    return dim("\n".join(wrap(each) for each in sentences if each))


def lines(*parts: str | None) -> str:
    """The parts that are there, one beneath another."""
    return "\n".join(part for part in parts if part)


def fits(text: str) -> bool:
    return max(map(len, click.unstyle(text).split("\n"))) <= width()


def list_line(title: str, names: Sequence[str]) -> str:
    """With as many of the names as fit one line, or with `--verbose` all."""
    said = (f"{title}: {listed(names, count)}" for count in range(min(len(names), width()), 0, -1))
    whole = f"{title}: {listed(names, most(1))}"
    return whole if verbose() else next(filter(fits, said), whole)


def wrap(text: str, indent: str = "", hanging: str | None = None) -> str:
    """Clean text, folded to the terminal's width."""
    later = indent if hanging is None else hanging
    folded = (
        textwrap.fill(
            line,
            width(),
            initial_indent=later if number else indent,
            subsequent_indent=later,
            break_long_words=False,
            break_on_hyphens=False,
        )
        or (later if number else indent).rstrip()
        for number, line in enumerate(clean(text).split("\n"))
    )
    return "\n".join(folded)


def table(rows: Iterable[Sequence[object]], headers: Sequence[str] = (), indent: str = "") -> str:
    """Aligned columns. `clean` any cell that holds a user's text first."""
    from tabulate import tabulate

    drawn = tabulate(list(rows), [dim(each) for each in headers], "plain", disable_numparse=True)
    return "\n".join(indent + line.rstrip() for line in drawn.split("\n"))


def blocks(*parts: str | None) -> str:
    """The parts that are there, with a blank line between them."""
    return "\n\n".join(part for part in parts if part)


def shell_path(path: os.PathLike[str] | str) -> str:
    """As it would be typed here."""
    relative = os.path.relpath(path)
    return shlex.quote(str(path) if relative.startswith("..") else relative)


def cost(usage: Usage) -> str:
    """Empty if none of it is known."""
    if usage.cost is None or (usage.partial and not usage.cost):
        return ""
    return "at least " * usage.partial + money(usage.cost)


def money(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 0.01 or not cost else f"${cost:.4f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s" if seconds >= 10 else f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _plain(value: Any) -> Json:
    if attrs.has(type(value)):
        # A trailing underscore only keeps a field's name clear of Python's keywords.
        names = (each.name for each in attrs.fields(type(value)) if each.name[0] != "_")
        return {name.removesuffix("_"): getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, PurePath):
        return str(value)
    return value.item() if hasattr(value, "item") else list(value)


def as_json(record: object) -> str:
    """Records, and plain data that holds them, as `--json` prints them."""
    return json.dumps(record, default=_plain, indent=2)


def sides_text(sides: Sides) -> str:
    signs: dict[Side, str] = {"positive": "+", "negative": "-"}
    return "  ".join(
        f"{sign}{sides[s][0]}/{sides[s][1]}" for s, sign in signs.items() if s in sides
    )
