"""Which skills' bodies and files a trial may have been shown. In doubt, it was shown them all.

A skill's tool shows that skill. A tool that reads or writes one named file shows the skill that the
file lies in. A mock tool shows nothing. Any other call, such as a search or a command, could have
found something in any skill, if not today then after an edit.
"""

from collections.abc import Iterable, Iterator, Sequence

from ladder.core.agent import Skill, invokes
from ladder.core.check import Evidence
from ladder.core.results import EVERY_SKILL
from ladder.core.rules import same_skill
from ladder.core.transcript import Action, Step

_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_PULLS_IN = ("!`", "```!", "@.")
"""Signs that a skill's body runs a command or attaches a file as it is loaded."""


def skills_shown(steps: Sequence[Step], evidence: Evidence) -> tuple[str, ...]:
    # A fixture's hook may read any file, and leaves no step.
    hooked = evidence.workspace and any(path in evidence.workspace.base for path in _SETTINGS)
    names = {name for step in steps for name in _of_step(step, evidence)}
    return (EVERY_SKILL,) if hooked or EVERY_SKILL in names else tuple(sorted(names))


def _of_step(step: Step, evidence: Evidence) -> Iterator[str]:
    skills = evidence.skills
    if step.kind == "user" and ("/" in step.text or "$" in step.text):
        yield from _loaded(each for each in skills if invokes(step.text, each.name))
    elif step.kind == "call" and step.tool not in evidence.mock_tools:
        yield from [] if step.actions else [EVERY_SKILL]
        for action in step.actions:
            yield from _of_action(action, skills)


def _of_action(action: Action, skills: Sequence[Skill]) -> Iterable[str]:
    if action.kind == "skill":
        return _loaded(each for each in skills if same_skill(each.name, action.target))
    if action.kind not in ("read", "write") or action.unsure:
        return [EVERY_SKILL]
    parts = action.target.replace("\\", "/").split("/")
    if "skills" not in parts:
        return []
    return [each.name for each in skills if each.name in parts] or [EVERY_SKILL]


def _loaded(skills: Iterable[Skill]) -> list[str]:
    return [EVERY_SKILL if any(s in each.body for s in _PULLS_IN) else each.name for each in skills]
