"""The history as a ratchet: for each tier, each wording in turn and what each level made of it."""

from collections.abc import Collection, Iterable, Mapping
from itertools import groupby

from attrs import frozen

from ladder.core.results import Entry, Status
from ladder.core.suite import Side

_PARTS = {"scenarios": "surface", "checker": "checker or judge", "user": "simulated user"}


@frozen
class Result:
    level: int
    statuses: tuple[Status, ...]
    """Of each counted run, from oldest to newest."""
    sides: Mapping[Side, tuple[int, int]] | None
    """The latest run's scenarios that passed, and all of them. None if it left some undecided."""
    failed: tuple[str, ...]
    changed: tuple[str, ...]
    """What else moved since the level's last result, so that the two cannot be compared."""


@frozen
class Turn:
    """An unbroken stretch of one tier's runs on one wording and one surface."""

    tier: str
    wording: str
    at: str
    commit: str | None
    current: bool
    results: tuple[Result, ...]


def ratchet(entries: Iterable[Entry], current: Collection[str]) -> list[Turn]:
    """`entries` are from oldest to newest, and `current` are the hashes of today's wording."""
    by_tier: dict[str, list[Entry]] = {}
    for entry in entries:
        by_tier.setdefault(entry.tier, []).append(entry)
    return [_turn(stretch, current) for own in by_tier.values() for stretch in _stretches(own)]


def _changed(before: Entry, after: Entry) -> tuple[str, ...]:
    moved = [part for part in before.fingerprint.moved(after.fingerprint) if part != "wording"]
    if before.model and after.model and before.model != after.model:
        moved.append("model")
    return tuple(_PARTS.get(part, part) for part in moved)


def _stretches(entries: Iterable[Entry]) -> list[list[tuple[Entry, tuple[str, ...]]]]:
    stretches: list[list[tuple[Entry, tuple[str, ...]]]] = []
    last: dict[int, Entry] = {}
    for entry in entries:
        changed = _changed(last.get(entry.level, entry), entry)
        last[entry.level] = entry
        so_far = [each for each, _ in stretches[-1]] if stretches else []
        reworded = not so_far or so_far[0].fingerprint.wording != entry.fingerprint.wording
        if reworded or (changed and any(each.level == entry.level for each in so_far)):
            stretches.append([])
        stretches[-1].append((entry, changed))
    return stretches


def _turn(stretch: list[tuple[Entry, tuple[str, ...]]], current: Collection[str]) -> Turn:
    first, _ = stretch[0]
    results = []
    ordered = sorted(stretch, key=lambda each: each[0].level)
    for level, group in groupby(ordered, key=lambda each: each[0].level):
        entries, changes = zip(*group, strict=True)
        latest = entries[-1]
        statuses = tuple(each.status for each in entries)
        sides = None if latest.partial else latest.sides
        results.append(Result(level, statuses, sides, latest.failed, changes[0]))
    wording = first.fingerprint.wording
    return Turn(first.tier, wording, first.at, first.commit, wording in current, tuple(results))
