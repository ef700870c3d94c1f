"""YAML as people write it: with line numbers, no silent duplicates, and no guessed types.

An unquoted `no`, `1.10` or `2026-03-03` stays the text that was typed. Whoever reads the value
asks for the type that belongs there; `typed` does it for free-form data.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import yaml
from attrs import Factory, define, frozen

from ladder.core import limits
from ladder.core.fields import Json
from ladder.files.blanks import trimmed

Place: TypeAlias = tuple[str | int, ...]

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,300})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_HASH = re.compile(r" #[^\s#]")
_NO_BREAK = re.compile(r"^ *(- +)?([\w-]+:|-)?\xa0", re.MULTILINE)
"""Where YAML needs an ordinary space."""
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


class YamlError(ValueError):
    def __init__(self, message: str, line: int | None = None, found: str | None = None) -> None:
        super().__init__(message)
        self.line = line
        self.found = found


class Bare(str):
    """A scalar written without quotes, which may be meant as a number, a boolean or null."""

    __slots__ = ()


def typed(value: Json) -> Json:
    """Plain data, with bare scalars read as JSON would read them."""
    if isinstance(value, Bare):
        if _NUMBER.fullmatch(value):
            return json.loads(value)
        return _WORDS.get(value.lower(), str(value))
    if isinstance(value, dict):
        return {key: typed(each) for key, each in value.items()}
    if isinstance(value, list):
        return [typed(each) for each in value]
    return value


@frozen
class Document:
    value: Json
    lines: dict[Place, int]
    cut: tuple[Place, ...] = ()
    """The places of unquoted text that YAML cut short at a `#`, as in `Fix bug #12`."""

    def line(self, place: Sequence[str | int]) -> int | None:
        """The line of a key or item. If that is not in the file, the line of its nearest parent."""
        prefixes = (tuple(place[:length]) for length in range(len(place), -1, -1))
        return next((self.lines[each] for each in prefixes if each in self.lines), None)


@define
class _Builder:
    events: Iterator[Any]
    text: str
    cut: list[Place] = Factory(list)
    lines: dict[Place, int] = Factory(dict)
    anchors: dict[str, tuple[Json, int]] = Factory(dict)
    nodes: int = 0

    def build(self, event: Any, place: Place) -> Json:
        line = event.start_mark.line + 1
        self.lines.setdefault(place, line)
        if len(place) > limits.YAML_DEPTH:
            raise YamlError(f"nested more than {limits.YAML_DEPTH} deep", line)
        before = self.nodes
        value: Json
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise YamlError("unknown alias; put text that starts with * in quotes", line)
            value, size = self.anchors[event.anchor]
            self.nodes += size
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else Bare(_name_alone(event.value))
            if not event.style and event.end_mark and _HASH.match(self.text, event.end_mark.index):
                self.cut.append(place)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = self._until(yaml.SequenceEndEvent)
            value = [self.build(item, (*place, index)) for index, item in enumerate(items)]
        else:
            value = self._mapping(place)
        self.nodes += 1
        if self.nodes > limits.YAML_NODES:
            raise YamlError(f"more than {limits.YAML_NODES:,} values, aliases counted", line)
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self.anchors[event.anchor] = (value, self.nodes - before)
        return value

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def _mapping(self, place: Place) -> dict[str, Json]:
        mapping: dict[str, Json] = {}
        for key in self._until(yaml.MappingEndEvent):
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarEvent):
                raise YamlError("a key must be text; put text with { or [ in quotes", line)
            name = key.value if key.style else _name_alone(key.value)
            if name in mapping:
                first = self.lines[(*place, name)]
                raise YamlError(f"duplicate key, also on line {first}; keep one", line, name)
            self.lines[(*place, name)] = line
            mapping[name] = self.build(next(self.events), (*place, name))
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise YamlError("<< takes a mapping", self.lines[(*place, "<<")])
            mapping = defaults | mapping
        return mapping


def _name_alone(text: str) -> str:
    """YAML keeps a no-break space after a name or a path, which would then match nothing."""
    name = text if text.isascii() else trimmed(text)
    return name if name.isascii() and " " not in name and name else text


def parse(text: str) -> Document:
    """Read one document. Its value is None if it is empty."""
    builder = _Builder(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), text)
    value = None
    try:
        for event in builder.events:
            if not isinstance(event, yaml.NodeEvent) or getattr(event, "value", None) == "":
                continue
            if value is not None:
                raise YamlError("holds a second document; keep one in a file")
            value = builder.build(event, ())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        remedy = "check the indentation, and quote text that holds ': ' or starts with a sign"
        if odd := _NO_BREAK.search(text):
            line = text.count("\n", 0, odd.end()) + 1
            remedy = "this line has a no-break space; type an ordinary space in its place"
        raise YamlError(f"not valid YAML ({error.problem}); {remedy}", line) from None
    except yaml.YAMLError:
        raise YamlError("holds a control character; remove it") from None
    return Document(value, builder.lines, tuple(builder.cut))


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        misread = typed(Bare(_name_alone(data))) != data
        style = "|" if "\n" in data else "'" if misread else None
        return self.represent_scalar("tag:yaml.org,2002:str", str(data), style=style)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(Bare, _Dumper.represent_str)


def dump(value: Json) -> str:
    """YAML that `parse` and `typed` read back as the same value."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
