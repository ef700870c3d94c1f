"""Users' text, JSON, JSONL and YAML files as plain data, with errors that name the place."""

import json
from pathlib import Path

from ladder.core import limits
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.files import yaml


class FileError(LadderError):
    """A file cannot be read."""

    def __init__(self, path: Path, problem: str, line: int | None = None) -> None:
        super().__init__(f"{path}:{line}: {problem}" if line else f"{path}: {problem}")
        self.path, self.problem, self.line = path, problem, line


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise FileError(path, f"it is over {limits.FILE_BYTES // limits.MB} MB; split it")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot read it ({error.strerror})") from None


def read_text(path: Path) -> str:
    """A UTF-8 file's text, with its line ends as they are."""
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        remedy = "save it as UTF-8 text (in a spreadsheet, as 'CSV UTF-8')"
        raise FileError(path, f"not UTF-8; {remedy}", line) from None


def parse_yaml(text: str, path: Path) -> yaml.Document:
    try:
        return yaml.parse(text)
    except yaml.YamlError as error:
        raise FileError(path, str(error), error.line or 1) from None


def parse_json(text: str, path: Path) -> list[tuple[int, Json]]:
    """Each value in JSON or JSONL text, with the line on which it starts."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_duplicates)
    values: list[tuple[int, Json]] = []
    line, start, end = 1, 0, 0
    while True:
        while end < len(text) and text[end].isspace():
            end += 1
        if end == len(text):
            return values
        line += text.count("\n", start, end)
        start = end
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON at column {error.colno} ({error.msg})"
            remedy = "look for a missing quote or bracket, a comment or a last comma"
            if text.startswith("```", error.pos):
                remedy = "remove the ``` lines around it"
            raise FileError(path, f"{problem}; {remedy}", error.lineno) from None
        except RecursionError:
            raise FileError(path, "nested too deeply; flatten it", line) from None
        except ValueError as error:
            raise FileError(path, str(error), line) from None
        values.append((line, value))


def _without_duplicates(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    record: dict[str, Json] = {}
    for key, value in pairs:
        if key in record:
            raise ValueError(f"an object from here on has the key {key!r} twice; keep one")
        record[key] = value
    return record
