"""What a reply invents and what it drops, against its source.

A fact is `doubtful` when the source can be read two ways and the reply has chosen one of them. It
is `unsigned` when only one text gives it a minus, and the other's words may or may not mean one.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import chain, filterfalse
from typing import Literal, TypeAlias, get_args

from attrs import frozen

from ladder.checks.facts import signs
from ladder.checks.facts.dates import Date, take_dates
from ladder.checks.facts.languages import WORD_LANGUAGES, conventions, folded
from ladder.checks.facts.numbers import Number, Value, find_numbers
from ladder.checks.facts.parties import Party, find_parties, marked_parties
from ladder.checks.facts.spelled import asserted_in_words, in_words

Kind: TypeAlias = Literal["dates", "amounts", "numbers", "parties"]
Presence: TypeAlias = Literal["absent", "unsigned", "doubtful", "present"]
Finding: TypeAlias = tuple[str, Presence]
"""A fact as it is written, and whether the other text has it."""
_RANK = get_args(Presence).index
_WORD = re.compile(r"\w+")
_UNUSUAL = re.compile(r"[\xa0\u202f\u2009¼½¾]")
_MARKUP = re.compile(r"[*`\\\r\xad\u200b]")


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
        """The numbers that the text asserts. The numbering of a list is left out."""
        numbers = [*self.digits, *asserted_in_words(self.undated, self.words)]
        return [each for each in numbers if each.unit != "item"]

    @cached_property
    def by_value(self) -> dict[Value, list[Number]]:
        years = {day.year for date in self.dates for day in date.readings if day.year}
        parts = [part for number in self.digits for part in number.parts]
        return _index([*self.digits, *parts, *(Number("", (Decimal(y),), "date") for y in years)])

    @cached_property
    def spelled(self) -> dict[Value, list[Number]]:
        return _index(in_words(self.undated, WORD_LANGUAGES))

    @cached_property
    def parties(self) -> list[Party]:
        return find_parties(self.text)

    @cached_property
    def marked(self) -> list[Party]:
        return marked_parties(self.text)

    @cached_property
    def _written(self) -> list[str]:
        return _WORD.findall(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(folded(" ".join(self._written)).split())

    @cached_property
    def names(self) -> frozenset[str]:
        """The words that could be part of a name. In a text with no capitals, any could."""
        capitalised = " ".join(filterfalse(str.islower, self._written))
        return self.words if self.text.islower() else frozenset(folded(capitalised).split())

    @cached_property
    def days(self) -> dict[tuple[int, int | None], list[tuple[int | None, Date]]]:
        """Each year and date by its month and day. 3 March also stands under March alone."""
        index = defaultdict(list)
        for date in self.dates:
            for year, month, day in date.readings:
                for key in {(month, day), (month, None)}:
                    index[key].append((year, date))
        return dict(index)


@lru_cache(maxsize=64)
def facts(text: str, locale: str | None = None) -> Facts:
    """Cached, since every rep and both probes read the same source."""
    known = conventions(locale)
    plain = unicodedata.normalize("NFC", _MARKUP.sub("", text))
    if "_" in plain:
        plain = re.sub(r"\b_+|_+\b", "", plain)
    if _UNUSUAL.search(plain):
        plain = re.sub(r"(?<!\d)[\xa0\u202f\u2009]|[\xa0\u202f\u2009](?!\d{3}\b)", " ", plain)
        plain = re.sub(r"(\d{0,9}) ?([¼½¾])", _as_decimal, plain)
    dates, undated = take_dates(plain, known.day_first)
    return Facts(plain, dates, undated, known.decimal_mark)


def _as_decimal(fraction: re.Match[str]) -> str:
    return f" {int(fraction[1] or 0) + unicodedata.numeric(fraction[2])}"


def _index(numbers: Iterable[Number]) -> dict[Value, list[Number]]:
    index: dict[Value, list[Number]] = {}
    for number in numbers:
        for value in number.readings:
            index.setdefault(value, []).append(number)
    return index


def _best(found: Iterable[Presence]) -> Presence:
    best: Presence = "absent"
    for each in found:
        if each == "present":
            return each
        best = max(best, each, key=_RANK)
    return best


def _agreement(source: Date | Number, reply: Date | Number) -> Presence:
    """For two facts that share a reading: `doubtful` if the source could also mean another."""
    return "doubtful" if source.ambiguous and source.readings != reply.readings else "present"


def invented(reply: Facts, source: Facts, kinds: Collection[Kind]) -> Iterator[Finding]:
    """Each fact of the reply, and whether the source has it."""
    if "dates" in kinds:
        for date in reply.dates:
            yield date.text, _date_given(date, source)
    for number in _chosen(reply, kinds):
        if number in reply.digits or not _worked_out(number, source):
            yield number.text, _number_in(number, source, of_source=False)
    if "parties" in kinds:
        for party in reply.marked:
            yield party.text, "present" if _party_given(party, source) else "absent"


def dropped(reply: Facts, source: Facts, kinds: Collection[Kind]) -> Iterator[Finding]:
    """Each fact of the source, and whether the reply has it."""
    if "dates" in kinds:
        for date in source.dates:
            yield date.text, _date_in(date, reply, of_source=True)
    for number in _chosen(source, kinds):
        yield number.text, _number_in(number, reply, of_source=True)
    if "parties" in kinds:
        for party in source.parties:
            yield party.text, "present" if _party_kept(party, source, reply) else "absent"


def _worked_out(spelled: Number, source: Facts) -> bool:
    """A "two-year lease" may well come from the dates, unless the source counts years itself."""
    if spelled.amount or not spelled.unit:
        return False
    counted = chain(source.digits, *source.spelled.values())
    return all(each.unit != spelled.unit for each in counted)


def _chosen(text: Facts, kinds: Collection[Kind]) -> list[Number]:
    if "numbers" in kinds:
        return text.stated
    return [number for number in text.stated if number.amount] if "amounts" in kinds else []


def _date_in(date: Date, other: Facts, of_source: bool) -> Presence:
    # A year may go unsaid, as in "1 March to 30 June 2026".
    return _best(
        _agreement(date, each) if of_source else _agreement(each, date)
        for sought in date.readings
        for year, each in other.days.get((sought.month, sought.day), ())
        if year == sought.year or None in (year, sought.year)
    )


def _date_given(date: Date, source: Facts) -> Presence:
    year = date.readings[0].year
    known = not year or Decimal(year) in source.by_value
    return _date_in(date, source, of_source=False) if known else "absent"


def _number_in(number: Number, other: Facts, of_source: bool) -> Presence:
    found = _number_among(number, other.by_value, of_source)
    if found in ("present", "doubtful"):
        return found
    if number.parts and all(_number_in(p, other, of_source) == "present" for p in number.parts):
        return "present"
    found = _best([found, *(signs.agreement(number.sign, e.sign) for e in _twins(number, other))])
    if found == "present":
        return found
    return _best([found, _number_among(number, other.spelled, of_source)])


def _number_among(number: Number, index: dict[Value, list[Number]], of_source: bool) -> Presence:
    return _best(
        min(
            _agreement(number, each) if of_source else _agreement(each, number),
            signs.agreement(number.sign, each.sign),
            key=_RANK,
        )
        for value in number.readings
        for each in index.get(value, ())
        if _units_fit(number, each)
    )


def _units_fit(sought: Number, found: Number) -> bool:
    """A bare number may stand for any unit, as in a table. 30 days are not $30."""
    if found.unit in ("item", "date"):
        return not sought.unit and not sought.amount
    if sought.code and found.code:
        return sought.code == found.code
    return sought.unit == found.unit or not sought.unit or not found.unit


def _twins(number: Number, other: Facts) -> list[Number]:
    """Where the other text has 5% for 0.05, or the reverse."""
    value = number.readings[0]
    if not isinstance(value, Decimal) or number.unit not in ("%", ""):
        return []
    twin, unit = (value / 100, "") if number.unit else (value * 100, "%")
    return [e for e in other.by_value.get(twin, ()) if e.unit == unit and min(value, twin) < 1]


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
