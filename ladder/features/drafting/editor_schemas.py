"""JSON Schemas for editors, derived from the records that the loader reads files into."""

import json
import types
import typing
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from ladder.checks.call_rules import Times
from ladder.core import fields, layout
from ladder.core.check import Check
from ladder.core.fields import Json
from ladder.core.moves import FORMS, Move
from ladder.suite import schema
from ladder.suite.registry import extension, registered

_CHECK = {"$ref": "#/definitions/check"}
_MOVE_REFERENCE = {"$ref": "#/definitions/move"}
_STRING = {"type": "string"}
_MOVE = {
    "type": "object",
    "properties": {form: {} for form in FORMS},
    "additionalProperties": False,
    "minProperties": 1,
    "maxProperties": 1,
}
_KNOWN: dict[object, Json] = {
    Any: {},
    # The loader keeps an unquoted 42 or true as the text that was typed.
    str: {"type": ["string", "number", "boolean"]},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    fields.Count: {"type": "integer", "minimum": 1},
    fields.Natural: {"type": "integer", "minimum": 0},
    fields.Share: {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
    types.NoneType: {"type": "null"},
    Check: _CHECK,
    Move: _MOVE_REFERENCE,
    schema.SideTable: {"$ref": "#/definitions/side"},
    schema.Date: {"format": "date"},
    schema.Returns: {},
    schema.ToolOverride: {},
    schema.Requirement: {"anyOf": [_STRING, _CHECK]},
    schema.Sample: {"anyOf": [_STRING, {"type": "array", "items": _MOVE_REFERENCE}]},
}
_SHORT_FORMS: dict[object, object] = {schema.TurnTable: str, Times: fields.Natural}


def schema_comment(path: str) -> str:
    """The first line of the pair or criterion at this path, which points an editor at a schema."""
    kind = "criterion" if layout.is_criterion(path) else "pair"
    return f"# yaml-language-server: $schema={'../' * path.count('/')}{_path(kind)}\n"


def schema_files() -> dict[str, bytes]:
    """One line each. They are committed, so that an editor finds them in a fresh clone."""
    return {
        _path(kind): f"{json.dumps(each, separators=(',', ':'))}\n".encode("ascii")
        for kind, each in editor_schemas().items()
    }


def renewed_schemas(root: Path) -> dict[str, bytes]:
    """For a suite that has schemas. Those of an earlier ladder would reject today's keys."""
    files = schema_files() if (root / layout.SCHEMAS).is_dir() else {}
    # Git may have checked them out with other line ends.
    there = {path: (root / path).read_bytes().strip() for path in files if (root / path).is_file()}
    return {path: data for path, data in files.items() if there.get(path) != data.strip()}


def _path(kind: str) -> str:
    return f"{layout.SCHEMAS}/{kind}.schema.json"


def editor_schemas() -> dict[str, Json]:
    """By the kind of file: `pair` and `criterion`."""
    check = {"check": _check()}
    kinds = {
        "pair": (schema.PairFile, check | {"side": _record(schema.SideTable), "move": _MOVE}),
        "criterion": (schema.CriterionFile, check),
    }
    shared = {"$schema": "http://json-schema.org/draft-07/schema#"}
    return {
        name: {**shared, "title": f"A ladder {name}", **_of(record), "definitions": definitions}
        for name, (record, definitions) in kinds.items()
    }


def _of(kind: Any) -> Json:
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    if kind in _KNOWN:
        return _KNOWN[kind]
    if kind in _SHORT_FORMS:
        return {"anyOf": [_of(_SHORT_FORMS[kind]), _record(kind)]}
    if isinstance(kind, typing.NewType):
        return _of(kind.__supertype__)
    if origin is typing.Literal:
        return {"enum": list(args)}
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [_of(each) for each in args]}
    if origin is tuple:
        return {"anyOf": [{"type": "array", "items": _of(args[0])}, _of(args[0])]}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": _of(args[1])}
    # A plugin's check may have a setting of any type, and an editor must not reject it.
    return _record(kind) if attrs.has(kind) else {}


def _record(kind: Any) -> Json:
    settings = attrs.fields(kind)
    return {
        "type": "object",
        "properties": {each.name: _of(each.type) for each in settings},
        "required": [each.name for each in settings if each.default is attrs.NOTHING],
        "additionalProperties": False,
    }


def _check() -> Json:
    """One object with every check's key, and the keys that may stand beside one."""
    forms: dict[str, list[Json]] = defaultdict(list)
    bare = []
    for name in sorted(registered("checks")):
        kind = extension("checks", name)
        settings = attrs.fields(kind)
        for index, setting in enumerate(settings):
            forms[setting.name if index else name].append(_of(setting.type))
        if kind.spread:
            forms[name].append({**_record(kind), "required": []})
        if all(each.default is not attrs.NOTHING for each in settings):
            forms[name].append({"const": True})
            bare.append(name)
    properties = {
        key: {"anyOf": [each for index, each in enumerate(all_) if each not in all_[:index]]}
        for key, all_ in forms.items()
    }
    written = {"type": "object", "properties": properties, "additionalProperties": False}
    return {"anyOf": [{**written, "minProperties": 1}, {"enum": bare}]}
