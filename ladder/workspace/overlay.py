"""A trial's workspace: a snapshot plus changes, put on disk only when a process needs it."""

import asyncio
import difflib
import os
import posixpath
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from ladder.core import limits
from ladder.core.agent import Workspace
from ladder.core.files import Changes, File, Tree, applied
from ladder.workspace import copies, disk, scratch

_MOST_LINKS = 40
_MOST_DIFF_LINES = 5000
# One thread: several would spend their time handing the interpreter's lock to each other.
_COPIER = ThreadPoolExecutor(1)


class Overlay:
    def __init__(
        self, base: Tree, changes: Changes | None = None, hidden: tuple[Path, ...] = ()
    ) -> None:
        self.base = base
        self.hidden = hidden
        self._changes = dict(changes or {})
        self._delivered: dict[str, File | None] = {}
        self._directory: Path | None = None
        self._copy: copies.Copy | None = None
        self._compared: Changes | None = None
        """What differed on disk when it was last read, unless it may have changed since."""
        self._closed = False
        self._copying = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def root(self) -> str:
        return str(self._directory or "")

    def paths(self) -> Collection[str]:
        if self._directory:
            return {disk.portable(name) for name in disk.walk(self._directory, disk.machine_made)}
        return applied(self.base, self._changes).keys()

    def resolve(self, path: str) -> str:
        """The workspace-relative path that `path` leads to, with links followed."""
        if self._directory:
            real = Path(os.path.realpath(disk.native(self._directory, path)))
            if not real.is_relative_to(self._directory):
                raise PermissionError(f"{path} is outside the workspace")
            return disk.portable(real.relative_to(self._directory).as_posix())
        done: list[str] = []
        ahead = self._parts(path, path)
        links = 0
        while ahead:
            part = ahead.pop()
            if part == "..":
                if not done:
                    raise PermissionError(f"{path} is outside the workspace")
                done.pop()
            elif (file := self._file("/".join([*done, part]))) and file.kind == "link":
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(f"{path} is a loop of links")
                ahead += self._parts(file.text, path)
            else:
                done.append(part)
        return "/".join(done) or "."

    @staticmethod
    def _parts(path: str, asked: str) -> list[str]:
        if posixpath.isabs(path) or "\0" in path:
            raise PermissionError(f"{asked} is outside the workspace; use a relative path")
        return [part for part in reversed(path.split("/")) if part not in ("", ".")]

    def _file(self, path: str) -> File | None:
        return self._changes[path] if path in self._changes else self.base.get(path)

    def read(self, path: str) -> bytes:
        name = self.resolve(path)
        if not self._directory:
            file = self._file(name)
        elif (place := disk.native(self._directory, name)).is_file():
            file = disk.read_file(place)
        else:
            file = None
        if file is None:
            raise FileNotFoundError(f"there is no file {path}")
        return file.data

    def write(self, path: str, data: bytes) -> None:
        name = self.resolve(path)
        if self._directory:
            place = disk.native(self._directory, name)
            if place.exists() and not place.is_file():
                raise IsADirectoryError(f"{path} is not a file")
            place.parent.mkdir(parents=True, exist_ok=True)
            self._compared = None
            place.write_bytes(data)
            return
        old = self._file(name)
        if old is None:
            self._check_room(name)
        self._changes[name] = File(data, old.kind if old else "file")

    def _check_room(self, name: str) -> None:
        """Refuse what a real folder would, so that the workspace can always be put on disk."""
        folder = name + "/"
        if name == "." or any(path.startswith(folder) for path in self.paths()):
            raise IsADirectoryError(f"{name} is a folder")
        parts = name.split("/")
        if any(self._file("/".join(parts[:depth])) for depth in range(1, len(parts))):
            raise NotADirectoryError(f"a part of {name} is a file")
        if any(len(part.encode("utf-8")) > 255 for part in parts):
            raise OSError("the name is too long")

    def deliver(self, files: Tree) -> None:
        """Put wording on disk. It is no change, unless the agent then edits it."""
        disk.write_tree(self.directory(), files)
        self._delivered.update(files)

    def directory(self, sandboxed: bool = False) -> Path:
        """The workspace as a real folder, made on first use. Its parent is scratch space.

        `sandboxed` says that only commands in ladder's sandbox will ever be let into it.
        """
        with self._copying:
            if self._closed:
                # A timed-out function may still be running, and must leave no folder behind.
                raise OSError("the trial is over")
            self._compared = None
            if self._directory is None:
                if sandboxed and copies.worth_keeping(self.base):
                    self._copy = copies.take(applied(self.base, dict.fromkeys(self._changes)))
                folder = self._copy.folder if self._copy else copies.new_folder()
                disk.write_tree(folder, applied({} if self._copy else self.base, self._changes))
                self._directory = folder
            return self._directory

    def changes(self) -> Changes:
        now: Changes = self._changes
        if self._directory:
            now = dict.fromkeys([*self.base, *self._delivered]) | disk.read_tree(self._directory)
        changes = {
            path: file
            for path, file in now.items()
            if file != self._delivered.get(path, self.base.get(path))
            and not any(disk.machine_made(part) for part in path.split("/"))
        }
        self._compared = changes
        return changes

    def settle(self) -> Changes:
        """Make the changes so far part of the starting point, and return them."""
        changes = self.changes()
        self.base = applied(self.base, changes)
        self._changes = {}
        return changes

    def diff(self) -> str:
        return diff(self.base, self.changes())

    def fork(self) -> Self:
        """A throwaway copy."""
        return type(self)(self.base, self.changes(), self.hidden)

    def close(self) -> None:
        with self._copying:
            self._closed = True
            if self._copy and self._compared is not None:
                self._copy.give_back(self._compared)
            elif self._directory:
                scratch.remove(self._directory.parent)
            self._copy = self._directory = None  # The folder may now be another trial's.


async def put_on_disk(workspace: Workspace, sandboxed: bool = False) -> Path:
    """The workspace's folder. Other trials go on while it is written."""
    if isinstance(workspace, Overlay) and not workspace.root:
        await asyncio.wrap_future(_COPIER.submit(workspace.directory, sandboxed))
    return workspace.directory()


def diff(base: Tree, changes: Changes) -> str:
    return "".join(file_diff(path, base.get(path), changes[path]) for path in sorted(changes))


def file_diff(path: str, old: File | None, new: File | None) -> str:
    names = (f"a/{path}" if old else "/dev/null", f"b/{path}" if new else "/dev/null")
    head = "--- {}\n+++ {}\n".format(*names)
    files = [file or File(b"") for file in (old, new)]
    if any(file.binary or len(file.data) > limits.MB for file in files):
        return head + "(binary or large file)\n"
    before, after = (file.text.splitlines() for file in files)
    # difflib is quadratic at worst.
    if min(len(before), len(after)) > _MOST_DIFF_LINES:
        return head + "(large file)\n"
    lines = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    return head + "".join(line + "\n" for line in lines)
