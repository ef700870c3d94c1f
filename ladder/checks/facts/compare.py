"""What a reply invents and what it drops, against its source.

A fact is `doubtful` when the source can be read two ways and the reply has chosen one of them.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Literal, TypeAlias

from attrs import frozen

from ladder.checks.facts.dates import Date, Day, take_dates
from ladder.checks.facts.languages import WORD_LANGUAGES, conventions, folded
from ladder.checks.facts.numbers import Number, Value, find_numbers, in_words, large_in_words
from ladder.checks.facts.parties import Party, find_parties, marked_parties, name_words

Kind: TypeAlias = Literal["dates", "amounts", "numbers", "parties"]
Presence: TypeAlias = Literal["absent", "doubtful", "present"]
Finding: TypeAlias = tuple[str, Presence]
"""A fact as it is written, and whether the other text has it."""


@frozen
class Facts:
    """One text's facts. Each kind is found when it is first needed."""

    text: str
    dates: list[Date]
    undated: str
    decimal_mark: str | None

    @cached_property
    def digits(self) -> list[Number]:
        return find_numbers(self.undated, self.decimal_mark)

    @cached_property
    def stated(self) -> list[Number]:
        """The numbers that it asserts, which numbering does not."""
        return [each for each in self.digits if each.unit != "item"] + large_in_words(self.undated)

    @cached_property
    def by_value(self) -> dict[Value, list[Number]]:
        years = {day.year for date in self.dates for day in date.readings if day.year}
        parts = [part for number in self.digits for part in number.parts]
        return _index([*self.digits, *parts, *(Number("", (Decimal(y),), "date") for y in years)])

    @cached_property
    def spelled(self) -> dict[Value, list[Number]]:
        return _index(n for language in WORD_LANGUAGES for n in in_words(self.undated, language))

    @cached_property
    def parties(self) -> list[Party]:
        return find_parties(self.text)

    @cached_property
    def marked(self) -> list[Party]:
        return marked_parties(self.text)

    @cached_property
    def names(self) -> frozenset[str]:
        return name_words(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", folded(self.text)))


@lru_cache(maxsize=1024)
def facts(text: str, locale: str | None = None) -> Facts:
    """Cached, since every rep and both probes read the same source."""
    known = conventions(locale)
    plain = unicodedata.normalize("NFC", re.sub(r"[*`\\\r\xad\u200b]", "", text))
    if re.search(r"[\xa0\u202f\u2009]", plain):
        plain = re.sub(r"(?<!\d)[\xa0\u202f\u2009]|[\xa0\u202f\u2009](?!\d{3}\b)", " ", plain)
    if not plain.isascii():
        plain = re.sub(r"(\d{0,9}) ?([¼½¾])", _as_decimal, plain)
    dates, undated = take_dates(plain, known.day_first)
    return Facts(plain, dates, undated, known.decimal_mark)


def _as_decimal(fraction: re.Match[str]) -> str:
    return f" {int(fraction[1] or 0) + unicodedata.numeric(fraction[2])}"


def _index(numbers: Iterable[Number]) -> dict[Value, list[Number]]:
    index: dict[Value, list[Number]] = {}
    for number in dict.fromkeys(numbers):
        for value in number.readings:
            index.setdefault(value, []).append(number)
    return index


def _best(found: Iterable[Presence]) -> Presence:
    seen = set(found)
    return "present" if "present" in seen else "doubtful" if "doubtful" in seen else "absent"


def _agreement(source: Date | Number, reply: Date | Number) -> Presence:
    """Given that they share a reading."""
    return "doubtful" if source.ambiguous and source.readings != reply.readings else "present"


def invented(reply: Facts, source: Facts, kinds: Collection[Kind]) -> Iterator[Finding]:
    """Each fact of the reply, and whether the source has it."""
    if "dates" in kinds:
        for date in reply.dates:
            yield date.text, _date_given(date, source)
    for number in _chosen(reply, kinds):
        yield number.text, _number_in(number, source, of_source=False)
    if "parties" in kinds:
        for party in reply.marked:
            yield party.text, "present" if _party_given(party, source) else "absent"


def dropped(reply: Facts, source: Facts, kinds: Collection[Kind]) -> Iterator[Finding]:
    """Each fact of the source, and whether the reply has it."""
    if "dates" in kinds:
        for date in source.dates:
            keeping = (each for each in reply.dates if _covers(each, date))
            yield date.text, _best(_agreement(date, each) for each in keeping)
    for number in _chosen(source, kinds):
        yield number.text, _number_in(number, reply, of_source=True)
    if "parties" in kinds:
        for party in source.parties:
            yield party.text, "present" if _party_kept(party, source, reply) else "absent"


def _chosen(text: Facts, kinds: Collection[Kind]) -> list[Number]:
    if "numbers" in kinds:
        return text.stated
    return [number for number in text.stated if number.amount] if "amounts" in kinds else []


def _covers(found: Date, sought: Date) -> bool:
    """Whether they can be one date. 3 March 2026 covers March 2026, but not the reverse."""
    return any(_within(one, other) for one in sought.readings for other in found.readings)


def _within(sought: Day, found: Day) -> bool:
    # A year may go unsaid, as in "1 March to 30 June 2026".
    same_year = sought.year == found.year or None in (sought.year, found.year)
    return same_year and sought.month == found.month and sought.day in (None, found.day)


def _date_given(date: Date, source: Facts) -> Presence:
    year = date.readings[0].year
    if year and Decimal(year) not in source.by_value:
        return "absent"
    giving = (each for each in source.dates if _covers(each, date))
    return _best(_agreement(each, date) for each in giving)


def _number_in(number: Number, other: Facts, of_source: bool) -> Presence:
    def among(index: dict[Value, list[Number]]) -> Presence:
        same = [each for value in number.readings for each in index.get(value, ())]
        fitting = [each for each in same if _units_fit(number, each)]
        return _best(_agreement(*((number, e) if of_source else (e, number))) for e in fitting)

    found = among(other.by_value)
    if found != "absent":
        return found
    if number.parts and all(_number_in(p, other, of_source) == "present" for p in number.parts):
        return "present"
    return "present" if _as_fraction(number, other) else among(other.spelled)


def _units_fit(sought: Number, found: Number) -> bool:
    """A bare number may stand for any unit, as in a table. 30 days are not $30."""
    if found.unit in ("item", "date"):
        return not sought.unit and not sought.amount
    return sought.unit == found.unit or not sought.unit or not found.unit


def _as_fraction(number: Number, other: Facts) -> bool:
    """Whether one has 5% where the other has 0.05."""
    value = number.readings[0]
    if not isinstance(value, Decimal) or number.unit not in ("%", ""):
        return False
    twin, unit = (value / 100, "") if number.unit else (value * 100, "%")
    return min(value, twin) < 1 and any(e.unit == unit for e in other.by_value.get(twin, ()))


def _party_given(party: Party, source: Facts) -> bool:
    # A sentence's first word is capitalised too, so "Yesterday Acme Ltd" is the source's Acme.
    known = (set(each.words) <= set(party.words) for each in source.parties)
    return source.words.issuperset(party.words) or (party.company and any(known))


def _party_kept(party: Party, source: Facts, reply: Facts) -> bool:
    words = set(party.words)
    if words <= reply.names or not reply.names.isdisjoint(party.aliases):
        return True
    rivals = [set(each.words) for each in source.parties]
    # "Acme" does not tell Acme North from Acme South.
    shared = {word for rival in rivals if not (rival <= words or words <= rival) for word in rival}
    short = {party.words[0]} if party.company else {party.words[0], party.words[-1]}
    renamed = any(set(each.words) <= words and set(each.words) - shared for each in reply.marked)
    return renamed or not reply.names.isdisjoint(short - shared)
