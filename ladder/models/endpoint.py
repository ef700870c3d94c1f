"""Requests to one API through its official SDK, with the only retry logic.

Time lost to faults and to waiting is not charged to the trial, so that a bad connection cannot
turn into a time-out that reads as the agent's own slowness.
"""

import asyncio
import json
import math
import random
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

from attrs import define, evolve, frozen

from ladder.core.agent import Tier
from ladder.core.fields import Json
from ladder.core.transcript import Unknown, Usage
from ladder.models import address, faults
from ladder.models.chat import billed, provider_at
from ladder.models.meter import METER, Meter
from ladder.models.window import Window

T = TypeVar("T")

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


def _backoff(fault: faults.Transient, retries: int) -> float:
    """Seconds that double with each retry. The random part keeps trials from retrying in step.

    For a busy provider, the five retries that a tier has by default add up to over a minute.
    """
    first, most = (2, 60) if isinstance(fault, faults.Busy) else (0.25, 20)
    return min(most, first * (2.0 ** min(retries, 7) + random.random()))


ReadUsage: TypeAlias = Callable[[Mapping[str, Json], str, str], Usage]
"""From an answer's `usage`, its model and whose prices hold."""


@frozen
class Server:
    url: str
    headers: Mapping[str, Any]
    """Laid over the client's own."""
    provider: str
    """Whose prices hold if the address is no known provider's, as for a gateway."""
    key_name: str
    explain: Callable[[Unknown], Unknown]
    """Adds the remedy to a refusal that the tier's own settings caused."""


class Dropped(faults.Transient):
    """The server may have had the request, and no answer came."""


class Retries:
    """A tier's requests to one server, as many at once as that takes."""

    def __init__(self, tier: Tier, who: str = "the provider") -> None:
        self._tier = tier
        self._who = who
        self._window = Window(tier.concurrency)
        self._announced_until = 0.0

    async def send(
        self, attempt: Callable[[bool], Awaitable[tuple[T, Usage]]], meter: Meter
    ) -> tuple[T, Usage]:
        """`attempt` is told whether it is the last. A `Transient` from it brings another."""
        with clock_paused() as time:
            retries = 0
            while True:
                last = retries >= self._tier.retries
                try:
                    async with self._window, self._timed(time, meter):
                        answer, usage = await attempt(last)
                    return answer, evolve(usage, throttled=time.throttled)
                except faults.Transient as fault:
                    if last:
                        raise
                    # While others are served, one request could be the one too many each time.
                    crowded = fault.cause == "rate_limit" and self._window.size >= 2
                    await meter.allow()
                    wait = fault.wait or _backoff(fault, retries)
                    await self._announce(wait, bool(fault.wait), meter)
                    await asyncio.sleep(wait)
                    retries += not crowded

    async def _announce(self, wait: float, asked: bool, meter: Meter) -> None:
        """Once for all the requests that wait together."""
        now = asyncio.get_running_loop().time()
        if wait >= _LONG_WAIT and now >= self._announced_until:
            self._announced_until = now + wait
            why = "asks for a wait of" if asked else "is busy or down; trying again in"
            await meter.tell(f"{self._who} {why} {wait:.0f} s")

    @asynccontextmanager
    async def _timed(self, time: _Time, meter: Meter) -> AsyncIterator[None]:
        if time.left <= 0:
            raise Unknown("timeout", f"still at work after {self._tier.timeout:g} s")
        await meter.allow()
        now = asyncio.get_running_loop().time
        began = now()
        try:
            # A shorter limit would retry a reply that is only slow, and pay for it twice.
            async with asyncio.timeout(self._tier.timeout):
                yield
        except TimeoutError:
            await meter.add(Usage(calls=1))
            time.hangs += 1
            raise self.silence(time.hangs) from None
        except faults.Garbled:
            await meter.add(Usage(calls=1))
            raise
        except faults.Transient as fault:
            if fault.cause == "rate_limit":
                time.throttled += 1
                self._window.throttled()
            elif isinstance(fault, Dropped) and now() - began >= _BILLED_AFTER:
                await meter.add(Usage(calls=1))
            raise
        time.left -= now() - began
        self._window.served()

    def silence(self, hangs: int) -> Unknown:
        """The fault when a trial's requests have had no answer in time, so many times."""
        kind = Unknown if hangs == _MOST_HANGS else faults.Transient
        remedy = "if its model is that slow, raise the tier's timeout"
        return kind(
            "transport", f"{self._who} gave no answer in {self._tier.timeout:g} s; {remedy}"
        )


class Endpoint:
    def __init__(self, sdk: ModuleType, client: Any, tier: Tier, server: Server) -> None:
        self._sdk = sdk
        self._client = client
        self._server = server
        self._where = address.public(server.url)
        self._retries = Retries(tier)
        self._reached = False

    async def post(
        self, path: str, body: dict[str, Json], read: ReadUsage
    ) -> tuple[dict[str, Json], Usage]:
        """The answer and what it cost. Raises `Unknown` if none came."""
        meter = METER.get() or Meter()
        meter.asks_first = True

        async def attempt(last: bool) -> tuple[dict[str, Json], Usage]:
            answer = await self._once(path, body, last)
            usage = self._usage(answer, body["model"], read)
            if fault := faults.from_answer(answer, self._server.key_name):
                if usage.input_tokens or usage.cost:
                    await meter.add(usage)
                raise self._server.explain(fault)
            return answer, usage

        return await self._retries.send(attempt, meter)

    def _usage(self, answer: Mapping[str, Json], asked: str, read: ReadUsage) -> Usage:
        tokens = answer.get("usage") or {}
        provider = provider_at(self._where) or self._server.provider
        usage = read(tokens, answer.get("model") or asked, provider)
        return usage if (cost := billed(tokens)) is None else evolve(usage, cost=cost)

    async def _once(self, path: str, body: dict[str, Json], last: bool) -> dict[str, Json]:
        # Left to the SDK, encoding the body and joining the URL take a tenth of a trial's time.
        url = address.joined(self._server.url, path)
        content = json.dumps(body, allow_nan=False).encode("ascii")
        options = {"headers": self._server.headers}
        try:
            answer = await self._client.post(url, content=content, cast_to=bytes, options=options)
        except self._sdk.APIStatusError as error:
            self._reached = True
            reply, key_name = error.response, self._server.key_name
            fault = faults.from_status(reply.status_code, reply.headers, reply.text, key_name)
            raise self._server.explain(fault) from None
        except self._sdk.APIConnectionError as error:
            raise self._unanswered(error, last) from None
        self._reached = True
        return faults.parse_body(answer)

    def _unanswered(self, error: BaseException, last: bool) -> Unknown:
        if untrusted := faults.untrusted(error, self._where):
            return untrusted
        unreachable = faults.unreachable(error, self._where)
        if unreachable and last and not self._reached:
            return unreachable
        why = str(error.__cause__ or error) or type(error.__cause__).__name__
        kind = faults.Transient if unreachable else Dropped
        return kind("transport", f"the connection failed: {why}")
