"""The tables of `report --by`, one for each level on each tier."""

from collections import defaultdict
from collections.abc import Sequence

from attrs import frozen

from ladder.core.suite import SIDES
from ladder.core.text import shorten
from ladder.features.report.scope import Scope
from ladder.features.status.records import LevelReport, Split

HEADINGS = ("positives passed", "negatives passed", "failed", "inconclusive", "stale")
KEY = "These count scenarios. One with a list of values is counted under each."
_LONGEST_VALUE = 80


@frozen
class SplitRow:
    value: str
    """The user's text. Empty where `label` stands for it."""
    label: str
    counts: Sequence[str]


@frozen
class SplitTable:
    level: LevelReport
    headings: Sequence[str]
    rows: Sequence[SplitRow]
    left_out: int


def split_tables(scope: Scope, most_rows: int) -> list[SplitTable]:
    found: dict[tuple[str, str, int], list[Split]] = defaultdict(list)
    for each in scope.report.splits:
        found[each.tier, each.behaviour, each.level].append(each)
    levels = ((e, found[e.tier, e.behaviour, e.level]) for e in scope.cells.values())
    return [_table(level, own, most_rows) for level, own in levels if own]


def _counts(split: Split) -> list[str]:
    sides = ("{:,} of {:,}".format(*split.sides[s]) if s in split.sides else "" for s in SIDES)
    return [*sides, *(f"{n:,}" if n else "" for n in (split.fail, split.inconclusive, split.stale))]


def _table(level: LevelReport, splits: Sequence[Split], most_rows: int) -> SplitTable:
    """Without the columns that would be empty."""
    shown = splits[:most_rows]
    counts = [_counts(each) for each in shown]
    kept = [at for at in range(len(HEADINGS)) if any(own[at] for own in counts)]
    rows = [
        SplitRow(
            shorten(each.value or "", _LONGEST_VALUE),
            "changed since the run" if each.changed else "no value",
            [own[at] for at in kept],
        )
        for each, own in zip(shown, counts, strict=True)
    ]
    return SplitTable(level, [HEADINGS[at] for at in kept], rows, len(splits) - len(shown))
