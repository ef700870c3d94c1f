"""How one conversation tells its command what it spends, and learns whether it may go on."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TypeAlias

from attrs import Factory, define, frozen

from ladder.core.transcript import TranscriptBuilder, Unknown, Usage

STOPPED = "stopped, since no later step could matter"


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
    decided: Callable[[], Awaitable[bool]] | None = None
    """Whether no later step could matter. None if the trial plays to its end regardless."""
    stops_itself: bool = False
    """The agent calls `go_on` between its requests, so nothing else stops it early."""
    _latest: Usage = Usage()
    """Of the latest request."""

    async def add(self, usage: Usage) -> None:
        self._latest = usage if usage.calls else self._latest
        self.recording.add(usage)
        await self.account(Note(self.tier, usage))

    async def refusal(self, unknown: bool = False) -> str:
        return await self.account(Note(self.tier, unknown=unknown))

    async def allow(self) -> None:
        """Raises `Unknown` if the budget does not allow another request."""
        if why := await self.refusal(self.recording.usage.unknown):
            raise Unknown("budget", why)

    async def go_on(self, sent: bool) -> None:
        """Raises `Unknown` to end the trial. `sent`: the next request could not be held back."""
        try:
            if self.decided and await self.decided():
                raise Unknown("stopped", STOPPED)
            await self.allow()
        except Unknown:
            if sent:
                # Its usage will never be reported, so it counts as much as the one before it.
                await self.add(self._latest)
            raise

    async def tell(self, notice: str) -> None:
        await self.account(Note(self.tier, notice=notice))


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)
"""That of the conversation under way."""
