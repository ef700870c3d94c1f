"""What a number measures or counts, and what it is a rate of: `5 kg`, `3 seats`, `$10 a month`.

The names of units are the CLDR's, by Babel, and Pint converts between them.
"""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import cache, lru_cache
from typing import Any

from attrs import frozen

from ladder.checks.facts.words import FILLERS, THINGS, meaning

_FAMILIES = {
    "duration": "millisecond second minute hour day week month year",
    "length": "millimeter centimeter meter kilometer inch foot yard mile",
    "area": "square-meter square-kilometer square-foot acre hectare",
    "volume": "milliliter liter cubic-meter fluid-ounce gallon teaspoon tablespoon",
    "mass": "microgram milligram gram kilogram tonne ounce pound ton",
    "digital": "kilobyte megabyte gigabyte terabyte megabit gigabit",
    "speed": "kilometer-per-hour mile-per-hour knot",
    "temperature": "celsius fahrenheit",
    "energy": "kilowatt-hour kilocalorie",
    "power": "watt kilowatt megawatt gigawatt",
}
_IN_CLDR = {unit: family for family, units in _FAMILIES.items() for unit in units.split()}
_ENERGY = {"wh": "watt-hour", "mwh": "megawatt-hour", "gwh": "gigawatt-hour", "therm": "therm"}
FAMILY = _IN_CLDR | dict.fromkeys(_ENERGY.values(), "energy")
_INFORMAL = {
    **_ENERGY,
    **{unit.replace("-", " "): unit for unit in _ENERGY.values()},
    **{"mcg": "microgram", "kilo": "kilogram", "kph": "kilometer-per-hour", "h": "hour"},
    **{"sqft": "square-foot", "sqm": "square-meter", "sq m": "square-meter", "mo": "month"},
    **{"celsius": "celsius", "fahrenheit": "fahrenheit", "annum": "year"},
}
_PERIODS = {
    **{"hourly": "hour", "daily": "day", "nightly": "day", "night": "day", "weekly": "week"},
    **{"fortnightly": "fortnight", "fortnight": "fortnight", "monthly": "month", "pcm": "month"},
    **{"quarterly": "quarter", "quarter": "quarter", "yearly": "year", "annually": "year"},
    **{"annual": "year", "p.a": "year", "one-time": "once", "one-off": "once"},
    **{"day": "day", "semester": "term", "term": "term"},
}
_ADVERB = "|".join(re.escape(each) for each in _PERIODS if each.endswith("ly") or "-" in each)
_ADVERB += r"|annual|pcm|p\.a"
_KIND_OF_DAY = re.compile(r"(?i)(business|working|work|calendar)[ -]?(?=day|hour|week|month)")
_NAME = re.compile(r"(?:°|[^\W\d_])[^\W\d_]*[²³]?(?:/h\b)?(?![\w'’])")
_NAMES = re.compile(rf"{_NAME.pattern}(?:[ -]{_NAME.pattern}){{0,2}}")
_PER = r"per|an?|(?:for )?each|every|for the (?:whole|entire)"
_RATE = re.compile(rf"(?i) ?(?:/ ?|\b(?:{_PER})[ -])([a-z]+)| ({_ADVERB})\b")
_RATE_BEFORE = re.compile(
    rf"(?i)\b({_ADVERB}|day(?= rate)) (?:\w+ )?"
    r"(?:fee|rent|salary|charge|price|cost|rate|premium|payment|allowance)(?: of| is|:)? \Z"
)


@frozen(cache_hash=True)
class Measure:
    """What the words beside a number add to it."""

    words: str = ""
    """As written after it."""
    unit: str = ""
    days: str = ""
    """`business` or `calendar`, if it says."""
    thing: str = ""
    """The meaning of the noun that it counts."""
    per_time: str = ""
    per_thing: str = ""


@cache
def _names() -> Mapping[str, str]:
    from babel.units import format_unit

    found = {
        format_unit(count, f"{family}-{unit}", length, locale=locale)[1:].strip(): unit
        for unit, family in _IN_CLDR.items()
        for locale in ("en_GB", "en")
        for length in ("short", "long")
        for count in (1, 2)
    }
    found = {name.replace("-", " "): unit for name, unit in found.items() if name not in ("in",)}
    # MB and Mb differ, so a name in lower case is the one that is listed first.
    lower = {name.lower(): unit for name, unit in reversed(found.items())}
    return {**_INFORMAL, **lower, **found}


def unit_named(name: str) -> str:
    names, lower = _names(), name.lower().replace("-", " ")
    if name in names or len(name) == 1:
        return names.get(name, "")
    return names.get(lower) or (names.get(lower.removesuffix("s"), "") if len(name) > 2 else "")


@lru_cache(maxsize=4096)
def read_measure(before: str, after: str, has_unit: bool) -> Measure:
    """From the text on each side of a number, and of its currency or unit if it has one."""
    unit, days, thing, end = ("", "", "", 0) if has_unit else _counted(after)
    per_time = per_thing = ""
    while rate := _RATE.match(after, end):
        word = (rate[1] or rate[2]).lower()
        named = _PERIODS.get(word) or unit_named(word)
        if word in FILLERS:
            break
        if word in _PERIODS or FAMILY.get(named) == "duration":
            per_time = per_time or named
        else:
            per_thing = per_thing or named or meaning(word)
        end = rate.end()
    if not per_time and (earlier := _RATE_BEFORE.search(before)):
        per_time = _PERIODS[earlier[1].lower()]
    return Measure(after[:end], unit, days, thing, per_time, per_thing)


def _counted(after: str) -> tuple[str, str, str, int]:
    """The unit, the kind of day, the thing that is counted, and where their words end."""
    start, days = int(after.startswith((" ", "-"))), ""
    if kind := _KIND_OF_DAY.match(after, start):
        start, days = kind.end(), "calendar" if kind[1].lower() == "calendar" else "business"
    if not (phrase := _NAMES.match(after, start)):
        return "", "", "", 0
    words = list(_NAME.finditer(after, start, phrase.end()))
    for last in reversed(words):
        if unit := unit_named(after[start : last.end()]):
            return unit, days, "", last.end()
    for word in words[:2]:
        if (word[0] in FILLERS and word[0] not in ("more", "other")) or not word[0].islower():
            break
        if FAMILY.get(unit := unit_named(word[0])) == "duration" and word[0].endswith("s"):
            return unit, "", "", word.end()
        if meaning(word[0]) in THINGS or re.search(r"[^su]s$|children|men$", word[0]):
            return "", "", meaning(word[0]), word.end()
    return "", "", "", 0


@cache
def _registry() -> Any:
    """Slow to load, so it waits for two texts that give one kind of measure in different units."""
    import pint

    return pint.UnitRegistry()


@lru_cache(maxsize=4096)
def converted(value: Decimal, unit: str, into: str) -> Decimal:
    """Both units must be of one family."""
    if unit == into:
        return value
    here, there = (re.sub(r"^(square|cubic)_", r"\1 ", u.replace("-", "_")) for u in (unit, into))
    return Decimal(f"{_registry().Quantity(float(value), here).to(there).magnitude:.12g}")
