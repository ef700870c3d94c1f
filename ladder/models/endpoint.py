"""Requests to one API through its official SDK, with the only retry logic.

Time lost to faults and to waiting is not charged to the trial, so that a bad connection cannot
turn into a time-out that reads as the agent's own slowness.
"""

import asyncio
import json
import math
import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from attrs import define

from ladder.core.agent import Tier
from ladder.core.fields import Json
from ladder.core.transcript import Unknown
from ladder.models import address, faults
from ladder.models.window import Window

_MOST_HANGS = 3

TRIAL_CLOCK: ContextVar[asyncio.Timeout | None] = ContextVar("trial_clock", default=None)


@define
class _Budget:
    """The seconds that the trial has left."""

    left: float
    hangs: int = 0
    throttled: int = 0


@contextmanager
def clock_paused() -> Iterator[_Budget]:
    """Stop the trial's time-out for the block. It restarts with the seconds left in the budget."""
    clock, now = TRIAL_CLOCK.get(), asyncio.get_running_loop().time
    if clock is None or clock.expired() or (deadline := clock.when()) is None:
        yield _Budget(math.inf)
        return
    budget = _Budget(deadline - now())
    clock.reschedule(None)
    try:
        yield budget
    finally:
        clock.reschedule(now() + budget.left)


def _backoff(retries: int) -> float:
    """Seconds that double with each retry. The random part keeps trials from retrying in step."""
    return min(20, 0.25 * 2.0 ** min(retries, 7) + random.uniform(0, 0.25))


class Endpoint:
    def __init__(self, sdk: ModuleType, client: Any, tier: Tier, key_name: str) -> None:
        self._sdk = sdk
        self._client = client
        self._tier = tier
        self._key_name = key_name
        self._window = Window(tier.concurrency)
        self._reached = False

    async def post(self, path: str, body: dict[str, Json]) -> tuple[dict[str, Json], int]:
        """The answer, and how many 429s came before it. Raises `Unknown` if none came."""
        with clock_paused() as budget:
            retries = 0
            while True:
                last = retries >= self._tier.retries
                try:
                    async with self._window:
                        return await self._timed(path, body, budget, last), budget.throttled
                except faults.Transient as fault:
                    if last:
                        raise
                    await asyncio.sleep(fault.wait or _backoff(retries))
                retries += 1

    async def _timed(
        self, path: str, body: dict[str, Json], budget: _Budget, last: bool
    ) -> dict[str, Json]:
        gave_up = f"timed out: no answer in {self._tier.timeout:g} s"
        if budget.left <= 0:
            raise Unknown("timeout", f"still at work after {self._tier.timeout:g} s")
        now = asyncio.get_running_loop().time
        began = now()
        try:
            # A shorter limit would retry a reply that is only slow, and pay for it twice.
            async with asyncio.timeout(self._tier.timeout):
                answer = await self._once(path, body, last)
        except TimeoutError:
            budget.hangs += 1
            if last or budget.hangs == _MOST_HANGS:
                raise Unknown("timeout", gave_up) from None
            raise faults.Transient("transport", gave_up) from None
        except faults.Transient as fault:
            if fault.cause == "rate_limit":
                budget.throttled += 1
                self._window.throttled()
            raise
        budget.left -= now() - began
        self._window.served()
        return answer

    async def _once(self, path: str, body: dict[str, Json], last: bool) -> dict[str, Json]:
        # Left to the SDK, encoding the body and joining the URL take a tenth of a trial's time.
        url = str(self._client.base_url).rstrip("/") + path
        content = json.dumps(body, allow_nan=False).encode("ascii")
        try:
            answer = await self._client.post(url, content=content, cast_to=bytes)
        except self._sdk.APIStatusError as error:
            self._reached = True
            reply = error.response
            raise faults.from_status(
                reply.status_code, reply.headers, reply.text, self._key_name
            ) from None
        except self._sdk.APIConnectionError as error:
            why = str(error.__cause__ or error) or type(error.__cause__).__name__
            if last and not self._reached and _never_connected(error):
                remedy = "is the server running, and is the tier's base_url right?"
                where = address.public(str(self._client.base_url))
                raise Unknown("setup", f"cannot reach {where}; {remedy}") from None
            raise faults.Transient("transport", f"the connection failed: {why}") from None
        self._reached = True
        return faults.parse_body(answer)


def _never_connected(error: BaseException | None) -> bool:
    from aiohttp import ClientConnectorError

    while error and not isinstance(error, ClientConnectorError):
        error = error.__cause__
    return error is not None
