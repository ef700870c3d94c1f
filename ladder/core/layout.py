"""Where things lie in a suite's folder. Every path is from its root, with forward slashes."""

import re
from collections.abc import Iterable
from typing import Final, cast

from ladder.core.suite import Folder, LevelId

CONFIG = "ladder.toml"
LOCK = "ladder.lock"
HISTORY = "ladder.history"
DRAFT = ".ladder.tmp"
"""A file while it is being written."""

RUN_SET: Final = "scenarios"
RESERVE: Final = "reserve"
INBOX: Final = "inbox"
INBOX_IGNORE = f"{INBOX}/.gitignore"
CRITERIA = f"{RUN_SET}/criteria"
SCHEMAS = f"{RUN_SET}/.schemas"
"""For editors. The loader passes over hidden folders."""
FIXTURES = "fixtures"
WORDING = "wording"
LABELS = "labels"
TUNED = "tuned"

PRIVATE = ".ladder"
"""All that is kept out of git."""
DATABASE = f"{PRIVATE}/ladder.db"
PLAYED = f"{PRIVATE}/drafted"
"""Marks of all that was played here in the run-set."""
RUN_LOCKS = f"{PRIVATE}/runs"
CANDIDATES = f"{PRIVATE}/tuning"

PAIR_FOLDERS = (RUN_SET, RESERVE, INBOX)
ALL = frozenset(
    {CONFIG, LOCK, HISTORY, DRAFT, *PAIR_FOLDERS, FIXTURES, WORDING, LABELS, TUNED, PRIVATE}
)
"""Every name in the root that belongs to ladder."""

_PAIR = re.compile(
    rf"({'|'.join(PAIR_FOLDERS)})/(?:([^/]+)/)?level-0*(\d+)/[^/]+\.ya?ml", re.IGNORECASE
)
_CRITERION = re.compile(rf"{CRITERIA}/[^/]+\.ya?ml", re.IGNORECASE)


def level_folder(folder: Folder, level: LevelId) -> str:
    return "/".join(filter(None, (folder, level.behaviour, f"level-{level.number}")))


def pair_path(folder: Folder, level: LevelId, stem: str) -> str:
    return f"{level_folder(folder, level)}/{stem}.yaml"


def place_of_pair(path: str) -> tuple[Folder, LevelId] | None:
    """The folder and level of a pair's file. None for any other path."""
    found = _PAIR.fullmatch(path)
    return (cast(Folder, found[1]), LevelId(found[2] or "", int(found[3]))) if found else None


def pair_name(path: str) -> str:
    """Of the pair in this file."""
    parts = path.split("/")
    return "/".join([*parts[1:-2], parts[-1].rpartition(".")[0]])


def criterion_path(name: str) -> str:
    return f"{CRITERIA}/{name}.yaml"


def is_criterion(path: str) -> bool:
    return bool(_CRITERION.fullmatch(path))


def listing_path(server: str) -> str:
    return f"{WORDING}/mcp/{server}.json"


def labels_path(name: str) -> str:
    return f"{LABELS}/{name}.jsonl"


def fixture_folder(name: str | None) -> str:
    return f"{FIXTURES}/{name}"


def fixture_of(path: str) -> str | None:
    """The fixture that holds this file, if any does."""
    return path.split("/", 2)[1] if path.startswith(f"{FIXTURES}/") else None


def fixtures_in(paths: Iterable[str]) -> list[str]:
    return sorted(set(filter(None, map(fixture_of, paths))))
