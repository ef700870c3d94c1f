"""A limit on concurrent requests or trials that adapts to a provider's rate limit."""

import asyncio
from collections import deque

from ladder.core.transcript import Transcript


class Window:
    """A semaphore. A 429 shrinks it to the work still in flight, and successes slowly widen it."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.size = float(most)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        while self._active >= int(self.size):
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            try:
                await turn
            except asyncio.CancelledError:
                self._wake()  # Or a place that was offered to this waiter would go to nobody.
                raise
        self._active += 1

    async def __aexit__(self, *_: object) -> None:
        self._active -= 1
        self._wake()

    def _wake(self) -> None:
        room = int(self.size) - self._active
        while room > 0 and self._waiting:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
                room -= 1

    def throttled(self) -> None:
        """Note a 429. The caller must still hold its place in the window."""
        self.size = max(1.0, min(self.size, self._active - 1))

    def served(self) -> None:
        self.size = min(self.most, self.size + 1 / self.size)

    def adapt(self, transcript: Transcript) -> None:
        """Shrink or widen the window by how a whole trial went."""
        if transcript.usage.throttled or transcript.ending.kind == "rate_limit":
            self.throttled()
        else:
            self.served()
