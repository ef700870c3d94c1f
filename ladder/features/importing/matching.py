"""Make pairs of cases that came without them, but only of those that are really close."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ladder.core.suite import SIDES
from ladder.features.importing.cases import EvalCase
from ladder.stats.pair_likeness import likeness
from ladder.stats.similarity import terms

CLOSE = 0.6
"""The least likeness of two prompts that are matched."""
_COMMON = 200
"""A word in more negatives than this points to none of them, and looking them up is slow."""
_CANDIDATES = 5


def match(cases: Sequence[EvalCase]) -> list[tuple[EvalCase, ...]]:
    """Every case once: as a positive with a negative of its behaviour, or alone."""
    own: dict[str, list[EvalCase]] = defaultdict(list)
    for case in cases:
        own[case.behaviour].append(case)
    return [group for each in own.values() for group in _match(each)]


def _match(cases: Sequence[EvalCase]) -> list[tuple[EvalCase, ...]]:
    """Declared pairs come first."""
    partners: dict[int, int] = {}
    for positive, negative in (*_declared(cases), *_closest(cases)):
        if positive not in partners and negative not in partners:
            partners |= {positive: negative, negative: positive}
    groups: list[tuple[EvalCase, ...]] = []
    for index, case in enumerate(cases):
        if index not in partners:
            groups.append((case,))
        elif case.side == "positive":
            groups.append((case, cases[partners[index]]))
    return groups


def _fit(positive: EvalCase, negative: EvalCase) -> bool:
    """A pair has one folder, one fixture and one trigger, which is the positive's."""
    covered = set(positive.skills) <= set(negative.skills) and bool(positive.skills)
    together = (positive.held_out, positive.fixture) == (negative.held_out, negative.fixture)
    together &= positive.waits == negative.waits
    return together and (covered or positive.skills == negative.skills)


def _declared(cases: Sequence[EvalCase]) -> Iterator[tuple[int, int]]:
    members: dict[str, list[int]] = defaultdict(list)
    for index, case in enumerate(cases):
        if case.pair:
            members[case.pair].append(index)
    for indexes in members.values():
        positives, negatives = ([i for i in indexes if cases[i].side == side] for side in SIDES)
        for positive, negative in zip(positives, negatives, strict=False):
            if _fit(cases[positive], cases[negative]):
                yield positive, negative


def _closest(cases: Sequence[EvalCase]) -> list[tuple[int, int]]:
    """Each positive and negative that are close, the closest first."""
    words = [set(terms(case.prompt)) for case in cases]
    negatives: dict[str, list[int]] = defaultdict(list)
    for index, case in enumerate(cases):
        # A sibling's prompt is paired after the split, or it would chain the behaviours together.
        for word in words[index] if case.side == "negative" and not case.belongs_to else ():
            negatives[word].append(index)
    found = []
    for index, case in enumerate(cases):
        if case.side == "negative":
            continue
        holders = (negatives[word] for word in words[index] if len(negatives[word]) <= _COMMON)
        shared = Counter(other for each in holders for other in each)
        fitting = [other for other in shared if _fit(case, cases[other])]
        fitting.sort(key=lambda o: (-shared[o] / (len(words[index]) + len(words[o])), o))
        for other in fitting[:_CANDIDATES]:
            if (share := likeness(case.prompt, cases[other].prompt)) >= CLOSE:
                found.append((-share, index, other))
    return [(positive, negative) for _, positive, negative in sorted(found)]
