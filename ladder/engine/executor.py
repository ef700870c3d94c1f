"""Where trials are played and graded. This executor is the process itself."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Protocol

from attrs import Factory, define, frozen

from ladder.core.check import Ask, Check
from ladder.core.errors import LadderError
from ladder.core.results import Attempt, Grading
from ladder.core.secrets import Secrets
from ladder.core.suite import Scenario, Suite
from ladder.core.transcript import Usage
from ladder.engine.ask import AskLog, TierAsk, user_side
from ladder.engine.trial import OpenAgent, TrialRunner
from ladder.store.store import Store
from ladder.workspace import code


class Executor(Protocol):
    async def play(
        self, tier: str, scenario: Scenario, already_decided: Callable[[], bool]
    ) -> Attempt: ...
    async def grade(self, scenario: Scenario, attempt: Attempt, model: str | None) -> Grading: ...


@define
class StoredAsks:
    """An `AskLog` in the store, charged to a run if there is one."""

    store: Store
    run: int | None = None
    usage: Usage = Factory(Usage)

    def cached(self, key: str) -> str | None:
        return self.store.cached_reply(key)

    def add(self, tier: str, usage: Usage, key: str | None, reply: str | None) -> None:
        self.usage += usage
        self.store.add_ask(self.run, tier, usage, key, reply)


@frozen
class InProcess:
    suite: Suite
    players: Mapping[str, OpenAgent]
    stage: TrialRunner
    secrets: Secrets

    @property
    def asks(self) -> Mapping[str, Ask]:
        """An `Ask` for each open tier."""
        return self.stage.asks

    async def play(
        self, tier: str, scenario: Scenario, already_decided: Callable[[], bool]
    ) -> Attempt:
        user = self.suite.user
        ask, most = (self.asks.get(user.tier), user.max_turns) if user else (None, 0)
        next_message = user_side(scenario, ask, most)
        return await self.stage.play(self.players[tier], scenario, next_message, already_decided)

    async def grade(self, scenario: Scenario, attempt: Attempt, model: str | None) -> Grading:
        return self.secrets.scrub(await self.stage.grade(scenario, attempt, model))


def load_code(suite: Suite, checks: Iterable[Check] = ()) -> None:
    """Make the suite's Python importable, and fail now if a check's function does not load."""
    code.install(suite.root, {p: file for tree in suite.code.values() for p, file in tree.items()})
    for name in dict.fromkeys(name for check in checks for name in check.sources()):
        if ":" in name:
            code.function(name)


def judge_tiers(scenarios: Iterable[Scenario]) -> list[str]:
    return sorted({tier for each in scenarios for check in each.checks() for tier in check.tiers()})


def user_tiers(suite: Suite, scenarios: Sequence[Scenario]) -> list[str]:
    return [suite.user.tier] if suite.user and any(each.user for each in scenarios) else []


@asynccontextmanager
async def in_process(
    suite: Suite, tiers: Iterable[str], log: AskLog, until_decided: bool = False
) -> AsyncIterator[InProcess]:
    """Open these tiers, to play or to be asked. A set-up fault is raised before any spend."""
    load_code(suite)
    secrets = Secrets(suite.tiers.values())
    async with AsyncExitStack() as stack:
        players = {}
        for tier in map(suite.tier, dict.fromkeys(tiers)):
            try:
                play = await stack.enter_async_context(tier.agent.open(tier, suite.root))
            except LadderError as error:
                raise LadderError(secrets.scrub(str(error))) from None
            players[tier.name] = OpenAgent(tier, play, secrets)
        asks = {name: TierAsk(player, suite.hidden, log) for name, player in players.items()}
        stage = TrialRunner(suite.wording, suite.hidden, asks, until_decided)
        yield InProcess(suite, players, stage, secrets)
