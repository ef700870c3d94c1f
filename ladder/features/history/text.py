"""The history, a past wording, and the change between two, as terminal text."""

from collections.abc import Sequence
from itertools import groupby

from ladder.core.text import clean, counted, listed
from ladder.features import diffs, terminal
from ladder.features.findings_text import behaviours_text, place
from ladder.features.history.history import History, PastWording, WordingDiff
from ladder.features.history.timeline import LevelHistory, WordingPeriod
from ladder.features.status.level_text import cells_key
from ladder.features.status.many_text import WORST_FIRST
from ladder.features.terminal import sides_text

_MOST_ROWS = 6
_HEADERS = ("level", "result", "scenarios", "runs")


def _result(result: LevelHistory, history: History) -> tuple[str, ...]:
    status = terminal.paint(result.status.upper(), result.status) if result.status else "-"
    whole = f"{result.statuses.count('pass')} of {counted(len(result.statuses), 'run')} passed"
    part = f"{counted(result.part_runs, 'run')} of chosen scenarios"
    runs = ", ".join([whole] * bool(result.statuses) + [part] * bool(result.part_runs))
    level = f"{result.level} {history.levels.get(result.level, '')}"
    if history.many:
        level = place(None, result.level, result.behaviour)
    level = clean(f"{level}{' *' * bool(result.changed)}")
    return level, status, sides_text(result.sides or {}) or "no rate", runs


def _worst_first(result: LevelHistory) -> tuple[object, ...]:
    shares = [passed / total for passed, total in (result.sides or {}).values() if total]
    status = WORST_FIRST.index(result.status or "inconclusive")
    return status, min(shares, default=0), shares


def _overview(results: Sequence[LevelHistory], history: History) -> list[str]:
    """A row for each of the worst. The behaviours that passed every run share a line."""
    weak = sorted((e for e in results if {*e.statuses, e.status} != {"pass"}), key=_worst_first)
    most = terminal.most(_MOST_ROWS)
    rows = [_result(each, history) for each in weak[:most]]
    lines = [terminal.table(rows, _HEADERS, "  ")] if rows else []
    troubled = {each.behaviour for each in weak}
    sound = [each for each in results if each.behaviour not in troubled]
    for words, own in (
        ("Also did not pass every run", weak[most:]),
        ("Passed" if any(each.part_runs for each in sound) else "Passed every run", sound),
    ):
        if own:
            names = behaviours_text(each.behaviour for each in own)
            lines.append(terminal.wrap(f"{words}: {names}", "  ", "    "))
    return lines


def _turn(turn: WordingPeriod, history: History) -> str:
    commit = f"  git {turn.commit[:7]}" if turn.commit else ""
    lines = [
        clean(f"wording {turn.wording[:6]}  {turn.at[:10]}{commit}{'  (current)' * turn.current}")
    ]
    if len({each.behaviour for each in turn.results}) > 1:
        lines += _overview(turn.results, history)
    else:
        lines.append(terminal.table((_result(r, history) for r in turn.results), _HEADERS, "  "))
    changes: dict[str, list[LevelHistory]] = {}
    for result in turn.results:
        if result.changed:
            changes.setdefault(" and the ".join(result.changed), []).append(result)
    for what, own in changes.items():
        where = f"at level {', '.join(str(each.level) for each in own)}"
        if history.many:
            where = f"for {behaviours_text(each.behaviour for each in own)}"
        note = f"* The {what} changed {where}: do not compare with above."
        lines.append(terminal.paint(terminal.wrap(note, "  ", "    "), "warn"))
    return "\n".join(lines)


def _answer(history: History) -> str:
    said = f"{counted(len({turn.wording for turn in history.turns}), 'wording')} run so far."
    latest = {
        f"{place(None, each.level, each.behaviour * history.many)} on {turn.tier}": each.status
        for turn in history.turns
        if turn.current
        for each in turn.results
    }
    if not latest:
        return f"{said} The current one has not been run."
    failed = listed([where for where, status in latest.items() if status == "fail"], 3)
    return said + f" When last run, the current one failed {failed}." * bool(failed)


def render(history: History) -> str:
    if not history.turns:
        return "No run has counted yet.  Next: ladder run"
    parts = [terminal.answer(_answer(history))]
    for tier, turns in groupby(history.turns, lambda turn: turn.tier):
        parts.append(terminal.bold(clean(f"{history.suite} · {tier}")))
        parts += [_turn(turn, history) for turn in turns]
    parts[-1] = terminal.lines(parts[-1], terminal.key(*cells_key("\n".join(parts))))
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
    return diffs.coloured(change.diff)
