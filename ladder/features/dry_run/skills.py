"""Whether an agent could use a skill at all. If not, a positive fails whatever the model does."""

import re

from ladder.core.agent import Skill, Tier, Wording, invokes
from ladder.core.suite import Scenario
from ladder.suite.registry import registered_name

_CODEX_POLICY = re.compile(rb"allow_implicit_invocation:\s*false")


def out_of_reach(name: str, scenario: Scenario, wording: Wording, tier: Tier) -> str:
    """Why this tier could not use the skill in this scenario, with the remedy. Empty if it can."""
    short = name.rpartition(":")[2]
    if any(f"/{path}".endswith(f"/skills/{short}/SKILL.md") for path in scenario.start()):
        return ""
    named = invokes(scenario.request, short)
    delivered = [skill for skill in wording.skills if skill.name == short]
    if delivered:
        hidden = [_hidden_by(skill, tier) for skill in delivered]
        if named or tier.agent.sources() or not all(hidden):
            return ""
        remedy = f"remove that, or invoke it in the prompt (/{short}; for Codex, ${short})"
        return f"the skill {name} has `{hidden[0]}`, so no model is shown it; {remedy}"
    # A CLI has skills of its own, and `setup:` may install one.
    if tier.agent.own_tools and (named or any(short in command for command in scenario.setup)):
        return ""
    if tier.agent.sources() and (not wording.skills or _in_own_files(short, wording, tier)):
        return ""
    return f"the wording has no such skill as {name}; correct the name, or add it under [wording]"


def _hidden_by(skill: Skill, tier: Tier) -> str:
    if skill.manual:
        return "disable-model-invocation"
    policy = skill.files.get("agents/openai.yaml")
    if policy and registered_name(tier.agent) == "codex" and _CODEX_POLICY.search(policy.data):
        return "allow_implicit_invocation: false"
    return ""


def _in_own_files(name: str, wording: Wording, tier: Tier) -> bool:
    files = {p: file for p, file in wording.files.items() if p.startswith("files/")}
    return any(name in path or name in file.text for path, file in {**files, **tier.source}.items())
