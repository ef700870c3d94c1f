"""Find other tools' eval files beneath a path, and give each to its reader."""

import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.features.importing import case_tables, plugin_eval
from ladder.features.importing.cases import FoundCases, Hints, SkippedCase
from ladder.files import front_matter
from ladder.files.documents import read_text
from ladder.files.table import ColumnError
from ladder.suite.clone import Clone
from ladder.workspace.disk import litter

_SUFFIXES = frozenset({".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".yaml", ".yml"})
_NOT_CASES = frozenset({"files", "assets", "inputs", "fixtures", "results", "node_modules"})
"""Folders to skip, since a case's input file may itself look like a table of cases."""
_EVAL_NAME = re.compile(r"eval|trigger|case|prompt|quer|hold|held", re.IGNORECASE)
_EVAL_FOLDERS = frozenset({"evals", "eval", "evaluations", "tests", "test"})
_SKILL_NAME = re.compile(r"""^name: *["']?(\w[\w.-]*)["']?\s*(#.*)?$""", re.MULTILINE)


def read_cases(path: Path, hints: Hints) -> FoundCases:
    """Read a file or a folder. A bad file is an error, but inside a folder it is skipped."""
    if path.name in plugin_eval.CASE_FILES and path.is_file():
        return _read(path.parent, hints)
    if not path.is_dir():
        return _read(path, hints)
    reading = FoundCases()
    paths = list(_eval_paths(path))
    kept = Clone(path).among(paths)
    for found in paths:
        place = found.relative_to(path).as_posix()
        if found not in kept:
            reading.skipped.append(SkippedCase(place, "git ignores it; import it by name"))
        elif found.is_dir():
            reading.extend(_read(found, hints))
        elif found.parent != path and not _EVAL_NAME.search(found.name):
            reading.skipped.append(SkippedCase(place, "if it holds cases, import it by name"))
        else:
            try:
                reading.extend(_read(found, hints))
            except LadderError as error:
                reason = error.problem if isinstance(error, ColumnError) else str(error)
                reading.skipped.append(SkippedCase(place, reason))
    return reading


def _read(path: Path, hints: Hints) -> FoundCases:
    """One table file or one case folder. A case that names no skill is about the one it lies in."""
    reader = plugin_eval.read if path.is_dir() else case_tables.read
    owner = _owner(path.absolute()) if hints.watched else None
    if owner is None or {name.rpartition(":")[2] for name in hints.watched} == {owner}:
        return reader(path, hints)
    found = reader(path, evolve(hints, watched=(owner,)))
    return evolve(found, cases=[evolve(c, skills=c.skills or (owner,)) for c in found.cases])


def _owner(path: Path) -> str | None:
    """The name of the skill that has this path in its folder of evals, or beside its SKILL.md."""
    path = path.parent.resolve() / path.name
    above = (each.parent for each in (path, *path.parents) if each.name in _EVAL_FOLDERS)
    for home in (path.parent, *above):
        if (home / "SKILL.md").is_file():
            head, _ = front_matter.split(read_text(home / "SKILL.md"))
            named = _SKILL_NAME.search(head or "")
            return named[1] if named else home.name
    return None


def _eval_paths(folder: Path) -> Iterator[Path]:
    """Each table file and each `claude plugin eval` case folder beneath this folder."""
    if plugin_eval.is_case(folder):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or litter(path.name):
            continue
        if path.is_file() and path.suffix.lower() in _SUFFIXES:
            yield path
        elif path.is_dir() and not path.is_symlink():
            # A suite's own pair files, the reserve's among them, are not eval files.
            own = path.name in layout.PAIR_FOLDERS and (folder / layout.CONFIG).exists()
            if not own and path.name not in _NOT_CASES:
                yield from _eval_paths(path)
