"""Turn parsed TOML and YAML into typed records, and report every mistake with its key.

A message never quotes the user's text. That text goes in `Invalid.found`, which is not shown for a
file in the reserve.
"""

import math
import posixpath
import re
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import attrs
import cattrs
import regex
from cattrs.gen import make_dict_structure_fn

from ladder.core import fields, placeholders
from ladder.core.check import Check
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.text import nearest
from ladder.files.yaml import Bare, typed
from ladder.suite.registry import extension, registered

T = TypeVar("T")
Hook = Callable[[Json, Any], Any]

_YES_NO = {"yes": True, "on": True, "no": False, "off": False}
_FUNCTION = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def structure(value: Json, kind: type[T]) -> T:
    """Build a record of this kind. If that raises, `problems` lists the mistakes in the error."""
    record: T = converter.structure(value, kind)
    return record


def problems(error: BaseException, at: tuple[str | int, ...] = ()) -> Iterator[Invalid]:
    for note in getattr(error, "__notes__", ()):
        if isinstance(note, cattrs.AttributeValidationNote):
            at = (*at, note.name)
        elif isinstance(note, cattrs.IterableValidationNote):
            at = (*at, note.index)
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from problems(each, at)
    elif isinstance(error, cattrs.ForbiddenExtraKeysError):
        valid = [field.name for field in attrs.fields(error.cl)]
        for key in sorted(error.extra_fields):
            yield Invalid(f"unknown key; {nearest(key, valid)}", at=(*at, key))
    elif isinstance(error, KeyError):
        yield Invalid("is missing; add it", at=at)
    elif isinstance(error, Invalid):
        yield Invalid(str(error), error.found, (*at, *error.at))
    else:
        yield Invalid("is not valid", f"{type(error).__name__}: {error}", at)


def _is_null(value: Json) -> bool:
    return value is None or (isinstance(value, Bare) and typed(value) is None)


def _text(value: Json, _: object = None) -> str:
    if not isinstance(value, str):
        raise Invalid("must be text; put it in quotes", typed(value))
    return str(value)


def _filled(value: Json, _: object = None) -> str:
    if not _text(value).strip():
        raise Invalid("is empty; write some text")
    return str(value)


def _as_flag(value: Json) -> Json:
    return _YES_NO.get(value.lower(), typed(Bare(value))) if isinstance(value, str) else value


def _flag(value: Json, _: object) -> bool:
    flag = _as_flag(value)
    if not isinstance(flag, bool):
        raise Invalid("must be true or false", typed(value))
    return flag


def _number(kind: type, wanted: str, accepts: Callable[[float], bool] = math.isfinite) -> Hook:
    def hook(value: Json, _: object) -> object:
        number = typed(Bare(value)) if isinstance(value, str) else value
        if type(number) not in (int, float) or not accepts(number) or kind(number) != number:
            raise Invalid(f"must be {wanted}", typed(value))
        return kind(number)

    return hook


def _pattern(value: Json, _: object) -> str:
    try:
        regex.compile(placeholders.with_stand_ins(_filled(value)))
    except regex.error as error:
        raise Invalid("is not a regular expression", f"{value} ({error})") from None
    return str(value)


def inside_path(value: Json, _: object = None) -> str:
    path = posixpath.normpath(_filled(value))
    if path.startswith(("/", "../")) or path in ("..", ".") or "\0" in path:
        raise Invalid("must be a path inside the workspace, from its root", value)
    if re.search(r"\\[\w*]", path) and "/" not in path:
        raise Invalid("must use / between folders", value)
    return path + "/**" if value.endswith("/") else path


def _function(value: Json, _: object) -> str:
    if not _FUNCTION.fullmatch(_text(value)):
        raise Invalid("must be module:function, as in app.agent:run", value)
    return str(value)


def _choice(value: Json, kind: Any) -> str:
    choices = typing.get_args(kind)
    if _text(value).lower() not in choices:
        raise Invalid(f"must be one of {', '.join(choices)}", value)
    return str(value).lower()


def _is_optional(kind: Any) -> bool:
    args = typing.get_args(kind)
    union = typing.get_origin(kind) in (typing.Union, types.UnionType)
    return union and len(args) == 2 and args[1] is types.NoneType


def _optional(value: Json, kind: Any) -> object:
    return None if _is_null(value) else structure(value, typing.get_args(kind)[0])


def _several(value: Json, kind: Any) -> tuple[object, ...]:
    """Read a list. A single item may be written without the list around it."""
    items = [] if _is_null(value) else value if isinstance(value, list | tuple) else [value]
    return tuple(converter.structure(items, types.GenericAlias(list, typing.get_args(kind)[:1])))


