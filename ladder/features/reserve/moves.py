"""Pairs change state by changing folder: `promote` and `accept`."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError, Refused
from ladder.core.suite import Folder, Pair, Suite, missing_side
from ladder.core.text import nearest
from ladder.features.arguments import (
    Names,
    as_names,
)
from ladder.features.drafting.completing import SUFFIX, completed_by
from ladder.store.opened import Where, open_suite
from ladder.suite import edits, reserve
from ladder.suite.attempts import failed_pairs
from ladder.suite.load import load
from ladder.suite.lock import LedgerLine, Lock, pair_mark
from ladder.suite.surface import barred, check_seals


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


def _move(suite: Suite, lock: Lock, moves: Sequence[Moved]) -> Moves:
    """Move the files, and carry a frozen suite's hashes along so that it stays frozen."""
    pairs = {pair.name: pair for pair in suite.pairs}
    files: dict[str, bytes | None] = {}
    for move in moves:
        pair = pairs[move.pair]
        path = f"{layout.level_folder(move.folder, move.level)}/{PurePosixPath(pair.path).name}"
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
    left = {PurePosixPath(pair.path).parent for pair in suite.pairs if pair.path not in files}
    emptied = {PurePosixPath(pairs[move.pair].path).parent for move in moves} - left
    # Git takes an emptied folder for a renamed one, and moves other branches' pairs after it.
    files |= {f"{folder}/.gitkeep": b"" for folder in sorted(emptied)}
    edits.commit(suite.root, files | {layout.LOCK: lock.dump()})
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
    suite: Where = None, pairs: Names = None, *, failed: bool = False, to_level: int | None = None
) -> Moves:
    """Move reserve pairs to the run-set: those named, or else all that were exposed."""
    with open_suite(suite, edit=True) as opened:
        suite, lock = opened.suite, opened.lock()
        check_seals(suite, lock)
        if to_level is not None:
            suite.level(to_level)
        held = {pair.name: pair for pair in suite.pairs_in("reserve")}
        used = [each.pair for each in reserve.states(suite, lock) if each.state != "fresh"]
        chosen = _named(as_names(pairs), held, "the reserve") or used
        if failed:
            failures = failed_pairs(suite, lock)
            chosen = [name for name in chosen if name in failures and name in used]
        if not chosen:
            what = "has failed" if failed else "was exposed"
            raise LadderError(f"no reserve pair {what}; see `ladder reserve status`")
        lock.ledger.append(LedgerLine("promoted", pairs=tuple(chosen)))
        moves = [Moved(name, "scenarios", to_level or held[name].level) for name in chosen]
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


def from_a_log(draft: Pair) -> bool:
    """Whether accepting this draft puts the words of a real user in git for the first time."""
    return draft.source == "production" and not draft.name.endswith(SUFFIX)


def _drafts(suite: Suite, pairs: Names) -> list[Pair]:
    inbox = {pair.name: pair for pair in suite.pairs_in("inbox")}
    names = inbox if pairs is None else as_names(pairs)
    return [inbox[name] for name in _named(names, inbox, "inbox/")]


def accept(
    suite: Where = None,
    pairs: Names = None,
    *,
    seed: int = 0,
    review: Callable[[Pair], bool] | None = None,
) -> Moves:
    """Deal drafts out of inbox/: those named, or else those that `review` accepts, or else all.

    A draft from a production log always needs `review`, even if it is named.
    """
    if review:
        # Asked before the edit begins, so that no other command waits for a person.
        with open_suite(suite, inbox=True) as opened:
            drafts = _drafts(opened.suite, pairs)
        named = pairs is not None
        pairs = [each.name for each in drafts if (named and not from_a_log(each)) or review(each)]
        if not pairs:
            return Moves((), ())
    with open_suite(suite, inbox=True, edit=True) as opened:
        suite, lock = opened.suite, opened.lock()
        check_seals(suite, lock)
        drafts = _drafts(suite, pairs)
        inbox = {pair.name: pair for pair in drafts}
        if not review and (unread := next(filter(from_a_log, drafts), None)):
            raise Refused(
                f"{unread.path} is from a production log and may hold personal details; "
                "read it with `ladder accept`, or give `review`"
            )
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
