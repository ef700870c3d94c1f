"""A report as terminal text: the ladder, then what failed and why, then the next command."""

from collections.abc import Iterator, Sequence

import click

from ladder.core.text import clean, counted
from ladder.engine.estimate import Estimate
from ladder.features import terminal
from ladder.features.reserve.text import render_beside, sides_text
from ladder.features.status.records import CriterionReport, LevelReport, Report, ScenarioReport
from ladder.store.store import MOST_REPS_IN_ORDER

_MOST_LISTED = 20


def status_text(level: LevelReport) -> str:
    """A level's status in words, such as `PASS 1 of 2`."""
    if level.status in ("not_run", "stale"):
        return level.status.replace("_", " ")
    word = level.status.upper()
    if level.status == "pass" and level.needed:
        word += f" {level.passes} of {level.needed}" if level.passes < level.needed else ", held"
    return word


def detail_text(level: LevelReport) -> str:
    """What stands beside the status: each side's count, or why there is none."""
    if level.status == "stale":
        return f"({', '.join(level.moved)} changed)"
    return "stopped early" if level.stopped_early else sides_text(level.sides)


def why_text(scenario: ScenarioReport) -> str:
    kind = scenario.failure or (f"unknown ({scenario.cause})" if scenario.cause else "")
    why = ": ".join(filter(None, (kind, scenario.reason)))
    why += f" (step {scenario.step})" if scenario.step else ""
    notes = ["pinned" * scenario.pinned, "flaky" * scenario.flaky]
    return ", ".join(filter(None, (*notes, why))) or ("not run yet" if scenario.pending else "")


def _cell(level: LevelReport) -> str:
    return f"{terminal.paint(status_text(level), level.status)}  {detail_text(level)}".rstrip()


def _grid(ladder: Sequence[LevelReport]) -> str:
    """Levels by tiers, in as many tables as it takes to fit the terminal."""
    names = {each.level: clean(f"{each.level} {each.name}") for each in ladder}
    cells = {(each.tier, each.level): _cell(each) for each in ladder}

    def drawn(tiers: list[str]) -> str:
        rows = [(names[n], *(cells[t, n] for t in tiers)) for n in sorted(names, reverse=True)]
        return terminal.table(rows, ("level", *map(clean, tiers)))

    groups: list[list[str]] = [[]]
    for tier in dict.fromkeys(each.tier for each in ladder):
        wide = (
            max(map(len, click.unstyle(drawn([*groups[-1], tier])).split("\n"))) > terminal.width()
        )
        if wide and groups[-1]:
            groups.append([])
        groups[-1].append(tier)
    return terminal.blocks(*map(drawn, groups)) if ladder else ""


def marks_text(scenario: ScenarioReport) -> str:
    if len(scenario.marks) <= MOST_REPS_IN_ORDER:
        return " ".join(scenario.marks)
    return f"{scenario.pass_}/{len(scenario.marks)} passed"


def is_notable(scenario: ScenarioReport) -> bool:
    unplayed = scenario.status == "inconclusive" and not (scenario.fail or scenario.reason)
    return not unplayed and (scenario.status != "pass" or scenario.flaky or bool(scenario.unknown))


def _details(level: LevelReport, with_run: bool) -> str:
    order = ["fail", "inconclusive", "pass"]
    notable = sorted(filter(is_notable, level.scenarios), key=lambda each: order.index(each.status))
    shown = notable[:_MOST_LISTED]
    column = min(max((len(each.id) for each in shown), default=0), 44)
    lines = []
    for each in shown:
        head = f"  {clean(each.id):{column}}  {marks_text(each)}  "
        why = why_text(each)
        if len(head + why) <= terminal.width():
            lines.append((head + clean(why)).rstrip())
        else:
            lines += [head.rstrip(), terminal.wrap(why, " " * 6)]
    if len(notable) > len(shown):
        lines.append(f"  and {len(notable) - len(shown):,} more; --json lists all")
    for criterion in level.criteria:
        lines.append(terminal.wrap(criterion_text(criterion), "  ", " " * 6))
    heading = f"run {level.run}, " * with_run + f"{clean(level.tier)}, level {level.level}"
    return "\n".join([terminal.bold(heading), *lines]) if lines else ""


