"""The executor that plays and grades on a Ray cluster. The store stays with the driver."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, cast

from ladder.core.agent import Task, Workspace
from ladder.core.results import Attempt, Grading
from ladder.core.suite import Scenario, Suite
from ladder.core.transcript import Event, Transcript, Unknown
from ladder.models.endpoint import clock_paused
from ladder.models.window import Window
from ladder.running import nodes
from ladder.running.asking import AskLog, TierAsk
from ladder.running.secrets import Secrets
from ladder.running.shipment import Shipment, pack
from ladder.running.trial import Player
from ladder.running.worker import Answer, Converse, GradeTrial, Order, PlayTrial, Question, Result

_MOOT_EVERY_SECONDS = 0.1


class OnCluster:
    def __init__(self, shipment: Shipment, workers: nodes.Nodes, log: AskLog) -> None:
        self._workers = workers
        self._ids = itertools.count()
        secrets = Secrets(())
        self._asks = {
            name: TierAsk(Player(tier, partial(self._relay, name), secrets), (), log)
            for name, tier in shipment.suite.tiers.items()
        }
        self._ask_windows = {
            name: Window(t.concurrency) for name, t in shipment.suite.tiers.items()
        }

    async def play(self, tier: str, scenario: Scenario, moot: Callable[[], bool]) -> Attempt:
        return cast(Attempt, await self._run(PlayTrial(tier, scenario.id), moot))

    async def grade(self, scenario: Scenario, attempt: Attempt, model: str | None) -> Grading:
        return cast(Grading, await self._run(GradeTrial(scenario.id, attempt, model)))

    async def _relay(
        self, tier: str, task: Task, workspace: Workspace
    ) -> AsyncGenerator[Event, str | None]:
        """A tier's agent, for questions only, as the driver's `TierAsk` sees it."""
        with clock_paused():  # The worker keeps the time, and leaves out the waits.
            async with (window := self._ask_windows[tier]):
                transcript = cast(Transcript, await self._run(Converse(tier, task)))
                window.adapt(transcript)
        yield transcript.usage
        yield transcript.proof
        for step in transcript.steps[1:]:
            yield step
        yield transcript.ending

    async def _run(self, order: Order, moot: Callable[[], bool] = lambda: False) -> Result:
        return await self._workers.run(partial(self._job, order, moot))

    async def _job(self, order: Order, moot: Callable[[], bool], worker: Any) -> Result:
        id = next(self._ids)

        async def watch() -> None:
            while True:
                await asyncio.sleep(_MOOT_EVERY_SECONDS)
                if moot():
                    worker.give_up.remote(id)

        watching = asyncio.create_task(watch())
        try:
            news: Question | Result = await worker.begin.remote(id, order)
            while isinstance(news, Question):
                news = await worker.answer.remote(id, await self._answer(news))
        finally:
            watching.cancel()
        return news

    async def _answer(self, question: Question) -> Answer:
        try:
            return Answer(await self._asks[question.tier](question.messages, question.sound))
        except Unknown as why:
            return Answer(str(why), why.cause)


@asynccontextmanager
async def on_cluster(
    suite: Suite,
    scenarios: Sequence[Scenario],
    tiers: Sequence[str],
    asks: AskLog,
    until_decided: bool = False,
) -> AsyncIterator[OnCluster]:
    """Open these tiers on every node of the cluster at RAY_ADDRESS."""
    shipment = pack(suite, scenarios, tiers, until_decided)
    async with nodes.running(shipment) as workers:
        yield OnCluster(shipment, workers, asks)
