"""The two ways to reach a server: a child process, and streamable HTTP."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, TypeAlias

import anyio
import httpx2
from attrs import define
from mcp import types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from ladder.agents import programs
from ladder.agents.mcp.settings import filled
from ladder.core.agent import Workspace
from ladder.core.mcp import Server
from ladder.core.transcript import Unknown
from ladder.workspace import process, sandbox, toolchains

TransportStreams: TypeAlias = tuple[Any, Any]
"""Messages from the server, and messages to it."""
_NO_ANSWERS = (401, 403, 404, 405, 408, 429)


@define
class Wire:
    """One connection, and what it shows of a fault that the SDK's error does not."""

    server: Server
    workspace: Workspace
    child: process.Child | None = None
    status: int = 0
    """Of the latest HTTP response that was not the server's answer to a request."""

    def open(self) -> AbstractAsyncContextManager[TransportStreams]:
        return self._over_http() if self.server.url else self._over_pipes()

    @property
    def complaint(self) -> str:
        if self.status in (401, 403):
            return f"HTTP {self.status}; give its token in `headers`, since ladder does no OAuth"
        if self.status:
            return f"HTTP {self.status}"
        return self.child.complaint if self.child else ""

    @asynccontextmanager
    async def _over_http(self) -> AsyncIterator[TransportStreams]:
        async def note(response: httpx2.Response) -> None:
            # The SDK turns these into errors that look like a tool's own.
            failed = response.status_code in _NO_ANSWERS or response.status_code >= 500
            if failed and response.request.method == "POST":
                self.status = response.status_code

        server = self.server
        headers = {name: filled(value, server).strip() for name, value in server.headers.items()}
        async with (
            httpx2.AsyncClient(
                headers=headers, timeout=None, event_hooks={"response": [note]}
            ) as http,
            streamable_http_client(
                filled(server.url, server), http_client=http, max_sse_event_size=None
            ) as streams,
        ):
            yield streams

    @asynccontextmanager
    async def _over_pipes(self) -> AsyncIterator[TransportStreams]:
        """The SDK's own way to start a child would leave it running if ladder were killed."""
        server, folder = self.server, self.workspace.directory()
        own = {name: filled(value, server, folder) for name, value in server.env.items()}
        env = toolchains.environment() | {"PWD": str(folder)} | own
        if server.plugin:
            env["CLAUDE_PLUGIN_ROOT"] = filled("$CLAUDE_PLUGIN_ROOT", server)
        words = [filled(word, server, folder) for word in server.command]
        argv = [str(programs.in_suite(server.root, word) or word) for word in words]
        if not shutil.which(argv[0], path=env["PATH"]):
            raise Unknown("setup", f"there is no program {words[0]}; install it, or give its path")
        if not sandbox.missing():
            argv = programs.own_view(server.root, self.workspace).wrap(argv, folder)
        async with process.start(argv, folder, env) as self.child, _lines(self.child) as streams:
            yield streams


@asynccontextmanager
async def _lines(child: process.Child) -> AsyncIterator[TransportStreams]:
    heard, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, said = anyio.create_memory_object_stream[SessionMessage]()

    async def listen() -> None:
        with heard, suppress(anyio.BrokenResourceError, Unknown):
            while (line := await child.line()) is not None:
                with suppress(ValueError):  # Many servers print a banner or a log here too.
                    message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                    await heard.send(SessionMessage(message))

    async def speak() -> None:
        async for each in said:
            child.send(each.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n")

    with incoming, outgoing, said:
        tasks = [asyncio.create_task(listen()), asyncio.create_task(speak())]
        try:
            yield incoming, outgoing
        finally:
            child.send("", last=True)
            for task in tasks:
                task.cancel()
