"""Which skill took a prompt, where the scenario says whose it is.

A positive whose trigger is a `skill` check is that skill's. A negative is that of its `belongs_to`.
"""

from collections.abc import Iterator

from attrs import evolve

from ladder.checks.actions import SkillCheck
from ladder.checks.sought import skill_at
from ladder.core.check import Check, Evidence, evaluate
from ladder.core.results import Route
from ladder.core.rules import same_skill
from ladder.core.suite import Scenario
from ladder.core.transcript import Ending
from ladder.core.verdict import Verdict


async def routed_trigger(scenario: Scenario, evidence: Evidence) -> tuple[Verdict, Route | None]:
    """The trigger's verdict, and which skill took the prompt if that can be told."""
    assert scenario.trigger
    trigger = await evaluate(scenario.trigger, evidence)
    if scenario.belongs_to:
        owner, used = scenario.belongs_to, await _used(scenario.belongs_to, evidence)
    elif scenario.side == "positive" and isinstance(scenario.trigger, SkillCheck):
        owner, used = scenario.trigger.name, trigger
    else:
        return trigger, None
    owner = _as_delivered(owner, evidence)
    if used.outcome == "pass":
        if scenario.belongs_to and await _came_first(used, scenario.trigger, evidence):
            trigger = Verdict("fail", f"used {owner} first", used.steps)
        return trigger, Route(owner, owner)
    other, steps = await _first_other(owner, evidence)
    if other and used is trigger and trigger.outcome == "fail":
        trigger = evolve(trigger, reason=f"used {other} instead", steps=steps)
    # A negative's trial ends at the wrong skill, before its owner's absence can be known.
    known = used.outcome == "fail" or (other and trigger.outcome == "pass")
    return trigger, Route(owner, other) if known else None


async def _used(skill: str, evidence: Evidence) -> Verdict:
    return await evaluate(SkillCheck(skill), evidence)  # type: ignore[arg-type]


def _as_delivered(name: str, evidence: Evidence) -> str:
    """One name for a skill, whether or not an agent puts its plugin before it."""
    return next((each.name for each in evidence.skills if same_skill(each.name, name)), name)


async def _came_first(used: Verdict, trigger: Check, evidence: Evidence) -> bool:
    """Whether there was no sign of the trigger by the end of the turn that used the skill."""
    steps = evidence.transcript.steps
    if not used.steps:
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
