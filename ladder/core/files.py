"""Files as values, and the hashes that name things by their content."""

import hashlib
import json
from collections.abc import Mapping
from functools import cached_property
from typing import Literal, TypeAlias

import attrs
from attrs import frozen

from ladder.core.fields import Json
from ladder.core.text import decode


@frozen
class File:
    data: bytes = attrs.field(repr=False)
    """For a link, its target."""
    kind: Literal["file", "executable", "link"] = "file"

    @property
    def binary(self) -> bool:
        return b"\0" in self.data

    @property
    def text(self) -> str:
        return decode(self.data)

    @cached_property
    def address(self) -> str:
        """The hash of the exact bytes, under which they are stored."""
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def digest(self) -> str:
        """A hash that a Windows checkout or editor leaves unchanged."""
        if self.binary:
            return self.address[:32]
        plain = self.data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        return (self.address if plain == self.data else File(plain).address)[:32]


Tree: TypeAlias = Mapping[str, File]
"""A snapshot: files by relative path, with forward slashes."""
Changes: TypeAlias = Mapping[str, File | None]
"""What differs from a snapshot. None is a removed file."""


def subtree(tree: Tree, folder: str) -> dict[str, File]:
    prefix = folder + "/"
    return {path[len(prefix) :]: file for path, file in tree.items() if path.startswith(prefix)}


def beneath(folder: str, tree: Tree) -> dict[str, File]:
    return {f"{folder}/{path}": file for path, file in tree.items()}


def applied(tree: Tree, changes: Changes) -> Tree:
    if not changes:
        return tree
    return {path: file for path, file in {**tree, **changes}.items() if file is not None}


def digest(*values: object) -> str:
    """A hash of files and plain data. `suite.identity` hashes agents, checks and other records."""
    text = json.dumps(values, default=_as_json, sort_keys=True)
    return hashlib.sha256(text.encode("ascii")).hexdigest()[:32]


def _as_json(value: Json) -> Json:
    return value.digest if isinstance(value, File) else dict(value)
