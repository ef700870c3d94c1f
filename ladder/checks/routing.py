"""Which skill took a prompt, where the scenario says whose it is.

A positive whose trigger is a `skill` check is that skill's. A negative is that of its `belongs_to`.
"""

from collections.abc import Iterator

from attrs import evolve

from ladder.checks.actions import ActionCheck, SkillCheck
from ladder.checks.combinators import All, AnyOf, Before
from ladder.checks.effects import Changed, Created
from ladder.checks.sought import skill_at
from ladder.core.check import Check, Evidence, evaluate
from ladder.core.results import Route
from ladder.core.rules import same_skill
from ladder.core.suite import Scenario
from ladder.core.transcript import Ending
from ladder.core.verdict import Verdict

_IN_ORDER = (ActionCheck, Created, Changed, All, AnyOf, Before)


async def routed_trigger(scenario: Scenario, evidence: Evidence) -> tuple[Verdict, Route | None]:
    """The trigger's verdict, and which skill took the prompt if that can be told."""
    assert scenario.trigger
    trigger = await evaluate(scenario.trigger, evidence)
    if scenario.belongs_to:
        return await _of_a_negative(scenario.belongs_to, scenario.trigger, trigger, evidence)
    if scenario.side == "negative" or not isinstance(scenario.trigger, SkillCheck):
        return trigger, None
    owner = _as_delivered(scenario.trigger.name, evidence)
    if trigger.outcome != "fail":
        return trigger, Route(owner, owner) if trigger.outcome == "pass" else None
    other, steps = await _first_other(owner, evidence)
    if other:
        trigger = evolve(trigger, reason=f"used {other} instead", steps=steps)
    return trigger, Route(owner, other)


async def _of_a_negative(
    owner: str, check: Check, trigger: Verdict, evidence: Evidence
) -> tuple[Verdict, Route | None]:
    """Its trial may end at the first skill, so that one took the prompt, whatever followed."""
    used, owner = await _used(owner, evidence), _as_delivered(owner, evidence)
    other, steps = await _first_other(owner, evidence)
    if used.outcome != "pass":
        return trigger, Route(owner, other) if other or used.outcome == "fail" else None
    if await _came_first(used, check, evidence):
        trigger = Verdict("fail", f"used {owner} first", used.steps)
    return trigger, Route(owner, other if other and steps < used.steps else owner)


def _as_delivered(name: str, evidence: Evidence) -> str:
    """One name for a skill, with no plugin before it unless two plugins have such a skill."""
    short = name.rpartition(":")[2]
    return short if sum(each.name == short for each in evidence.skills) == 1 else name


async def _used(skill: str, evidence: Evidence) -> Verdict:
    return await evaluate(SkillCheck(skill), evidence)  # type: ignore[arg-type]


async def _came_first(used: Verdict, trigger: Check, evidence: Evidence) -> bool:
    """Whether there was no sign of the trigger by the end of the turn that used the skill."""
    steps = evidence.transcript.steps
    # A check on the reply or on a file's text cannot say when it came to pass.
    if not used.steps or not all(isinstance(each, _IN_ORDER) for each in trigger.walk()):
        return False
    end = used.steps[0]
    while end < len(steps) and 0 < steps[end].turn == steps[end - 1].turn:
        end += 1
    so_far = evolve(evidence.transcript, steps=steps[:end], ending=Ending("running"))
    verdict = await evaluate(trigger, evolve(evidence, transcript=so_far))
    return verdict.attempted != "pass" and verdict.cause in (None, "running")


def _aimed_at(evidence: Evidence) -> Iterator[str]:
    for step in evidence.transcript.steps:
        for action in step.actions:
            if action.kind == "skill":
                yield action.target
            elif action.kind == "read" and (name := skill_at(action.target)):
                yield name


async def _first_other(owner: str, evidence: Evidence) -> tuple[str | None, tuple[int, ...]]:
    for name in dict.fromkeys(_aimed_at(evidence)):
        if not same_skill(name, owner) and (used := await _used(name, evidence)).outcome == "pass":
            return _as_delivered(name, evidence), used.steps
    return None, ()
