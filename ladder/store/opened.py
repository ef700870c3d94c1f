"""The one place that opens a suite: its files, its store, its lock and its history."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeAlias

from attrs import evolve, frozen

from ladder.core.results import HistoryLine, pair_of
from ladder.core.suite import Suite
from ladder.store.queries import reserve_looks
from ladder.store.store import Store
from ladder.suite import edits, reserve
from ladder.suite.history import read_history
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
        """A stored reserve run that the ledger has lost is an exposure of no known wording."""
        lock = read_lock(self.suite.root)
        known = {line.key for line in lock.ledger if line.event == "exposed"}
        lost: dict[tuple[str, str, str, int, str], dict[str, None]] = {}
        for run, tier, behaviour, level, at, scenario in reserve_looks(self.store):
            if (run, tier, (behaviour, level)) not in known:
                lost.setdefault((run, tier, behaviour, level, at), {})[pair_of(scenario)] = None
        for (run, tier, behaviour, level, at), pairs in lost.items():
            line = LedgerLine("exposed", at, tuple(pairs), run=run, tier=tier)
            lock.ledger.append(evolve(line, behaviour=behaviour, level=level))
        return lock

    def history(self) -> list[HistoryLine]:
        return read_history(self.suite.root)

    def statuses(self) -> LevelStatuses:
        return level_statuses(self.suite, self.history())

    def reserve(self, tiers: Sequence[str] = ()) -> list[reserve.ReservePair]:
        return reserve.states(self.suite, self.lock(), tiers)

    def as_suite(self, other: Suite) -> "OpenSuite":
        """The same folder, seen through another snapshot, such as one with other wording."""
        return OpenSuite(other, self.store)


@contextmanager
def open_suite(where: Where, *, inbox: bool = False, edit: bool = False) -> Iterator[OpenSuite]:
    """With `edit`, it is read from disk again, and no other command changes it until the end."""
    root = where.root if isinstance(where, Suite) else find_root(where)
    with ExitStack() as stack:
        if edit:
            stack.enter_context(edits.editing(root))
        if edit or not isinstance(where, Suite):
            suite = load(root, inbox=inbox)
        else:
            suite = with_inbox(where) if inbox else where
        yield OpenSuite(suite, stack.enter_context(Store(root)))
