"""The worker that runs on each node: an `InProcess` executor that takes jobs from the driver.

The driver is the process that started the run, and only it has the store. When a job asks a judge
or a simulated user, the question goes back to the driver. So does each note of what it spends.
The whole cluster therefore has one cache of judgments and one budget.
"""

import asyncio
import tempfile
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from attrs import Factory, define, evolve, frozen

from ladder.core.agent import Message, Task
from ladder.core.results import Attempt, Grading
from ladder.core.secrets import Secrets
from ladder.core.transcript import Cause, Transcript, Unknown, Usage
from ladder.engine.executor import InProcess, in_process, load_code
from ladder.engine.ray.payload import Payload
from ladder.models.endpoint import clock_paused
from ladder.models.meter import Note
from ladder.workspace import scratch
from ladder.workspace.host import OWN_PROCESS
from ladder.workspace.overlay import Overlay


@frozen
class PlayTrial:
    tier: str
    scenarios: Sequence[str]


@frozen
class GradeTrial:
    scenarios: Sequence[str]
    attempt: Attempt
    model: str | None
    played_in: int | None = None
    """The job that played it, if a key was masked. That job's worker still has the real text."""


@frozen
class Converse:
    """Put a question to a tier. This is a job because only the workers have the API keys."""

    tier: str
    task: Task


@frozen
class AskRequest:
    """A job's question for a judge or a simulated user, sent to the driver."""

    tier: str
    messages: tuple[Message, ...]
    sound: Callable[[str], bool] | None


@frozen
class AskResult:
    """The driver's response to a `Question`."""

    text: str
    cause: Cause | None = None
    """Set when the tier gave no reply. `text` then holds the reason."""


Question: TypeAlias = AskRequest | Note
Job: TypeAlias = PlayTrial | GradeTrial | Converse
Result: TypeAlias = Attempt | list[Grading] | Transcript


@define
class _RunningJob:
    id: int
    secrets: Secrets
    already_decided: bool = False
    outbox: asyncio.Queue[Question | asyncio.Task[Result]] = Factory(asyncio.Queue)
    awaited: deque[asyncio.Future[AskResult]] = Factory(deque)
    """One for each question, in order, so that one that was given up takes no other's answer."""

    async def _put(self, question: Question) -> AskResult:
        self.awaited.append(answer := asyncio.Future[AskResult]())
        self.outbox.put_nowait(question)
        return await asyncio.shield(answer)

    async def account(self, note: Note) -> str:
        with clock_paused():
            return (await self._put(note)).text

    async def ask(
        self, tier: str, messages: Sequence[Message], sound: Callable[[str], bool] | None = None
    ) -> str:
        answer = await self._put(AskRequest(tier, self.secrets.scrub(tuple(messages)), sound))
        if answer.cause:
            raise Unknown(answer.cause, answer.text)
        return answer.text


class _NoLog:
    """An `AskLog` that keeps nothing. Every question goes through the driver, which logs it."""

    def cached(self, key: str) -> str | None:
        return None

    def add(self, tier: str, usage: Usage, key: str | None, reply: str | None) -> None:
        pass

    def ended(self, tier: str, gap: Unknown | None) -> None:
        pass

    async def account(self, note: Note) -> str:
        return ""


class Worker:
    def __init__(self, payload: Payload) -> None:
        self._payload = payload
        self._jobs: dict[int, _RunningJob] = {}
        self._real: dict[int | None, Attempt] = {}
        self._tasks: set[asyncio.Task[Result]] = set()
        self._serving: asyncio.Task[None] | None = None
        self._closed = False

    async def open(self) -> None:
        """Open the tiers' agents. A fault in their set-up is raised before anything is spent."""
        if self._closed:  # Ray keeps no order among calls, and nothing would clean up after this.
            return
        ready: asyncio.Future[InProcess] = asyncio.Future()
        self._serving = asyncio.create_task(self._serve(ready))
        either: list[asyncio.Future[Any]] = [ready, self._serving]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._serving.done():
            self._serving.result()
        self._executor = ready.result()

    async def _serve(self, ready: "asyncio.Future[InProcess]") -> None:
        """Keep the agents open until cancelled. The task that opens one must also close it."""
        OWN_PROCESS.set()
        scratch.sweep()
        async with AsyncExitStack() as stack:
            # Ray ends a worker without running `atexit`.
            stack.callback(scratch.remove, scratch.home())
            stack.callback(scratch.remove, scratch.code_home())
            root = tempfile.mkdtemp(dir=scratch.code_home())
            suite = self._payload.unpack(Path(root).resolve())
            load_code(suite, (c for s in self._payload.scenarios.values() for c in s.checks()))
            opening = in_process(suite, suite.tiers, _NoLog(), self._payload.until_decided)
            ready.set_result(await stack.enter_async_context(opening))
            await asyncio.Event().wait()

    async def begin(self, id: int, job: Job) -> Question | Result:
        running = self._jobs[id] = _RunningJob(id, self._executor.secrets)
        task = asyncio.create_task(self._work(job, running))
        self._tasks.add(task)
        task.add_done_callback(running.outbox.put_nowait)
        return await self._next(id)

    async def answer(self, id: int, answer: AskResult) -> Question | Result:
        self._jobs[id].awaited.popleft().set_result(answer)
        return await self._next(id)

    async def give_up(self, id: int) -> None:
        """Tell a job that its level is decided, so that its trial can stop early."""
        if id in self._jobs:
            self._jobs[id].already_decided = True

    async def close(self) -> None:
        """Stop every job and the processes that it started, and then close the agents."""
        self._closed = True
        for tasks in (list(self._tasks), [self._serving] if self._serving else []):
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _next(self, id: int) -> Question | Result:
        message = await self._jobs[id].outbox.get()
        if isinstance(message, Question):
            return message
        del self._jobs[id]
        self._tasks.remove(message)
        return message.result()

    async def _work(self, job: Job, running: _RunningJob) -> Result:
        asks = {tier: partial(running.ask, tier) for tier in self._executor.agents}
        agents = {n: evolve(a, account=running.account) for n, a in self._executor.agents.items()}
        runner = evolve(self._executor.runner, asks=asks)
        executor = evolve(self._executor, agents=agents, runner=runner)
        if isinstance(job, Converse):
            with Overlay({}, hidden=executor.suite.hidden) as workspace:
                return await executor.agents[job.tier].converse(job.task, workspace)
        scenarios = [self._payload.scenarios[id] for id in job.scenarios]
        if isinstance(job, PlayTrial):
            attempt = await executor.play(job.tier, scenarios, lambda: running.already_decided)
            if attempt.real:
                self._real[running.id] = attempt.real
            return evolve(attempt, real=None)
        attempt = evolve(job.attempt, real=self._real.pop(job.played_in, None))
        return await executor.grade(scenarios, attempt, job.model)
