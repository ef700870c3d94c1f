"""The wording in parts: what every trial is shown, and what only a skill's use or reading shows."""

import re
from collections.abc import Collection, Mapping

from ladder.checks.shown import IMPORTS_A_SKILL
from ladder.core.agent import Wording
from ladder.core.files import File, digest
from ladder.core.results import EVERY_SKILL
from ladder.files import front_matter

SKILL = "skill "
"""The name of each part that is a skill's body and files starts so."""
_IN_A_SKILL = re.compile(r"((?:plugins/[^/]+/)?skills/[^/]+)/(.+)")
_LISTED = re.compile(r"agents/openai\.ya?ml|.+/SKILL\.md")
"""Files of a skill from which a CLI makes its listing."""
_HOOKS = re.compile(r"""^["']?hooks["']?\s*:""", re.MULTILINE)
_HOOK_FILE = re.compile(r"plugins/[^/]+/(hooks/.*|\.claude-plugin/plugin\.json)")


def wording_parts(wording: Wording) -> dict[str, str]:
    """A hash for each part, by a name that a user can read."""
    names = {id(each.files["SKILL.md"]): each.name for each in wording.skills}
    parts: dict[str, dict[str, File]] = {}
    hooked = False
    for path, file in wording.files.items():
        found = _IN_A_SKILL.fullmatch(path)
        name = found and names.get(id(wording.files.get(f"{found[1]}/SKILL.md")))
        if found and name and found[2] == "SKILL.md":
            front, body = front_matter.split(file.text.replace("\r\n", "\n"))
            hooked |= bool(_HOOKS.search(front or ""))
            parts.setdefault(f"front matter of {name}", {})[path] = _as_file(front or "")
            parts.setdefault(SKILL + name, {})[path] = _as_file(body)
        elif found and name and not _LISTED.fullmatch(found[2]):
            parts.setdefault(SKILL + name, {})[path] = file
        else:
            hooked |= bool(_HOOK_FILE.fullmatch(path)) and b"hooks" in file.data
            hooked |= bool(IMPORTS_A_SKILL.search(file.data)) and path == "instructions.md"
            part = "instructions" if path == "instructions.md" else "other files"
            part = f"tools of {path[4:-5]}" if path.startswith("mcp/") else part
            parts.setdefault(part, {})[path] = file
    # A hook or an import may put any skill's text before the model, and leaves no step.
    prefix = "the files of " * hooked
    return {prefix * n.startswith(SKILL) + n: digest(own)[:12] for n, own in sorted(parts.items())}


def _as_file(text: str) -> File:
    return File(text.encode("utf-8", "replace"))


def differing(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in old.items() ^ new.items()})


def seen(parts: Collection[str], shown: Collection[str]) -> list[str]:
    """Of these parts, those that a trial met if it was shown these skills."""
    if EVERY_SKILL in shown:
        return list(parts)
    return [name for name in parts if not name.startswith(SKILL) or name[len(SKILL) :] in shown]


def as_seen(parts: Mapping[str, str], shown: Collection[str]) -> dict[str, str]:
    """The hash of each of these skills, and under "" of what every trial is shown."""
    always = digest({name: parts[name] for name in seen(parts, ())})[:12]
    return {"": always} | {name: parts.get(SKILL + name, "") for name in sorted(shown) if name}
