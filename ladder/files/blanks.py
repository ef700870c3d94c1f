"""Characters that nobody sees in a file, and which must not make two things of one."""

import unicodedata

_INVISIBLE = (
    "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
    "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
)
"""Soft hyphens, zero-width spaces and direction marks, which come along with pasted text."""
_BLANK = _INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))


def trimmed(text: str) -> str:
    """Text without white space of any kind around it, even the kinds that have no width."""
    return text.strip(_BLANK)


def as_id(text: str) -> str:
    """One spelling for all the ways to write an id or a name that look the same."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(dict.fromkeys(map(ord, _INVISIBLE))))
    return " ".join(text.split())
