"""A report as GitHub's Markdown, short enough for a pull request's comment or a job summary."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tabulate import tabulate

from ladder.core.results import LevelResult
from ladder.core.text import capped, clean, listed, shorten
from ladder.features import terminal
from ladder.features.report.scope import Scope
from ladder.features.status import level_text
from ladder.features.status.records import LevelReport, ReserveReport, ScenarioReport
from ladder.features.terminal import sides_text

_MOST_LISTED = 20
_LONGEST_REASON = 300
_MOST_DETAIL = 40_000
"""Characters. GitHub refuses a comment of more than 65,536."""
_SYMBOLS = {"clear": "✅", "pass": "✅", "fail": "❌", "inconclusive": "⚠️", "stale": "⚠️"}
_WORDS = re.compile(r"[^\W_](?:[^\W_]|[ ,;'()%-]|[.:](?= |$)|(?<=\d)\.(?=\d))*")
_LIST_ITEM = re.compile(r"\d+[.)]( |$)")
_COMMAND = re.compile(r"`(ladder [^`]*)`")
_KEY = (
    "`+` positives and `-` negatives that passed. "
    "Reps: `.` pass, `x` fail, `?` unknown, `n` not applicable, `-` skipped, `_` not run."
)


def _code(value: str) -> str:
    line = " ".join(clean(value).split())
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def _words(value: str) -> str:
    """Plain words as they are, and all else as code: no escape stops a mention or a bare link."""
    if not value.strip():
        return ""
    return value if _WORDS.fullmatch(value) and not _LIST_ITEM.match(value) else _code(value)


def _sentence(sentence: str) -> str:
    """One of our own, which may name a command between backticks, and a user's tier or file."""
    parts = _COMMAND.split(sentence)
    if all(_WORDS.fullmatch(f"a{part}") for part in parts[::2]) and _WORDS.match(sentence):
        return "".join(_code(part) if at % 2 else part for at, part in enumerate(parts))
    return _code(sentence)


def _table(rows: Sequence[Sequence[str]]) -> str:
    header, *body = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    return tabulate(body, header, "github", disable_numparse=True)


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
        [f"{level.number} {_words(name)}", *(_cell(cells.get((tier, level))) for tier in tiers)]
        for level, name in reversed(scope.levels.items())
    ]
    return _table([["level", *map(_words, tiers)], *rows])


def _result(result: LevelResult | None) -> str:
    if result is None:
        return "no run on this set-up"
    return _status(result.status, result.status.upper(), sides_text(result.sides))


def _reserve(results: Sequence[ReserveReport]) -> str:
    rows = [[str(e.level), _words(e.tier), _result(e.reserve), _result(e.run_set)] for e in results]
    only = list(dict.fromkeys(id for each in results for id in each.only_on_reserve))
    named = listed([*map(_code, only)], _MOST_LISTED)
    return terminal.blocks(
        "### Reserve",
        _table([["level", "tier", "reserve", "run-set"], *rows]),
        f"Failed only on the reserve: {named}" if only else "",
        *(_words(each.note) for each in results if each.note),
    )


def _scenario(each: ScenarioReport) -> str:
    why = shorten(level_text.why_text(each), _LONGEST_REASON)
    reps = _code(level_text.marks_text(each)) if each.marks else ""
    parts = ("-", f"**{each.status}**", _code(each.id), reps, _words(why))
    return " ".join(filter(None, parts))


def _details(level: LevelReport) -> str:
    notable = sorted(filter(level_text.is_notable, level.scenarios), key=lambda s: s.status)
    lines = capped([*map(_scenario, notable)], _MOST_LISTED, "- and {} more")
    lines += [f"- {_words(level_text.criterion_text(each))}" for each in level.criteria]
    heading = f"### {_words(level.tier)}, level {level.level}"
    return terminal.blocks(heading, "\n".join(lines)) if lines else ""


def _fitting(levels: Iterable[LevelReport], room: int) -> Iterator[str]:
    for drawn in map(_details, levels):
        room -= len(drawn)
        if room < 0:
            yield "More levels have details than fit here: `ladder report --html FILE` has all."
            return
        yield drawn


def _all_details(levels: Sequence[LevelReport]) -> str:
    """Levels that passed are folded away, so that what needs work is read first."""
    passed = [each for each in levels if each.status in ("pass", "clear")]
    others = [each for each in levels if each.status not in ("pass", "clear")]
    folded = terminal.blocks(*_fitting(passed, _MOST_DETAIL // 4))
    summary = "<details><summary>Levels that passed</summary>"
    return terminal.blocks(
        *_fitting(others, _MOST_DETAIL), folded and terminal.blocks(summary, folded, "</details>")
    )


def render(scope: Scope) -> str:
    report = scope.report
    facts = [
        scope.title,
        f"wording `{report.wording[:6]}`",
        terminal.cost(report.spend.usage) if report.spend else "",
    ]
    document = terminal.blocks(
        f"## {_words(report.behaviour)}",
        " · ".join(filter(None, facts)),
        *(f"> **Note:** {_sentence(each)}" for each in scope.caveats),
        _ladder(scope),
        *map(_sentence, scope.notices),
        _reserve(report.reserve) if report.reserve else "",
        _all_details(report.levels),
        _KEY,
        f"Next: {_code(report.next)}",
    )
    return document + "\n"
