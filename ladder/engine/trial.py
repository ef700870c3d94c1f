"""The trial function: one agent, one scenario, one fresh workspace, to one attempt."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from functools import partial
from pathlib import Path

from attrs import define, evolve, frozen

from ladder.checks import masked
from ladder.checks.grading import grade, skills_tested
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
    Attachment,
    Ending,
    Event,
    Proof,
    Step,
    Transcript,
    TranscriptBuilder,
    Unknown,
)
from ladder.models.endpoint import TRIAL_CLOCK, clock_paused
from ladder.workspace import git, sandbox
from ladder.workspace.overlay import Overlay, diff

NextMessage = Callable[[Sequence[Step]], Awaitable[str | None]]
"""Given the steps so far, what the user says next, or None to end the conversation."""
Enough = Callable[[Transcript], Awaitable[bool]]
"""Whether to stop the agent here."""


@define
class _Recording(TranscriptBuilder):
    """A live trial's events. It also numbers the turns and measures the size, for the limits."""

    within: int | None = None
    skills: Sequence[str] = ()
    """Those that the checks are about. The trial ends if the description of one is lost."""
    turn: int = 0
    size: int = 0

    def take(self, event: Event) -> Ending | None:
        """Add an event. An ending comes back when the agent's turn, or the trial, is over."""
        if isinstance(event, Step):
            return self._take_step(event)
        if isinstance(event, Attachment):
            self.size += len(str(event.value))
        elif isinstance(event, Ending):
            return self._checked(event)
        self.add(event)
        if isinstance(event, Proof) and (why := rules.lost_description(event, self.skills)):
            return Ending(why.cause, str(why))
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


@frozen
class OpenAgent:
    """A tier's agent, open and ready."""

    tier: Tier
    play: Play
    secrets: Secrets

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
        skills: Sequence[str] = (),
    ) -> Transcript:
        """Drive the agent to its end. However that comes, its steps are kept, and not masked."""
        recording = _Recording([Step("user", task.prompt)], within=within, skills=skills)
        clock = asyncio.timeout(self.tier.timeout)
        outer = TRIAL_CLOCK.set(clock)
        try:
            async with clock:
                ending = await self._drive(task, workspace, recording, next_message, enough)
        except Unknown as why:
            ending = Ending(why.cause, str(why))
        except LadderError as error:
            ending = Ending("setup", str(error))
        except Exception as error:
            ending = Ending("crash", f"the agent crashed: {type(error).__name__}: {error}")
            if clock.expired():
                ending = Ending("timeout", f"still at work after {self.tier.timeout:g} s")
        finally:
            TRIAL_CLOCK.reset(outer)
        ending = self.secrets.scrub(ending)
        ending = evolve(ending, detail=brief(ending.detail, 500))
        return recording.transcript(ending).within(within)

    async def _drive(
        self,
        task: Task,
        workspace: Overlay,
        recording: _Recording,
        next_message: NextMessage | None,
        enough: Enough | None,
    ) -> Ending:
        message = None
        async with aclosing(self.play(task, workspace)) as stream:
            while True:
                try:
                    event = await stream.asend(message)
                except StopAsyncIteration:
                    return Ending("crash", "the agent stopped with no ending")
                message, called = None, isinstance(event, Step) and event.kind == "call"
                ending = recording.take(event)
                if recording.size > limits.TRANSCRIPT_CHARS:
                    return Ending("too_large", f"over {limits.TRANSCRIPT_CHARS:,} characters")
                if ending and ending.kind == "done" and next_message:
                    with clock_paused():
                        message = await next_message(self.secrets.scrub(recording.steps))
                if message is not None:
                    recording.steps.append(Step("user", message))
                elif ending:
                    return ending
                elif enough and called and await enough(recording.transcript(Ending("running"))):
                    return Ending("stopped", "stopped, since no later step could matter")


@frozen
class TrialRunner:
    """What all the trials of a run share."""

    wording: Wording
    hidden: tuple[Path, ...]
    asks: Mapping[str, Ask]
    secrets: Secrets
    until_decided: bool = False

    async def play(
        self,
        player: OpenAgent,
        scenario: Scenario,
        next_message: NextMessage | None = None,
        already_decided: Callable[[], bool] = lambda: False,
    ) -> Attempt:
        """`already_decided` says that the level no longer needs this trial."""
        began = time.monotonic()
        turns = min(player.tier.max_turns, scenario.within or player.tier.max_turns)
        messages = (Message("user", scenario.prompt),)
        task = Task(messages, self.wording, scenario.tools, turns, within=scenario.within)
        with Overlay(scenario.start(), hidden=self.hidden) as workspace:

            async def enough(transcript: Transcript) -> bool:
                evidence = Evidence(transcript, workspace, skills=self.wording.skills)
                grading = await grade(scenario, evidence)
                return grading.verdict.outcome in ("pass", "fail") or already_decided()

            try:
                await _set_up(scenario, workspace, player.tier.timeout)
            except Unknown as why:
                return Attempt(Transcript(ending=Ending("setup", self.secrets.scrub(str(why)))))
            prepared = workspace.settle()
            stop = enough if self.until_decided else None
            transcript = await player.observe(
                task, workspace, scenario.within, next_message, stop, skills_tested(scenario)
            )
            try:
                changes = workspace.changes()
            except (LadderError, OSError) as error:
                changes = {}
                transcript = evolve(transcript, ending=Ending("too_large", str(error)))
            real = Attempt(transcript, changes, prepared, "", time.monotonic() - began, True)
            safe = self.secrets.scrub(real)
            shown = self.secrets.scrub(diff(workspace.base, safe.changes))
            if safe is real:
                return evolve(real, diff=shown) if shown else real
            return evolve(safe, diff=shown, verbatim=False, real=real)

    async def grade(self, scenario: Scenario, attempt: Attempt, model: str | None) -> Grading:
        """From the attempt and nothing else, so that a regrade sees the same, but for any key."""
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
            return self.secrets.scrub(await grade(scenario, evidence, model))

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
