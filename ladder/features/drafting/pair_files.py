"""Drafted pairs become pair files, each under a name that no other pair has."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import PurePosixPath

import attrs
from attrs import Factory, frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.files import File, digest
from ladder.core.suite import Band, Folder, LevelId, Source, Suite
from ladder.core.text import nearest
from ladder.files import yaml
from ladder.suite.load import reparse

_NAME_WORDS = 5
_HASH_DIGITS = 6
FROM_A_LOG = f"production-{'[0-9a-f]' * _HASH_DIGITS}*"
"""As git matches them, the names of drafts from production logs."""


@frozen
class DraftSide:
    """The keys of one side, with checks and steps as they are written in YAML."""

    prompt: str
    turns: tuple[str, ...] = ()
    files: Mapping[str, str] = Factory(dict)
    data: Mapping[str, Json] = Factory(dict)
    require: tuple[Json, ...] = ()
    compliant: tuple[Json, ...] = ()
    belongs_to: str = ""


@frozen(kw_only=True)
class Draft:
    """The keys of a pair file, in the order in which they are written."""

    fixture: str | None = None
    cue: str = ""
    band: Band | None = None
    source: Source
    pinned: bool = False
    trigger: Json = None
    unpaired: str = ""
    positive: DraftSide | None = None
    negative: DraftSide | None = None

    def text(self) -> str:
        keys = attrs.asdict(self, filter=lambda _, value: bool(value))
        return yaml.dump(keys)


def schema_comment(kind: str) -> str:
    """The line that points an editor at the schema of a `pair` or a `criterion`."""
    return f"# yaml-language-server: $schema=../../{layout.SCHEMAS}/{kind}.schema.json\n"


class PairFiles:
    """New files for a suite that was loaded with its inbox. It writes nothing.

    Hold `edits.editing` from loading the suite until `edits.commit(suite.root, batch.files)`.
    """

    def __init__(self, suite: Suite) -> None:
        self.files: dict[str, bytes] = {}
        self._suite = suite
        self._taken = {pair.name.casefold() for pair in suite.pairs}
        self._head = schema_comment("pair") if (suite.root / layout.SCHEMAS).is_dir() else ""

    def add(self, draft: Draft, folder: Folder, level: LevelId) -> str:
        """Returns the new file's path from the suite's root."""
        text = draft.text()
        # Names are printed, so one that may reach the reserve holds no word of the prompt.
        # Nor does one from a log, since it would outlast an edit that takes a person's name out.
        plain = (folder == "scenarios" or draft.pinned) and draft.source != "production"
        words = _words(draft) if plain else ""
        name = base = f"{words or draft.source}-{digest(text)[:_HASH_DIGITS]}"
        number = 1
        while (
            layout.pair_name(path := layout.pair_path(folder, level, name)).casefold()
            in self._taken
        ):
            number += 1
            name = f"{base}-{number}"
        self._taken.add(layout.pair_name(path).casefold())
        self.files[path] = (self._head + text).encode("utf-8")
        return path

    def parsed(self) -> Suite:
        """The suite as it would be with these files. Raises `SuiteError`."""
        added = {path: File(data) for path, data in self.files.items()}
        return reparse(self._suite, {**self._suite.files, **added})


def check_fixture(suite: Suite, name: str | None) -> None:
    """Refuse a `--fixture` that the suite lacks, before any work is done."""
    fixtures = layout.fixtures_in(suite.files)
    if name is not None and name not in fixtures:
        remedy = nearest(PurePosixPath(name).name, fixtures)
        raise LadderError(f"fixtures/ has no folder '{name}' with files; {remedy}")


def pair_name(path: str) -> str:
    return layout.pair_name(path)


def _words(draft: Draft) -> str:
    side = draft.positive or draft.negative
    letters = unicodedata.normalize("NFKD", side.prompt[:200] if side else "")
    words = re.findall(r"[a-z0-9]+", letters.encode("ascii", "ignore").decode("ascii").lower())
    return "-".join(words[:_NAME_WORDS])[:32].rstrip("-")
