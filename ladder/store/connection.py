"""Open the database: migrated, safe beside another command, and refused if it is newer."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeAlias

from ladder.core.errors import LadderError
from ladder.store.schema import MIGRATIONS
from ladder.suite.lines import now

Migration: TypeAlias = Callable[[sqlite3.Connection], None]

_BUSY_SECONDS = 120
_APPLIED = """create table if not exists _sqlite_migrations (
    id integer primary key, migration_set text, name text, applied_at text
)"""
_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "move it aside; ladder.history keeps the ladder",
    sqlite3.SQLITE_CORRUPT: "move it aside; ladder.history keeps the ladder",
    sqlite3.SQLITE_READONLY: "this command writes, so run it where .ladder/ is writable",
    sqlite3.SQLITE_BUSY: "close the program that is writing to it",
    sqlite3.SQLITE_LOCKED: "close the program that is writing to it",
}


def connect(path: Path | str) -> sqlite3.Connection:
    db = _opened(path)
    try:
        due = _due(db, path)
        copied = due and isinstance(path, Path) and not _writable(path)
        if copied:
            # An older database in a read-only checkout is migrated in memory, only to be read.
            with closing(db) as original:
                original.backup(db := _opened(":memory:"))
        _migrate(db, due)
        db.execute(f"pragma query_only = {bool(copied)}")
        # With a write-ahead log, this loses nothing to a kill, and saves an fsync for each trial.
        db.execute("pragma synchronous = normal")
        db.execute("pragma foreign_keys = on")
    except BaseException:
        db.close()
        raise
    return db


def _opened(path: Path | str) -> sqlite3.Connection:
    # In a notebook a run's event loop has a thread of its own, while the caller's thread waits.
    db = sqlite3.connect(
        _address(path), _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    db.row_factory = sqlite3.Row
    return db


def _writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def _address(path: Path | str) -> str:
    """SQLite makes two files beside a database even to read it, unless it is said not to change."""
    if isinstance(path, str):
        return path
    fixed = not os.access(path.parent, os.W_OK) and not Path(f"{path}-wal").exists()
    return path.absolute().as_uri() + "?immutable=1" * fixed


def _due(db: sqlite3.Connection, path: Path | str) -> list[Migration]:
    db.execute(_APPLIED)
    query = "select name from _sqlite_migrations where migration_set = 'ladder'"
    applied = {row["name"] for row in db.execute(query)}
    if applied - {step.__name__ for step in MIGRATIONS}:
        raise LadderError(f"{path} is from a newer release of ladder; upgrade ladder")
    return [step for step in MIGRATIONS if step.__name__ not in applied]


def _migrate(db: sqlite3.Connection, steps: Sequence[Migration]) -> None:
    db.execute("pragma journal_mode = wal")
    for step in steps:
        with db:
            db.execute("begin immediate")
            step(db)
            insert = "insert into _sqlite_migrations values (null, 'ladder', ?, ?)"
            db.execute(insert, [step.__name__, now()])


def explained(error: sqlite3.DatabaseError, path: Path) -> LadderError:
    # The low byte is the primary code, and the rest tells its variants apart.
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    remedy = _REMEDIES.get(code, "free some space, then `ladder run --resume`")
    return LadderError(f"{path}: {error}; {remedy}")
