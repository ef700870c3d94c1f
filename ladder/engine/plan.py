"""From what the user asked for to the cells of a run, refusing what could not give a verdict."""

import json
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal, get_args

from attrs import evolve, frozen

from ladder.checks.actions import ActionCheck, RunCheck
from ladder.core import layout
from ladder.core.errors import LadderError, Refused, check_above_zero, check_choice
from ladder.core.results import Cell, CellKey, Part, Uncounted, named_by
from ladder.core.suite import Folder, LevelId, Scenario, Suite, missing_side
from ladder.core.text import counted, nearest
from ladder.engine.budget import CostLimit
from ladder.store.opened import OpenSuite
from ladder.suite.fingerprint import fingerprints, task_digests
from ladder.workspace import sandbox

ExecutorName = Literal["process", "ray"]


@frozen(kw_only=True)
class Request:
    levels: Sequence[int] = ()
    """By default, all."""
    behaviours: Sequence[str] = ()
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
    changed: bool = False
    until_clear: bool = False
    reserve: bool = False
    resume: bool = False
    max_cost: float | None = None
    known_cost_only: bool = False
    """`max_cost` covers what has a known cost, and the rest does not stop the run."""
    on_spend: Callable[[CostLimit], None] | None = None
    """Told after each reply, long before its trial is stored."""
    max_trials: int | None = None
    spent: tuple[int, float] = (0, 0)
    """The trials and dollars that this command's earlier runs took from its budget."""
    concurrency: int | None = None
    executor: ExecutorName = "process"
    uncounted: Uncounted = ""
    """A reason of the caller's own for which the run must not count."""
    resume_with: str = "ladder run --resume"

    def __attrs_post_init__(self) -> None:
        partial = ("scenarios", "reps", "draft", "climb", "canary", "until_decided")
        if self.reserve and (self.by_need or any(getattr(self, name) for name in partial)):
            raise LadderError("the reserve is run whole, frozen and with all its reps")
        if self.by_need and (self.scenarios or self.draft or self.canary or self.until_decided):
            raise LadderError(
                "--changed and --until-clear choose their own scenarios, and count; "
                "drop --scenario, --draft, --canary and --until-decided"
            )
        if self.until_clear and (self.reps or self.changed):
            raise LadderError("--until-clear chooses its own reps; drop --reps and --changed")
        if self.resume and (self.scenarios or self.reps or self.canary):
            raise LadderError("--resume keeps the run's own scenarios and reps; drop the others")
        check_above_zero(reps=self.reps, concurrency=self.concurrency)
        check_above_zero(max_cost=self.max_cost, max_trials=self.max_trials)
        check_choice("executor", self.executor, get_args(ExecutorName))

    @property
    def by_need(self) -> bool:
        """Whether what is played depends on where each scenario stands."""
        return self.changed or self.until_clear


@frozen
class Plan:
    cells: tuple[Cell, ...]
    scenarios: Mapping[LevelId, Sequence[Scenario]]
    uncounted: Uncounted = ""
    draft: bool = False
    """It may run on a surface that is not frozen."""
    notices: tuple[str, ...] = ()
    left_out: tuple[LevelId, ...] = ()
    """Levels that were asked for and cannot run. A notice says why."""
    part: Part = ""
    asked: str = ""
    commit: str | None = None
    """The one that its wording is from, if not HEAD."""
    chosen: Mapping[CellKey, Mapping[str, int]] | None = None
    """Each cell's scenarios with their reps, where those are not all alike."""

    def reps(self, cell: Cell) -> Mapping[str, int]:
        if self.chosen is not None:
            return self.chosen[cell.key]
        return {each.id: cell.reps for each in self.scenarios[cell.level_id]}

    @property
    def tiers(self) -> list[str]:
        return list(dict.fromkeys(cell.tier for cell in self.cells))

    @property
    def every_scenario(self) -> list[Scenario]:
        return [each for scenarios in self.scenarios.values() for each in scenarios]

    def only(self, chosen: Mapping[CellKey, Mapping[str, int]]) -> "Plan":
        """These cells' scenarios, with these reps."""
        ids = {id for own in chosen.values() for id in own}
        scenarios = {n: [s for s in self.scenarios[n] if s.id in ids] for _, n in chosen}
        cells = tuple(cell for cell in self.cells if cell.key in chosen)
        return evolve(self, cells=cells, scenarios=scenarios, chosen=chosen)

    def without(self, suite: Suite, faults: Mapping[LevelId, str]) -> "Plan":
        """Leave out each level that has a fault. Raises unless another behaviour can still run."""
        faults = {level: why for level, why in faults.items() if why}
        if not faults:
            return self
        if not suite.many or len(faults) == len(self.scenarios):
            raise LadderError(next(iter(faults.values())))
        return evolve(
            self,
            cells=tuple(cell for cell in self.cells if cell.level_id not in faults),
            scenarios={each: own for each, own in self.scenarios.items() if each not in faults},
            notices=(*self.notices, *(f"Left out {each}: {why}." for each, why in faults.items())),
            left_out=(*self.left_out, *faults),
        )


