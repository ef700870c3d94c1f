"""Whether a text has a number, with the same unit, rate and sign."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import chain, combinations, product

from attrs import evolve

from ladder.checks.facts import identifiers, signs
from ladder.checks.facts.numbers import Number, Value, precision, size
from ladder.checks.facts.presence import Presence, agreement, best, worst
from ladder.checks.facts.text import Facts
from ladder.checks.facts.units import FAMILY, converted
from ladder.checks.facts.words import THINGS, meaning

_ALIKE = ({"£", "pound"}, {"meter", "minute"}, {"ton", "tonne"})
"""Units that are written in one way."""
_OWN = """issues problems things points options questions parties clauses reasons steps changes
    requests complaints concerns ways choices actions topics dates amounts"""
_OWN_COUNTS = frozenset(map(meaning, _OWN.split()))
"""What a summary counts for itself, as in "She raised two issues"."""
_LIST = re.compile(r"((?:, (?:[\w']+ ){0,2}[\w']+){1,11}),? and ")
_CLAUSE = re.compile(r"[.,;!?]\s|\n| and |\Z")
_WHOLE = frozenset(["all", "everyone", "everybody", "full", "fully", "entire", "entirely", "whole"])
"""Words that may stand for 100%."""
_MOST_TERMS = 12
_ROUGHLY, _CONVERTED = Decimal("0.05"), Decimal("0.02")
"""How far a rounded figure may be from the true one, after "about" and in another unit."""


def given(number: Number, reply: Facts, source: Facts) -> Presence | None:
    """For a number of the reply. None if it is the reply's own, and no claim about the source."""
    found = _whole_in(number, reply, source, of_source=False)
    if found != "absent":
        return found
    value = number.readings[0]
    if not isinstance(value, Decimal):
        return None if _is_a_term(number, source) else found
    if not number.unit and value in reply.ordinals and any(day == value for _, day in source.days):
        return "present"
    if number.total and value in _sums(number.unit, source):
        return "unsure"
    if number.amount or number in reply.by_value.get(value, ()):
        return found
    if number.unit:
        # A "two-year lease" may well come from the dates, unless the source counts years itself.
        counts_them = any(each.unit == number.unit for each in source.quantities)
        dated = FAMILY.get(number.unit) == "duration" and len(source.dates + source.periods) > 1
        return None if dated and not counts_them else found
    thing = number.measure.thing
    if value > 12 or any(each.measure.thing == thing for each in source.quantities):
        return found
    if value == 1 or thing in _OWN_COUNTS or value in _list_lengths(source):
        return None
    return "unsure" if value <= len(_CLAUSE.findall(source.text)) else found


@lru_cache(maxsize=64)
def _list_lengths(source: Facts) -> set[int]:
    """What a reply could count: the source's dates, its amounts, or "Ana, Tom and Wen"."""
    days = [*source.dates, *(each for each in source.periods if each.stated and not each.dated)]
    lists = (each.count(",") + 2 for each in _LIST.findall(source.text))
    return {len(days), sum(each.amount for each in source.digits), *lists}


def kept(number: Number, reply: Facts, source: Facts) -> Presence:
    """For a number of the source."""
    return _whole_in(number, source, reply, of_source=True)


def _whole_in(number: Number, own: Facts, other: Facts, of_source: bool) -> Presence:
    """The 30 minutes of "2 hours 30 minutes" are in "2.5 hours", and the reverse."""
    found = _number_in(number, other, of_source)
    if found != "absent" or number.unit not in FAMILY:
        return found
    mine = (pair for pair in own.compounds if number.readings in (each.readings for each in pair))
    pairs = chain(
        product(map(_joined, mine), other.quantities),
        product([number], map(_joined, other.compounds)),
    )
    return best(_restated(pair if of_source else (pair[1], pair[0]) for pair in pairs))


def _joined(parts: tuple[Number, Number]) -> Number:
    large, small = (Decimal(each.readings[0]) for each in parts)
    return evolve(parts[1], readings=(converted(large, parts[0].unit, parts[1].unit) + small,))


def _is_a_term(name: Number, source: Facts) -> bool:
    """`2FA` and `B2B` are words, unless the source has others like them, as it may gates."""
    if name.readings == ("COVID19",):
        return "covid" in source.words
    if name.unit != "id" or sum(map(str.isdigit, name.text)) != 1 or "@" in name.text:
        return False
    like = identifiers.form(name.text)
    return all(each.unit != "id" or identifiers.form(each.text) != like for each in source.digits)


@lru_cache(maxsize=64)
def _sums(unit: str, source: Facts) -> set[Decimal]:
    alike = (each.readings[0] for each in source.digits if each.unit == unit)
    terms = [each for each in alike if isinstance(each, Decimal)]
    found = {sum(terms, Decimal())} if len(terms) > 2 else set()
    for one, other in combinations(terms[:_MOST_TERMS], 2):
        found |= {one + other, abs(one - other)}
    return found


