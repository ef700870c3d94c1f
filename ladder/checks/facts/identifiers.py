"""Names that hold digits, such as `INV-204` and `W1K 7TN`, and email addresses.

Their digits are no quantity: the `7TN` of a postcode is not seven trillion.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from ladder.checks.facts.units import unit_named

_CANDIDATE = re.compile(
    r"""(?<![\w.,$€£¥₹])(?: [A-Z]{1,2}\d[A-Z\d]?\ \d(?:[A-Z]{2}|[A-Z]\d)\b
    | (?P<known> \(?\d{3}(?:\)\ ?|-)\d{3}-\d{4}\b  # A telephone number.
      | 401\(k\)|403\(b\)|401k\b|403b\b )  # A pension plan.
    | (?:[A-Z]++[-_])*+ [A-Za-z]*+(?:_[A-Za-z]*+)?\d[A-Za-z\d]*+(?:[-_][A-Z\d]++(?![a-z]))*+ )""",
    re.VERBOSE,
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]+(?:\.[\w-]+)+")
_ALL_LETTERS = re.compile(
    r"(?:(?<=eference )|(?<=ooking )|(?<=[Cc]ode )|(?<=[Rr]ef ))[A-Z]{5,10}\b"
)
_SIGN = re.compile(r"\d(?:\(?[A-Za-z]|[-_][A-Z]|-\d{4}|(?<=[A-Za-z]\d)|(?<=[A-Z_][-_]\d)|(?<=_\d))")
"""A quick sign that the slower pattern is worth trying."""
_SPACING = "[-_ #().]"
_PERIOD = r"Q[1-4]|[1-4]Q|[FC]Y"
_QUANTITY = re.compile(
    rf"(?:(?:{_PERIOD}|\d++)-?)++|[xT]\d+|\d+x\d+[a-z]*|\d+h\d+(?:m|min)?|\d+[AP]M(?:-\d+[AP]M)?"
    r"|\d+(?:[KM]|MM|BN|ST|ND|RD|TH|X)(?:-\d+[KM])?"
)
_VERSION = re.compile(r"[vV]\d+\.\d")
"""`v4.2` is the number of "version 4.2"."""
_SUFFIXED = re.compile(r"(?:\d+-)?\d+-?([A-Za-z]+)")


def find_identifiers(text: str, currencies: re.Pattern[str]) -> Iterator[re.Match[str]]:
    if "@" in text:
        yield from _EMAIL.finditer(text)
        text = _EMAIL.sub(lambda found: " " * len(found[0]), text)
    if any(label in text for label in ("eference ", "ooking ", "ode ", "ef ")):
        yield from _ALL_LETTERS.finditer(text)
    if not _SIGN.search(text):
        return
    for match in _CANDIDATE.finditer(text):
        name = match[0]
        if match["known"]:
            yield match
            continue
        if _QUANTITY.fullmatch(name) or currencies.fullmatch(name.strip("0123456789-km")):
            continue
        if _VERSION.match(text, match.start()):
            continue
        if suffixed := _SUFFIXED.fullmatch(name):
            money = currencies.match(text[match.end() :][:12].lstrip())
            if not suffixed[1].isupper() or unit_named(suffixed[1]) or money:
                continue
        yield match


def plain(name: str) -> str:
    """The same for `inv-204` and `INV204`."""
    return name.upper() if "@" in name else re.sub(r"[-_ ()]", "", name.upper())


@lru_cache(maxsize=64)
def _unspaced(text: str) -> str:
    return re.sub(_SPACING, "", text.upper())


def is_written(name: str, text: str) -> bool:
    """Whether the text has it, however it is spaced."""
    # A pattern for each of a thousand names is slow, so most are ruled out without one.
    if re.sub(_SPACING, "", name.upper()) not in _unspaced(text):
        return False
    spaced = f"{_SPACING}{{0,2}}".join(map(re.escape, plain(name)))
    return bool(re.search(rf"(?i)(?<![^\W_]){spaced}(?![^\W_])", text))


def form(name: str) -> str:
    """The same for `B2` and `C7`."""
    return re.sub(r"\d+", "0", re.sub(r"[A-Z]+", "A", plain(name)))
