"""ladder.lock: the surface's hashes, the reserve's seals and ledger, and what it must remember."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from attrs import Factory, define, evolve, frozen

from ladder.core import layout
from ladder.core.fields import Json
from ladder.core.files import digest
from ladder.core.results import LevelResult, Sides, Status
from ladder.core.suite import LevelId, Pair, Scenario
from ladder.suite import edits, lines, witness

_WITNESSED = "ledger"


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
    behaviour: str = ""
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
    tiers: tuple[str, ...] = ()
    """A hash of each tier's name and settings at that time."""
    agent: str = ""
    """The tier's kind of agent."""
    model: str = ""
    """In an exposure, the model that the tier names. In a result, the one that answered."""
    baseline: bool = False
    """It ran with no wording, as a baseline for the one in `wording`."""
    checker: str = ""
    """The hash of what graded a result."""
    marks: tuple[str, ...] = ()
    """Know an exposed pair again under another name."""
    tasks: tuple[str, ...] = ()
    """A mark for each side, to know it again among another behaviour's pairs."""
    seen: Mapping[str, str] = Factory(dict)
    """In a result, the parts of the wording that its trials were shown. Empty if all were."""
    status: Status | None = None
    sides: Sides = Factory(dict)
    failed: tuple[str, ...] = ()

    @property
    def level_id(self) -> LevelId:
        return LevelId(self.behaviour, self.level)

    @property
    def key(self) -> tuple[str, str, LevelId]:
        """The lines of one level, on one tier, in one run share this."""
        return self.run, self.tier, self.level_id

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
                _keep_both(self.files, path, value)
            case {"sealed": str(path), "hash": str(value)}:
                _keep_both(self.sealed, path, value)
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
        self.seen.update([name_mark(pair), *played_marks(pair)])


def _keep_both(hashes: dict[str, str], path: str, value: str) -> None:
    """Where a merge kept two hashes of a file, it matches neither until it is frozen again."""
    hashes[path] = " ".join(sorted({*hashes.get(path, "").split(), *value.split()}))


def read_lock(root: Path) -> Lock:
    """The lock, and what was seen here that git has since taken out of it."""
    lock = Lock()
    with edits.reading(root) as unwritten:
        lines.read(root / layout.LOCK, lock.add, unwritten.get(layout.LOCK))
    for path in witness.copies(root, _WITNESSED):
        lines.read(path, lock.add)
    lock.seen |= _played(root)
    lock.ledger = _once_each(lock.ledger)
    # A merge with a branch that sealed new pairs brings back the seals of promoted ones.
    promoted = {name for line in lock.ledger if line.event == "promoted" for name in line.pairs}
    lock.sealed = {p: s for p, s in lock.sealed.items() if layout.pair_name(p) not in promoted}
    return lock


def _place(line: LedgerLine) -> object:
    """A run has one result of its own, and one from each checker that has regraded it."""
    if line.event == "result":
        return line.key
    return (line.key, line.checker) if line.checker else digest(lines.converter.unstructure(line))


def _once_each(ledger: Iterable[LedgerLine]) -> list[LedgerLine]:
    """In order of time. Of a run's early and late results, the one that had got furthest."""

    def progress(line: LedgerLine) -> tuple[bool, int]:
        decided = len(line.failed) + sum(passed for passed, _ in line.sides.values())
        return line.status != "inconclusive", decided

    unique = {_place(line): line for line in sorted(ledger, key=progress)}
    return sorted(unique.values(), key=lambda line: line.at)


def write_ledger(root: Path, new: Iterable[LedgerLine]) -> None:
    """Add a reserve run's lines. A result that is the same as before keeps its time."""
    with edits.editing(root):
        lock = read_lock(root)
        times = {(_place(line), line.status): line.at for line in lock.ledger}
        new = (evolve(e, at=times.get((_place(e), e.status), e.at)) for e in new)
        lock.ledger = _once_each([*lock.ledger, *new])
        # Other people's runs too, since this one was made in the knowledge of them.
        witness.keep(root, _WITNESSED, Lock(ledger=[e for e in lock.ledger if e.run]).dump())
        edits.commit(root, {layout.LOCK: lock.dump()})


def _played(root: Path) -> set[str]:
    path = root / layout.PLAYED
    return set(path.read_text(encoding="ascii").split()) if path.exists() else set()


def remember_played(root: Path, pairs: Iterable[Pair]) -> None:
    """These can never be held out, even if they are drafts, or git undoes their promotion."""
    marks = {mark for pair in pairs for mark in played_marks(pair)}
    with edits.editing(root):
        if not marks <= (known := _played(root)):
            edits.commit(root, {layout.PLAYED: "\n".join(sorted(known | marks)).encode("ascii")})


def name_mark(pair: Pair) -> str:
    return digest(pair.name.casefold())[:16]


def side_marks(pair: Pair) -> list[str]:
    """What each side asks, whatever its name, level, case, spacing or punctuation."""
    return [_mark(each, each.data) for each in pair.scenarios]


def task_marks(pair: Pair) -> list[str]:
    """Like `side_marks`, but only of what the agent meets."""
    return [_mark(each) for each in pair.scenarios]


def played_marks(pair: Pair) -> list[str]:
    """What is remembered of a run-set pair: its sides, and whose tasks they were."""
    owned = task_marks(pair) if pair.behaviour else ()
    return [*side_marks(pair), *(f"{mark}:{owner_mark(pair)}" for mark in owned)]


def owner_mark(pair: Pair) -> str:
    return digest(pair.behaviour)[:6]


def _mark(scenario: Scenario, *more: object) -> str:
    words = re.findall(r"\w+", scenario.request.casefold())
    return digest(words, [scenario.fixture, scenario.files, scenario.setup, scenario.user, *more])[
        :16
    ]


def pair_mark(pair: Pair) -> str:
    return digest(side_marks(pair))[:16]