def _number_in(number: Number, other: Facts, of_source: bool) -> Presence:
    found = _among(number, other.by_value, of_source)
    if found in ("present", "doubtful"):
        return found
    if number.unit == "id" and isinstance(number.readings[0], str):
        return "present" if _identifier_in(number, other) else "absent"
    if number.parts and all(_number_in(p, other, of_source) == "present" for p in number.parts):
        return "present"
    found = best([found, *(signs.agreement(number.sign, e.sign) for e in _twins(number, other))])
    if found != "present":
        found = best([found, _among(number, other.spelled, of_source)])
    restatable = number.unit in FAMILY or number.rough or (of_source and other.rounds)
    if found != "present" and restatable:
        alike = _near(number, other, of_source)
        pairs = ((number, each) if of_source else (each, number) for each in alike)
        found = best([found, *_restated(pairs)])
    if found == "absent" and number.unit == "%" and Decimal(100) in number.readings:
        return found if _WHOLE.isdisjoint(other.words) else "unsure"
    return found


def _near(number: Number, other: Facts, of_source: bool) -> Iterator[Number]:
    """The other text's quantities of its kind that are within the reply's rounding of it."""
    if not isinstance(value := number.readings[0], Decimal):
        return
    family = other.by_family.get(FAMILY.get(number.unit, number.unit), {})
    for (unit, theirs), ordered in family.items():
        before, after = (0, theirs) if of_source else (precision(number), 0)
        low, high = (converted(value + each, number.unit, unit) for each in (-before, before))
        start = bisect_left(ordered, low - after, key=size)
        yield from ordered[start : bisect_right(ordered, high + after, key=size)]


def _identifier_in(name: Number, other: Facts) -> bool:
    """`INV-500` is there as `inv 500`, and as "invoice 500". It is not there as `PO-500`."""
    if identifiers.is_written(name.text, other.text):
        return True
    if len(name.parts) != 1 or "@" in name.text:
        return False
    same_digits = other.by_value.get(name.parts[0].readings[0], ())
    return any(each.unit in ("", "id", "celsius", "fahrenheit") for each in same_digits)


def _among(number: Number, index: dict[Value, list[Number]], of_source: bool) -> Presence:
    return best(
        _alike(number, each) if of_source else _alike(each, number)
        for value in number.readings
        for each in index.get(value, ())
        if _units_fit(number, each)
    )


@lru_cache(maxsize=4096)
def _alike(source: Number, reply: Number) -> Presence:
    return worst(agreement(source, reply), _likeness(source, reply))


def _units_fit(sought: Number, found: Number) -> bool:
    """A bare number may stand for any unit, as in a table. 30 days are not $30, nor 30 seats."""
    if found.unit in ("item", "date", "part"):
        return sought.unit in ("", "id") and not sought.amount
    if sought.code and found.code:
        return sought.code == found.code
    if sought.unit and found.unit:
        return sought.unit == found.unit or {sought.unit, found.unit} in _ALIKE
    bare, other = (found, sought) if sought.unit else (sought, found)
    return not other.unit or bare.measure.thing not in THINGS


def _likeness(one: Number, other: Number) -> Presence:
    """By all but their values and units. What only one of them says is no difference."""
    here, there = one.measure, other.measure
    sign = signs.agreement(one.sign, other.sign)
    if _two_releases(one, other):
        return "absent" if "surely" in (one.version, other.version) else "unsure"
    if here == there:
        return sign
    if _differ(here.per_time, there.per_time) or _differ(here.days, there.days):
        return "absent"
    if _differ(here.per_thing, there.per_thing):
        known = all(each in THINGS or each in FAMILY for each in (here.per_thing, there.per_thing))
        return worst(sign, "absent" if known else "unsure")
    if _differ(here.thing, there.thing) and THINGS.issuperset((here.thing, there.thing)):
        return "absent"
    # "$10 a seat" and "$10 a month" may each be half of the truth.
    rates = {(bool(each.per_time), bool(each.per_thing)) for each in (here, there)}
    return worst(sign, "unsure") if rates == {(True, False), (False, True)} else sign


def _two_releases(one: Number, other: Number) -> bool:
    """3.10 and 3.1, though not 3.0 and 3."""
    if not (one.version or other.version) or one.unit or other.unit:
        return False
    here, there = (each.text.partition(".")[2] for each in (one, other))
    return here != there and here.rstrip("0") == there.rstrip("0") != ""


def _differ(one: str, other: str) -> bool:
    return bool(one and other) and one != other


def _twins(number: Number, other: Facts) -> list[Number]:
    """Where the other text has 5% for 0.05, or the reverse."""
    value = number.readings[0]
    if not isinstance(value, Decimal) or number.unit not in ("%", ""):
        return []
    twin, unit = (value / 100, "") if number.unit else (value * 100, "%")
    return [e for e in other.by_value.get(twin, ()) if e.unit == unit and min(value, twin) < 1]


def _restated(pairs: Iterable[tuple[Number, Number]]) -> Iterator[Presence]:
    """Where the reply has the source's figure in another unit, or rounds it and says so."""
    for source, reply in pairs:
        true, said = source.readings[0], reply.readings[0]
        if not (isinstance(true, Decimal) and isinstance(said, Decimal)):
            continue
        if source.unit != reply.unit:
            if FAMILY.get(source.unit, "") != FAMILY.get(reply.unit):
                continue
            if "business" in (source.measure.days, reply.measure.days):
                continue
            true = converted(true, source.unit, reply.unit)
        elif not (reply.rough or true == said) or not _units_fit(source, reply):
            continue
        if abs(true - said) > true * (_ROUGHLY if reply.rough else _CONVERTED):
            continue
        place = precision(reply)
        if (true / place).to_integral_value(ROUND_HALF_UP) * place == said:
            yield _likeness(source, reply)
