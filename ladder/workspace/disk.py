"""Snapshots to and from folders."""

import os
import stat
from collections.abc import Callable, Iterator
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
    """Machine-made files and editors' backups, which are left out of a suite's own folders."""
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


def read_file(path: Path, limit: int = limits.FILE_BYTES) -> File:
    """A file, or a link as a link."""
    info = path.lstat()
    if stat.S_ISLNK(info.st_mode):
        return File(os.fsencode(path.readlink()), "link")
    if info.st_size > limit:
        raise LadderError(f"{path} is over the limit of {limit // limits.MB} MB for one file")
    return File(path.read_bytes(), "executable" if info.st_mode & stat.S_IXUSR else "file")


def read_tree(folder: Path, skip: Callable[[str], bool] = litter) -> dict[str, File]:
    """A snapshot of a folder, which is empty if the folder is not there."""
    tree: dict[str, File] = {}
    size = 0
    for name in walk(folder, skip) if folder.is_dir() else ():
        file = tree[portable(name)] = read_file(folder / name)
        size += len(file.data)
        if size > limits.TREE_BYTES:
            raise LadderError(f"{folder} is over the limit of {limits.TREE_BYTES // limits.MB} MB")
    return tree


def portable(name: str) -> str:
    """A name from this machine's file system as the same text under any locale."""
    return os.fsencode(name).decode("utf-8", "replace")


def native(folder: Path, name: str) -> Path:
    """Where a snapshot's path lies beneath a folder, under any locale."""
    return folder / os.fsdecode(name.encode("utf-8"))


def write_tree(folder: Path, tree: Tree) -> None:
    # Links go last, so that no file is written through one.
    for name, file in sorted(tree.items(), key=lambda item: item[1].kind == "link"):
        path = native(folder, name)
        if not path.parent.resolve().is_relative_to(folder.resolve()):
            raise PermissionError(f"{name} leads outside the workspace")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if file.kind == "link":
            path.symlink_to(os.fsdecode(file.data))
            continue
        path.write_bytes(file.data)
        if file.kind == "executable":
            path.chmod(0o755)
