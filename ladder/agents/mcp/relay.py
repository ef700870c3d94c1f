"""Mock tools and real servers' tools, served to coding agents over MCP from inside this process.

One loopback server answers every trial of a tier. Each URL ends in a random key, which selects its
tools. So a CLI never learns a real server's command, address or secrets.
"""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import Any

from attrs import Factory, frozen

from ladder.agents.streams import MOCK_SERVER
from ladder.agents.tools import real_tools
from ladder.core.agent import MockTool, Task
from ladder.core.fields import Json
from ladder.core.mcp import LiveServer, Returned
from ladder.core.transcript import Unknown

_CLI_WAITS = 55
"""Seconds. At 60 some CLIs give up on a call, and tell the model that the tool failed."""


@frozen
class _Offer:
    name: str
    tools: Sequence[MockTool]
    call: Callable[[str, Mapping[str, Json]], Awaitable[Returned]]
    instructions: str = ""
    over: asyncio.Event = Factory(asyncio.Event)


def _mocked(tools: Sequence[MockTool]) -> _Offer:
    async def call(name: str, args: Mapping[str, Json]) -> Returned:
        return Returned(next(tool.returns for tool in tools if tool.name == name))

    return _Offer(MOCK_SERVER, tools, call)


def _relayed(live: LiveServer) -> _Offer:
    tools = real_tools(live, prefix="")

    async def call(name: str, args: Mapping[str, Json]) -> Returned:
        own = next(own for own, tool in tools.items() if tool.name == name)
        return await live.call(own, args, _CLI_WAITS)

    return _Offer(live.server.shown, list(tools.values()), call, live.listing.instructions)


class Relay:
    def __init__(self) -> None:
        self._offers: dict[str, _Offer] = {}
        self._serving: asyncio.Task[None] | None = None
        self._server: Any = None
        self._port = 0

    @contextmanager
    def offer(self, task: Task) -> Iterator[dict[str, str]]:
        """The URL of each of the task's servers, by its name, for the length of the block."""
        offers = [*([_mocked(task.tools)] if task.tools else []), *map(_relayed, task.servers)]
        if offers and self._serving is None:
            self._start()
        own = {"/" + secrets.token_urlsafe(24): each for each in offers}
        self._offers |= own
        try:
            yield {each.name: f"http://127.0.0.1:{self._port}{path}" for path, each in own.items()}
        finally:
            for path in own:
                self._offers.pop(path).over.set()

    def _start(self) -> None:
        import uvicorn
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
        from starlette.responses import Response

        async def app(scope: Any, receive: Any, send: Any) -> None:
            if scope["path"] not in self._offers:
                await Response(status_code=404)(scope, receive, send)
            elif scope["method"] != "POST":
                await Response(status_code=405)(scope, receive, send)
            else:
                server = _mcp(self._offers[scope["path"]])
                manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
                async with manager.run():
                    await manager.handle_request(scope, receive, send)

        listener = socket.create_server(("127.0.0.1", 0))
        self._port = listener.getsockname()[1]
        config = uvicorn.Config(
            app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(config)
        self._server.capture_signals = nullcontext  # Ctrl-C is the run's to handle.
        self._serving = asyncio.create_task(self._server.serve([listener]))

    async def close(self) -> None:
        if self._serving:
            self._server.should_exit = True
            await self._serving


def _mcp(offer: _Offer) -> Any:
    from mcp import types
    from mcp.server.lowlevel import Server

    async def list_tools(*_: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=t.name, description=t.description, input_schema=_schema(t))
            for t in offer.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        returned = Returned("no such tool", failed=True)
        if any(tool.name == call.name for tool in offer.tools):
            try:
                returned = await offer.call(call.name, call.arguments or {})
            except Unknown:
                await offer.over.wait()  # The trial is being ended, and the model must not go on.
        text = types.TextContent(type="text", text=returned.text)
        return types.CallToolResult(content=[text, *returned.images], is_error=returned.failed)

    instructions = offer.instructions or None
    return Server(
        offer.name, instructions=instructions, on_list_tools=list_tools, on_call_tool=call_tool
    )


def _schema(tool: MockTool) -> dict[str, Any]:
    """MCP refuses a schema that does not say that it is an object."""
    return {"type": "object", **tool.parameters}


@asynccontextmanager
async def serving() -> AsyncIterator[Relay]:
    relay = Relay()
    try:
        yield relay
    finally:
        await relay.close()
