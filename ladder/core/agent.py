"""The agent extension point, and what an agent is given."""

import re
import uuid
from collections.abc import AsyncGenerator, Callable, Collection, Mapping
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal, Protocol, Self, TypeAlias

from attrs import Factory, field, frozen

from ladder.core.fields import INERT, Json
from ladder.core.files import Changes, Tree, digest
from ladder.core.mcp import Listing, LiveServer
from ladder.core.transcript import Event, Step


class Workspace(Protocol):
    """A snapshot plus changes. Paths that lead outside it raise PermissionError."""

    base: Tree
    hidden: tuple[Path, ...]
    """Folders that a process started for this workspace must not be able to read."""

    @property
    def root(self) -> str:
        """The workspace's absolute path. Empty while it is not on disk."""

    def paths(self) -> Collection[str]: ...
    def resolve(self, path: str) -> str: ...
    def read(self, path: str) -> bytes: ...
    def write(self, path: str, data: bytes) -> None: ...
    def deliver(self, files: Tree) -> None: ...
    def directory(self) -> Path: ...
    def changes(self) -> Changes: ...
    def diff(self) -> str: ...
    def fork(self) -> Self: ...
    def close(self) -> None: ...


@frozen
class Message:
    role: Literal["user", "assistant"]
    text: str
    calls: tuple[Step, ...] = field(default=(), metadata=INERT, hash=False)
    """The tool calls that the agent made before it said this."""


@frozen
class MockTool:
    name: str
    description: str = ""
    parameters: Mapping[str, Json] = Factory(lambda: {"type": "object", "properties": {}})
    returns: str = ""


@frozen
class Skill:
    name: str
    description: str
    body: str
    files: Tree
    """Its folder, SKILL.md included."""
    plugin: str | None = None
    when_to_use: str = ""
    manual: bool = False
    """It has `disable-model-invocation`: only a user can invoke it."""


def invokes(prompt: str, skill: str) -> bool:
    """Whether a user's words invoke a skill by name: `/NAME` to start a line, or `$NAME`."""
    return bool(re.search(rf"(?m)(^\s*/|\$)([\w.-]+:)?{re.escape(skill)}(?![\w/-])", prompt))


@frozen
class Wording:
    files: Tree = Factory(dict)
    """All that is hashed: instructions.md, skills/, plugins/, mcp/ and files/ (never delivered)."""
    instructions: str = ""
    skills: tuple[Skill, ...] = ()
    """Includes the skills inside plugins."""
    plugins: Mapping[str, Tree] = Factory(dict)
    variant: bool = field(default=False, eq=False)
    """It is tried in place of the wording that ships, so an agent must be seen to use it."""
    broken: Mapping[str, str] = field(factory=dict, eq=False)
    """By its folder's name, what is wrong with each skill that could not be read."""
    imports: tuple[tuple[str, str], ...] = field(default=(), eq=False)
    """The name and text of each file that the instructions import. They end in these texts."""
    listings: Mapping[str, Listing] = Factory(dict)
    """What each real MCP server tells a model, by the server's name."""

    @cached_property
    def digest(self) -> str:
        return digest(self.files)


@frozen
class Task:
    """What an agent is asked to do. It never holds the scenario's id, side or checks."""

    messages: tuple[Message, ...]
    wording: Wording = Wording()
    tools: tuple[MockTool, ...] = ()
    max_turns: int = 20
    bare: bool = False
    """A question for the model alone, as from a judge: offer no tools at all."""
    within: int | None = None
    """The turn after which ladder ends the trial, without waiting for an ending."""
    servers: tuple[LiveServer, ...] = ()
    """Real MCP servers, for an agent that `offers_servers`."""
    session: str = field(factory=lambda: str(uuid.uuid4()), eq=False)
    """The same for each message of a trial, and for no other trial."""

    @property
    def prompt(self) -> str:
        return self.messages[-1].text


Play: TypeAlias = Callable[[Task, Workspace], AsyncGenerator[Event, str | None]]
"""Yields events, then an `Ending`. Closing the stream stops the agent.

In a conversation, the `yield` of an ending returns the user's next message, and the agent goes on
to another ending. Raising `Unknown` ends the trial with that cause; anything else is a crash.
"""


class Extension:
    """What agents and checks share: they are attrs records whose fields are their settings.

    Results go stale when the registered name, a setting, the revision or the scaffold changes.
    """

    revision: ClassVar[int] = 1
    """Raise it when a change to the code could change a result."""
    format_1: ClassVar[tuple[str, Mapping[str, Json]] | None] = None
    """To keep the results of ladder 0.1: the class's name and its fields' defaults at that time."""

    def sources(self) -> tuple[str, ...]:
        """The user's code that this runs: `module:function`, or paths from the suite's root."""
        return ()

    def scaffold(self) -> Json:
        """The fixed prompts and options that this agent or check gives a model, as plain data."""
        return ""


class Agent(Extension):
    """A kind of agent, registered in the `ladder.agents` entry-point group."""

    concurrency: ClassVar[int] = 8
    own_tools: ClassVar[bool] = True
    """Whether the agent may have tools that the suite does not declare."""
    chats_when_empty: ClassVar[bool] = False
    """Whether the agent has no tools at all in a task with no file, skill or mock tool."""
    loads_skills_on_use: ClassVar[bool] = False
    """Whether a skill's body and files can affect a trial only through a step that shows it."""
    offers_servers: ClassVar[bool] = False
    """Whether the agent gives its model the tools of `Task.servers`."""
    own_program: ClassVar[bool] = False
    """Whether the agent is the user's own code, which may depend on any file around the suite."""

    def open(self, tier: "Tier", root: Path) -> AbstractAsyncContextManager[Play]:
        """Get ready, once for a tier. A set-up fault raises `LadderError`."""
        raise NotImplementedError

    def secrets(self) -> tuple[str, ...]:
        """Values, such as its key, that must never be stored or printed."""
        return ()

    def account(self) -> str:
        """Which login pays, as in "the key in OPENAI_API_KEY", with no secret or user's name."""
        return ""

    def listing(self, wording: Wording) -> Json:
        """How it shows this wording to a model, where the wording's own hash does not say."""
        return ""

    def no_shell(self) -> str:
        """Why the agent cannot run commands, with the remedy. Empty if it can."""
        return ""

    def shell_withheld(self) -> bool:
        """Whether it runs here without a shell that its settings ask for."""
        return False

    def server(self) -> str:
        """Where this machine's variables send it, with no credential. Empty for its provider."""
        return ""

    def server_named(self) -> bool:
        """Whether a variable here gives it an address, even its provider's own."""
        return bool(self.server())


@frozen
class Tier:
    name: str = field(metadata=INERT)
    agent: Agent
    max_turns: int = 20
    concurrency: int = field(default=8, metadata=INERT)
    timeout: float = field(default=300, metadata=INERT)
    retries: int = field(default=5, metadata=INERT)
    reps: Mapping[int, int] = field(factory=dict, metadata=INERT)
    """Reps by level, for the levels on which this tier runs more than the level asks."""
    source: Tree = field(factory=dict, metadata=INERT)
    """The user's code behind the agent. It counts as wording."""
    around: str = field(default="", metadata=INERT)
    """A hash of the other files that such an agent may depend on. They count as wording too."""
    home: Path | None = field(default=None, metadata=INERT)
    """The suite's folder in a copy of another revision, if such an agent is run from there."""
