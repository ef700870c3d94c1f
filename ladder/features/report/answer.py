"""What a reader of the page is told first: what is tested, how each tier did, and what to fix."""

from collections.abc import Iterator

from attrs import frozen

from ladder.checks.actions import ActionCheck, SkillCheck
from ladder.core.results import LadderStatus
from ladder.core.suite import Suite
from ladder.core.text import counted, listed
from ladder.features.report.scope import Scope
from ladder.features.status import answer
from ladder.features.status.level_text import notable_worst_first
from ladder.features.status.many_text import WORST_FIRST
from ladder.features.status.records import LevelReport, ScenarioReport

_MOST_NAMED = 4


def subject(suite: Suite, scope: Scope) -> str:
    """What the agent is asked to do, to follow `This tests whether an AI agent`."""
    keys = list(dict.fromkeys(level.behaviour for level in scope.levels))
    names = listed(sorted(map(suite.name_of, keys)), _MOST_NAMED) or suite.name
    # An old run may have had other checks than today's.
    moved = {part for parts in scope.moved.values() for part in parts} & {"scenarios", "checker"}
    triggers = [] if moved else [suite.behaviours[key].trigger for key in keys]
    if triggers and not any(s.trigger for level in scope.levels for s in suite.scenarios(level)):
        return f"follows the rules that are set for it: {names}"
    if len(keys) > 1:
        skills = triggers and all(isinstance(each, SkillCheck) for each in triggers)
        what = f"uses each of {len(keys)} skills" if skills else f"does each of {len(keys)} things"
        return f"{what} when it should, and only then: {names}"
    sought = triggers[0].sought() if triggers and isinstance(triggers[0], ActionCheck) else names
    return f"does one thing when it should, and only then: {sought}"


@frozen
class TierAnswer:
    tier: str
    model: str
    status: LadderStatus
    sentence: str


def tier_answers(scope: Scope) -> Iterator[TierAnswer]:
    report = scope.report
    for tier in scope.tiers:
        own = [each for each in scope.cells.values() if each.tier == tier]
        lost = [scope.place(each) for each in own if scope.held_out(each) == "fail"]
        said = answer.of_tier(own, scope.many)
        if report.held_out or report.part or report.uncounted:
            said = answer.of_run(own, report.held_out)
        elif lost:
            said = f"held-out pairs fail on {listed(lost, _MOST_NAMED)}. Without them, {said}"
        models = ", ".join(dict.fromkeys(each.model for each in own if each.model))
        yield TierAnswer(tier, models, "fail" if lost else answer.worst(own), said)


@frozen
class Fix:
    """The level that most needs work."""

    level: LevelReport
    problem: str
    scenario: ScenarioReport | None = None
    """Its worst, if a trial of that went wrong."""
    in_reserve: bool = False


def first_fix(scope: Scope) -> Fix | None:
    """Of levels that stand alike: the worst behaviour's, the lowest, and the first tier's."""
    ranks = {level: rank for rank, level in enumerate(scope.levels)}

    def order(level: LevelReport) -> tuple[float, int]:
        # A failed reserve comes after a failed level, and before all that is merely not known.
        reserve = 0.5 if scope.held_out(level) == "fail" else len(WORST_FIRST)
        return min(WORST_FIRST.index(level.status), reserve), ranks[level.level_id]

    level = min(scope.cells.values(), key=order, default=None)
    if level is None:
        return None
    if level.status != "fail" and scope.held_out(level) == "fail":
        problem = "It fails on pairs that were held out while the wording was tuned."
        return Fix(level, problem, in_reserve=True)
    worst = next(iter(notable_worst_first(level)), None)
    return Fix(level, _problem(level), worst if level.status != "clear" else None)


def _problem(level: LevelReport) -> str:
    alike = sum(each.status == level.status for each in level.scenarios)
    some = f"{alike:,} of its {counted(len(level.scenarios), 'scenario')}"
    if level.status == "fail" and level.stopped_early:
        return f"{counted(alike, 'scenario')} failed before it stopped early."
    if level.status == "fail":
        return f"{some} failed." if alike else "It fails on trials that are not shown here."
    if level.status == "inconclusive":
        return f"{some} neither passed nor failed." if alike else "It has no verdict."
    if level.status == "stale":
        return f"Its results are out of date: the {', '.join(level.moved)} changed."
    return "It has not been run." if level.status == "not_run" else ""
