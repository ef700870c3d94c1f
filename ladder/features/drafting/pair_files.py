"""Drafted pairs become pair files, each under a name that no other pair has."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import count, islice
from pathlib import PurePosixPath

import attrs
from attrs import Factory, frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.files import File, digest
from ladder.core.suite import Band, Folder, LevelId, Pair, Source, Suite
from ladder.core.text import nearest
from ladder.features.drafting.editor_schemas import schema_comment
from ladder.files import yaml
from ladder.suite.load import reparse
from ladder.suite.lock import Lock, name_mark

_NAME_WORDS = 5
_NAME_LENGTH = 32
_FILLER = re.compile(
    "an?|the|this|that|these|those|my|our|your|me|we|us|you|it|its|im|ive|id|is|are|am|was|be|been"
    "|do|does|have|has|can|could|would|will|please|hey|hi|ok|so|just|help|need|want|like"
    "|to|of|in|on|at|for|from|with|and|or|some"
)
NOT_GRADED = "not_graded"
"""The key in a draft's data that names the assertions for which it has no check."""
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
    tools: Mapping[str, str] = Factory(dict)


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
        return self._text

    @cached_property
    def _text(self) -> str:
        keys = attrs.asdict(self, filter=lambda _, value: bool(value))
        return yaml.dump(keys)


class PairFiles:
    """New files for a suite that was loaded with its inbox. It writes nothing.

    Hold `edits.editing` from loading the suite until `edits.commit(suite.root, batch.files)`.
    """

    def __init__(self, suite: Suite, lock: Lock | None = None) -> None:
        self.files: dict[str, bytes] = {}
        self._suite = suite
        self._lock = lock or Lock()
        self._taken = {pair.name.casefold() for pair in suite.pairs}
        self._numbers: dict[str, Iterator[str]] = {}
        self._has_schemas = (suite.root / layout.SCHEMAS).is_dir()

    def add(self, draft: Draft, folder: Folder, level: LevelId) -> str:
        """Returns the new file's path from the suite's root."""
        text = draft.text()
        # Names are printed, so one that may reach the reserve holds no word of the prompt.
        # Nor does one from a log, since it would outlast an edit that takes a person's name out.
        plain = (folder == "scenarios" or draft.pinned) and draft.source != "production"
        if draft.source != "imported":
            words = _joined(_words(draft)) if plain else ""
            stems = _repeats(f"{words or draft.source}-{digest(text)[:_HASH_DIGITS]}")
        elif plain and (words := _joined(filter(_telling, _words(draft)))):
            stems = _repeats(words)
        else:
            stems = self._numbers.setdefault(level.behaviour, self._numbered(level))
        paths = (layout.pair_path(folder, level, stem) for stem in stems)
        path = next(p for p in paths if layout.pair_name(p).casefold() not in self._taken)
        self._taken.add(layout.pair_name(path).casefold())
        head = schema_comment(path) if self._has_schemas else ""
        self.files[path] = (head + text).encode("utf-8")
        return path

    def _numbered(self, level: LevelId) -> Iterator[str]:
        """A deleted pair's number is not given out again, or its past would be the new pair's."""
        logged = {name for line in self._lock.ledger for name in line.pairs}
        for stem in (f"case-{number:02}" for number in count(1)):
            path = layout.pair_path("reserve", level, stem)
            pair = Pair(layout.pair_name(path), level.number, "reserve", path, ())
            if pair.name not in logged and name_mark(pair) not in self._lock.seen:
                yield stem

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


def _repeats(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))


def _words(draft: Draft) -> list[str]:
    side = draft.positive or draft.negative
    letters = unicodedata.normalize("NFKD", side.prompt[:200] if side else "")
    plain = letters.replace("'", "").encode("ascii", "ignore").decode("ascii")
    return re.findall(r"[a-z0-9]+", plain.lower())


def _telling(word: str) -> bool:
    return len(word) > 1 and not word.isdigit() and not _FILLER.fullmatch(word)


def _joined(words: Iterable[str]) -> str:
    """The first few, with none cut short unless it is the only one."""
    name = "-".join(islice(words, _NAME_WORDS))
    if len(name) <= _NAME_LENGTH:
        return name
    return name[: _NAME_LENGTH + 1].rpartition("-")[0] or name[:_NAME_LENGTH]
