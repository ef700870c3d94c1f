"""Runs, their planned trials (slots), the attempts at each slot, and the gradings of each attempt.

Rows are only appended, so a resumed run plays the slots that are left and a regrade loses nothing.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

import attrs
from attrs import evolve

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.files import Changes, File, Tree, digest
from ladder.core.results import Attempt, Cell, Grading, Planned, Run, Spend, Trial
from ladder.core.text import well_formed
from ladder.core.transcript import UNSERVED, Transcript, Usage
from ladder.store import codec
from ladder.store.connection import connect, explained
from ladder.suite import edits
from ladder.suite.lines import now

OF_CELL = "run = :run and tier = :tier and behaviour = :behaviour and level = :level"
TRIAL_COLUMNS = ", ".join(
    f"coalesce({each.name}, '') as {each.name}" if each.default == "" else each.name
    for each in attrs.fields(Trial)
)
"""The `trials` view's columns for the fields of `Trial`, in their order."""
_CELL_COLUMNS = ", ".join(attrs.fields_dict(Cell))
_TRIAL_FIELDS = list(attrs.fields_dict(Trial))
_CONVERTED: list[tuple[int, Callable[[Any], object]]] = [
    (_TRIAL_FIELDS.index("pinned"), bool),
    (_TRIAL_FIELDS.index("skipped"), bool),
    (_TRIAL_FIELDS.index("criteria"), codec.criteria),
]
_TOKENS = ("calls", "input_tokens", "cached_tokens", "output_tokens")
_USAGE_SUMS = ", ".join(
    [*(f"coalesce(sum({name}), 0) as {name}" for name in _TOKENS), "sum(cost) as cost"]
)
_UNPRICED_ATTEMPT = (
    f"partial or cost is null and (calls or ending not in {tuple(sorted(UNSERVED))})"
)


def of_cell(run: int, cell: Cell) -> dict[str, Any]:
    """The values for `OF_CELL`."""
    return {"run": run, "tier": cell.tier, "behaviour": cell.behaviour, "level": cell.level}


def as_trial(row: sqlite3.Row) -> Trial:
    """From a row that starts with `TRIAL_COLUMNS`. By place, since a report makes 100,000."""
    values = list(row[: len(_TRIAL_FIELDS)])
    for at, convert in _CONVERTED:
        values[at] = convert(values[at])
    return Trial(*values)


def _usage_columns(usage: Usage) -> dict[str, Any]:
    return {name: getattr(usage, name) for name in (*_TOKENS, "cost", "partial")}


def _usage(row: sqlite3.Row) -> Usage:
    return Usage(**{name: row[name] for name in (*_TOKENS, "cost")}, partial=bool(row["partial"]))


