"""The parts of a report in words: the ladder, what failed and why, and the reserve beside it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ladder.core.results import LevelResult, explain
from ladder.core.text import clean, counted, listed
from ladder.features import terminal
from ladder.features.status.records import (
    MOST_REPS_IN_ORDER,
    CriterionReport,
    LevelReport,
    ReserveReport,
    ScenarioReport,
)
from ladder.features.terminal import sides_text

MOST_LISTED = 20
_MOST_SCENARIOS = 5
_MOST_CRITERIA = 2
_MARK_WORDS = {
    ".": "passed",
    "x": "failed",
    "?": "unknown",
    "n": "not applicable",
    "-": "skipped",
    "_": "not run",
}
SETTLED_KEY = "A scenario is settled once it has passed often enough to rely on."


def status_text(level: LevelReport) -> str:
    """A level's status in words, such as `PASS` or `not run`."""
    if level.status in ("not_run", "stale"):
        return level.status.replace("_", " ")
    return level.status.upper() + ", held" * level.held


def detail_text(level: LevelReport) -> str:
    """What stands beside the status: each side's count, or why there is none."""
    if level.status == "stale":
        return f"({', '.join(level.moved)} changed)"
    sides = "stopped early" if level.stopped_early else sides_text(level.sides)
    if level.status != "pass" or level.settled is None or level.held:
        return sides
    whole = all(passed == total for passed, total in level.sides.values())
    return f"{sides}  " * (not whole) + f"{level.settled:,} of {level.total:,} settled"


def cells_key(drawn: str) -> Iterator[str]:
    """What the figures in these tables count. A table that lacked the room has none."""
    if re.search(r" [+-]\d+/\d", drawn):
        yield terminal.SIDES_KEY
    if re.search(r"\d settled", drawn):
        yield SETTLED_KEY


def marks_key(marks: Iterable[str]) -> str:
    """What these marks stand for, such as `x failed`."""
    seen = set(marks)
    return ", ".join(f"{mark} {word}" for mark, word in _MARK_WORDS.items() if mark in seen)


def why_text(scenario: ScenarioReport) -> str:
    kind = scenario.failure or (f"unknown ({scenario.cause})" if scenario.cause else "")
    why = explain(kind, scenario.reason)
    why += f" (step {scenario.step})" if scenario.step else ""
    notes = ["pinned" * scenario.pinned, "flaky" * scenario.flaky]
    return ", ".join(filter(None, (*notes, why))) or ("not run yet" if scenario.pending else "")


def cell_text(level: LevelReport) -> str:
    return f"{terminal.paint(status_text(level), level.status)}  {detail_text(level)}".rstrip()


def ladder_text(ladder: Sequence[LevelReport]) -> str:
    """Levels by tiers, in as many tables as it takes to fit the terminal."""
    names = {each.level: clean(f"{each.level} {each.name}") for each in ladder}
    cells = {(each.tier, each.level): cell_text(each) for each in ladder}

    def drawn(tiers: list[str]) -> str:
        rows = [(names[n], *(cells[t, n] for t in tiers)) for n in sorted(names, reverse=True)]
        return terminal.table(rows, ("level", *map(clean, tiers)))

    groups: list[list[str]] = [[]]
    for tier in dict.fromkeys(each.tier for each in ladder):
        if groups[-1] and not terminal.fits(drawn([*groups[-1], tier])):
            groups.append([])
        groups[-1].append(tier)
    return terminal.blocks(*map(drawn, groups)) if ladder else ""


def marks_text(scenario: ScenarioReport) -> str:
    if len(scenario.marks) <= MOST_REPS_IN_ORDER:
        return " ".join(scenario.marks)
    return f"{scenario.pass_}/{len(scenario.marks)} trials passed"


def is_notable(scenario: ScenarioReport) -> bool:
    open_ = scenario.status in ("inconclusive", "stale")
    unplayed = open_ and not (scenario.fail or scenario.unknown or scenario.reason)
    return not unplayed and (scenario.status != "pass" or scenario.flaky or bool(scenario.unknown))


def notable_worst_first(level: LevelReport) -> list[ScenarioReport]:
    """Failures before unknowns, pinned ones first, and then from the one that passed least."""

    def order(each: ScenarioReport) -> tuple[int, bool, float]:
        status = ("fail", "inconclusive", "stale", "pass").index(each.status)
        return status, not each.pinned, each.pass_ / max(each.pass_ + each.fail + each.unknown, 1)

    return sorted(filter(is_notable, level.scenarios), key=order)


def faulty_criteria(level: LevelReport) -> list[CriterionReport]:
    """From the one that failed most."""
    faulty = (each for each in level.criteria if each.fail or each.unknown)
    return sorted(faulty, key=lambda each: (-each.fail, -each.unknown))


def details_text(level: LevelReport, with_run: bool, most: int = _MOST_SCENARIOS) -> str:
    notable = notable_worst_first(level)
    shown = notable[: terminal.most(most)]
    column = min(max((len(each.id) for each in shown), default=0), 44)
    lines, told = [], ""
    for each in shown:
        head = f"  {clean(each.id):{column}}  {marks_text(each)}  "
        why = why_text(each)
        if len(head + why) <= terminal.width():
            lines.append((head + clean(why)).rstrip())
        elif why == told:
            lines.append(f"{head}as above")
        else:
            lines += [head.rstrip(), terminal.wrap(why, " " * 6)]
        told = why
    lines += [f"  {each}" for each in terminal.rest(len(notable) - len(shown))]
    criteria = level.criteria if terminal.verbose() else faulty_criteria(level)
    said = terminal.few([*map(criterion_text, criteria)], _MOST_CRITERIA)
    lines += [terminal.wrap(each, "  ", " " * 6) for each in said]
    heading = f"run {level.run}, " * with_run + clean(f"{level.tier}, {level.level_id}")
    marks = marks_key(m for e in shown if len(e.marks) <= MOST_REPS_IN_ORDER for m in e.marks)
    heading = terminal.bold(heading) + terminal.dim(marks and f" (each trial: {marks})")
    return "\n".join([heading, *lines]) if lines else ""


def criterion_text(each: CriterionReport) -> str:
    name = each.name if each.action == "block" else f"{each.name} ({each.action})"
    others = {"unknown": each.unknown, "not applicable": each.not_applicable}
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    return f"{name}: passed {each.pass_:,} of {counted(each.denominator, 'trial')}{rest}"


def _result_text(result: LevelResult | None) -> str:
    if result is None:
        return "no run on this set-up"
    return f"{terminal.paint(result.status.upper(), result.status)}  {sides_text(result.sides)}"


def render_beside(results: Sequence[ReserveReport], many: bool) -> str:
    rows: list[tuple[object, ...]] = []
    only: list[str] = []
    for each in sorted(results, key=lambda each: many and each.reserve.status == "pass"):
        level = clean(f"{each.behaviour} {each.level}") if many else each.level
        rows.append(
            (level, clean(each.tier), _result_text(each.reserve), _result_text(each.run_set))
        )
        rows += [("", f"({later.kind})", _result_text(later), "") for later in each.later]
        only += each.only_on_reserve
    if not rows:
        return ""
    named = terminal.wrap(
        "Failed only on the reserve: "
        + listed(list(dict.fromkeys(only)), terminal.most(MOST_LISTED)),
        "",
        "  ",
    )
    notes = "\n".join(terminal.wrap(each.note, "", "  ") for each in results if each.note)
    return terminal.blocks(
        terminal.table(rows, ("level", "tier", "reserve (held out)", "run-set")),
        named if only else "",
        notes,
    )
