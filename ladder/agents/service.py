"""The `http` agent's requests: their retries, their causes, and the reply in each response."""

import json
import re
import uuid
from collections.abc import AsyncGenerator, Callable, Iterator, Mapping
from contextlib import ExitStack, aclosing
from functools import partial
from typing import TypeAlias

import aiohttp
from attrs import Factory, define

from ladder.agents.reported import unseen
from ladder.agents.spans.merging import with_spans
from ladder.agents.spans.receiver import Receiver, ServiceInbox
from ladder.agents.structured import OUTPUT, structured
from ladder.core import limits
from ladder.core.agent import Task, Tier, Workspace
from ladder.core.fields import Json, value_at
from ladder.core.text import brief, decode, listed
from ladder.core.transcript import Attachment, Event, Step, Unknown, Unseen, Usage
from ladder.models import address, faults
from ladder.models.endpoint import Dropped, Retries
from ladder.models.meter import METER, Meter

Request: TypeAlias = Callable[[Task, str], tuple[str, Mapping[str, str], Json]]
"""From a task and a session to the address, the headers and the body."""

_LOOPBACK = re.compile(r"https?://(localhost|127\.[\d.]+|\[::1\])(?![\w.-])")
"""No proxy could reach it."""
_NO_MEMORY = (
    "the service cannot know what was said before. Put {{session}} or {{messages}} in the "
    "tier's `body`"
)


class _Retries(Retries):
    def silence(self, hangs: int) -> Unknown:
        """The service is what is tested, so its slowness is a result, and is not tried again."""
        return Unknown("timeout", "the service gave no answer within the tier's `timeout`")


class Service:
    def __init__(self, tier: Tier, reply: str | None, receiver: Receiver | None, why: str) -> None:
        self.reply, self.receiver = reply, receiver
        self.untraced = why
        """Why there is no receiver."""
        self.retries = _Retries(tier, "the service")
        self.reached = self.understood = False


@define
class Visit:
    """One trial's conversation with the service."""

    service: Service
    request: Request
    keeps: bool
    """Each request holds the conversation, or names its session."""
    labelled: bool
    _cookies: aiohttp.CookieJar = Factory(lambda: aiohttp.CookieJar(unsafe=True))
    _session: str = ""
    _watching: ExitStack = Factory(ExitStack)

    async def answer(self, task: Task, workspace: Workspace) -> AsyncGenerator[Event, None]:
        going_on = bool(self._session)
        if going_on and not (self.keeps or len(self._cookies)):
            raise Unknown("setup", _NO_MEMORY)
        meter, receiver = METER.get() or Meter(), self.service.receiver

        async def attempt(last: bool) -> tuple[tuple[Json, ServiceInbox | None], Usage]:
            if not going_on:
                # The service may have kept the message of a try that failed.
                self._session = str(uuid.uuid4())
                self._cookies.clear()
            inbox = self._watching.enter_context(receiver.for_service()) if receiver else None
            try:
                return (await self._post(task, inbox, last), inbox), Usage()
            except faults.Transient as fault:
                untouched = isinstance(fault, faults.Busy | _Unsent)
                if not untouched:
                    await meter.add(Usage(partial=True))
                if going_on and not untouched:
                    raise Unknown(fault.cause, str(fault)) from None
                raise

        with self._watching:
            (reply, inbox), usage = await self.service.retries.send(attempt, meter)
            if usage.throttled:
                await meter.add(usage)
            why = self.service.untraced or "only its spans can show that"
            events = _events(reply, unseen(set(), task, why))
            if inbox:
                events = with_spans(events, inbox, task, workspace, self.labelled, remote=True)
            async with aclosing(events):
                async for event in events:
                    yield event

    async def _post(self, task: Task, inbox: ServiceInbox | None, last: bool) -> Json:
        url, headers, body = self.request(task, self._session)
        traced = {"traceparent": inbox.traceparent} if inbox else {}
        try:
            # No connection is used again, since a server may close it just as a message is sent.
            async with (
                aiohttp.ClientSession(
                    cookie_jar=self._cookies,
                    timeout=aiohttp.ClientTimeout(),
                    trust_env=not _LOOPBACK.match(url),
                    json_serialize=partial(json.dumps, default=str),
                ) as client,
                client.post(
                    url, json=body, headers={**headers, **traced}, allow_redirects=False
                ) as response,
            ):
                data = bytearray()
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > limits.DOCUMENT_BYTES:
                        raise Unknown("too_large", "the service's response is over 10 MB")
        except aiohttp.InvalidURL:
            raise Unknown("setup", f"the tier's url is no address: {address.public(url)}") from None
        except aiohttp.ClientError as error:
            raise self._unanswered(error, address.public(url), last) from None
        self.service.reached = True
        text = decode(bytes(data))
        if response.status >= 300:
            raise _refusal(response, text)
        try:
            reply = _reply_in(text, response.content_type, self.service.reply)
        except ValueError as error:
            # Once it has been understood, the tier is right and the service has a fault.
            raise Unknown("crash" if self.service.understood else "setup", str(error)) from None
        self.service.understood = True
        return reply

    def _unanswered(self, error: aiohttp.ClientError, where: str, last: bool) -> Unknown:
        if untrusted := faults.untrusted(error, where):
            return untrusted
        if unreachable := faults.unreachable(error, where, "url"):
            never = last and not self.service.reached
            return unreachable if never else _Unsent("transport", str(unreachable))
        return Dropped("transport", f"the connection to the service failed: {error}")


