"""`--json --brief`: what needs attention, for a reader that pays by the token.

A record with a `brief` method chooses its own parts. Of any record, what is empty is left out.
"""

import json
from collections.abc import Sequence

from ladder.core.fields import Json
from ladder.features import terminal

MOST = 20


def first(name: str, items: Sequence[object], most: int = MOST) -> dict[str, Json]:
    """The head of a list that has its worst first, and how many more there are."""
    return {name: items[:most], f"more_{name}": len(items) - most if len(items) > most else None}


def as_json(record: object) -> str:
    chosen = getattr(record, "brief", lambda: record)()
    plain = _without_empty(json.loads(terminal.as_json(chosen)))
    return json.dumps(plain, separators=(",", ":"))


def _without_empty(value: Json) -> Json:
    if isinstance(value, list):
        return list(map(_without_empty, value))
    if not isinstance(value, dict):
        return value
    # A call's arguments and an attached record are the agent's own data, and stay whole.
    own = ("args", "value")
    kept = {key: each if key in own else _without_empty(each) for key, each in value.items()}
    return {key: each for key, each in kept.items() if each not in (None, "", [], {})}
