"""Which skills' bodies and files a trial may have been shown. In doubt, it was shown them all.

A skill's tool shows that skill. A tool that reads or writes one named file shows the skill that the
file lies in. A mock tool shows nothing. Any other call, such as a search or a command, could have
found something in any skill, if not today then after an edit.
"""

import re
from collections.abc import Iterator, Sequence

from ladder.core.agent import Skill
from ladder.core.check import Evidence
from ladder.core.files import Tree
from ladder.core.results import EVERY_SKILL
from ladder.core.rules import same_skill
from ladder.core.transcript import Action, Step

IMPORTS_A_SKILL = re.compile(rb"@\S*skills/")
_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", "instructions.md")
_INVOKED = re.compile(r"(?m)(?:^\s*/|\$)([A-Za-z][\w.:-]*)(?![\w/])")
_PULLS_IN = re.compile(r"!`|```!|@\S*(\.\./|skills/)|^(context|agent)\s*:", re.MULTILINE)
"""Signs that a skill runs a command, attaches another's file or starts an agent as it is loaded."""


def skills_shown(steps: Sequence[Step], evidence: Evidence) -> tuple[str, ...]:
    names = {name for step in steps for name in _of_step(step, evidence)}
    if EVERY_SKILL in names or (evidence.workspace and _reaches_in(evidence.workspace.base)):
        return (EVERY_SKILL,)
    return tuple(sorted(names))


def _reaches_in(fixture: Tree) -> bool:
    """A fixture's hook, rule, import or link may bring in any skill's text, with no step."""
    return any(
        path.startswith((".claude/", ".gemini/", ".github/agents/"))
        or file.kind == "link"
        or (path.endswith(_INSTRUCTIONS) and IMPORTS_A_SKILL.search(file.data))
        for path, file in fixture.items()
    )


def _of_step(step: Step, evidence: Evidence) -> Iterator[str]:
    if step.kind == "user":
        for found in _INVOKED.finditer(step.text):
            # `$NAME` is also how a prompt writes a variable.
            yield from _loaded(found[1].rstrip(".:"), evidence.skills, sure="/" in found[0])
    elif step.kind == "call" and step.tool not in evidence.mock_tools:
        yield from [] if step.actions else [EVERY_SKILL]
        for action in step.actions:
            yield from _of_action(action, evidence.skills)


def _of_action(action: Action, skills: Sequence[Skill]) -> list[str]:
    if action.kind == "skill":
        return _loaded(action.target, skills)
    if action.kind not in ("read", "write") or action.unsure:
        return [EVERY_SKILL]
    parts = action.target.replace("\\", "/").split("/")
    if "skills" not in parts:
        return []
    return [each.name for each in skills if each.name in parts] or [EVERY_SKILL]


def _loaded(name: str, skills: Sequence[Skill], sure: bool = True) -> list[str]:
    """What is no skill of the wording, such as a plugin's command, may draw on any of them."""
    own = [each for each in skills if same_skill(each.name, name)]
    if (sure and not own) or any(_PULLS_IN.search(each.files["SKILL.md"].text) for each in own):
        return [EVERY_SKILL]
    return [each.name for each in own]
