"""Snapshots to and from folders.

What is done for each file takes its path as text, since pathlib would cost more than the disk.
"""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ladder.core import limits
from ladder.core.errors import LadderError
from ladder.core.files import File, Tree

_LITTER = {".git", "__pycache__", ".DS_Store", "Thumbs.db", "desktop.ini"}
_TOOL_CACHES = {".pytest_cache", ".mypy_cache", ".ruff_cache", ".ipynb_checkpoints"}
_BACKUPS = ("~", ".swp", ".swo", ".bak", ".orig")


def machine_made(name: str) -> bool:
    """What git, Python and file managers leave in any folder. Never content, never a change."""
    return name in _LITTER or name in _TOOL_CACHES


def litter(name: str) -> bool:
    """Machine-made files and editors' backups."""
    emacs = name.startswith("#") and name.endswith("#")
    return machine_made(name) or emacs or name.startswith((".#", "._")) or name.endswith(_BACKUPS)


def walk(folder: Path | str, skip: Callable[[str], bool], prefix: str = "") -> Iterator[str]:
    """The files and links beneath a folder. Links are not followed."""
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda each: each.name):
            if skip(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from walk(entry.path, skip, f"{prefix}{entry.name}/")
            elif entry.is_symlink() or entry.is_file():
                yield prefix + entry.name


def read_file(path: Path | str, limit: int = limits.FILE_BYTES) -> File:
    """A file, or a link as a link."""
    info = os.lstat(path)
    if stat.S_ISLNK(info.st_mode):
        return File(os.fsencode(Path(path).readlink()), "link")
    if info.st_size > limit:
        raise LadderError(f"{path} is over the limit of {limit // limits.MB} MB for one file")
    with open(path, "rb", buffering=0) as file:
        return File(file.readall(), "executable" if info.st_mode & stat.S_IXUSR else "file")


def read_tree(folder: Path, skip: Callable[[str], bool] = machine_made) -> dict[str, File]:
    """A snapshot of a folder, which is empty if the folder is not there."""
    return read_files(folder, walk(folder, skip) if folder.is_dir() else ())


def read_files(folder: Path, names: Iterable[str]) -> dict[str, File]:
    tree: dict[str, File] = {}
    size, prefix = 0, f"{folder}/"
    for name in names:
        file = tree[portable(name)] = read_file(prefix + name)
        size += len(file.data)
        if size > limits.TREE_BYTES:
            raise LadderError(f"{folder} is over the limit of {limits.TREE_BYTES // limits.MB} MB")
    return tree


def portable(name: str) -> str:
    """A name from this machine's file system as the same text under any locale."""
    return name if name.isascii() else os.fsencode(name).decode("utf-8", "replace")


def local(name: str) -> str:
    """A snapshot's path as this machine's file system takes it, under any locale."""
    return name if name.isascii() else os.fsdecode(name.encode("utf-8"))


def native(folder: Path, name: str) -> Path:
    """Where a snapshot's path lies beneath a folder."""
    return folder / local(name)


def write_tree(folder: Path, tree: Tree) -> None:
    root, ready = str(folder), set()
    # Links go last, so that no file is written through one.
    for name, file in sorted(tree.items(), key=lambda item: item[1].kind == "link"):
        path = os.path.join(root, local(name))
        parent = path.rpartition("/")[0]
        if parent not in ready or file.kind == "link":
            if not Path(parent).resolve().is_relative_to(folder.resolve()):
                raise PermissionError(f"{name} leads outside the workspace")
            os.makedirs(parent, exist_ok=True)
            ready.add(parent)
        try:
            _create(path, file)
        except FileExistsError:
            os.unlink(path)
            _create(path, file)


def _create(path: str, file: File) -> None:
    if file.kind == "link":
        os.symlink(os.fsdecode(file.data), path)
        return
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    try:
        written = 0
        while written < len(file.data):
            written += os.write(descriptor, file.data[written:])
        if file.kind == "executable":
            os.fchmod(descriptor, 0o755)
    finally:
        os.close(descriptor)
