"""The record that `run`, `status` and `regrade` return, and its terminal text."""

from collections.abc import Iterator, Mapping, Sequence

import click
from attrs import Factory, evolve, frozen

from ladder.core import rules
from ladder.core.fields import Json
from ladder.core.results import EXIT_CODES, Part, Spend, Status, Uncounted
from ladder.core.text import clean, counted, listed
from ladder.features import brief, terminal
from ladder.features.status import answer
from ladder.features.status.level_text import (
    MOST_LISTED,
    cell_text,
    cells_key,
    details_text,
    is_notable,
    ladder_text,
    render_beside,
    why_text,
)
from ladder.features.status.many_text import WORST_FIRST, behaviours_text, worst_first
from ladder.features.status.records import Flip, LevelReport, ReserveReport, Routed, Split, Stale
from ladder.features.status.routing import routing_text
from ladder.features.status.standing import stale_text

UNFROZEN = "The levels have changed since they were frozen, so do not rely on this."
_MOST_DETAILED = 3
_MOST_LEVELS = 2
_MOST_TIERS = 6


@frozen(repr=False)
class Report:
    behaviour: str
    """The suite's name: that of its one behaviour, or else of its folder."""
    wording: str
    run: int | None
    levels: tuple[LevelReport, ...]
    """What was asked about, in detail."""
    ladder: tuple[LevelReport, ...] = ()
    """Every level of the tiers in view, without scenarios."""
    rungs: Mapping[str, int | None] = Factory(dict)
    """By tier, for `[behaviour]`."""
    behaviour_rungs: Mapping[str, Mapping[str, int | None]] = Factory(dict)
    """By behaviour and tier."""
    routing: tuple[Routed, ...] = ()
    reserve: tuple[ReserveReport, ...] = ()
    flips: tuple[Flip, ...] = ()
    uncounted: Uncounted = ""
    part: Part = ""
    """Why a counted run is not every scenario of its levels."""
    stale: tuple[Stale, ...] = ()
    runs: tuple[int, ...] | None = None
    """Those that `--changed` or `--until-clear` made. The levels are then as they stand."""
    spend: Spend | None = None
    shared: int = 0
    """How many of a run's trials were graded on what was played for another behaviour."""
    many: bool = False
    """The suite has `[behaviours.NAME]` tables."""
    notices: tuple[str, ...] = ()
    next: str = ""
    gate: bool = False
    """It comes from `status --check`, for which a pass that is not yet clear is too little."""
    unfrozen: bool = False
    """The levels in ladder.toml are not the frozen ones, so nothing counts as clear."""
    by: str | None = None
    splits: tuple[Split, ...] = ()
    """From `report --by`."""
    _idle: Mapping[str, bool] = Factory(dict)

    @property
    def idle(self) -> Mapping[str, bool]:
        """The tiers that were not asked for and have never run. True of a judge's or a user's."""
        return self._idle

    @property
    def cleared(self) -> list[str]:
        """How far up each tier is clear. Where every level is, the answer has said so."""
        top = max((each.level for each in self.ladder), default=0)
        rungs = {} if self.many else self.rungs
        return [f"{tier} is clear up to level {n}." for tier, n in rungs.items() if n and n < top]

    @property
    def unused(self) -> list[str]:
        """A notice of the idle tiers that are there to be run, if there are any."""
        names = [tier for tier, helps in self.idle.items() if not helps]
        return [f"Tiers that have not been run: {listed(names, _MOST_TIERS)}."] * bool(names)

    @property
    def in_view(self) -> list[LevelReport]:
        """The levels that bear on the answer."""
        return [each for each in self.levels if each.tier not in self.idle]

    @property
    def answer(self) -> str:
        """The result in a sentence or two."""
        if self.held_out or self.part or self.uncounted:
            return answer.of_runs(self.levels, self.held_out)
        said = answer.of_levels(self.as_shown().in_view, self.reserve, self.many)
        return f"{UNFROZEN} " * self.unfrozen + said

    @property
    def held_out(self) -> bool:
        """Whether it is of a run of the reserve."""
        return bool(self.reserve and not self.ladder)

    def as_shown(self) -> "Report":
        """For a reader, who would take a clear level at its word though the gate refuses it."""

        def lowered(levels: Sequence[LevelReport]) -> tuple[LevelReport, ...]:
            return tuple(evolve(e, status="pass") if e.status == "clear" else e for e in levels)

        if not self.unfrozen:
            return self
        return evolve(self, levels=lowered(self.levels), ladder=lowered(self.ladder), rungs={})

    @property
    def clear(self) -> bool:
        return {level.status for level in self.levels} == {"clear"} and not self.unfrozen

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def exit_code(self) -> int:
        """0 if every level passed, 1 if any failed, or else 3."""
        as_status: dict[str, Status] = {"clear": "pass", "pass": "pass", "fail": "fail"}
        statuses = (as_status.get(level.status, "inconclusive") for level in self.levels)
        code = EXIT_CODES[rules.worst(statuses)]
        return code or (EXIT_CODES["inconclusive"] if self.gate and not self.clear else 0)

    def brief(self) -> Json:
        statuses: dict[str, dict[str, list[str]]] = {}
        shown = self.as_shown()
        # Some scenarios' passing is not their level's.
        whole = {each.key: each for each in shown.ladder if self.part}
        for level in (whole.get(each.key, each) for each in shown.in_view):
            names = statuses.setdefault(level.tier, {}).setdefault(level.status, [])
            names.append(f"{level.behaviour} {level.level}")
        levels = [each for own in worst_first(self.levels).values() for each in own]
        notable = [(e, s) for e in levels for s in e.scenarios if is_notable(s)]
        notable.sort(key=lambda each: (each[1].status != "fail", each[1].status == "pass"))
        scenarios = [
            {"tier": e.tier, "level": e.level, "id": s.id, "status": s.status}
            | {"passed": s.pass_, "failed": s.fail, "unknown": s.unknown, "why": why_text(s)}
            for e, s in notable
        ]
        taken = [each for each in self.routing if each.used not in (None, each.expected)]
        taken.sort(key=lambda each: -each.trials)
        held_out = [
            {"tier": e.tier, "behaviour": e.behaviour, "level": e.level, "status": e.reserve.status}
            for e in self.reserve
            if e.reserve.status != "pass"
        ]
        holds = dict.fromkeys(why for level in self.levels for why in level.holds)
        return {
            "answer": self.answer,
            "run": self.run,
            "statuses": statuses,
            **brief.first("scenarios", scenarios),
            **brief.first("routing", taken),
            **brief.first("reserve", held_out),
            **brief.first("flips", self.flips),
            **brief.first("notices", [*_notices(self), *holds]),
            "cost": self.spend and terminal.cost(self.spend.usage),
            "next": self.next,
        }

    def __repr__(self) -> str:
        return click.unstyle(render(self))


