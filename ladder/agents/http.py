"""The `http` agent: a running service, sent one POST for each message from the user."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from attrs import Factory, field, frozen

from ladder.agents import programs
from ladder.agents.spans import setup as tracing
from ladder.agents.turns import converse
from ladder.core.agent import Agent, Play, Task, Tier, Workspace
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import INERT, Count, Json, Text
from ladder.core.text import nearest
from ladder.core.transcript import Event
from ladder.models import address

if TYPE_CHECKING:
    from ladder.agents.spans.receiver import Receiver

_OTLP_PORT = 4318
_BLANK = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_LIST_IN_TEXT = re.compile(r'(?<!")\{\{\s*messages|messages\s*\}\}(?!")')
_NAMES = ("prompt", "messages", "session", "instructions")
_IGNORED = "the service is not sent it. Put {{instructions}} in the tier's `body`"


def _filled(template: Json, values: Mapping[str, Json]) -> Json:
    """In one pass, so that a prompt which holds {{session}} stays as it is."""
    if isinstance(template, Mapping):
        return {key: _filled(each, values) for key, each in template.items()}
    if isinstance(template, list | tuple):
        return [_filled(each, values) for each in template]
    if not isinstance(template, str):
        return template
    if whole := _BLANK.fullmatch(template):
        return values[whole[1]]
    return _BLANK.sub(lambda found: str(values[found[1]]), template)


def _blanks(template: Json) -> set[str]:
    return set(_BLANK.findall(json.dumps(template, default=str)))


@frozen
class HttpAgent(Agent):
    url: Text
    body: Mapping[str, Json]
    reply: Text | None = None
    """A dotted path in the response's JSON, or "." for all of it. None for a response in text."""
    headers: Mapping[str, str] = Factory(dict)
    model: str | None = None
    """A label for what the service calls. Changing it makes its levels stale."""
    otlp_port: Count | None = field(default=None, metadata=INERT)
    """Where on this machine the service sends its spans. By default 4318, if that is free."""

    own_program: ClassVar[bool] = True

    def __attrs_post_init__(self) -> None:
        if not self.url.startswith(("http://", "https://", "$")):
            raise Invalid("must start with http:// or https://", at=["url"])
        if (self.otlp_port or 0) > 65535:
            raise Invalid("is at most 65535", at=["otlp_port"])
        for name in _blanks(self.body) - {*_NAMES}:
            raise Invalid(f"has {{{{{name}}}}}; {nearest(name, _NAMES)}", at=["body"])
        if not {"prompt", "messages"} & _blanks(self.body):
            raise Invalid("must hold {{prompt}} or {{messages}}", at=["body"])
        if _LIST_IN_TEXT.search(json.dumps(self.body, default=str)):
            raise Invalid("has {{messages}} inside a text, but it is a list", at=["body"])
        for key in ("url", "headers"):
            if _blanks(getattr(self, key)) - {"session"}:
                raise Invalid("takes only {{session}}; the rest go in `body`", at=[key])

    def secrets(self) -> tuple[str, ...]:
        return programs.in_request(self.url, self.headers)

    def server(self) -> str:
        url = programs.expanded({"": self.url})[""]
        return "" if url == self.url else address.public(url)

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        from ladder.agents.service import Service, Visit

        programs.check_variables(tier, {**self.headers, "": self.url})
        async with AsyncExitStack() as stack:
            receiver, why = await self._listen(stack, tier)
            service = Service(tier, self.reply, receiver, why)
            keeps = bool({"session", "messages"} & _blanks([self.url, self.headers, self.body]))

            def play(task: Task, workspace: Workspace) -> AsyncGenerator[Event, str | None]:
                visit = Visit(service, self._request, keeps, bool(self.model))
                return converse(visit.answer, self._unloaded, self.model, task, workspace)

            yield play

    async def _listen(self, stack: AsyncExitStack, tier: Tier) -> "tuple[Receiver | None, str]":
        """The receiver of its spans, or else why there is none."""
        from ladder.agents.spans.receiver import receiving

        why = "install ladder's `tracing` extra, and have the service export its spans"
        if tracing.installed():
            port = self.otlp_port or _OTLP_PORT
            try:
                return await stack.enter_async_context(receiving(port)), ""
            except OSError:
                why = f"port {port} is taken; set `otlp_port` to a free one, and export spans there"
        if self.otlp_port:
            raise LadderError(f"tier {tier.name} cannot receive spans: {why}")
        return None, why

    def _unloaded(self, task: Task) -> str:
        sent = "instructions" in _blanks(self.body)
        return _IGNORED if task.wording.variant and not sent else ""

    def _request(self, task: Task, session: str) -> tuple[str, Mapping[str, str], Json]:
        values = {
            "prompt": task.prompt,
            "messages": [{"role": each.role, "content": each.text} for each in task.messages],
            "session": session,
            "instructions": task.wording.instructions,
        }
        own = programs.expanded({**self.headers, "": self.url})
        headers = _filled({name: value.strip() for name, value in own.items()}, values)
        return headers.pop(""), headers, _filled(self.body, values)
