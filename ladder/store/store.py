"""The plan as slots, attempts appended to slots, and gradings appended to attempts."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import attrs
from attrs import evolve

from ladder.core.errors import LadderError
from ladder.core.files import Changes, File, Tree, digest
from ladder.core.results import Attempt, Cell, Fingerprint, Grading, Planned, Run, Spend, Trial
from ladder.core.transcript import Transcript, Usage
from ladder.store import codec
from ladder.store.connection import connect, explained
from ladder.suite.lines import now

MOST_REPS_IN_ORDER = 10
"""Beyond this a report gives a scenario's counts, and not each rep in turn."""
_USAGE = "calls, input_tokens, cached_tokens, output_tokens, cost"
_USAGE_SUMS = (
    "total(calls), total(input_tokens), total(cached_tokens), total(output_tokens), sum(cost)"
)
_TRIAL = """id, run, tier, level, scenario, rep, pinned, skipped, attempt, ending, outcome, cause,
    coalesce(failure, ''), coalesce(reason, ''), step, criteria"""
_OF_CELL = "run = ? and tier = ? and level = ?"


def _usage_row(usage: Usage) -> tuple[object, ...]:
    return usage.calls, usage.input_tokens, usage.cached_tokens, usage.output_tokens, usage.cost


def _usage(row: Sequence[Any]) -> Usage:
    return Usage(int(row[0]), int(row[1]), int(row[2]), int(row[3]), row[4])


def _trial(row: Sequence[Any]) -> Trial:
    flags = bool(row[6]), bool(row[7])
    return Trial(*row[:6], *flags, *row[8:15], codec.criteria(row[15]))  # type: ignore[call-arg]


