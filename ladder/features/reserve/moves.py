"""Pairs change state by changing folder: `promote` and `accept`."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from attrs import evolve, frozen

from ladder.core import layout
from ladder.core.errors import LadderError, Refused, SuiteError
from ladder.core.results import named_by, pair_of
from ladder.core.suite import Folder, LevelId, Pair, Suite, behaviour_of, missing_side
from ladder.core.text import nearest
from ladder.features.arguments import (
    Names,
    as_behaviours,
    as_names,
)
from ladder.features.drafting.completing import SUFFIX, completed_by
from ladder.features.drafting.pair_files import NOT_GRADED
from ladder.store.opened import Where, open_suite
from ladder.suite import edits, reserve
from ladder.suite.attempts import failed_pairs
from ladder.suite.load import load, reparse
from ladder.suite.lock import LedgerLine, Lock, pair_mark
from ladder.suite.sharing import SharedTasks
from ladder.suite.surface import barred, check_seals

_SETS: tuple[Folder, ...] = ("scenarios", "reserve")


@frozen
class Moved:
    pair: str
    folder: Folder
    level: int
    why: str = ""
    """Why it went there, if that was not by choice or by chance."""

    @property
    def level_id(self) -> LevelId:
        return LevelId(behaviour_of(self.pair), self.level)


@frozen
class Supply:
    """How many pairs a level has after a move."""

    behaviour: str
    level: int
    run_set: int
    fresh: int
    spent: int
    _id: LevelId

    @property
    def level_id(self) -> LevelId:
        return self._id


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
        path = f"{layout.level_folder(move.folder, move.level_id)}/{PurePosixPath(pair.path).name}"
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
    held = Counter((each.level_id, each.state) for each in reserve.states(after, lock))
    supply = []
    for level in after.ladder(after.name_of(move.level_id.behaviour) for move in moves):
        counts = len(after.pairs_in("scenarios", level)), held[level, "fresh"], held[level, "spent"]
        supply.append(Supply(after.name_of(level.behaviour), level.number, *counts, level))
    return Moves(tuple(moves), tuple(supply))


def _named(names: Iterable[str], pairs: Mapping[str, Pair], where: str) -> list[str]:
    """Pairs by name, by a scenario's id or by a file's path."""
    found = []
    for written in names:
        name = written.removesuffix("/positive").removesuffix("/negative")
        at_path = (pair.name for pair in pairs.values() if f"/{name}".endswith(f"/{pair.path}"))
        name = next(at_path, re.sub(r"(?i)^.*?([^/]+)\.ya?ml$", r"\1", name))
        ids = named_by(name, (f"{each}/positive" for each in pairs))
        if not ids:
            raise LadderError(f"{where} has no pair '{written}'; {nearest(name, pairs)}")
        found.append(pair_of(ids[0]))
    return list(dict.fromkeys(found))


def _of(suite: Suite, folder: Folder, behaviours: Names) -> dict[str, Pair]:
    keys = {each.key for each in as_behaviours(suite, behaviours)}
    return {pair.name: pair for pair in suite.pairs_in(folder) if pair.behaviour in keys}


def promote(
    suite: Where = None,
    pairs: Names = None,
    *,
    behaviour: Names = None,
    failed: bool = False,
    to_level: int | None = None,
) -> Moves:
    """Move reserve pairs to the run-set: those named, or else all that were exposed."""
    with open_suite(suite, edit=True) as opened:
        suite, lock = opened.suite, opened.lock()
        check_seals(suite, lock)
        if to_level is not None:
            suite.level_number(to_level)
        held = _of(suite, "reserve", behaviour)
        states = reserve.states(suite, lock)
        used = [each.pair for each in states if each.state != "fresh" and each.pair in held]
        chosen = _named(as_names(pairs), held, "the reserve") or used
        if failed:
            failures = failed_pairs(suite, lock)
            chosen = [name for name in chosen if name in failures and name in used]
        if not chosen:
            what = "has failed" if failed else "was exposed"
            raise LadderError(f"no reserve pair {what}; see `ladder reserve status`")
        moves = [Moved(name, "scenarios", to_level or held[name].level) for name in chosen]
        drawn = SharedTasks(suite, "reserve").drawn_along(held[name] for name in chosen)
        moves += [Moved(p.name, "scenarios", p.level, _shares(by)) for p, by in drawn]
        lock.ledger.append(LedgerLine("promoted", pairs=tuple(move.pair for move in moves)))
        return _move(suite, lock, moves)


def _shares(other: Pair) -> str:
    return f"it shares a prompt with {other.name}"


def deal(suite: Suite, lock: Lock, drafts: Sequence[Pair], seed: int = 0) -> list[Moved]:
    """Split whole pairs about evenly between run-set and reserve, within each level and band.

    Drafts of different behaviours that share a task go the same way.
    """
    reasons = barred(suite, lock, list(drafts))
    copies = Counter((pair.behaviour, pair_mark(pair)) for pair in drafts)
    twins = (pair for pair in drafts if copies[pair.behaviour, pair_mark(pair)] > 1)
    reasons |= {pair.name: "another draft is the same" for pair in twins}
    linked = SharedTasks(evolve(suite, pairs=tuple(drafts)), "inbox")
    in_reserve = SharedTasks(suite, "reserve")
    moves: dict[str, Moved] = {}

    def send(pair: Pair, folder: Folder, why: str = "") -> None:
        moves.setdefault(pair.name, Moved(pair.name, folder, pair.level, why))
        for other, by in linked.drawn_along([pair]):
            moves.setdefault(other.name, Moved(other.name, folder, other.level, _shares(by)))

    for pair in (pair for pair in drafts if pair.name in reasons):
        moves[pair.name] = Moved(pair.name, "scenarios", pair.level, reasons[pair.name])
        send(pair, "scenarios")
    for pair in filter(in_reserve.with_, drafts):
        send(pair, "reserve", _shares(in_reserve.with_(pair)[0]))
        if moves[pair.name].folder != "reserve":
            raise Refused(
                f"{pair.path} shares a prompt with a held-out pair, but cannot be held out: "
                f"{moves[pair.name].why}. Reword it, or delete it."
            )
    free = sorted((pair for pair in drafts if pair.name not in reasons), key=lambda p: p.name)
    random.Random(seed).shuffle(free)
    free.sort(key=lambda pair: ([each.side for each in pair.scenarios], pair.band or ""))
    for level in sorted({pair.level_id for pair in free}):
        own = [pair for pair in free if pair.level_id == level]
        placed = {folder: suite.pairs_in(folder, level) for folder in _SETS}
        for pair in (pair for pair in own if pair.name in moves):
            placed[moves[pair.name].folder].append(pair)
        batch = [pair for pair in own if pair.name not in moves]
        # The smaller set gets the odd pair, so that many small batches stay even too.
        held = batch[len(placed["scenarios"]) <= len(placed["reserve"]) :: 2]
        why = ""
        if side := missing_side([*placed["reserve"], *held]):
            held, why = [], f"the reserve would have no {side}"
        for pair in batch:
            send(pair, "reserve" if pair in held else "scenarios", why)
    return sorted(moves.values(), key=lambda move: (move.level_id, move.pair))


def from_a_log(draft: Pair) -> bool:
    """Whether accepting this draft puts the words of a real user in git for the first time."""
    return draft.source == "production" and not draft.name.endswith(SUFFIX)


def _drafts(suite: Suite, pairs: Names, behaviours: Names) -> list[Pair]:
    inbox = _of(suite, "inbox", behaviours)
    ready = [name for name, pair in inbox.items() if not _ungraded(pair)]
    names = (ready or inbox) if pairs is None else as_names(pairs)
    drafts = [inbox[name] for name in _named(names, inbox, "inbox/")]
    if waiting := next(filter(_ungraded, drafts), None):
        raise Refused(
            f"{waiting.path} could pass with an assertion unchecked; write checks for what its "
            f"`{NOT_GRADED}` lists, and delete that key"
        )
    return drafts


def _ungraded(draft: Pair) -> bool:
    return any(NOT_GRADED in each.data for each in draft.scenarios)


def _check_loadable(suite: Suite, drafts: Iterable[Pair]) -> None:
    """The loader asks less of a draft from a log while it is in inbox/."""
    places = {
        layout.RUN_SET + each.path.removeprefix(layout.INBOX): each.path
        for each in drafts
        if from_a_log(each)
    }
    if not places:
        return
    files = {path: file for path, file in suite.files.items() if path not in places.values()}
    try:
        reparse(suite, files | {new: suite.files[old] for new, old in places.items()})
    except SuiteError as error:
        mistakes = (evolve(e, file=places.get(e.file, e.file)) for e in error.mistakes)
        lines = "".join(f"\n  {each}" for each in mistakes)
        raise Refused(f"nothing was accepted, since the suite would not load:{lines}") from None


def accept(
    suite: Where = None,
    pairs: Names = None,
    *,
    behaviour: Names = None,
    seed: int = 0,
    review: Callable[[Pair], bool] | None = None,
) -> Moves:
    """Deal drafts out of inbox/: those named, or else those that `review` accepts, or else all.

    A draft from a production log always needs `review`, even if it is named.
    """
    if review:
        # Asked before the edit begins, so that no other command waits for a person.
        with open_suite(suite, inbox=True) as opened:
            drafts = _drafts(opened.suite, pairs, behaviour)
        named = pairs is not None
        pairs = [each.name for each in drafts if (named and not from_a_log(each)) or review(each)]
        if not pairs:
            return Moves((), ())
    with open_suite(suite, inbox=True, edit=True) as opened:
        suite, lock = opened.suite, opened.lock()
        check_seals(suite, lock)
        drafts = _drafts(suite, pairs, behaviour)
        inbox = {pair.name: pair for pair in drafts}
        if not review and (unread := next(filter(from_a_log, drafts), None)):
            raise Refused(
                f"{unread.path} is from a production log and may hold personal details; "
                "read it with `ladder accept`, or give `review`"
            )
        if not drafts:
            raise LadderError("inbox/ holds no pair; `ladder generate` and `ladder audit` add some")
        _check_loadable(suite, drafts)
        originals = {each.name: completed_by(suite, each) for each in drafts}
        moves = deal(suite, lock, [each for each in drafts if not originals[each.name]], seed)
        moves += [
            Moved(name, "scenarios", original.level, f"it completes {original.name}")
            for name, original in originals.items()
            if original
        ]
        for level in {move.level_id for move in moves}:
            dealt = [inbox[m.pair] for m in moves if (m.folder, m.level_id) == ("scenarios", level)]
            if side := missing_side([*suite.pairs_in("scenarios", level), *dealt]):
                raise Refused(f"{level}'s run-set would have no {side}; add one first")
        if held := tuple(move.pair for move in moves if move.folder == "reserve"):
            lock.ledger.append(LedgerLine("sealed", pairs=held))
        return _move(suite, lock, moves)
