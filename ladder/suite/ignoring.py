"""What git ignores. Git is asked where it can answer; elsewhere its ignore files are read."""

import os
import re
import subprocess
import sys
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from attrs import Factory, define, frozen
from wcmatch import glob

from ladder.core.text import decode
from ladder.workspace import disk

_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_FLAGS = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX
_MOST_PATHS = 100
_IGNORE_FILE = ".gitignore"
_NO_RULE = re.compile(r"^#|(?<!\\)\[[^]]*$")
"""A comment, or a bracket that is never closed."""


class Rules(Protocol):
    """Each method takes an absolute path, in a folder that is itself kept."""

    def keeps(self, path: str, folder: bool) -> bool: ...
    def tracks(self, path: str) -> bool: ...
    def ends_at(self, folder: str) -> bool:
        """Whether that folder is a repository, which has rules of its own."""


def rules_for(home: Path, paths: Collection[Path]) -> Rules:
    """The rules for these paths, which are at or beneath `home`.

    The user chose `home` by name, so rules that would ignore all of it are passed over.
    """
    if repository(home):
        with suppress(OSError):
            listed = _listed(home, paths if len(paths) <= _MOST_PATHS else [home])
            nothing = {_key(str(home / _IGNORE_FILE))}
            if listed.files.keys() - nothing or _listed(home, [home]).files.keys() - nothing:
                return listed
    patterns = _Patterns(_rules_above(home))
    if patterns.keeps_a_file(str(home)):
        return patterns
    anything = str(home / "\1")
    rules = patterns.within(str(home))
    return _Patterns({str(home): [each for each in rules if not each.matches(anything, True)]})


def repository(path: Path) -> Path | None:
    return next((each for each in (path, *path.parents) if os.path.lexists(each / ".git")), None)


def git(folder: Path, *arguments: str, given: str = "", index: Path | None = None) -> str:
    """What git prints. Raises OSError if it fails or is not installed."""
    # Inside a git hook these name one repository, whatever the folder.
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    env |= {"GIT_INDEX_FILE": str(index)} if index else {}
    # Listing the files of a downloaded repository must not start a program that it names.
    argv = ["git", "-c", "core.fsmonitor=", "--literal-pathspecs", *arguments]
    data = given.encode("utf-8", "replace")
    done = subprocess.run(argv, cwd=folder, env=env, input=data, capture_output=True, check=False)
    if done.returncode:
        raise OSError(decode(done.stderr).strip().partition("\n")[0])
    return done.stdout.decode("utf-8", "replace")


def _key(path: str) -> str:
    """On macOS, git's spelling of a name may differ from the disk's in accents or in case."""
    path = disk.portable(path)
    return unicodedata.normalize("NFC", path).casefold() if sys.platform == "darwin" else path


@frozen
class _Listed:
    """What git would commit, and whether it tracks each path already."""

    files: dict[str, bool] = Factory(dict)
    folders: dict[str, bool] = Factory(dict)

    def keeps(self, path: str, folder: bool) -> bool:
        key = _key(path)
        return key in self.files or key in self.folders

    def tracks(self, path: str) -> bool:
        return self.files.get(_key(path)) or self.folders.get(_key(path), False)

    def ends_at(self, folder: str) -> bool:
        return _key(folder) in self.files


def _listed(home: Path, paths: Collection[Path]) -> _Listed:
    names = [str(path.relative_to(home)) for path in paths]
    said = git(home, "ls-files", "-z", "-t", "-co", "--exclude-standard", "--", *names)
    listed, prefix = _Listed(), str(home).rstrip("/")
    for entry in said.split("\0")[:-1]:
        tracked = entry[0] != "?"
        key = _key(f"{prefix}/{os.fsdecode(entry[2:].rstrip('/').encode('utf-8'))}")
        listed.files[key] = tracked
        while (key := key.rpartition("/")[0]) and listed.folders.get(key) not in (True, tracked):
            listed.folders[key] = tracked
    return listed


@frozen
class _Rule:
    """One line of an ignore file."""

    pattern: re.Pattern[str]
    start: int | None
    """Where the part of a path that it is matched with begins. None is at the last name."""
    only_folders: bool
    keeps: bool

    def matches(self, path: str, folder: bool) -> bool:
        part = path[self.start or path.rfind("/") + 1 :]
        return (folder or not self.only_folders) and bool(self.pattern.match(part))


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str]:
    # To git, `a/**` is what lies in `a`, and not `a` itself.
    [regex], _ = glob.translate(re.sub(r"/\*\*$", "/**/*", pattern), flags=_FLAGS)
    return re.compile(regex)


def _rules_in(file: Path, folder: Path) -> Iterator[_Rule]:
    try:
        lines = decode(file.read_bytes()).splitlines()
    except OSError:
        return
    for line in lines:
        written = re.sub(r"(?<!\\) +$", "", line).removeprefix("!")
        pattern = os.fsdecode(written.strip("/").encode("utf-8"))
        if pattern and not _NO_RULE.search(line):
            start = len(str(folder).rstrip("/")) + 1 if "/" in written[:-1] else None
            with suppress(re.error, ValueError):
                yield _Rule(_compiled(pattern), start, written.endswith("/"), line.startswith("!"))


def _global_ignore_file(folder: Path) -> Path:
    with suppress(OSError):
        return folder / git(folder, "config", "--path", "core.excludesFile").rstrip("\n")
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111
    return Path(settings, "git/ignore")


def _rules_above(home: Path) -> dict[str, list[_Rule]]:
    top = repository(home)
    rules = list(_rules_in(_global_ignore_file(top or home), top or home))
    rules += _rules_in(top / ".git/info/exclude", top) if top else ()
    for folder in reversed((home, *home.parents)):
        if not top or folder.is_relative_to(top):
            rules += _rules_in(folder / _IGNORE_FILE, folder)
    return {str(home): rules}


@define
class _Patterns:
    by_folder: dict[str, list[_Rule]]
    """The rules that apply inside each folder. The last that matches decides."""

    def within(self, folder: str) -> list[_Rule]:
        if folder not in self.by_folder:
            own = _rules_in(Path(folder, _IGNORE_FILE), Path(folder))
            self.by_folder[folder] = [*self.within(folder.rpartition("/")[0] or "/"), *own]
        return self.by_folder[folder]

    def keeps(self, path: str, folder: bool) -> bool:
        rules = reversed(self.within(path.rpartition("/")[0] or "/"))
        return next((each.keeps for each in rules if each.matches(path, folder)), True)

    def keeps_a_file(self, folder: str) -> bool:
        """At any depth, since `*` with `!*/` keeps every folder and nothing in them."""
        for here, folders, files in os.walk(folder):
            links = [name for name in folders if Path(here, name).is_symlink()]
            if any(self.keeps(f"{here}/{n}", False) for n in files + links if n != _IGNORE_FILE):
                return True
            folders[:] = [name for name in folders if self.keeps(f"{here}/{name}", True)]
        return False

    def tracks(self, path: str) -> bool:
        return False

    def ends_at(self, folder: str) -> bool:
        return os.path.lexists(f"{folder}/.git")
