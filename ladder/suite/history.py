"""ladder.history: a line for each counted run of a level on a tier."""

from pathlib import Path

from attrs import evolve

from ladder.core import layout
from ladder.core.results import HistoryLine
from ladder.suite import edits, lines


def _key(entry: HistoryLine) -> tuple[str, str, int]:
    return entry.run, entry.tier, entry.level


def read_history(root: Path) -> list[HistoryLine]:
    """From oldest to newest, whatever order a merge left the lines in."""
    entries = lines.read(
        root / layout.HISTORY, lambda fields: lines.converter.structure(fields, HistoryLine)
    )
    # A merge can keep an early and a late line of one run. It still counts once.
    entries.sort(key=lambda entry: (entry.status != "inconclusive", not entry.partial))
    return sorted({_key(entry): entry for entry in entries}.values(), key=lambda entry: entry.at)


def record(root: Path, entry: HistoryLine) -> None:
    """Add a run's line, or bring it up to date. It keeps the time at which it was decided."""
    with edits.editing(root):
        entries = {_key(each): each for each in read_history(root)}
        if (old := entries.get(_key(entry))) and old.status == entry.status:
            entry = evolve(entry, at=old.at)
        if entry != old:
            entries[_key(entry)] = entry
            ordered = sorted(entries.values(), key=lambda each: each.at)
            edits.commit(
                root, {layout.HISTORY: lines.dump(map(lines.converter.unstructure, ordered))}
            )
