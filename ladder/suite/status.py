"""Where each level stands on each tier today, from the committed files alone."""

from attrs import evolve, frozen

from ladder.core import rules
from ladder.core.suite import Suite
from ladder.suite.calibrations import blockers
from ladder.suite.fingerprint import fingerprints
from ladder.suite.history import read_history


@frozen
class LevelStatus:
    streak: rules.Streak
    blockers: tuple[str, ...] = ()
    """Why the level cannot be clear, whatever its streak: a judge that is not calibrated."""


def level_statuses(suite: Suite) -> dict[tuple[str, int], LevelStatus]:
    """By tier and level."""
    history = read_history(suite.root)
    places = {}
    for number, level in suite.levels.items():
        prints, held = fingerprints(suite, number), tuple(blockers(suite, number))
        for tier in suite.tiers:
            entries = [
                each
                for each in history
                if each.level == number
                and suite.may_be(tier, each.tier)
                and (each.tier == tier or each.fingerprint == prints[tier])
            ]
            streak = rules.streak(entries, prints[tier], level.clear_after)
            if held and streak.standing == "clear":
                streak = evolve(streak, standing="pass")
            places[tier, number] = LevelStatus(streak, held)
    return places
