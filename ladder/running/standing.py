"""Where each level stands on each tier today, from the committed files alone."""

from attrs import evolve, frozen

from ladder.core import rules
from ladder.core.results import Entry
from ladder.core.suite import Suite
from ladder.suite.calibrations import holds
from ladder.suite.fingerprint import fingerprints
from ladder.suite.history import read_history


@frozen
class Place:
    streak: rules.Streak
    holds: tuple[str, ...] = ()
    """Why the level cannot be clear, whatever its streak: a judge that is not calibrated."""


def standings(suite: Suite) -> dict[tuple[str, int], Place]:
    """By tier and level."""
    entries: dict[tuple[str, int], list[Entry]] = {}
    for entry in read_history(suite.root):
        entries.setdefault((entry.tier, entry.level), []).append(entry)
    places = {}
    for number, level in suite.levels.items():
        prints, held = fingerprints(suite, number), tuple(holds(suite, number))
        for tier in suite.tiers:
            streak = rules.streak(entries.get((tier, number), ()), prints[tier], level.clear_after)
            if held and streak.standing == "clear":
                streak = evolve(streak, standing="pass")
            places[tier, number] = Place(streak, held)
    return places
