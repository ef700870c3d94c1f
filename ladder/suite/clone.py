"""A suite is what a clone would have. This chooses its files, and notes each that is left out.

In order: what tools make is out; what `[files] include` lists or git tracks is in; what git
ignores is out, and so is an editor's backup. Any other file is in, since it may yet be added.
"""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ladder.core import layout
from ladder.suite.ignoring import Rules, repository, rules_for
from ladder.workspace import disk

IGNORED = "ignored by git"
BACKUP = "an editor's backup"
EMPTY = "an empty folder"
MACHINE_MADE = "made by a tool"
TESTS = "tests, which the agent must not see"
LINKED = "what a link leads to"


class Clone:
    """`home`, wherever it is taken, is a folder that the user named: by default the suite's."""

    def __init__(self, root: Path, include: Iterable[Path] = ()) -> None:
        self.root = root
        self.include = tuple(map(_real, include))
        self.left_out: dict[str, str] = {}
        """The reason, by the path from the suite's root."""
        self.imports: dict[str, tuple[tuple[str, str], ...]] = {}
        """By the address of some instructions, the names and texts of what they import."""
        self._included = set(map(str, self.include))
        self._above_included = {str(each) for path in self.include for each in path.parents}

    def leave(self, path: Path | str, why: str) -> None:
        self.left_out[disk.portable(os.path.relpath(path, self.root))] = why

    def names(
        self, folder: Path, home: Path | None = None, skip: Collection[str] = ()
    ) -> list[str]:
        """The files and links beneath a folder. `skip` names more that tools make."""
        if not folder.is_dir():
            return []
        folder, home = folder.resolve(), (home or self.root).resolve()
        top = repository(folder)
        if not folder.is_relative_to(home):
            home = folder
        elif top and top.is_relative_to(home):
            home = top
        rules = self._reach(rules_for(home, [folder]), home, folder)
        return list(self._walk(rules, str(folder), "", skip)) if rules else []

    def folders(
        self, folder: Path, home: Path | None = None, skip: Collection[str] = ()
    ) -> dict[str, list[str]]:
        """The names beneath each folder in this one. Such a folder may be a link."""
        found: dict[str, list[str]] = {}
        for name in self.names(folder, home, skip):
            first, _, rest = name.partition("/")
            if rest:
                found.setdefault(first, []).append(rest)
            elif inner := self.names(folder / first, folder / first, skip):
                found[first] = inner
        return found

    def among(self, paths: Iterable[Path], home: Path | None = None) -> set[Path]:
        """Those of these files that a clone would have."""
        home = (home or self.root).resolve()
        by_home: dict[Path, dict[Path, Path]] = {}
        for path in paths:
            real = _real(path)
            own = home if real.is_relative_to(home) else repository(real.parent) or real.parent
            by_home.setdefault(own, {})[path] = real
        kept: set[Path] = set()
        for own, files in by_home.items():
            tops = {own.joinpath(*real.relative_to(own).parts[:1]) for real in files.values()}
            rules = rules_for(own, tops)
            kept.update(path for path, real in files.items() if self._reach(rules, own, real))
        return kept

    def _reach(self, rules: Rules, home: Path, path: Path) -> Rules | None:
        """Go down to a path. None if it is left out, or else the rules that apply there."""
        if any(str(each) in self._included for each in (home, *home.parents)):
            rules = rules if os.path.lexists(home / ".git") else _Everything()
        for name in path.relative_to(home).parts:
            home /= name
            entered = self._enter(rules, str(home), name, home.is_dir() and not home.is_symlink())
            if entered is None:
                return None
            rules = entered
        return rules

    def _enter(self, rules: Rules, path: str, name: str, folder: bool) -> Rules | None:
        if disk.machine_made(name):
            why = MACHINE_MADE
        elif path in self._included:
            return _inside(_Everything(), path) if folder else rules
        elif not rules.keeps(path, folder):
            if path in self._above_included:
                return _Nothing()
            why = EMPTY if folder and not any(files for *_, files in os.walk(path)) else IGNORED
        elif disk.litter(name) and not (rules.tracks(path) or path in self._above_included):
            why = BACKUP
        else:
            return _inside(rules, path) if folder else rules
        self.leave(path, why)
        return None

    def _walk(self, rules: Rules, folder: str, prefix: str, skip: Collection[str]) -> Iterator[str]:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda each: each.name)
        if prefix and not entries:
            self.leave(folder, EMPTY)
        for entry in entries:
            if entry.name == layout.PRIVATE:
                continue
            if entry.name in skip:
                self.leave(entry.path, MACHINE_MADE)
                continue
            is_folder = entry.is_dir(follow_symlinks=False)
            inner = self._enter(rules, entry.path, entry.name, is_folder)
            if inner and is_folder:
                yield from self._walk(inner, entry.path, f"{prefix}{entry.name}/", skip)
            elif inner and (entry.is_symlink() or entry.is_file()):
                yield prefix + entry.name
            elif inner:
                self.leave(entry.path, MACHINE_MADE)  # A socket or a pipe.


def _real(path: Path) -> Path:
    """With every link followed but the last name's."""
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def _inside(rules: Rules, folder: str) -> Rules:
    return rules_for(Path(folder), [Path(folder)]) if rules.ends_at(folder) else rules


class _Everything:
    """The rules inside an included folder."""

    def keeps(self, path: str, folder: bool) -> bool:
        return True

    def tracks(self, path: str) -> bool:
        return True

    def ends_at(self, folder: str) -> bool:
        return os.path.lexists(f"{folder}/.git")


class _Nothing(_Everything):
    """The rules inside an ignored folder, which is entered only for what is included."""

    def keeps(self, path: str, folder: bool) -> bool:
        return False
