"""Whether one text has a fact of another."""

from collections.abc import Iterable
from typing import Literal, TypeAlias, get_args

from ladder.checks.facts.dates import Date
from ladder.checks.facts.numbers import Number

Presence: TypeAlias = Literal[
    "absent", "swapped", "moved", "unsure", "unsigned", "doubtful", "present"
]
"""From worst to best. The first two are faults, and the next four decide nothing.

- `swapped`: it has changed places with another fact. `moved`: it may have.
- `unsure`: it may follow from the other text, or be there in other words.
- `unsigned`: only one text gives it a minus, and the other's words may or may not mean one.
- `doubtful`: the source can be read two ways, and the reply has chosen one of them.
"""
_RANK = get_args(Presence).index


def best(found: Iterable[Presence]) -> Presence:
    so_far: Presence = "absent"
    for each in found:
        if each == "present":
            return each
        so_far = max(so_far, each, key=_RANK)
    return so_far


def worst(*found: Presence) -> Presence:
    return min(found, key=_RANK)


def agreement(source: Date | Number, reply: Date | Number) -> Presence:
    """For two facts that share a reading: `doubtful` if the source could also mean another."""
    return "doubtful" if source.ambiguous and source.readings != reply.readings else "present"
