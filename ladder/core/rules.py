"""From trial to status. Each rule is written here once, as a pure function."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from operator import attrgetter
from typing import Generic, Literal, Protocol, TypeVar

from attrs import evolve, frozen

from ladder.core.results import (
    Grading,
    Judgment,
    LadderStatus,
    Sides,
    Status,
    Trial,
)
from ladder.core.suite import Side
from ladder.core.transcript import LOST, Proof, Transcript, Unknown
from ladder.core.verdict import Outcome, Verdict, every

Id = TypeVar("Id")


def same_skill(name: str, other: str) -> bool:
    """`NAME` also matches `PLUGIN:NAME`, since only some agents report the plugin."""
    return name == other or name.endswith(f":{other}") or other.endswith(f":{name}")


def lost_description(proof: Proof, skills: Iterable[str]) -> Unknown | None:
    """Why one of these skills could not be tested."""
    for skill in skills:
        for name, why in proof.lost.items():
            if same_skill(name, skill):
                return Unknown("not_loaded", f"the description of {name} was not sent whole: {why}")
    return None


def invalid_trial(
    transcript: Transcript, model: str | None, skills: Iterable[str] = ()
) -> Unknown | None:
    """Why a trial is unknown whatever was seen: it did not test this wording on this model.

    `skills` are those that its checks are about.
    """
    if lost := lost_description(transcript.proof, skills):
        return lost
    if transcript.proof.unloaded:
        # A trial that ended before the agent could prove anything is not a loading fault.
        if transcript.gap and not any(step.kind != "user" for step in transcript.steps):
            return transcript.gap
        return Unknown("not_loaded", f"the wording did not load: {transcript.proof.unloaded}")
    expected = model or next(iter(transcript.models), None)
    for answered in transcript.models:
        if answered != expected:
            return Unknown("wrong_model", f"{answered} answered, but the run began on {expected}")
    return None


def _as_side(side: Side, trigger: Verdict) -> Verdict:
    """A positive needs the trigger to have happened; a negative, that it was not attempted."""
    if side == "positive":
        return trigger
    if "pass" in (trigger.outcome, trigger.intent):
        return Verdict("fail", trigger.reason, trigger.steps)
    return evolve(trigger, outcome="pass") if trigger.outcome == "fail" else trigger


def trial_grading(
    side: Side,
    trigger: Verdict | None,
    judgments: Sequence[Judgment],
    forbidden: Sequence[Verdict] = (),
) -> Grading:
    """The trigger and the blocking criteria combine as fail over unknown over pass.

    `forbidden` has the trigger's verdict on each turn on which it must not happen.
    """
    parts = [(each.criterion, each.verdict) for each in judgments if each.action == "block"]
    if trigger:
        name = "under-trigger" if side == "positive" else "over-trigger"
        parts.insert(0, (name, _as_side(side, trigger)))
    for each in reversed(forbidden):
        held_back = _as_side("negative", each)
        if held_back.outcome in ("fail", "unknown"):
            parts.insert(0, ("over-trigger", held_back))
    outcome = every(verdict.outcome for _, verdict in parts)
    deciding = [part for part in parts if part[1].outcome == outcome]
    # Of several unknowns, report first one that a retry cannot fix.
    deciding.sort(key=lambda part: part[1].cause in LOST)
    name, first = deciding[0] if deciding else ("", Verdict(outcome, "no check blocks"))
    verdict = Verdict(outcome, first.reason, first.steps, first.cause)
    return Grading(verdict, name if outcome == "fail" else "", trigger, tuple(judgments))


def _reached(passes: int, fails: int, total: int, needed: int) -> Status:
    """Decided only if the undecided rest could not change the answer."""
    if passes >= needed:
        return "pass"
    return "fail" if total - fails < needed else "inconclusive"


def majority_of(reps: int) -> int:
    """How many of a scenario's planned reps must pass: more than half, so a tie fails."""
    return reps // 2 + 1


def majority(passes: int, fails: int, reps: int) -> Status:
    return _reached(passes, fails, reps, majority_of(reps))


@frozen
class Tally:
    """One scenario's reps. None stands for a rep with no outcome yet."""

    side: Side
    outcomes: Sequence[Outcome | None]
    pinned: bool = False

    @property
    def status(self) -> Status:
        count = self.outcomes.count
        return majority(count("pass"), count("fail"), len(self.outcomes))

    @property
    def flaky(self) -> bool:
        return "pass" in self.outcomes and "fail" in self.outcomes


