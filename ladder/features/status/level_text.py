"""The parts of a report in words: the ladder, what failed and why, and the reserve beside it."""

from collections.abc import Sequence

from ladder.core.results import LevelResult, explain
from ladder.core.text import capped, clean, listed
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
    return f"{scenario.pass_}/{len(scenario.marks)} passed"


def is_notable(scenario: ScenarioReport) -> bool:
    open_ = scenario.status in ("inconclusive", "stale")
    unplayed = open_ and not (scenario.fail or scenario.unknown or scenario.reason)
    return not unplayed and (scenario.status != "pass" or scenario.flaky or bool(scenario.unknown))


def details_text(level: LevelReport, with_run: bool, most: int = MOST_LISTED) -> str:
    order = ["fail", "inconclusive", "pass"]
    notable = sorted(filter(is_notable, level.scenarios), key=lambda each: order.index(each.status))
    shown = notable[:most]
    column = min(max((len(each.id) for each in shown), default=0), 44)
    lines = []
    for each in shown:
        head = f"  {clean(each.id):{column}}  {marks_text(each)}  "
        why = why_text(each)
        if len(head + why) <= terminal.width():
            lines.append((head + clean(why)).rstrip())
        else:
            lines += [head.rstrip(), terminal.wrap(why, " " * 6)]
    lines += capped([each.id for each in notable], most, f"  {terminal.REST_IN_JSON}")[most:]
    for criterion in level.criteria:
        lines.append(terminal.wrap(criterion_text(criterion), "  ", " " * 6))
    heading = f"run {level.run}, " * with_run + clean(f"{level.tier}, {level.level_id}")
    return "\n".join([terminal.bold(heading), *lines]) if lines else ""


def criterion_text(each: CriterionReport) -> str:
    name = each.name if each.action == "block" else f"{each.name} ({each.action})"
    others = {"unknown": each.unknown, "not applicable": each.not_applicable}
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    return f"{name}: passed {each.pass_:,} of {each.denominator:,}{rest}"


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
        "Failed only on the reserve: " + listed(list(dict.fromkeys(only)), MOST_LISTED), "", "  "
    )
    notes = "\n".join(terminal.wrap(each.note, "", "  ") for each in results if each.note)
    return terminal.blocks(
        terminal.table(rows, ("level", "tier", "reserve", "run-set")), named if only else "", notes
    )
