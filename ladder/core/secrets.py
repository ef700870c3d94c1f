"""Keep keys out of all that is stored or printed, even when an agent says one."""

import os
import re
from collections.abc import Iterable
from typing import Any, TypeVar

import attrs

from ladder.core.agent import Tier
from ladder.core.files import File

T = TypeVar("T")

MASK = "[secret]"
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL", re.IGNORECASE)
# A short value, such as the password "postgres", is also a word whose masking would move verdicts.
_SHORTEST_KEY = 8
_SHORTEST_GUESS = 16
_PLACEHOLDERS = {"anything", "changeme", "not-needed", "placeholder", "required", "whatever"}


class Secrets:
    """The tiers' own keys, and the values of variables that are named like secrets."""

    def __init__(self, tiers: Iterable[Tier]) -> None:
        keys = {key for tier in tiers for key in tier.agent.secrets() if len(key) >= _SHORTEST_KEY}
        for name, value in os.environ.items():
            shortest = _SHORTEST_KEY if name.endswith("API_KEY") else _SHORTEST_GUESS
            if _SECRET_NAME.search(name) and len(value) >= shortest and not value.startswith("/"):
                keys.add(value)
        self._values = sorted(keys - _PLACEHOLDERS, key=len, reverse=True)

    def scrub(self, value: T) -> T:
        """The same text, file, data or record, with each secret masked."""
        return self._scrub(value) if self._values else value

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
