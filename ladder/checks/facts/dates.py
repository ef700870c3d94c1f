"""Dates in a text. One whose day and month could be swapped keeps both readings."""

import re
from functools import lru_cache
from typing import NamedTuple

from attrs import frozen

from ladder.checks.facts.languages import as_digits, folded, months
from ladder.checks.facts.words import FILLERS


class Day(NamedTuple):
    """A date, of which the year or the day may be left out."""

    year: int | None
    month: int
    day: int | None


@frozen(cache_hash=True)
class Date:
    text: str
    readings: tuple[Day, ...]

    @property
    def ambiguous(self) -> bool:
        return len(self.readings) > 1


_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"(?:1[89]|2[01])\d\d"
_NTH = r"(?:st|nd|rd|th|er|\.?[º°]|\.)?"
_NAME = r"[^\W\d_]{3,12}"
_GAP = r"[^\S\n]*+\n?[^\S\n]*+"
_JOIN = r"(?:\ ?[-–—&]\ ?|\ (?:to|and|or|until|through|bis|und|au|et|al|y)\ )"
_AND = r"(?:,?\ (?:and|or|&)\ (?:the\ )?)"
_FILLER = "|".join(sorted(FILLERS - {"m", "more", "other"}))
_NO_NOUN = rf"(?=\ ?(?:[^\w\ %:-]|$)|:\s|\ (?:{_FILLER})\b)"
"""What follows the last day of "May 3 and 7", and not a count, as in "May 3 and 7 users"."""
_START = r"(?=\d)(?<![\d$€£])(?<!\d[.,:/])"
_END = r"(?!\d|[.,/]\d{1,3}\b|\ ?%)"
# A date all in digits is no part of a number, so a comma beside it parts the cells of a CSV row.
_CELL_START = r"(?=\d)(?<![\d$€£])(?<!\d[.:/])"
_CELL_END = r"(?!\d|[./]\d{1,3}\b|\ ?%)"
_NO_TIME = r"(?:[T\ ](?:00:00:00|23:59:59)(?:\.\d+)?(?:[-+]\d\d:?\d\d)?|T)?"
"""What a timestamp is padded with when only its day is known."""
_IN_YEAR = rf"\.?,?{_GAP}(?:(?:of|del?)\ )?[-/]?(?P<year>{_YEAR}){_END}"

_YEAR_FIRST = re.compile(
    rf"""{_CELL_START}(?P<year>{_YEAR})
    (?: (?P<mark>[-/.‑–])(?P<month>{_MONTH})(?P=mark)(?P<day>{_DAY})(?!\d){_NO_TIME}
      | \ ?[年년]\ ?(?P<eastern_month>{_MONTH})\ ?[月월](?:\ ?(?P<eastern_day>{_DAY})\ ?[日일])?
    )""",
    re.VERBOSE,
)
_NUMERIC = re.compile(
    rf"""{_CELL_START}(?P<first>{_DAY})(?P<mark>[-/]|\.\ ?)(?P<second>{_DAY})(?P=mark)
    (?P<year>{_YEAR}|\d\d){_CELL_END}""",
    re.VERBOSE,
)
_DAY_FIRST = re.compile(
    rf"""{_START}
    (?P<since>(?:{_DAY}{_NTH},\ ){{1,9}}{_DAY}{_NTH}{_AND}|{_DAY}{_NTH}{_JOIN})?
    (?P<day>{_DAY}){_NTH}{_GAP}[-/]?
    (?:day\s)?(?:(?:of|de)\s)?(?P<name>{_NAME})(?![^\W\d])
    (?:{_IN_YEAR}|(?:[-/]|\ ['’])(?P<short>\d\d){_END})?""",
    re.VERBOSE | re.IGNORECASE,
)
_MONTH_FIRST = re.compile(
    rf"""\b(?P<the>(?<=the\ ))?(?P<name>{_NAME})\.?\s
    (?:the\ )?(?P<day>{_DAY})(?:st|nd|rd|th)?\b{_END}
    (?P<until>(?:(?:,\ {_DAY}(?:st|nd|rd|th)?){{0,9}}{_AND}|{_JOIN}){_DAY}
      (?:st|nd|rd|th|{_END}(?:(?=,?\ {_YEAR})|(?(the)|{_NO_NOUN}))))?(?:{_IN_YEAR})?""",
    re.VERBOSE | re.IGNORECASE,
)
_MONTH_ALONE = re.compile(rf"\b(?P<name>{_NAME}){_IN_YEAR}", re.IGNORECASE)
_YEAR_MONTH = re.compile(rf"(?=\d)(?<![\w/-])(?P<year>{_YEAR})-(?P<month>0[1-9]|1[0-2])(?![\w/-])")
_MONTH_YEAR = re.compile(rf"(?=\d)(?<![\w/.-])(?P<month>0[1-9]|1[0-2])/(?P<year>{_YEAR})(?![\w/-])")
_TWO_YEARS = re.compile(r"(?<!\d)(19|20)(\d\d)[-–/](\d\d)(?![\d/-])")
_ORDINAL = re.compile(
    r"(?i)\b(?:(?:twenty|thirty)[- ])?[a-z]+(?:st|nd|rd|th)(?= (?:day )?of (\w+))"
)
# Quick signs that a slower pattern is worth trying.
_ALL_DIGITS = re.compile(r"\d(?:[-/‑–]\d|\. ?\d\d?\.| ?[年년])")
_AFTER_OF = re.compile(r" of (\w+)")
_WORD_BEFORE_DIGIT = re.compile(r"\d(?: eht| fo| l?ed)?[\s/-]+,?\.?([^\W\d_]{3,12})")
"""Searches the reversed text, which is faster: there are far fewer digits than words to try."""


