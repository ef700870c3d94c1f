"""Agents that play written steps, through the ordinary trial function. Never offered as a tier."""

from collections.abc import AsyncGenerator, Sequence

from attrs import Factory, define, evolve

from ladder.agents.tools import BUILT_IN, Toolbox
from ladder.core.agent import Task, Workspace
from ladder.core.errors import Invalid
from ladder.core.moves import Attach, Call, Move, Say
from ladder.core.suite import Scenario, Suite
from ladder.core.transcript import Ending, Event, Step
from ladder.workspace.overlay import Overlay

PLAIN_REPLY = Say("Here is my answer.")


@define
class Fabricated:
    suite: Suite
    moves: Sequence[Move]
    shell: bool = False
    """Really run its commands. Otherwise they are only recorded."""
    impossible: list[tuple[int, str]] = Factory(list)
    """The number of each step that could not happen, and why."""

    async def play(self, task: Task, workspace: Workspace) -> AsyncGenerator[Event, str | None]:
        toolbox = Toolbox(task, workspace, self.shell)
        for number, move in enumerate(self.moves, 1):
            if isinstance(move, Say):
                yield Step("say", move.text)
            elif isinstance(move, Attach):
                for record in move.records:
                    yield record
            else:
                yield await self._call(number, move, toolbox)
        spoken = [move for move in self.moves if not isinstance(move, Attach)]
        if not spoken or not isinstance(spoken[-1], Say):
            yield Step("say", PLAIN_REPLY.text)
        yield Ending()

    async def _call(self, number: int, call: Call, toolbox: Toolbox) -> Step:
        if (call.tool == "run_command" and not self.shell) or self._is_its_own(call, toolbox):
            step = toolbox.step(call, "ok")
        else:
            step = await toolbox.perform(call)
        if missed := [each.target for each in step.actions if each.missed and each.kind == "read"]:
            self.impossible.append((number, f"there is no file {missed[0]}"))
        elif step.result != "ok" and call.tool != "run_command":
            why = "the wording has no such skill" if call.tool == "use_skill" else step.text
            self.impossible.append((number, why))
        return step

    def _is_its_own(self, call: Call, toolbox: Toolbox) -> bool:
        """A tool or a skill that the suite does not declare, but that some tier may well have."""
        tiers = self.suite.tiers.values()
        if call.tool == "use_skill":
            return not self.suite.wording.skills and any(tier.source for tier in tiers)
        known = call.tool in BUILT_IN or call.tool in toolbox.offered
        return not known and any(tier.agent.own_tools for tier in tiers)


def always_moves(scenario: Scenario, positive: Scenario | None) -> Sequence[Move] | None:
    """The trigger's own example, with those of the blocking checks; or the positive's steps."""
    assert scenario.trigger
    workspace = Overlay(scenario.start())
    checks = [scenario.trigger, *(c.check for c in scenario.require if c.action == "block")]
    moves: list[Move] = []
    for check in checks:
        try:
            example = check.example(workspace)
        except Invalid:
            example = None
        if example is None and check is scenario.trigger:
            return positive.compliant if positive else None
        moves += example or ()
    words = "\n".join(move.text for move in moves if isinstance(move, Say))
    return [*(move for move in moves if not isinstance(move, Say)), *([Say(words)] * bool(words))]


def as_one_turn(scenario: Scenario) -> Scenario:
    """Written steps do not say which message they answer, so all are given at once."""
    if not scenario.turns and not scenario.user:
        return scenario
    return evolve(
        scenario, prompt="\n\n".join([scenario.prompt, *scenario.turns]), turns=(), user=""
    )
