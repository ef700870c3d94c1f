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
from ladder.core.transcript import Unknown, Usage
from ladder.models import address, faults
from ladder.models.meter import METER, Meter
from ladder.models.window import Window

_MOST_HANGS = 3
_BILLED_AFTER = 5
"""Seconds. A connection that drops sooner was stale or turned away, and no model had begun."""
_LONG_WAIT = 10
"""Seconds. A longer wait would look like a hang, so it is announced."""

TRIAL_CLOCK: ContextVar[asyncio.Timeout | None] = ContextVar("trial_clock", default=None)


@define
class _Time:
    """The seconds that the trial has left."""

    left: float
    hangs: int = 0
    throttled: int = 0


@contextmanager
def clock_paused() -> Iterator[_Time]:
    """Stop the trial's time-out for the block. It restarts with the seconds that are left."""
    clock, now = TRIAL_CLOCK.get(), asyncio.get_running_loop().time
    if clock is None or clock.expired() or (deadline := clock.when()) is None:
        yield _Time(math.inf)
        return
    time = _Time(deadline - now())
    clock.reschedule(None)
    try:
        yield time
    finally:
        clock.reschedule(now() + time.left)


def _backoff(retries: int) -> float:
    """Seconds that double with each retry. The random part keeps trials from retrying in step."""
    return min(20, 0.25 * 2.0 ** min(retries, 7) + random.uniform(0, 0.25))


class _Dropped(faults.Transient):
    """The server may have had the request, and no answer came."""


class Endpoint:
    def __init__(self, sdk: ModuleType, client: Any, tier: Tier, key_name: str) -> None:
        self._sdk = sdk
        self._client = client
        self._tier = tier
        self._key_name = key_name
        self._window = Window(tier.concurrency)
        self._reached = False
        self._announced_until = 0.0

    async def post(self, path: str, body: dict[str, Json]) -> tuple[dict[str, Json], int]:
        """The answer, and how many 429s came before it. Raises `Unknown` if none came."""
        meter = METER.get() or Meter()
        meter.asks_first = True
        with clock_paused() as time:
            retries = 0
            while True:
                last = retries >= self._tier.retries
                try:
                    async with self._window:
                        return await self._timed(path, body, time, meter, last), time.throttled
                except faults.Transient as fault:
                    if last:
                        raise
                    # While others are served, one request could be the one too many each time.
                    crowded = fault.cause == "rate_limit" and self._window.size >= 2
                    await meter.allow()
                    await self._announce(fault.wait or 0, meter)
                    await asyncio.sleep(fault.wait or _backoff(retries))
                    retries += not crowded

    async def _announce(self, wait: float, meter: Meter) -> None:
        """Once for all the requests that wait together."""
        now = asyncio.get_running_loop().time()
        if wait >= _LONG_WAIT and now >= self._announced_until:
            self._announced_until = now + wait
            await meter.tell(f"the provider asks for a wait of {wait:.0f} s")

    async def _timed(
        self, path: str, body: dict[str, Json], time: _Time, meter: Meter, last: bool
    ) -> dict[str, Json]:
        if time.left <= 0:
            raise Unknown("timeout", f"still at work after {self._tier.timeout:g} s")
        await meter.allow()
        now = asyncio.get_running_loop().time
        began = now()
        try:
            # A shorter limit would retry a reply that is only slow, and pay for it twice.
            async with asyncio.timeout(self._tier.timeout):
                answer = await self._once(path, body, last)
        except TimeoutError:
            await meter.add(Usage(calls=1))
            time.hangs += 1
            kind = Unknown if time.hangs == _MOST_HANGS else faults.Transient
            remedy = "if its model is that slow, raise the tier's timeout"
            silence = f"the provider gave no answer in {self._tier.timeout:g} s; {remedy}"
            raise kind("transport", silence) from None
        except faults.Garbled:
            await meter.add(Usage(calls=1))
            raise
        except faults.Transient as fault:
            if fault.cause == "rate_limit":
                time.throttled += 1
                self._window.throttled()
            elif isinstance(fault, _Dropped) and now() - began >= _BILLED_AFTER:
                await meter.add(Usage(calls=1))
            raise
        time.left -= now() - began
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
            kind = faults.Transient if _never_connected(error) else _Dropped
            raise kind("transport", f"the connection failed: {why}") from None
        self._reached = True
        return faults.parse_body(answer)


def _never_connected(error: BaseException | None) -> bool:
    from aiohttp import ClientConnectorError

    while error and not isinstance(error, ClientConnectorError):
        error = error.__cause__
    return error is not None
