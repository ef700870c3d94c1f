"""Whether the two sides of pairs differ in the cue alone, judged from their words."""

from collections import Counter
from collections.abc import Sequence

from attrs import frozen

from ladder.core.suite import Side
from ladder.stats.similarity import terms

UNLIKE = 0.3
"""Below this likeness, a negative is another request and not a near miss."""
GIVE_AWAY_GAP = 0.6
GIVE_AWAY_TEXTS = 4


def likeness(positive: str, negative: str) -> float:
    """The share of the two texts' words that they have in common, from 0 to 1."""
    ours, theirs = Counter(terms(positive)), Counter(terms(negative))
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else 1.0


@frozen
class GiveAway:
    word: str
    side: Side
    count: int
    """The texts of that side that hold the word."""
    others: int
    """The texts of the other side that do."""


def give_aways(positives: Sequence[str], negatives: Sequence[str]) -> list[GiveAway]:
    """The words by which an agent could tell the side without understanding, commonest first."""
    if not positives or not negatives:
        return []
    found = _one_sided("positive", positives, negatives)
    found += _one_sided("negative", negatives, positives)
    return sorted(found, key=lambda each: (each.others - each.count, each.word))


def _one_sided(side: Side, ours: Sequence[str], theirs: Sequence[str]) -> list[GiveAway]:
    here = Counter(word for text in ours for word in set(terms(text)))
    there = Counter(word for text in theirs for word in set(terms(text)))
    found = []
    for word, count in here.items():
        gap = count / len(ours) - there[word] / len(theirs)
        # Among three or four texts, some small word often falls on one side by chance.
        if round(gap, 9) >= GIVE_AWAY_GAP and round(gap * len(ours), 9) >= GIVE_AWAY_TEXTS:
            found.append(GiveAway(word, side, count, there[word]))
    return found
