"""Findings on a level's reps: how harsh they are, and whether another run would pass."""

from collections.abc import Sequence

from ladder.core.suite import Scenario
from ladder.core.text import counted
from ladder.features.findings import Finding, percent
from ladder.stats.power import ADVISED_REPS, Outlook, chance_to_pass, enough_reps

GOOD_AGENT = 0.9


LIKELY = 0.75
_NO_NEARER = " More reps steady a run's result, but make no scenario likelier to settle."


def planned_reps(scenarios: Sequence[Scenario], reps: int, bar: float) -> Finding:
    """How harsh a level is, before any run."""

    def chance(reps: int) -> float:
        return chance_to_pass(GOOD_AGENT, scenarios, reps, bar)

    seen = (
        f"An agent that is right {percent(GOOD_AGENT)} of the time passes these "
        f"{counted(len(scenarios), 'scenario')} at {counted(reps, 'rep')} "
        f"{percent(chance(reps))} of the time."
    )
    remedy = f"Set reps = {enough_reps(chance, reps) or ADVISED_REPS[-1]}, or lower the bar."
    remedy += _NO_NEARER
    if reps % 2 == 0:
        harsher = f"A tie fails, so {reps} reps are harsher than {reps - 1}"
        return Finding("reps", "WARN", f"{seen} {harsher} ({percent(chance(reps - 1))}).", remedy)
    if chance(reps) < LIKELY:
        return Finding("reps", "WARN", seen, remedy)
    return Finding("reps", "ok", seen)


def passes_again(found: Outlook) -> Finding:
    chance = percent(found.chance)
    seen = f"The chance that another run at {counted(found.reps, 'rep')} passes is {chance}."
    if found.chance >= LIKELY:
        return Finding("passes_again", "ok", seen)
    if found.reps_needed:
        remedy = f"Set reps = {found.reps_needed}, which would pass nine times in ten."
        return Finding("passes_again", "WARN", seen, remedy + _NO_NEARER)
    if found.chance <= 1 - LIKELY:
        return Finding("passes_again", "ok", f"{seen} More reps would not make it pass.")
    remedy = (
        f"Improve the wording on the flaky scenarios: not even {ADVISED_REPS[-1]} reps would do."
    )
    return Finding("passes_again", "WARN", seen, remedy)


def canaries(names: tuple[str, ...], scenarios: int) -> Finding:
    if not names:
        return Finding("canaries", "ok", "No scenario both passed and failed.")
    seen = f"{len(names):,} of {scenarios:,} scenarios both passed and failed."
    return Finding("canaries", "WARN", seen, "Run these first after a change.", names)