class _Unsent(faults.Transient):
    """No connection was made."""


def _refusal(response: aiohttp.ClientResponse, text: str) -> Unknown:
    status, said = response.status, brief(text, 300)
    fault = faults.from_status(status, response.headers, text, "the tier's `headers`")
    if status < 400:
        to = address.public(response.headers.get("location", "another address"))
        return Unknown("setup", f"the service redirects to {to}; put that in the tier's `url`")
    if fault.cause == "setup":
        return Unknown("setup", f"check the tier's `url`, which must take a POST (HTTP {status})")
    if fault.cause == "rejected":
        return Unknown("rejected", f"check the tier's `body` (HTTP {status}: {said})")
    return fault


def _reply_in(text: str, content_type: str, path: str | None) -> Json:
    """Raises `ValueError` for a response of another shape."""
    if content_type in ("text/html", "text/event-stream", "application/x-ndjson"):
        kind = "a page" if content_type == "text/html" else "a stream"
        raise ValueError(f"the service answered with {kind}; `url` must give JSON or plain text")
    if path is None and "json" not in content_type:
        return text
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError(f"the service's response is not JSON: {brief(text, 200)}") from None
    if path == "." or (path is None and isinstance(document, str)):
        return document
    try:
        return value_at(document, (path or "").split("."))
    except LookupError:
        lacks = f"has nothing at {path}" if path else "is JSON"
        held = listed(list(_paths(document, 4)), 8) or "nothing"
        remedy = f"set the tier's `reply` to the answer's path. It holds {held}"
        raise ValueError(f"the service's response {lacks}; {remedy}") from None


def _paths(value: Json, depth: int) -> Iterator[str]:
    listing = enumerate(value[:1]) if isinstance(value, list) else ()
    for key, each in value.items() if isinstance(value, dict) else listing:
        inner = [f"{key}.{path}" for path in _paths(each, depth - 1)] if depth else []
        yield from inner or [str(key)]


async def _events(reply: Json, blind: Unseen) -> AsyncGenerator[Event, None]:
    # It works on files of its own, so the workspace shows none of its writes.
    yield Unseen((*blind.kinds, "write"), blind.why)
    if reply is not None and not isinstance(reply, str):
        reply, value = structured(reply)
        yield Attachment(OUTPUT, value)
    if reply and reply.strip():
        yield Step("say", reply)
