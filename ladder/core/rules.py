"""From trial to status. Each rule is written here once, as a pure function."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import groupby
from operator import attrgetter

from attrs import evolve, frozen

from ladder.core.results import Entry, Fingerprint, Grading, Judgment, Standing, Status, Trial
from ladder.core.suite import Side
from ladder.core.transcript import LOST, Transcript, Unknown
from ladder.core.verdict import Outcome, Verdict, every


def invalid_trial(transcript: Transcript, model: str | None) -> Unknown | None:
    """Why a trial is unknown whatever was seen: it did not test this wording on this model."""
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


def trial_grading(side: Side, trigger: Verdict | None, judgments: Sequence[Judgment]) -> Grading:
    """The trigger and the blocking criteria combine as fail over unknown over pass."""
    parts = [(each.criterion, each.verdict) for each in judgments if each.action == "block"]
    if trigger:
        name = "under-trigger" if side == "positive" else "over-trigger"
        parts.insert(0, (name, _as_side(side, trigger)))
    outcome = every(verdict.outcome for _, verdict in parts)
    deciding = [part for part in parts if part[1].outcome == outcome]
    # Of several unknowns, one that trying again cannot mend comes first.
    deciding.sort(key=lambda part: part[1].cause in LOST)
    name, first = deciding[0] if deciding else ("", Verdict(outcome, "no check blocks"))
    verdict = Verdict(outcome, first.reason, first.steps, first.cause)
    return Grading(verdict, name if outcome == "fail" else "", trigger, tuple(judgments))


def majority(passes: int, fails: int, reps: int) -> Status:
    """More than half of the planned reps must pass, so a tie fails."""
    if 2 * passes > reps:
        return "pass"
    return "fail" if 2 * fails >= reps else "inconclusive"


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


def tally(reps: Sequence[Trial]) -> Tally:
    """A skipped rep has no outcome."""
    return Tally(reps[0].side, [None if t.skipped else t.outcome for t in reps], reps[0].pinned)


def tallies(trials: Iterable[Trial]) -> dict[str, Tally]:
    """The trials of one level on one tier, by scenario."""
    return {id: tally(reps) for id, reps in by_scenario(trials).items()}


def unplayed(trial: Trial) -> bool:
    """Whether a resumed run plays this slot: only if its agent has had no fair try."""
    lost = trial.outcome == "unknown" and trial.cause in LOST and trial.ending in LOST
    return not trial.skipped and (trial.attempt is None or lost)


@cache
def needed(bar: float, scenarios: int) -> int:
    """How many scenarios of a side must pass. Exact, since 0.28 * 25 is above 7 in floats."""
    return math.ceil(Fraction(str(bar)) * scenarios)


def worst(statuses: Iterable[Status]) -> Status:
    """Fail outranks inconclusive, which outranks pass. Nothing at all is no pass."""
    seen = set(statuses)
    if "fail" in seen:
        return "fail"
    return "pass" if seen == {"pass"} else "inconclusive"


def level_status(tallies: Iterable[Tally], bar: float) -> Status:
    """Each side meets the bar by itself, and a pinned scenario must pass whatever the bar."""
    sides: dict[Side, Counter[Status]] = {}
    pinned: Counter[Status] = Counter()
    for tally in tallies:
        status = tally.status
        sides.setdefault(tally.side, Counter())[status] += 1
        pinned[status] += tally.pinned
    return bar_status(sides, pinned, bar)


def bar_status(
    sides: Mapping[Side, Counter[Status]], pinned: Counter[Status], bar: float
) -> Status:
    """The same, from counts of scenarios."""
    statuses = list(+pinned)
    for counts in sides.values():
        need = needed(bar, counts.total())
        if counts["pass"] >= need:
            statuses.append("pass")
        else:
            statuses.append("fail" if counts.total() - counts["fail"] < need else "inconclusive")
    return worst(statuses)


def side_counts(tallies: Iterable[Tally]) -> dict[Side, tuple[int, int]]:
    """For each side, the scenarios that passed and all of them."""
    counts: dict[Side, tuple[int, int]] = {}
    for tally in tallies:
        passed, total = counts.get(tally.side, (0, 0))
        counts[tally.side] = (passed + (tally.status == "pass"), total + 1)
    return counts


@frozen
class Streak:
    standing: Standing
    passes: int = 0
    needed: int = 0
    entry: Entry | None = None
    """The run that the standing rests on."""
    moved: tuple[str, ...] = ()
    """For a stale level, the parts of the fingerprint that moved."""


def streak(entries: Sequence[Entry], fingerprint: Fingerprint, clear_after: int) -> Streak:
    """Where one level stands on one tier, given its counted runs from oldest to newest."""
    if not entries:
        return Streak("not_run")
    current = [entry for entry in entries if entry.fingerprint == fingerprint]
    if not current:
        # The nearest, so that a variant that was tried since is not blamed.
        last = min(reversed(entries), key=lambda entry: len(fingerprint.moved(entry.fingerprint)))
        return Streak("stale", entry=last, moved=tuple(fingerprint.moved(last.fingerprint)))
    model = next((entry.model for entry in reversed(current) if entry.model), None)
    decided = [e for e in current if e.status != "inconclusive" and e.model in (model, None)]
    if not decided:
        return Streak("inconclusive", entry=current[-1])
    need = clear_after + sum(entry.status == "fail" for entry in decided)
    passes = next((n for n, e in enumerate(reversed(decided)) if e.status == "fail"), len(decided))
    return Streak("clear" if passes >= need else decided[-1].status, passes, need, decided[-1])


def rung(standings: Mapping[int, Standing]) -> int | None:
    """The highest clear level with every level beneath it clear."""
    highest = None
    for level in sorted(standings):
        if standings[level] != "clear":
            break
        highest = level
    return highest


def passes_above_failure(standings: Mapping[int, Standing]) -> list[tuple[int, int]]:
    """Each passing level that has a failing one beneath it, with the lowest such failure."""
    floor = min((level for level, each in standings.items() if each == "fail"), default=None)
    passing = sorted(level for level, each in standings.items() if each in ("pass", "clear"))
    return [(level, floor) for level in passing if floor is not None and level > floor]
