"""One trial's connection to a real server. A fault of the server is never a tool's result."""

import asyncio
import json
import logging
import math
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from mcp import Client, ConnectionClosedError, MCPError, types

from ladder.agents.mcp import settings
from ladder.agents.mcp.transports import Wire
from ladder.core.agent import Workspace
from ladder.core.fields import Json
from ladder.core.mcp import Listing, RealTool, Returned, Server
from ladder.core.secrets import Secrets
from ladder.core.transcript import Cause, Unknown

T = TypeVar("T")

_NOT_THE_TOOLS = (
    *(types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT),
    *(types.PARSE_ERROR, types.INVALID_REQUEST),
)
"""The codes of errors that say nothing of a tool or of its arguments."""
_CLOSING_SECONDS = 5

# Or Python prints the SDK's tracebacks, which may quote an address with its key.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Connection:
    """The SDK's client lives in a task of its own, since a fault cancels the task that holds it."""

    def __init__(self, server: Server, workspace: Workspace) -> None:
        self.server = server
        self.listing = Listing()
        self.unanswered = 0
        self.on_fault: Callable[[Unknown], None] = lambda _: None
        self._tools: set[str] = set()
        self._wire = Wire(server, workspace)
        self._secrets = Secrets((), settings.secrets(server))
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._closing = asyncio.Event()
        self._holder = asyncio.create_task(self._hold())

    async def _hold(self) -> None:
        async with Client(self._wire.open(), cache=None, validate_tool_results=False) as client:
            self._client.set_result(client)
            await self._closing.wait()

    async def start(self) -> None:
        try:
            listing = await self._awaited(self._list(), self.server.timeout)
        except Exception as error:
            raise self._fault("setup", "did not start", error) from None
        self._tools = {tool.name for tool in listing.tools}
        self.listing = self._secrets.scrub(listing)

    async def _list(self) -> Listing:
        client = await asyncio.shield(self._client)
        tools: dict[str, RealTool] = {}
        cursors: list[str | None] = [None]
        self._wire.status = 0  # An older server refuses the newer greeting, which is tried first.
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursors[-1])
            tools |= {
                t.name: RealTool(t.name, t.description or "", t.input_schema) for t in page.tools
            }
            if not page.next_cursor or page.next_cursor in cursors:
                break
            cursors.append(page.next_cursor)
        in_order = tuple(tools[name] for name in sorted(tools))
        return _anywhere(Listing(client.instructions or "", in_order), self._wire.workspace.root)

    async def call(self, tool: str, args: Mapping[str, Json], most: float = math.inf) -> Returned:
        self.unanswered += 1
        try:
            returned = await self._call(tool, args, min(most, self.server.timeout))
        except Unknown as why:
            self.on_fault(why)
            raise
        self.unanswered -= 1
        return self._secrets.scrub(returned)

    async def _call(self, tool: str, args: Mapping[str, Json], seconds: float) -> Returned:
        if tool not in self._tools:
            why = f"this wording offers {tool}, which the MCP server {self.server.name} now lacks"
            raise Unknown("missing_evidence", why)
        try:
            work = self._client.result().call_tool(tool, dict(args))
            return _returned(await self._awaited(work, seconds))
        except Exception as error:
            answered = not self._wire.status
            if answered and isinstance(error, MCPError) and error.code not in _NOT_THE_TOOLS:
                return Returned(error.error.message, failed=True)
            cause: Cause = "setup" if self._wire.status in (401, 403) else "transport"
            raise self._fault(cause, f"failed in a call to {tool}", error) from None

    async def _awaited(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        task = asyncio.create_task(work)
        try:
            either = (task, self._holder)
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if self._holder.done():
                self._holder.result()
            if task.done():
                return task.result()
            raise TimeoutError(f"no answer in {seconds:g} s (see its `timeout`)")
        finally:
            if not task.cancel() and not task.cancelled():
                task.exception()

    def _fault(self, cause: Cause, what: str, error: BaseException) -> Unknown:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        said = "it went away" if isinstance(error, ConnectionClosedError) else str(error)
        parts = (f"the MCP server {self.server.name} {what}", said or type(error).__name__)
        complaint = self._secrets.scrub(self._wire.complaint)[-300:]
        text = ": ".join(filter(None, (*parts, complaint)))
        return Unknown(cause, self._secrets.scrub(text))

    async def close(self) -> None:
        self._closing.set()
        try:
            if self._client.done():
                await asyncio.wait([self._holder], timeout=_CLOSING_SECONDS)
        finally:
            self._holder.cancel()
            await asyncio.gather(self._holder, return_exceptions=True)


@asynccontextmanager
async def connected(server: Server, workspace: Workspace) -> AsyncIterator[Connection]:
    """Raises `Unknown` if it does not start. However the block is left, its process is gone."""
    connection = Connection(server, workspace)
    try:
        await connection.start()
        yield connection
    finally:
        await connection.close()


def _anywhere(listing: Listing, folder: str) -> Listing:
    """Some servers quote their folder, which is another for each trial."""

    def moved(value: Json) -> Json:
        return json.loads(json.dumps(value).replace(json.dumps(folder)[1:-1], "."))

    tools = (RealTool(t.name, moved(t.description), moved(t.parameters)) for t in listing.tools)
    return Listing(moved(listing.instructions), tuple(tools)) if folder else listing


def _returned(result: types.CallToolResult) -> Returned:
    texts = [_as_text(block) for block in result.content]
    if not texts and result.structured_content is not None:
        texts = [json.dumps(result.structured_content, ensure_ascii=False)]
    images = tuple(block for block in result.content if isinstance(block, types.ImageContent))
    return Returned("\n".join(texts), bool(result.is_error), images)


def _as_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.EmbeddedResource():
            return f"[a binary file: {block.resource.uri}]"
        case types.ResourceLink():
            return f"[a link to {block.name}: {block.uri}]"
    return f"[{block.mime_type}]"
