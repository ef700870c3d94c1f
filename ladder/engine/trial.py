"""The trial function: one agent, one scenario, one fresh workspace, to one attempt."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing
from functools import partial
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from ladder.checks import masked
from ladder.checks.grading import grade, skills_tested, with_shown
from ladder.core import limits, rules
from ladder.core.agent import Message, Play, Task, Tier, Wording
from ladder.core.check import Ask, Evidence
from ladder.core.errors import LadderError
from ladder.core.files import applied
from ladder.core.results import Attempt, Grading
from ladder.core.secrets import Secrets, is_masked
from ladder.core.suite import Scenario
from ladder.core.text import brief
from ladder.core.transcript import (
    LOST,
    Attachment,
    Ending,
    Event,
    Exchange,
    Proof,
    Step,
    Transcript,
    TranscriptBuilder,
    Unknown,
    Usage,
)
from ladder.core.verdict import Verdict
from ladder.engine import servers
from ladder.models.endpoint import TRIAL_CLOCK, clock_paused
from ladder.models.meter import METER, STOPPED, Account, Meter, unlimited
from ladder.workspace import git, sandbox
from ladder.workspace.overlay import Overlay, diff
from ladder.workspace.space import full_disk

NextMessage = Callable[[Sequence[Step]], Awaitable[str | None]]
"""Given the steps so far, what the user says next, or None to end the conversation."""
Enough = Callable[[Transcript], Awaitable[bool]]
"""Whether to stop the agent here."""


@define
class _Recording(TranscriptBuilder):
    """A live trial's events. It also numbers the turns and measures the size, for the limits."""

    within: int | None = None
    skills: Sequence[Sequence[str]] = ()
    """Those that each scenario tests. The trial ends if each has lost the description of one."""
    turn: int = 0
    size: int = 0
    heard: float = Factory(time.monotonic)
    """When the latest event or message came."""
    left: float | None = None
    """The seconds on the trial's clock when the user last spoke."""

    def ask(self, message: str) -> None:
        self.steps.append(Step("user", message))
        self.heard, self.left = time.monotonic(), _seconds_left()

    def answered(self, ending: Ending) -> None:
        """Measure the work on the latest message, once."""
        if len(self.exchanges) == sum(s.kind == "user" and s.parent is None for s in self.steps):
            return
        left, seconds = _seconds_left(), None
        if self.left is not None and left is not None and ending.kind not in (*LOST, "within"):
            seconds = round(max(0, self.left - left), 3)
        cost = None if self.usage.unknown else self.usage.cost
        self.exchanges += (Exchange(seconds, cost, len(self.attachments)),)

    @property
    def calling(self) -> bool:
        """Whether a tool is running. A subagent's call is not one: its own steps say."""
        parents = {step.parent for step in self.steps}
        return any(step.result == "pending" and step.id not in parents for step in self.steps)

    def take(self, event: Event) -> Ending | None:
        """Add an event. An ending comes back when the agent's turn, or the trial, is over."""
        self.heard = time.monotonic()
        if isinstance(event, Step):
            return self._take_step(event)
        if isinstance(event, Attachment):
            self.size += len(str(event.value))
        elif isinstance(event, Ending):
            return self._checked(event)
        self.add(event)
        if isinstance(event, Proof) and self.skills:
            lost = [rules.lost_description(event, each) for each in self.skills]
            if lost[0] and all(lost):
                return Ending(lost[0].cause, str(lost[0]))
        return None

    def _take_step(self, step: Step) -> Ending | None:
        self.size += len(step.text) + len(str(step.args))
        if step.id in self.calls:
            turn = self.steps[self.calls[step.id]].turn
        else:
            turn = step.turn or self.turn + (step.parent is None)
        if self.within and turn > self.within:
            return Ending("within")
        self.turn = max(self.turn, turn)
        self.add_step(step if step.turn == turn else evolve(step, turn=turn))
        return None

    def _checked(self, ending: Ending) -> Ending:
        last = next(step for step in reversed(self.steps) if step.parent is None)
        if ending.kind == "done" and not (last.kind == "say" and last.text.strip()):
            return Ending("empty", "the reply was empty")
        return ending


def _seconds_left() -> float | None:
    """None while the trial's clock is stopped."""
    deadline = clock.when() if (clock := TRIAL_CLOCK.get()) else None
    return None if deadline is None else deadline - asyncio.get_running_loop().time()


