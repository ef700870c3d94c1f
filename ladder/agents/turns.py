"""A conversation with an agent that is called afresh for each of the user's messages."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from attrs import evolve

from ladder.core.agent import Message, Task, Workspace
from ladder.core.transcript import Ending, Event, Step


async def converse(
    answer: Callable[[Task, Workspace], AsyncGenerator[Event, None]],
    task: Task,
    workspace: Workspace,
) -> AsyncGenerator[Event, str | None]:
    """`answer` is given all the messages so far. If it yields several endings, the last is used."""
    while True:
        said, ending = "", Ending()
        async with aclosing(answer(task, workspace)) as events:
            async for event in events:
                if isinstance(event, Ending):
                    ending = event
                    continue
                if isinstance(event, Step) and event.kind == "say":
                    said = event.text
                yield event
        message = yield ending
        later = (Message("assistant", said), Message("user", message or ""))
        task = evolve(task, messages=(*task.messages, *later))
