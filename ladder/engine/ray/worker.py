"""One node's share of a run: `InProcess`, driven by messages. It has no store.

A job is one call on `InProcess`. When it asks a judge or a simulated user, the question goes back
to the driver, so that the whole cluster has one cache of judgments and one record of their cost.
"""

import asyncio
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from attrs import Factory, define, evolve, frozen

from ladder.core.agent import Message, Task
from ladder.core.results import Attempt, Grading
from ladder.core.transcript import Cause, Transcript, Unknown, Usage
from ladder.engine.executor import InProcess, in_process, load_code
from ladder.engine.ray.payload import Payload
from ladder.workspace import scratch
from ladder.workspace.overlay import Overlay


@frozen
class PlayTrial:
    tier: str
    scenario: str


@frozen
class GradeTrial:
    scenario: str
    attempt: Attempt
    model: str | None


@frozen
class Converse:
    """Put a question to a tier, with the key that only the workers have."""

    tier: str
    task: Task


@frozen
class Question:
    tier: str
    messages: tuple[Message, ...]
    sound: Callable[[str], bool] | None


@frozen
class Answer:
    text: str
    cause: Cause | None = None
    """Why there is no reply. Then `text` is the reason."""


Order: TypeAlias = PlayTrial | GradeTrial | Converse
Result: TypeAlias = Attempt | Grading | Transcript


@define
class _Job:
    already_decided: bool = False
    outbox: asyncio.Queue[Question | asyncio.Task[Result]] = Factory(asyncio.Queue)
    inbox: asyncio.Queue[Answer] = Factory(asyncio.Queue)
    asking: asyncio.Lock = Factory(asyncio.Lock)

    async def ask(
        self, tier: str, messages: Sequence[Message], sound: Callable[[str], bool] | None = None
    ) -> str:
        async with self.asking:
            self.outbox.put_nowait(Question(tier, tuple(messages), sound))
            answer = await self.inbox.get()
        if answer.cause:
            raise Unknown(answer.cause, answer.text)
        return answer.text


class _NoLog:
    """The driver keeps the log, since every question goes through it."""

    def cached(self, key: str) -> str | None:
        return None

    def add(self, tier: str, usage: Usage, key: str | None, reply: str | None) -> None:
        pass


class Worker:
    def __init__(self, payload: Payload) -> None:
        self._shipment = payload
        self._jobs: dict[int, _Job] = {}
        self._tasks: set[asyncio.Task[Result]] = set()
        self._serving: asyncio.Task[None] | None = None

    async def open(self) -> None:
        """Open the tiers. A set-up fault is raised before any spend."""
        ready: asyncio.Future[InProcess] = asyncio.Future()
        self._serving = asyncio.create_task(self._serve(ready))
        either: list[asyncio.Future[Any]] = [ready, self._serving]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self._serving.done():
            self._serving.result()
        self._executor = ready.result()

    async def _serve(self, ready: "asyncio.Future[InProcess]") -> None:
        """A task of its own, since what an agent opens must be closed by the same task."""
        scratch.sweep()
        async with AsyncExitStack() as stack:
            # Ray ends a worker without running `atexit`.
            stack.callback(scratch.remove, scratch.home())
            stack.callback(scratch.remove, scratch.code_home())
            root = tempfile.mkdtemp(dir=scratch.code_home())
            suite = self._shipment.unpack(Path(root).resolve())
            load_code(suite, (c for s in self._shipment.scenarios.values() for c in s.checks()))
            opening = in_process(suite, suite.tiers, _NoLog(), self._shipment.until_decided)
            ready.set_result(await stack.enter_async_context(opening))
            await asyncio.Event().wait()

    async def begin(self, id: int, order: Order) -> Question | Result:
        job = self._jobs[id] = _Job()
        task = asyncio.create_task(self._work(job, order))
        self._tasks.add(task)
        task.add_done_callback(job.outbox.put_nowait)
        return await self._next(id)

    async def answer(self, id: int, answer: Answer) -> Question | Result:
        self._jobs[id].inbox.put_nowait(answer)
        return await self._next(id)

    async def give_up(self, id: int) -> None:
        """The level no longer needs this trial."""
        if id in self._jobs:
            self._jobs[id].already_decided = True

    async def close(self) -> None:
        """Stop every job, with the processes that it started, and then the tiers."""
        for tasks in (list(self._tasks), [self._serving] if self._serving else []):
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _next(self, id: int) -> Question | Result:
        news = await self._jobs[id].outbox.get()
        if isinstance(news, Question):
            return news
        del self._jobs[id]
        self._tasks.remove(news)
        return news.result()

    async def _work(self, job: _Job, order: Order) -> Result:
        asks = {tier: partial(job.ask, tier) for tier in self._executor.players}
        executor = evolve(self._executor, stage=evolve(self._executor.stage, asks=asks))
        if isinstance(order, Converse):
            with Overlay({}, hidden=executor.suite.hidden) as workspace:
                return await executor.players[order.tier].converse(order.task, workspace)
        scenario = self._shipment.scenarios[order.scenario]
        if isinstance(order, PlayTrial):
            return await executor.play(order.tier, scenario, lambda: job.already_decided)
        return await executor.grade(scenario, order.attempt, order.model)
