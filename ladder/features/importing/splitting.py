"""Which imported pairs are held out, and the refusal of a split that could tell nothing."""

from collections import defaultdict
from collections.abc import Sequence

from ladder.core.errors import Refused
from ladder.core.files import digest
from ladder.core.suite import Pair, Side, Suite, missing_side
from ladder.stats.similarity import near_duplicates, tokens
from ladder.suite.lock import Lock
from ladder.suite.surface import barred


def ineligible(suite: Suite, lock: Lock, new: Sequence[Pair], tuned: Sequence[Pair]) -> set[str]:
    """The new pairs that may not enter the reserve. `tuned` are about to join the run-set."""
    run_set = (*suite.pairs_in("scenarios"), *tuned)
    prompts = {tokens(each.prompt) for pair in run_set for each in pair.scenarios}
    repeats = (p.name for p in new if any(tokens(each.prompt) in prompts for each in p.scenarios))
    return {*barred(suite, lock, list(new)), *repeats}


def echoes(pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    """The names of each two pairs with prompts that nearly repeat each other."""
    prompts = {each.id: each.prompt for pair in pairs for each in pair.scenarios}
    found = [(each.name, each.source) for each in near_duplicates(prompts)]
    names = [(one.partition("/")[0], other.partition("/")[0]) for one, other in found]
    return [(one, other) for one, other in names if one != other]


def choose(suite: Suite, new: Sequence[Pair], excluded: set[str], share: float) -> set[str]:
    """That share of the whole pairs, of the lone positives and of the lone negatives.

    The choice rests on the prompts alone, so the order of a file does not sway it.
    """
    echoed = {name for both in echoes([*suite.pairs_in("scenarios"), *new]) for name in both}
    kinds: dict[tuple[Side, ...], list[Pair]] = defaultdict(list)
    holders: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for pair in new:
        kinds[tuple(each.side for each in pair.scenarios)].append(pair)
        for each in pair.scenarios:
            holders[tokens(each.prompt)].add(pair.name)
    # Two pairs with one prompt must not land on both sides of the split.
    excluded = excluded.union(*(names for names in holders.values() if len(names) > 1))
    chosen: set[str] = set()
    for pairs in kinds.values():
        free = [pair for pair in pairs if pair.name not in excluded]
        free.sort(key=lambda pair: (pair.name in echoed, digest(pair.scenarios[0].prompt)))
        chosen.update(pair.name for pair in free[: int(share * len(pairs) + 0.5)])
    return chosen


def check_split(level: int, run_set: Sequence[Pair], reserve: Sequence[Pair]) -> None:
    for name, pairs in (("run-set", run_set), ("reserve", reserve)):
        if lacks := missing_side(pairs) if pairs else "pair":
            raise Refused(
                f"the split would leave level {level}'s {name} with no {lacks}, so nothing was "
                "imported. Add cases, or hold out another share of them. What has ever been in "
                "the run-set cannot be held out."
            )