def make_plan(opened: OpenSuite, request: Request) -> Plan:
    suite = opened.suite
    tiers = [suite.tier(name).name for name in dict.fromkeys(request.tiers)] or [suite.tier().name]
    suite.check_tested(request.behaviours, request.levels)
    levels = suite.ladder(request.behaviours, request.levels)
    notices: list[str] = []
    if request.reserve:
        chosen = _held_out(opened, levels, tiers, request, notices)
    elif request.scenarios:
        chosen = _filtered(suite, levels, request.scenarios)
    else:
        chosen = {each: suite.scenarios(each) for each in levels}
    if not chosen:
        raise LadderError("there is no pair to run; write one in scenarios/BEHAVIOUR/level-N")
    for agent, tier in ((suite.tiers[name].agent, name) for name in tiers):
        if agent.shell_withheld():
            notices.append(
                f"Tier {tier} is not offered run_command, since {agent.no_shell()}. "
                "Runs with a shell and runs without one are counted apart."
            )
    cells = []
    for level, scenarios in chosen.items():
        prints = fingerprints(suite, level, scenarios if request.reserve else None)
        for tier in tiers:
            reps = request.reps or suite.reps(tier, level)
            cell = Cell(tier, level.number, reps, suite.level(level).bar, prints[tier])
            cells.append(evolve(cell, behaviour=level.behaviour))
    reasons: dict[Part, bool] = {
        "canary": request.canary,
        "until clear": request.until_clear,
        "changed": request.changed,
        "filtered": bool(request.scenarios),
        "other reps": any(cell.reps != suite.reps(*cell.key) for cell in cells),
    }
    part: Part = next((reason for reason, applies in reasons.items() if applies), "")
    uncounted = request.uncounted or ("draft" if request.draft else "")
    if request.until_clear:
        chosen = {level: stopping(own) for level, own in chosen.items()}
    plan = Plan(tuple(cells), chosen, uncounted, request.draft, tuple(notices), part=part)
    if request.by_need:
        flags = ("levels", "behaviours", "climb", "changed", "until_clear")
        plan = evolve(
            plan, asked=json.dumps({n: getattr(request, n) for n in flags} | {"tiers": tiers})
        )
    folder: Folder = "reserve" if request.reserve else "scenarios"
    whole = {} if request.scenarios else chosen
    return plan.without(suite, {each: _lacks(own, folder, each) for each, own in whole.items()})


def _lacks(scenarios: Sequence[Scenario], kind: Folder, level: LevelId) -> str:
    folder = layout.level_folder(kind, level)
    if not scenarios and kind == "reserve":
        return f"{folder} has no pair that is not spent; add one, or choose levels with --level"
    if not scenarios:
        return f"{folder} has no pair to run; add one, or choose levels with --level"
    if side := missing_side(scenarios):
        cheat = "never" if side == "positive" else "always"
        return f"{folder} has no {side}, so an agent that {cheat} triggers would pass; add one"
    return ""


