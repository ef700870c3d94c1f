"""The history, a past wording, and the change between two, as terminal text."""

from itertools import groupby

from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.features.history.history import History, PastWording, WordingDiff
from ladder.features.history.timeline import LevelHistory, WordingPeriod
from ladder.features.terminal import sides_text


def _result(result: LevelHistory, name: str) -> tuple[str, ...]:
    status, counts = result.statuses[-1], sides_text(result.sides or {})
    runs = f"{result.statuses.count('pass')} of {counted(len(result.statuses), 'run')} passed"
    level = clean(f"{result.level} {name}{' *' * bool(result.changed)}")
    return level, terminal.paint(status.upper(), status), counts or "no rate", runs


def _turn(turn: WordingPeriod, history: History) -> str:
    commit = f"  git {turn.commit[:7]}" if turn.commit else ""
    head = f"{turn.wording[:6]}  {turn.at[:10]}{commit}{'  (current)' * turn.current}"
    rows = (_result(each, history.levels.get(each.level, "")) for each in turn.results)
    lines = [clean(head), terminal.table(rows, indent="  ")]
    changes: dict[str, list[str]] = {}
    for result in turn.results:
        if result.changed:
            changes.setdefault(" and the ".join(result.changed), []).append(str(result.level))
    for what, levels in changes.items():
        note = f"* The {what} changed at level {', '.join(levels)}: do not compare with above."
        lines.append(terminal.paint(terminal.wrap(note, "  ", "    "), "warn"))
    return "\n".join(lines)


def render(history: History) -> str:
    if not history.turns:
        return "No run has counted yet.  Next: ladder run"
    parts = []
    for tier, turns in groupby(history.turns, lambda turn: turn.tier):
        parts.append(terminal.bold(clean(f"{history.suite} · {tier}")))
        parts += [_turn(turn, history) for turn in turns]
    past = [turn.wording[:6] for turn in history.turns if not turn.current]
    if past:
        parts.append(f"Next: ladder history {clean(past[-1])} --diff")
    return terminal.blocks(*parts)


def render_wording(wording: PastWording) -> str:
    files = (
        f"{terminal.bold(clean(f'{wording.name}/{path}'))}\n{clean(body).rstrip()}"
        for path, body in wording.files.items()
    )
    return terminal.blocks(*files) or "This wording has no files."


def render_diff(change: WordingDiff) -> str:
    if not change.diff:
        return f"{clean(change.old)} and {clean(change.new)} have the same text."
    return terminal.coloured_diff(change.diff)
