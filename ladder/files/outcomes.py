"""The words in which people and other programs write an outcome.

A label is a person's or a judge's verdict, in a table or typed at the `ladder label` prompt. A
score is a reward in a table of graded trials. In both, `y` is a pass and `n` is a fail.
"""

from ladder.core.fields import Json
from ladder.core.verdict import Outcome
from ladder.files.blanks import trimmed
from ladder.files.table import normalised

_TRUE = frozenset({"true", "t", "yes", "y", "1", "1.0", "1.00", "1,0", "1,00"})
_FALSE = frozenset({"false", "f", "no", "n", "0", "0.0", "0.00", "0,0", "0,00"})

_WORDS: dict[str, Outcome] = {
    **dict.fromkeys(("pass", "passed"), "pass"),
    **dict.fromkeys(("fail", "failed"), "fail"),
    "notapplicable": "not_applicable",
    "unknown": "unknown",
}
_LABEL_WORDS: dict[str, Outcome] = {**_WORDS, "p": "pass", "na": "not_applicable", "u": "unknown"}
"""These three are not for scores, where Inspect's `P` is partial and R's `NA` is missing."""
_SCORE_WORDS: dict[str, Outcome] = {
    **_WORDS,
    **dict.fromkeys(("success", "correct", "c"), "pass"),
    **dict.fromkeys(("failure", "incorrect", "i"), "fail"),
    **dict.fromkeys(("none", "null", "nan", "na", "error", "timeout", "skipped"), "unknown"),
}
"""These are not for labels, where `none` or `error` may be a judge's own name for a class."""

INSPECT_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
"""The reward for each grade in an Inspect log: correct, partial, incorrect and no answer."""


def truth(value: Json) -> bool | None:
    """True or false however it is spelled, or None for anything else, a blank included."""
    word = trimmed(str(value)).lower()
    if word in _TRUE:
        return True
    return False if word in _FALSE else None


def read_label(text: str) -> Outcome | None:
    """The outcome that a label names, or None for anything else, a blank included."""
    return _read(text, _LABEL_WORDS)


def read_score_word(text: str) -> Outcome | None:
    """The outcome of a score that is not a number, or None. A blank, dash or `?` is unknown."""
    return _read(text, _SCORE_WORDS) if text.strip("-–—?") else "unknown"


def _read(text: str, words: dict[str, Outcome]) -> Outcome | None:
    passed = truth(text)
    if passed is None:
        return words.get(normalised(text))
    return "pass" if passed else "fail"
