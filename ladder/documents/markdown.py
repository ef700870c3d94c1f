"""A report as GitHub's Markdown, short enough for a pull request's comment or a job summary."""

from collections.abc import Iterable, Iterator, Sequence

from ladder.core.evidence import PENALTY, SETTLED_AT
from ladder.core.results import LevelResult
from ladder.core.text import capped, counted, listed, shorten
from ladder.documents import splits
from ladder.documents.markdown_text import (
    as_code,
    as_sentence,
    as_table,
    as_words,
    folded,
    table_row,
)
from ladder.documents.standings import (
    FEW,
    RoutingTable,
    Standings,
    reserve_worst_first,
    routing_tables,
    score_text,
    standings,
)
from ladder.features import terminal
from ladder.features.findings_text import place
from ladder.features.report.scope import Scope
from ladder.features.status import level_text
from ladder.features.status.records import LevelReport, ReserveReport, ScenarioReport
from ladder.features.status.routing import NO_SKILL
from ladder.features.terminal import sides_text

_MOST_LISTED = 20
_LONGEST_REASON = 300
_MOST_DETAIL = 40_000
_MOST_SPLIT = 20_000
_MOST_IN_ALL = 62_000
"""Characters. GitHub refuses a comment of more than 65,536."""
_MOST_OF_MANY = 5
"""With many behaviours: the levels whose details are not folded, and the scenarios of each."""
_MOST_NAMED = 70
_MOST_TAKERS = 5
_SYMBOLS = {"clear": "✅", "pass": "✅", "fail": "❌", "inconclusive": "⚠️", "stale": "⚠️"}
_MARKS_KEY = (
    "Each trial: `.` passed, `x` failed, `?` unknown, `n` not applicable, `-` skipped, `_` not run."
)
_SCORE_KEY = (
    f"A scenario's score gains 1 for a pass and loses {PENALTY} otherwise. "
    f"It settles at {SETTLED_AT}."
)


def _status(status: str, words: str, detail: str) -> str:
    lead = f"{_SYMBOLS[status]} **{words}**" if status in _SYMBOLS else words
    return f"{lead} {' '.join(detail.split())}".rstrip()


def _cell(level: LevelReport | None) -> str:
    if level is None:
        return "not in this run"
    return _status(level.status, level_text.status_text(level), level_text.detail_text(level))


def _ladder(scope: Scope) -> str:
    cells, tiers = scope.cells, scope.tiers
    rows = [
        [f"{id.number} {as_words(level.name)}", *(_cell(cells.get((tier, id))) for tier in tiers)]
        for id, level in reversed(scope.levels.items())
    ]
    return as_table([["level", *map(as_words, tiers)], *rows])


def _names(names: Iterable[str]) -> str:
    return listed([*map(as_words, names)], _MOST_NAMED)


def _sharing(names: Sequence[str]) -> str:
    return f"**{len(names):,} behaviours:** " * (len(names) > FEW) + _names(names)


def _shared_cell(level: LevelReport) -> str:
    """Without counts, which differ among the behaviours of a row."""
    why = level_text.detail_text(level) if level.status == "stale" else ""
    return _status(level.status, level_text.status_text(level), why)


def _standings(own: Standings) -> str:
    """Beyond the worst, behaviours that stand alike on every level share a row."""
    leading = list(own.leading.items())
    rest = [each for ladders in own.rest.values() for each in ladders.items()]
    rows = [
        [as_words(name), *(_cell(ladder[n]) if n in ladder else "" for n in own.numbers)]
        for name, ladder in leading[:_MOST_LISTED]
    ]
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, ladder in [*leading[_MOST_LISTED:], *rest]:
        cells = tuple(_shared_cell(ladder[n]) if n in ladder else "" for n in own.numbers)
        alike.setdefault(cells, []).append(name)
    header = [as_words(own.tier), *(f"level {number}" for number in own.numbers)]
    lines = as_table([header, *rows]).splitlines()
    # Not through `tabulate`, which would pad every row to the longest list of names.
    lines += [table_row([_sharing(names), *cells]) for cells, names in alike.items()]
    return "\n".join(lines)


def _routing(table: RoutingTable, with_tier: bool) -> str:
    others = [table.others] * bool(table.others)
    rows = [["trials for", "used it", *map(as_words, table.takers), *others, NO_SKILL]]
    for each in table.rows:
        named = listed([f"{as_words(name)} ({count:,})" for name, count in each.others], 3)
        *taken, unused = (f"{count:,}" if count else "" for count in (*each.taken, each.unused))
        kept = f"{each.kept:,} of {each.trials:,}"
        rows.append([as_words(each.skill), kept, *taken, *[named] * len(others), unused])
    return terminal.blocks(
        "### Routing" + f" on {as_words(table.tier)}" * with_tier,
        as_table(rows) if table.rows else "",
        " ".join(map(as_words, table.sentences)),
        f"These lost trials too: {_names(table.left_out)}" if table.left_out else "",
        f"Used in all of their own trials: {_names(table.sound)}" if table.sound else "",
    )


def _result(result: LevelResult | None) -> str:
    if result is None:
        return "no run on this set-up"
    return _status(result.status, result.status.upper(), sides_text(result.sides))


def _reserve_table(results: Sequence[ReserveReport], many: bool) -> str:
    rows = [
        [
            f"{as_words(each.behaviour)} " * many + str(each.level),
            *(as_words(each.tier), _result(each.reserve), _result(each.run_set)),
        ]
        for each in results
    ]
    return as_table([["level", "tier", "reserve", "run-set"], *rows]) if rows else ""


