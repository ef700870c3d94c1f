"""Read promptfoo's tests, from a config or a file of them, with the files that they refer to.

No code is run and nothing is fetched. An error never quotes a test, which may be held out.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from functools import reduce
from pathlib import Path

from attrs import Factory, define, frozen

from ladder.core import limits
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.files import workbook, yaml
from ladder.files.documents import parse_json, parse_yaml, read_text
from ladder.files.table import Table, TableRow, read_tables
from ladder.suite.clone import Clone

FILE = "file://"
DOCUMENTS = (".yaml", ".yml", ".json", ".jsonl")
_CODE = re.compile(r"^(exec|package):|\.([cm]?[jt]s|py|rb|sh|bash)(:[\w.]+)?$")
_COLUMN = re.compile(
    r"__(expected.*|metadata:.+|description|prefix|suffix|threshold)", re.IGNORECASE
)
_TYPES = (
    "i?contains(?:-a(?:ll|ny))?|(?:is|contains)-(?:html|json|sql|xml)|equals|regex|starts-with"
    "|cost|latency|word-count|skill-used|finish-reason|is-refusal|levenshtein|webhook|guardrails"
    "|javascript|python|ruby|(?:llm|agent|search)-rubric|(?:answer|context|conversation)-relevance"
    "|context-(?:faithfulness|recall)|(?:model-graded-)?factuality|model-graded-closedqa|g-eval|pi"
    "|[bg]leu|meteor|rouge-n|classifier|moderation|perplexity(?:-score)?|tool-call-f1"
    "|similar(?::cosine|:dot|:euclidean)?|is-valid-[a-z-]+-call|trajectory:[a-z-]+"
    "|trace-(?:error-spans|span-count|span-duration)"
)
_SHORTHAND = re.compile(rf"((?:not-)?(?:{_TYPES}))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL)
_OLD_NAMES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_CSV_THRESHOLD = 0.75
"""What promptfoo gives `cost` or `latency` in a cell that has no number in brackets."""


@frozen
class Test:
    place: str
    keys: Mapping[str, Json]
    problem: str = ""
    """Why it cannot be read. It may then stand for a whole file of tests."""


def mapping(value: Json, what: str) -> dict[str, Json]:
    if value and not isinstance(value, dict):
        raise Invalid(f"its {what} is not a mapping")
    return value or {}


def items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]


def has_test_columns(table: Table) -> bool:
    return any(map(_COLUMN.fullmatch, table.columns))


def document(path: Path) -> yaml.Document:
    text = read_text(path)
    if path.suffix.lower() in (".yaml", ".yml"):
        found = parse_yaml(text, path)
        return yaml.Document(yaml.typed(found.value), found.lines)
    values = parse_json(text, path)
    if path.suffix.lower() == ".json" and len(values) == 1:
        return yaml.Document(values[0][1], {})
    lines: dict[yaml.Place, int] = {(at,): line for at, (line, _) in enumerate(values)}
    return yaml.Document([value for _, value in values], lines)


@define
class Files:
    """What a config refers to. A downloaded one must not copy the user's own files into a suite."""

    home: Path
    used: set[Path] = Factory(set)
    _found: dict[str, list[Path]] = Factory(dict)

    def paths(self, reference: str) -> list[Path]:
        """The files of a path or a glob."""
        if reference not in self._found:
            self._found[reference] = self._paths(reference.removeprefix(FILE).replace("\\", "/"))
        return self._found[reference]

    def _paths(self, name: str) -> list[Path]:
        if "://" in name:
            raise Invalid("it refers to an address, and nothing is fetched; save that as a file")
        if _CODE.search(name):
            raise Invalid(f"{name} is code, which is not run")
        root = next((p for p in (self.home, *self.home.parents) if (p / ".git").exists()), None)
        root, where = (root, "repository") if root else (self.home.parent, "folder above")
        whole = self.home / name
        pattern = re.sub(r"(?<=[^/])\*\*|\*\*(?=[^/])", "*", os.path.relpath(whole, self.home))
        found = [whole] if whole.exists() else sorted(self.home.glob(pattern))
        paths = [each.resolve() for each in found if each.is_file()]
        if not paths:
            raise Invalid(f"there is no file {name}")
        for path in paths:
            if not path.is_relative_to(root) or ".git" in path.parts or path.name[0] == ".":
                raise Invalid(f"{name} is hidden, or is not in the {where}")
        inside = all(path.is_relative_to(self.home) for path in paths)
        if len(Clone(self.home if inside else root).among(paths)) < len(paths):
            raise Invalid(f"{name} is a file that git ignores; `git add -f` lets it in")
        self.used.update(paths)
        return paths

    def loaded(self, value: Json) -> Json:
        """A value, or what is in the one file that it refers to."""
        if not (isinstance(value, str) and value.startswith(FILE)):
            return value
        path, *others = self.paths(value)
        if others:
            raise Invalid(f"{value} is several files, where one is needed")
        if path.suffix.lower() in DOCUMENTS:
            return dereferenced(found := document(path).value, found)
        return read_text(path).strip()


