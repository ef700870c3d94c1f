"""Small jobs on text that every layer needs."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
"""Characters that could steer a terminal or reorder text, and halves of surrogate pairs."""


def decode(data: bytes) -> str:
    """Bytes to look at, not to write back: a byte that is not UTF-8 becomes U+FFFD."""
    return data.decode("utf-8-sig", "replace")


def well_formed(text: str) -> str:
    """Text that can be encoded. JSON from a model or a log can hold half of a surrogate pair."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")


def clean(text: object) -> str:
    """A user's or a model's text, with each control character written as its escape."""
    plain = str(text).replace("\r\n", "\n")
    return CONTROL.sub(lambda found: ascii(found[0])[1:-1], plain)


def shorten(text: str, most: int, rest: str = "...") -> str:
    """At most this many characters, which end in `rest` if any were cut."""
    return text if len(text) <= most else text[: most - len(rest)] + rest


def brief(text: str, most: int = 80) -> str:
    """Text as one short line."""
    return shorten(" ".join(text[: 20 * most].split()), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def capped(lines: Sequence[str], most: int, rest: str = "and {} more") -> list[str]:
    """The first few lines, and then `rest` with the number that were left out."""
    left_out = len(lines) - most
    return [*lines[:most], rest.format(f"{left_out:,}")] if left_out > 0 else list(lines)


def listed(names: Sequence[str], most: int) -> str:
    """Such as `a, b and 3 more`."""
    return " ".join([", ".join(names[:most]), *capped(names, most)[most:]])


def nearest(name: object, valid: Iterable[object]) -> str:
    """The remedy for an unknown name: the closest valid one, or else the choices."""
    names = [str(each) for each in valid]
    if close := get_close_matches(str(name).lower(), names, n=1):
        return f"did you mean '{close[0]}'?"
    return f"choose from {listed(names, 25)}" if names else "there are none yet"
