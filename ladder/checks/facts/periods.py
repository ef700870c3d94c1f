"""Weekdays, quarters, and months that are named with no day or year."""

import re
from calendar import monthrange, weekday
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Literal

from attrs import frozen

from ladder.checks.facts.dates import Day
from ladder.checks.facts.languages import WORD_LANGUAGES, folded, months


@frozen(cache_hash=True)
class Period:
    text: str
    kind: Literal["weekday", "quarter", "month"]
    number: int
    """Monday is 0. The first quarter and January are 1."""
    year: int | None = None
    stated: bool = True
    """Otherwise the text only allows it, as "weekdays" allows Monday."""
    dated: bool = False
    """It stands beside a date, which says as much."""

    def holds(self, day: Day) -> bool | None:
        """None if the date is too vague to tell."""
        if self.kind != "weekday":
            number = day.month if self.kind == "month" else (day.month + 2) // 3
            return number == self.number and (not self.year or day.year in (None, self.year))
        if not day.day or day.day > monthrange(day.year or 2000, day.month)[1]:
            return False
        return weekday(day.year, day.month, day.day) == self.number if day.year else None


_ORDINALS = ("first", "second", "third", "fourth")
_NTH = rf"(?:{'|'.join(_ORDINALS)}|1st|2nd|3rd|4th)"
_QUARTER = re.compile(
    rf"""(?ix)\b(?:(?P<before>20\d\d)[ -]?)?
    (?: (?:Q|quarter\ )(?P<q>[1-4]) | (?P<n>[1-4])Q
      | (?P<nth>{_NTH})(?:[ -](?:fiscal\ )?quarters?|(?=\ (?:and|to)\ (?:the\ )?{_NTH}\ quarter)) )
    (?:(?:\ of)?,?[ -]?(?:FY\ ?)?(?P<year>20\d\d)|(?:\ ?FY|\ ?['’]|(?<=Q))(?P<short>\d\d))?\b"""
)
_QUARTER_SIGN = re.compile(r"q(?:[1-4]|uarter|(?<=[1-4]q))")
_WHEN = re.compile(r"(?i)\b(?:in|by|until|till|since|from|through|to|end of|early|late|mid)[ -]\Z")
_THROUGH = re.compile(r"\.? ?(?:[-–]|to|through|until) ?([^\W\d_]+)")
_BESIDE_DATE = re.compile(r"¦[ ,]*\(?\0|\0\.?,? *(?:the +|\( *)?¦")
_NO_APPOINTMENT = ("happy ", "great ", "good ", "nice ", "black ", "cyber ")
_WORD = re.compile(r"[^\W\d_]{3,}")


@cache
def _weekdays() -> Mapping[str, int]:
    from babel.dates import get_day_names

    short = {folded(name): day for day, name in get_day_names("abbreviated", locale="en").items()}
    wide = {
        folded(name).partition("-")[0] + plural: day
        for language in WORD_LANGUAGES
        if language != "pt"  # Its weekdays are ordinals too.
        for day, name in get_day_names("wide", locale=language).items()
        for plural in ("", "s")
    }
    return {"tues": 1, "thur": 3, "thurs": 3, **short, **wide}


@cache
def _names() -> frozenset[str]:
    named = (name for name, month in months().items() if not month.needs_year)
    return frozenset([*_weekdays(), *named, "weekday", "weekdays", "weekend", "weekends"])


def find_periods(text: str, words: frozenset[str]) -> Iterator[tuple[int, int, Period]]:
    """Each with where it starts and ends. Dates must have been taken out of the text."""
    lower = folded(text)
    if _QUARTER_SIGN.search(lower):
        yield from ((*match.span(), _quarter(match)) for match in _QUARTER.finditer(text))
    named = words & _names()
    # Most months were part of a date, and are gone.
    if not any(name in lower for name in named):
        return
    for match in _WORD.finditer(text):
        if folded(match[0]) in named:
            before, after = text[max(0, match.start() - 12) : match.start()], match.end()
            for period in _named(before, match[0], text[after : after + 20]):
                yield *match.span(), period


def _quarter(match: re.Match[str]) -> Period:
    nth = (match["q"] or match["n"] or match["nth"]).lower()
    number = _ORDINALS.index(nth) + 1 if nth in _ORDINALS else int(nth[0])
    year = match["year"] or match["before"] or (match["short"] and "20" + match["short"])
    return Period(match[0], "quarter", number, int(year) if year else None)


def _named(before: str, word: str, after: str) -> Iterator[Period]:
    name = folded(word)
    if name.startswith("week"):
        days = range(5) if name.startswith("weekday") else range(5, 7)
        yield from (Period(word, "weekday", day, stated=False) for day in days)
    elif name not in _weekdays():
        # May, March and Jan are also verbs and people.
        in_full = word == "May" or (word.istitle() and len(word) > 3)
        stated = in_full and bool(_WHEN.search(before)) and not re.match(r" [A-Z]|['’]s", after)
        if stated or name != "may" or word.istitle():
            yield Period(word, "month", months()[name].number, stated=stated)
    elif len(name) > 5 or not word.islower():
        day, dated = _weekdays()[name], bool(_BESIDE_DATE.search(f"{before}\0{after}"))
        # "Sun Life" and "Sat down" name no day.
        stated = len(name) > 5 or not (name in ("sat", "sun") or re.match(r" [A-Z]", after))
        stated = stated and not before.lower().endswith(_NO_APPOINTMENT)
        yield Period(word, "weekday", day, stated=stated or dated, dated=dated)
        if (span := _THROUGH.match(after)) and (last := _weekdays().get(folded(span[1]))):
            between = () if "from" in before else range(day + 1, last)
            yield from (Period(word, "weekday", each, stated=False) for each in between)
