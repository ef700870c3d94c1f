"""Steps as users write them in `compliant:`, and as `python` and `command` agents report them."""

from collections.abc import Mapping
from typing import TypeAlias

from attrs import Factory, frozen

from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.text import nearest
from ladder.core.transcript import Attachment

FORMS = ("read", "write", "run", "skill", "tool", "evidence", "say")


@frozen
class Call:
    tool: str
    args: Mapping[str, Json] = Factory(dict)


@frozen
class Say:
    text: str


@frozen
class Attach:
    records: tuple[Attachment, ...]


Move: TypeAlias = Call | Say | Attach


def parse_move(written: Json) -> Move:
    """Read one step, such as `{"read": "a.md"}`."""
    if not isinstance(written, Mapping) or len(written) != 1:
        raise Invalid("a step has exactly one of the keys " + ", ".join(FORMS))
    [(form, value)] = written.items()
    match form, value:
        case "say", str(text):
            return Say(text)
        case "read", str(path):
            return Call("read_file", {"path": path})
        case "run", str(command):
            return Call("run_command", {"command": command})
        case "skill", str(name):
            return Call("use_skill", {"name": name})
        case "write", {"path": str(path), "content": str(content)} if len(value) == 2:
            return Call("write_file", {"path": path, "content": content})
        case "tool", str(name) | {"name": str(name)} if isinstance(value, str) or len(value) == 1:
            return Call(name)
        case "tool", {"name": str(name), "args": dict() as args} if len(value) == 2:
            return Call(name, args)
        case "evidence", dict() as records:
            return Attach(tuple(Attachment(*record) for record in records.items()))
    if form not in FORMS:
        raise Invalid(f"unknown step; {nearest(form, FORMS)}", form)
    shapes = {"write": "{path, content}", "tool": "{name, args}", "evidence": "{NAME: VALUE}"}
    raise Invalid(f"`{form}` takes {shapes.get(form, 'text')}")
