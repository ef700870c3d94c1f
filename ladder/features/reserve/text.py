"""The reserve: its pairs' states, its results beside the run-set's, and moves in and out of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from ladder.core.text import counted
from ladder.core.results import side_of
from ladder.core.suite import Pair, Side, Suite
from ladder.features import terminal
from ladder.features.status.records import ReserveReport
from ladder.features.status.records import Result
from ladder.suite.status import LevelStatus
from ladder.suite.status import level_statuses
from ladder.suite import reserve
from ladder.suite.lock import LedgerLine, read_lock
from ladder.suite.moving import Moves, Supply
from ladder.core.text import clean

_MOST_NAMED = 4


@frozen
class ReserveStatus:
    fresh: int
    exposed: int
    spent: int
    pairs: tuple[reserve.Held, ...]
    results: tuple[ReserveReport, ...]
    ledger: tuple[LedgerLine, ...]


def _result(line: LedgerLine, kind: str = "") -> Result:
    return Result(line.status or "inconclusive", line.sides, line.failed, line.at, kind)


def beside_run_set(
    suite: Suite, places: Mapping[tuple[str, int], LevelStatus]
) -> Iterator[ReserveReport]:
    for each in reserve.attempts(suite, read_lock(suite.root)):
        place = places.get((each.tier, each.level))
        entry = place.streak.entry if place and place.streak.standing != "stale" else None
        # A level that stopped early has no rate.
        rated = entry.sides if entry and not entry.partial else {}
        run_set = Result(entry.status, rated, entry.failed, entry.at) if entry else None
        sound = {
            side for side, (passed, all) in (entry.sides if entry else {}).items() if passed == all
        }
        only = tuple(id for id in each.first.failed if side_of(id) in sound)
        later = (_result(e, "regrade" if e.event == "regraded" else "repeat") for e in each.later)
        yield ReserveReport(each.tier, each.level, _result(each.first), run_set, only, tuple(later))


def reserve_status(suite: Suite) -> ReserveStatus:
    lock = read_lock(suite.root)
    pairs = tuple(reserve.states(suite, lock))
    counts = Counter(each.state for each in pairs)
    results = tuple(beside_run_set(suite, level_statuses(suite)))
    ledger = tuple(lock.ledger)
    return ReserveStatus(
        counts["fresh"], counts["exposed"], counts["spent"], pairs, results, ledger
    )


def sides_text(sides: Mapping[Side, tuple[int, int]]) -> str:
    signs: dict[Side, str] = {"positive": "+", "negative": "-"}
    return "  ".join(
        f"{sign}{sides[s][0]}/{sides[s][1]}" for s, sign in signs.items() if s in sides
    )


def _cell(result: Result | None) -> str:
    if result is None:
        return "no run on this set-up"
    return f"{terminal.paint(result.status.upper(), result.status)}  {sides_text(result.sides)}"


def render_beside(results: Sequence[ReserveReport]) -> str:
    rows: list[tuple[object, ...]] = []
    only: list[str] = []
    for each in results:
        rows.append((each.level, clean(each.tier), _cell(each.reserve), _cell(each.run_set)))
        rows += [("", f"({later.kind})", _cell(later), "") for later in each.later]
        only += each.only_on_reserve
    if not rows:
        return ""
    named = terminal.wrap("Failed only on the reserve: " + ", ".join(dict.fromkeys(only)), "", "  ")
    return terminal.blocks(
        terminal.table(rows, ("level", "tier", "reserve", "run-set")), named if only else ""
    )


def _ledger_text(line: LedgerLine) -> str:
    more = len(line.pairs) - _MOST_NAMED
    parts = (
        f"level {line.level} on {line.tier}" if line.tier else "",
        f"wording {line.wording[:6]}" if line.wording else "",
        f"{line.status} {sides_text(line.sides)}" if line.status else "",
        ", ".join(line.pairs[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else ""),
        line.note,
    )
    head = f"  {line.at[:10]}  {line.event.replace('_', ' '):16}"
    return terminal.wrap("; ".join(filter(None, parts)), head, " " * len(head))


def render_status(status: ReserveStatus) -> str:
    if not status.pairs and not status.ledger:
        return "The reserve is empty. Write pairs in reserve/level-N, then `ladder freeze`."
    groups: dict[tuple[int, str, str], list[str]] = {}
    for each in status.pairs:
        groups.setdefault((each.level, each.state, each.why), []).append(each.pair)
    lines = []
    for (level, state, why), names in sorted(groups.items()):
        head = f"level {level}  {len(names)} {state:9}"
        body = terminal.wrap(", ".join(names) + (f" ({why})" if why else ""), head, " " * len(head))
        lines.append(body.replace(state, terminal.paint(state, state), 1))
    ledger = "\n".join([terminal.bold("Ledger"), *map(_ledger_text, status.ledger)])
    after = "Next: ladder promote" if status.spent else ""
    return terminal.blocks(
        "\n".join(lines), render_beside(status.results), ledger if status.ledger else "", after
    )


def _to_write(supply: Supply) -> str:
    left = f"Level {supply.level} has {counted(supply.fresh, 'fresh pair')} left"
    left += f" and {supply.spent} spent" if supply.spent else ""
    short = supply.run_set - supply.fresh
    if short <= 0:
        return left + "."
    return f"{left}: write {short} more in reserve/level-{supply.level} to match its run-set."


def render_moves(moves: Moves) -> str:
    rows = [
        (clean(each.pair), f"-> {each.folder}/level-{each.level}", each.why)
        for each in moves.moved
    ]
    supply = "\n".join(terminal.wrap(_to_write(each), "", "  ") for each in moves.levels)
    after = "Commit the moves with ladder.lock. Once new pairs are written: ladder freeze"
    return terminal.blocks(terminal.table(rows), supply, after)


def render_draft(pair: Pair) -> str:
    facts = [f"level {pair.level}", pair.band, pair.source, "pinned" if pair.pinned else ""]
    lines = [terminal.bold(clean(pair.name)) + "  " + ", ".join(filter(None, facts))]
    if pair.cue:
        lines.append(terminal.wrap(pair.cue, "  cue       ", " " * 12))
    lines += [terminal.wrap(each.prompt, f"  {each.side}  ", " " * 12) for each in pair.scenarios]
    return "\n".join(lines)
