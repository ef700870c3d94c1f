"""The four outcomes as people and other programs write them in a table."""

from ladder.core.verdict import Outcome
from ladder.files.table import normalised, truth

_WORDS: dict[Outcome, tuple[str, ...]] = {
    "pass": ("pass", "passed", "p"),
    "fail": ("fail", "failed"),
    "not_applicable": ("notapplicable", "na"),
    "unknown": ("unknown", "u"),
}


def read_outcome(cell: str) -> Outcome | None:
    """None for anything else, a blank included."""
    for outcome, words in _WORDS.items():
        if normalised(cell) in words:
            return outcome
    passed = truth(cell)
    return None if passed is None else "pass" if passed else "fail"
