"""The executor that sends trials to a Ray cluster. It runs in the driver, which has the store."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, cast

from ladder.core.agent import Task, Workspace
from ladder.core.results import Attempt, Grading
from ladder.core.secrets import Secrets
from ladder.core.suite import Scenario, Suite
from ladder.core.transcript import Event, Transcript, Unknown
from ladder.engine.ask import AskLog, TierAsk
from ladder.engine.ray import nodes
from ladder.engine.ray.payload import Payload, pack
from ladder.engine.ray.worker import (
    AskResult,
    Converse,
    GradeTrial,
    Job,
    PlayTrial,
    Question,
    Result,
)
from ladder.engine.trial import OpenAgent
from ladder.models.endpoint import clock_paused
from ladder.models.meter import Note
from ladder.models.window import Window

_POLL_SECONDS = 0.1


class OnCluster:
    def __init__(self, payload: Payload, workers: nodes.Nodes, log: AskLog) -> None:
        self._workers = workers
        self._log = log
        self._ids = itertools.count()
        self._masked: dict[int, tuple[Attempt, Any, int]] = {}
        """By its id, each ungraded attempt that holds a mask, with its worker and its job."""
        secrets = Secrets(())
        self._asks = {
            name: TierAsk(OpenAgent(tier, partial(self._relay, name), secrets), (), log)
            for name, tier in payload.suite.tiers.items()
        }
        self._ask_windows = {name: Window(t.concurrency) for name, t in payload.suite.tiers.items()}

    async def play(
        self, tier: str, scenarios: Sequence[Scenario], already_decided: Callable[[], bool]
    ) -> Attempt:
        job = PlayTrial(tier, [each.id for each in scenarios])
        return cast(Attempt, await self._run(job, already_decided))

    async def grade(
        self, scenarios: Sequence[Scenario], attempt: Attempt, model: str | None
    ) -> list[Grading]:
        _, worker, played_in = self._masked.pop(id(attempt), (attempt, None, None))
        job = GradeTrial([each.id for each in scenarios], attempt, model, played_in)
        return cast(list[Grading], await self._run(job, on=worker))

    async def _relay(
        self, tier: str, task: Task, workspace: Workspace
    ) -> AsyncGenerator[Event, str | None]:
        """Stand in for a tier's agent in the driver: have a worker put the question to the tier."""
        with clock_paused():  # The worker applies the time-out, so queueing here is not counted.
            async with (window := self._ask_windows[tier]):
                transcript = cast(Transcript, await self._run(Converse(tier, task)))
                window.adapt(transcript)
        yield transcript.usage
        yield transcript.proof
        for step in transcript.steps[1:]:
            yield step
        yield transcript.ending

    async def _run(
        self, job: Job, already_decided: Callable[[], bool] = lambda: False, on: Any = None
    ) -> Result:
        return await self._workers.run(partial(self._run_on, job, already_decided), on)

    async def _run_on(self, job: Job, already_decided: Callable[[], bool], worker: Any) -> Result:
        number = next(self._ids)

        async def watch() -> None:
            while True:
                await asyncio.sleep(_POLL_SECONDS)
                if already_decided():
                    worker.give_up.remote(number)

        watching = asyncio.create_task(watch())
        try:
            message: Question | Result = await worker.begin.remote(number, job)
            while isinstance(message, Question):
                message = await worker.answer.remote(number, await self._answer(message))
        finally:
            watching.cancel()
        if isinstance(message, Attempt) and not message.verbatim:
            self._masked[id(message)] = (message, worker, number)
        return message

    async def _answer(self, question: Question) -> AskResult:
        if isinstance(question, Note):
            return AskResult(await self._log.account(question))
        try:
            return AskResult(await self._asks[question.tier](question.messages, question.sound))
        except Unknown as why:
            return AskResult(str(why), why.cause)


@asynccontextmanager
async def on_cluster(
    suite: Suite,
    scenarios: Sequence[Scenario],
    tiers: Sequence[str],
    asks: AskLog,
    until_decided: bool = False,
) -> AsyncIterator[OnCluster]:
    """Open these tiers on every node of the cluster at RAY_ADDRESS."""
    payload = pack(suite, scenarios, tiers, until_decided)
    async with nodes.running(payload) as workers:
        yield OnCluster(payload, workers, asks)