def criterion_text(each: CriterionReport) -> str:
    name = each.name if each.action == "block" else f"{each.name} ({each.action})"
    others = {"unknown": each.unknown, "not applicable": each.not_applicable}
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    return f"{name}: passed {each.pass_:,} of {each.denominator:,}{rest}"


def _notices(report: Report) -> Iterator[str]:
    yield from report.notices
    reviewed = (
        each for level in report.levels for each in level.criteria if each.action == "review"
    )
    for name in dict.fromkeys(each.name for each in reviewed if each.fail or each.unknown):
        yield f"Trials wait for review: `ladder label {name} --queue`."
    if report.uncounted:
        yield f"This does not count toward clear ({report.uncounted})."
    for tier, rung in report.rungs.items():
        if rung:
            yield f"{tier} stands on rung {rung}."


def _footer(report: Report) -> str:
    scenarios = [each for level in report.levels for each in level.scenarios]
    facts = []
    if report.spend:
        played = sum(s.pass_ + s.fail + s.unknown + s.not_applicable for s in scenarios)
        facts = [counted(played, "trial"), f"{sum(s.unknown for s in scenarios):,} unknown"]
        if skipped := sum(each.skipped for each in scenarios):
            facts.append(f"{skipped:,} skipped")
        if pending := sum(each.pending for each in scenarios):
            facts.append(f"{pending:,} not run")
        if report.spend.usage.cost is not None:
            facts.append(terminal.money(report.spend.usage.cost))
    parts = [", ".join(facts) + "." if facts else "", clean(f"Next: {report.next}")]
    return ("  " if len("  ".join(parts)) <= terminal.width() else "\n").join(filter(None, parts))


def _regraded(report: Report) -> str:
    rows = [
        (each.run, clean(each.tier), each.level, (each.was or "").upper(), _cell(each))
        for each in report.levels
    ]
    flips = [
        terminal.wrap(
            f"run {each.run}, {each.scenario} rep {each.rep}: "
            f"{each.before or 'not graded'} -> {each.after}: {each.reason}",
            "  ",
            " " * 6,
        )
        for each in report.flips[:_MOST_LISTED]
    ]
    more = len(report.flips) - len(flips)
    flips += [f"  and {more:,} more; --json lists all"] if more else []
    heading = terminal.bold(f"{counted(len(report.flips), 'trial')} flipped")
    table = terminal.table(rows, ("run", "tier", "level", "was", "now"))
    return terminal.blocks(table, "\n".join([heading, *flips]))


def render(report: Report) -> str:
    regrade = any(each.was for each in report.levels)
    title = terminal.bold(clean(report.behaviour)) + f" · wording {report.wording[:6]}"
    latest = [each for each in report.levels if not regrade or each.run == report.run]
    return terminal.blocks(
        title + (f" · run {report.run}" if report.spend else ""),
        _regraded(report) if regrade else _grid(report.ladder),
        render_beside(report.reserve),
        *(_details(each, regrade) for each in latest),
        "\n".join(terminal.wrap(each, "", "  ") for each in _notices(report)),
        _footer(report),
    )


def render_plan(estimates: Sequence[Estimate]) -> str:
    rows = [
        (
            clean(each.tier),
            each.level,
            f"{each.trials:,} ({each.scenarios:,} x {each.reps:,} reps)",
            "unknown" if each.cost is None else f"about {terminal.money(each.cost)}",
            "unknown" if each.seconds is None else f"about {terminal.duration(each.seconds)}",
        )
        for each in estimates
    ]
    note = "Cost and time are from this tier's latest trials, without judges. Nothing was run."
    if not all(each.based_on for each in estimates):
        note = "A tier with no stored trials has no estimate; `ladder run --canary` makes two."
    return terminal.blocks(
        terminal.table(rows, ("tier", "level", "trials", "cost", "time")), terminal.wrap(note)
    )
