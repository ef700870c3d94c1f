"""Read one of a suite's files, and collect its mistakes with their lines and keys."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

import attrs
import tomli
from attrs import define

from ladder.core import layout, limits
from ladder.core.errors import Invalid, Mistake
from ladder.core.fields import Json
from ladder.core.files import File
from ladder.core.text import brief
from ladder.files import yaml
from ladder.suite import schema
from ladder.suite.registry import registered
from ladder.suite.structure import problems, structure

T = TypeVar("T")

_PROSE = {"prompt", "turns", "user", "files", "tools", "data", "say", "rubric"}
_PROSE |= {"matches", "equals", "contains"}
_PAIR_KEYS = {*attrs.fields_dict(schema.PairFile), *attrs.fields_dict(schema.SideTable)}


@define
class Source:
    path: str
    mistakes: list[Mistake]
    document: yaml.Document | None = None

    @property
    def sealed(self) -> bool:
        return self.path.startswith(f"{layout.RESERVE}/")

    def text(self, file: File) -> str | None:
        if len(file.data) > limits.DOCUMENT_BYTES:
            self.note(f"is over the limit of {limits.DOCUMENT_BYTES // limits.MB} MB; split it")
            return None
        try:
            return file.data.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeDecodeError as error:
            line = file.data.count(b"\n", 0, error.start) + 1
            self.mistakes.append(Mistake(self.path, "is not UTF-8; save it as UTF-8", line))
            return None

    def toml(self, file: File) -> dict[str, Json] | None:
        if (text := self.text(file)) is None:
            return None
        try:
            # Through JSON, so that a bare date is its text, as it is in YAML.
            table: dict[str, Json] = json.loads(json.dumps(tomli.loads(text), default=str))
            return table
        except tomli.TOMLDecodeError as error:  # Unlike tomllib's before 3.14, it has `lineno`.
            message = f"not valid TOML ({error})"
            line = error.doc.split("\n")[error.lineno - 1]
            if line[error.colno - 1 :].startswith("\xa0"):
                message += "; that is a no-break space, so type an ordinary space in its place"
            elif "\\" in line:
                message += "; a backslash needs 'single quotes' around its text"
            self.mistakes.append(Mistake(self.path, message, error.lineno))
        except RecursionError as error:
            self.note(f"not valid TOML ({error})")
        return None

    def yaml(self, file: File, kind: type[T]) -> T | None:
        if (text := self.text(file)) is None:
            return None
        try:
            self.document = yaml.parse(text)
        except yaml.YamlError as error:
            key = "" if self.sealed else error.found or ""
            self.mistakes.append(Mistake(self.path, str(error), error.line, key))
            return None
        for place in self.document.cut:
            if _PROSE.intersection(place):
                remedy = "put the text in quotes, or a space after the # of a comment"
                self.note(f"YAML would drop everything from the # on; {remedy}", *place)
        return self.build(self.document.value, kind)

    def build(self, value: Json, kind: type[T], *at: str | int) -> T | None:
        with self.noting(*at):
            return structure(value, kind)
        return None

    @contextmanager
    def noting(self, *at: str | int) -> Iterator[None]:
        """Record each `Invalid` that the block raises as a mistake, and carry on."""
        try:
            yield
        except (Invalid, ExceptionGroup) as error:
            for each in problems(error, at):
                self.note(str(each), *each.at, found=each.found)

    def note(self, message: str, *at: str | int, found: object = None) -> None:
        line = self.document.line(at) if self.document else None
        keys = [str(each + 1 if isinstance(each, int) else each) for each in at]
        if self.sealed:
            # Hide unknown keys. In a broken reserve file, a key may be a piece of a prompt.
            known = _PAIR_KEYS | registered("checks").keys()
            keys = [key if key in known or key.isdigit() else "?" for key in keys]
        elif found is not None:
            message += f" (found: {brief(str(found), 100)})"
        self.mistakes.append(Mistake(self.path, message, line, ".".join(keys)))