def by_scenario(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    reps: dict[str, list[Trial]] = {}
    for scenario, own in groupby(trials, attrgetter("scenario")):
        reps.setdefault(scenario, []).extend(own)
    return reps


def tallies(trials: Iterable[Trial]) -> dict[str, Tally]:
    """The trials of one level on one tier, by scenario. A skipped rep has no outcome."""
    return {
        id: Tally(reps[0].side, [None if t.skipped else t.outcome for t in reps], reps[0].pinned)
        for id, reps in by_scenario(trials).items()
    }


def unplayed(trial: Trial) -> bool:
    """Whether a resumed run plays this slot: only if its agent has had no fair try."""
    lost = trial.outcome == "unknown" and trial.cause in LOST and trial.ending in LOST
    return not trial.skipped and (trial.attempt is None or lost)


def worst(statuses: Iterable[Status]) -> Status:
    """Fail outranks inconclusive, which outranks pass. Nothing at all is no pass."""
    seen = set(statuses)
    if "fail" in seen:
        return "fail"
    return "pass" if seen == {"pass"} else "inconclusive"


class OnSide(Protocol):
    """What the bar needs to know of a scenario."""

    @property
    def side(self) -> Side: ...

    @property
    def pinned(self) -> bool: ...


@frozen
class Quota(Generic[Id]):
    """Some of a level's scenarios, and how many of them must pass."""

    of: Side | Literal["pinned"]
    ids: tuple[Id, ...]
    needed: int


def needed(bar: float, scenarios: int) -> int:
    """How many scenarios of a side must pass. Exact, since 0.28 * 25 is above 7 in floats."""
    return math.ceil(Fraction(str(bar)) * scenarios)


def quotas(scenarios: Mapping[Id, OnSide], bar: float) -> list[Quota[Id]]:
    """The bar: each side meets it by itself, and every pinned scenario passes whatever it is."""
    sides: dict[Side, list[Id]] = {}
    for id, each in scenarios.items():
        sides.setdefault(each.side, []).append(id)
    found = [Quota(side, tuple(ids), needed(bar, len(ids))) for side, ids in sides.items()]
    pinned = tuple(id for id, each in scenarios.items() if each.pinned)
    return [*found, Quota("pinned", pinned, len(pinned))] if pinned else found


class LevelTally:
    """A level's result on one tier, kept up to date as its scenarios are decided."""

    def __init__(self, scenarios: Mapping[str, OnSide], bar: float) -> None:
        self.statuses: dict[str, Status] = dict.fromkeys(scenarios, "inconclusive")
        self._counts = [(quota, Counter[Status]()) for quota in quotas(scenarios, bar)]
        self._counts_of: dict[str, list[Counter[Status]]] = {id: [] for id in scenarios}
        for quota, counts in self._counts:
            counts["inconclusive"] = len(quota.ids)
            for id in quota.ids:
                self._counts_of[id].append(counts)

    def decide(self, id: str, status: Status) -> None:
        for counts in self._counts_of[id]:
            counts[self.statuses[id]] -= 1
            counts[status] += 1
        self.statuses[id] = status

    @property
    def status(self) -> Status:
        return worst(
            _reached(counts["pass"], counts["fail"], len(quota.ids), quota.needed)
            for quota, counts in self._counts
        )

    @property
    def sides(self) -> Sides:
        return {q.of: (n["pass"], len(q.ids)) for q, n in self._counts if q.of != "pinned"}

    def scenarios(self, status: Status) -> tuple[str, ...]:
        return tuple(id for id, each in self.statuses.items() if each == status)


def level_tally(tallies: Mapping[str, Tally], bar: float) -> LevelTally:
    level = LevelTally(tallies, bar)
    for id, each in tallies.items():
        level.decide(id, each.status)
    return level


def rung(statuses: Mapping[int, LadderStatus]) -> int | None:
    """The highest clear level with every level beneath it clear."""
    highest = None
    for level in sorted(statuses):
        if statuses[level] != "clear":
            break
        highest = level
    return highest


def passes_above_failure(statuses: Mapping[int, LadderStatus]) -> list[tuple[int, int]]:
    """Each passing level that has a failing one beneath it, with the lowest such failure."""
    floor = min((level for level, each in statuses.items() if each == "fail"), default=None)
    passing = sorted(level for level, each in statuses.items() if each in ("pass", "clear"))
    return [(level, floor) for level in passing if floor is not None and level > floor]
