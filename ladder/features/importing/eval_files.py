"""Find other tools' eval files beneath a path, and give each to its reader."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

from attrs import evolve

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.text import decode
from ladder.features.importing import case_tables, plugin_eval, promptfoo, unread_formats
from ladder.features.importing.cases import FoundCases, Hints, SkippedCase, named_holdout
from ladder.features.importing.promptfoo_files import DOCUMENTS, document, has_test_columns
from ladder.files import front_matter, workbook
from ladder.files.table import ColumnError, Table, normalised, read_tables
from ladder.suite.clone import Clone
from ladder.suite.skill_tests import EVAL_WORD, TABLE_SUFFIXES
from ladder.workspace.disk import litter

_NOT_CASES = frozenset({"files", "assets", "inputs", "fixtures", "results", "node_modules"})
"""Folders to skip, since a case's input file may itself look like a table of cases."""
_EVAL_NAME = re.compile(r"eval|trigger|case|prompt|quer|hold|held", re.IGNORECASE)
_BY_PRODUCT = re.compile(r"(^|/)iteration-\d+/|[._-]schema\.json$")
"""skill-creator's results, and the schemas of eval files."""
_AFFIXES = re.compile(
    r"(eval|evaluation|trigger|case|prompt|test|set)s?|queries|testing|workspace|holdout|heldout",
    re.IGNORECASE,
)
EVAL_FOLDERS = frozenset({"evals", "eval", "evaluations", "tests", "test", "testing"})
_SKILL_NAME = re.compile(r"""^name: *["']?(\w[\w.-]*)["']?\s*(#.*)?$""", re.MULTILINE)


def read_cases(path: Path, hints: Hints, mixed: bool = False) -> FoundCases:
    """Read a file or a folder. A bad file is an error, but inside a folder it is skipped.

    A `mixed` folder holds other things too, so only what is named like an eval file is read.
    """
    if path.name in plugin_eval.CASE_FILES and path.is_file():
        return _read(path.parent, hints)
    if not path.is_dir():
        return _read(path, hints)
    paths = [each for each in _eval_paths(path) if not mixed or _surely_evals(each)]
    return read_found(path, paths, hints)


def _surely_evals(path: Path) -> bool:
    return bool(EVAL_WORD.search(f"{path.parent.name}/{path.name}"))


def loose_eval_files(folder: Path) -> list[Path]:
    """Those that lie in the folder itself."""
    named = (each for each in sorted(folder.glob("[!.]*")) if EVAL_WORD.search(each.name))
    return [each for each in named if each.suffix.lower() in TABLE_SUFFIXES and each.is_file()]


def read_found(folder: Path, paths: Sequence[Path], hints: Hints) -> FoundCases:
    """Read what was found beneath a folder. The user named none of it, so nothing is an error."""
    reading = FoundCases()
    kept = Clone(folder).among(paths)
    # A config comes first, since the files that it refers to are not to be read a second time.
    for found in sorted(paths, key=lambda each: not each.name.startswith("promptfooconfig")):
        if found.resolve() in reading.parts:
            continue
        place = found.relative_to(folder).as_posix()
        if hints.many and _BY_PRODUCT.search(place):
            continue
        place = shown(found) if hints.many else place
        named = _EVAL_NAME.search(found.name) or (hints.many and _named_for(found, hints.skills, 1))
        if found not in kept:
            reading.skipped.append(SkippedCase(place, "git ignores it; import it by name"))
        elif found.is_file() and found.parent != folder and not named:
            reading.skipped.append(SkippedCase(place, "if it holds cases, import it by name"))
        else:
            try:
                reading.extend(_read(found, hints))
            except LadderError as error:
                reason = error.problem if isinstance(error, ColumnError) else str(error)
                reason = reason.replace(str(found), "it") if hints.many else reason
                reading.skipped.append(SkippedCase(place, reason))
    return reading


