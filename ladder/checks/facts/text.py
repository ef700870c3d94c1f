"""The facts of one text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import chain, filterfalse, pairwise

from attrs import evolve, frozen

from ladder.checks.facts.dates import Date, take_dates
from ladder.checks.facts.languages import conventions, folded
from ladder.checks.facts.numbers import Number, Value, find_numbers, precision, size
from ladder.checks.facts.parties import Party, find_parties, marked_parties
from ladder.checks.facts.periods import Period, find_periods
from ladder.checks.facts.roles import Mention, Rivals, Roles, find_rivals, find_roles
from ladder.checks.facts.spelled import allowed_in_words, asserted_in_words, with_digits
from ladder.checks.facts.units import FAMILY

_WORD = re.compile(r"\w+")
_UNUSUAL = re.compile(r"[\xa0\u202f\u2009¼½¾]")
_MARKUP = re.compile(r"[*`\\\r\xad\u200b]")


@frozen(eq=False)
class Facts:
    """One text's facts. Each kind is found when it is first needed."""

    text: str
    undated: str
    taken: list[tuple[Date, ...]]
    """The dates that each `¦` in `undated` stands for."""
    decimal_mark: str | None

    @cached_property
    def dates(self) -> list[Date]:
        return list(dict.fromkeys(chain(*self.taken)))

    @cached_property
    def _placed_digits(self) -> list[tuple[int, int, Number]]:
        return find_numbers(self.undated, self.decimal_mark)

    @cached_property
    def digits(self) -> list[Number]:
        return list(dict.fromkeys(number for _, _, number in self._placed_digits))

    @cached_property
    def _placed_periods(self) -> list[tuple[int, int, Period]]:
        return list(find_periods(self.undated, self.words))

    @cached_property
    def periods(self) -> list[Period]:
        return list(dict.fromkeys(period for _, _, period in self._placed_periods))

    @cached_property
    def _in_digits(self) -> "Facts | None":
        """The same text with no numbers in words, if it has any."""
        text = with_digits(self.undated, self.words)
        return None if text == self.undated else evolve(self, undated=text)

    @cached_property
    def roles(self) -> Roles:
        text = self._in_digits or self
        return find_roles(text.undated, text._mentions())

    @cached_property
    def rivals(self) -> list[Rivals]:
        return find_rivals(self.roles)

    def _mentions(self) -> Iterator[tuple[int, int, Mention]]:
        for mark, dates in zip(re.finditer("¦", self.undated), self.taken, strict=True):
            for date in dates[:1]:
                yield *mark.span(), Mention(date.text, "date", date.readings[0][1:])
        for start, end, period in self._placed_periods:
            if not period.dated:
                yield start, end, Mention(period.text, period.kind, (period.kind, period.number))
        for start, end, number in self._placed_digits:
            if number.unit != "item":
                yield start, end, _mention(number)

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
        return _index(allowed_in_words(self.undated))

    @cached_property
    def quantities(self) -> list[Number]:
        """Those in digits, and those that its words allow."""
        found = chain(self.digits, *self.spelled.values())
        return [each for each in dict.fromkeys(found) if isinstance(each.readings[0], Decimal)]

    @cached_property
    def by_family(self) -> dict[str, dict[tuple[str, Decimal], list[Number]]]:
        """Its quantities in order of size: by what they measure, then by unit and precision."""
        found: dict[str, dict[tuple[str, Decimal], list[Number]]] = defaultdict(dict)
        for each in sorted(self.quantities, key=size):
            family = found[FAMILY.get(each.unit, each.unit)]
            family.setdefault((each.unit, precision(each)), []).append(each)
        return dict(found)

    @cached_property
    def ordinals(self) -> frozenset[int]:
        """The days that it names with no month, as in "on the 15th"."""
        return frozenset(map(int, re.findall(r"\b[Tt]he (\d\d?)(?:st|nd|rd|th)\b", self.undated)))

    @cached_property
    def rounds(self) -> bool:
        return any(each.rough for each in self.quantities)

    @cached_property
    def compounds(self) -> list[tuple[Number, Number]]:
        """Measures in two parts, such as "2 hours 30 minutes"."""
        text = self._in_digits or self
        return [
            (one, other)
            for (_, end, one), (start, _, other) in pairwise(text._placed_digits)
            if one.unit != other.unit
            and FAMILY.get(one.unit, "") == FAMILY.get(other.unit)
            and text.undated[end:start] in (" ", " and ")
        ]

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
    taken, undated = take_dates(plain, known.day_first)
    return Facts(plain, undated, taken, known.decimal_mark)


def _as_decimal(fraction: re.Match[str]) -> str:
    return f" {int(fraction[1] or 0) + unicodedata.numeric(fraction[2])}"


def _index(numbers: Iterable[Number]) -> dict[Value, list[Number]]:
    index: dict[Value, list[Number]] = {}
    for number in numbers:
        for value in number.readings:
            index.setdefault(value, []).append(number)
    return index


@lru_cache(maxsize=4096)
def _mention(number: Number) -> Mention:
    sort = "money" if number.money or (number.amount and not number.unit) else number.unit
    value = number.readings[0]
    return Mention(number.text, FAMILY.get(sort, sort), (value, number.unit * (sort in FAMILY)))
