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
PlayRounds: TypeAlias = Callable[[Mapping[K, int]], Mapping[K, Iterable[tuple[Passed, Passed]]]]
"""Likewise for both wordings, the favourite first."""

CONFIRMED_AT = 20
_STAKE = 0.9
_DROPPED_BELOW = 0.5
_LEANING_AT = 5
QUICK = 2
"""The patience that goes with a screen of one rep, which is for scenarios that fail outright."""
_MOST_ROUNDS = 24
_SCREEN_TRIES = 4


@define
class Lead:
    """How far the favourite is ahead on one scenario."""

    patience: int = 5
    """It is dropped if it is not ahead after so many rounds, or not leaning after thrice that."""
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
    def neither_passed(self) -> bool:
        return bool(self.rounds) and not any(map(any, self.rounds))

    @property
    def hopeless(self) -> bool:
        if len(self.rounds) >= 3 * self.patience:
            return self.odds < _LEANING_AT
        return self.odds <= 1 if len(self.rounds) >= self.patience else self.odds < _DROPPED_BELOW

    def next_rounds(self, bar: float) -> int:
        """One at a time is cheapest. Once it leans, all that the bar needs is quicker."""
        needed = math.ceil(math.log(bar / self.odds, 1 + _STAKE))
        return min(needed if self.odds > _LEANING_AT else 1, _MOST_ROUNDS - self.tries)


def screen(play: Play[K], suspect: Mapping[K, bool], reps: int = 1) -> dict[K, Passed]:
    """For each scenario, the outcome that makes it a suspect, or else the other one.

    With one rep that outcome must come twice in a row. With more, once among them is enough, which
    also finds a scenario that has changed only some of the time. None: its trials said nothing.
    """
    seen: dict[K, list[Passed]] = {each: [] for each in suspect}

    def outcome(each: K) -> Passed:
        if seen[each].count(suspect[each]) >= (2 if reps == 1 else 1):
            return suspect[each]
        return not suspect[each] if (not suspect[each]) in seen[each] else None

    for _ in range(_SCREEN_TRIES):
        if wanted := {each: reps for each in seen if outcome(each) is None}:
            for each, outcomes in play(wanted).items():
                seen[each] += outcomes
    return {each: outcome(each) for each in seen}


def in_rounds(favourite: Play[K], rival: Play[K], rival_first: bool = False) -> PlayRounds[K]:
    def play(reps: Mapping[K, int]) -> Mapping[K, Iterable[tuple[Passed, Passed]]]:
        theirs = rival(reps) if rival_first else None
        ours, theirs = favourite(reps), theirs or rival(reps)
        return {each: zip(ours[each], theirs[each], strict=True) for each in reps}

    return play


def confirm(
    leads: Mapping[K, Lead],
    play: PlayRounds[K],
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
