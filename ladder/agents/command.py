"""The `command` agent: any program, run once for each message from the user.

The program is the user's own, so it keeps the network, their variables and their files. With a
sandbox, it cannot read the pairs, the results, or the git history that holds them.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from attrs import Factory, asdict, field, frozen

from ladder.agents import programs, uses
from ladder.agents.reported import ALL_SEEN, read_event, unseen
from ladder.agents.spans import setup as tracing
from ladder.agents.spans.merging import with_spans
from ladder.agents.streams import parse_row
from ladder.agents.tools import Toolbox
from ladder.agents.turns import converse
from ladder.core import limits
from ladder.core.agent import Agent, Message, Play, Task, Tier, Workspace
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import INERT, Json
from ladder.core.moves import FORMS
from ladder.core.text import shorten
from ladder.core.transcript import Ending, Event, Step, Unknown
from ladder.models.endpoint import clock_paused
from ladder.workspace import code, git, process, sandbox

if TYPE_CHECKING:
    from ladder.agents.spans.receiver import Receiver

_PATH = re.compile(r"(?![-/~])[^:\n]{1,200}")
"""Not an option, an inline script, or a name such as llama3:8b that reads as module:function."""
_EVENT_KEYS = {*FORMS, "usage", "model", "ending"}
_BESIDE = {"result", "output", "detail"}
_UNREPORTED = (
    'the command printed no step. Print each, as in {"read": PATH}, and the reply as '
    f'{{"say": TEXT}}, or {tracing.TURN_ON}'
)
_IGNORED = (
    "nothing shows that the command takes `instructions` or `skills` from its input. "
    'Have it use them, and print {"wording": "loaded"}'
)


@frozen
class CommandAgent(Agent):
    command: str | tuple[str, ...]
    """A string is split as a shell would split it, but no shell runs it."""
    env: Mapping[str, str] = Factory(dict)
    public_env: tuple[str, ...] = field(default=(), kw_only=True, metadata=INERT)
    """The names in `env` whose values are no secret."""
    model: str | None = None
    """A label for what the program calls. Changing it makes its levels stale."""

    own_program: ClassVar[bool] = True

    def __attrs_post_init__(self) -> None:
        programs.check_public(self.env, self.public_env)
        try:
            words = self._words()
        except ValueError as error:
            raise Invalid(f"cannot be split into words: {error}", at=["command"]) from None
        if not words:
            raise Invalid("names no program", at=["command"])
        if isinstance(self.command, str) and {"|", "&&", "||", ">", "<", ";"} & set(words):
            raise Invalid('no shell runs it; write ["sh", "-c", "..."] for one', at=["command"])

    def _words(self) -> list[str]:
        return shlex.split(self.command) if isinstance(self.command, str) else list(self.command)

    def sources(self) -> tuple[str, ...]:
        return tuple(os.path.normpath(word) for word in self._words() if _PATH.fullmatch(word))

    def secrets(self) -> tuple[str, ...]:
        return programs.secrets(self.env, self.public_env)

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        programs.check_variables(tier, self.env)
        env = {**os.environ, **programs.expanded(self.env)}
        name, *args = self._words()
        program = None if "/" in name else shutil.which(name, path=env.get("PATH"))
        if not (found := program or programs.in_suite(root, name)):
            raise LadderError(f"tier {tier.name} cannot find {name} on PATH or in {root}")
        if not os.access(found, os.X_OK):
            raise LadderError(f"tier {tier.name} cannot run {found}; chmod +x it")
        argv = [str(Path(found).absolute()), *(str(programs.in_suite(root, a) or a) for a in args)]
        files = list(tier.source.values())
        for option, module in pairwise(args):
            files += code.of_main(root, module).values() if option == "-m" else ()
        used = uses.of_program([*args, *(file.text for file in files if not file.binary)])
        answer = partial(_answer, argv, root, used)
        async with AsyncExitStack() as stack:
            play = partial(answer, env)
            if tracing.installed():
                from ladder.agents.spans.receiver import receiving

                receiver = await stack.enter_async_context(receiving())
                play = partial(self._traced, answer, env, receiver)
            yield partial(converse, play, partial(_unloaded, used), self.model)

    async def _traced(
        self,
        answer: Callable[[Mapping[str, str], Task, Workspace], AsyncGenerator[Event, None]],
        env: Mapping[str, str],
        receiver: "Receiver",
        task: Task,
        workspace: Workspace,
    ) -> AsyncGenerator[Event, None]:
        with receiver.for_command() as inbox:
            own = tracing.variables(inbox.address) | programs.past_proxy(env)
            events = answer({**env, **own, **programs.expanded(self.env)}, task, workspace)
            events = with_spans(events, inbox, task, workspace, bool(self.model))
            async with aclosing(events):
                async for event in events:
                    yield event


def _unloaded(used: uses.Uses, task: Task) -> str:
    """ladder cannot see what a program does with its input, so only a variant needs evidence."""
    return _IGNORED if task.wording.variant and not used.wording else ""


def _message_json(message: Message) -> Json:
    calls = [
        {"name": s.tool, "args": s.args, "result": s.result, "output": s.text}
        for s in message.calls
    ]
    return {"role": message.role, "text": message.text} | ({"calls": calls} if calls else {})


def _task_json(task: Task, workspace: Workspace) -> Json:
    skills = task.wording.skills
    return {
        "prompt": task.prompt,
        "session": task.session,
        "messages": list(map(_message_json, task.messages)),
        "instructions": task.wording.instructions,
        "skills": [{"name": s.name, "description": s.description, "body": s.body} for s in skills],
        "tools": [asdict(tool) for tool in task.tools],
        "workspace": str(workspace.directory()),
        "max_turns": task.max_turns,
    }


async def _answer(
    argv: Sequence[str],
    root: Path,
    used: uses.Uses,
    env: Mapping[str, str],
    task: Task,
    workspace: Workspace,
) -> AsyncGenerator[Event, None]:
    yield unseen(used.tools, task, _UNREPORTED)
    with clock_paused():
        await git.init(workspace)
    folder, explained = workspace.directory(), False
    if not sandbox.missing():
        argv = programs.own_view(root, workspace).wrap(argv, folder)
    async with process.start(argv, folder, {**env, "PWD": str(folder)}) as child:
        child.send(json.dumps(_task_json(task, workspace)) + "\n", last=True)
        async with aclosing(_events(child, Toolbox(task, workspace))) as events:
            async for event in events:
                explained = event.kind != "done" if isinstance(event, Ending) else explained
                yield event
        if await child.status() and not explained:
            yield await programs.died("the command", child)


def _is_event(line: str) -> bool:
    """An event has one known key. That tells it from a reply like {"model": "T", "year": 1908}."""
    row = parse_row(line) or {}
    keys = set(row) - _BESIDE
    known = (len(keys) == 1 and keys <= _EVENT_KEYS) or row == {"wording": "loaded"}
    return line.startswith("{") and known


async def _events(child: process.Child, toolbox: Toolbox) -> AsyncGenerator[Event, None]:
    """Yield each event at once, so a crash does not lose it. The other lines become the reply."""
    text: list[str] = []
    size, reported, spoke = 0, False, False
    while (line := await child.line()) is not None:
        if (size := size + len(line)) > limits.TRANSCRIPT_CHARS:
            raise Unknown("too_large", f"the command printed over {size:,} characters")
        if not _is_event(line):
            text.append(line)
            continue
        try:
            events = list(read_event(json.loads(line), toolbox))
        except (ValueError, TypeError) as error:
            shown = shorten(line.strip(), 200)
            raise Unknown("crash", f"the command printed a bad event, {shown}: {error}") from None
        reported, spoke = True, spoke or "say" in json.loads(line)
        if any(isinstance(event, Step) for event in events):
            yield ALL_SEEN
        for event in events:
            yield event
    # An unknown object among events may be a misspelt step. Ignoring it would hide that step.
    strays = [line.strip() for line in text if line.startswith('{"')] if reported else []
    if strays and (spoke or len(strays) > 1 or strays[0] != text[-1].strip()):
        shown = shorten(strays[0], 200)
        raise Unknown("crash", f"the command printed an event of no known kind: {shown}")
    if not spoke and (reply := "".join(text).replace("\r\n", "\n").strip()):
        yield Step("say", reply)
