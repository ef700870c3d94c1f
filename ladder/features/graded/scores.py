"""Turn a table's scores into rewards, and take the text out of its prompts and replies."""

import math
import re
from collections.abc import Iterator

from attrs import frozen

from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import Json
from ladder.core.text import shorten
from ladder.files.blanks import trimmed
from ladder.files.outcomes import read_score_word

_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d\d?|\d{4,}))")
"""A number with a decimal comma. `1,234` does not match, since that comma may mark thousands."""


@frozen
class Scale:
    """How a file's numbers become rewards from 0 to 1."""

    max_score: float = 1.0
    pass_at: float | None = None
    """If this is set, a score at or above it becomes 1, and any other becomes 0."""

    def __attrs_post_init__(self) -> None:
        if not 0 < self.max_score < math.inf or not math.isfinite(self.pass_at or 0):
            raise LadderError("--max-score must be a number above 0, and --pass-at a number")

    def read(self, value: Json) -> float | str:
        """A reward, or else `unknown` or `not_applicable`."""
        text = trimmed(str(value))
        number = read_number(text)
        if number is None:
            return _word(text)
        if self.pass_at is not None:
            return float(number >= self.pass_at)
        reward = round(number / (100 if text.endswith("%") else self.max_score), 9)
        if not 0 <= reward <= 1:
            remedy = "give the top of the scale with --max-score, or the pass mark with --pass-at"
            raise Invalid(f"{text} is not between 0 and {self.max_score:g}; {remedy}")
        return reward


def read_number(text: str) -> float | None:
    digits = text.removesuffix("%").strip().replace("\N{MINUS SIGN}", "-")
    try:
        number = float(digits.replace(",", ".") if _DECIMAL_COMMA.fullmatch(digits) else digits)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _word(text: str) -> float | str:
    if outcome := read_score_word(text):
        return {"pass": 1.0, "fail": 0.0}.get(outcome, outcome)
    remedy = "write a number, true or false, or pass or fail, or leave it empty if it is unknown"
    raise Invalid(f"{shorten(text, 40)!r} is not a score; {remedy}")


def strings(value: Json) -> Iterator[str]:
    """Every piece of text in a value, however deeply it is nested."""
    pending = [value]
    while pending:
        match pending.pop():
            case str(text):
                yield text
            case dict() as record:
                pending += reversed(record.values())
            case list() as items:
                pending += reversed(items)


def text_of_role(value: Json, role: str) -> str:
    """The text of one role's messages in a chat. Any value that is not a list is taken whole."""
    if not isinstance(value, list):
        return "\n".join(strings(value))
    parts: list[str] = []
    for message in value:
        if isinstance(message, dict) and message.get("role") == role:
            content = message.get("content")
            for block in content if isinstance(content, list) else [content]:
                parts += strings(block.get("text") if isinstance(block, dict) else block)
    return "\n".join(parts)