def dereferenced(value: Json, top: Json) -> Json:
    """With each `$ref` to another part of the file replaced. One that leads nowhere stays."""
    room = limits.YAML_NODES

    def walked(value: Json, depth: int) -> Json:
        nonlocal room
        room -= 1
        if depth > limits.YAML_DEPTH or room < 0:
            raise Invalid("it is nested too deeply, or a `$ref` leads back to itself")
        if isinstance(value, list):
            return [walked(each, depth + 1) for each in value]
        if not isinstance(value, dict):
            return value
        if str(value.get("$ref")).startswith("#/"):
            target = reduce(part, value["$ref"].split("/")[1:], top)
            rest = {key: each for key, each in value.items() if key != "$ref"}
            if target is not None:
                return walked(target | rest if isinstance(target, dict) else target, depth + 1)
        return {key: walked(each, depth + 1) for key, each in value.items()}

    return walked(value, 0) if '"$ref"' in json.dumps(value) else value


def part(value: Json, name: str) -> Json:
    if isinstance(value, list) and name.isdecimal() and int(name) < len(value):
        return value[int(name)]
    return value.get(name) if isinstance(value, dict) else None


def listed_tests(
    value: Json, files: Files, source: yaml.Document, at: yaml.Place = (), depth: int = 0
) -> Iterator[Test]:
    """The tests of a `tests` key, each written out or in a file."""
    for index, each in enumerate(items(value)):
        line = source.lines.get((*at, index))
        place = f"line {line}" if line else f"test {index + 1}"
        reference = each.get("path") if isinstance(each, dict) else each
        if isinstance(each, dict) and reference is None:
            yield Test(place, each)
            continue
        try:
            if not isinstance(reference, str) or depth > 1:
                raise Invalid("it is not a test")
            yield from _referred(reference, files, depth)
        except Invalid as error:
            yield Test(place if line else "tests", {}, str(error))


def _referred(reference: str, files: Files, depth: int) -> Iterator[Test]:
    name, _, sheet = reference.partition("#")
    for path in files.paths(name):
        if path.suffix.lower() in DOCUMENTS:
            source = document(path)
            value = dereferenced(source.value, source.value)
            found = listed_tests(value, files, source, depth=depth + 1)
        else:
            named = sheet and path.suffix.lower() in workbook.SUFFIXES
            found = row_tests(read_tables(Path(f"{path}#{sheet}") if named else path)[0])
        shown = path.relative_to(files.home) if path.is_relative_to(files.home) else path.name
        yield from (Test(f"{shown}, {each.place}", each.keys, each.problem) for each in found)


def row_tests(table: Table) -> Iterator[Test]:
    return (Test(row.place, _row_test(row)) for row in table.rows)


def _row_test(row: TableRow) -> dict[str, Json]:
    test: dict[str, Json] = {"vars": {}, "assert": [], "options": {}, "metadata": {}}
    for column, cell in row.cells.items():
        name, text = column.removeprefix("__"), row.text(column)
        if name == column:
            test["vars"][name] = cell
            continue
        if not text:
            continue
        word, colon, rest = name.partition(":")
        name = word.lower() + colon + rest if _COLUMN.fullmatch(column) else name
        if name.startswith("expected"):
            test["assert"].append(_shorthand(text))
        elif name.startswith("metadata:") and name.endswith("[]"):
            parts = re.split(r"(?<!\\),", text)
            test["metadata"][name[9:-2]] = [each.strip().replace("\\,", ",") for each in parts]
        elif name.startswith("metadata:"):
            test["metadata"][name[9:]] = text
        elif name in ("prefix", "suffix"):
            test["options"][name] = cell
        else:
            test[name] = yaml.typed(yaml.Bare(text)) if "threshold" in name else text
    for number, assertion in enumerate(test["assert"], 1):
        for own in (number, *[""] * (number == 1)):
            if (threshold := test.get(f"config:__expected{own}:threshold")) is not None:
                assertion["threshold"] = threshold
    return test


def _shorthand(text: str) -> dict[str, Json]:
    """An `__expected` cell, such as `icontains: paris`. One that names no type is `equals`."""
    start, colon, rest = text.partition(":")
    if colon and start in _OLD_NAMES:
        return {"type": _OLD_NAMES[start], "value": rest.strip()}
    if not (found := _SHORTHAND.fullmatch(text)):
        return {"type": "equals", "value": text}
    kind, threshold, value = found.groups()
    assertion: dict[str, Json] = {"type": kind} | ({"value": value.strip()} if value else {})
    if kind.removeprefix("not-") in ("cost", "latency"):
        assertion["threshold"] = float(threshold or _CSV_THRESHOLD)
    return assertion
