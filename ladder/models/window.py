"""A limit on work in flight that finds what a rate-limited provider will take."""

import asyncio
from collections import deque

from ladder.core.transcript import Transcript


class Window:
    """A 429 shrinks it to the work that is still being served. Successes slowly widen it."""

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
        """Call from inside the window."""
        self.size = max(1.0, min(self.size, self._active - 1))

    def served(self) -> None:
        self.size = min(self.most, self.size + 1 / self.size)

    def adapt(self, transcript: Transcript) -> None:
        """Where the work is a whole trial."""
        if transcript.usage.throttled or transcript.ending.kind == "rate_limit":
            self.throttled()
        else:
            self.served()
