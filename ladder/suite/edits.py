"""The one way to change a suite's files: under a lock, and all or nothing.

An edit of several files is first written whole to a journal. If the process dies while applying
it, the next command finishes the job before it reads anything.
"""

import base64
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ladder.core import layout
from ladder.workspace.disk import native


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
    with FileLock(private_folder(root) / "edit.lock", is_singleton=True):
        _finish(root)
        yield


@contextmanager
def reading(root: Path) -> Iterator[None]:
    """See no half-made edit. It writes nothing in a suite that was never edited here."""
    if os.access(root / layout.PRIVATE, os.W_OK):
        with editing(root):
            yield
    else:
        yield


def commit(root: Path, files: Mapping[str, bytes | None]) -> None:
    """Write these files, by their paths from the root. None removes one."""
    with editing(root):
        if len(files) == 1:
            _apply(root, files)
            return
        encoded = {
            path: None if data is None else base64.b64encode(data).decode("ascii")
            for path, data in files.items()
        }
        _replace(root, _journal(root), json.dumps(encoded).encode("ascii"))
        _finish(root)


def _journal(root: Path) -> Path:
    return root / layout.PRIVATE / "journal.json"


def _finish(root: Path) -> None:
    if _journal(root).exists():
        encoded = json.loads(_journal(root).read_bytes())
        _apply(root, {path: text and base64.b64decode(text) for path, text in encoded.items()})
        _journal(root).unlink()


def _apply(root: Path, files: Mapping[str, bytes | None]) -> None:
    # Removals go last, so that even without the journal a moved pair is never in neither place.
    for path, data in sorted(files.items(), key=lambda item: item[1] is None):
        if data is None:
            native(root, path).unlink(missing_ok=True)
        else:
            _replace(root, native(root, path), data or b"")


def _replace(root: Path, path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = root / layout.PRIVATE / "writing.tmp"
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
