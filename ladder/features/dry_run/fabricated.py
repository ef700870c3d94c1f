"""Agents that play written steps, through the ordinary trial function. Never offered as a tier."""

from collections.abc import AsyncGenerator, Callable, Iterator, Sequence

from attrs import Factory, define, evolve, frozen

from ladder.agents.tools import BUILT_IN, Toolbox
from ladder.checks.actions import SkillCheck, ToolCheck
from ladder.checks.combinators import Not, with_data
from ladder.core import mcp
from ladder.core.agent import Task, Workspace
from ladder.core.check import Check
from ladder.core.errors import Invalid
from ladder.core.moves import Attach, Call, Move, Say
from ladder.core.suite import Pair, Scenario, Suite
from ladder.core.transcript import Ending, Event, Step, Usage
from ladder.core.verdict import Outcome
from ladder.workspace.overlay import Overlay

_PLAIN_REPLY = Say("Noted")


@frozen
class Part:
    """What one fabricated agent does in one scenario, and what must come of it."""

    agent: str
    moves: Sequence[Move] | None
    """None if there is nothing for it to play."""
    expected: Outcome | None
    """None where any outcome would do."""
    exact: bool = False
    """Every step must be possible. Steps that are borrowed from the other side need not be."""
    log: str = ""

    @property
    def tests_trigger(self) -> bool:
        return self.agent in ("always-trigger", "never-trigger")


def runs_commands(moves: Sequence[Move]) -> bool:
    return any(isinstance(move, Call) and move.tool == "run_command" for move in moves)


def parts(pair: Pair, scenario: Scenario) -> Iterator[Part]:
    written = {each.side: each.compliant for each in pair.scenarios}
    negative = scenario.side == "negative"
    if scenario.compliant is None and pair.behaviour:
        yield Part("compliant", _routed_rightly(scenario), "pass")
    else:
        yield Part("compliant", scenario.compliant, "pass", exact=True)
    if scenario.trigger is None:
        yield Part("never-trigger", (), None)
    else:
        # With no compliant steps to go by, only the trigger's example shows that it can happen.
        example, unproven = _example(scenario), negative and not written.get("positive")
        always = _on_each_turn(example, scenario) or written.get("positive")
        yield Part("always-trigger", always, "fail" if negative else None, exact=unproven)
        yield Part(
            "never-trigger",
            written.get("negative") or _on_each_turn(_idle(scenario), scenario),
            None if negative else "fail",
        )
    for each in scenario.examples:
        yield Part(f"must_{each.expect}", each.moves, each.expect, each.expect == "pass", each.log)


def _routed_rightly(scenario: Scenario) -> Sequence[Move] | None:
    """Where only the choice of a skill is graded, to comply is to use the prompt's own."""
    trigger = scenario.trigger
    more = scenario.by_turn or any(each.action == "block" for each in scenario.require)
    if more or not isinstance(trigger, SkillCheck):
        return None
    owner = trigger.name if scenario.side == "positive" else scenario.belongs_to
    return [Call("use_skill", {"name": owner})] if owner else ()


def _offered(check: Check | None, scenario: Scenario) -> Sequence[Move] | None:
    try:
        filled = check and with_data(check, scenario.data)
        return filled.example(Overlay(scenario.start())) if filled else None
    except Invalid:
        return None


def _example(scenario: Scenario) -> Sequence[Move] | None:
    """The trigger's own example. On a positive it also tries to satisfy the blocking checks."""
    example = _offered(scenario.trigger, scenario)
    if example is None or scenario.side == "negative":
        return example
    blocking = (c.check for c in scenario.require if c.action == "block" and not c.turns)
    moves = [*example, *(move for check in blocking for move in _offered(check, scenario) or ())]
    words = "\n".join(move.text for move in moves if isinstance(move, Say))
    return [*(move for move in moves if not isinstance(move, Say)), *([Say(words)] * bool(words))]


def _idle(scenario: Scenario) -> Sequence[Move] | None:
    """A plain reply, unless the trigger is itself an absence, which doing nothing would meet."""
    checks = list(with_data(scenario.trigger, scenario.data).walk()) if scenario.trigger else []
    if not any(isinstance(c, Not) or (isinstance(c, ToolCheck) and not c.least) for c in checks):
        return ()
    try:
        whole = checks[0]
        return whole.check.example(Overlay(scenario.start())) if isinstance(whole, Not) else None
    except Invalid:
        return ()


