"""An executor plays and grades trials. This one does so in this process; `ray/` has another."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import chain
from typing import Protocol

from attrs import Factory, define, evolve, frozen

from ladder.agents.mcp import settings
from ladder.core.agent import Extension
from ladder.core.check import Ask, Check
from ladder.core.errors import LadderError
from ladder.core.results import Attempt, Grading
from ladder.core.secrets import Secrets
from ladder.core.suite import Scenario, Suite
from ladder.core.transcript import FATAL, LOST, Unknown, Usage
from ladder.engine.ask import AskLog, TierAsk, user_side
from ladder.engine.budget import CostLimit, Unstored
from ladder.engine.trial import OpenAgent, TrialRunner
from ladder.models.meter import Note
from ladder.store.store import Store
from ladder.workspace.importer import RunsSuiteCode, package_for


class Executor(Protocol):
    """The scenarios of one call are of different behaviours, and have one task."""

    async def play(
        self, tier: str, scenarios: Sequence[Scenario], already_decided: Callable[[], bool]
    ) -> Attempt: ...
    async def grade(
        self, scenarios: Sequence[Scenario], attempt: Attempt, model: str | None
    ) -> list[Grading]: ...


@define
class StoredAsks:
    """Stores the replies of judges and simulated users, and adds their cost to the run, if any."""

    store: Store
    run: int | None = None
    usage: Usage = Factory(Usage)
    limit: CostLimit = Factory(CostLimit)
    faults: dict[str, Unknown] = Factory(dict)
    """By tier, what no further question would get past."""
    down: set[str] = Factory(set)
    """The tiers whose latest question was lost."""
    unstored: Unstored = Factory(Unstored)

    def cached(self, key: str) -> str | None:
        return self.store.cached_reply(key)

    def add(self, tier: str, usage: Usage, key: str | None, reply: str | None) -> None:
        self.usage += usage
        self.unstored.stored(tier, usage)
        self.store.add_ask(self.run, tier, usage, key, reply)

    def ended(self, tier: str, gap: Unknown | None) -> None:
        if gap and gap.cause in FATAL:
            self.faults.setdefault(tier, gap)
        if gap and gap.cause in LOST:
            self.down.add(tier)
        else:
            self.down.discard(tier)

    def store_the_rest(self) -> None:
        """What was spent on work that an interrupt, or a worker's death, left with no record."""
        for tier, usage in list(self.unstored.by_tier()):
            self.add(tier, usage, None, None)

    async def account(self, note: Note) -> str:
        if note.usage:
            self.unstored.add(note.tier, note.usage)
        return await self.limit.account(note)


@frozen
class InProcess:
    suite: Suite
    agents: Mapping[str, OpenAgent]
    runner: TrialRunner
    secrets: Secrets

    @property
    def asks(self) -> Mapping[str, Ask]:
        """For each open tier, the function that puts a question to it."""
        return self.runner.asks

    async def play(
        self, tier: str, scenarios: Sequence[Scenario], already_decided: Callable[[], bool]
    ) -> Attempt:
        user = self.suite.user
        ask, most = (self.asks.get(user.tier), user.max_turns) if user else (None, 0)
        next_message = user_side(scenarios[0], ask, most)
        return await self.runner.play(self.agents[tier], scenarios, next_message, already_decided)

    async def grade(
        self, scenarios: Sequence[Scenario], attempt: Attempt, model: str | None
    ) -> list[Grading]:
        return [await self.runner.grade(each, attempt, model) for each in scenarios]


def load_code(suite: Suite, checks: Iterable[Check] = ()) -> None:
    """Bind the suite's agents and checks, and these checks, to the suite's Python.

    Raises now, before anything is spent, if the function of one of these checks does not load.
    """
    needed = [check for check in checks if isinstance(check, RunsSuiteCode)]
    if not needed and not any(":" in name for name in suite.code):
        return
    files = {path: file for tree in suite.code.values() for path, file in tree.items()}
    package = package_for(suite.root, files)
    for each in chain(needed, _agents_and_checks(suite)):
        if isinstance(each, RunsSuiteCode):
            each.bind(package)
    for tier in suite.tiers.values():
        if tier.home and isinstance(tier.agent, RunsSuiteCode):
            tier.agent.bind(package_for(tier.home, tier.source))
    for reference in dict.fromkeys(name for check in needed for name in check.sources()):
        package.function(reference)


def _agents_and_checks(suite: Suite) -> Iterator[Extension]:
    yield from (tier.agent for tier in suite.tiers.values())
    for behaviour in suite.behaviours.values():
        yield from behaviour.trigger.walk() if behaviour.trigger else ()
        yield from (check for criterion in behaviour.require for check in criterion.checks())
    for criterion in suite.criteria.values():
        yield from criterion.checks()
    for pair in suite.pairs:
        for scenario in pair.scenarios:
            yield from scenario.checks()


@asynccontextmanager
async def in_process(
    suite: Suite, tiers: Iterable[str], log: AskLog, until_decided: bool = False
) -> AsyncIterator[InProcess]:
    """Open these tiers' agents. A fault in their set-up is raised before anything is spent."""
    load_code(suite)
    of_servers = (each for server in suite.servers for each in settings.secrets(server))
    secrets = Secrets(suite.tiers.values(), of_servers)
    async with AsyncExitStack() as stack:
        agents = {}
        for tier in map(suite.tier, dict.fromkeys(tiers)):
            try:
                play = await stack.enter_async_context(
                    tier.agent.open(tier, tier.home or suite.root)
                )
            except LadderError as error:
                raise LadderError(secrets.scrub(str(error))) from None
            agents[tier.name] = OpenAgent(tier, play, secrets, log.account)
        asks = {name: TierAsk(agent, suite.hidden, log) for name, agent in agents.items()}
        wording = evolve(suite.wording, variant=suite.wording.variant or suite.variant is not None)
        runner = TrialRunner(wording, suite.hidden, asks, secrets, until_decided)
        yield InProcess(suite, agents, runner, secrets)