def _reserve(results: Sequence[ReserveReport], many: bool) -> str:
    shown = reserve_worst_first(results) if many else results
    if many and len(results) > FEW:
        shown = [each for each in shown if each.reserve.status != "pass"][:_MOST_LISTED]
    alike: dict[str, list[str]] = {}
    for each in (each for each in reserve_worst_first(results) if each not in shown):
        word = _status(each.reserve.status, each.reserve.status.upper(), "")
        where = f"{word} on {as_words(each.tier)}, level {each.level}"
        alike.setdefault(where, []).append(each.behaviour)
    only = list(dict.fromkeys(id for each in results for id in each.only_on_reserve))
    named = listed([*map(as_code, only)], _MOST_LISTED)
    notes = [as_words(each.note) for each in results if each.note]
    return terminal.blocks(
        "### Reserve",
        _reserve_table(shown, many),
        *(f"{where}: {_names(names)}" for where, names in alike.items()),
        f"Failed only on the reserve: {named}" if only else "",
        *(capped(notes, _MOST_OF_MANY, "And {} more such notes.") if many else notes),
    )


def _scenario(each: ScenarioReport) -> str:
    why = shorten(level_text.why_text(each), _LONGEST_REASON)
    reps = as_code(level_text.marks_text(each)) if each.marks else ""
    score = score_text(each)
    parts = (
        "-",
        f"**{each.status}**",
        as_code(each.id),
        reps,
        score and f"({score})",
        as_words(why),
    )
    return " ".join(filter(None, parts))


def _passed(level: LevelReport) -> bool:
    return level.status in ("pass", "clear")


def _details(level: LevelReport, many: bool, most: int) -> str:
    notable = level_text.notable_worst_first(level)
    lines = capped([*map(_scenario, notable)], most, "- and {} more")
    # What is true of every scenario, the level's cell has said.
    if 0 < level.stale < level.total:
        stale = [as_code(each.id) for each in level.scenarios if each.status == "stale"]
        lines.append(f"- **stale** {listed(stale, most)}")
    short = [each for each in level.scenarios if each.status == "pass" and not each.settled]
    if level.settled and short:
        scores = [f"{as_code(each.id)} ({score_text(each)})" for each in short]
        lines.append(f"- **not settled** {listed(scores, most)}")
    # A level that passed is folded away, so it has room for the criteria that passed.
    criteria = level.criteria if _passed(level) else level_text.faulty_criteria(level)
    lines += [f"- {as_words(level_text.criterion_text(each))}" for each in criteria]
    where = place(as_words(level.tier), level.level, as_words(level.behaviour) * many)
    return terminal.blocks(f"### {where}", "\n".join(lines)) if lines else ""


def _fitting(details: Iterable[str], room: int) -> Iterator[str]:
    for drawn in filter(None, details):
        room -= len(drawn)
        if room < 0:
            yield "More levels have details than fit here: `ladder report --html FILE` has all."
            return
        yield drawn


def _all_details(scope: Scope, room: int) -> str:
    """Levels that passed are folded away, so that what needs work is read first."""
    levels = scope.cells.values()
    several = len({each.behaviour for each in levels}) > 1
    most = _MOST_OF_MANY if several else _MOST_LISTED
    passed = (_details(e, scope.many, most) for e in levels if _passed(e))
    others = (_details(e, scope.many, most) for e in levels if not _passed(e))
    room = min(_MOST_DETAIL, room * 4 // 5)
    drawn = list(_fitting(others, room))
    unfolded = _MOST_OF_MANY if several else len(drawn)
    return terminal.blocks(
        *drawn[:unfolded],
        folded("More levels that did not pass", terminal.blocks(*drawn[unfolded:])),
        folded("Levels that passed", terminal.blocks(*_fitting(passed, room // 4))),
    )


def _split(table: splits.SplitTable, many: bool) -> str:
    level = table.level
    rows = [[as_words(each.value) or f"*{each.label}*", *each.counts] for each in table.rows]
    return terminal.blocks(
        f"#### {place(as_words(level.tier), level.level, as_words(level.behaviour) * many)}",
        as_table([["value", *table.headings], *rows]),
        "It stopped early, so these give no rate." * level.stopped_early,
        f"And {counted(table.left_out, 'more value')}, which `--json` has." * bool(table.left_out),
    )


def _splits(scope: Scope, by: str) -> str:
    tables = splits.split_tables(scope, _MOST_LISTED)
    return terminal.blocks(
        f"### By {as_code(by)}",
        splits.KEY if tables else "No level has a result to split.",
        *_fitting((_split(each, scope.many) for each in tables), _MOST_SPLIT),
    )


def render(scope: Scope) -> str:
    scope = scope.in_view()
    report = scope.report
    facts = [scope.title, f"wording `{report.wording[:6]}`", scope.cost]
    routing = routing_tables(report.routing, _MOST_TAKERS, _MOST_LISTED)
    tables = terminal.blocks(
        *(map(_standings, standings(scope)) if scope.many else [_ladder(scope)])
    )
    reserve = _reserve(report.reserve, scope.many) if report.reserve else ""
    head = terminal.blocks(
        f"## {as_words(report.behaviour)}",
        f"**{as_sentence(report.answer)}**",
        " · ".join(filter(None, facts)),
        *(f"> **Note:** {as_sentence(each)}" for each in scope.caveats),
        tables,
        " ".join(level_text.cells_key(tables + reserve)),
        *map(as_sentence, [*scope.notices, *([] if scope.run else report.cleared)]),
        _splits(scope, report.by) if report.by else "",
        *(_routing(each, len(scope.tiers) > 1) for each in routing),
        reserve,
    )
    details = _all_details(scope, _MOST_IN_ALL - len(head))
    key = [_MARKS_KEY] * ("\n- **" in details) + [_SCORE_KEY] * ("(score " in details)
    return terminal.blocks(head, details, " ".join(key), f"Next: {as_code(report.next)}") + "\n"
