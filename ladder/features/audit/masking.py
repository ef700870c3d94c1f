"""Mask secrets and personal details in text from production logs.

They are found by pattern alone: no model, no download, and no request to verify a key.
docs/auditing.md says what is missed.
"""

import ipaddress
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from typing import TypeAlias

import regex
from attrs import evolve

from ladder.core import limits
from ladder.core.fields import Json
from ladder.core.text import well_formed
from ladder.core.transcript import Step, Transcript

Span: TypeAlias = tuple[int, int, str]

_RANDOM_BITS = 4.0
_HEX_BITS = 3.0
_BLOB = re.compile(r"[A-Za-z0-9+/=_.-]{300,}")
_TOKEN = re.compile(r"[A-Za-z0-9+_-]{20,}={0,2}|(?<![\w/+.-])[A-Za-z0-9+/]{40,}={0,2}(?![\w./-])")
_ADDRESS = re.compile(r"(?<![\d.])(\d{1,3}\.){3}\d{1,3}|([\da-f]{0,4}:){3,7}[\da-f]{1,4}", re.I)
# Forms that people type into a prompt, and that the libraries pass over.
_TYPED = {
    "SECRET": re.compile(
        r"""(?ix)
        (?: passw(?:or)?d | passphrase | secret | token | (?:api|access|secret)[_\ -]?key )
        (?: ["']?[ \t]*[:=][ \t]* | \ is\ (?=["'`] | \S*\d) )
        (?: "([^"\n]+)" | '([^'\n]+)' | ([^\s"']{4,}) )
        | --(?: password | token | api-key ) \ (\S{4,})
        | \b bearer \ ((?=\S*\d) [\w.~+/=-]{8,})"""
    ),
    "EMAIL": re.compile(r"[\dA-Za-zÀ-ɏ_.%+-]{1,64}@(?:[\dA-Za-zÀ-ɏ-]{1,63}\.){1,8}[A-Za-z]{2,}"),
    "PHONE": re.compile(r"(?<![\d.-])(?:\d{3}|0\d{1,3}|\(\d{3}\))[ .-]\d{3,4}[ .-]\d{4}(?![\d-])"),
    "CARD": re.compile(r"(?<![\d.])[2-6]\d{3}(?:\d{10,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})"),
    "SSN": re.compile(r"(?<![\d-])\d{3}-\d\d-\d{4}(?![\d-])"),
    "IBAN": re.compile(r"(?a)\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?\d{1,3})?\b"),
    "USER": re.compile(r"(?:(?<![\w.])/home/|/Users/|\\Users\\)([^/\\\s\"']+)"),
    # A key that was pasted in part has no last line for the libraries to find.
    "PRIVATE_KEY": re.compile(r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s+[\w+/=]{16,})*)"),
}


def mask(text: str) -> str:
    """The text with `[EMAIL]`, `[SECRET]` and the like in place of what was found."""
    # No word is this long, and some of the key patterns would run out of time on it.
    text = _BLOB.sub("[SECRET]", well_formed(text))
    try:
        spans = [*_keys(text), *_typed(text), *_phones(text), *_addresses(text), *_random(text)]
    except TimeoutError:
        return "[TOO SLOW TO MASK]"
    parts, end = [], 0
    for start, stop, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= end:
            parts += [text[end:start], f"[{kind}]"]
        end = max(end, stop)
    return "".join(parts) + text[end:]


def mask_output(text: str) -> str:
    """A tool's output. If it is JSON it stays JSON, and escapes in it hide nothing."""
    if text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            data = json.loads(text)
            masked = _mask_data(data)
            return well_formed(text if masked == data else json.dumps(masked, ensure_ascii=False))
    return mask(text)


def _mask_data(value: Json, secret: bool = False) -> Json:
    if isinstance(value, Mapping):
        return {
            _mask_short(key): _mask_data(each, secret or _names_a_secret(key))
            for key, each in value.items()
        }
    if isinstance(value, list | tuple):
        return [_mask_data(each, secret) for each in value]
    if value is None or isinstance(value, bool) or value == "":
        return value
    text = str(value)
    masked = "[SECRET]" if secret else _mask_short(text) if len(text) < 100 else mask_output(text)
    return value if masked == text else masked


_mask_short = lru_cache(4096)(mask_output)
"""Rows of data repeat their keys and many of their values."""


@lru_cache(4096)
def _names_a_secret(key: str) -> bool:
    return '"word"' not in mask(f'{key} = "word"')


def mask_transcript(transcript: Transcript) -> Transcript:
    def masked(step: Step) -> Step:
        actions = tuple(evolve(each, target=mask(each.target)) for each in step.actions)
        return evolve(
            step, text=mask_output(step.text), args=_mask_data(step.args), actions=actions
        )

    return evolve(
        transcript,
        steps=tuple(map(masked, transcript.steps)),
        ending=evolve(transcript.ending, detail=mask(transcript.ending.detail)),
        attachments=tuple(evolve(e, value=_mask_data(e.value)) for e in transcript.attachments),
    )


def _phones(text: str) -> Iterator[Span]:
    """Those with a country code, and North America's without."""
    from phonenumbers import PhoneNumberMatcher

    # By default it gives up in silence on a text that has many other numbers.
    for found in PhoneNumberMatcher(text, "US", max_tries=len(text)):
        yield found.start, found.end, "PHONE"


def _addresses(text: str) -> Iterator[Span]:
    for found in _ADDRESS.finditer(text):
        with suppress(ValueError):
            address = ipaddress.ip_address(found[0])
            if not (address.is_loopback or address.is_unspecified):
                yield *found.span(), "IP_ADDRESS"


@cache
def _key_patterns() -> list[regex.Pattern[str]]:
    """Only the detectors' patterns are used, so their code that verifies a key cannot run."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

    detectors: Iterable[type] = get_mapping_from_secret_type_to_class().values()
    lists = [getattr(detector, "denylist", ()) for detector in detectors]
    found = [pattern for each in lists if isinstance(each, list | tuple) for pattern in each]
    return [regex.compile(each.pattern, each.flags & (re.I | re.M | re.X)) for each in found]


def _keys(text: str) -> Iterator[Span]:
    for pattern in _key_patterns():
        for found in pattern.finditer(text, timeout=limits.REGEX_SECONDS):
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
