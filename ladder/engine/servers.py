"""The real MCP servers of a trial: started for it alone, watched, and compared with the record."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.core import layout
from ladder.core.agent import Wording, Workspace
from ladder.core.errors import LadderError, Refused
from ladder.core.mcp import Listing, LiveServer, Server
from ladder.core.suite import Suite
from ladder.core.text import listed
from ladder.core.transcript import Unknown
from ladder.engine.blocking import together, wait_for
from ladder.workspace import disk, git
from ladder.workspace.overlay import Overlay

if TYPE_CHECKING:
    from ladder.agents.mcp.client import Connection


@asynccontextmanager
async def _connected(server: Server, workspace: Workspace) -> AsyncIterator["Connection"]:
    from ladder.agents.mcp.client import connected

    if server.workspace:
        await git.init(workspace)
    with Overlay({}, hidden=workspace.hidden) as empty:
        async with connected(server, workspace if server.workspace else empty) as connection:
            yield connection


async def start(
    stack: AsyncExitStack, servers: Iterable[Server], wording: Wording, workspace: Workspace
) -> tuple[LiveServer, ...]:
    """Those that this wording lists, until the stack closes. Raises `Unknown`."""
    started = []
    for server in (each for each in servers if each.name in wording.listings):
        connection = await stack.enter_async_context(_connected(server, workspace))
        if why := _changed(server, connection.listing):
            raise Unknown("setup", why)
        connection.listing = wording.listings[server.name]
        started.append(connection)
    return tuple(started)


@asynccontextmanager
async def watching(connections: Sequence[LiveServer]) -> AsyncIterator[None]:
    """End the block at a server's first fault, so that no agent is graded on what it made of it."""
    faults: list[Unknown] = []

    def stop(why: Unknown) -> None:
        if not faults:
            scope.reschedule(0)
        faults.append(why)

    try:
        async with asyncio.timeout(None) as scope:
            for each in connections:
                each.on_fault = stop
            yield
    except TimeoutError:
        if not faults:
            raise
    finally:
        for each in connections:
            each.on_fault = faults.append
    if faults:
        raise faults[0]


def listings(servers: Sequence[Server], hidden: tuple[Path, ...]) -> list[Listing]:
    """Start each server, ask for its tools, and end it. No tool is called."""

    async def ask(server: Server) -> Listing:
        fixture = server.root / layout.fixture_folder(server.fixture)
        with Overlay(disk.read_tree(fixture) if server.fixture else {}, hidden=hidden) as workspace:
            async with _connected(server, workspace) as connection:
                return connection.listing

    try:
        return wait_for(together(map(ask, servers))) if servers else []
    except Unknown as why:
        raise LadderError(str(why)) from None


def check_recorded(suite: Suite) -> None:
    """Refuse to go by hashes that no longer say what the servers tell a model."""
    for server, live in zip(suite.servers, listings(suite.servers, suite.hidden), strict=True):
        if why := _changed(server, live):
            raise Refused(why)


def _changed(server: Server, live: Listing) -> str:
    then, now = ({tool.name: tool for tool in each.tools} for each in (server.listing, live))
    parts = [name for name in sorted({*then, *now}) if then.get(name) != now.get(name)]
    parts += ["its instructions"] * (live.instructions != server.listing.instructions)
    what = f"the MCP server {server.name} differs from {layout.listing_path(server.name)}"
    return f"{what} in {listed(parts, 6)}; record that with `ladder freeze`" if parts else ""
