"""What is wrong with the skills themselves. An agent may load them anyway, so none stops a run.

The rules on front matter are those of https://agentskills.io/specification. Fields that it does not
name are left alone, and so is `allowed-tools`, which Claude Code also takes as a list.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Literal, TypeAlias
from urllib.parse import unquote

from attrs import frozen

from ladder.core.agent import Skill, Wording
from ladder.core.fields import Json
from ladder.core.text import brief
from ladder.files import front_matter, yaml
from ladder.stats.similarity import near_duplicates

Rule: TypeAlias = Literal["unreadable", "duplicate", "similar", "link", "specification"]

_LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
_ENTRY = re.compile(r"(?m)^(name|description|compatibility|metadata):.*\n(?:[ \t-].*\n|\n)*")
_USUAL_FOLDERS = ("scripts", "references", "assets")
_NOT_A_PATH = re.compile(r"^www\.|[:@$*{<\[|]")
"""An address or a pattern."""
_FILE_NAME = re.compile(r"\w\.[A-Za-z]\w*$")


@frozen
class SkillFinding:
    skill: str
    rule: Rule
    message: str
    other: str | None = None
    """The second skill, where the finding is about two."""


def skill_findings(wording: Wording) -> list[SkillFinding]:
    """The worst kinds first."""
    paths = {id(file): path for path, file in wording.files.items()}
    skills = {posixpath.dirname(paths[id(s.files["SKILL.md"])]): s for s in wording.skills}
    found = [SkillFinding(name, "unreadable", why) for name, why in wording.broken.items()]
    found += [*_duplicates(skills), *_similar(skills)]
    for skill in skills.values():
        for target in _dead_links(skill):
            message = f"SKILL.md links to {target}, which is not among the skill's files"
            found.append(SkillFinding(_full_name(skill), "link", message))
    for folder, skill in skills.items():
        breaches = _breaches(skill, posixpath.basename(folder))
        found += [SkillFinding(_full_name(skill), "specification", each) for each in breaches]
    return found


def _full_name(skill: Skill) -> str:
    return f"{skill.plugin}:{skill.name}" if skill.plugin else skill.name


def _duplicates(skills: Mapping[str, Skill]) -> Iterator[SkillFinding]:
    first: dict[str, str] = {}
    for folder, skill in skills.items():
        if (other := first.setdefault(skill.name, folder)) != folder:
            message = (
                f"{other} and {folder} have the same name, "
                f"so `skill: {skill.name}` cannot tell them apart; rename one"
            )
            yield SkillFinding(_full_name(skill), "duplicate", message, _full_name(skills[other]))


def _similar(skills: Mapping[str, Skill]) -> Iterator[SkillFinding]:
    shown = {at: f"{s.description} {s.when_to_use}" for at, s in skills.items() if not s.manual}
    for each in near_duplicates(shown):
        skill, other = skills[each.name], skills[each.source]
        if skill.name != other.name:
            message = (
                f"its description shares {each.share:.0%} of its words with that of "
                f"{_full_name(other)}; say when to use which"
            )
            yield SkillFinding(_full_name(skill), "similar", message, _full_name(other))


def _dead_links(skill: Skill) -> list[str]:
    """Markdown links and images. A path in code or prose is as often one of the user's project."""
    targets = (unquote(re.split(r"[#?]", link)[0]) for link in _links(skill.body))
    paths = dict.fromkeys(posixpath.normpath(each) for each in targets if each)
    folders = {str(folder) for path in skill.files for folder in PurePosixPath(path).parents}
    missing = (path for path in paths if path not in skill.files and path not in folders)
    return [path for path in missing if _meant_as_own(path, folders)]


def _meant_as_own(path: str, folders: set[str]) -> bool:
    """Not a blank to fill in, as in [title](url), nor a file of the project, as in docs/api.md."""
    first, _, rest = path.partition("/")
    if _NOT_A_PATH.search(path):
        return False
    return first in {*folders, *_USUAL_FOLDERS} if rest else bool(_FILE_NAME.search(path))


def _links(markdown: str) -> Iterator[str]:
    if "](" not in markdown and "]:" not in markdown:
        return
    from markdown_it import MarkdownIt

    for block in MarkdownIt().parse(markdown):
        for token in block.children or ():
            if token.type in ("link_open", "image"):
                yield str(token.attrGet("href") or token.attrGet("src") or "")


def _fields(written: str) -> tuple[dict[str, Json], list[str]]:
    """The front matter's values, and the keys of the specification whose values are not YAML."""
    try:
        return dict(yaml.parse(written).value), []
    except yaml.YamlError:
        # The fault may lie only in a field of Claude Code's, such as `argument-hint: [a] [b]`.
        fields: dict[str, Json] = {}
        invalid = []
        for entry in _ENTRY.finditer(written):
            try:
                fields |= yaml.parse(entry[0]).value
            except yaml.YamlError:
                invalid.append(entry[1])
        return fields, invalid


def _breaches(skill: Skill, folder: str) -> Iterator[str]:
    fields, invalid = _fields(front_matter.split(skill.files["SKILL.md"].text)[0] or "")
    for key in invalid:
        yield f"`{key}` is not valid YAML, so a strict agent drops the skill; put it in quotes"
    for key, value in (fields | {"description": skill.description}).items():
        if key not in _LONGEST:
            continue
        if not isinstance(value, str) or not value.strip():
            yield f"`{key}` must be text, and not empty"
        elif (length := len(value.strip())) > _LONGEST[key]:
            yield f"`{key}` has {length:,} characters; shorten it to {_LONGEST[key]:,}"
    if not isinstance(yaml.typed(fields.get("metadata")), dict | None):
        yield "`metadata` must be a map of keys to values"
    if "name" not in fields and "name" not in invalid:
        yield "the front matter has no `name`; add the folder's name"
    elif isinstance(name := fields.get("name"), str) and name.strip():
        name = unicodedata.normalize("NFKC", name.strip())
        if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
            yield f"the name '{brief(name)}' must be lower-case words joined by single hyphens"
        elif name != unicodedata.normalize("NFKC", folder):
            yield f"its name is not that of its folder, {folder}; make them the same"
