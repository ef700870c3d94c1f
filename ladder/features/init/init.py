"""`ladder init`: a small working suite, built in a scratch folder and then written in one edit."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from attrs import evolve, frozen

from ladder.core import layout
from ladder.core.errors import LadderError, Mistake, Refused, SuiteError
from ladder.core.files import File
from ladder.core.suite import SIDES
from ladder.core.text import decode
from ladder.features.drafting.pair_files import schema_comment
from ladder.features.importing import starter
from ladder.features.importing.cases import EvalCase, FoundCases, Hints, SkippedCase
from ladder.features.importing.eval_files import read_cases
from ladder.features.importing.import_cases import Imported, add_cases, hints_for
from ladder.features.init.editor_schemas import editor_schemas
from ladder.store.opened import open_suite
from ladder.suite import edits
from ladder.suite.clone import Clone
from ladder.suite.schema import WordingTable
from ladder.suite.structure import structure
from ladder.suite.wording import read_wording
from ladder.workspace import disk

_TEMPLATES = Path(__file__).parent / "templates"
_LINES = {
    ".gitignore": (f"{layout.PRIVATE}/",),
    ".gitattributes": (
        f"{layout.LOCK} merge=union",
        f"{layout.HISTORY} merge=union",
        f"{layout.labels_path('*')} merge=union",
    ),
    # Keeps ripgrep, and the coding agents that search with it, out of the held-out pairs.
    ".ignore": (f"/{layout.RESERVE}/",),
}


@frozen
class NewSuite:
    root: Path
    skill: str | None
    written: tuple[str, ...]
    notes: tuple[str, ...]
    imported: Imported | None = None


def init(folder: Path | str = ".", skill: Path | str | None = None) -> NewSuite:
    """Start a suite in `folder`: for that skill, or else as an example. It overwrites nothing."""
    root = Path(folder).resolve()
    home = None if skill is None else _skill_folder(Path(skill))
    _check_room(root, home)
    notes: list[str] = []
    name, imported = None, None
    files = {
        f"{layout.SCHEMAS}/{kind}.schema.json": f"{json.dumps(schema, indent=1)}\n".encode("ascii")
        for kind, schema in editor_schemas().items()
    }
    if home is None:
        files = _example() | files
    else:
        with TemporaryDirectory() as scratch:
            stage = Path(scratch)
            disk.write_tree(stage, {path: File(data) for path, data in files.items()})
            name, imported = _stage_skill(stage, home, notes)
            tree = disk.read_tree(stage, lambda each: each == layout.PRIVATE)
        staged = {path: file.data for path, file in tree.items() if path != layout.CONFIG}
        files = {layout.CONFIG: _skill_config(name, _way(root, home)), **staged}
    try:
        root.mkdir(parents=True, exist_ok=True)
        with edits.editing(root):
            _check_room(root, home)
            kept = [path for path in files if os.path.lexists(root / path)]
            notes += [f"kept your {path}" for path in kept]
            files = {path: data for path, data in files.items() if path not in kept}
            files |= dict(_line_files(root, notes))
            edits.commit(root, files)
    except OSError as error:
        raise LadderError(f"cannot write in {folder}: {error.strerror}") from None
    return NewSuite(root, name, tuple(files), tuple(notes), imported)


def _check_room(root: Path, skill: Path | None) -> None:
    if (root / layout.CONFIG).exists():
        raise LadderError(f"{root} is a suite already; `ladder import FILE` adds cases to it")
    # The loader would take the first four for its own, and leave the rest out of a skill.
    claimed = [*layout.PAIR_FOLDERS, layout.LOCK]
    claimed += [layout.FIXTURES, layout.WORDING, layout.LABELS] if root == skill else []
    for path in (root / name for name in claimed):
        if path.is_file() or (path.is_dir() and any(disk.walk(path, disk.litter))):
            remedy = "name a folder for it, as in `ladder init ladder-suite`"
            raise LadderError(f"{path} is there already, and a suite needs that name; {remedy}")


def _template(name: str) -> str:
    return "".join((_TEMPLATES / each).read_text("utf-8") for each in (name, "common.toml"))


def _example() -> dict[str, bytes]:
    files = {layout.CONFIG: _template("example.toml").encode("utf-8")}
    for path, file in disk.read_tree(_TEMPLATES / "example", disk.litter).items():
        kind = "criterion" if layout.is_criterion(path) else "pair"
        head = schema_comment(kind) if path.endswith(".yaml") else ""
        files[path] = head.encode("ascii") + file.data
    return files


def _skill_folder(path: Path) -> Path:
    """The folder that holds SKILL.md, given that file, that folder, or one not far above it."""
    path = path.expanduser().resolve()
    path = path.parent if path.name == "SKILL.md" else path
    if (path / "SKILL.md").is_file():
        return path
    places = ("*", "skills/*", ".claude/skills/*", ".agents/skills/*")
    found = sorted({each.parent.resolve() for at in places for each in path.glob(f"{at}/SKILL.md")})
    if len(found) > 1:
        names = ", ".join(os.path.relpath(each, path) for each in found[:20])
        raise LadderError(f"{path} holds several skills ({names}); give --skill one of them")
    if not found:
        raise LadderError(f"{path} has no SKILL.md; give --skill the folder that holds one")
    return found[0]


def _way(root: Path, skill: Path) -> str:
    """Relative where the two can move together, so that a clone of the repository works."""
    shared = any(skill.is_relative_to(each) for each in (root, *root.parents[:-1]))
    return Path(os.path.relpath(skill, root) if shared else skill).as_posix()


def _skill_config(name: str, path: str) -> bytes:
    name, path = (json.dumps(each, ensure_ascii=False) for each in (name, disk.portable(path)))
    return Template(_template("skill.toml")).substitute(name=name, path=path).encode("utf-8")


def _stage_skill(stage: Path, home: Path, notes: list[str]) -> tuple[str, Imported]:
    mistakes: list[Mistake] = []
    table = structure({"skills": str(home)}, WordingTable)
    wording = read_wording(Clone(stage), table, None, mistakes)
    if mistakes:
        raise SuiteError(mistakes)
    name = wording.skills[0].name
    edits.commit(stage, {layout.CONFIG: _skill_config(name, home.as_posix())})
    with open_suite(stage, inbox=True, edit=True) as opened:
        reading = _eval_cases(home, name, hints_for(opened.suite, Hints()))
        try:
            imported = add_cases(opened, reading, 1, None, None)
        except Refused:
            why = "holding it out would leave the run-set or the reserve without a side"
            reading.skipped.extend(
                SkippedCase(case.place, why) for case in reading.cases if case.held_out
            )
            reading = evolve(reading, cases=[case for case in reading.cases if not case.held_out])
            imported = add_cases(opened, reading, 1, None, None)
    lacking = [side for side in SIDES if all(each.side != side for each in imported.added)]
    # A stand-in beside a one-sided trigger set would let that set pass as if it were whole.
    if lacking and not (imported.added and any(case.labelled for case in reading.cases)):
        edits.commit(stage, {starter.PATH: starter.starter(name, lacking)})
        notes.append(
            f"no eval file gave a {' or a '.join(lacking)}, so {starter.PATH} stands in. It says "
            "little about the skill's description: import a trigger set, or write near misses"
        )
        imported = evolve(imported, missing=None)
    return name, imported


def _eval_cases(home: Path, name: str, hints: Hints) -> FoundCases:
    """The cases in the skill's evals/, and those in its plugin's that name the skill."""
    reading = FoundCases()
    plugin = [home.parent.parent] if home.parent.name == "skills" else []
    for folder in (each for each in (home, *plugin) if (each / "evals").is_dir()):
        found = read_cases(folder / "evals", hints)
        reading.extend(evolve(found, cases=[]))
        for case in found.cases:
            if _names(case, name) or (folder == home and not case.skills):
                # A positive that accepts another skill must not fail for using it.
                either = case.side == "positive" and len(case.skills) > 1
                reading.cases.append(case if either else evolve(case, skills=(name,)))
            else:
                about = (
                    f"it is about {', '.join(case.skills)}" if case.skills else "it names no skill"
                )
                reading.skipped.append(
                    SkippedCase(case.place, f"{about}; `ladder import` takes it")
                )
    return reading


def _names(case: EvalCase, skill: str) -> bool:
    return any(each.rpartition(":")[2] == skill for each in case.skills)


def _line_files(root: Path, notes: list[str]) -> Iterator[tuple[str, bytes]]:
    """Each file of lines for git and ripgrep: new, or with the missing lines after its own."""
    for name, lines in _LINES.items():
        path = root / name
        old = path.read_bytes() if path.is_file() else b""
        present = {line.strip() for line in decode(old).splitlines()}
        missing = [line for line in lines if line not in present]
        shown = " and ".join(f"`{line}`" for line in missing)
        # A later line would overrule one in which the user said something else of that path.
        spoken_of = any(line.split()[0].strip("/").encode("ascii") in old for line in missing)
        if missing and (spoken_of or b"\0" in old or path.is_symlink() or path.is_dir()):
            notes.append(f"left {name} as it is; see that it has {shown}")
        elif missing:
            end = b"\r\n" if b"\r\n" in old else b"\n"
            notes += [f"added {shown} to {name}"] if old else []
            start = old if old.endswith(b"\n") or not old else old + end
            yield name, start + b"".join(line.encode("ascii") + end for line in missing)