def _notices(report: Report) -> Iterator[str]:
    several = len({each.tier for each in report.levels}) > 1
    yield from (stale_text(each, several) for each in report.stale)
    yield from report.notices
    reviewed = (
        each for level in report.levels for each in level.criteria if each.action == "review"
    )
    for name in dict.fromkeys(each.name for each in reviewed if each.fail or each.unknown):
        yield f"Trials wait for review: `ladder label {name} --queue`."
    if report.uncounted:
        yield f"This does not count toward clear ({report.uncounted})."
    yield from report.cleared


def _footer(report: Report) -> str:
    scenarios = [each for level in report.levels for each in level.scenarios]
    facts = []
    if report.spend and report.runs is not None:
        made = f"{counted(report.spend.attempts, 'trial')} in {counted(len(report.runs), 'run')}"
        facts = [made if report.runs else "Nothing to run"]
    elif report.spend:
        played = sum(s.pass_ + s.fail + s.unknown + s.not_applicable for s in scenarios)
        facts = [counted(played - report.shared, "trial")]
        facts[0] += f" graded {played:,} times" * bool(report.shared)
        facts.append(f"{sum(s.unknown for s in scenarios):,} unknown")
        if skipped := sum(each.skipped for each in scenarios):
            facts.append(f"{skipped:,} skipped")
        if pending := sum(each.pending for each in scenarios):
            facts.append(f"{pending:,} not run")
    if report.spend and (cost := terminal.cost(report.spend.usage)):
        facts.append(cost)
    parts = [", ".join(facts) + "." if facts else "", clean(f"Next: {report.next}")]
    return ("  " if len("  ".join(parts)) <= terminal.width() else "\n").join(filter(None, parts))


