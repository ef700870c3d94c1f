"""Which files of a skill or a plugin are its tests. No agent may read their answers."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ladder.core.files import Tree
from ladder.files import workbook
from ladder.files.documents import FileError

TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".yaml", ".yml", *workbook.SUFFIXES}
)
EVAL_WORD = re.compile(r"(?<![a-z])(eval(s|uations?)?|trigger(s|ing)?)(?![a-z])", re.IGNORECASE)
_HEAD = 16_000
"""Bytes in which to look for a column's name. A skill may ship megabytes of data."""
_LABEL = rb"should.?(not.?)?trigger|expect(ed)?.?skill"
_PROMPT = rb"(prompt|query|queries|question|text|input|positive|negative)s?"


def stray_tests(tree: Tree) -> Iterator[str]:
    """The files and folders of cases that lie outside evals/."""
    for name, file in tree.items():
        path = PurePosixPath(name)
        if path.name == "SKILL.md" and f"{path.parent}-workspace/SKILL.md" not in tree:
            # skill-creator keeps eval files, and the answers of earlier runs, in NAME-workspace.
            if any(each.startswith(f"{path.parent}-workspace/") for each in tree):
                yield f"{path.parent}-workspace"
        elif path.parent.name == "graders":
            case = path.parent.parent
            if f"{case}/prompt.md" in tree or f"{case}/case.yaml" in tree:
                yield str(case)
        elif path.suffix.lower() in TABLE_SUFFIXES and _holds_cases(tree, path, file.data):
            yield name


def _first_rows(path: PurePosixPath, data: bytes) -> bytes:
    try:
        sheets = workbook.read_sheets(Path(path), data)
    except FileError:
        return b"prompt"  # Its name is all that there is to go by.
    return "\n".join(",".join(cells) for each in sheets for _, cells in each.rows[:5]).encode()


def _holds_cases(tree: Tree, path: PurePosixPath, data: bytes) -> bool:
    """A name is not enough: a skill about databases may need its own triggers.json."""
    home = next((each for each in path.parents if f"{each}/SKILL.md" in tree), "")
    names = _LABEL + (b"|" + _PROMPT if EVAL_WORD.search(str(path.relative_to(home))) else b"")
    if sheets := path.suffix.lower() in workbook.SUFFIXES:
        # A workbook is slow to open, so only one that is named like an eval file is.
        data = _first_rows(path, data) if names != _LABEL else b""
    # Only as a column or a key, since a manifest's description may say "should trigger" too.
    if sheets or path.suffix.lower() in (".csv", ".tsv"):
        shape = rb"""(?im)(^|[,;\t])\W{0,4}(\w+_)?(%b)["' ]*([,;\t\r]|$)"""
    else:
        shape = rb"""(?im)(^[ \t-]*|[{,]\s*|["'])(\w+_)?(%b)["']?\s*:"""
    data = data[:_HEAD].removeprefix(BOM_UTF8)
    return bool(re.search(shape % names, data))
