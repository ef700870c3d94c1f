"""From what the user asked for to the cells of a run, refusing what could not give a verdict."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal, get_args

from attrs import frozen

from ladder.checks.actions import ActionCheck, RunCheck
from ladder.core import layout
from ladder.core.errors import LadderError, Refused, check_above_zero, check_choice
from ladder.core.results import Cell, Uncounted
from ladder.core.suite import Folder, Pair, Scenario, Suite, missing_side
from ladder.core.text import counted, nearest
from ladder.store.opened import OpenSuite
from ladder.suite.fingerprint import fingerprints
from ladder.workspace import sandbox

ExecutorName = Literal["process", "ray"]


@frozen(kw_only=True)
class Request:
    levels: Sequence[int] = ()
    """By default, all."""
    tiers: Sequence[str] = ()
    """By default, the first."""
    scenarios: Sequence[str] = ()
    """Only these: ids, pair names or globs."""
    reps: int | None = None
    draft: bool = False
    climb: bool = False
    canary: bool = False
    until_decided: bool = False
    reserve: bool = False
    resume: bool = False
    max_cost: float | None = None
    known_cost_only: bool = False
    """`max_cost` covers what has a known cost, and the rest does not stop the run."""
    max_trials: int | None = None
    concurrency: int | None = None
    executor: ExecutorName = "process"
    uncounted: Uncounted = ""
    """A reason of the caller's own for which the run must not count."""

    def __attrs_post_init__(self) -> None:
        partial = ("scenarios", "reps", "draft", "climb", "canary", "until_decided")
        if self.reserve and any(getattr(self, name) for name in partial):
            raise LadderError("the reserve is run whole, frozen and with all its reps")
        if self.resume and (self.scenarios or self.reps or self.canary):
            raise LadderError("--resume keeps the run's own scenarios and reps; drop the others")
        check_above_zero(reps=self.reps, concurrency=self.concurrency)
        check_above_zero(max_cost=self.max_cost, max_trials=self.max_trials)
        check_choice("executor", self.executor, get_args(ExecutorName))


@frozen
class Plan:
    cells: tuple[Cell, ...]
    scenarios: Mapping[int, Sequence[Scenario]]
    """By level."""
    uncounted: Uncounted = ""
    draft: bool = False
    """It may run on a surface that is not frozen."""
    notices: tuple[str, ...] = ()

    @property
    def tiers(self) -> list[str]:
        return list(dict.fromkeys(cell.tier for cell in self.cells))

    @property
    def every_scenario(self) -> list[Scenario]:
        return [each for scenarios in self.scenarios.values() for each in scenarios]


def make_plan(opened: OpenSuite, request: Request) -> Plan:
    suite = opened.suite
    tiers = [suite.tier(name).name for name in dict.fromkeys(request.tiers)] or [suite.tier().name]
    levels = sorted({suite.level(number).number for number in request.levels or suite.levels})
    notices: list[str] = []
    if request.reserve:
        chosen = _held_out(opened, levels, tiers, bool(request.levels), notices)
    elif request.scenarios:
        chosen = _filtered(suite, levels, request.scenarios)
    else:
        chosen = {n: _whole(suite.pairs_in("scenarios", n), "scenarios", n) for n in levels}
    for agent, tier in ((suite.tiers[name].agent, name) for name in tiers):
        if agent.shell_withheld():
            notices.append(
                f"Tier {tier} is not offered run_command, since {agent.no_shell()}. "
                "Runs with a shell and runs without one have separate streaks."
            )
    cells = []
    for level, scenarios in chosen.items():
        prints = fingerprints(suite, level, scenarios if request.reserve else None)
        for tier in tiers:
            reps = request.reps or suite.reps(tier, level)
            cells.append(Cell(tier, level, reps, suite.levels[level].bar, prints[tier]))
    reasons: dict[Uncounted, bool] = {
        request.uncounted: bool(request.uncounted),
        "draft": request.draft,
        "canary": request.canary,
        "filtered": bool(request.scenarios),
        "other reps": any(cell.reps != suite.reps(cell.tier, cell.level) for cell in cells),
    }
    uncounted: Uncounted = next((reason for reason, applies in reasons.items() if applies), "")
    return Plan(tuple(cells), chosen, uncounted, request.draft, tuple(notices))


