"""Does one wording beat another on a scenario? A test that is valid whenever it is stopped.

A round is a fresh trial of each. The odds start at 1, and are multiplied by 1.9 when only the
favourite passes and by 0.1 when only its rival does. If the favourite is no better, the chance that
they ever reach N is at most 1/N (Ville's inequality).
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypeVar

from attrs import Factory, define

K = TypeVar("K", bound=Hashable)
Passed: TypeAlias = bool | None
"""None for a trial that says nothing about its wording, as when its judge's reply was garbled."""
Play: TypeAlias = Callable[[Mapping[K, int]], Mapping[K, Sequence[Passed]]]
"""One wording: from the reps that are wanted of each scenario to what came of them."""

CONFIRMED_AT = 20
_STAKE = 0.9
_DROPPED_BELOW = 0.5
_MUST_EXCEED = {5: 1, 12: 5}
"""The odds that a lead needs after so many rounds, to be worth another."""
_MOST_ROUNDS = 24
_FIRST_ROUNDS = 2
_SPARE_TRIES = 2


@define
class Lead:
    """How far the favourite is ahead on one scenario."""

    state: Literal["open", "confirmed", "dropped"] = "open"
    """One that stays open leans to the favourite, or had too few trials that say anything."""
    rounds: list[tuple[bool, bool]] = Factory(list)
    """Whether the favourite passed, and whether its rival did."""
    tries: int = 0
    odds: float = 1.0
    best: float = 1.0

    def add(self, favourite: Passed, rival: Passed) -> None:
        self.tries += 1
        if favourite is not None and rival is not None:
            self.rounds.append((favourite, rival))
            self.odds *= 1 + _STAKE * (favourite - rival)
            self.best = max(self.best, self.odds)

    @property
    def hopeless(self) -> bool:
        slow = (len(self.rounds) >= n and self.odds <= least for n, least in _MUST_EXCEED.items())
        return self.odds < _DROPPED_BELOW or any(slow)

    def next_rounds(self, bar: float) -> int:
        """Once it is ahead, all that it would take to reach the bar with no slip."""
        needed = math.ceil(math.log(bar / self.odds, 1 + _STAKE))
        return min(needed if self.odds > 1 else _FIRST_ROUNDS, _MOST_ROUNDS - self.tries)


def screen(scenarios: Iterable[K], play: Play[K], suspect: bool, times: int = 2) -> dict[K, Passed]:
    """Play each until it does not come out as `suspect`, or has done so `times` times.

    Gives its last outcome, or None if too many of its trials said nothing.
    """
    seen: dict[K, list[Passed]] = {each: [] for each in scenarios}

    def decided(own: Sequence[Passed]) -> bool:
        return (not suspect) in own or own.count(suspect) == times

    for _ in range(times + _SPARE_TRIES):
        if wanted := {each: 1 for each, own in seen.items() if not decided(own)}:
            for each, outcomes in play(wanted).items():
                seen[each] += outcomes
    return {each: own[-1] if decided(own) else None for each, own in seen.items()}


def confirm(
    leads: Mapping[K, Lead],
    play: Callable[[Mapping[K, int]], Mapping[K, Iterable[tuple[Passed, Passed]]]],
    level: float = CONFIRMED_AT,
) -> None:
    """Play rounds until no lead is worth another. If `play` raises, the leads keep what they have.

    The chance that any is wrongly confirmed is at most 1/`level`, by Holm's method.
    """
    while True:
        waiting = {key: each for key, each in leads.items() if each.state != "confirmed"}
        bar = level * len(waiting)
        if reached := [each for each in waiting.values() if each.best >= bar]:
            for each in reached:
                each.state = "confirmed"
            continue
        for each in waiting.values():
            each.state = "dropped" if each.hopeless else each.state
        wanted = {k: e.next_rounds(bar) for k, e in waiting.items() if e.state == "open"}
        if not any(wanted.values()):
            return
        for key, rounds in play({key: n for key, n in wanted.items() if n}).items():
            for favourite, rival in rounds:
                leads[key].add(favourite, rival)
