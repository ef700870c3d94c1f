"""`init --agent-skill`: the skill that teaches a project's coding agents to use ladder."""

import os
from pathlib import Path

from ladder.core.errors import LadderError
from ladder.features.init.config_text import TEMPLATES
from ladder.suite import ignoring

_SIGNS = {
    ".claude": (".claude", "CLAUDE.md"),
    ".agents": (".agents", "AGENTS.md", "GEMINI.md", ".codex", ".gemini", ".opencode"),
}
"""By the folder that some CLIs take skills from, what shows that a project uses one of them."""


def write_agent_skill(folder: Path) -> tuple[list[str], list[str]]:
    """At the top of the folder's repository. Returns the paths from `folder`, and any notes."""
    top = (folder.is_dir() and ignoring.repository(folder)) or folder
    used = [name for name, signs in _SIGNS.items() if any((top / each).exists() for each in signs)]
    text, written, notes = (TEMPLATES / "ladder/SKILL.md").read_bytes(), [], []
    for path in (top / name / "skills/ladder/SKILL.md" for name in used or _SIGNS):
        shown = Path(os.path.relpath(path, folder)).as_posix()
        try:
            if not os.path.lexists(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text)
                written.append(shown)
            elif path.read_bytes().replace(b"\r\n", b"\n") != text:
                notes.append(f"kept your {shown}; remove it first to get this version's")
        except OSError as error:
            raise LadderError(f"cannot write {path}: {error.strerror}") from None
    return written, notes
