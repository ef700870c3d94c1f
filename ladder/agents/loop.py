"""The tool loop that every model behind a `Chat` shares."""

from collections.abc import AsyncGenerator
from functools import partial

from attrs import evolve

from ladder.agents.tools import Toolbox
from ladder.core.moves import Call
from ladder.core.transcript import Ending, Event, Step, Usage
from ladder.models.chat import Chat
from ladder.models.markup import unparsed_call, without_thinking

_NO_PARSER = (
    "the server returned a tool call as text, so it was never made; turn on the server's tool "
    "parser for this model (llama.cpp: --jinja and a chat template with tools; vLLM: "
    "--enable-auto-tool-choice and --tool-call-parser). The model wrote: "
)


async def tool_loop(
    chat: Chat, toolbox: Toolbox, served: bool = False
) -> AsyncGenerator[Event, str | None]:
    """`served` says that a server, and not ladder, turns the model's text into tool calls."""
    for message in toolbox.task.messages:
        chat.add(message.role, message.text)
    for turn in range(1, toolbox.task.max_turns + 1):
        try:
            reply = await chat.complete()
        except (AttributeError, LookupError, TypeError):
            # A reply of the wrong shape was still paid for.
            yield Usage(calls=1)
            raise
        yield reply.usage
        text = without_thinking(reply.text)
        expects_calls = served and toolbox.offered and not reply.calls
        if expects_calls and (written := unparsed_call(text or reply.text, toolbox.offered)):
            yield Ending("setup", _NO_PARSER + written)
            return
        if text.strip():
            yield Step("say", text, model=reply.model, turn=turn)
        results = []
        calls = [Call(request.tool, request.args) for request in reply.calls]
        stamped = partial(evolve, model=reply.model, turn=turn)
        if reply.cause or len(calls) > 1 or any(map(toolbox.takes_time, calls)):
            # Record each attempt now, in case a call is cut short or never carried out.
            for index, call in enumerate(calls):
                yield stamped(toolbox.step(call, "pending"), id=f"{turn}.{index}")
        for index, request in enumerate(() if reply.cause else reply.calls):
            call = calls[index]
            if request.malformed:
                step = toolbox.step(call, "error", "The arguments were not a JSON object.")
            else:
                step = await toolbox.perform(call)
            results.append(step)
            yield stamped(step, id=f"{turn}.{index}")
        if reply.cause:
            yield Ending(reply.cause, reply.detail)
            return
        if results:
            chat.answer(results)
        elif (next_message := (yield Ending())) is not None:
            chat.add("user", next_message)
    yield Ending("turn_limit", f"still at work after {toolbox.task.max_turns} turns")
