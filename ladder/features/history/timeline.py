"""The history by tier: each wording in turn, with each level's results under it."""

from collections.abc import Collection, Iterable
from itertools import groupby

from attrs import frozen

from ladder.core.results import AGENT_FILES, HistoryLine, Sides, Status

_PARTS = {"scenarios": "surface", "checker": "checker or judge", "user": "simulated user"}


@frozen
class LevelHistory:
    level: int
    statuses: tuple[Status, ...]
    """Of each counted run, from oldest to newest."""
    sides: Sides | None
    """The latest run's scenarios that passed, and all of them. None if it left some undecided."""
    failed: tuple[str, ...]
    changed: tuple[str, ...]
    """What else moved since the level's last result, so that the two cannot be compared."""


@frozen
class WordingPeriod:
    """An unbroken stretch of one tier's runs on one wording and one surface."""

    tier: str
    wording: str
    at: str
    commit: str | None
    current: bool
    results: tuple[LevelHistory, ...]


def timeline(entries: Iterable[HistoryLine], current: Collection[str]) -> list[WordingPeriod]:
    """`entries` are from oldest to newest, and `current` are the hashes of today's wording."""
    by_tier: dict[str, list[HistoryLine]] = {}
    for entry in entries:
        by_tier.setdefault(entry.tier, []).append(entry)
    return [_turn(stretch, current) for own in by_tier.values() for stretch in _stretches(own)]


def _changed(before: HistoryLine, after: HistoryLine) -> tuple[str, ...]:
    moved = before.fingerprint.moved(after.fingerprint)
    moved = [part for part in moved if part not in ("wording", AGENT_FILES)]
    if before.model and after.model and before.model != after.model:
        moved.append("model")
    return tuple(_PARTS.get(part, part) for part in moved)


def _stretches(entries: Iterable[HistoryLine]) -> list[list[tuple[HistoryLine, tuple[str, ...]]]]:
    stretches: list[list[tuple[HistoryLine, tuple[str, ...]]]] = []
    last: dict[int, HistoryLine] = {}
    for entry in entries:
        changed = _changed(last.get(entry.level, entry), entry)
        last[entry.level] = entry
        so_far = [each for each, _ in stretches[-1]] if stretches else []
        reworded = not so_far or so_far[0].fingerprint.wording != entry.fingerprint.wording
        if reworded or (changed and any(each.level == entry.level for each in so_far)):
            stretches.append([])
        stretches[-1].append((entry, changed))
    return stretches


def _turn(
    stretch: list[tuple[HistoryLine, tuple[str, ...]]], current: Collection[str]
) -> WordingPeriod:
    first, _ = stretch[0]
    results = []
    ordered = sorted(stretch, key=lambda each: each[0].level)
    for level, group in groupby(ordered, key=lambda each: each[0].level):
        entries, changes = zip(*group, strict=True)
        latest = entries[-1]
        statuses = tuple(each.status for each in entries)
        results.append(
            LevelHistory(level, statuses, latest.result.sides or None, latest.failed, changes[0])
        )
    wording = first.fingerprint.wording
    return WordingPeriod(
        first.tier, wording, first.at, first.commit, wording in current, tuple(results)
    )
