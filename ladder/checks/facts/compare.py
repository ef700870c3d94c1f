"""What a reply invents and what it drops, against its source."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Literal, TypeAlias

from ladder.checks.facts import quantities
from ladder.checks.facts.dates import Date, Day
from ladder.checks.facts.numbers import Number
from ladder.checks.facts.parties import Party
from ladder.checks.facts.periods import Period
from ladder.checks.facts.presence import Presence, agreement, best
from ladder.checks.facts.text import Facts

Kind: TypeAlias = Literal["dates", "amounts", "numbers", "identifiers", "parties"]
Finding: TypeAlias = tuple[str, Presence]
"""A fact as it is written, and whether the other text has it."""
_KIND_OF_SORT = {"money": "amounts", "%": "amounts", "id": "identifiers"} | dict.fromkeys(
    ("date", "weekday", "quarter", "month"), "dates"
)
_RELATIVE = re.compile(
    r"(?i)\b(?:today|tonight|tomorrow|yesterday|(?:next|last|this) (?:month|quarter))\b"
)


def invented(reply: Facts, source: Facts, kinds: Collection[Kind]) -> Iterator[Finding]:
    """Each fact of the reply, and whether the source has it."""
    if "dates" in kinds:
        for date in reply.dates:
            yield date.text, _date_given(date, source)
        for period in reply.periods:
            if period.stated:
                yield period.text, _period_given(period, source)
    for number in _chosen(reply, kinds):
        if presence := quantities.given(number, reply, source):
            yield number.shown, presence
    if "parties" in kinds:
        for party in reply.marked:
            yield party.text, "present" if _party_given(party, source) else "absent"
    yield from _misplaced(reply, source, kinds)


def dropped(reply: Facts, source: Facts, kinds: Collection[Kind]) -> Iterator[Finding]:
    """Each fact of the source, and whether the reply has it."""
    if "dates" in kinds:
        for date in source.dates:
            yield date.text, _date_in(date, reply, of_source=True)
        for period in source.periods:
            if period.stated and not period.dated:
                yield period.text, _period_in(period, reply)
    for number in _chosen(source, kinds):
        yield number.shown, quantities.kept(number, reply, source)
    if "parties" in kinds:
        for party in source.parties:
            yield party.text, "present" if _party_kept(party, source, reply) else "absent"
    yield from _misplaced(reply, source, kinds)


def _wanted(kind: str, kinds: Collection[Kind]) -> bool:
    """Amounts and identifiers are numbers too."""
    return kind in kinds or (kind != "dates" and "numbers" in kinds)


def _chosen(text: Facts, kinds: Collection[Kind]) -> list[Number]:
    if "numbers" in kinds:
        return text.stated
    amounts, names = "amounts" in kinds, "identifiers" in kinds
    stated = text.stated if amounts or names else ()
    return [each for each in stated if (amounts and each.amount) or (names and each.unit == "id")]


def _misplaced(reply: Facts, source: Facts, kinds: Collection[Kind]) -> Iterator[Finding]:
    for kind, finding in _all_misplaced(reply, source):
        if _wanted(kind, kinds):
            yield finding


@lru_cache(maxsize=8)
def _all_misplaced(reply: Facts, source: Facts) -> list[tuple[str, Finding]]:
    """Cached, since both probes ask."""
    return [
        (_KIND_OF_SORT.get(rivals.sort, ""), finding)
        for rivals in source.rivals
        # Bare numbers are money only if one of the texts has money.
        if rivals.sort in reply.roles or rivals.sort in source.roles
        for finding in rivals.misplaced(reply.roles)
    ]


def _date_in(date: Date, other: Facts, of_source: bool) -> Presence:
    # A year may go unsaid, as in "1 March to 30 June 2026".
    return best(
        agreement(date, each) if of_source else agreement(each, date)
        for sought in date.readings
        for year, each in other.days.get((sought.month, sought.day), ())
        if year == sought.year or None in (year, sought.year)
    )


def _date_given(date: Date, source: Facts) -> Presence:
    year = date.readings[0].year
    known = not year or Decimal(year) in source.by_value
    if not known:
        return "absent"
    found, day = _date_in(date, source, of_source=False), date.readings[0]
    pieced = found == "absent" and day.day in source.ordinals and (day.month, None) in source.days
    return "present" if pieced else found


def _period_in(period: Period, other: Facts) -> Presence:
    """By its name, or by a date that falls in it."""
    named = [each for each in other.periods if each.kind == period.kind]
    for each in named:
        if each.number == period.number and len({each.year, period.year} - {None}) < 2:
            return "present"
    held = {period.holds(day) for date in other.dates for day in date.readings}
    if period.kind == "quarter":
        months = (each.number for each in other.periods if each.kind == "month")
        held |= {period.holds(Day(None, month, None)) for month in months}
    # A text that names other quarters or weekdays has not left this one to its dates.
    if any(each.stated and not each.dated for each in named):
        return "unsure" if True in held else "absent"
    return "present" if True in held else "unsure" if None in held and not named else "absent"


def _period_given(period: Period, source: Facts) -> Presence:
    found = _period_in(period, source)
    quartered = period.kind == "month" and any(
        each.kind == "quarter" and each.holds(Day(None, period.number, None))
        for each in source.periods
    )
    return best([found, "unsure"]) if quartered or _RELATIVE.search(source.text) else found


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
