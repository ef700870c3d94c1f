"""The interval of Cohen's kappa, which is (agreement - chance) / (1 - chance).

It is Wilson's 95% interval for the agreement, put on kappa's scale. Unlike the usual normal
interval it keeps its width when a judge is right every time.
"""

import math
from collections import Counter
from collections.abc import Iterable

_Z = 1.959964


def chance_agreement(labels: Iterable[object], verdicts: Iterable[object]) -> float:
    """How often the two would agree if they were dealt out at random."""
    ours, theirs = Counter(labels), Counter(verdicts)
    return sum(ours[each] * theirs[each] for each in ours) / (ours.total() * theirs.total())


def interval(agreement: float, chance: float, cases: int) -> tuple[float, float]:
    pull = _Z**2 / cases
    middle = (agreement + pull / 2) / (1 + pull)
    half = math.sqrt(pull * agreement * (1 - agreement) + pull**2 / 4) / (1 + pull)
    low, high = ((end - chance) / (1 - chance) for end in (middle - half, middle + half))
    return max(low, -1.0), min(round(high, 12), 1.0)


def cases_needed(agreement: float, chance: float, threshold: float) -> int | None:
    """With how many cases like these the lower end reaches the threshold. None if it never does."""
    least = chance + threshold * (1 - chance)
    if agreement - least < 1e-9:
        return None
    return math.ceil(_Z**2 * least * (1 - least) / (agreement - least) ** 2)
