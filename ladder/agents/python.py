"""The `python` agent: the user's function, sync or async, run in this process with no sandbox."""

import asyncio
import contextvars
import inspect
import time
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Coroutine,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import ExitStack, aclosing, asynccontextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from attrs import Factory, astuple, frozen

from ladder.agents import uses
from ladder.agents.reported import ALL_SEEN, LOADED, plain, read_event, unseen
from ladder.agents.spans import setup as tracing
from ladder.agents.spans.merging import with_spans
from ladder.agents.structured import OUTPUT, no_reply, structured
from ladder.agents.tools import FILE_TOOLS, SKILL_TOOL, Toolbox
from ladder.agents.turns import converse
from ladder.core.agent import Agent, Play, Task, Tier, Workspace
from ladder.core.fields import Function, Json
from ladder.core.moves import Call
from ladder.core.transcript import Attachment, Event, Step, Unknown, Unseen
from ladder.models import faults
from ladder.models.endpoint import clock_paused
from ladder.workspace.importer import RunsSuiteCode

if TYPE_CHECKING:
    from ladder.agents.spans.local import Answer

_HOW = "return ladder.Reply(text, steps=[...]) with every step, or with [] for none"
_UNRECORDED = (
    f"the function does not record that. Call the workspace's method for it, or {_HOW}, or "
    f"{tracing.TURN_ON}"
)
_BY_PATH = f"the function used the workspace as a path. Use workspace.read, or {_HOW}"
_IGNORED = (
    "the function never looks at it. Use task.wording or workspace.skill. If it reads a prompt "
    "file of its own, try a change by editing that file"
)
_RECORDABLE = frozenset(tool.name for tool in (*FILE_TOOLS, SKILL_TOOL))
_GRACE_SECONDS = 60
_THREADS: dict[tuple[Path, str], set[object]] = {}
"""By suite and tier, the calls of a sync function that have not returned. They outlive a run."""
_CALLS: "dict[asyncio.Task[object], contextvars.Context]" = {}
"""The calls under way, each with the context that holds its trial's clock."""


class _NotGiven(tuple[Mapping[str, Json], ...]):
    """No steps, as against `steps=[]`, with which a function says that it took none."""


@frozen
class Reply:
    """What the user's function returns to report steps or evidence along with its text."""

    text: str = ""
    steps: Sequence[Mapping[str, Json]] = _NotGiven()
    """All that the workspace did not record, as in `compliant:`: `{"read": "README.md"}`."""
    evidence: Mapping[str, Json] = Factory(dict)
    usage: Mapping[str, float] = Factory(dict)
    """`calls`, `input_tokens`, `cached_tokens`, `output_tokens`, and `cost` if it is known."""
    model: str | None = None


class AgentWorkspace:
    """The `workspace` that the user's function is given. Tool calls on it are recorded as steps.

    It also works as a path, as in `workspace / "notes.md"`. Checks see the files that are changed
    that way, but not the files that are read.
    """

    def __init__(
        self, toolbox: Toolbox, record: Callable[[Event], None], opened: Callable[[], None]
    ) -> None:
        self._toolbox = toolbox
        self._record = record
        self._opened = opened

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
        self._opened()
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

    own_program: ClassVar[bool] = True

    def sources(self) -> tuple[str, ...]:
        return (self.function,)

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        function = self.load(self.function)
        used = uses.of_function(function, self.function, tier.source)
        places = _Places(tier, _THREADS.setdefault((root, tier.name), set()))
        collector, taken = None, _arguments(function)
        if libraries := tracing.libraries(tier.source):
            from ladder.agents.spans import local

            collector = local.collector(libraries)

        async def answer(task: Task, workspace: Workspace) -> AsyncGenerator[Event, None]:
            holding = await places.holding_one(function)

            def call(task: Task, given: AgentWorkspace) -> Coroutine[Any, Any, object]:
                return self.call(holding, *taken(task, given))

            with collector.watching() if collector else nullcontext() as spans:
                events = _call(call, used, task, workspace, spans)
                if spans:
                    events = with_spans(events, spans, task, workspace, bool(self.model))
                async with aclosing(events):
                    async for event in events:
                        yield event

        yield partial(converse, answer, partial(_unloaded, used), self.model)


def _arguments(function: Callable[..., Any]) -> Callable[[Task, AgentWorkspace], Sequence[object]]:
    """A function may leave the workspace out, and may take the prompt as a `str`."""
    with suppress(TypeError, ValueError):
        signature = inspect.signature(function)
        signature.bind(None)
        first, *others = signature.parameters.values()
        if first.annotation in (str, "str"):
            return lambda task, _: [task.prompt]
        if not others and first.kind is not first.VAR_POSITIONAL:
            return lambda task, _: [task]
    return lambda task, workspace: [task, workspace]