@frozen
class OpenAgent:
    """A tier's agent, open and ready."""

    tier: Tier
    play: Play
    secrets: Secrets
    account: Account = unlimited

    async def converse(self, task: Task, workspace: Overlay) -> Transcript:
        """Put a question to the agent, as to a judge. No key goes in or comes out."""
        task = evolve(task, messages=self.secrets.scrub(task.messages))
        return self.secrets.scrub(await self.observe(task, workspace))

    async def observe(
        self,
        task: Task,
        workspace: Overlay,
        within: int | None = None,
        next_message: NextMessage | None = None,
        enough: Enough | None = None,
        skills: Sequence[Sequence[str]] = (),
    ) -> Transcript:
        """Drive the agent to its end. However that comes, its steps are kept, and not masked."""
        recording = _Recording(within=within, skills=skills)
        meter = Meter(self.tier.name, self.account, recording)
        if enough:
            meter.decided = lambda: enough(recording.transcript(Ending("running")))
        clock = asyncio.timeout(self.tier.timeout)
        outer_clock, outer_meter = TRIAL_CLOCK.set(clock), METER.set(meter)
        recording.ask(task.prompt)
        try:
            async with clock, servers.watching(task.servers):
                ending = await self._drive(task, workspace, recording, meter, next_message)
        except Unknown as why:
            ending = Ending(why.cause, str(why))
        except LadderError as error:
            ending = Ending("setup", str(error))
        except Exception as error:
            ending = Ending("crash", f"the agent crashed: {type(error).__name__}: {error}")
            if clock.expired():
                ending = self._out_of_time(recording)
                recording.answered(ending)
                _interrupted(recording, meter)
            elif full := full_disk(error):
                ending = Ending("setup", full)
        finally:
            TRIAL_CLOCK.reset(outer_clock)
            METER.reset(outer_meter)
        # Its wait for a server is not the agent's slowness, nor is what it did when it gave up.
        waited = [each.server.name for each in task.servers if each.unanswered]
        if waited and ending.kind in ("timeout", "done", "empty", "turn_limit"):
            ending = Ending("transport", f"the MCP server {waited[0]} left a call unanswered")
            recording.exchanges = ()
        ending = self.secrets.scrub(ending)
        ending = evolve(ending, detail=brief(ending.detail, 500))
        transcript = recording.transcript(ending).within(within)
        if transcript.spent.unknown:
            await meter.refusal(unknown=True)
        return transcript

    def _out_of_time(self, recording: _Recording) -> Ending:
        """A CLI shows each reply and call, so a long silence between them is its provider's."""
        from ladder.agents.coding import CodingAgent

        silence = time.monotonic() - recording.heard
        waiting = isinstance(self.tier.agent, CodingAgent) and not recording.calling
        if waiting and (silence > self.tier.timeout / 2 or len(recording.steps) == 1):
            return Ending("transport", f"the provider gave no answer in {silence:.0f} s")
        return Ending("timeout", f"still at work after {self.tier.timeout:g} s")

    async def _drive(
        self,
        task: Task,
        workspace: Overlay,
        recording: _Recording,
        meter: Meter,
        next_message: NextMessage | None,
    ) -> Ending:
        message, refusal = None, ""
        await meter.allow()
        async with aclosing(self.play(task, workspace)) as stream:
            while True:
                try:
                    event = await (_if_ready(stream) if refusal else stream.asend(message))
                except StopAsyncIteration:
                    return Ending("crash", "the agent stopped with no ending")
                if event is None:
                    _interrupted(recording, meter)
                    return Ending("budget", refusal)
                message, called = None, isinstance(event, Step) and event.kind == "call"
                if isinstance(event, Usage):
                    await meter.add(event)
                ending = None if isinstance(event, Usage) else recording.take(event)
                if recording.size > limits.TRANSCRIPT_CHARS:
                    return Ending("too_large", f"over {limits.TRANSCRIPT_CHARS:,} characters")
                if ending:
                    recording.answered(ending)
                if ending and ending.kind == "done" and next_message:
                    with clock_paused():
                        message = await next_message(self.secrets.scrub(recording.steps))
                if message is not None:
                    await meter.allow()
                    recording.ask(message)
                elif ending:
                    return ending
                elif meter.stops_itself:
                    continue
                elif called and meter.decided and await meter.decided():
                    return Ending("stopped", STOPPED)
                # An agent that sends its own requests shows by a call that another will follow.
                goes_on = not meter.asks_first and recording.steps[-1].kind == "call"
                refusal = await meter.refusal() if goes_on else ""


async def _if_ready(stream: AsyncGenerator[Event, str | None]) -> Event | None:
    """The next event if it needs no more work, so that a trial that is paid for is not wasted."""
    try:
        async with asyncio.timeout(0):
            return await anext(stream)
    except TimeoutError:
        return None


