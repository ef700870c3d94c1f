"""Copies of committed lines that git cannot take back: one in .ladder/, and one in git's folder."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ladder.core import layout
from ladder.suite import edits
from ladder.suite.repository import lasting_folder


def copies(root: Path, name: str) -> Iterator[Path]:
    yield root / layout.PRIVATE / name
    if folder := lasting_folder(root):
        yield folder / name


def keep(root: Path, name: str, data: bytes) -> None:
    edits.commit(root, {f"{layout.PRIVATE}/{name}": data})
    # A sandbox or a CI job may make git's folder read-only.
    with suppress(OSError):
        if folder := lasting_folder(root):
            folder.mkdir(parents=True, exist_ok=True)
            edits.replace(folder / name, data, folder / f"{name}.{os.getpid()}")
