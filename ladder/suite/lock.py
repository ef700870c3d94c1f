"""ladder.lock: the surface's hashes, the reserve's seals and ledger, and what it must remember."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from attrs import Factory, define, evolve, frozen

from ladder.core import layout
from ladder.core.fields import Json
from ladder.core.files import digest
from ladder.core.results import LevelResult, Sides, Status
from ladder.core.suite import Pair
from ladder.suite import edits, lines

_CONFLICT = "conflict"


@frozen
class LedgerLine:
    event: Literal[
        "sealed",
        "fixture_changed",
        "resealed",
        "exposed",
        "released",
        "result",
        "regraded",
        "promoted",
    ]
    """`released`: the exposure of that run gave no evidence, and spent nothing."""
    at: str = Factory(lines.now)
    pairs: tuple[str, ...] = ()
    note: str = ""
    run: str = ""
    tier: str = ""
    level: int = 0
    wording: str = ""
    source: str = ""
    """The hash of the agent's own code, for a `python` or `command` tier."""
    sources: tuple[str, ...] = ()
    """Those of all the tiers at that time."""
    around: bool = False
    """Whether those hashes cover the files around the suite. Those of ladder 0.1 do not."""
    settings: str = ""
    """The hash of the tier's settings."""
    marks: tuple[str, ...] = ()
    """Know an exposed pair again under another name."""
    status: Status | None = None
    sides: Sides = Factory(dict)
    failed: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, str, int]:
        """The lines of one level, on one tier, in one run share this."""
        return self.run, self.tier, self.level

    @property
    def result(self) -> LevelResult:
        return LevelResult(self.status or "inconclusive", self.sides, self.failed, self.at)


@define
class Lock:
    files: dict[str, str] = Factory(dict)
    """The hash of each part of the surface but the reserve."""
    sealed: dict[str, str] = Factory(dict)
    rules: dict[tuple[str, int], str] = Factory(dict)
    """The hash of each version of each criterion that was ever frozen."""
    seen: set[str] = Factory(set)
    """Marks of all that was ever in the run-set."""
    ledger: list[LedgerLine] = Factory(list)

    def add(self, fields: dict[str, Json]) -> None:
        match fields:
            case {"file": str(path), "hash": str(value)}:
                # A merge that kept two hashes of a file means that it must be frozen again.
                self.files[path] = value if self.files.get(path, value) == value else _CONFLICT
            case {"sealed": str(path), "hash": str(value)}:
                self.sealed[path] = value if self.sealed.get(path, value) == value else _CONFLICT
            case {"criterion": str(name), "version": int(version), "rule": str(value)}:
                self.rules[name, version] = value
            case {"seen": str(mark)}:
                self.seen.add(mark)
            case _:
                self.ledger.append(lines.converter.structure(fields, LedgerLine))

    def dump(self) -> bytes:
        return lines.dump(self._records())

    def _records(self) -> Iterator[Json]:
        for path, value in sorted(self.files.items()):
            yield {"file": path, "hash": value}
        for path, value in sorted(self.sealed.items()):
            yield {"sealed": path, "hash": value}
        for (name, version), value in sorted(self.rules.items()):
            yield {"criterion": name, "version": version, "rule": value}
        for mark in sorted(self.seen):
            yield {"seen": mark}
        for line in self.ledger:
            yield {"event": line.event, "at": line.at} | lines.converter.unstructure(line)

    def remember(self, pair: Pair) -> None:
        self.seen.update([name_mark(pair), *side_marks(pair)])


def read_lock(root: Path) -> Lock:
    """Empty if the suite was never frozen."""
    lock = Lock()
    lines.read(root / layout.LOCK, lock.add)
    if (drafted := root / layout.DRAFTED).exists():
        lock.seen.update(drafted.read_text(encoding="ascii").split())
    unique = {digest(lines.converter.unstructure(line)): line for line in lock.ledger}
    lock.ledger = sorted(unique.values(), key=lambda line: line.at)
    return lock


def remember_drafts(root: Path, pairs: Iterable[Pair]) -> None:
    """A draft run leaves the lock alone, so what it played waits here for the next freeze."""
    with edits.editing(root):
        marks = read_lock(root).seen | {mark for pair in pairs for mark in side_marks(pair)}
        edits.commit(root, {layout.DRAFTED: "\n".join(sorted(marks)).encode("ascii")})


def name_mark(pair: Pair) -> str:
    return digest(pair.name.casefold())[:16]


def side_marks(pair: Pair) -> list[str]:
    """What each side asks, whatever its name, level, case, spacing or punctuation."""
    return [
        digest(
            re.findall(r"\w+", " ".join([each.prompt, *each.turns]).casefold()),
            [each.fixture, each.files, each.setup, each.user, each.data],
        )[:16]
        for each in pair.scenarios
    ]


def pair_mark(pair: Pair) -> str:
    return digest(side_marks(pair))[:16]


def write_ledger(root: Path, new: Iterable[LedgerLine]) -> None:
    """Append lines. A run's result replaces its own earlier one, and keeps its time if equal."""
    with edits.editing(root):
        lock = read_lock(root)
        for line in new:
            own = (e for e in lock.ledger if e.event == "result" and e.key == line.key)
            if line.event == "result" and (old := next(own, None)):
                lock.ledger.remove(old)
                line = evolve(line, at=old.at) if old.status == line.status else line
            lock.ledger.append(line)
        edits.commit(root, {layout.LOCK: lock.dump()})
