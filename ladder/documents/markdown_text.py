"""The pieces of GitHub's Markdown that documents share. In each, a user's text stays text."""

import re
from collections.abc import Sequence

from tabulate import tabulate

from ladder.core.text import capped, clean, shorten
from ladder.features import terminal

_MOST_DIFF_LINES = 80
_LONGEST_DIFF_LINE = 300
_WORDS = re.compile(r"[^\W_](?:[^\W_]|[ ,;'()%-]|[.:](?= |$)|(?<=\d)\.(?=\d))*")


_LIST_ITEM = re.compile(r"\d+[.)]( |$)")


_COMMAND = re.compile(r"`(ladder [^`]*)`")


def as_code(value: str) -> str:
    line = " ".join(clean(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def as_words(value: str) -> str:
    """Plain words as they are, and all else as code: no escape stops a mention or a bare link."""
    if not value.strip():
        return ""
    return value if _WORDS.fullmatch(value) and not _LIST_ITEM.match(value) else as_code(value)


def as_sentence(sentence: str) -> str:
    """One of our own, which may name a command between backticks, and a user's tier or file."""
    parts = _COMMAND.split(sentence)
    if all(_WORDS.fullmatch(f"a{part}") for part in parts[::2]) and _WORDS.match(sentence):
        return "".join(as_code(part) if at % 2 else part for at, part in enumerate(parts))
    return as_code(sentence)


def _escaped(row: Sequence[str]) -> list[str]:
    return [cell.replace("|", r"\|") for cell in row]


def table_row(row: Sequence[str]) -> str:
    return f"| {' | '.join(_escaped(row))} |"


def as_table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = map(_escaped, rows)
    return tabulate(body, header, "github", disable_numparse=True)


def folded(summary: str, body: str) -> str:
    return body and terminal.blocks(f"<details><summary>{summary}</summary>", body, "</details>")


def folded_diff(diff: str) -> str:
    """The start of a wording's diff, in a fence that no line of it can close."""
    lines = capped(clean(diff).rstrip("\n").split("\n"), _MOST_DIFF_LINES, "... more lines: {}")
    text = "\n".join(shorten(line, _LONGEST_DIFF_LINE) for line in lines)
    fence = "`" * max([3, *(len(each) + 1 for each in re.findall("`+", text))])
    return folded("What changed in the wording", diff and f"{fence}diff\n{text}\n{fence}")