class Store:
    """Use it in a `with`. It connects on first use, and only a write makes the file."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._path = root / layout.DATABASE
        self._file: sqlite3.Connection | None = None
        self._empty: sqlite3.Connection | None = None
        self._runs: tuple[object, list[Run]] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        for db in filter(None, (self._file, self._empty)):
            db.close()
        # Any other subclass, such as a broken constraint, is a fault in ladder itself.
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            assert isinstance(error, sqlite3.DatabaseError)
            raise explained(error, self._path) from error

    def connected(self) -> sqlite3.Connection:
        """The database, which is made now if there is none."""
        if self._file is None:
            with (edits.reading if self._path.exists() else edits.editing)(self._root):
                self._file = connect(self._path)
        return self._file

    def select(self, query: str, **values: object) -> sqlite3.Cursor:
        if self._file or self._path.exists():
            return self.connected().execute(query, values)
        self._empty = self._empty or connect(":memory:")
        return self._empty.execute(query, values)

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """Every read inside sees the same rows, even while another command's run is writing."""
        db = self.select("begin").connection
        with db:
            yield

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, or a part of the one that is open."""
        db = self.connected()
        if db.in_transaction:
            yield db
            return
        # Immediate, since a read that turns into a write fails at once beside another writer.
        db.execute("begin immediate")
        with db:
            yield db

    def _insert(self, table: str, **row: object) -> int:
        insert = f"insert into {table} ({', '.join(row)}) values ({', '.join('?' * len(row))})"
        return self.connected().execute(insert, [*row.values()]).lastrowid or 0

    def _put_blobs(self, files: Iterable[File]) -> None:
        rows = ((file.address, file.data) for file in files)
        self.connected().executemany("insert or ignore into blobs values (?, ?)", rows)

    def put_tree(self, tree: Tree) -> str:
        """Store a snapshot, and return its address."""
        rows = [(path, file.kind, file.address) for path, file in sorted(tree.items())]
        address = digest(rows)
        with self.writing() as db:
            if not db.execute("select 1 from snapshots where address = ?", [address]).fetchone():
                self._put_blobs(tree.values())
                insert = "insert into snapshots (address, path, kind, blob) values (?, ?, ?, ?)"
                db.executemany(insert, ((address, *row) for row in rows))
        return address

    def tree(self, address: str) -> Tree:
        query = """select path, data, kind from snapshots join blobs on blobs.address = blob
            where snapshots.address = :address order by path"""
        return {path: File(data, kind) for path, data, kind in self.select(query, address=address)}

    def add_run(
        self, run: Run, scenarios: Sequence[Planned], reps: Callable[[Cell], Mapping[str, int]]
    ) -> Run:
        """Store a run, with a slot for each of a cell's `reps`, and return it with its id."""
        columns = attrs.asdict(run, filter=attrs.filters.exclude("id", "cells", "commit"))
        with self.writing():
            id = self._insert("runs", **columns, git_commit=run.commit)
            for each in scenarios:
                self._insert("scenarios", run=id, **attrs.asdict(each))
            for cell in run.cells:
                self._add_cell(id, cell, reps(cell))
        return evolve(run, id=id)

    def _add_cell(self, run: int, cell: Cell, reps: Mapping[str, int]) -> None:
        at, fingerprint = of_cell(run, cell), codec.dumps(cell.fingerprint)
        self._insert("cells", **at, reps=cell.reps, bar=cell.bar, fingerprint=fingerprint)
        insert = (
            "insert into slots (run, tier, behaviour, level, scenario, rep) values (?,?,?,?,?,?)"
        )
        slots = ((*at.values(), id, rep) for id, n in reps.items() for rep in range(1, n + 1))
        self.connected().executemany(insert, slots)

    def pin_model(self, run: int, tier: str, model: str | None, version: str | None) -> None:
        update = "update cells set model = ?, version = ? where run = ? and tier = ?"
        self.connected().execute(update, [model, version, run, tier])

    def set_recorded(self, run: int, written: str | None) -> None:
        """When the run's lines were last written to the history. None while it may gain trials."""
        self.connected().execute("update cells set recorded = ? where run = ?", [written, run])

    def skip(self, slots: Iterable[int]) -> None:
        with self.writing() as db:
            db.executemany("update slots set skipped = 1 where id = ?", ([id] for id in slots))

    def forget_cells(self, run: Run, cells: Iterable[Cell]) -> None:
        """Remove cells with their trials. With its last cell go the run and any reserve text."""
        unused = "address = ? and address not in (select surface from runs)"
        with self.writing() as db:
            db.executemany(
                f"delete from cells where {OF_CELL}", (of_cell(run.id, c) for c in cells)
            )
            delete = "delete from runs where id = ? and id not in (select run from cells)"
            db.execute(delete, [run.id])
            query = f"select blob from snapshots where {unused} and path like ?"
            blobs = db.execute(query, [run.surface, f"{layout.RESERVE}/%"]).fetchall()
            db.execute(f"delete from snapshots where {unused}", [run.surface])
            orphan = """delete from blobs
                where address = ? and address not in (select blob from snapshots)"""
            db.executemany(orphan, blobs)

    def _put_changes(self, changes: Changes) -> str:
        if not changes:
            return "{}"
        self._put_blobs(filter(None, changes.values()))
        return json.dumps({p: file and [file.address, file.kind] for p, file in changes.items()})

    def _changes(self, text: str) -> Changes:
        def file(address: str, kind: Any) -> File:
            query = "select data from blobs where address = :address"
            return File(self.select(query, address=address).fetchone()["data"], kind)

        return {path: entry and file(*entry) for path, entry in json.loads(text).items()}

    def add_attempt(self, slots: Sequence[int], attempt: Attempt) -> list[int]:
        """An id for each slot. The first holds the transcript and the cost; the rest share it."""
        transcript = attempt.transcript
        add = partial(
            self._insert,
            "attempts",
            ended=now(),
            ending=transcript.ending.kind,
            model=next(reversed(transcript.models), None),
            version=transcript.proof.version,
        )
        with self.writing():
            id = add(slot=slots[0], seconds=attempt.seconds, **_usage_columns(transcript.usage))
            self._insert(
                "transcripts",
                attempt=id,
                transcript=codec.dumps(transcript),
                diff=well_formed(attempt.diff),
                changes=self._put_changes(attempt.changes),
                prepared=self._put_changes(attempt.prepared),
            )
            shared = (
                add(slot=s, shares=id, seconds=0, **_usage_columns(Usage())) for s in slots[1:]
            )
            return [id, *shared]

    def add_grading(self, trial: Trial, checker: str, grading: Grading) -> Trial:
        """Append a grading to the trial's attempt, and return the trial as it grades it."""
        trial = trial.graded(grading)
        self._insert(
            "gradings",
            attempt=trial.attempt,
            checker=checker,
            outcome=trial.outcome,
            cause=trial.cause,
            failure=trial.failure,
            reason=well_formed(trial.reason),
            step=trial.step,
            criteria=json.dumps(dict(trial.criteria)),
            grading=codec.dumps(grading),
            shown="\n".join(grading.shown),
            expected=grading.route and grading.route.expected,
            used=grading.route and grading.route.used,
        )
        return trial

    def add_ask(
        self, run: int | None, tier: str, usage: Usage, key: str | None, reply: str | None
    ) -> None:
        """What a judge or a simulated user cost. With a key, the reply is kept for next time."""
        reply = reply and well_formed(reply)
        self._insert("asks", run=run, tier=tier, key=key, reply=reply, **_usage_columns(usage))

    def cached_reply(self, key: str) -> str | None:
        row = self.select("select reply from asks where key = :key", key=key).fetchone()
        return row["reply"] if row else None

    def runs(self) -> list[Run]:
        """From oldest to newest."""
        version = self.select("pragma data_version")
        # One command asks many times, and 500 runs of 100 behaviours are 50,000 cells.
        state = version.connection, version.connection.total_changes, version.fetchone()[0]
        if self._runs is None or self._runs[0] != state or version.connection.in_transaction:
            found = self._read_runs()
            self._runs = None if version.connection.in_transaction else (state, found)
            return list(found)
        return list(self._runs[1])

    def _read_runs(self) -> list[Run]:
        @cache
        def cell(tier: str, level: int, reps: int, bar: float, hashes: str, *rest: Any) -> Cell:
            return Cell(tier, level, reps, bar, codec.fingerprint(hashes), *rest)

        rows = self.select(f"select run, {_CELL_COLUMNS} from cells order by rowid")
        rows.row_factory = None
        cells: dict[int, list[Cell]] = {}
        for row in rows:
            cells.setdefault(row[0], []).append(cell(*row[1:]))
        runs = []
        for row in map(dict, self.select("select * from runs order by id")):
            row |= {name: bool(row[name]) for name in ("reserve", "until_decided", "climb")}
            if row["id"] in cells:
                runs.append(Run(commit=row.pop("git_commit"), cells=tuple(cells[row["id"]]), **row))
        return runs

    def run(self, id: int | None = None) -> Run:
        """The run with this id, or else the latest."""
        runs = self.runs()
        if not runs:
            raise LadderError("no run is stored here yet; start one with `ladder run`")
        found = next((run for run in reversed(runs) if id in (None, run.id)), None)
        if found is None:
            raise LadderError(f"there is no run {id}; the latest is {runs[-1].id}")
        return found

    def planned(self, run: int) -> Mapping[str, Planned]:
        query = "select id, level, pinned, prompt, task, checker from scenarios where run = :run"
        return {
            id: Planned(id, level, bool(pinned), prompt, task, checker)
            for id, level, pinned, prompt, task, checker in self.select(query, run=run)
        }

    def _trials(self, where: str, **values: object) -> list[Trial]:
        query = f"select {TRIAL_COLUMNS} from trials where {where} order by id"
        return list(map(as_trial, self.select(query, **values)))

    def trials(self, run: int, cell: Cell | None = None) -> list[Trial]:
        """Every slot, with its latest attempt as the run's own checker graded it."""
        if cell is None:
            return self._trials("run = :run", run=run)
        return self._trials(OF_CELL, **of_cell(run, cell))

    def trial(self, id: int) -> Trial | None:
        return next(iter(self._trials("id = :id", id=id)), None)

    def attempt(self, id: int) -> Attempt:
        query = """select transcript, changes, prepared, diff, seconds
            from transcripts join attempts on attempts.id = attempt
            where attempt = (select coalesce(shares, id) from attempts where id = :id)"""
        transcript, changes, prepared, diff, seconds = self.select(query, id=id).fetchone()
        loaded = codec.loads(transcript, Transcript)
        return Attempt(loaded, self._changes(changes), self._changes(prepared), diff, seconds)

    def grading(self, attempt: int, checker: str) -> Grading | None:
        query = """select grading from gradings
            where attempt = :attempt and checker = :checker order by id desc"""
        row = self.select(query, attempt=attempt, checker=checker).fetchone()
        return codec.loads(row["grading"], Grading) if row else None

    def spend(self, run: int, cell: Cell | None = None) -> Spend:
        """Of every attempt, lost ones too. For a whole run, judges and simulated users as well."""
        query = f"""select count(*) as attempts, total(seconds) as seconds, {_USAGE_SUMS},
            max({_UNPRICED_ATTEMPT}) as partial
            from attempts join slots on slots.id = slot
            where shares is null and {OF_CELL if cell else "run = :run"}"""
        row = self.select(query, **(of_cell(run, cell) if cell else {"run": run})).fetchone()
        usage = _usage(row)
        if cell is None:
            query = f"select {_USAGE_SUMS}, max(partial or cost is null) as partial"
            query += " from asks where run = :run"
            usage += _usage(self.select(query, run=run).fetchone())
        return Spend(row["attempts"], usage, row["seconds"])
