"""Temporary folders that do not outlive their process, even when it is killed.

Each process keeps its folders under one parent and holds a lock inside it. A parent whose lock
is free belongs to a dead process, and `sweep` removes it.
"""

import atexit
import shutil
import stat
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

_KINDS = ("ladder-work-", "ladder-code-")
_LOCK = "owner.lock"
_claiming = threading.Lock()


@cache
def _claim(prefix: str) -> tuple[Path, BaseFileLock]:
    folder = Path(tempfile.mkdtemp(prefix=prefix)).resolve()
    lock = FileLock(folder / _LOCK, thread_local=False)
    lock.acquire()
    (folder / "claimed").touch()
    atexit.register(remove, folder)
    return folder, lock


def _parent(prefix: str) -> Path:
    with _claiming:  # Of two claims made at once, one would lose its lock and be swept.
        return _claim(prefix)[0]


def home() -> Path:
    """The parent of all this process's temporary folders."""
    return _parent(_KINDS[0])


def code_home() -> Path:
    """A second parent, for an agent's own code: sandboxes hide the first."""
    return _parent(_KINDS[1])


def make() -> Path:
    return Path(tempfile.mkdtemp(prefix="", dir=home()))


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        # Some tools, such as Go's module cache, leave folders that may not be written to.
        for path in (folder, *folder.rglob("*")):
            if path.is_dir() and not path.is_symlink():
                with suppress(OSError):
                    path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


def sweep() -> None:
    for folder in (
        each for kind in _KINDS for each in Path(tempfile.gettempdir()).glob(kind + "*")
    ):
        with suppress(Timeout, OSError):
            if (folder / "claimed").exists():
                with FileLock(folder / _LOCK, timeout=0):
                    remove(folder)
