"""The `local` agent: a GGUF model on this machine's CPU, in the shared tool loop."""

from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from attrs import evolve, frozen

from ladder.agents import tools
from ladder.agents.local import scaffold as local_scaffold
from ladder.agents.loop import tool_loop
from ladder.core.agent import Agent, Play, Task, Tier, Wording, Workspace
from ladder.core.errors import Invalid
from ladder.core.fields import Count, Json, Text
from ladder.core.transcript import Event, Step
from ladder.models import llama, markup
from ladder.models.chat import Completion
from ladder.workspace import code

_MOST_TOKENS = 2**20


@frozen
class Local(Agent):
    model: Text = Text(local_scaffold.MODEL)
    """A GGUF file's path from the suite's root, or a name on the Hugging Face hub."""
    temperature: float = local_scaffold.TEMPERATURE
    context: Count = Count(local_scaffold.CONTEXT)
    """Tokens in the whole conversation."""
    max_tokens: Count | None = None
    """Tokens in one turn. By default, plain chat gets more than a command."""

    # One trial keeps every core busy, and more at once would only evict each other's prompts.
    concurrency = 1
    own_tools = False
    offers_servers = True
    loads_skills_on_use = True
    chats_when_empty = True

    def __attrs_post_init__(self) -> None:
        if not 0 <= self.temperature <= 2:
            raise Invalid("must be from 0 to 2", self.temperature, at=["temperature"])
        for name in ("context", "max_tokens"):
            if (getattr(self, name) or 0) > _MOST_TOKENS:
                raise Invalid(f"must be at most {_MOST_TOKENS:,}", getattr(self, name), at=[name])

    def scaffold(self) -> Json:
        may_think = [] if self.model == local_scaffold.MODEL else [markup.REVISION]
        return [local_scaffold.scaffold(), tools.scaffold(), *may_think]

    def listing(self, wording: Wording) -> Json:
        return tools.listing(wording)

    def no_shell(self) -> str:
        return "the local agent has no shell; use a tier with another agent"

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        from ladder.models import weights

        # In a thread that nothing waits for, so that Ctrl-C ends a download at once.
        found = await code.call(weights.find, self.model, root)
        params = {"temperature": self.temperature}
        if self.max_tokens:
            params["max_tokens"] = self.max_tokens
        async with llama.serve(found.path, found.name, self.context) as server:

            def play(task: Task, workspace: Workspace) -> AsyncGenerator[Event, str | None]:
                toolbox = tools.Toolbox(task, workspace)
                chat = _PlainChat if local_scaffold.is_plain(toolbox) else _CommandChat
                return tool_loop(chat(server, params, toolbox), toolbox)

            yield play


class _PlainChat:
    _sampling = local_scaffold.SAMPLING

    def __init__(
        self, server: llama.Server, params: Mapping[str, Json], toolbox: tools.Toolbox
    ) -> None:
        self._server = server
        self._messages: list[Json] = []
        self._request = {**self._sampling, **params, "messages": self._messages}
        self._begin(toolbox)

    def _begin(self, toolbox: tools.Toolbox) -> None:
        if system := toolbox.system_prompt():
            self.add("system", system)

    def add(self, role: str, text: str) -> None:
        self._messages.append({"role": role, "content": local_scaffold.as_text(text)})

    def answer(self, results: Sequence[Step]) -> None:
        for step in results:
            self.add("user", local_scaffold.result(step))

    async def complete(self) -> Completion:
        reply = await self._server.complete(self._request)
        self.add("assistant", reply.text)
        return reply


class _CommandChat(_PlainChat):
    _sampling = local_scaffold.COMMAND_SAMPLING

    def _begin(self, toolbox: tools.Toolbox) -> None:
        self._commands = local_scaffold.Commands(toolbox)
        self.add("system", self._commands.system_prompt())
        for message in self._commands.examples():
            self.add(message.role, message.text)

    async def complete(self) -> Completion:
        self._request["grammar"] = self._commands.grammar()
        reply = await super().complete()
        move = self._commands.parse(reply.text, whole=not reply.cause)
        if isinstance(move, str):
            return evolve(reply, text=move)
        return evolve(reply, text="", calls=(move,))
