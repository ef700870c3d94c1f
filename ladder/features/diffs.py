"""A unified diff, read line by line, for the terminal and for a page."""

import re
from collections.abc import Iterator
from typing import Literal

import click

from ladder.core.text import clean, shorten
from ladder.features import terminal

Kind = Literal["file", "place", "added", "removed", "same"]
_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_COLOURS = {"added": "green", "removed": "red", "place": "cyan"}


def diff_lines(diff: str) -> Iterator[tuple[Kind, str]]:
    """Only a hunk's counts tell a file's header from a removed `-- comment`."""
    left = 0
    for line in clean(diff).rstrip("\n").split("\n") if diff else ():
        if left > 0:
            left -= 1 if line[:1] in ("+", "-") else 2
            yield "added" if line[:1] == "+" else "removed" if line[:1] == "-" else "same", line
        elif hunk := _HUNK.match(line):
            left = sum(int(count or 1) for count in hunk.groups())
            yield "place", line
        else:
            yield "file" if line.startswith(("--- ", "+++ ")) else "same", line


def coloured(diff: str) -> str:
    return "\n".join(click.style(line, fg=_COLOURS.get(kind)) for kind, line in diff_lines(diff))


def in_brief(diff: str | None, most: int) -> str:
    """Up to `most` of the lines that changed, each cut to fit. With `--verbose`, the whole diff."""
    if terminal.verbose():
        return coloured(diff or "")
    changed = [
        click.style(shorten(line, terminal.width() - 3), fg=_COLOURS[kind])
        for kind, line in diff_lines(diff or "")
        if kind in ("added", "removed") and line[1:].strip()
    ]
    shown = changed if len(changed) <= most else changed[: max(most - 1, 0)]
    return terminal.lines(*shown, *terminal.rest(len(changed) - len(shown))) if shown else ""
