"""The one place that opens a suite: its files, its store, its lock and its history."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

from attrs import evolve, frozen

from ladder.core.results import HistoryLine, pair_of
from ladder.core.suite import LevelId, Suite
from ladder.store.history import whole_history
from ladder.store.queries import reserve_looks
from ladder.store.store import Store
from ladder.suite import edits, reserve
from ladder.suite.load import find_root, load, with_inbox
from ladder.suite.lock import LedgerLine, Lock, read_lock
from ladder.suite.status import LevelStatuses, level_statuses

Where: TypeAlias = Suite | Path | str | None
"""A loaded suite, its folder, or None for the suite around the current folder."""


@frozen
class OpenSuite:
    """The lock and the history are read afresh each time, since other commands write to them."""

    suite: Suite
    store: Store

    def lock(self) -> Lock:
        """With what the database knows of reserve runs and the ledger does not."""
        lock = read_lock(self.suite.root)
        played: dict[tuple[str, str, LevelId], LedgerLine] = {}
        for uid, at, tier, behaviour, level, model, scenario in reserve_looks(self.store):
            line = LedgerLine("exposed", at, run=uid, tier=tier, behaviour=behaviour, level=level)
            line = played.get(line.key, line)
            pairs = tuple(dict.fromkeys([*line.pairs, pair_of(scenario)]))
            played[line.key] = evolve(line, pairs=pairs, model=model or "")
        # A result of format 1 does not say which model answered.
        lock.ledger = [
            evolve(e, model=played[e.key].model) if e.event == "result" and e.key in played else e
            for e in lock.ledger
        ]
        known = {line.key for line in lock.ledger if line.event == "exposed"}
        # A run that the ledger has lost is an exposure of no known wording.
        lock.ledger += [line for key, line in played.items() if key not in known]
        return lock

    def history(self) -> list[HistoryLine]:
        return whole_history(self.suite.root, self.store)

    def statuses(self, here: bool = False) -> LevelStatuses:
        return level_statuses(self.suite, self.history(), here)

    def reserve(self, tiers: Sequence[str] = ()) -> list[reserve.ReservePair]:
        return reserve.states(self.suite, self.lock(), tiers)

    def as_suite(self, other: Suite) -> "OpenSuite":
        """The same folder, seen through another snapshot, such as one with other wording."""
        return OpenSuite(other, self.store)


def root_of(where: Where) -> Path:
    return where.root if isinstance(where, Suite) else find_root(where)


@contextmanager
def open_suite(where: Where, *, inbox: bool = False, edit: bool = False) -> Iterator[OpenSuite]:
    """With `edit`, it is read from disk again, and no other command changes it until the end."""
    root = root_of(where)
    with ExitStack() as stack:
        if edit:
            stack.enter_context(edits.editing(root))
        if edit or not isinstance(where, Suite):
            suite = load(root, inbox=inbox)
        else:
            suite = with_inbox(where) if inbox else where
        yield OpenSuite(suite, stack.enter_context(Store(root)))
