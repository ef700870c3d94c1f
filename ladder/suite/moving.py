"""Pairs change state by changing folder: `promote` and `accept`."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from attrs import frozen

from ladder.core.errors import LadderError, Refused
from ladder.core.results import pair_of
from ladder.core.suite import SIDES, Folder, Pair, Suite
from ladder.core.text import nearest
from ladder.suite import edits, reserve
from ladder.suite.completing import completed_by
from ladder.suite.freeze import barred, check_seals
from ladder.suite.load import load
from ladder.suite.lock import NAME, LedgerLine, Lock, pair_mark, read_lock


@frozen
class Moved:
    pair: str
    folder: Folder
    level: int
    why: str = ""
    """Why it could not go to the reserve."""


@frozen
class Supply:
    """How many pairs a level has after a move."""

    level: int
    run_set: int
    fresh: int
    spent: int


@frozen
class Moves:
    moved: tuple[Moved, ...]
    levels: tuple[Supply, ...]


def missing_side(pairs: Iterable[Pair]) -> str | None:
    """The side that these pairs lack, if they have a trigger and so need both."""
    scenarios = [each for pair in pairs for each in pair.scenarios]
    if not any(each.trigger for each in scenarios):
        return None
    present = {each.side for each in scenarios if each.trigger}
    return next((side for side in SIDES if side not in present), None)


def _move(suite: Suite, lock: Lock, moves: Sequence[Moved]) -> Moves:
    """Move the files, and carry a frozen suite's hashes along so that it stays frozen."""
    pairs = {pair.name: pair for pair in suite.pairs}
    files: dict[str, bytes | None] = {}
    for move in moves:
        pair = pairs[move.pair]
        path = f"{move.folder}/level-{move.level}/{PurePosixPath(pair.path).name}"
        if pair.folder == "inbox" and (original := completed_by(suite, pair)):
            path = original.path
        file = suite.files[pair.path]
        files |= {pair.path: None, path: file.data}
        lock.sealed.pop(pair.path, None)
        if move.folder == "reserve":
            lock.sealed[path] = file.digest
            continue
        lock.remember(pair)
        if lock.files:
            lock.files[path] = file.digest
    edits.commit(suite.root, files | {NAME: lock.dump()})
    after = load(suite.root)
    held = Counter((each.level, each.state) for each in reserve.states(after, lock))
    supply = (
        Supply(n, len(after.pairs_in("scenarios", n)), held[n, "fresh"], held[n, "spent"])
        for n in after.levels
    )
    return Moves(tuple(moves), tuple(supply))


def _named(names: Iterable[str], pairs: Mapping[str, Pair], where: str) -> list[str]:
    """Pairs by name, by a scenario's id or by a file's path."""
    found = []
    for written in names:
        name = written.removesuffix("/positive").removesuffix("/negative")
        name = name if name in pairs else PurePosixPath(name).stem
        if name not in pairs:
            raise LadderError(f"{where} has no pair '{written}'; {nearest(name, pairs)}")
        found.append(name)
    return list(dict.fromkeys(found))


def promote(
    root: Path, names: Sequence[str] = (), failed: bool = False, to_level: int | None = None
) -> Moves:
    """Move reserve pairs to the run-set: those named, or else all that were exposed."""
    with edits.editing(root):
        suite, lock = load(root), read_lock(root)
        check_seals(suite, lock)
        if to_level is not None:
            suite.level(to_level)
        pairs = {pair.name: pair for pair in suite.pairs_in("reserve")}
        used = [each.pair for each in reserve.states(suite, lock) if each.state != "fresh"]
        chosen = _named(names, pairs, "the reserve") or used
        if failed:
            results = (line for line in lock.ledger if line.event == "result")
            failures = {pair_of(id) for line in results for id in line.failed}
            chosen = [name for name in chosen if name in failures and name in used]
        if not chosen:
            what = "has failed" if failed else "was exposed"
            raise LadderError(f"no reserve pair {what}; see `ladder reserve status`")
        lock.ledger.append(LedgerLine("promoted", pairs=tuple(chosen)))
        moves = [Moved(name, "scenarios", to_level or pairs[name].level) for name in chosen]
        return _move(suite, lock, moves)


def deal(suite: Suite, lock: Lock, drafts: Sequence[Pair], seed: int = 0) -> list[Moved]:
    """Split whole pairs about evenly between run-set and reserve, within each level and band."""
    reasons = barred(suite, lock, list(drafts))
    copies = Counter(map(pair_mark, drafts))
    reasons |= {p.name: "another draft is the same" for p in drafts if copies[pair_mark(p)] > 1}
    moves = [
        Moved(p.name, "scenarios", p.level, reasons[p.name]) for p in drafts if p.name in reasons
    ]
    free = sorted((pair for pair in drafts if pair.name not in reasons), key=lambda p: p.name)
    random.Random(seed).shuffle(free)
    free.sort(key=lambda pair: ([each.side for each in pair.scenarios], pair.band or ""))
    for level in sorted({pair.level for pair in free}):
        order: list[Folder] = ["scenarios", "reserve"]
        # The smaller set gets the odd pair, so that many small batches stay even too.
        order.sort(key=lambda folder: len(suite.pairs_in(folder, level)))
        batch = [pair for pair in free if pair.level == level]
        held = batch[order.index("reserve") :: 2]
        why = ""
        if side := missing_side([*suite.pairs_in("reserve", level), *held]):
            held, why = [], f"the reserve would have no {side}"
        names = {pair.name for pair in held}
        moves += [
            Moved(pair.name, "reserve" if pair.name in names else "scenarios", level, why)
            for pair in batch
        ]
    return sorted(moves, key=lambda move: (move.level, move.pair))


def accept(root: Path, names: Collection[str] | None = None, seed: int = 0) -> Moves:
    """Deal the named drafts, or all of them, out of inbox/."""
    with edits.editing(root):
        suite, lock = load(root, inbox=True), read_lock(root)
        check_seals(suite, lock)
        inbox = {pair.name: pair for pair in suite.pairs_in("inbox")}
        drafts = [
            inbox[name] for name in _named(inbox if names is None else names, inbox, "inbox/")
        ]
        if not drafts:
            raise LadderError("inbox/ holds no pair; `ladder generate` and `ladder audit` add some")
        originals = {each.name: completed_by(suite, each) for each in drafts}
        moves = deal(suite, lock, [each for each in drafts if not originals[each.name]], seed)
        moves += [
            Moved(name, "scenarios", original.level, f"it completes {original.name}")
            for name, original in originals.items()
            if original
        ]
        for level in {move.level for move in moves}:
            dealt = [inbox[m.pair] for m in moves if (m.folder, m.level) == ("scenarios", level)]
            if side := missing_side([*suite.pairs_in("scenarios", level), *dealt]):
                raise Refused(f"level {level}'s run-set would have no {side}; add one first")
        if held := tuple(move.pair for move in moves if move.folder == "reserve"):
            lock.ledger.append(LedgerLine("sealed", pairs=held))
        return _move(suite, lock, moves)
