"""An application's reply that is data, and not text."""

import dataclasses
import inspect
import json
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID

import attrs

from ladder.core.fields import Json
from ladder.core.text import shorten
from ladder.core.transcript import Unknown

OUTPUT = "output"
"""The name of the evidence that holds it."""
_FRAMEWORKS = {
    "agents": "its `.final_output`",
    "anthropic": "its text",
    "langchain_core": "the last message's `.text`",
    "openai": "its text",
    "pydantic_ai": "its `.output`",
}
"""Their results hold the prompt and much else, on which a check of the reply could pass."""


def structured(value: object) -> tuple[str, Json]:
    """As the reply's text, and as JSON's own values."""
    text = json.dumps(value, default=_data, ensure_ascii=False)
    return text, json.loads(text)


def _data(value: object) -> Json:
    kind = type(value)
    library = kind.__module__.partition(".")[0]
    if library in _FRAMEWORKS and _installed(kind):
        wanted = _FRAMEWORKS[library]
        raise Unknown(
            "crash", f"the function returned {library}'s {kind.__name__}; return {wanted}"
        )
    if dump := getattr(value, "model_dump", None):
        return dump(mode="json")
    if dataclasses.is_dataclass(kind):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(kind)}
    if attrs.has(kind):
        return attrs.asdict(value, recurse=False)  # type: ignore[arg-type]
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta | Decimal | UUID | PurePath):
        return str(value)
    raise no_reply(value)


def no_reply(value: object) -> Unknown:
    wanted = "text, data such as a dict or a pydantic model, or a ladder.Reply"
    return Unknown("crash", f"the function must return {wanted}, not {shorten(repr(value), 80)}")


def _installed(kind: type) -> bool:
    """An application may well have a package of its own named `agents`."""
    return "-packages" in inspect.getfile(kind)
