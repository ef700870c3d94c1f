"""Open the database: migrated, safe beside another command, and refused if it is newer."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.core.errors import LadderError
from ladder.store import schema
from ladder.suite import edits

if TYPE_CHECKING:
    from sqlite_utils import Database

_BUSY_SECONDS = 120


def database_path(root: Path) -> Path:
    return root / ".ladder" / "ladder.db"


@contextmanager
def _without_pandas() -> Iterator[None]:
    """sqlite-utils imports pandas and numpy only to learn their types, which takes 0.4 s."""
    absent = [name for name in ("pandas", "numpy") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


def connect(root: Path, create: bool) -> "Database":
    """Without `create`, a suite that has no database yet gets an empty one in memory."""
    with _without_pandas():
        from sqlite_utils import Database

    path = database_path(root)
    if not create and not path.exists():
        return _migrated(Database(memory=True), path)
    with edits.editing(root):
        connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            return _migrated(Database(connection, execute_plugins=False), path)
        except BaseException:
            connection.close()
            raise


def _migrated(db: "Database", path: Path) -> "Database":
    steps = schema.migrations()
    known = {step.__name__ for step in schema.MIGRATIONS}
    if any(step.name not in known for step in steps.applied(db)):
        raise LadderError(f"{path} is from a newer release of ladder; upgrade ladder")
    db.enable_wal()
    if steps.pending(db):
        steps.apply(db)
    # With a write-ahead log, NORMAL loses nothing to a killed process and needs no fsync a trial.
    db.execute("pragma synchronous = normal")
    db.execute("pragma foreign_keys = on")
    return db


def explained(error: sqlite3.Error, root: Path) -> LadderError:
    remedy = "free some space, then `ladder run --resume`"
    if "not a database" in str(error) or "malformed" in str(error):
        remedy = "move it aside; ladder.history keeps the ladder"
    elif "locked" in str(error):
        remedy = "close the program that is writing to it"
    return LadderError(f"{database_path(root)}: {error}; {remedy}")