def _interrupted(recording: _Recording, meter: Meter) -> None:
    """A request of the agent's own may have been under way. A model that is free stays so."""
    if not meter.asks_first and not recording.calling and recording.usage.cost != 0:
        recording.add(Usage(partial=True))


@frozen
class TrialRunner:
    """What all the trials of a run share."""

    wording: Wording
    hidden: tuple[Path, ...]
    asks: Mapping[str, Ask]
    secrets: Secrets
    until_decided: bool = False
    real_tools: bool = True
    """Whether to start a scenario's MCP servers."""

    async def play(
        self,
        player: OpenAgent,
        scenarios: Sequence[Scenario],
        next_message: NextMessage | None = None,
        already_decided: Callable[[], bool] = lambda: False,
    ) -> Attempt:
        """Play the one task of these scenarios. `already_decided`: no level needs it any more."""
        began, scenario = time.monotonic(), scenarios[0]
        counted = [each.within or 0 for each in scenarios]
        within = max(counted) if all(counted) else None
        turns = min(player.tier.max_turns, within or player.tier.max_turns)
        messages = (Message("user", scenario.prompt),)
        task = Task(messages, self.wording, scenario.tools, turns, within=within)
        with Overlay(scenario.start(), hidden=self.hidden) as workspace:

            async def enough(transcript: Transcript) -> bool:
                evidence = Evidence(transcript, workspace, skills=self.wording.skills)
                for each in scenarios:
                    if rules.lost_description(transcript.proof, skills_tested(each)):
                        continue  # Unknown, whatever else happens.
                    if (await grade(each, evidence)).verdict.outcome not in ("pass", "fail"):
                        return already_decided()
                return True

            stops = self.until_decided or all(each.stop_when_decided for each in scenarios)
            skills = list(map(skills_tested, scenarios))
            async with AsyncExitStack() as stack:
                try:
                    await _set_up(scenario, workspace, player.tier.timeout)
                    wanted = scenario.servers if self.real_tools else ()
                    live = await servers.start(stack, wanted, self.wording, workspace)
                except Unknown as why:
                    return Attempt(Transcript(ending=Ending("setup", self.secrets.scrub(str(why)))))
                prepared, task = workspace.settle(), evolve(task, servers=live)
                transcript = await player.observe(
                    task, workspace, within, next_message, enough if stops else None, skills
                )
            try:
                changes = workspace.changes()
            except (LadderError, OSError) as error:
                changes = {}
                full = full_disk(error)
                ending = Ending("setup", full) if full else Ending("too_large", str(error))
                transcript = evolve(transcript, ending=ending)
            real = Attempt(transcript, changes, prepared, "", time.monotonic() - began, True)
            safe = self.secrets.scrub(real)
            shown = self.secrets.scrub(diff(workspace.base, safe.changes))
            if safe is real:
                return evolve(real, diff=shown) if shown else real
            return evolve(safe, diff=shown, verbatim=False, real=real)

    async def grade(self, scenario: Scenario, attempt: Attempt, model: str | None) -> Grading:
        """From the attempt and nothing else, so that a regrade sees the same, but for any key."""
        if (gap := attempt.transcript.gap) and gap.cause == "budget":
            return Grading(Verdict.unknown(gap))
        if attempt.real:
            with self._workspace(scenario, attempt) as safe:

                def hide(real: Evidence) -> Evidence:
                    transcript = self.secrets.scrub(real.transcript)
                    return evolve(real, transcript=transcript, workspace=safe)

                scenario = masked.scenario_through(scenario, partial(masked.on_real_text, hide))
                return await self.grade(scenario, attempt.real, model)
        if not attempt.verbatim and is_masked(attempt):
            scenario = masked.scenario_through(scenario)
        with self._workspace(scenario, attempt) as workspace:
            evidence = Evidence(
                attempt.transcript, workspace, asks=self.asks, skills=self.wording.skills
            )
            grading = await with_shown(await grade(scenario, evidence, model), scenario, evidence)
            return self.secrets.scrub(grading)

    def _workspace(self, scenario: Scenario, attempt: Attempt) -> Overlay:
        return Overlay(applied(scenario.start(), attempt.prepared), attempt.changes, self.hidden)


async def _set_up(scenario: Scenario, workspace: Overlay, timeout: float) -> None:
    if scenario.setup:
        await git.init(workspace)
    for command in scenario.setup:
        done = await sandbox.run(workspace, command, timeout)
        if done.status:
            said = brief(done.output[-300:], 300)
            raise Unknown("setup", f"a setup command of {scenario.id} exited {done.status}: {said}")
