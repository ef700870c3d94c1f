"""Write a document to a file or to stdout. Each function gives a line that says what it wrote."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.text import clean, counted

STDOUT = "-"


def check_targets(targets: Iterable[object]) -> None:
    """Before any work, so that no document is written over another."""
    named = [str(each) for each in targets if each is not None]
    if "" in named:
        raise LadderError("a file's name is empty; give a name, or - for stdout")
    if named.count(STDOUT) > 1:
        raise LadderError("only one output can go to stdout; give the others a file each")
    if len({Path(each).resolve() for each in named}) < len(named):
        raise LadderError("two outputs have the same file; give each its own")


def write(target: Path | str, parts: Iterable[str], encoding: str = "utf-8") -> str:
    """Line ends are kept as they are: CSV has its own, and the page's hashes cover its script's."""
    if target == STDOUT:
        for part in parts:
            shown = clean(part) if sys.stdout.isatty() else part
            sys.stdout.buffer.write(shown.encode("utf-8", "replace"))
        sys.stdout.buffer.flush()
        return ""
    path = Path(target)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("w", encoding=encoding, errors="replace", newline="") as file:
            file.writelines(parts)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    return f"Wrote {target}"


def write_lines(target: Path | str, records: Iterable[Json]) -> str:
    return write(target, (json.dumps(record) + "\n" for record in records))


def write_trajectories(target: Path | str, trajectories: Iterable[dict[str, Json]]) -> str:
    """To one .jsonl or .json file, or else to a folder with a file for each."""
    path = Path(target)
    if target == STDOUT or path.suffix.lower() in (".jsonl", ".ndjson"):
        return write_lines(target, trajectories)
    if path.suffix.lower() == ".json":
        return write_lines(target, [list(trajectories)])
    if path.is_file():
        raise LadderError(f"{target} is a file; give --atif a folder, or a .jsonl or .json file")
    path.mkdir(parents=True, exist_ok=True)
    written = [
        write(path / f"{each['trajectory_id']}.json", [json.dumps(each, indent=2), "\n"])
        for each in trajectories
    ]
    return f"Wrote {counted(len(written), 'transcript')} in {target}"
