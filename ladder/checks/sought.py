"""What `read` and `skill` look for in a tool's output: the files of a glob, or a skill's body."""

import posixpath
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache

from attrs import frozen

from ladder.actions.calls import tails
from ladder.actions.contents import Contents, Returned, words
from ladder.actions.sightings import StepCall
from ladder.checks import patterns
from ladder.core.agent import Skill, Workspace
from ladder.core.files import Changes, File, Tree
from ladder.core.rules import same_skill
from ladder.core.transcript import Action

_SKILL_FILE = re.compile(r"(?:^|/)skills/(?:[^/]+/)?([^/]+)/SKILL\.md$", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A\s*---.*?^---", re.DOTALL | re.MULTILINE)
_FRONT_LINE = re.compile(
    r"(\S+?[:-])?(\s*\d+[:\t→-])?(---$|(name|description|license|version|model|metadata|paths|"
    r"context|agent|when_to_use|[a-z]+(-[a-z]+)+):)"
)


@frozen(slots=False)
class SoughtFiles:
    glob: str
    workspace: Workspace | None = None

    @cached_property
    def contents(self) -> Contents:
        return Contents(self.workspace.base if self.workspace else {})

    def name(self, path: str) -> str:
        return f"read {path}"

    def covers(self, path: str) -> bool:
        return patterns.path_matches(self.glob, path)

    def aimed(self, action: Action) -> bool:
        if action.kind == "search":
            return patterns.folder_matches(self.glob, action.target)
        return action.kind == "read" and any(map(self.covers, self._linked(action.target)))

    def might_be_aimed(self, action: Action) -> bool:
        return action.kind == "read" and patterns.could_match(self.glob, action.target)

    def named(self, word: str) -> str | None:
        word = posixpath.normpath(word.replace("\\", "/"))
        whole = (each.target for each in tails(Action("read", f"/{word}")))
        if not self.workspace:
            return word if self.covers(word) and "." in word else None
        tree = self.workspace.base
        if (found := next((path for path in whole if path in tree), None)) and word[0] in "/$":
            return found if self.covers(found) else None
        if word in tree:
            return word if self.covers(word) else None
        # After a `cd`, or in `Path("docs") / "a.md"`, only the end of the path is written.
        known = self.contents.is_path(word) and "." in word
        return (
            next((p for p in tree if p.endswith(f"/{word}") and self.covers(p)), None)
            if known
            else None
        )

    def files(self, target: str) -> list[str]:
        tree = self.contents.tree
        if self.versions(path := self._linked(target)[-1]):
            return [path]
        known = dict.fromkeys([*tree, *self._changes])
        return [path for path in known if path.startswith(f"{target}/") and self.covers(path)]

    def versions(self, path: str) -> Sequence[File]:
        return list(filter(None, (self.contents.tree.get(path), self._changes.get(path))))

    @cached_property
    def _changes(self) -> Changes:
        return self.workspace.changes() if self.workspace else {}

    def is_content(self, line: str) -> bool:
        return True

    def enough(self, call: StepCall, back: Returned) -> bool:
        return True

    def _linked(self, path: str) -> list[str]:
        """The path, and then the file that it leads to."""
        with suppress(OSError, ValueError):
            return [path, self.workspace.resolve(path)] if self.workspace else [path]
        return [path]


def skill_at(path: str) -> str:
    """The name of the skill whose SKILL.md this is, if it is one."""
    found = _SKILL_FILE.search(path) if path[-8:].upper() == "SKILL.MD" else None
    return found[1] if found else ""


@lru_cache(maxsize=1024)
def _body(text: str, front: str) -> File:
    """Without the lines that the front matter repeats, which every listing shows."""
    shown = " ".join(words(front))
    lines = [line for line in text.splitlines() if " ".join(words(line)) not in shown]
    return File("\n".join(lines).encode("utf-8", "replace"))


_NO_FILES: Tree = {}
_latest: deque[tuple[Tree, Sequence[Skill], Contents]] = deque(maxlen=1)


def _with_bodies(base: Tree, skills: Sequence[Skill]) -> Contents:
    """The workspace, with the body of each skill in place of its file.

    Each of many skills is looked for in the same evidence, so the latest answer is kept.
    """
    for known_base, known_skills, contents in list(_latest):
        if known_base is base and known_skills is skills:
            return contents
    tree = dict(base)
    for path in [each for each in tree if each.endswith("/SKILL.md")]:
        front = _FRONT_MATTER.match(text := tree[path].text)
        tree[path] = _body(text[front.end() :], front[0]) if front else tree[path]
    for each in skills:
        front_text = f"{each.name} {each.description}"
        tree[f"{each.plugin or ''}/skills/{each.name}/SKILL.md"] = _body(each.body, front_text)
    _latest.append((base, skills, contents := Contents(tree)))
    return contents


@frozen(slots=False)
class SoughtSkill:
    skill: str
    workspace: Workspace | None = None
    skills: Sequence[Skill] = ()

    @cached_property
    def contents(self) -> Contents:
        return _with_bodies(self.workspace.base if self.workspace else _NO_FILES, self.skills)

    def name(self, path: str) -> str:
        return f"use skill {self.skill}"

    def covers(self, path: str) -> bool:
        name = skill_at(path)
        return bool(name and same_skill(self.skill, name))

    def aimed(self, action: Action) -> bool:
        return action.kind == "read" and self.covers(action.target)

    def might_be_aimed(self, action: Action) -> bool:
        return action.kind == "read" and bool(re.search(r"skills/?[^/]*/?$", action.target))

    def named(self, word: str) -> str | None:
        word = re.sub(r"\\+", "/", word)
        own = word.replace("*", self.skill.rpartition(":")[2])
        return word if self.covers(word) else own if self.covers(own) and self.files(own) else None

    def files(self, target: str) -> list[str]:
        found = [path for path in self.contents.tree if self.covers(path)]
        # A log may be of another version of the skill, and is then judged without it.
        return found if self.workspace or "*" in target else []

    def versions(self, path: str) -> Sequence[File]:
        return [self.contents.tree[path]]

    def is_content(self, line: str) -> bool:
        return not _FRONT_LINE.match(line)

    def enough(self, call: StepCall, back: Returned) -> bool:
        """A heading or two from each of several skills is a look at what there is."""
        reads = [each.target for each in call.step.actions if each.kind == "read"]
        several = sum(map(bool, map(_SKILL_FILE.search, reads))) > 1 or "*" in call.arguments
        return not several or back.lines > 2 or back.share >= 0.9