def _filtered(
    suite: Suite, levels: Sequence[LevelId], patterns: Sequence[str]
) -> dict[LevelId, list[Scenario]]:
    candidates = [each for level in levels for each in suite.scenarios(level)]
    held = [each.id for pair in suite.pairs_in("reserve") for each in pair.scenarios]
    ids: set[str] = set()
    for pattern in patterns:
        found = named_by(pattern, (each.id for each in candidates)) or [
            each.id
            for each in candidates
            if fnmatchcase(each.id, pattern) or fnmatchcase(each.pair, pattern)
        ]
        if not found and named_by(pattern, held):
            raise Refused(f"{pattern} is in the reserve; `ladder reserve run` is the only way in")
        if not found:
            remedy = nearest(pattern, dict.fromkeys(each.pair for each in candidates))
            raise LadderError(f"no scenario of these levels matches '{pattern}'; {remedy}")
        ids.update(found)
    chosen: dict[LevelId, list[Scenario]] = {}
    for each in candidates:
        if each.id in ids:
            chosen.setdefault(each.level_id, []).append(each)
    return chosen


def _held_out(
    opened: OpenSuite,
    levels: Sequence[LevelId],
    tiers: Sequence[str],
    request: Request,
    notices: list[str],
) -> dict[LevelId, list[Scenario]]:
    suite = opened.suite
    spent = {each.pair: each.why for each in opened.reserve(tiers) if each.state == "spent"}
    stocked = [level for level in levels if suite.pairs_in("reserve", level)]
    chosen, refusals = {}, []
    for level in levels if request.levels and not suite.many else stocked or levels:
        pairs = suite.pairs_in("reserve", level)
        usable = [pair for pair in pairs if pair.name not in spent]
        if pairs and not usable:
            refusals.append(
                f"{level}'s reserve is spent: {spent[pairs[0].name]}.\nRun `ladder promote`, "
                f"then write fresh pairs in {layout.level_folder('reserve', level)}."
            )
        elif left_out := len(pairs) - len(usable):
            notices.append(f"{level.title} leaves out {counted(left_out, 'spent pair')}.")
        chosen[level] = [scenario for pair in usable for scenario in pair.scenarios]
    if refusals and not (suite.many and any(chosen.values())):
        raise Refused(refusals[0])
    return chosen


def stopping(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """The same scenarios, with each trial ended as soon as it is decided."""
    return [evolve(each, stop_when_decided=True) for each in scenarios]


def shared_tasks(scenarios: Sequence[Scenario]) -> list[list[Scenario]]:
    """The groups of scenarios, of several behaviours, that one trial can serve."""
    if len({each.level_id.behaviour for each in scenarios}) < 2:
        return []
    tasks = task_digests(scenarios)
    groups: dict[tuple[str, int | None], list[Scenario]] = {}
    for each in scenarios:
        # A transcript can be cut back to a scenario's last turn, but the files cannot.
        files = each.within and any(check.needs != "transcript" for check in each.checks())
        groups.setdefault((tasks[each.id], each.within if files else None), []).append(each)
    return [own for own in groups.values() if len({each.level_id.behaviour for each in own}) > 1]


def check_means(suite: Suite, plan: Plan) -> None:
    """Refuse an agent that could not do what is checked: it would seem to have held back."""
    scenarios = plan.every_scenario
    checks = [check for each in scenarios for check in each.checks()]
    confined = any(each.setup for each in scenarios) or any(c.needs == "sandbox" for c in checks)
    if confined and (why := sandbox.missing()):
        raise LadderError(f"`setup:` and `command:` need a sandbox, but {why}")
    commands = any(isinstance(check, RunCheck) for check in checks)
    equipped = suite.wording.skills or suite.servers
    empty = [s for s in scenarios if not (s.start() or s.tools or s.setup or equipped)]
    acts = [
        s
        for s in empty
        if any(isinstance(c, ActionCheck) or c.needs == "files" for c in s.checks())
    ]
    for tier in plan.tiers:
        agent = suite.tiers[tier].agent
        if suite.servers and not agent.offers_servers:
            remedy = "use a coding, API or local tier, or have your agent start the server itself"
            raise LadderError(f"tier {tier} cannot be given the servers in [mcp]; {remedy}")
        if commands and (why := agent.no_shell()):
            raise LadderError(f"a check looks for a command, which {tier} cannot run: {why}")
        if acts and agent.chats_when_empty:
            remedy = "give it a fixture or `files:`"
            raise LadderError(f"{tier} has no tools in {acts[0].id}'s empty workspace; {remedy}")
