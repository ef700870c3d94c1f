"""Apply a criterion, or a scenario's whole checker, to one trial's evidence."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from ladder.checks.actions import SkillCheck
from ladder.checks.combinators import combine
from ladder.checks.routing import routed_trigger
from ladder.checks.shown import skills_shown
from ladder.core import rules
from ladder.core.check import Ask, Check, Evidence, evaluate
from ladder.core.results import Grading, Judgment, Route
from ladder.core.suite import Criterion, Scenario, Suite
from ladder.core.transcript import Ending, Transcript, Unknown
from ladder.core.verdict import Verdict, every


def log_evidence(suite: Suite, transcript: Transcript, asks: Mapping[str, Ask]) -> Evidence:
    """For a transcript that comes with no workspace."""
    mocked = [tool.name for tool in suite.tools]
    skills = suite.wording.skills
    return Evidence(transcript, asks=asks, skills=skills, mock_tools=mocked, servers=suite.servers)


async def apply(criterion: Criterion, evidence: Evidence) -> Verdict:
    if not criterion.turns:
        return await _apply(criterion, evidence)
    return combine([await _on_turn(criterion, evidence, n) for n in criterion.turns], every, max)


async def _on_turn(criterion: Criterion, evidence: Evidence, turn: int) -> Verdict:
    if not turn:
        return await _apply(criterion, evidence)
    try:
        verdict = await _apply(criterion, evidence.of_turn(turn))
    except Unknown as why:
        verdict = Verdict.unknown(why)
    return evolve(verdict, reason=f"on turn {turn}, {verdict.reason}")


async def _triggers(
    scenario: Scenario, evidence: Evidence
) -> tuple[Verdict | None, Route | None, Sequence[Verdict]]:
    """The trigger's verdict and route, and its verdict on each turn that forbids it."""
    if scenario.trigger is None:
        return None, None, ()
    rule = Criterion("trigger", scenario.trigger)
    wanted = tuple(turn for turn, must in scenario.trigger_on.items() if must)
    if wanted:
        trigger, route = await apply(evolve(rule, turns=wanted), evidence), None
    else:
        trigger, route = await routed_trigger(scenario, evidence)
    barred = sorted({*range(1, max(wanted, default=0)), *scenario.trigger_on} - set(wanted))
    return trigger, route, [await _on_turn(rule, evidence, turn) for turn in barred]


async def _apply(criterion: Criterion, evidence: Evidence) -> Verdict:
    """Evidence first, then whether the criterion applies, then its check."""
    try:
        for name in criterion.required_evidence:
            evidence.get(name)
    except Unknown as why:
        return Verdict.unknown(why)
    if criterion.applies_when:
        applies = await evaluate(criterion.applies_when, evidence)
        if applies.outcome == "unknown":
            return evolve(applies, reason=f"cannot tell whether it applies: {applies.reason}")
        if applies.outcome != "pass":
            return Verdict("not_applicable", f"does not apply: {applies.reason}")
    return await evaluate(criterion.check, evidence)


def skills_of(trigger: Check | None) -> tuple[str, ...]:
    checks = trigger.walk() if trigger else ()
    return tuple(check.name for check in checks if isinstance(check, SkillCheck))


def skills_tested(scenario: Scenario) -> list[str]:
    return [check.name for check in scenario.checks() if isinstance(check, SkillCheck)]


async def grade(scenario: Scenario, evidence: Evidence, model: str | None = None) -> Grading:
    """`model` is the one that the tier resolved to when the run began."""
    transcript = evidence.transcript.within(scenario.within)
    if why := rules.invalid_trial(transcript, model, skills_tested(scenario)):
        verdict = Verdict.unknown(why)
        voided = (Judgment(c.name, verdict, c.action, c.version) for c in scenario.require)
        return Grading(verdict, judgments=tuple(voided))
    mocked = [tool.name for tool in scenario.tools]
    evidence = evolve(evidence, transcript=transcript, data=scenario.data, mock_tools=mocked)
    evidence = evolve(evidence, servers=scenario.servers)
    trigger, route, forbidden = await _triggers(scenario, evidence)
    judgments = [
        Judgment(each.name, await apply(each, evidence), each.action, each.version)
        for each in scenario.require
    ]
    grading = rules.trial_grading(scenario.side, trigger, judgments, forbidden)
    return evolve(grading, route=route) if route else grading


async def with_shown(grading: Grading, scenario: Scenario, evidence: Evidence) -> Grading:
    """Add the skills that the agent may have been shown before this verdict was decided."""
    if not evidence.skills:
        return grading
    transcript, verdict = evidence.transcript.within(scenario.within), grading.verdict
    evidence = evolve(evidence, mock_tools=[tool.name for tool in scenario.tools])
    steps = transcript.steps
    if not (shown := skills_shown(steps, evidence)):
        return grading
    if verdict.steps and verdict.outcome in ("pass", "fail"):
        last = max(verdict.steps)
        so_far = evolve(transcript, steps=steps[:last], ending=Ending("running"))
        early = await grade(scenario, evolve(evidence, transcript=so_far))
        if early.verdict.outcome == verdict.outcome:
            # That a skill was used is known whatever its body says.
            by_a_skill = all(isinstance(check, SkillCheck) for check in scenario.checks())
            shown = skills_shown(steps[: last - by_a_skill], evidence)
    return evolve(grading, shown=shown)