@frozen
class _Places:
    """A thread cannot be stopped, so a call that outlasts its trial keeps its place."""

    tier: Tier
    taken: set[object]

    async def holding_one(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Wait for a place. The function that comes back gives it up, and must be called once."""
        if inspect.iscoroutinefunction(function):
            return function
        if len(self.taken) >= self.tier.concurrency:
            with clock_paused():
                await self._wait()
        self.taken.add(place := object())

        def call(*args: object) -> Any:
            try:
                return function(*args)
            finally:
                self.taken.discard(place)

        return call

    async def _wait(self) -> None:
        holders, since = set(self.taken), time.monotonic()
        while len(self.taken) >= self.tier.concurrency:
            if holders != self.taken:
                holders, since = set(self.taken), time.monotonic()
            elif time.monotonic() - since > self.tier.timeout + _GRACE_SECONDS:
                raise Unknown(
                    "setup",
                    "calls of the function that timed out have not returned, and fill the tier's "
                    "concurrency; give what it waits for a time-out, or make it async",
                )
            await asyncio.sleep(0.02)


def _unloaded(used: uses.Uses, task: Task) -> str:
    """Why a variant is in doubt until the function is seen to look at it, if it is."""
    looks = used.wording or (SKILL_TOOL.name in used.tools and _has_skills_to_test(task))
    return _IGNORED if task.wording.variant and not looks else ""


def _has_skills_to_test(task: Task) -> bool:
    """Asking for a skill shows nothing of a wording that has only instructions."""
    return bool(task.wording.skills or not task.wording.instructions)


class _WatchedTask(Task):
    """Notices a look at the wording that the function's text does not show, as by `getattr`."""

    def __getattribute__(self, name: str) -> Any:
        if name == "wording":
            vars(self).pop("on_look", bool)()
        return super().__getattribute__(name)

    def __repr__(self) -> str:
        """Leaves the wording out, or a function that only logs its task would seem to use it."""
        return f"Task(messages={self.messages!r}, ...)"


def _watched(task: Task, on_look: Callable[[], None]) -> Task:
    watched = _WatchedTask(*astuple(task, recurse=False))
    vars(watched)["on_look"] = on_look
    return watched


def _unseen(tools: set[str], task: Task, by_path: bool) -> Unseen:
    recorded = tools | _RECORDABLE if uses.ANY_TOOL in tools else tools
    # There is no shell behind the workspace, so a command that really ran was run another way.
    missed = {"run_command", "read_file"} if by_path else {"run_command"}
    return unseen(recorded - missed, task, _BY_PATH if by_path else _UNRECORDED)


async def _call(
    call: Callable[..., Coroutine[Any, Any, object]],
    used: uses.Uses,
    task: Task,
    workspace: Workspace,
    spans: "Answer | None",
) -> AsyncGenerator[Event, None]:
    """Yield each step as it happens, so that a crash or a time-out keeps the earlier ones."""
    toolbox, loop = Toolbox(task, workspace), asyncio.get_running_loop()
    queue: asyncio.Queue[Event | None] = asyncio.Queue()
    tools, by_path = set(used.tools), False

    def record(event: Event) -> None:
        if work.cancelled():
            # A thread cannot be stopped, but this ends a function that still uses its workspace.
            raise Unknown("stopped", "the trial is over")
        if isinstance(event, Step):
            tools.add(event.tool)
            if event.tool == SKILL_TOOL.name and _has_skills_to_test(task):
                loop.call_soon_threadsafe(queue.put_nowait, LOADED)
            if spans and spans.begun:
                spans.held.append((time.time_ns(), event))  # Its place is among the spans' steps.
                return
        loop.call_soon_threadsafe(queue.put_nowait, event)

    def opened() -> None:
        nonlocal by_path
        by_path = True
        if not workspace.root and not work.done():
            _copy_off_the_clock(workspace, work)

    given = _watched(task, partial(record, LOADED)) if _unloaded(used, task) else task
    with spans.inside() if spans else nullcontext():
        work = asyncio.create_task(call(given, AgentWorkspace(toolbox, record, opened)))
    _CALLS[work] = contextvars.copy_context()
    work.add_done_callback(_CALLS.pop)
    work.add_done_callback(lambda _: queue.put_nowait(None))
    try:
        while (event := await queue.get()) is not None:
            if isinstance(event, Step):
                yield _unseen(set(tools), task, by_path)
            yield event
    finally:
        if not work.cancel() and not work.cancelled():
            work.exception()  # Or asyncio logs it as never retrieved when a trial is stopped.
    if work.cancelled():
        raise Unknown("crash", "the function was cancelled")
    yield _unseen(tools, task, by_path)
    if (error := work.exception()) and (fault := faults.from_exception(error)):
        raise fault
    for event in _events_of(work.result(), toolbox):
        yield event


def _copy_off_the_clock(workspace: Workspace, work: "asyncio.Task[object]") -> None:
    loop, paused = work.get_loop(), ExitStack()

    def pause(*calls: "asyncio.Task[object]") -> None:
        for each in calls:
            if each.get_loop() is loop and not each.done() and not each.cancelling():
                _CALLS[each].run(paused.enter_context, clock_paused())

    def resume() -> None:
        with suppress(RuntimeError):  # The trial was stopped meanwhile.
            paused.close()

    running = None
    with suppress(RuntimeError):
        running = asyncio.get_running_loop()
    if running is loop:
        # An async function cannot wait for a property, so its copy holds up the other calls too.
        with paused:
            pause(*_CALLS)
            workspace.directory()
        return
    # Never wait for the loop here: it may be waiting for this thread.
    loop.call_soon_threadsafe(pause, work)
    try:
        workspace.directory()
    finally:
        loop.call_soon_threadsafe(resume)


def _events_of(reply: object, toolbox: Toolbox) -> Iterator[Event]:
    if reply is None or isinstance(reply, str):
        reply = Reply(reply or "")
    elif isinstance(reply, dict) and set(reply) <= {"text", "steps", "evidence"}:
        reply = Reply(**reply)
    elif not isinstance(reply, Reply | int | float):
        text, value = structured(reply)
        reply = Reply(text, evidence={OUTPUT: value})
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        raise no_reply(reply)
    for key, value in {"model": reply.model, "usage": dict(reply.usage)}.items():
        yield from read_event({key: value}, toolbox) if value else ()
    if not isinstance(reply.steps, _NotGiven):
        yield ALL_SEEN
    for written in (*reply.steps, {"evidence": dict(reply.evidence)}):
        yield from read_event(written, toolbox)
    if reply.text.strip():
        yield Step("say", reply.text)
