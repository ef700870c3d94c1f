"""A snapshot on disk. A large one is put right for the next trial, not removed and written again.

Putting right keeps only the files that nothing has touched: the system moves a file's change time
with any edit to its content, mode, links or attributes, and no process can set that time back.
"""

import os
import stat
import sys
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ladder.core.files import Changes, File, Tree
from ladder.workspace import disk, scratch

_WORTH_KEEPING = 200
"""Files. Fewer are quickly written again."""
_spares: list["Copy"] = []
_taking = threading.Lock()


class Copy:
    """Only for commands in ladder's sandbox, which on Linux leave no process behind to write."""

    def __init__(self) -> None:
        self.folder = new_folder()
        self._made = time.time_ns() - 10**9
        self._files: dict[str, tuple[File, object]] = {}
        self._folders = {"": _folder_stamp(str(self.folder))}

    def give_back(self, changes: Changes) -> None:
        """`changes` were found by content, which also shows a write to a file mapped in memory."""
        for name in changes:
            self._files.pop(name, None)
        with _taking:
            _spares.append(self)

    def _fill(self, tree: Tree) -> None:
        root = str(self.folder)
        if _folder_stamp(root) != self._folders[""]:
            raise OSError("the workspace's own mode has changed")
        folders = {name.rpartition("/")[0] for name in tree}
        folders |= {name[:at] for name in folders for at, sign in enumerate(name) if sign == "/"}
        self._files = {name: self._files[name] for name in self._untouched(root, "", tree, folders)}
        missing = {name: file for name, file in tree.items() if name not in self._files}
        disk.write_tree(self.folder, missing)
        # With one time for all, `ls -t` and `make` cannot tell what an earlier trial changed.
        times = (self._made, self._made)
        for name, file in missing.items():
            path = f"{root}/{disk.local(name)}"
            os.utime(path, ns=times, follow_symlinks=False)
            self._files[name] = (file, _file_stamp(os.lstat(path)))
        places = {name: f"{root}/{disk.local(name)}" for name in folders | {""}}
        for path in places.values():
            os.utime(path, ns=times)
        self._folders = {name: _folder_stamp(path) for name, path in places.items()}

    def _untouched(
        self, folder: str, prefix: str, tree: Tree, folders: Collection[str]
    ) -> Iterator[str]:
        """The files of `tree` that are there as they were written. All else is removed."""
        with os.scandir(folder) as found:
            entries = list(found)
        for entry in entries:
            name = prefix + disk.portable(entry.name)
            if not entry.is_dir(follow_symlinks=False):
                file, stamp = self._files.get(name, (None, None))
                wanted = tree.get(name)
                same = file is wanted or file == wanted
                if same and stamp == _file_stamp(entry.stat(follow_symlinks=False)):
                    yield name
                else:
                    os.unlink(entry.path)
            elif name in folders and self._folders.get(name) == _folder_stamp(entry.path):
                yield from self._untouched(entry.path, f"{name}/", tree, folders)
            else:
                scratch.remove(Path(entry.path))
                if os.path.lexists(entry.path):
                    raise OSError(f"{name} cannot be removed")


def new_folder() -> Path:
    """An empty workspace, whose parent is scratch space."""
    folder = scratch.make() / "workspace"
    folder.mkdir()
    return folder


def worth_keeping(tree: Tree) -> bool:
    return sys.platform == "linux" and len(tree) >= _WORTH_KEEPING


def take(tree: Tree) -> Copy:
    """A folder that holds this tree and nothing else."""
    with _taking:
        spare = min(_spares, key=lambda each: abs(len(each._files) - len(tree)), default=None)
        if spare:
            _spares.remove(spare)
    if spare:
        with suppress(OSError, RecursionError):
            spare._fill(tree)
            return spare
        scratch.remove(spare.folder.parent)
    fresh = Copy()
    fresh._fill(tree)
    return fresh


def _file_stamp(info: os.stat_result) -> object:
    return (info.st_ino, info.st_mode, info.st_nlink, info.st_mtime_ns, info.st_ctime_ns)


def _folder_stamp(path: str) -> object:
    """Not its times, which move whenever a file is added to it."""
    info = os.lstat(path)
    attributes = None
    with suppress(OSError):
        attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return (stat.S_IMODE(info.st_mode), info.st_gid, attributes)
