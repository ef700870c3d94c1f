"""Any tier as an `Ask`, and the user's side of a conversation."""

import asyncio
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from ladder.core.agent import Message, Task
from ladder.core.check import Ask
from ladder.core.suite import Scenario
from ladder.core.transcript import FATAL, LOST, Step, Unknown, Usage
from ladder.engine.trial import NextMessage, OpenAgent
from ladder.models.markup import without_thinking
from ladder.models.meter import Note
from ladder.suite.fingerprint import USER_PROMPT, tier_digest
from ladder.suite.identity import identity
from ladder.workspace.overlay import Overlay

_DONE = re.compile(r"\W*DONE\W*")


class AskLog(Protocol):
    """Where a command's spending is counted, and its asks' sound replies and faults are kept."""

    def cached(self, key: str) -> str | None: ...
    def add(self, tier: str, usage: Usage, key: str | None, reply: str | None) -> None: ...
    def ended(self, tier: str, gap: Unknown | None) -> None: ...
    async def account(self, note: Note) -> str: ...


class TierAsk:
    """Runs a tier's agent with no tools and no wording."""

    def __init__(self, player: OpenAgent, hidden: tuple[Path, ...], log: AskLog) -> None:
        self._player = player
        self._hidden = hidden
        self._log = log
        # The same model's name on another server is another judge, with replies of its own.
        self._identity = tier_digest(player.tier) + player.tier.agent.server()
        self._places = asyncio.Semaphore(player.tier.concurrency)
        self._asking: dict[str, asyncio.Lock] = {}
        self._fatal: Unknown | None = None

    async def __call__(
        self, messages: Sequence[Message], sound: Callable[[str], bool] | None = None
    ) -> str:
        if sound is None:
            return await self._ask(messages, None, bool)
        key = identity(self._identity, list(messages))
        # Reps with the same evidence wait for one judgment instead of each paying for it.
        async with self._asking.setdefault(key, asyncio.Lock()):
            try:
                return self._log.cached(key) or await self._ask(messages, key, sound)
            finally:
                self._asking.pop(key, None)

    async def _ask(
        self, messages: Sequence[Message], key: str | None, sound: Callable[[str], bool]
    ) -> str:
        name = self._player.tier.name
        async with self._places:
            if self._fatal:
                raise Unknown(self._fatal.cause, str(self._fatal))
            with Overlay({}, hidden=self._hidden) as workspace:
                task = Task(tuple(messages), max_turns=2, bare=True)
                transcript = await self._player.converse(task, workspace)
        gap, models = transcript.gap, transcript.models
        if len(models) > 1:
            gap = Unknown("wrong_model", f"{models[-1]} answered instead of {models[0]}")
        # A user's own agent hands back its model's text as it came.
        reply = without_thinking(transcript.reply)
        if not gap and not reply.strip():
            gap = Unknown("empty", "the reply was only a thought")
        keep = key and not gap and sound(reply)
        if (spent := transcript.spent).cost is not None or spent.unknown:
            self._log.add(name, spent, *((key, reply) if keep else (None, None)))
        self._log.ended(name, gap)
        if gap:
            fault = Unknown(gap.cause, f"tier {name}: {gap}")
            if gap.cause in FATAL:
                self._fatal = fault
            raise fault
        return reply


def user_side(scenario: Scenario, ask: Ask | None, most: int) -> NextMessage | None:
    """The scripted `turns:` first, and then the simulated user for at most `most` messages."""
    if not scenario.turns and not scenario.user:
        return None

    async def next_message(steps: Sequence[Step]) -> str | None:
        said = sum(step.kind == "user" for step in steps) - 1
        if said < len(scenario.turns):
            return scenario.turns[said]
        if not (ask and scenario.user) or said >= len(scenario.turns) + most:
            return None
        # A user sees the agent's words, not its tool calls.
        lines = (
            f"{'You' if step.kind == 'user' else 'Assistant'}: {step.text}"
            for step in steps
            if step.kind != "call" and step.parent is None
        )
        prompt = USER_PROMPT.format(brief=scenario.user, conversation="\n\n".join(lines))
        try:
            reply = await ask([Message("user", prompt)])
        except Unknown as why:
            cause = why.cause if why.cause in LOST else "crash"
            raise Unknown(cause, f"the simulated user gave no message: {why}") from None
        return None if _DONE.fullmatch(reply) else reply.strip()

    return next_message