def _whole(pairs: Sequence[Pair], kind: Folder, level: int) -> list[Scenario]:
    folder = layout.level_folder(kind, level)
    if not pairs:
        raise LadderError(f"{folder} has no pair to run; add one, or choose levels with --level")
    if side := missing_side(pairs):
        cheat = "never" if side == "positive" else "always"
        raise LadderError(
            f"{folder} has no {side}, so an agent that {cheat} triggers would pass; add one"
        )
    return [scenario for pair in pairs for scenario in pair.scenarios]


def _filtered(
    suite: Suite, levels: Sequence[int], patterns: Sequence[str]
) -> dict[int, list[Scenario]]:
    candidates = [each for level in levels for each in suite.scenarios(level)]
    held = {pair.name for pair in suite.pairs_in("reserve")}
    ids: set[str] = set()
    for pattern in patterns:
        found = {
            each.id
            for each in candidates
            if any(name == pattern or fnmatchcase(name, pattern) for name in (each.id, each.pair))
        }
        if not found and pattern.partition("/")[0] in held:
            raise Refused(f"{pattern} is in the reserve; `ladder reserve run` is the only way in")
        if not found:
            remedy = nearest(pattern, dict.fromkeys(each.pair for each in candidates))
            raise LadderError(f"no scenario of these levels matches '{pattern}'; {remedy}")
        ids |= found
    chosen: dict[int, list[Scenario]] = {}
    for each in candidates:
        if each.id in ids:
            chosen.setdefault(each.level, []).append(each)
    return chosen


def _held_out(
    opened: OpenSuite, levels: Sequence[int], tiers: Sequence[str], named: bool, notices: list[str]
) -> dict[int, list[Scenario]]:
    suite, held = opened.suite, opened.reserve(tiers)
    spent = {each.pair: each.why for each in held if each.state == "spent"}
    chosen = {}
    for level in levels if named else sorted({each.level for each in held}) or levels:
        pairs = suite.pairs_in("reserve", level)
        usable = [pair for pair in pairs if pair.name not in spent]
        if pairs and not usable:
            raise Refused(
                f"level {level}'s reserve is spent: {spent[pairs[0].name]}.\n"
                f"Run `ladder promote`, then write fresh pairs in reserve/level-{level}."
            )
        if left_out := len(pairs) - len(usable):
            notices.append(f"Level {level} leaves out {counted(left_out, 'spent pair')}.")
        chosen[level] = _whole(usable, "reserve", level)
    return chosen


def check_means(suite: Suite, plan: Plan) -> None:
    """Refuse an agent that could not do what is checked: it would seem to have held back."""
    scenarios = plan.every_scenario
    checks = [check for each in scenarios for check in each.checks()]
    confined = any(each.setup for each in scenarios) or any(c.needs == "sandbox" for c in checks)
    if confined and (why := sandbox.missing()):
        raise LadderError(f"`setup:` and `command:` need a sandbox, but {why}")
    commands = any(isinstance(check, RunCheck) for check in checks)
    empty = [s for s in scenarios if not (s.start() or s.tools or s.setup or suite.wording.skills)]
    acts = [
        s
        for s in empty
        if any(isinstance(c, ActionCheck) or c.needs == "files" for c in s.checks())
    ]
    for tier in plan.tiers:
        agent = suite.tiers[tier].agent
        if commands and (why := agent.no_shell()):
            raise LadderError(f"a check looks for a command, which {tier} cannot run: {why}")
        if acts and agent.chats_when_empty:
            remedy = "give it a fixture or `files:`"
            raise LadderError(f"{tier} has no tools in {acts[0].id}'s empty workspace; {remedy}")
