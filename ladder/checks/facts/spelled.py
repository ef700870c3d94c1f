"""Numbers that a text spells out, such as `thirty days`."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

from ladder.checks.facts.languages import as_digits
from ladder.checks.facts.numbers import Number, find_numbers

_WORDS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion"""
_NUMBER_WORDS = frozenset(_WORDS.split())
_BEFORE_THE_LIBRARY = (
    # text2num would make "1.2 million" two numbers, and leave "thirty-day" as a word.
    (r"\d(?:[.,]?\d)*(?i: (?:thousand|hundred|milli|billi|milj[oa]|millon|milh)\w*)?", "¦"),
    (r"-(?=hour|day|week|month|year)", " "),
)
_AFTER_IT = (
    (r"\b(?:noon|midday)\b", "12:00"),
    (r" and a half\b", ".5"),
    (r"\b[Hh]alf an? (?=1000000|per)", "0.5 "),
    (r"(\.\d+) 1000000\b", r"\1 million"),
    (r"(\.\d+) 1000000000\b", r"\1 billion"),
)


def in_words(text: str, languages: Iterable[str]) -> list[Number]:
    text = _rewritten(text, _BEFORE_THE_LIBRARY)
    readings = dict.fromkeys(as_digits(text, language) for language in languages)
    texts = (_rewritten(each, _AFTER_IT) for each in readings)
    return [number for each in texts if each != text for number in find_numbers(each, ".")]


def _rewritten(text: str, rules: Iterable[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def asserted_in_words(text: str, words: Collection[str]) -> list[Number]:
    """English numbers above twelve or with a unit. "One of the two parties" states no fact."""
    if _NUMBER_WORDS.isdisjoint(words):
        return []
    return [
        each
        for each in in_words(text, ["en"])
        if isinstance(value := each.readings[0], Decimal) and value > (1 if each.unit else 12)
    ]
