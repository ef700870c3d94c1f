"""The `python` agent: the user's function, sync or async, run in this process with no sandbox."""

import asyncio
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Coroutine,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any

from attrs import Factory, frozen

from ladder.agents.reported import plain, read_event
from ladder.agents.tools import Toolbox
from ladder.agents.turns import converse
from ladder.core.agent import Agent, Play, Task, Tier, Workspace
from ladder.core.fields import Function, Json
from ladder.core.moves import Call
from ladder.core.text import shorten
from ladder.core.transcript import Attachment, Event, Step, Unknown
from ladder.models import faults
from ladder.workspace.importer import RunsSuiteCode


@frozen
class Reply:
    """What the user's function returns to report steps or evidence along with its text."""

    text: str = ""
    steps: Sequence[Mapping[str, Json]] = ()
    """Written as in `compliant:`, such as `{"read": "README.md"}`."""
    evidence: Mapping[str, Json] = Factory(dict)


class AgentWorkspace:
    """The `workspace` that the user's function is given. Tool calls on it are recorded as steps.

    It also works as a path, as in `workspace / "notes.md"`. Checks see the files that are changed
    that way, but not the files that are read.
    """

    def __init__(self, toolbox: Toolbox, record: Callable[[Event], None]) -> None:
        self._toolbox = toolbox
        self._record = record

    def tool(self, name: str, /, **args: object) -> str:
        """Call a file tool or a mock tool. A call that fails raises OSError."""
        step = self._toolbox.call(Call(name, plain(args)))
        self._record(step)
        if step.result != "ok":
            raise (PermissionError if step.result == "denied" else OSError)(step.text)
        return step.text

    def read(self, path: str) -> str:
        return self.tool("read_file", path=path)

    def write(self, path: str, content: str) -> None:
        self.tool("write_file", path=path, content=content)

    def skill(self, name: str) -> str:
        return self.tool("use_skill", name=name)

    def attach(self, name: str, value: object) -> None:
        self._record(Attachment(name, plain(value)))

    def paths(self) -> list[str]:
        return sorted(self._toolbox.workspace.paths())

    @property
    def path(self) -> Path:
        return self._toolbox.workspace.directory()

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    def __truediv__(self, name: str) -> Path:
        return self.path / name


Desk = AgentWorkspace
"""The name that ladder 0.1 exported."""


@frozen
class PythonAgent(Agent, RunsSuiteCode):
    function: Function
    model: str | None = None
    """A label for the model that the function calls. Changing it makes earlier results stale."""

    def sources(self) -> tuple[str, ...]:
        return (self.function,)

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        yield partial(converse, partial(_call, partial(self.call, self.load(self.function))))


async def _call(
    call: Callable[..., Coroutine[Any, Any, object]], task: Task, workspace: Workspace
) -> AsyncGenerator[Event, None]:
    """Yield each step as it happens, so that a crash or a time-out keeps the earlier ones."""
    toolbox, loop = Toolbox(task, workspace), asyncio.get_running_loop()
    queue: asyncio.Queue[Event | None] = asyncio.Queue()

    def record(event: Event) -> None:
        if work.cancelled():
            # A thread cannot be stopped, but this ends a function that still uses its workspace.
            raise Unknown("stopped", "the trial is over")
        loop.call_soon_threadsafe(queue.put_nowait, event)

    work = asyncio.create_task(call(task, AgentWorkspace(toolbox, record)))
    work.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while (event := await queue.get()) is not None:
            yield event
    finally:
        if not work.cancel() and not work.cancelled():
            work.exception()  # Or asyncio logs it as never retrieved when a trial is stopped.
    if work.cancelled():
        raise Unknown("crash", "the function was cancelled")
    if (error := work.exception()) and (fault := faults.from_exception(error)):
        raise fault
    for event in _events_of(work.result(), toolbox):
        yield event


def _events_of(reply: object, toolbox: Toolbox) -> Iterator[Event]:
    if reply is None or isinstance(reply, str):
        reply = Reply(reply or "")
    elif isinstance(reply, dict) and set(reply) <= {"text", "steps", "evidence"}:
        reply = Reply(**reply)
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        wanted = "text, a ladder.Reply, or a dict with the keys text, steps and evidence"
        raise Unknown("crash", f"the function must return {wanted}, not {shorten(repr(reply), 80)}")
    for written in (*reply.steps, {"evidence": dict(reply.evidence)}):
        yield from read_event(written, toolbox)
    if reply.text.strip():
        yield Step("say", reply.text)
