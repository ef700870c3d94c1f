"""Which imported pairs are held out, and the refusal of a split that could tell nothing."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ladder.core.errors import Refused
from ladder.core.files import digest
from ladder.core.suite import LevelId, Pair, Side, Suite, missing_side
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
    names = [(one.rpartition("/")[0], other.rpartition("/")[0]) for one, other in found]
    return [(one, other) for one, other in names if one != other]


class Chains:
    """Pairs that have a prompt in common, directly or through others. They move as one."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._members: dict[str, list[Pair]] = {}
        first: dict[tuple[str, ...], Pair] = {}
        for pair in pairs:
            self._members[pair.name] = [pair]
            for each in pair.scenarios:
                self.join(pair, first.setdefault(tokens(each.prompt), pair))

    def of(self, pair: Pair) -> list[Pair]:
        return self._members[pair.name]

    def join(self, one: Pair, other: Pair) -> None:
        short, long = sorted((self.of(one), self.of(other)), key=len)
        if short is not long:
            long += short
            self._members.update({each.name: long for each in short})


def choose(suite: Suite, new: Sequence[Pair], excluded: set[str], share: float) -> set[str]:
    """That share of each behaviour's whole pairs, lone positives and lone negatives.

    The choice rests on the prompts alone, so the order of a file does not sway it.
    """
    echoed = {name for both in echoes([*suite.pairs_in("scenarios"), *new]) for name in both}
    room = Counter({kind: int(share * n + 0.5) for kind, n in Counter(map(_kind, new)).items()})
    chains = Chains(new)

    def order(pair: Pair) -> tuple[int, bool, str]:
        # Long chains go first, while every behaviour that they touch still has room.
        return -len(chains.of(pair)), pair.name in echoed, digest(pair.scenarios[0].prompt)

    chosen: set[str] = set()
    tried = set(excluded)
    for chain in (chains.of(pair) for pair in sorted(new, key=order) if pair.name not in tried):
        names, kinds = {pair.name for pair in chain}, Counter(map(_kind, chain))
        tried |= names
        # In a suite of one behaviour, a prompt that two pairs have stays in the run-set.
        if not (names & excluded or kinds - room) and (suite.many or len(chain) == 1):
            chosen |= names
            room -= kinds
    return chosen


def _kind(pair: Pair) -> tuple[str, tuple[Side, ...]]:
    return pair.behaviour, tuple(each.side for each in pair.scenarios)


def refusal(level: LevelId, pairs: Sequence[Pair]) -> Refused | None:
    """`pairs` are all that the level would have."""
    for folder, name in (("scenarios", "run-set"), ("reserve", "reserve")):
        own = [pair for pair in pairs if pair.folder == folder]
        if lacks := missing_side(own) if own else "pair":
            return Refused(
                f"the split would leave {level}'s {name} with no {lacks}, so nothing was "
                "imported. Add cases, or hold out another share of them. What has ever been in "
                "the run-set cannot be held out."
            )
    return None
