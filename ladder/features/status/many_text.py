"""The ladders of many behaviours on one screen: the worst first, and the rest sharing lines."""

from collections.abc import Sequence

from ladder.core.results import LadderStatus
from ladder.core.text import clean
from ladder.features import terminal
from ladder.features.status.level_text import cell_text, status_text
from ladder.features.status.records import LevelReport

WORST_FIRST: tuple[LadderStatus, ...] = (
    "fail",
    "inconclusive",
    "stale",
    "not_run",
    "pass",
    "clear",
)
_ALL_LISTED = 10
"""With up to so many behaviours, each one that is not clear has a row."""
_MOST_ROWS = 6


def standing(levels: Sequence[LevelReport]) -> LadderStatus:
    """That of a behaviour's worst level."""
    return min((each.status for each in levels), key=WORST_FIRST.index)


def worst_first(levels: Sequence[LevelReport]) -> dict[str, list[LevelReport]]:
    """By behaviour. Of two that stand alike, the one with the worse side comes first."""
    found: dict[str, list[LevelReport]] = {}
    for each in levels:
        found.setdefault(each.behaviour, []).append(each)

    def order(name: str) -> tuple[int, float]:
        rates = (passed / total for e in found[name] for passed, total in e.sides.values())
        return WORST_FIRST.index(standing(found[name])), min(rates, default=1)

    return {name: found[name] for name in sorted(found, key=order)}


def behaviours_text(suite: str, ladder: Sequence[LevelReport]) -> str:
    tiers = dict.fromkeys(each.tier for each in ladder)
    return terminal.blocks(
        *(_of_tier(f"{suite} · {t}", [e for e in ladder if e.tier == t]) for t in tiers)
    )


def _of_tier(title: str, ladder: Sequence[LevelReport]) -> str:
    behaviours = worst_first(ladder)
    few = len(behaviours) <= terminal.most(_ALL_LISTED)
    ran = any(each.status != "not_run" for each in ladder)
    wanted = WORST_FIRST[:-1] if few and ran else WORST_FIRST[:2]
    rows = [name for name, own in behaviours.items() if standing(own) in wanted]
    rows = rows if few else rows[:_MOST_ROWS]
    lines = [
        _table(title, [behaviours[name] for name in rows]) if rows else terminal.dim(clean(title))
    ]
    for status in WORST_FIRST:
        rest = [own for n, own in behaviours.items() if n not in rows and standing(own) == status]
        lines += [_shared_line(status, rest)] if rest else []
    return "\n".join(lines)


def _table(title: str, rows: Sequence[Sequence[LevelReport]]) -> str:
    numbers = sorted({each.level for own in rows for each in own})
    for text in (cell_text, lambda each: terminal.paint(status_text(each), each.status)):
        cells = [{each.level: text(each) for each in own} for own in rows]
        table = terminal.table(
            (
                (clean(own[0].behaviour), *(by_level.get(number, "") for number in numbers))
                for own, by_level in zip(rows, cells, strict=True)
            ),
            (clean(title), *(f"level {number}" for number in numbers)),
        )
        if terminal.fits(table):
            break
    return table


def _shared_line(status: LadderStatus, behaviours: Sequence[Sequence[LevelReport]]) -> str:
    word = status.replace("_", " ") if status in ("stale", "not_run") else status.upper()
    moved = dict.fromkeys(part for own in behaviours for each in own for part in each.moved)
    why = f" ({', '.join(moved)} changed)" if status == "stale" else ""
    names = [clean(own[0].behaviour) for own in behaviours]
    return terminal.list_line(f"{terminal.paint(word, status)}{why}", names)
