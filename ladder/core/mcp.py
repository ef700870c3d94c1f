"""Real MCP servers: how one is reached, what it tells a model, and what its tools are called."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Protocol

from attrs import Factory, field, frozen

from ladder.core.fields import INERT, Json
from ladder.core.files import digest
from ladder.core.transcript import Unknown

LONGEST_NAME = 64
"""Of a tool, with its server's name. OpenAI refuses a longer one."""


@frozen
class RealTool:
    name: str
    description: str = ""
    parameters: Mapping[str, Json] = Factory(dict)


@frozen
class Listing:
    """All that a server tells a model before any call. It is wording."""

    instructions: str = ""
    tools: tuple[RealTool, ...] = ()


@frozen
class Server:
    """An `[mcp.NAME]` table. Each `$NAME` in it is as it was written."""

    name: str
    shown: str
    """Its name to a model, which for a plugin's server is Claude Code's."""
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = Factory(dict)
    url: str = ""
    headers: Mapping[str, str] = Factory(dict)
    plugin: str = ""
    """The plugin's folder, from the suite's root."""
    workspace: bool = False
    """It starts in the trial's workspace, and so may read any file there."""
    fixture: str = field(default="", metadata=INERT)
    timeout: float = field(default=50, metadata=INERT)
    root: Path = field(default=Path(), metadata=INERT)
    listing: Listing = field(default=Listing(), metadata=INERT, repr=False)
    """As last recorded. A variant of the wording may show a model another."""

    def offered(self, tool: str) -> str:
        """A tool's name as every provider accepts it."""
        safe, room = re.sub(r"[^A-Za-z0-9_-]", "_", tool), LONGEST_NAME - len(self.prefix)
        return safe if len(safe) <= room else f"{safe[: room - 7]}_{digest(tool)[:6]}"

    @property
    def prefix(self) -> str:
        return f"mcp__{self.shown}__"

    def full_name(self, tool: str) -> str:
        return self.prefix + self.offered(tool)

    @cached_property
    def spellings(self) -> Mapping[str, RealTool]:
        """Each tool, by every name that a user, a CLI or a log may give it."""
        return {
            plain(prefix + name): tool
            for tool in self.listing.tools
            for prefix in ("", self.prefix, f"mcp__{self.name}__")
            for name in (tool.name, self.offered(tool.name))
        }


def plain(name: str) -> str:
    """Codex writes _ for each other sign in a name, so names are compared that way."""
    return re.sub(r"[^A-Za-z0-9]", "_", name)


def named(name: str, servers: Iterable[Server]) -> list[tuple[Server, RealTool]]:
    """The tools that this name could mean."""
    return [(each, tool) for each in servers if (tool := each.spellings.get(plain(name)))]


@frozen
class Returned:
    text: str
    failed: bool = False
    images: tuple[Json, ...] = ()
    """MCP's blocks, for an agent that can show them. The text has a line in place of each."""


class LiveServer(Protocol):
    """A server that is running for one trial."""

    unanswered: int
    """How many calls were begun and have had no answer."""
    on_fault: Callable[[Unknown], None]

    @property
    def server(self) -> Server: ...

    @property
    def listing(self) -> Listing:
        """What the model is to be shown."""

    async def call(self, tool: str, args: Mapping[str, Json], most: float = ...) -> Returned:
        """By the server's own name for the tool, within `most` seconds.

        Raises `Unknown` for a fault of the server, which also ends the trial.
        """
