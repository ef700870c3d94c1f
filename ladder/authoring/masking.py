"""Mask secrets and personal details in text from production logs.

Two libraries find them, by pattern alone: no model, no download, and no request to verify a key.
docs/auditing.md says what they miss.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeAlias

Span: TypeAlias = tuple[int, int, str]

_HARMLESS = frozenset({"DATE", "ZIP_CODE"})
"""Masking these would take every date, port and five-digit number out of a prompt."""
_LOCAL_ADDRESSES = frozenset({"127.0.0.1", "0.0.0.0", "::1"})
_RANDOM_BITS = 4.0
_HEX_BITS = 3.0
_TOKEN = re.compile(r"[A-Za-z0-9+_-]{20,}={0,2}|(?<![\w/+.-])[A-Za-z0-9+/]{40,}={0,2}(?![\w./-])")
# Forms that people type into a prompt, and that the libraries pass over.
_TYPED = {
    "SECRET": re.compile(
        r"""(?ix)
        (?: passw(?:or)?d | passphrase | secret | token | (?:api|access|secret)[_\ -]?key )
        (?: ["']?[ \t]*[:=][ \t]* | \ is\ (?=["'`] | \S*\d) )
        (?: "([^"\n]+)" | '([^'\n]+)' | ([^\s"']{4,}) )
        | \b bearer \ ((?=\S*\d) [\w.~+/=-]{8,})"""
    ),
    "PHONE": re.compile(r"(?<![\w.-])(?:\d{3}|0\d{1,3})[ .-]\d{3,4}[ .-]\d{4}(?![\d-])"),
    "IBAN": re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b"),
    "USER": re.compile(r"(?:(?<![\w.])/home/|/Users/|\\Users\\)([^/\\\s\"']+)"),
    # A key that was pasted in part has no last line for the libraries to find.
    "PRIVATE_KEY": re.compile(r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s+[\w+/=]{16,})*)"),
}


def mask(text: str) -> str:
    """The text with `[EMAIL]`, `[SECRET]` and the like in place of what was found."""
    text = text.encode("utf-8", "replace").decode("utf-8")
    spans = [*_personal(text), *_keys(text), *_typed(text), *_random(text)]
    parts, end = [], 0
    for start, stop, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= end:
            parts += [text[end:start], f"[{kind}]"]
        end = max(end, stop)
    return "".join(parts) + text[end:]


def _personal(text: str) -> Iterator[Span]:
    import datafog_core

    for found in datafog_core.scan(text):
        if found.entity_type not in _HARMLESS and found.matched_text not in _LOCAL_ADDRESSES:
            yield found.codepoint_range.start, found.codepoint_range.end, found.entity_type


@cache
def _key_patterns() -> list[re.Pattern[str]]:
    """Only the detectors' patterns are used, so their code that verifies a key cannot run."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: Iterable[type] = get_mapping_from_secret_type_to_class().values()
    lists = [getattr(detector, "denylist", ()) for detector in detectors]
    return [pattern for each in lists if isinstance(each, list | tuple) for pattern in each]


def _keys(text: str) -> Iterator[Span]:
    for pattern in _key_patterns():
        for found in pattern.finditer(text):
            # Some patterns take in the space or quote around the key.
            key = found[0].strip(" \t\n\"'=:")
            start = found.start() + found[0].index(key)
            yield start, start + len(key), "SECRET"


def _typed(text: str) -> Iterator[Span]:
    for kind, pattern in _TYPED.items():
        for found in pattern.finditer(text):
            yield *found.span(found.lastindex or 0), kind


def _random(text: str) -> Iterator[Span]:
    """Long tokens too random to be words, which is how a key of an unknown provider looks."""
    from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString

    entropy = Base64HighEntropyString().calculate_shannon_entropy
    for found in _TOKEN.finditer(text):
        token = found[0]
        least = _HEX_BITS if re.fullmatch(r"[0-9a-fA-F-]+", token) else _RANDOM_BITS
        mixed = sum(map(str.isdigit, token)) > 1 or len(re.findall("[a-z][A-Z]", token)) > 5
        if token.startswith("sk-") or (mixed and entropy(token) >= least):
            yield *found.span(), "SECRET"