def _level(level: LevelReport) -> str:
    return clean(f"{level.level_id.behaviour} {level.level}".lstrip())


def _regraded_cell(level: LevelReport) -> str:
    """The run's own result, like the one beside it."""
    return cell_text(evolve(level, status=level.result or level.status, settled=None, held=False))


def _regraded(report: Report) -> str:
    rows = [
        (each.run, clean(each.tier), _level(each), (each.was or "").upper(), _regraded_cell(each))
        for each in report.levels
        if not report.many or each.was != each.result
    ]
    flips = [
        f"run {each.run}, {each.scenario} rep {each.rep}: "
        f"{each.before or 'not graded'} -> {each.after}: {each.reason}"
        for each in report.flips
    ]
    flips = terminal.few(flips, MOST_LISTED)
    flips = [terminal.wrap(each, "  ", " " * 6) for each in flips]
    table = terminal.table(rows, ("run", "tier", "level", "was", "now")) if rows else ""
    return terminal.blocks(_keyed(table), "\n".join(flips))


def _regrade_answer(report: Report) -> str:
    changed = sum(each.was != each.result for each in report.levels)
    levels = (
        f"{counted(changed, 'level')} changed result" if changed else "No level's result changed"
    )
    return f"{counted(len(report.flips), 'trial')} flipped. {levels}."


def _keyed(tables: str) -> str:
    return terminal.lines(tables, terminal.key(*cells_key(click.unstyle(tables))))


def _details(report: Report, regrade: bool) -> list[str]:
    """The worst few levels. With many behaviours in trouble, their rows say enough."""
    latest = [each for each in report.levels if not regrade or each.run == report.run]
    if terminal.verbose():
        return [details_text(each, regrade) for each in latest]
    if len({each.behaviour for each in latest}) > 1:
        ranked = (each for own in worst_first(latest).values() for each in own)
        troubled = [evolve(e, criteria=()) for e in ranked if any(map(is_notable, e.scenarios))]
        few = troubled if len(troubled) <= _MOST_DETAILED else []
        return [details_text(each, regrade, _MOST_DETAILED) for each in few]
    latest.sort(key=lambda each: (WORST_FIRST.index(each.status), each.level))
    drawn = [text for each in latest if (text := details_text(each, regrade))]
    rest = f"--verbose has {counted(len(drawn) - _MOST_LEVELS, 'more level')} with faults."
    return [*drawn[:_MOST_LEVELS], *[rest] * (len(drawn) > _MOST_LEVELS)]


def _asides(report: Report) -> Iterator[str]:
    if any(
        s.fail + s.unknown and not s.reason for e in report.levels if not e.run for s in e.scenarios
    ):
        yield "The reasons are in the transcripts, which are not on this machine."
    yield from report.unused


def render(report: Report) -> str:
    report = report.as_shown()
    regrade = any(each.was for each in report.levels)
    title = clean(report.behaviour) + f" · wording {report.wording[:6]}"
    title += f" · run {report.run}" if report.spend and report.runs is None else ""
    beside = render_beside(report.reserve, report.many)
    if regrade:
        lead, tables = terminal.answer(_regrade_answer(report)), [_regraded(report), _keyed(beside)]
    else:
        lead = terminal.answer(report.answer, answer.worst(report.in_view, report.reserve))
        whole = report.levels if report.gate and report.many else report.ladder
        shown = [each for each in whole if each.tier not in report.idle]
        ladder = behaviours_text(report.behaviour, shown) if report.many else ladder_text(shown)
        tables = [_keyed(terminal.blocks(ladder, beside))]
    return terminal.blocks(
        terminal.lines(lead, terminal.dim(title)),
        *tables,
        *_details(report, regrade),
        routing_text(report.routing),
        "\n".join(terminal.wrap(each, "", "  ") for each in (*_notices(report), *_asides(report))),
        _footer(report),
    )
