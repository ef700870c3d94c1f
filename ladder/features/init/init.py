"""`ladder init`: a small working suite, built in a scratch folder and then written in one edit."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from attrs import evolve

from ladder.core import layout
from ladder.core.errors import LadderError, Mistake, SuiteError
from ladder.core.files import File
from ladder.core.suite import Suite
from ladder.core.text import decode, listed
from ladder.features.drafting.editor_schemas import schema_comment, schema_files
from ladder.features.init import cases, layouts
from ladder.features.init.agent_skill import write_agent_skill
from ladder.features.init.behaviours import Additions, additions
from ladder.features.init.config_text import TEMPLATES, inline, template
from ladder.features.init.delivery import paths_for, read_skills
from ladder.features.init.records import NewSuite
from ladder.store.opened import open_suite
from ladder.suite import edits
from ladder.suite.load import load, reparse, with_wording
from ladder.suite.lock import Lock
from ladder.workspace import disk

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


def init(
    folder: Path | str = ".",
    skill: Path | str | None = None,
    *,
    skills: Path | str | None = None,
    instructions: Path | str | None = None,
    agent_skill: bool = False,
) -> NewSuite:
    """Start a suite in `folder`: for that wording, or else as an example. It overwrites nothing.

    With `skills` or `instructions`, a suite that is there already gains the behaviours it lacks.
    `agent_skill` writes ladder's skill for coding agents, and by itself starts no suite.
    """
    root = Path(folder).resolve()
    if agent_skill and skill is skills is instructions is None:
        started = NewSuite(root, None, (), (), only_skill=True)
    else:
        started = _start(root, skill, skills, instructions)
    written, notes = write_agent_skill(root) if agent_skill else ([], [])
    return evolve(started, agent_skill=tuple(written), notes=(*started.notes, *notes))


def _start(
    root: Path, skill: Path | str | None, skills: Path | str | None, instructions: Path | str | None
) -> NewSuite:
    if skill is not None and skills is not None:
        raise LadderError("give --skill for one skill or --skills for all of them, but not both")
    top = None if skills is None else Path(skills).expanduser().resolve()
    rules = None if instructions is None else _instructions(Path(instructions))
    home = None if skill is None else layouts.one_skill(Path(skill))
    with TemporaryDirectory() as scratch:
        stage = Path(scratch)
        if home is None and (top or rules) and (root / layout.CONFIG).is_file():
            return _extend(root, stage, top, rules)
        tested = root in (home and home.resolve(), top) and layouts.is_skill(root)
        _check_room(root, tested)
        if home:
            started, files = _for_one_skill(root, stage, home, rules)
        elif top or rules:
            started, files = _for_many(root, stage, top, rules)
        else:
            started, files = NewSuite(root, None, (), ()), _example()
    notes = list(started.notes)
    try:
        root.mkdir(parents=True, exist_ok=True)
        with edits.editing(root):
            _check_room(root, tested)
            files = {**files, **schema_files()}
            kept = [path for path in files if os.path.lexists(root / path)]
            notes += [f"kept your {path}" for path in kept]
            files = {path: data for path, data in files.items() if path not in kept}
            files |= dict(_line_files(root, notes))
            edits.commit(root, files)
    except OSError as error:
        raise LadderError(f"cannot write in {root}: {error.strerror}") from None
    return evolve(started, written=tuple(files), notes=tuple(notes))


def _instructions(path: Path) -> Path:
    """Given the file, or the folder that holds it."""
    path = path.expanduser()
    choices = [path, *(path / name for name in ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md"))]
    if found := next(filter(Path.is_file, choices), None):
        return found.parent.resolve() / found.name
    raise LadderError(f"there is no file {path}; give --instructions a CLAUDE.md or an AGENTS.md")


def _staged(stage: Path, text: str) -> Suite:
    """An empty suite with this ladder.toml, in which to try the pairs before any is written."""
    (stage / layout.SCHEMAS).mkdir(parents=True)
    (stage / layout.CONFIG).write_bytes(text.encode("utf-8"))
    return load(stage)


def _for_one_skill(
    root: Path, stage: Path, home: Path, rules: Path | None
) -> tuple[NewSuite, edits.Edit]:
    notes: list[str] = []
    places = layouts.with_siblings(home)
    shelf = read_skills(stage, places)
    if places[0] not in shelf.skills:
        raise SuiteError([Mistake(shelf.unreadable[0].place, shelf.unreadable[0].reason)])
    name, *siblings = (each.name for each in shelf.skills.values())
    notes += [f"its siblings are delivered too: {listed(siblings, 10)}"] if siblings else []
    new = Additions(paths_for(stage, root, shelf.skills, False, notes), rules)
    blank = Template(template("skill.toml")).substitute(name=inline(name))
    suite = _staged(stage, new.added_to(blank))
    imported, edit = cases.of_one_skill(suite, home.resolve(), notes)
    started = NewSuite(root, name, (), tuple(notes), imported, unreadable=tuple(shelf.unreadable))
    return started, {layout.CONFIG: new.added_to(blank, root).encode("utf-8"), **edit}


def _for_many(
    root: Path, stage: Path, top: Path | None, rules: Path | None
) -> tuple[NewSuite, edits.Edit]:
    new, blank = additions(root, stage, None, top, rules), template("many.toml")
    started, edit = _with_cases(root, _staged(stage, new.added_to(blank)), Lock(), top, new)
    return started, {layout.CONFIG: new.added_to(blank, root).encode("utf-8"), **edit}


def _extend(root: Path, stage: Path, top: Path | None, rules: Path | None) -> NewSuite:
    with open_suite(root, inbox=True, edit=True) as opened:
        suite, old = opened.suite, opened.suite.files[layout.CONFIG].data
        new = additions(root, stage, suite, top, rules)
        mark = BOM_UTF8 * old.startswith(BOM_UTF8)
        config = mark + new.added_to(decode(old), root).encode("utf-8")
        try:
            suite = with_wording(reparse(suite, {**suite.files, layout.CONFIG: File(config)}), None)
        except SuiteError as error:
            # As when the behaviours are one inline table, which cannot be added to from outside.
            names = listed(list(new.tables), 10)
            raise LadderError(f"cannot add {names} to ladder.toml: it would have {error}") from None
        started, edit = _with_cases(root, suite, opened.lock(), top, new)
        if config != old:
            edit = {layout.CONFIG: config, **edit}
            edits.commit(root, edit)
    return evolve(started, written=tuple(edit), existed=True)


def _with_cases(
    root: Path, suite: Suite, lock: Lock, top: Path | None, new: Additions
) -> tuple[NewSuite, edits.Edit]:
    imported = None
    edit: edits.Edit = {}
    if top and new.tables:
        imported, edit = cases.of_many_skills(suite, lock, top, new.shelf, new.tables)
    filled = {suite.name_of(pair.behaviour) for pair in suite.pairs}
    filled |= {each.behaviour for each in imported.added} if imported else set()
    empty = tuple(each.name for each in suite.behaviours.values() if each.name not in filled)
    notes, unreadable = tuple(new.notes), tuple(new.shelf.unreadable)
    return NewSuite(root, None, (), notes, imported, tuple(new.tables), empty, unreadable), edit


def _check_room(root: Path, in_skill: bool) -> None:
    if (root / layout.CONFIG).exists():
        raise LadderError(f"{root} is a suite already; `ladder import FILE` adds cases to it")
    # The loader would take the first four for its own, and leave the rest out of a skill.
    claimed = [*layout.PAIR_FOLDERS, layout.LOCK]
    claimed += [layout.FIXTURES, layout.WORDING, layout.LABELS] if in_skill else []
    for path in (root / name for name in claimed):
        if path.is_file() or (path.is_dir() and any(disk.walk(path, disk.litter))):
            remedy = "name a folder for it, as in `ladder init ladder-suite`"
            raise LadderError(f"{path} is there already, and a suite needs that name; {remedy}")


def _example() -> edits.Edit:
    files = {layout.CONFIG: template("example.toml").encode("utf-8")}
    for path, file in disk.read_tree(TEMPLATES / "example", disk.litter).items():
        head = schema_comment(path) if path.endswith(".yaml") else ""
        files[path] = head.encode("ascii") + file.data
    return files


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
