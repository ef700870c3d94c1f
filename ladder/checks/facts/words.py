"""The English words around a number: which say nothing, and which mean the same."""

from functools import lru_cache

_FILLERS = """
    a an the this that these those it its he she his her they them their we our us you your i my me
    is are was were be been being am has have had do does did will would shall should can could may
    might must of in on at by for to from with without as into onto over under up down out off per
    each every and or but nor so if than then when while which who whose where because since before
    after until within between about around only just also still now not no all both any some more
    less other another there here very s t ll ve re d m
"""
FILLERS = frozenset(_FILLERS.split())
_THINGS = """
    person people seat user head member employee worker staff guest attendee participant passenger
        traveller traveler student pupil child children patient customer licence license ticket
    team company organisation organization workspace household family group site class
    room
    box carton parcel package
    pallet
    container
    truck lorry
    night
    tablet pill capsule
"""
_EVENTS = """
    refund back reimburse reimbursement repay
    fee charge
    start begin began commence
    end expire expiry finish
    depart departure leave
    arrive arrival
    cost price
    pay paid payment
    revenue sales turnover
    salary wage
"""


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s"):
        if word.endswith(ending) and len(word) - len(ending) > 2 and not word.endswith("ss"):
            word = word.removesuffix(ending)
            break
    if len(word) > 3:
        word = word[:-1] if word[-1] in "eyi" or word[-1] == word[-2] else word
    return word


def _by_first(table: str) -> dict[str, str]:
    """Each word's stem, and the first of its line. A line that is indented further goes on."""
    lines = (line.split() for line in table.replace("\n        ", " ").splitlines())
    return {_stem(word): _stem(line[0]) for line in lines for word in line}


_SAME_THING, _SAME_EVENT = _by_first(_THINGS), _by_first(_EVENTS)
THINGS = frozenset(_SAME_THING.values())
"""Meanings that are known to differ from each other, as a seat does from a team."""


def meaning(word: str) -> str:
    """The same for `seats` and `user`. The word must be in lower case."""
    stem = _stem(word)
    return _SAME_THING.get(stem, stem)


def purpose(word: str) -> str:
    """The same for `refunds` and `reimbursed`. Unlike `meaning`, it tells a child from a guest."""
    stem = _stem(word)
    return _SAME_EVENT.get(stem, stem)