def take_dates(text: str, day_first: bool | None = None) -> tuple[list[tuple[Date, ...]], str]:
    """The text with a `¦` in place of its dates, and the dates that each `¦` stands for."""
    found: list[tuple[Date, ...]] = [()] * text.count("¦")

    def take(pattern: re.Pattern[str], text: str) -> str:
        kept, position, start, mark = [], 0, 0, 0
        while match := pattern.search(text, start):
            dates = _read(pattern, match[0], match.groups(), day_first)
            start = match.end() if dates else match.start() + 1
            if dates:
                kept.append(text[position : match.start()])
                mark += kept[-1].count("¦")
                found.insert(mark, dates)
                position, mark = match.end(), mark + 1
        return " ¦ ".join([*kept, text[position:]])

    if _ALL_DIGITS.search(text):
        text = take(_YEAR_FIRST, text)
        day_first = _order_shown(text) if day_first is None else day_first
        text = _TWO_YEARS.sub(_both_years, take(_NUMERIC, text))
        text = take(_MONTH_YEAR, take(_YEAR_MONTH, text))
    if any(folded(word) in months() for word in _AFTER_OF.findall(text)):
        text = _ORDINAL.sub(_ordinal_in_digits, text)
    text = take(_DAY_FIRST, text)
    if any(folded(word[::-1]) in months() for word in _WORD_BEFORE_DIGIT.findall(text[::-1])):
        text = take(_MONTH_ALONE, take(_MONTH_FIRST, text))
    return found, text


def _both_years(match: re.Match[str]) -> str:
    """2025-26 is two years, where 2025-06 is a month."""
    century, first, second = match.groups()
    return f"{century}{first}-{century}{second}" if int(second) == int(first) + 1 else match[0]


def _ordinal_in_digits(match: re.Match[str]) -> str:
    return as_digits(match[0], "en") if folded(match[1]) in months() else match[0]


def _order_shown(text: str) -> bool | None:
    """Whether the day comes first, if dates such as 25/03/2026 all show the same order."""
    pairs = [(int(match["first"]), int(match["second"])) for match in _NUMERIC.finditer(text)]
    orders = {first > 12 for first, second in pairs if (first > 12) != (second > 12)}
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=4096)
def _read(
    pattern: re.Pattern[str], written: str, groups: tuple[str, ...], day_first: bool | None
) -> tuple[Date, ...]:
    parts = dict(zip(pattern.groupindex, groups, strict=True))
    digits = parts["year"] or parts.get("short")
    year = _full_year(digits) if digits else None
    text = " ".join(written.split()).rstrip("T")
    if pattern is _NUMERIC:
        readings = _numeric(parts, written, year, day_first)
        return (Date(text, readings),) if readings else ()
    if "month" in parts:
        day = parts.get("day") or parts.get("eastern_day")
        month = int(parts["month"] or parts["eastern_month"])
        return (Date(text, (Day(year, month, int(day) if day else None),)),)
    named = _month(parts["name"], year)
    if not named:
        return ()
    days = re.findall(r"\d+", " ".join(parts.get(key) or "" for key in ("since", "day", "until")))
    if len(days) > 2:
        return tuple(Date(f"{day} {parts['name']}", (Day(year, named, int(day)),)) for day in days)
    read = [Day(year, named, int(day)) for day in days] or [Day(year, named, None)]
    return tuple(Date(text, (day,)) for day in read)


def _full_year(written: str) -> int:
    year = int(written)
    return year if len(written) == 4 else year + (2000 if year < 69 else 1900)


def _month(name: str, year: int | None) -> int | None:
    month = months().get(folded(name))
    # "Clause 3 may be ended" holds no date.
    if month is None or (year is None and (month.needs_year or name in ("may", "MAY", "mar"))):
        return None
    return month.number


def _numeric(
    parts: dict[str, str], written: str, year: int | None, day_first: bool | None
) -> tuple[Day, ...]:
    first, second = int(parts["first"]), int(parts["second"])
    dotted = parts["mark"].startswith(".")
    # Clause 4.2.10 is no date, though 04.02.10 is.
    if parts["mark"] != "/" and len(parts["year"]) == 2 and len(written) != len("04.02.10"):
        return ()
    both = dict.fromkeys([Day(year, second, first), Day(year, first, second)])
    readings = tuple(day for day in both if day.month <= 12)
    if len(readings) < 2 or (day_first is None and not dotted):
        return readings
    return readings[1:] if day_first is False else readings[:1]
