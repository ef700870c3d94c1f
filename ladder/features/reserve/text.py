"""The reserve's pairs and ledger, and moves in and out of it, for the terminal."""

from ladder.core import layout
from ladder.core.suite import LevelId, Pair
from ladder.core.text import clean, counted, listed
from ladder.features import terminal
from ladder.features.freeze.freeze import Frozen
from ladder.features.reserve.moves import Moves, Supply, from_a_log
from ladder.features.reserve.reserve import ReserveStatus
from ladder.features.status.level_text import cells_key, render_beside
from ladder.features.terminal import sides_text
from ladder.suite.lock import LedgerLine
from ladder.suite.surface import drift_text

_MOST_NAMED = 4
_MOST_LINES = 12
_STATES_KEY = "Fresh: never run. Exposed: run on this wording. Spent: no longer a fair test."


def _ledger_text(line: LedgerLine, status: ReserveStatus) -> str:
    parts = (
        f"{line.level_id} on {line.tier}" if line.tier else "",
        "baseline for " * line.baseline + status.wording_of(line) if line.wording else "",
        f"{line.status} {sides_text(line.sides)}" if line.status else "",
        listed(line.pairs, _MOST_NAMED),
        line.note,
    )
    head = f"  {line.at[:10]}  {line.event.replace('_', ' '):16}"
    return terminal.wrap("; ".join(filter(None, parts)), head, " " * len(head))


def render_status(status: ReserveStatus) -> str:
    if not status.pairs and not status.ledger:
        return "The reserve is empty. Write pairs in reserve/level-N, then `ladder freeze`."
    groups: dict[tuple[LevelId, str, str], list[str]] = {}
    for each in status.pairs:
        groups.setdefault((each.level_id, each.state, each.why), []).append(
            each.pair.rpartition("/")[2]
        )
    lines = []
    for (level, state, why), names in sorted(groups.items()):
        head = f"{clean(level)}  {len(names)} {state:9}"
        body = terminal.wrap(
            listed(names, terminal.most(_MOST_LINES)) + (f" ({why})" if why else ""),
            head,
            " " * len(head),
        )
        lines.append(body.replace(state, terminal.paint(state, state), 1))
    shown = status.ledger[-terminal.most(_MOST_LINES) :]
    heading = "Ledger" + " (its end; --verbose has all)" * (shown != status.ledger)
    ledger = "\n".join([terminal.bold(heading), *(_ledger_text(e, status) for e in shown)])
    beside = render_beside(status.results, status.many)
    counts = f"{status.fresh:,} fresh, {status.exposed:,} exposed, {status.spent:,} spent"
    failed = any(each.reserve.status == "fail" for each in status.results)
    lead = "Held-out pairs fail. " * failed + f"Pairs in the reserve: {counts}."
    after = "Next: ladder promote" if status.spent else ""
    return terminal.blocks(
        terminal.lines(terminal.answer(lead, "fail" * failed), terminal.key(_STATES_KEY)),
        "\n".join(lines),
        beside,
        terminal.lines(ledger * bool(shown), terminal.key(*cells_key(beside + ledger))),
        after,
    )


def _to_write(supply: Supply) -> str:
    left = f"{supply.level_id.title} has {counted(supply.fresh, 'fresh pair')} left"
    left += f" and {supply.spent} spent" if supply.spent else ""
    short = supply.run_set - supply.fresh
    folder = layout.level_folder("reserve", supply.level_id)
    if short <= 0:
        return left + "."
    return f"{left}: write {short} more in {folder} to match its run-set."


def render_moves(moves: Moves) -> str:
    if not moves.moved:
        return "Nothing was accepted: inbox/ holds no draft, or each was declined."
    rows = [
        (clean(each.pair), clean(f"-> {layout.level_folder(each.folder, each.level_id)}"), each.why)
        for each in moves.moved
    ]
    supply = "\n".join(terminal.wrap(_to_write(each), "", "  ") for each in moves.levels)
    after = (
        "Commit the moves, any .gitkeep and ladder.lock. Once new pairs are written: ladder freeze"
    )
    return terminal.blocks(terminal.table(rows), supply, after)


def render_draft(pair: Pair) -> str:
    facts = [f"level {pair.level}", pair.band, pair.source, "pinned" if pair.pinned else ""]
    lines = [terminal.bold(clean(pair.name)) + "  " + ", ".join(filter(None, facts))]
    if pair.cue:
        lines.append(terminal.wrap(pair.cue, "  cue       ", " " * 12))
    for each in pair.scenarios:
        lines.append(terminal.wrap(each.prompt, f"  {each.side}  ", " " * 12))
        lines += [terminal.wrap(turn, "  then      ", " " * 12) for turn in each.turns]
        returned = (f"{t.name}: {t.returns}" for t in each.tools if t.returns and from_a_log(pair))
        lines += [terminal.wrap(text, "  returns   ", " " * 12) for text in returned]
    if from_a_log(pair):
        warning = f"From a production log. Edit any personal details out of {pair.name}"
        lines.append(terminal.wrap(f"{warning} before you commit it.", "  "))
    return "\n".join(lines)


def render_resealed(frozen: Frozen) -> str:
    return f"Resealed:{clean(drift_text(frozen.differences))}\nCommit ladder.lock."


def exposure_warning(pairs: int) -> str:
    return (
        f"This exposes {counted(pairs, 'reserve pair')}. If the wording changes afterwards, "
        "they are spent, and can only be promoted."
    )
