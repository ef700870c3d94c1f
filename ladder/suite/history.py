"""ladder.history: a line for each counted run of a level on a tier."""

from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from ladder.core import layout
from ladder.core.results import HistoryLine
from ladder.core.suite import LevelId
from ladder.suite import edits, lines


def _key(entry: HistoryLine) -> tuple[str, str, LevelId]:
    return entry.run, entry.tier, entry.level_id


def read_history(root: Path) -> list[HistoryLine]:
    """From oldest to newest, whatever order a merge left the lines in."""
    entries = lines.read(
        root / layout.HISTORY, lambda fields: lines.converter.structure(fields, HistoryLine)
    )
    # A merge can keep an early and a late line of one run. It still counts once.
    entries.sort(key=lambda entry: (entry.status != "inconclusive", not entry.partial))
    return sorted({_key(entry): entry for entry in entries}.values(), key=lambda entry: entry.at)


def append(root: Path, entry: HistoryLine) -> None:
    """Make a result last at once, without reading the other lines. `record` tidies up."""
    with edits.editing(root):
        path, line = root / layout.HISTORY, lines.dump([lines.converter.unstructure(entry)])
        before = path.read_bytes().rstrip() + b"\n" if path.exists() else b""
        edits.commit(root, {layout.HISTORY: before + line})


def record(root: Path, new: Iterable[HistoryLine]) -> None:
    """Add a run's lines, or bring them up to date. Each keeps the time at which it was decided."""
    with edits.editing(root):
        entries = {_key(each): each for each in read_history(root)}
        for entry in new:
            old = entries.get(_key(entry))
            same = old is not None and old.status == entry.status
            entries[_key(entry)] = evolve(entry, at=old.at) if old and same else entry
        ordered = sorted(entries.values(), key=lambda each: each.at)
        edits.commit(root, {layout.HISTORY: lines.dump(map(lines.converter.unstructure, ordered))})
