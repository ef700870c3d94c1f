"""Events that a user's own agent reports about itself, in the language of `compliant:`.

A call may add `result` (ok, error or denied) and `output`. Beside the steps there are
`{"usage": {...}}`, `{"model": NAME}`, `{"wording": "loaded"}` and
`{"ending": KIND, "detail": TEXT}`.
"""

import json
from collections.abc import Iterator, Mapping, Set
from typing import Literal, get_args

from ladder.agents.tools import BUILT_IN, Toolbox
from ladder.agents.uses import ANY_TOOL
from ladder.core.agent import Task
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.moves import Attach, Say, parse_move
from ladder.core.transcript import Cause, Ending, Event, Proof, Step, Unseen, Usage

_ENDINGS = ("done", *get_args(Cause))
_COUNTS = ("calls", "input_tokens", "cached_tokens", "output_tokens")
_TOOL_OF: Mapping[Literal["read", "run", "skill"], str] = {
    "read": "read_file",
    "run": "run_command",
    "skill": "use_skill",
}
LOADED = Proof(loaded=("wording",))
ALL_SEEN = Unseen((), "")


def unseen(reported: Set[str], task: Task, why: str) -> Unseen:
    """What cannot be seen of an agent that reports calls of these tools. The diff shows writes."""
    if reported - BUILT_IN.keys():
        reported = reported | {tool.name for tool in task.tools}
    kinds = [kind for kind, tool in _TOOL_OF.items() if tool not in reported]
    return Unseen((*kinds, "tool"), why, tuple(sorted(reported - {ANY_TOOL})))


def plain(value: object) -> Json:
    """The value as it will be stored, so that a regrade sees what the first grading saw."""
    return json.loads(json.dumps(value, default=str))


def read_event(written: Json, toolbox: Toolbox) -> Iterator[Event]:
    """Raises `Invalid` on an unknown event, since dropping it would hide a step from the checks."""
    match written:
        case {"usage": {**counts}} if set(counts) <= {*_COUNTS, "cost"}:
            yield _usage(written["usage"])
        case {"model": str(model)} if len(written) == 1:
            yield Proof(model)
        case {"wording": "loaded"} if len(written) == 1:
            yield LOADED
        case {"ending": kind} if kind in _ENDINGS:
            yield Ending(kind, str(written.get("detail", "")))
        case {**fields}:
            yield from _step({str(key): value for key, value in fields.items()}, toolbox)
        case _:
            raise Invalid("an event is a mapping, such as {'read': 'README.md'}", written)


def _usage(counts: Mapping[str, Json]) -> Usage:
    cost = counts.get("cost")
    tokens: dict[str, Json] = {key: int(counts.get(key, 0)) for key in _COUNTS}
    return Usage(**tokens, cost=None if cost is None else float(cost))


def _step(fields: dict[str, Json], toolbox: Toolbox) -> Iterator[Event]:
    result, output = fields.pop("result", "ok"), fields.pop("output", "")
    if result not in ("ok", "error", "denied"):
        raise Invalid("`result` is ok, error or denied", result)
    move = parse_move(plain(fields))
    if isinstance(move, Say):
        yield Step("say", move.text)
    elif isinstance(move, Attach):
        yield from move.records
    else:
        yield toolbox.step(move, result, str(output))
