"""The history by tier: each wording in turn, with each level's results under it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby

from attrs import frozen

from ladder.core.results import AGENT_FILES, HistoryLine, Sides, Status
from ladder.core.suite import LevelId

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
    behaviour: str = ""
    """Its name."""


@frozen
class WordingPeriod:
    """An unbroken stretch of one tier's runs on one wording and one surface."""

    tier: str
    wording: str
    at: str
    commit: str | None
    current: bool
    results: tuple[LevelHistory, ...]


def timeline(
    entries: Iterable[HistoryLine], current: Collection[str], name_of: Callable[[str], str] = str
) -> list[WordingPeriod]:
    """`entries` are from oldest to newest, and `current` are the hashes of today's wording."""
    by_tier: dict[str, list[HistoryLine]] = {}
    for entry in entries:
        by_tier.setdefault(entry.tier, []).append(entry)
    return [
        _turn(stretch, current, name_of) for own in by_tier.values() for stretch in _stretches(own)
    ]


def _changed(before: HistoryLine, after: HistoryLine) -> tuple[str, ...]:
    moved = before.fingerprint.moved(after.fingerprint)
    moved = [part for part in moved if part not in ("wording", AGENT_FILES)]
    if before.model and after.model and before.model != after.model:
        moved.append("model")
    return tuple(_PARTS.get(part, part) for part in moved)


def _stretches(entries: Sequence[HistoryLine]) -> list[list[tuple[HistoryLine, tuple[str, ...]]]]:
    stretches: list[list[tuple[HistoryLine, tuple[str, ...]]]] = []
    last: dict[LevelId, HistoryLine] = {}
    seen: set[LevelId] = set()
    # A change to one behaviour's surface must not leave half of the run in the stretch before.
    many = any(each.behaviour for each in entries)
    for _, lines in groupby(entries, lambda e: (e.run, e.fingerprint.wording, many or e.level_id)):
        run = [(each, _changed(last.get(each.level_id, each), each)) for each in lines]
        last |= {each.level_id: each for each, _ in run}
        wording = stretches[-1][0][0].fingerprint.wording if stretches else None
        reworded = wording != run[0][0].fingerprint.wording
        if reworded or any(changed and each.level_id in seen for each, changed in run):
            stretches.append([])
            seen = set()
        stretches[-1] += run
        seen |= {each.level_id for each, _ in run}
    return stretches


def _turn(
    stretch: list[tuple[HistoryLine, tuple[str, ...]]],
    current: Collection[str],
    name_of: Callable[[str], str],
) -> WordingPeriod:
    first, _ = stretch[0]
    results = []
    ordered = sorted(stretch, key=lambda each: each[0].level_id)
    for level, group in groupby(ordered, key=lambda each: each[0].level_id):
        entries, changes = zip(*group, strict=True)
        latest = entries[-1]
        statuses = tuple(each.status for each in entries)
        sides, name = latest.result.sides or None, name_of(level.behaviour)
        results.append(LevelHistory(level.number, statuses, sides, latest.failed, changes[0], name))
    wording = first.fingerprint.wording
    return WordingPeriod(
        first.tier, wording, first.at, first.commit, wording in current, tuple(results)
    )
