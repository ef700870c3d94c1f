"""Deal new pairs into the run-set and the reserve."""

from collections import defaultdict
from collections.abc import Sequence

from attrs import evolve

from ladder.core.errors import Refused
from ladder.core.suite import LevelId, Pair, Suite
from ladder.core.text import listed
from ladder.features.importing import siblings, splitting
from ladder.features.importing.candidates import Candidate
from ladder.features.importing.cases import SkippedCase
from ladder.suite.lock import Lock

ONE_SIDED = "holding it out would leave the run-set or the reserve without a side"


def deal(
    suite: Suite,
    lock: Lock,
    found: Sequence[Candidate],
    split: float | None,
    skipped: list[SkippedCase],
    notes: list[str],
) -> list[Candidate]:
    """Each with its folder. Among many behaviours, one that cannot be split stops no other."""
    waiting = [evolve(e, pair=evolve(e.pair, folder="inbox")) for e in found if e.cases[0].waits]
    found = [each for each in found if not each.cases[0].waits]
    pairs = [each.pair for each in found]
    held = {each.pair.name for each in found if each.cases[0].held_out}
    tuned = [pair for pair in pairs if pair.name not in held] if split is None else []
    ineligible = splitting.ineligible(suite, lock, pairs, tuned)
    if split is not None:
        held = splitting.choose(suite, pairs, ineligible, split)
    reason = "its pair has a prompt that has been in the run-set, so it cannot be held out"
    found = _without(found, held & ineligible, reason, skipped)
    if not suite.many:
        return [*_placed(found, held), *waiting]
    chains = splitting.Chains(pairs)
    while True:
        dealt = siblings.paired(suite, _placed(found, held))
        bad = _unsplittable(suite, [each.pair for each in dealt])
        if not bad:
            break
        unheld = [pair for pair in pairs if pair.name in held and pair.level_id in bad]
        if split is None:
            found = _without(found, {pair.name for pair in unheld}, ONE_SIDED, skipped)
        else:
            held -= {each.name for pair in unheld for each in chains.of(pair)}
    split_up = {pair.behaviour for pair in pairs if pair.name in held}
    if names := sorted({suite.name_of(p.behaviour) for p in pairs if p.behaviour not in split_up}):
        notes += [f"too few cases to hold any out of {listed(names, 10)}"] * (split is not None)
    return [*dealt, *waiting]


def _without(
    found: Sequence[Candidate], names: set[str], reason: str, skipped: list[SkippedCase]
) -> list[Candidate]:
    left_out = (each for each in found if each.pair.name in names)
    skipped += [SkippedCase(case.place, reason) for each in left_out for case in each.cases]
    return [each for each in found if each.pair.name not in names]


def _placed(found: Sequence[Candidate], held: set[str]) -> list[Candidate]:
    pairs = (
        evolve(e.pair, folder="reserve" if e.pair.name in held else "scenarios") for e in found
    )
    return [evolve(each, pair=pair) for each, pair in zip(found, pairs, strict=True)]


def _unsplittable(suite: Suite, new: Sequence[Pair]) -> set[LevelId]:
    by_level: dict[LevelId, list[Pair]] = defaultdict(list)
    for pair in (*suite.pairs, *new):
        by_level[pair.level_id].append(pair)
    held = {pair.level_id for pair in new if pair.folder == "reserve"}
    return {level for level in held if splitting.refusal(level, by_level[level])}


def check_split(after: Suite, levels: Sequence[LevelId], skipped: Sequence[SkippedCase]) -> None:
    """Refuse a split that leaves none of these levels with a run-set and a reserve that can run."""
    refusals = [
        splitting.refusal(each, after.pairs_in("scenarios", each) + after.pairs_in("reserve", each))
        for each in levels
    ]
    if refusals and refusals[0] and all(refusals):
        why = "".join(f"\n  {each.place} was left out: {each.reason}" for each in skipped[:3])
        raise Refused(f"{refusals[0]}{why}")
