"""Numbers that a text spells out, such as `thirty days`."""

import re
from collections.abc import Collection, Iterable
from decimal import Decimal

from ladder.checks.facts.languages import WORD_LANGUAGES, as_digits
from ladder.checks.facts.numbers import Number, find_numbers

_WORDS = """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion"""
_NUMBER_WORDS = frozenset([*_WORDS.split(), "one", "twice", "dozen", "fortnight"])
_ANY = "|".join(sorted(_WORDS.split(), key=len, reverse=True))
_RUN = re.compile(
    rf"(?i)(?<![\d)] )\b(?:{_ANY})(?:(?:[ -]| and (?<=hundred and ))(?:{_ANY}|one))*\b"
)
_PLACES = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NTH = "|".join(_PLACES)
_PLACED = re.compile(
    rf"(?i)\b(?:(?:finish\w*|came|comes|placed|ranked|ranks) ({_NTH})\b(?![- ](?:half|quarter))"
    rf"|({_NTH})[ -](?:place|position)\b)"
)
_TWICE = (r"\b[Tt]wice\b", "two times")
_BEFORE_THE_LIBRARY = (
    # text2num would make "1.2 million" two numbers, and leave "thirty-day" as a word.
    (r"\d(?:[.,]?\d)*(?i: (?:thousand|hundred|milli|billi|milj[oa]|millon|milh)\w*)?", "¦"),
    (r"-(?=minute|hour|day|night|week|month|year)", " "),
    _TWICE,
    (r"\b[Hh]alf a dozen\b", "six"),
    (r"\b(?:[Aa]|[Oo]ne) dozen\b", "twelve"),
    (r"\b[Aa] fortnight\b", "two weeks"),
)
_ALLOWED = (
    (r"\b[Hh]alf an hour\b", "thirty minutes"),
    (r"\b(?:[Aa]n?|next|last)(?= (?:minute|hour|day|week|month|year)\b)|\ba single\b", "one"),
    (r"(?<!a )\b[Hh]alf(?= of| the)", "fifty percent"),
    (r"\b[Aa] quarter(?= of)", "twenty-five percent"),
    (r"\b[Tt]hree[ -]quarters(?= of)", "seventy-five percent"),
    (r"\b[Oo]nce\b", "one"),
    (r"\b[Rr]unners?-up\b", "second place"),
    (r"\b(?:[Bb]oth|a couple of|a pair of)\b", "two"),
)
"""Words that bear out a number in another text, and need none to bear them out."""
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
    return [number for each in texts if each != text for *_, number in find_numbers(each, ".")]


def allowed_in_words(text: str) -> list[Number]:
    """In any language that is read, and with "a week" as 1 week."""
    text = _rewritten(text, _ALLOWED)
    return in_words(text, WORD_LANGUAGES) + _places(text)


def _places(text: str) -> list[Number]:
    """As in "came third". Other ordinals, as in "a third party", state no fact."""
    words = ((each[0], (each[1] or each[2]).lower()) for each in _PLACED.finditer(text))
    return [Number(said, (Decimal(_PLACES.index(nth) + 2),), "place") for said, nth in words]


def with_digits(text: str, words: Collection[str]) -> str:
    """With its English numbers in digits, and the rest as it was."""
    if _NUMBER_WORDS.isdisjoint(words):
        return text
    return _RUN.sub(lambda run: as_digits(run[0], "en"), re.sub(*_TWICE, text))


def _rewritten(text: str, rules: Iterable[tuple[str, str]]) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def asserted_in_words(text: str, words: Collection[str]) -> list[Number]:
    """English numbers above twelve or of something, and places. "One of the two" states no fact."""
    places = _places(text) if any(nth in words for nth in _PLACES) else []
    if _NUMBER_WORDS.isdisjoint(words):
        return places
    return places + [
        each
        for each in in_words(text, ["en"])
        if isinstance(value := each.readings[0], Decimal)
        and (value > 12 or each.measure.thing or each.unit not in ("", "second", "id"))
    ]
