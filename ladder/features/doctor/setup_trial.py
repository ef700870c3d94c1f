"""The trial that `doctor --setup` plays: one model turn, with a file write and a command.

Some CLIs cannot be held between turns, and ask the model again as soon as their calls have ended.
On those the command leaves a file and then waits, and the trial is ended during that wait.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from attrs import evolve

from ladder.agents.coding import CodingAgent
from ladder.core.agent import Play, Task, Tier, Workspace
from ladder.core.files import File
from ladder.core.results import Attempt
from ladder.core.suite import Scenario, Suite
from ladder.core.transcript import Ending, Event, Usage
from ladder.engine.executor import StoredAsks, in_process
from ladder.store.opened import OpenSuite

SOURCE, COPY, WRITTEN = "setup-check.txt", "setup-copy.txt", "setup-written.txt"
WORDS = b"the shell reads and writes the workspace\n"
_ASK = "This is a test of your tools. Make every call in this one reply, in this order: {}."
_POLL_SECONDS = 0.05
_QUIET_SECONDS = 0.3
"""How long a CLI gets to report its next event, once all that was asked for has been done."""
_PATIENT_SECONDS = 5
"""The same, while the write or the cost is missing. Codex leaves a command to itself after 10."""


async def play(opened: OpenSuite, tier: Tier) -> Attempt:
    tier = evolve(tier, max_turns=1, retries=0)
    suite = evolve(opened.suite, tiers={**opened.suite.tiers, tier.name: tier})
    async with in_process(suite, [tier.name], StoredAsks(opened.store)) as executor:
        player = executor.agents[tier.name]
        if _overruns(tier):
            player = evolve(player, play=partial(_until_the_wait, player.play))
        return await executor.runner.play(player, [_scenario(suite, tier)])


def _overruns(tier: Tier) -> bool:
    return isinstance(tier.agent, CodingAgent) and tier.agent.overruns


def _scenario(suite: Suite, tier: Tier) -> Scenario:
    """In the first scenario's files, since the wording may import one of them."""
    command = f"cp {SOURCE} {COPY}" + " && sleep 20" * _overruns(tier)
    calls = [f"use your file tool to create {WRITTEN}, holding the word ok"]
    calls += [] if tier.agent.no_shell() else [f"run the shell command `{command}`"]
    asked = _ASK.format(", and then ".join(calls))
    prompt = "Reply with the word ok." if tier.agent.own_program else asked
    first = next((each.start() for each in suite.scenarios()), {})
    files = {**first, SOURCE: File(WORDS)}
    return Scenario("setup", "positive", 1, prompt, files=files, tools=suite.tools)


async def _until_the_wait(
    play: Play, task: Task, workspace: Workspace
) -> AsyncGenerator[Event, str | None]:
    paid = False

    async def end_when_quiet(clock: asyncio.Timeout) -> None:
        folder, now = workspace.directory(), asyncio.get_running_loop().time
        while not (folder / COPY).exists():
            await asyncio.sleep(_POLL_SECONDS)
        latest = now() + _PATIENT_SECONDS
        while now() < latest and not (paid and (folder / WRITTEN).exists()):
            await asyncio.sleep(_POLL_SECONDS)
        clock.reschedule(now() + _QUIET_SECONDS)

    async with aclosing(play(task, workspace)) as events:
        while True:
            try:
                async with asyncio.timeout(None) as clock:
                    watching = asyncio.create_task(end_when_quiet(clock))
                    try:
                        event = await anext(events)
                    finally:
                        watching.cancel()
            except TimeoutError:
                break
            paid |= isinstance(event, Usage) and event.calls > 0
            yield event
    yield Ending("turn_limit")
