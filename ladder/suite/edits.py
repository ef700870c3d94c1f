"""The one way to change a suite's files: under a lock, and all or nothing.

An edit of several files is first written whole to a journal. If the process dies while applying
it, the next command that writes finishes the job, and until then readers see it as finished. Both
hold only if the files are exactly as that process left them. Otherwise someone has since edited
them, or undone the edit with git.
"""

import base64
import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from itertools import dropwhile
from pathlib import Path
from typing import TypeAlias

from filelock import BaseFileLock, FileLock

from ladder.core import layout
from ladder.workspace.disk import native

Edit: TypeAlias = Mapping[str, bytes | None]
"""Files' new contents, by their paths from the root. None removes one."""
_AT_ONCE = 32
"""A disk takes about as long to flush this many files as to flush one."""


def private_folder(root: Path) -> Path:
    """.ladder/, made on first use. It keeps itself out of git."""
    folder = root / layout.PRIVATE
    if not (folder / ".gitignore").exists():
        folder.mkdir(exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="utf-8")
    return folder


@contextmanager
def editing(root: Path) -> Iterator[None]:
    """Hold this from reading what an edit depends on until `commit`. It may be nested."""
    with _locked(root):
        _finish(root)
        yield


@contextmanager
def reading(root: Path) -> Iterator[Edit]:
    """No edit is made meanwhile. Gives what a killed one had yet to write, and writes nothing."""
    with _locked(root) if os.access(root / layout.PRIVATE, os.W_OK) else nullcontext():
        yield _unwritten(root)


def _locked(root: Path) -> BaseFileLock:
    return FileLock(private_folder(root) / "edit.lock", is_singleton=True)


def commit(root: Path, files: Edit) -> None:
    with editing(root):
        if len(files) == 1:
            _apply(root, files)
            return
        entries = [
            (path, before, None if data is None else base64.b64encode(data).decode("ascii"))
            for path, data in _in_order(files)
            if (before := _digest_at(root, path)) != _digest(data)
        ]
        _replace(root, [(_journal(root), json.dumps(entries).encode("ascii"))])
        try:
            _apply(root, files)
        except KeyboardInterrupt:
            _finish(root)  # Or git could be given half of it.
            raise
        _journal(root).unlink()


def _journal(root: Path) -> Path:
    """A list, in the order of writing, of each path, its digest before, and its new content."""
    return root / layout.PRIVATE / "edit.json"


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _digest_at(root: Path, path: str) -> str | None:
    file = native(root, path)
    return _digest(file.read_bytes() if file.is_file() else None)


def _unwritten(root: Path) -> Edit:
    if not _journal(root).exists():
        return {}
    entries = json.loads(_journal(root).read_bytes())
    files = {path: text if text is None else base64.b64decode(text) for path, _, text in entries}
    rest = list(dropwhile(lambda e: _digest_at(root, e[0]) == _digest(files[e[0]]), entries))
    begun = len(rest) < len(entries)
    if begun and all(_digest_at(root, path) == before for path, before, _ in rest):
        return {path: files[path] for path, _, _ in rest}
    return {}


def _finish(root: Path) -> None:
    if _journal(root).exists():
        _apply(root, _unwritten(root))
        _journal(root).unlink()


def _in_order(files: Edit) -> list[tuple[str, bytes | None]]:
    """Removals go last, so that even without the journal a moved pair is never in neither place."""
    return sorted(files.items(), key=lambda item: item[1] is None)


def _apply(root: Path, files: Edit) -> None:
    written = [(native(root, path), data) for path, data in files.items() if data is not None]
    size = _AT_ONCE if _beside_private(root, root) else 1
    for start in range(0, len(written), size):
        _replace(root, written[start : start + size])
    for path in (path for path, data in files.items() if data is None):
        native(root, path).unlink(missing_ok=True)


def _beside_private(root: Path, folder: Path) -> bool:
    return (root / layout.PRIVATE).stat().st_dev == folder.stat().st_dev


def _replace(root: Path, files: Sequence[tuple[Path, bytes]]) -> None:
    """The drafts are written at once, and take their files' names in order."""
    jobs = []
    with ThreadPoolExecutor(len(files)) as pool:
        for number, (path, data) in enumerate(files):
            path.parent.mkdir(parents=True, exist_ok=True)
            # Where git never sees it, unless .ladder/ is on a disk that a rename cannot leave.
            folder = root / layout.PRIVATE if _beside_private(root, path.parent) else root
            draft = folder / f"{layout.DRAFT}{number or ''}"
            jobs.append((path, draft, pool.submit(_write, draft, data)))
    for path, draft, writing in jobs:
        with _blaming(path, draft):
            writing.result()
            draft.replace(path)


def replace(path: Path, data: bytes, draft: Path) -> None:
    """Write the draft whole, and then give it the file's name."""
    with _blaming(path, draft):
        _write(draft, data)
        draft.replace(path)


def _write(draft: Path, data: bytes) -> None:
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _blaming(path: Path, draft: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from error
