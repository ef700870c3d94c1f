"""From a scenario's counted trials to its score, and from scores to a level's status.

A pass adds 1 to the score, up to 5, and a failure takes 3. So a scenario that passes half the time
ever reaches 5 with a chance of 4.8%, however often it is tried.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from attrs import frozen

from ladder.core import rules
from ladder.core.results import LadderStatus, Status
from ladder.core.transcript import LOST, Cause
from ladder.core.verdict import Outcome

SETTLED_AT = 5
PENALTY = 3
GIVE_UP_AT = -12
MOST_TRIALS = 30
"""`--until-clear` gives up on a scenario at that score, or after so many trials."""

PASS, FAIL, UNKNOWN, NOT_APPLICABLE = ".", "x", "?", "n"
_MARKS = {"pass": PASS, "fail": FAIL, "unknown": UNKNOWN, "not_applicable": NOT_APPLICABLE}
_NOT_THE_AGENTS = LOST | {"not_loaded", "wrong_model", "rejected", "judge"}
_CUT_SHORT = frozenset({"budget", "stopped", "running", "skipped"})
_NOT_A_PASS = re.compile(r"[^.]")


def marks_of(reps: Iterable[tuple[Outcome | None, Cause | None]]) -> str:
    """A mark for each rep of one scenario in one run that counts. None is a rep that never ended.

    Passes end sooner than failures, so to count those that overtook a rep would favour passes.
    """
    marks, overtaken = [], False
    for outcome, cause in reps:
        if outcome is None or (outcome == "unknown" and cause in _CUT_SHORT):
            overtaken = True
        elif outcome == "pass":
            marks.append(PASS * (not overtaken))
        elif not (outcome == "unknown" and cause in _NOT_THE_AGENTS):
            marks.append(_MARKS[outcome])
    return "".join(marks)


@frozen
class Standing:
    """Where one scenario stands."""

    status: Status = "inconclusive"
    """By the majority of `latest`."""
    latest: str = ""
    """The marks of its last `reps` trials."""
    score: int = 0
    settled: bool = False
    runs_short: int = 0
    """In how many more runs it must pass before it can settle."""
    majority_short: int = 0
    """How many more passes would give it a majority."""

    @property
    def passes_short(self) -> int:
        """The fewest trials that could settle it."""
        return (
            0
            if self.settled
            else max(SETTLED_AT - self.score, self.runs_short, self.majority_short, 1)
        )

    @property
    def next_reps(self) -> int:
        """As many as are sure to be needed in one run, whether they pass or fail."""
        to_give_up = -((GIVE_UP_AT - self.score) // PENALTY)
        return min(self.passes_short - max(self.runs_short - 1, 0), to_give_up)


def standing(runs: Sequence[str], reps: int, clear_after: int) -> Standing:
    """From a scenario's marks in each run, oldest first."""
    marks = "".join(runs)

    def status_at(end: int) -> Status:
        start = max(end - reps, 0)
        return rules.majority(marks.count(PASS, start, end), marks.count(FAIL, start, end), reps)

    runs_short, enough_runs_at = clear_after, len(marks) + 1
    for own, end in zip(runs, accumulate(map(len, runs)), strict=True):
        if PASS in own and not (runs_short := runs_short - 1):
            enough_runs_at = end - len(own) + own.index(PASS) + 1
            break
    score, settled, at = 0, False, 0
    # A stretch of passes is taken in one step, since a history may hold millions.
    for passes in _NOT_A_PASS.split(marks):
        if passes:
            at += len(passes)
            score = min(score + len(passes), SETTLED_AT)
            if not settled and score == SETTLED_AT and at >= enough_runs_at:
                settled = status_at(at) == "pass"
        if at < len(marks):
            score -= PENALTY * (marks[at] != NOT_APPLICABLE)
            at += 1
            settled = settled and score > 0 and status_at(at) == "pass"
    latest, short = marks[-reps:], 0
    while (latest + PASS * short)[-reps:].count(PASS) < rules.majority_of(reps):
        short += 1
    return Standing(status_at(len(marks)), latest, score, settled, runs_short, short)


def level_status(
    scenarios: Mapping[str, rules.OnSide],
    standings: Mapping[str, Standing],
    bar: float,
    stale: bool,
) -> LadderStatus:
    """A scenario with no standing has no trial that stands. `stale`: some have lost theirs."""
    passing, settled = rules.LevelTally(scenarios, bar), rules.LevelTally(scenarios, bar)
    for id, each in standings.items():
        passing.decide(id, each.status)
        settled.decide(id, "pass" if each.settled else "inconclusive")
    if settled.status == "pass":
        return "clear"
    return "stale" if stale and passing.status == "inconclusive" else passing.status


def given_up(standing: Standing, played: int) -> bool:
    return not standing.settled and (standing.score <= GIVE_UP_AT or played >= MOST_TRIALS)


def needed_to_clear(
    scenarios: Mapping[str, rules.OnSide],
    standings: Mapping[str, Standing],
    bar: float,
    played: Mapping[str, int],
) -> list[str]:
    """The unsettled scenarios that the bar needs, the nearest first. None if it is out of reach.

    `played` counts each scenario's trials since the attempt to clear it began.
    """
    own = {id: standings[id] for id in scenarios}
    hopeful = [id for id, each in own.items() if not given_up(each, played.get(id, 0))]
    hopeful.sort(key=lambda id: (not scenarios[id].pinned, own[id].passes_short))
    chosen: dict[str, None] = {}
    for quota in rules.quotas(scenarios, bar):
        ids = set(quota.ids)
        best = [id for id in hopeful if id in ids][: quota.needed]
        if len(best) < quota.needed:
            return []
        chosen |= {id: None for id in best if not own[id].settled}
    return list(chosen)
