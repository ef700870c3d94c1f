"""Whether a number is below zero, by its minus sign or by the words around it.

A dash before a number is as often a bullet, a range or a command's option. Such a number fits
either sign.
"""

import re
from typing import Literal

from attrs import frozen

_LOSSES = """loss losses lost lose loses deficit shortfall negative minus below under less lower
    down fell fall falls fallen drop drops dropped decline declined declines decrease decreased
    decreases reduced reduction cut shrank owe owes owed owing debt overdrawn overdraft discount
    refund refunded rebate credit credited debit debited deducted deduction withdrawal withdrew
    outflow off red short verlust perte pérdida perdita verlies prejuízo déficit moins menos"""
_GAINS = "profit gain gained surplus positive plus above up rose rise grew increase increased"
_FILLERS = "a an the is was are were of at to by be been has had now about stands stood"
_LOSS, _GAIN, _FILLER = (frozenset(each.split()) for each in (_LOSSES, _GAINS, _FILLERS))
_WORD = re.compile(r"[^\W\d_]+")
_CLAUSE_END = re.compile(r"[.;,]\s|\n")
_NOT_A_MINUS = re.compile(r"(?:[^\s(\[{|=,:\"'~]|[\d%-] ?|[^\"]:)\Z")
_BULLET = re.compile(r"(?:\A|\n)[ \t]*\Z")
_OPTION = re.compile(r"(?<!\bis)(?<!\bwas)(?<!\bof)(?<!\bto)(?<!\bat)(?<!\bby)(?<=[a-z]) \Z")


@frozen
class Sign:
    kind: Literal["minus", "plus", "either", ""] = ""
    """`either` may stand for a number below zero, as "a loss of $500" and ($500) do."""
    label: str = ""
    """The word that says what the number is, such as "balance"."""


def read_sign(before: str, after: str, bare: bool) -> Sign:
    """From the text on each side of a number. A `bare` one has no unit and is no amount."""
    earlier = _WORD.findall(_CLAUSE_END.split(before)[-1].lower())
    later = _WORD.findall(_CLAUSE_END.split(after)[0].lower())
    label = next((word for word in reversed(earlier) if word not in _FILLER), "")
    if before.endswith("−"):
        return Sign("minus", label)
    if before.endswith(("-", "–")):
        before = before[:-1]
        bullet, option = later and _BULLET.search(before), bare and _OPTION.search(before)
        return Sign("either" if bullet or option or _NOT_A_MINUS.search(before) else "minus", label)
    if before.endswith(("(", "±")) or not _LOSS.isdisjoint(earlier + later):
        return Sign("either", label)
    if before.endswith("+") or not _GAIN.isdisjoint(earlier[-3:] + later[:1]):
        return Sign("plus", label)
    return Sign("", label)


def agreement(one: Sign, other: Sign) -> Literal["absent", "unsigned", "present"]:
    """`unsigned` if other words may stand for a minus, as "you spent $5" does for -$5."""
    kinds = {one.kind, other.kind}
    if "minus" not in kinds or kinds <= {"minus", "either"}:
        return "present"
    worded = (other if one.kind == "minus" else one).label
    return "absent" if "plus" in kinds or not worded or one.label == other.label else "unsigned"
