"""Keep keys out of all that is stored or printed, even when an agent says one."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

import attrs

from ladder.core.agent import Tier
from ladder.core.files import File

T = TypeVar("T")

MASK = "[secret]"
_SECRET_ENDING = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|HEADERS)(_?\d+)?$", re.IGNORECASE)
_SECRET_WORD = re.compile(
    r"KEY(?!(WORDS?|BOARD)$)|TOKEN(?!I[SZ]ER$)|SECRET|PASSWORD|CREDENTIAL|(^|_)(PAT|PASS|PASSWD)$",
    re.IGNORECASE,
)
# A short value, such as the password "postgres", is also a word, and masking it in a reply could
# change a verdict. So the less sure it is that a value is a key, the longer it has to be.
_SHORTEST_KEY = 8
_SHORTEST_IN_TIER = 12
_SHORTEST_GUESS = 16
_PATH = re.compile(r"/.*|(https?://)?([\w.-]+/)+[\w-]+\.[a-z]{1,5}")
_WORDS = re.compile(r"([a-z]+|\d{1,4})([-_. ]([a-z]+|\d{1,4}))*")
_URL_LOGIN = re.compile(r"://([^\s:/@]*:[^\s/]+@)")
_PLACEHOLDERS = {"anything", "changeme", "not-needed", "placeholder", "required", "whatever"}


def is_secret(name: str, value: str) -> bool:
    """Whether an environment variable holds a secret.

    A name that ends like GH_TOKEN or API_KEY_2 is enough. One that only contains such a word needs
    a long value too, which tells SECRET_KEY_BASE from MAX_TOKENS=100.
    """
    return bool(_SECRET_ENDING.search(name) or (_SECRET_WORD.search(name) and _could_be_key(value)))


def secrets_in(env: Mapping[str, str]) -> tuple[str, ...]:
    """The values to mask among the variables that a tier gives to its program."""
    values = (value.strip() for name, value in env.items() if is_secret(name, value))
    return tuple(value for value in values if len(value) >= _SHORTEST_IN_TIER)


def can_be_masked(value: str) -> bool:
    """Whether a secret differs enough from ordinary text, which "1" and "us-east-1" do not."""
    return len(value) >= (_SHORTEST_GUESS if _WORDS.fullmatch(value) else _SHORTEST_KEY)


def _could_be_key(value: str, shortest: int = _SHORTEST_GUESS) -> bool:
    return len(value) >= shortest and not _PATH.fullmatch(value)


def is_masked(value: object) -> bool:
    """Whether a key was masked somewhere in this text, file, data or record."""
    return _holds(value, [MASK])


def _holds(value: Any, texts: Sequence[str]) -> bool:
    waiting = [value]
    for each in waiting:
        if not each:
            continue
        if isinstance(each, str):
            for text in texts:
                if text in each:
                    return True
        elif isinstance(each, (list, tuple)):
            waiting += each
        elif isinstance(each, dict):
            waiting += each.items()
        elif isinstance(each, File):
            if any(os.fsencode(text) in each.data for text in texts):
                return True
        elif fields := _fields_of(each.__class__):
            waiting.append(fields(each))
    return False


@cache
def _fields_of(kind: type) -> Callable[[object], object] | None:
    """Much faster than `attrs.astuple`, which matters since every trial is searched."""
    names = attrs.fields_dict(kind) if attrs.has(kind) else ()
    return attrgetter(*names) if names else None


class Secrets:
    """The values to mask: the tiers' own keys, and the secrets in this process's environment."""

    def __init__(self, tiers: Iterable[Tier], more: Iterable[str] = ()) -> None:
        keys = {key for tier in tiers for key in tier.agent.secrets() if len(key) >= _SHORTEST_KEY}
        keys.update(more)
        for name, value in os.environ.items():
            shortest = _SHORTEST_KEY if "API_KEY" in name else _SHORTEST_GUESS
            if is_secret(name, value) and _could_be_key(value, shortest):
                keys.add(value)
            # With its user and its @, even a short password is no ordinary word.
            keys.update(_URL_LOGIN.findall(value))
        # A call's arguments are shown as JSON, which escapes the quotes and line breaks in a key.
        keys |= {json.dumps(key, ensure_ascii=False)[1:-1] for key in keys}
        self._values = sorted(keys - _PLACEHOLDERS, key=len, reverse=True)

    def scrub(self, value: T) -> T:
        """This text, file, data or record with each secret masked. With none, the same object."""
        return self._scrub(value) if self._values and _holds(value, self._values) else value

    def _scrub(self, value: Any) -> Any:
        if isinstance(value, str):
            for secret in self._values:
                value = value.replace(secret, MASK)
        elif isinstance(value, File):
            data = value.data
            for secret in self._values:
                data = data.replace(os.fsencode(secret), MASK.encode("ascii"))
            value = File(data, value.kind)
        elif isinstance(value, dict):
            value = {self._scrub(key): self._scrub(each) for key, each in value.items()}
        elif isinstance(value, list | tuple):
            value = type(value)(map(self._scrub, value))
        elif attrs.has(type(value)):
            value = type(value)(*map(self._scrub, attrs.astuple(value, recurse=False)))
        return value
