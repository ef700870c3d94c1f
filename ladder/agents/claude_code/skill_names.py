"""Claude Code has several names for one skill, and a check knows it by only one of them."""

import re
from collections.abc import Collection

from ladder.agents.streams import parse_row
from ladder.core.agent import Skill, Wording
from ladder.core.text import decode
from ladder.files import front_matter

PLUGIN_SKILL = re.compile(r"skills/([^/]+)/SKILL\.md")
_WRITTEN = re.compile(r"""(?m)^name:[ \t]*["']?([^"'#\r\n]*[^"'#\s])""")


def in_plugin(plugin: str, folder: str) -> str:
    """The name under which a plugin's skill is listed."""
    return f"{plugin}:{re.sub(r'[^A-Za-z0-9_-]', '-', folder)}"


def names_of(skill: Skill, wording: Wording) -> list[str]:
    """Those by its folder, and last the one that checks know it by."""
    if not skill.plugin:
        return [skill.name]
    files, own = wording.plugins[skill.plugin], skill.files["SKILL.md"]
    manifest = files.get(".claude-plugin/plugin.json")
    plugin = ((manifest and parse_row(manifest.data)) or {}).get("name", skill.plugin)
    folders = [m[1] for p in files if (m := PLUGIN_SKILL.fullmatch(p)) and files[p] == own]
    return [*(in_plugin(plugin, each) for each in folders), f"{plugin}:{skill.name}"]


def meanings(wording: Wording, listed: Collection[str]) -> dict[str, str]:
    """The skill that each name loads. `listed` has all that Claude Code says it can load."""
    aliases: dict[str, str] = {}
    exact: dict[str, str] = {}
    for skill in wording.skills:
        *folders, known = names_of(skill, wording)
        head, _ = front_matter.split(decode(skill.files["SKILL.md"].data).replace("\r\n", "\n"))
        prefix = known.removesuffix(skill.name)
        written = _WRITTEN.findall(head or "")
        for name in (*folders, known, *(prefix + each for each in written)):
            aliases |= {name: known, name.removeprefix(prefix): known}
        exact |= dict.fromkeys(folders or [known], known)
    # Bare `simplify` loads Claude Code's own skill, and must not count for a plugin's of that name.
    others = {name: f"{name} (not the one under test)" for name in aliases if name in listed}
    return aliases | others | exact