def shown(path: Path) -> str:
    """From the current folder, if it lies beneath that."""
    path, here = path.absolute(), Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def _read(path: Path, hints: Hints) -> FoundCases:
    """One table file or one case folder. A case that names no skill is about the one it lies in."""
    reader = plugin_eval.read if path.is_dir() else _read_file
    unassigned = hints.many and hints.behaviour is None
    home = _home(path.absolute()) if hints.watched or unassigned else None
    owner = _name_at(home) if home else _named_for(path, hints.skills) if unassigned else None
    watched = {name.rpartition(":")[2] for name in hints.watched}
    own = (owner,) if owner and watched != {owner} else ()
    found = reader(path, evolve(hints, watched=own or hints.watched))
    if not hints.many:
        return evolve(found, cases=[evolve(c, skills=c.skills or own) for c in found.cases])
    # Every skill may have a file of the same name.
    folder = f"{shown(path.parent)}/".removeprefix("./")
    cases = []
    for case in found.cases:
        # A grader that any skill satisfies does not say whose positive this is.
        vague = path.is_dir() and case.side == "positive" and case.skills == hints.skills
        by_folder = home and case.skills == (home.name,)
        skills = own if vague or by_folder else case.skills or own
        cases.append(evolve(case, place=folder + case.place, skills=skills))
    skipped = [evolve(each, place=folder + each.place) for each in found.skipped]
    return evolve(found, cases=cases, skipped=skipped)


def _read_file(path: Path, hints: Hints) -> FoundCases:
    content = document(path).value if path.suffix.lower() in DOCUMENTS else None
    if promptfoo.holds_tests(content):
        found = promptfoo.read(path, hints)
    else:
        if hints.prompt_column is None and hints.label_column is None:
            unread_formats.refuse(path, content)
        found = case_tables.read(read_tables(path), hints, _read_table)
    if named_holdout(workbook.file_and_sheet(path)[0]) and not any(c.held_out for c in found.cases):
        return evolve(found, cases=[evolve(case, held_out=True) for case in found.cases])
    return found


def _read_table(table: Table, hints: Hints) -> FoundCases:
    return (promptfoo.read_table if has_test_columns(table) else case_tables.read_rows)(
        table, hints
    )


def _home(path: Path) -> Path | None:
    """The skill's folder that has this path in its folder of evals, or beside its SKILL.md."""
    path = path.parent.resolve() / path.name
    above = (each.parent for each in (path, *path.parents) if each.name in EVAL_FOLDERS)
    return next((home for home in (path.parent, *above) if (home / "SKILL.md").is_file()), None)


def _name_at(home: Path) -> str:
    head, _ = front_matter.split(decode((home / "SKILL.md").read_bytes()).replace("\r\n", "\n"))
    named = _SKILL_NAME.search(head or "")
    return named[1] if named else home.name


def _named_for(path: Path, skills: Sequence[str], up: int = 4) -> str | None:
    """The skill in a path such as evals/pdf.json, pdf-triggers.csv or tests/pdf/evals.json."""
    by_name = {normalised(name): name for name in skills}
    near = list(path.absolute().parents)[:4]
    # A folder above the evals may have a skill's name only because the repository does.
    folders = [
        each.name
        for index, each in enumerate(near[:up])
        if each.name.endswith("-workspace") or any(e.name in EVAL_FOLDERS for e in near[index:])
    ]
    names = [name for name in (path.stem, *folders) if not _AFFIXES.fullmatch(name)]
    forms = (normalised(form) for name in names for form in (name, *_without_affixes(name)))
    return next((by_name[form] for form in forms if form in by_name), None)


def _without_affixes(name: str) -> Iterator[str]:
    """Each way of taking words such as `trigger` off its ends, the longest result first."""
    words = re.split(r"[-_. ]+", name)
    spans = sorted(combinations(range(len(words) + 1), 2), key=lambda span: span[0] - span[1])
    for start, end in spans:
        kept, cut = words[start:end], words[:start] + words[end:]
        if all(map(_AFFIXES.fullmatch, cut)) and not all(map(_AFFIXES.fullmatch, kept)):
            yield "-".join(kept)


def _eval_paths(folder: Path) -> Iterator[Path]:
    """Each table file and each `claude plugin eval` case folder beneath this folder."""
    if plugin_eval.is_case(folder):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or litter(path.name):
            continue
        if path.is_file() and path.suffix.lower() in TABLE_SUFFIXES:
            yield path
        elif path.is_dir() and not path.is_symlink():
            # A suite's own pair files, the reserve's among them, are not eval files.
            own = path.name in layout.PAIR_FOLDERS and (folder / layout.CONFIG).exists()
            if not own and path.name not in _NOT_CASES:
                yield from _eval_paths(path)