class Store:
    """Use it in a `with`, on one thread. Unless `create` is set, reading makes no file."""

    def __init__(self, root: Path, create: bool = False) -> None:
        self.root = root
        try:
            self.db = connect(root, create)
        except sqlite3.Error as error:
            raise explained(error, root) from error
        self.sql = self.db.conn.execute

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.db.close()
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise explained(error, self.root) from error  # type: ignore[arg-type]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, or a part of the one that is open."""
        if self.db.conn.in_transaction:
            yield
            return
        # Immediate, since a read that turns into a write fails at once beside another writer.
        self.sql("begin immediate")
        try:
            yield
            self.db.commit()
        except BaseException:
            self.db.rollback()
            raise

    def _insert(self, table: str, columns: str, *values: object) -> int:
        marks = ", ".join("?" * len(values))
        return self.sql(f"insert into {table} ({columns}) values ({marks})", values).lastrowid or 0

    def _put_blobs(self, files: Iterable[File]) -> None:
        rows = ((file.address, file.data) for file in files)
        self.db.conn.executemany("insert or ignore into blobs values (?, ?)", rows)

    def put_tree(self, tree: Tree) -> str:
        """Store a snapshot, and return its address."""
        rows = [(path, file.kind, file.address) for path, file in sorted(tree.items())]
        address = digest(rows)
        with self.writing():
            if not self.sql("select 1 from snapshots where address = ?", [address]).fetchone():
                self._put_blobs(tree.values())
                insert = "insert into snapshots values (?, ?, ?, ?)"
                self.db.conn.executemany(insert, ((address, *row) for row in rows))
        return address

    def tree(self, address: str) -> Tree:
        query = """select path, data, kind from snapshots join blobs on blobs.address = blob
            where snapshots.address = ? order by path"""
        return {path: File(data, kind) for path, data, kind in self.sql(query, [address])}

    def add_run(self, run: Run, scenarios: Sequence[Planned]) -> Run:
        """Store a run, with a slot for each rep of each scenario, and return it with its id."""
        columns = "uid, started, surface, wording, variant, uncounted, reserve, until_decided"
        values = [getattr(run, name) for name in columns.split(", ")]
        with self.writing():
            id = self._insert(
                "runs", f"{columns}, climb, git_commit", *values, run.climb, run.commit
            )
            rows = ((id, *attrs.astuple(each)) for each in scenarios)
            self.db.conn.executemany("insert into scenarios values (?, ?, ?, ?, ?, ?, ?)", rows)
            for cell in run.cells:
                self._add_cell(id, cell, [s.id for s in scenarios if s.level == cell.level])
        return evolve(run, id=id)

    def _add_cell(self, run: int, cell: Cell, scenarios: Sequence[str]) -> None:
        at = (run, cell.tier, cell.level)
        slots = ((*at, id, rep) for id in scenarios for rep in range(1, cell.reps + 1))
        with self.writing():
            columns = "run, tier, level, reps, bar, fingerprint"
            self._insert("cells", columns, *at, cell.reps, cell.bar, codec.dumps(cell.fingerprint))
            insert = "insert into slots (run, tier, level, scenario, rep) values (?, ?, ?, ?, ?)"
            self.db.conn.executemany(insert, slots)

    def pin_model(self, run: int, tier: str, model: str | None, version: str | None) -> None:
        update = "update cells set model = ?, version = ? where run = ? and tier = ?"
        self.sql(update, [model, version, run, tier])

    def skip(self, slots: Iterable[int]) -> None:
        with self.writing():
            update = "update slots set skipped = 1 where id = ?"
            self.db.conn.executemany(update, ([slot] for slot in slots))

    def forget_cells(self, run: Run, cells: Iterable[Cell]) -> None:
        """Remove cells with their trials. With its last cell go the run and any reserve text."""
        unused = "address = ? and address not in (select surface from runs)"
        with self.writing():
            delete = "delete from cells where (run, tier, level) = (?, ?, ?)"
            self.db.conn.executemany(delete, ((run.id, c.tier, c.level) for c in cells))
            self.sql(
                "delete from runs where id = ? and id not in (select run from cells)", [run.id]
            )
            query = f"select blob from snapshots where {unused} and path like 'reserve/%'"
            blobs = self.sql(query, [run.surface]).fetchall()
            self.sql(f"delete from snapshots where {unused}", [run.surface])
            orphan = """delete from blobs
                where address = ? and address not in (select blob from snapshots)"""
            self.db.conn.executemany(orphan, blobs)

    def _put_changes(self, changes: Changes) -> str:
        if not changes:
            return "{}"
        self._put_blobs(filter(None, changes.values()))
        return json.dumps({p: file and [file.address, file.kind] for p, file in changes.items()})

    def _changes(self, text: str) -> Changes:
        def file(address: str, kind: Any) -> File:
            return File(
                self.sql("select data from blobs where address = ?", [address]).fetchone()[0], kind
            )

        return {path: entry and file(*entry) for path, entry in json.loads(text).items()}

    def add_attempt(self, slot: int, attempt: Attempt) -> int:
        transcript = attempt.transcript
        with self.writing():
            id = self._insert(
                "attempts",
                f"slot, ended, ending, model, version, seconds, {_USAGE}",
                *(slot, now(), transcript.ending.kind, next(reversed(transcript.models), None)),
                *(transcript.proof.version, attempt.seconds, *_usage_row(transcript.usage)),
            )
            self._insert(
                "transcripts",
                "attempt, transcript, diff, changes, prepared",
                *(id, codec.dumps(transcript), codec.storable(attempt.diff)),
                *(self._put_changes(attempt.changes), self._put_changes(attempt.prepared)),
            )
        return id

    def add_grading(self, trial: Trial, checker: str, grading: Grading) -> Trial:
        """Append a grading to the trial's attempt, and return the trial as it grades it."""
        trial = trial.graded(grading)
        self._insert(
            "gradings",
            "attempt, checker, outcome, cause, failure, reason, step, criteria, grading",
            *(trial.attempt, checker, trial.outcome, trial.cause, trial.failure),
            *(codec.storable(trial.reason), trial.step),
            *(json.dumps(dict(trial.criteria)), codec.dumps(grading)),
        )
        return trial

    def add_ask(
        self, run: int | None, tier: str, usage: Usage, key: str | None, reply: str | None
    ) -> None:
        """What a judge or a simulated user cost. With a key, the reply is kept for next time."""
        values = (run, tier, key, reply and codec.storable(reply), *_usage_row(usage))
        self._insert("asks", f"run, tier, key, reply, {_USAGE}", *values)

    def cached_reply(self, key: str) -> str | None:
        row = self.sql("select reply from asks where key = ?", [key]).fetchone()
        return row[0] if row else None

    def runs(self) -> list[Run]:
        """From oldest to newest."""
        cells: dict[int, list[Cell]] = {}
        for run, tier, level, reps, bar, fingerprint, model, version in self.sql(
            "select * from cells order by rowid"
        ):
            parts = codec.loads(fingerprint, Fingerprint)
            cells.setdefault(run, []).append(Cell(tier, level, reps, bar, parts, model, version))
        return [
            Run(*row[:3], tuple(cells[row[0]]), *row[3:7], *map(bool, row[7:10]), row[10])  # type: ignore[call-arg]
            for row in self.sql("select * from runs order by id")
            if row[0] in cells
        ]

    def run(self, id: int | None = None) -> Run:
        """The run with this id, or else the latest."""
        runs = self.runs()
        if not runs:
            raise LadderError("no run is stored here yet; start one with `ladder run`")
        found = next((run for run in reversed(runs) if id in (None, run.id)), None)
        if found is None:
            raise LadderError(f"there is no run {id}; the latest is {runs[-1].id}")
        return found

    def planned(self, run: int) -> dict[str, Planned]:
        rows = self.sql("select * from scenarios where run = ?", [run])
        return {row[1]: Planned(row[1], row[2], bool(row[3]), *row[4:]) for row in rows}

    def _trials(self, where: str, *values: object) -> list[Trial]:
        query = f"select {_TRIAL} from trials where {where} order by id"
        return list(map(_trial, self.sql(query, values)))

    def trials(self, run: int, cell: Cell | None = None) -> list[Trial]:
        """Every slot, with its latest attempt as the run's own checker graded it."""
        if cell is None:
            return self._trials("run = ?", run)
        return self._trials(_OF_CELL, run, cell.tier, cell.level)

    def trials_to_count(self, run: int, cell: Cell) -> list[Trial]:
        """The same for a summary. With many reps, the first of those alike stands for them all."""
        if cell.reps <= MOST_REPS_IN_ORDER:
            return self.trials(run, cell)
        query = f"""select {_TRIAL}, count(*), min(id) from trials where {_OF_CELL}
            group by scenario, skipped, outcome, criteria order by min(id)"""
        rows = self.sql(query, [run, cell.tier, cell.level])
        return [trial for row in rows for trial in [_trial(row)] * row[16]]

    def counts(self, run: int, cell: Cell) -> dict[str, tuple[int, int]]:
        """Each scenario's passes and failures."""
        query = """select scenario, sum(outcome is 'pass'), sum(outcome is 'fail') from trials
            where run = ? and tier = ? and level = ? group by scenario"""
        return {row[0]: row[1:] for row in self.sql(query, [run, cell.tier, cell.level])}

    def trial(self, id: int) -> Trial | None:
        return next(iter(self._trials("id = ?", id)), None)

    def attempt(self, id: int) -> Attempt:
        query = """select transcript, changes, prepared, diff, seconds
            from transcripts join attempts on attempts.id = attempt where attempt = ?"""
        transcript, changes, prepared, diff, seconds = self.sql(query, [id]).fetchone()
        loaded = codec.loads(transcript, Transcript)
        return Attempt(loaded, self._changes(changes), self._changes(prepared), diff, seconds)

    def grading(self, attempt: int, checker: str) -> Grading | None:
        query = "select grading from gradings where attempt = ? and checker = ? order by id desc"
        row = self.sql(query, [attempt, checker]).fetchone()
        return codec.loads(row[0], Grading) if row else None

    def spend(self, run: int, cell: Cell | None = None) -> Spend:
        """Of every attempt, lost ones too. For a whole run, judges and simulated users as well."""
        where = "run = ?" + (" and tier = ? and level = ?" if cell else "")
        query = f"""select count(*), total(seconds), {_USAGE_SUMS}
            from attempts join slots on slots.id = slot where {where}"""
        row = self.sql(query, [run, cell.tier, cell.level] if cell else [run]).fetchone()
        usage = _usage(row[2:])
        if cell is None:
            asked = self.sql(f"select {_USAGE_SUMS} from asks where run = ?", [run]).fetchone()
            usage += _usage(asked)
        return Spend(row[0], usage, row[1])
