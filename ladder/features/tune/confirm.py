"""Try to clear a wording, by the counted runs that `run --until-clear` would make."""

from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import evolve

from ladder.core import evidence
from ladder.core.results import Status, Trial
from ladder.core.suite import LevelId
from ladder.features.status.standing import stored_cells
from ladder.features.tune.budget import COUNTED, BudgetedRuns
from ladder.features.tune.scores import Score
from ladder.store.store import Store
from ladder.suite.standing_trials import Trials
from ladder.suite.status import LevelStatus


def score_start(runs: BudgetedRuns, levels: Sequence[LevelId]) -> Score:
    """Try to clear the first level as it is worded. If that fails, score every scenario."""
    (target, *lower), blank = levels, Score(runs.opened.suite)
    score = confirm(runs, blank, blank, [target])
    if not score.shortfall(target):
        return score
    statuses = runs.statuses(score.suite)
    for level in lower:
        score = _judged(runs.opened.store, score, statuses[runs.tier, level], Counter(), False)
    unseen = [id for level in levels for id in score.unpassed(level) if id not in score.failures]
    if not unseen:
        return score
    measured = runs.measure(score, levels, unseen)
    # Its counted trials stand against it, though their failures are in another clone's database.
    doubted = (id for id in score.unpassed(target) if id in score.statuses)
    return measured.with_status((id for id in doubted if measured.passes([id])), "inconclusive")


def confirm(runs: BudgetedRuns, raced: Score, before: Score, levels: Sequence[LevelId]) -> Score:
    """Until the first level is clear or out of reach, or another breaks. The others must pass."""
    target, played = levels[0], Counter[str]()
    passing = [level for level in levels if level == target or not raced.shortfall(level)]
    while True:
        statuses, score, wanted = runs.statuses(raced.suite), raced, {}
        for level in passing:
            status = statuses[runs.tier, level]
            if reps := _needed(raced, level, status, played):
                wanted[level] = reps
            else:
                score = _judged(runs.opened.store, score, status, played, level == target)
        done = target not in wanted and all(statuses[runs.tier, n].status == "pass" for n in wanted)
        ended = done or score.misses(target) or score.broken(before, levels)
        # A run from before the search was cut off is in its account, needed or not.
        if ended and not runs.journal.has_run(raced.suite, COUNTED):
            return score
        played.update(each.scenario for each in runs.confirm(raced.suite, wanted))


def _needed(
    raced: Score, level: LevelId, status: LevelStatus, played: Counter[str]
) -> Mapping[str, int]:
    """Where the bar leaves a choice, the scenarios that passed their race go first."""
    ordered = sorted(raced.suite.scenarios(level), key=lambda each: -raced.passes([each.id]))
    scenarios, bar = {each.id: each for each in ordered}, raced.suite.level(level).bar
    return {
        id: min(status.standings[id].next_reps, evidence.MOST_TRIALS - played[id])
        for id in evidence.needed_to_clear(scenarios, status.standings, bar, played)
    }


def _judged(
    store: Store, score: Score, status: LevelStatus, played: Counter[str], must_settle: bool
) -> Score:
    """With `must_settle`, a scenario that passes and never settles is one for the next proposal."""
    statuses: dict[str, Status] = dict(score.statuses)
    failures, rates = dict(score.failures), dict(score.rates)
    for id, each in status.standings.items():
        if each.latest:
            rates[id] = each.latest.count(evidence.PASS) / len(each.latest)
        hopeless = evidence.given_up(each, played[id])
        if each.status == "pass" and not (must_settle and hopeless):
            statuses[id] = "pass"
            failures.pop(id, None)
        elif hopeless or each.status == "fail":
            failure = _last_failure(store, id, status.trials.get(id, Trials())) or failures.get(id)
            statuses[id] = "fail" if failure else "inconclusive"
            failures |= {id: failure} if failure else {}
    return evolve(score, statuses=statuses, failures=failures, rates=rates)


def _last_failure(store: Store, id: str, trials: Trials) -> Trial | None:
    stored = stored_cells(store.runs())
    for line, marks in zip(reversed(trials.lines), reversed(trials.marks), strict=True):
        if evidence.FAIL in marks and (found := stored(line)):
            own = (each for each in store.trials(*found) if each.scenario == id)
            return next((each for each in own if each.outcome == "fail"), None)
    return None
