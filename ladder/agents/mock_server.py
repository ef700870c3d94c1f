"""The mock tools, served to coding agents over MCP from inside this process.

One loopback server answers every trial of a tier. A trial's URL ends in a random key, which
selects its tools. The SDK takes most of a second to import, so it waits for a trial that has any.
"""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import Any

from ladder.core.agent import MockTool


class MockServer:
    def __init__(self) -> None:
        self._offers: dict[str, Sequence[MockTool]] = {}
        self._serving: asyncio.Task[None] | None = None
        self._server: Any = None
        self._port = 0

    @contextmanager
    def offer(self, tools: Sequence[MockTool]) -> Iterator[str | None]:
        """The URL at which these tools are served for the length of the block, if there are any."""
        if not tools:
            yield None
            return
        if self._serving is None:
            self._start()
        path = "/" + secrets.token_urlsafe(24)
        self._offers[path] = tools
        try:
            yield f"http://127.0.0.1:{self._port}{path}"
        finally:
            del self._offers[path]

    def _start(self) -> None:
        import uvicorn
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
        from starlette.responses import Response

        manager = StreamableHTTPSessionManager(self._mcp(), json_response=True, stateless=True)

        async def app(scope: Any, receive: Any, send: Any) -> None:
            if scope["path"] not in self._offers:
                await Response(status_code=404)(scope, receive, send)
            elif scope["method"] != "POST":
                await Response(status_code=405)(scope, receive, send)
            else:
                await manager.handle_request(scope, receive, send)

        async def serve() -> None:
            async with manager.run():
                await self._server.serve([listener])

        listener = socket.create_server(("127.0.0.1", 0))
        self._port = listener.getsockname()[1]
        config = uvicorn.Config(
            app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1
        )
        self._server = uvicorn.Server(config)
        self._server.capture_signals = nullcontext  # Ctrl-C is the run's to handle.
        self._serving = asyncio.create_task(serve())

    def _mcp(self) -> Any:
        from mcp import types
        from mcp.server.lowlevel import Server

        async def list_tools(context: Any, _: object) -> types.ListToolsResult:
            tools = [
                types.Tool(name=t.name, description=t.description, input_schema=_schema(t))
                for t in self._offers.get(context.request.url.path, ())
            ]
            return types.ListToolsResult(tools=tools)

        async def call_tool(
            context: Any, call: types.CallToolRequestParams
        ) -> types.CallToolResult:
            returns = {t.name: t.returns for t in self._offers.get(context.request.url.path, ())}
            text = types.TextContent(type="text", text=returns.get(call.name, "no such tool"))
            return types.CallToolResult(content=[text], is_error=call.name not in returns)

        return Server("tools", on_list_tools=list_tools, on_call_tool=call_tool)

    async def close(self) -> None:
        if self._serving:
            self._server.should_exit = True
            await self._serving


def _schema(tool: MockTool) -> dict[str, Any]:
    """MCP refuses a schema that does not say that it is an object."""
    return {"type": "object", **tool.parameters}


@asynccontextmanager
async def serving() -> AsyncIterator[MockServer]:
    server = MockServer()
    try:
        yield server
    finally:
        await server.close()
