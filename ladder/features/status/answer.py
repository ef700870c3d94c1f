"""The sentences that a report begins with, in the terminal and in Markdown."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ladder.core.results import LadderStatus
from ladder.core.text import counted, listed
from ladder.features.status.many_text import WORST_FIRST, standing, worst_first
from ladder.features.status.records import LevelReport, ReserveReport

_MOST_TIERS = 3
_MOST_NAMED = 3
_VERBS: dict[LadderStatus, tuple[str, str]] = {
    "fail": ("fails", "fail"),
    "inconclusive": ("has too few results to tell", "have too few results to tell"),
    "stale": ("must be run again", "must be run again"),
    "not_run": ("has not been run", "have not been run"),
    "pass": ("passes, but is not yet clear", "pass, but are not yet clear"),
    "clear": ("is clear: it passes reliably", "are clear: they pass reliably"),
}
"""For one level or behaviour, and for several."""


def worst(levels: Sequence[LevelReport], reserve: Sequence[ReserveReport] = ()) -> LadderStatus:
    statuses = [*(each.status for each in levels), *(each.reserve.status for each in reserve)]
    return min(statuses, key=WORST_FIRST.index, default="not_run")


def of_levels(levels: Sequence[LevelReport], reserve: Sequence[ReserveReport], many: bool) -> str:
    """What is worst on each tier, from the worst tier. A failed reserve comes before all."""
    if not levels:
        return "There is nothing to run yet: the suite has no pairs."
    tiers = _by_tier(levels)
    said = [f"On {tier}, {_worst_of(own, many)}." for tier, own in tiers[:_MOST_TIERS]]
    if rest := tiers[_MOST_TIERS:]:
        said.append(f"The table has {counted(len(rest), 'more tier')}.")
    failed = [each for each in reserve if each.reserve.status == "fail"]
    where = [f"{e.behaviour} " * many + f"level {e.level} on {e.tier}" for e in failed]
    return " ".join([f"Held-out pairs fail: {listed(where, _MOST_NAMED)}."] * bool(where) + said)


def of_runs(levels: Sequence[LevelReport], held_out: bool) -> str:
    """For a run that does not speak for the ladder."""
    return " ".join(f"On {tier}, {of_run(own, held_out)}." for tier, own in _by_tier(levels))


def of_run(levels: Sequence[LevelReport], held_out: bool) -> str:
    """How the scenarios that one tier played did. A level's status may rest on others too."""
    counts = Counter(each.status for level in levels for each in level.scenarios)
    status, total = standing(levels), counts.total()
    failed = f"{counts['fail']:,} of {counted(total, 'scenario')} failed"
    if held_out:
        if status == "pass" and counts["fail"]:
            return f"the held-out pairs meet the bar, though {failed}"
        verb = status if status in ("pass", "fail") else _VERBS["inconclusive"][1]
        return f"the held-out pairs {verb}"
    if counts["fail"]:
        return f"{failed} in this run" + ", which the bar allows" * (status in ("pass", "clear"))
    if counts["pass"] < total:
        return (
            f"{total - counts['pass']:,} of {counted(total, 'scenario')} had no verdict in this run"
        )
    return "every scenario of this run passed"


def _by_tier(levels: Sequence[LevelReport]) -> list[tuple[str, list[LevelReport]]]:
    tiers: dict[str, list[LevelReport]] = {}
    for each in levels:
        tiers.setdefault(each.tier, []).append(each)
    return sorted(tiers.items(), key=lambda each: WORST_FIRST.index(standing(each[1])))


def of_tier(levels: Sequence[LevelReport], many: bool) -> str:
    """Every status that one tier has, from the worst."""
    return "; ".join(_clauses(levels, many))


def _worst_of(levels: Sequence[LevelReport], many: bool) -> str:
    """What has run says more than what has not, so it is said too."""
    ran = [each for each in levels if each.status != "not_run"]
    if ran and standing(levels) == "not_run":
        return f"{_worst_of(ran, many)}; {counted(len(levels) - len(ran), 'level')} still to run"
    return next(_clauses(levels, many))


def _clauses(levels: Sequence[LevelReport], many: bool) -> Iterator[str]:
    """Among several behaviours, each stands as its worst level does."""
    behaviours = worst_first(levels)
    for status in WORST_FIRST:
        names = [
            n for n, own in behaviours.items() if len(behaviours) == 1 or standing(own) == status
        ]
        numbers = sorted(e.level for name in names for e in behaviours[name] if e.status == status)
        # An earlier run cannot say whether its level is clear by now.
        past = status == "pass" and all(each.settled is None for each in levels)
        verbs = ("passed", "passed") if past else _VERBS[status]
        if len(names) > 1:
            yield f"{_some(len(names), len(behaviours))} behaviours {verbs[1]}"
        elif numbers:
            several = len(numbers) > 1
            which = f"level{'s' * several} {', '.join(map(str, numbers))}"
            yield f"{names[0]} " * many + f"{which} {verbs[several]}"


def _some(count: int, total: int) -> str:
    return f"{count:,} of {total:,}" if count < total else f"all {total:,}" if total > 2 else "both"
