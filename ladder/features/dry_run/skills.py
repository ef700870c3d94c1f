"""Whether an agent could use a skill at all. If not, a positive fails whatever the model does."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from ladder.agents.claude_code.skill_names import names_of
from ladder.agents.listing import hidden_from_codex
from ladder.checks.actions import SkillCheck
from ladder.checks.grading import skills_tested
from ladder.core.agent import Skill, Tier, Wording, invokes
from ladder.core.files import File, Tree
from ladder.core.rules import same_skill
from ladder.core.suite import Scenario, Suite
from ladder.files import front_matter
from ladder.suite.registry import registered_name

_MANUAL = re.compile(r"""(?mi)^disable-model-invocation:\s*["']?(true|yes|on|1)\b""")
_NAME = re.compile(r"""(?m)^name:\s*["']?([\w.-]+)""")
_BUILT_IN = {
    "claude-code": (
        *("claude-api", "code-review", "dataviz", "fewer-permission-prompts", "init"),
        *("keybindings-help", "loop", "plugin-authoring", "run", "security-review", "simplify"),
        *("update-config", "workflow-authoring"),
    ),
    "codex": ("imagegen", "openai-docs", "skill-creator", "skill-installer"),
    "gemini": ("antigravity-support", "skill-creator"),
    "opencode": ("customize-opencode",),
}
"""The skills that each CLI lists with no wording at all."""


def unreadable(name: str, wording: Wording) -> str:
    """Why the skill's file cannot be read. Empty if it can."""
    return next((why for each, why in wording.broken.items() if same_skill(name, each)), "")


def untestable(suite: Suite, scenarios: Sequence[Scenario], tiers: Sequence[str]) -> str:
    """Why a skill that these scenarios test is out of a tier's reach. Empty if none is."""
    for scenario in scenarios:
        for name in skills_tested(scenario):
            if why := unreadable(name, suite.wording):
                return why
        if scenario.side == "positive" and isinstance(scenario.trigger, SkillCheck):
            name, wording = scenario.trigger.name, suite.wording
            for tier in map(suite.tier, tiers):
                if why := _twinned(name, wording, tier) or out_of_reach(
                    name, scenario, wording, tier
                ):
                    return why
    return ""


def _twinned(name: str, wording: Wording, tier: Tier) -> str:
    """Only Claude Code says which of two skills of one name it used, and only for plugins'."""
    short = name.rpartition(":")[2]
    twins = [each for each in wording.skills if each.name == short]
    apart = ":" in name and all(each.plugin for each in twins)
    if len({each.body for each in twins}) < 2 or (
        apart and registered_name(tier.agent) == "claude-code"
    ):
        return ""
    return (
        f"{len(twins)} skills are named {short}, so a trial cannot show which was used; rename one"
    )


def out_of_reach(name: str, scenario: Scenario, wording: Wording, tier: Tier) -> str:
    """Why this tier could not use the skill in this scenario, with the remedy. Empty if it can."""
    short = name.rpartition(":")[2]
    kind = registered_name(tier.agent)
    named = invokes(scenario.request, short)
    if kind == "claude-code" and (known := _known_otherwise(name, wording)):
        return f"the skill {name} goes by {known}; use that name"
    hidden = [_hidden_by(skill, tier) for skill in wording.skills if skill.name == short]
    if hidden and (named or tier.agent.sources() or not all(hidden)):
        return ""
    if short in _in_fixture(scenario.start()):
        return ""
    if kind == "claude-code" and short in _also_for_claude_code(scenario.start(), wording):
        return ""
    if hidden:
        remedy = f"remove that, or invoke it in the prompt (/{short}; for Codex, ${short})"
        return f"the skill {name} has `{hidden[0]}`, so no model is shown it; {remedy}"
    if name in _BUILT_IN.get(kind, ()):
        return ""
    # A CLI has more skills than it lists, and `setup:` may install one.
    if tier.agent.own_tools and (named or any(short in command for command in scenario.setup)):
        return ""
    if tier.agent.sources() and (not wording.skills or _in_own_files(short, wording, tier)):
        return ""
    return f"the wording has no such skill as {name}; correct the name, or add it under [wording]"


def _known_otherwise(name: str, wording: Wording) -> str:
    """The right name, if this one is a plugin skill's folder or has the wrong plugin before it."""
    short = name.rpartition(":")[2]
    if any(name == skill.name for skill in wording.skills):
        return ""
    meant = [
        names[-1]
        for names in (names_of(skill, wording) for skill in wording.skills)
        if any(same_skill(short, each) for each in names)
    ]
    return "" if any(same_skill(name, each) for each in meant) else next(iter(meant), "")


def _front(file: File) -> str:
    return front_matter.split(file.text)[0] or ""


def _skill_names(path: str, file: File) -> list[str]:
    """A SKILL.md goes by its folder, and by the name in its front matter."""
    return [PurePosixPath(path).parent.name, *_NAME.findall(_front(file))]


def _in_fixture(fixture: Tree) -> Iterator[str]:
    for path in fixture:
        if re.search(r"(^|/)skills/.+/SKILL\.md$", path):
            yield from _skill_names(path, fixture[path])


def _also_for_claude_code(fixture: Tree, wording: Wording) -> Iterator[str]:
    """Claude Code lists commands as skills, and takes a plugin whole, with its own folders."""
    files = [(path, fixture[path]) for path in fixture if "/.claude/commands/" in f"/{path}"]
    for plugin in wording.plugins.values():
        # A manifest may put commands in any folder.
        moved = '"commands"' in plugin.get(".claude-plugin/plugin.json", File(b"")).text
        files += [
            (path, file)
            for path, file in plugin.items()
            if moved or path.startswith("commands/") or path.endswith("/SKILL.md")
        ]
    for path, file in files:
        if path.endswith(".md") and not _MANUAL.search(_front(file)):
            stem = PurePosixPath(path).stem
            yield from _skill_names(path, file) if stem == "SKILL" else [stem]


def _hidden_by(skill: Skill, tier: Tier) -> str:
    if registered_name(tier.agent) == "gemini":
        return ""
    if registered_name(tier.agent) == "opencode":
        return ""
    if registered_name(tier.agent) != "codex":
        return "disable-model-invocation" if skill.manual else ""
    return "allow_implicit_invocation: false" if hidden_from_codex(skill) else ""


def _in_own_files(name: str, wording: Wording, tier: Tier) -> bool:
    files = {p: file for p, file in wording.files.items() if p.startswith("files/")}
    return any(name in path or name in file.text for path, file in {**files, **tier.source}.items())
