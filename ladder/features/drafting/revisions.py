"""The parts of a wording that a model may rewrite, and wordings as folders of their own."""

import tempfile
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Literal

from attrs import evolve, frozen

from ladder.core import layout
from ladder.core.agent import Skill, Wording
from ladder.core.errors import Invalid, Mistake
from ladder.core.files import File
from ladder.core.rules import same_skill
from ladder.core.suite import LevelId
from ladder.files import front_matter
from ladder.suite import edits
from ladder.suite.wording import from_files
from ladder.workspace import disk, overlay

_BOM = "\ufeff"


@frozen
class _Part:
    path: str
    kind: Literal["instructions", "description", "body"]
    text: str
    skill: str = ""


def _parts(wording: Wording) -> Iterator[tuple[str, _Part]]:
    if "instructions.md" in wording.files:
        text = wording.instructions.strip()
        yield "instructions", _Part("instructions.md", "instructions", text)
    for skill in wording.skills:
        folder = _folder_of(wording, skill)
        path = f"{folder}/SKILL.md"
        yield f"{folder}/description", _Part(path, "description", skill.description, skill.name)
        yield f"{folder}/body", _Part(path, "body", skill.body, skill.name)


def _folder_of(wording: Wording, skill: Skill) -> str:
    """A skill's name is in its front matter, and need not be its folder's."""
    own = skill.files["SKILL.md"]
    return next(path for path, file in wording.files.items() if file is own).rpartition("/")[0]


def parts(wording: Wording) -> dict[str, str]:
    """The instructions, and each skill's description and body, by name."""
    return {name: part.text for name, part in _parts(wording)}


def parts_for(wording: Wording, skills: Collection[str], descriptions: bool) -> dict[str, str]:
    """Less the other skills' bodies, and perhaps their descriptions. All, if it lacks `skills`."""
    every = dict(_parts(wording))
    own = {p.skill for p in every.values() if any(same_skill(p.skill, each) for each in skills)}
    shared = ("instructions", "description") if descriptions else ("instructions",)
    return {n: p.text for n, p in every.items() if not own or p.skill in own or p.kind in shared}


def bodies(wording: Wording, skills: Collection[str]) -> dict[str, str]:
    own = (p for p in _parts(wording) if any(same_skill(p[1].skill, each) for each in skills))
    return {name: part.text for name, part in own if part.kind == "body"}


def revised(wording: Wording, texts: Mapping[str, str]) -> Wording:
    """The wording with new text for some parts, and all else as it was. Raises `Invalid`."""
    files, known = dict(wording.files), dict(_parts(wording))
    for name, new in texts.items():
        part = known[name]
        written = files[part.path].data.decode("utf-8")
        text = _spliced(written.removeprefix(_BOM).replace("\r\n", "\n"), part, new)
        text = text.replace("\n", "\r\n") if "\r\n" in written else text
        data = (_BOM * written.startswith(_BOM) + text).encode("utf-8")
        files[part.path] = evolve(files[part.path], data=data)
    mistakes: list[Mistake] = []
    result = from_files(files, mistakes)
    added = set(map(str, mistakes)) - set(wording.broken.values())
    if added or parts(result) != parts(wording) | dict(texts):
        raise Invalid("it would not load as it was written")
    return evolve(result, broken=wording.broken)


def _spliced(text: str, part: _Part, new: str) -> str:
    if part.kind == "description":
        return front_matter.with_description(text, new)
    if not part.text:
        return f"{text.rstrip()}\n{new}\n".lstrip("\n")
    before, _, after = text.rpartition(part.text)
    return before + new + after


def without_skills(wording: Wording, names: Collection[str]) -> Wording:
    own = (s for s in wording.skills if any(same_skill(name, _full_name(s)) for name in names))
    folders = tuple(f"{_folder_of(wording, skill)}/" for skill in own)
    files = {path: file for path, file in wording.files.items() if not path.startswith(folders)}
    return evolve(from_files(files, []), broken=wording.broken)


def _full_name(skill: Skill) -> str:
    return f"{skill.plugin}:{skill.name}" if skill.plugin else skill.name


def diff(old: Wording, new: Wording) -> str:
    paths = (p for p in {*old.files, *new.files} if old.files.get(p) != new.files.get(p))
    return overlay.diff(old.files, {path: new.files.get(path) for path in paths})


def _laid_out(wording: Wording) -> dict[str, File]:
    """The folder that `--wording` reads back as this wording. ladder.toml supplies the rest."""
    tree = {}
    for path, file in wording.files.items():
        if path.startswith("files/wording/") or not path.startswith("files/"):
            tree[path.removeprefix("files/wording/")] = file
    return tree


def _written(root: Path, stem: Path, wording: Wording) -> Path:
    """A folder that holds just this wording. One that holds anything else is left alone."""
    tree = _laid_out(wording)
    names = (stem.with_name(f"{stem.name}-{n}") if n > 1 else stem for n in count(1))
    with edits.editing(root):
        folder = next(each for each in names if not each.exists() or disk.read_tree(each) == tree)
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=edits.private_folder(root)) as scratch:
                disk.write_tree(Path(scratch, "wording"), tree)
                Path(scratch, "wording").rename(folder)
    return folder


def shelve(root: Path, wording: Wording) -> Path:
    """Keep a candidate in .ladder/, so that its runs can be resumed and repeated."""
    return _written(root, root / layout.CANDIDATES / wording.digest[:6], wording)


def publish(
    root: Path, label: LevelId | str, start: Wording, wording: Wording
) -> tuple[Path, Path]:
    """A folder in tuned/, and its diff. The diff lies beside it, or it would be hashed too."""
    name = f"{label} {wording.digest[:6]}".replace(" ", "-")
    folder = _written(root, root / layout.TUNED / name, wording)
    path = f"{layout.TUNED}/{folder.name}.diff"
    edits.commit(root, {path: diff(start, wording).encode("utf-8")})
    return folder, root / path