def _text_or_several(value: Json, _: object) -> str | tuple[object, ...]:
    return str(value) if isinstance(value, str) else _several(value, tuple[str, ...])


def _table(value: Json) -> dict[str, Json]:
    if _is_null(value):
        return {}
    if not isinstance(value, dict):
        raise Invalid("must hold keys and values", typed(value))
    return value


def _mapping(value: Json, kind: Any) -> object:
    return converter.structure(_table(value), types.GenericAlias(dict, typing.get_args(kind)))


def _record(kind: Any) -> Hook:
    build = make_dict_structure_fn(kind, converter, _cattrs_forbid_extra_keys=True)
    names = attrs.fields_dict(kind)

    def hook(value: Json, _: object) -> object:
        table = _table(value)
        # Read `Prompt:` as `prompt:`, unless the table has both.
        known = {key: key.lower() for key in table if key.lower() in names.keys() - table.keys()}
        return build({known.get(key, key): each for key, each in table.items()}, kind)

    return hook


def _kind_of(written: Mapping[str, Json]) -> str:
    kinds = [key for key in written if key.lower() in registered("checks")]
    if not kinds:
        key = next((key for key in written if key != "of"), "")
        raise Invalid(f"unknown check; {nearest(key, registered('checks'))}", at=[key][: len(key)])
    for kind in kinds:
        settings = attrs.fields_dict(extension("checks", kind.lower()))
        if all(other in settings for other in kinds if other != kind):
            return kind
    raise Invalid("holds several checks; list them under `all` or `any`")


def _check(value: Json, _: object) -> Check:
    if isinstance(value, str) and value in registered("checks"):
        value = {str(value): True}
    if not isinstance(value, dict):
        raise Invalid("must be a check, such as {read: README.md}", typed(value))
    key = _kind_of(value)
    kind = extension("checks", key.lower())
    settings = attrs.fields(kind)
    beside = {name: each for name, each in value.items() if name != key}
    optional = all(each.default is not attrs.NOTHING for each in settings)
    switch = _as_flag(value[key])
    places: dict[str, tuple[str, ...]]
    if kind.spread and isinstance(value[key], dict):
        own, places = value[key], {name: (key, name) for name in value[key]}
    elif optional and isinstance(switch, bool):
        if not switch:
            raise Invalid("cannot be switched off; remove it, or put it under `not`", at=[key])
        own, places = {}, {}
    else:
        first = settings[0].name if settings else key
        own, places = {first: value[key]}, {first: (key,)}
    try:
        check: Check = structure(own | beside, kind)
    except Exception as error:
        found = []
        for each in problems(error):
            head = str(each.at[0]) if each.at else ""
            place = (head,) if head in beside else places.get(head, (key, *each.at[:1]))
            found.append(Invalid(str(each), each.found, (*place, *each.at[1:])))
        raise ExceptionGroup("check", found) from None
    if getattr(check, "of", "") == "reply" and "of" in map(str.lower, own | beside):
        object.__setattr__(check, "of", fields.Stated("reply"))
    return check


def _build_converter() -> cattrs.Converter:
    made = cattrs.Converter()
    made.register_structure_hook_factory(attrs.has, _record)
    scalars: dict[object, Hook] = {
        Any: lambda value, _: typed(value),
        str: _text,
        bool: _flag,
        int: _number(int, "a whole number"),
        float: _number(float, "a number"),
        fields.Count: _number(int, "a whole number, at least 1", lambda n: 1 <= n < 1e9),
        fields.Natural: _number(int, "a whole number, at least 0", lambda n: 0 <= n < 1e9),
        fields.Share: _number(float, "a share above 0 and at most 1", lambda n: 0 < n <= 1),
        fields.Seconds: _number(float, "seconds, above 0", lambda n: 0 < n < 1e9),
        fields.Text: _filled,
        fields.Pattern: _pattern,
        fields.Glob: inside_path,
        fields.Function: _function,
        Check: _check,
    }
    for kind, hook in scalars.items():
        if kind in (str, bool, int, float):
            made.register_structure_hook(kind, hook)
        else:
            made.register_structure_hook_func(lambda t, kind=kind: t is kind, hook)  # type: ignore[misc]
    shapes: dict[object, Hook] = {typing.Literal: _choice, tuple: _several, Mapping: _mapping}
    made.register_structure_hook_factory(
        lambda kind: typing.get_origin(kind) in shapes, lambda kind: shapes[typing.get_origin(kind)]
    )
    made.register_structure_hook_func(_is_optional, _optional)
    made.register_structure_hook(str | tuple[str, ...], _text_or_several)
    return made


converter: Any = _build_converter()
