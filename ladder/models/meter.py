"""How one conversation tells its command what it spends, and learns whether it may go on."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeAlias

from attrs import Factory, define, frozen

from ladder.core.transcript import TranscriptBuilder, Unknown, Usage


@frozen
class Note:
    tier: str
    usage: Usage | None = None
    """What was spent since the last note."""
    unknown: bool = False
    """Something was spent whose cost will never be known."""
    notice: str = ""
    """A line for the user."""


Account: TypeAlias = Callable[[Note], Awaitable[str]]
"""Takes a note, and gives the reason why nothing more may be spent, if there is one."""


async def unlimited(note: Note) -> str:
    return ""


@define
class Meter:
    tier: str = ""
    account: Account = unlimited
    recording: TranscriptBuilder = Factory(TranscriptBuilder)
    asks_first: bool = False
    """The agent's requests go through ladder, so each is allowed or refused before it is sent."""

    async def add(self, usage: Usage) -> None:
        self.recording.add(usage)
        await self.account(Note(self.tier, usage))

    async def refusal(self, unknown: bool = False) -> str:
        return await self.account(Note(self.tier, unknown=unknown))

    async def allow(self) -> None:
        """Raises `Unknown` if the budget does not allow another request."""
        if why := await self.refusal(self.recording.usage.unknown):
            raise Unknown("budget", why)

    async def tell(self, notice: str) -> None:
        await self.account(Note(self.tier, notice=notice))


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)
"""That of the conversation under way."""
