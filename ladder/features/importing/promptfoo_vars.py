"""A promptfoo test's variables, and the templates that they fill. Only `{{name}}` is filled in."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import reduce
from itertools import product

from attrs import Factory, define

from ladder.core import limits
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.features.importing.promptfoo_files import FILE, Files, part
from ladder.files.documents import FileError, read_text

_TAG = re.compile(r"\{\{\s*([A-Za-z_]\w*(?:\.\w+)*)\s*\}\}|\{[{%#]")
_MOST_COMBINATIONS = 10_000
_DEPTH = 5


def scalar_text(value: Json) -> str:
    """As JavaScript writes it."""
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, dict | list):
        raise Invalid("a value that should be text is missing, or is a list or a mapping")
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


@define
class Variables:
    values: Mapping[str, Json]
    used: set[str] = Factory(set)
    """Those that a template has taken."""

    def text(self, name: str, depth: int = 0) -> str:
        path = [name] if name in self.values else name.split(".")
        value = reduce(part, path, dict(self.values))
        if value is None:
            raise Invalid(f"it has no variable `{path[0]}`")
        self.used.add(path[0])
        text = scalar_text(value)
        if len(path) > 1:
            return text
        # A variable may be a template too, unless it names what is no variable.
        named = {each.partition(".")[0] for each in _TAG.findall(text) if each}
        if not named or not named & self.values.keys():
            return text.removesuffix("\n")
        return self.filled(text.removesuffix("\n"), depth + 1)

    def filled(self, template: str, depth: int = 0) -> str:
        def fill(found: re.Match[str]) -> str:
            if not found[1] or depth > _DEPTH:
                raise Invalid("its template has more than `{{name}}`, such as a filter or a loop")
            return self.text(found[1], depth)

        text = _TAG.sub(fill, template)
        if len(text) > limits.DOCUMENT_BYTES:
            raise Invalid(f"its text is over {limits.DOCUMENT_BYTES // limits.MB} MB")
        return text


def combinations(given: Mapping[str, Json], files: Files, expand: bool) -> Iterator[Variables]:
    """A list of texts, or a glob, makes a test for each of its items."""
    choices = [_choices(value, files, expand) for value in given.values()]
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        raise Invalid(f"its lists of variables make over {_MOST_COMBINATIONS:,} tests; split it")
    return (Variables(dict(zip(given, each, strict=True))) for each in product(*choices))


def _choices(value: Json, files: Files, expand: bool) -> list[Json]:
    if expand and isinstance(value, list) and value and isinstance(value[0], str):
        return [each for item in value for each in _choices(item, files, False)]
    if not (isinstance(value, str) and value.startswith(FILE)):
        return [value]
    texts: list[Json] = []
    for path in files.paths(value):
        if path.suffix.lower() in (".yaml", ".yml"):
            found = files.loaded(FILE + str(path))
            texts.append(json.dumps(found, ensure_ascii=False, separators=(",", ":")))
            continue
        try:
            text = read_text(path)
        except FileError as error:
            raise Invalid(f"{path.name}: {error.problem}") from None
        if path.suffix.lower() in (".pdf", ".svg"):
            raise Invalid(f"promptfoo converts {path.name} before it sends it")
        texts.append(text.strip())
    return texts