def _on_each_turn(moves: Sequence[Move] | None, scenario: Scenario) -> Sequence[Move] | None:
    if not moves or not scenario.by_turn:
        return moves
    words = "\n".join(move.text for move in moves if isinstance(move, Say))
    acts = [move for move in moves if not isinstance(move, Say)]
    return [*acts, Say(words) if words else _PLAIN_REPLY] * (len(scenario.turns) + 1)


def as_rehearsed(scenario: Scenario) -> Scenario:
    """With no simulated user. Unless a single turn is checked, all messages are given at once."""
    if not scenario.turns and not scenario.user:
        return scenario
    if scenario.by_turn:
        return evolve(scenario, user="")
    prompt = "\n\n".join([scenario.prompt, *scenario.turns])
    return evolve(scenario, prompt=prompt, turns=(), user="")


@define
class Fabricated:
    suite: Suite
    moves: Sequence[Move]
    within_reach: Callable[[str], bool]
    """Whether some tier could use the skill of this name."""
    shell: bool = False
    """Really run its commands. Otherwise they are only recorded."""
    later: int = 0
    """How many messages follow the prompt. Until the last, each `say` ends a turn."""
    impossible: list[tuple[int, str]] = Factory(list)
    """The number of each step that could not happen, and why."""

    async def play(self, task: Task, workspace: Workspace) -> AsyncGenerator[Event, str | None]:
        toolbox = Toolbox(task, workspace, self.shell)
        spoken = [move for move in self.moves if not isinstance(move, Attach)]
        unanswered = self.later + 1 - sum(isinstance(move, Say) for move in spoken)
        closing = [_PLAIN_REPLY] * max(unanswered, not (spoken and isinstance(spoken[-1], Say)))
        turn, called, later = 1, False, self.later
        yield Usage(cost=0)
        for number, move in enumerate([*self.moves, *closing], 1):
            if isinstance(move, Say):
                # Calls in a row share a turn, since a model may make them all at once.
                turn, called = turn + called, False
                yield Step("say", move.text, turn=turn)
                if later:
                    turn, later = turn + 1, later - 1
                    yield Ending()
            elif isinstance(move, Attach):
                for record in move.records:
                    yield record
            else:
                called = True
                yield evolve(await self._call(number, move, toolbox), turn=turn)
        yield Ending()

    async def _call(self, number: int, call: Call, toolbox: Toolbox) -> Step:
        if (call.tool == "run_command" and not self.shell) or self._taken_on_trust(call, toolbox):
            step = toolbox.step(call, "ok")
        else:
            step = evolve(await toolbox.perform(call), id=str(number))
        if missed := [each.target for each in step.actions if each.missed and each.kind == "read"]:
            self.impossible.append((number, f"there is no file {missed[0]}"))
        elif step.result != "ok" and call.tool != "run_command":
            why = "the wording has no such skill" if call.tool == "use_skill" else step.text
            self.impossible.append((number, why))
        return step

    def is_real(self, move: Move) -> bool:
        """Whether it calls a real server, which a dry run never does."""
        called = isinstance(move, Call) and move.tool not in BUILT_IN and move.tool
        return bool(called and mcp.named(called, self.suite.servers))

    def _taken_on_trust(self, call: Call, toolbox: Toolbox) -> bool:
        """A call that we cannot carry out, but that some tier may well make."""
        own_tools = any(tier.agent.own_tools for tier in self.suite.tiers.values())
        if call.tool == "use_skill":
            name, skills = str(call.args.get("name")), self.suite.wording.skills
            ours = any(name in (each.name, f"{each.plugin}:{each.name}") for each in skills)
            return not ours and self.within_reach(name)
        if call.tool in BUILT_IN:
            # `tool: search` says that it was called, and not with what.
            return not call.args.keys() >= set(BUILT_IN[call.tool].parameters["required"])
        return (own_tools or self.is_real(call)) and call.tool not in toolbox.offered
