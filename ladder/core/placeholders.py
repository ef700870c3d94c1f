"""`{{data.NAME}}` in a check's value. What takes its place is only ever text."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from ladder.core.fields import Json, value_at
from ladder.core.transcript import Unknown

_PLACEHOLDER = re.compile(r"\{\{\s*data\.([^{}]*?)\s*\}\}")


class Filled(str):
    """Text that came whole from `data`. A table cannot say whether 12 is a number or a name."""

    __slots__ = ()

    def stands_for(self, value: Json) -> bool:
        """Whether a value that is not text is what this text spells, as 12.0 is for "12"."""
        with suppress(ValueError, RecursionError):
            spelled = json.loads(self)
            return isinstance(spelled, bool) == isinstance(value, bool) and spelled == value
        return False


def names_in(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield from _PLACEHOLDER.findall(value)
    elif isinstance(value, Mapping):
        yield from names_in([*value, *value.values()])
    elif isinstance(value, list | tuple):
        for each in value:
            yield from names_in(each)


def with_stand_ins(pattern: str) -> str:
    return _PLACEHOLDER.sub("x", pattern)


def value_of(name: str, data: Mapping[str, Json]) -> Json:
    """Raises `Unknown` if there is none."""
    try:
        return data[name] if name in data else value_at(data, name.split("."))
    except LookupError:
        raise Unknown("missing_evidence", f"there is no data.{name}") from None


def text_of(name: str, data: Mapping[str, Json]) -> str:
    """Raises `Unknown` if there is none. Blank text would be found in every reply."""
    value = value_of(name, data)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if value is None or not text.strip():
        raise Unknown("missing_evidence", f"data.{name} is empty")
    return text


def filled(value: Json, data: Mapping[str, Json]) -> Json:
    if isinstance(value, Mapping):
        return {filled(key, data): filled(each, data) for key, each in value.items()}
    if isinstance(value, list):
        return [filled(each, data) for each in value]
    if not isinstance(value, str):
        return value
    if whole := _PLACEHOLDER.fullmatch(value):
        return Filled(text_of(whole[1], data))
    return _PLACEHOLDER.sub(lambda found: text_of(found[1], data).strip(), value)


def filled_pattern(pattern: str, data: Mapping[str, Json]) -> str:
    def literal(found: re.Match[str]) -> str:
        escaped = re.escape(text_of(found[1], data).strip())
        repeated = pattern.startswith(("?", "*", "+", "{"), found.end())
        return f"(?:{escaped})" if repeated else escaped

    return _PLACEHOLDER.sub(literal, pattern)
