"""The history by tier: each wording in turn, with each level's results under it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from attrs import frozen

from ladder.core.results import AGENT_FILES, HistoryLine, Sides, Status
from ladder.core.suite import LevelId, Suite
from ladder.features.history.past_set_up import WHOLE, PastSetUps

_PARTS = {"scenarios": "surface", "checker": "checker or judge", "user": "simulated user"}


@frozen
class LevelHistory:
    level: int
    statuses: tuple[Status, ...]
    """Of each counted run of the whole level, from oldest to newest."""
    sides: Sides | None
    """The scenarios that passed in the end, and all of them. None if some were undecided."""
    failed: tuple[str, ...]
    changed: tuple[str, ...]
    """What else moved since the level's last result, so that the two cannot be compared."""
    behaviour: str = ""
    """Its name."""
    status: Status | None = None
    """Of the whole level, after the latest run. None if the history cannot tell."""
    part_runs: int = 0
    """How many counted runs played only some scenarios."""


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
    suite: Suite, entries: Sequence[HistoryLine], current: Collection[str]
) -> list[WordingPeriod]:
    """`entries` are from oldest to newest, and `current` are the hashes of today's wording."""
    by_tier: dict[str, list[HistoryLine]] = {}
    for entry in entries:
        by_tier.setdefault(entry.tier, []).append(entry)
    past = PastSetUps(suite, entries)
    return [
        _turn(stretch, current, suite, past)
        for own in by_tier.values()
        for stretch in _stretches(list(_arm_by_arm(own)))
    ]


def _arm_by_arm(entries: Sequence[HistoryLine]) -> Iterator[HistoryLine]:
    """`run --against` plays its two wordings by turns, which would make a period of each run."""
    for against, group in groupby(entries, lambda each: each.part == "against"):
        own = list(group)
        last = {each.fingerprint.wording: at for at, each in enumerate(own)}
        yield from sorted(own, key=lambda e: last[e.fingerprint.wording]) if against else own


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
    suite: Suite,
    past: PastSetUps,
) -> WordingPeriod:
    first, _ = stretch[0]
    results = []
    ordered = sorted(stretch, key=lambda each: each[0].level_id)
    for level, group in groupby(ordered, key=lambda each: each[0].level_id):
        entries, changes = zip(*group, strict=True)
        statuses = tuple(each.status for each in entries if each.part in WHOLE)
        end = past.result_after(entries[-1])
        results.append(
            LevelHistory(
                level.number,
                statuses,
                sides=(end.sides or None) if end else None,
                failed=end.failed if end else (),
                changed=changes[0],
                behaviour=suite.name_of(level.behaviour),
                status=end.status if end else None,
                part_runs=len(entries) - len(statuses),
            )
        )
    wording = first.fingerprint.wording
    return WordingPeriod(
        first.tier, wording, first.at, first.commit, wording in current, tuple(results)
    )
