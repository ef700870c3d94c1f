"""The loopback server to which another process exports its spans, over OTLP and HTTP.

A command gets an address of its own for each answer. A service has one address for all, and its
spans are told apart by the trace that ladder names in each request.
"""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, suppress
from typing import TypeVar
from weakref import WeakKeyDictionary

from aiohttp import web
from attrs import Factory, define

from ladder.agents.spans.conventions import meaning
from ladder.agents.spans.span import Span, from_request
from ladder.agents.spans.trace import Trace
from ladder.core import limits
from ladder.core.transcript import Step
from ladder.models.endpoint import clock_paused

T = TypeVar("T", bound="Inbox")

PATIENCE = 6.5
"""Seconds. By default, an exporter sends what it has every 5."""
_QUIET = 0.2
_FLUSH = "some of its spans did not come. Have it shut its tracer provider down before it exits"
_LATE = (
    f"some of its spans had not come {PATIENCE:g} s after its answer. Have it finish its work "
    "before it answers, and set OTEL_BSP_SCHEDULE_DELAY=50 for it"
)
_FOREIGN = (
    "spans came, but not in the trace of ladder's `traceparent` header. Instrument the "
    "application's web framework, as `opentelemetry-instrument` does"
)


@define(eq=False)
class Inbox:
    """The spans of one answer."""

    receiver: "Receiver"
    key: str = Factory(lambda: secrets.token_hex(16))
    """The trace's id for a service, and a part of the address for a command."""
    parent: str = Factory(lambda: secrets.token_hex(8))
    spans: list[Span] = Factory(list)
    held: tuple[tuple[int, Step], ...] = ()
    heard: asyncio.Event = Factory(asyncio.Event)

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.receiver.port}/{self.key}/v1/traces"

    async def collected(self, reply: str) -> tuple[Trace, str]:
        """From a program that has exited."""
        found = Trace.of(self.spans)
        if not self.spans:
            return found, "no span came; a program must flush them before it exits"
        return found, "" if self._whole(found, reply) else _FLUSH

    def _whole(self, found: Trace, reply: str) -> bool:
        """A span is sent after those inside it. With none around the rest, the last may be lost."""
        roots = found.roots(self.parent)
        return bool(roots and (found.author(reply) or not all(map(meaning, roots))))


@define(eq=False)
class ServiceInbox(Inbox):
    @property
    def traceparent(self) -> str:
        return f"00-{self.key}-{self.parent}-01"

    async def collected(self, reply: str) -> tuple[Trace, str]:
        with clock_paused(), suppress(TimeoutError):
            async with asyncio.timeout(0 if self.receiver.silent else PATIENCE):
                while self.receiver.late or not self._answered(reply):
                    await self._more()
                while True:
                    await asyncio.wait_for(self._more(), _QUIET)
        found = Trace.of(self.spans)
        if not self.spans:
            self.receiver.silent = not self.receiver.heard
            address = f"http://127.0.0.1:{self.receiver.port}"
            none = f"no span came; start it with OTEL_EXPORTER_OTLP_ENDPOINT={address}, over HTTP"
            return found, _FOREIGN if self.receiver.foreign else none
        if not found.asked and not found.ran:
            return found, "its spans show no model or tool; instrument its framework"
        return found, "" if self._whole(found, reply) else _LATE

    def _answered(self, reply: str) -> bool:
        found = Trace.of(self.spans)
        roots = found.roots(self.parent)
        return bool(roots and (any(span.serves for span in roots) or found.author(reply)))

    async def _more(self) -> None:
        await self.heard.wait()
        self.heard.clear()


@define(eq=False)
class Receiver:
    port: int
    users: int = 0
    heard: bool = False
    """A span of one of ladder's traces has come."""
    silent: bool = False
    """None came in all the time allowed, so no later answer waits for any."""
    foreign: bool = False
    late: bool = False
    """A step came after its trial was graded, so each later answer waits as long as it may."""
    runner: web.AppRunner | None = None
    _inboxes: dict[str, Inbox] = Factory(dict)
    _closed: set[str] = Factory(set)

    def for_command(self) -> AbstractContextManager[Inbox]:
        return self._taking(Inbox(self))

    def for_service(self) -> AbstractContextManager[ServiceInbox]:
        return self._taking(ServiceInbox(self))

    @contextmanager
    def _taking(self, inbox: T) -> Iterator[T]:
        self._inboxes[inbox.key] = inbox
        try:
            yield inbox
        finally:
            self._closed.add(self._inboxes.pop(inbox.key).key)

    async def take(self, request: web.Request) -> web.Response:
        try:
            spans = from_request(await request.read(), request.content_type)
        except Exception:
            return web.Response(status=400, text="this is no OTLP export of spans")
        for span in spans:
            key = request.match_info.get("key", span.trace)
            if inbox := self._inboxes.get(key):
                inbox.spans.append(span)
                inbox.heard.set()
            elif key not in self._closed:
                self.foreign = True
                continue
            elif meaning(span) and self.heard:
                self.late = True
            self.heard, self.silent = True, False
        body = b"{}" if "json" in request.content_type else b""
        return web.Response(body=body, content_type=request.content_type)


async def _ignore(request: web.Request) -> web.Response:
    """Metrics and logs, which an exporter would otherwise send again and again."""
    return web.Response()


_OPEN: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[int, Receiver]] = WeakKeyDictionary()
"""Several tiers may name one port."""


@asynccontextmanager
async def receiving(port: int = 0) -> AsyncIterator[Receiver]:
    """On this port, or any. Raises `OSError` if it is taken."""
    by_port = _OPEN.setdefault(asyncio.get_running_loop(), {})
    if (receiver := by_port.get(port)) is None:
        listener = socket.create_server(("127.0.0.1", port))
        port = listener.getsockname()[1]
        receiver = by_port[port] = Receiver(port)
        app = web.Application(client_max_size=limits.DOCUMENT_BYTES)
        app.router.add_post("/v1/traces", receiver.take)
        app.router.add_post("/{key}/v1/traces", receiver.take)
        app.router.add_post("/v1/{other}", _ignore)
        receiver.runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await receiver.runner.setup()
        await web.SockSite(receiver.runner, listener).start()
    receiver.users += 1
    try:
        yield receiver
    finally:
        receiver.users -= 1
        if not receiver.users and receiver.runner:
            del by_port[port]
            await receiver.runner.cleanup()
