"""A conversation with an agent that is called afresh for each of the user's messages."""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from attrs import evolve

from ladder.core.agent import Message, Task, Workspace
from ladder.core.transcript import Ending, Event, Proof, Step, Unseen


async def converse(
    answer: Callable[[Task, Workspace], AsyncGenerator[Event, None]],
    unloaded: Callable[[Task], str],
    task: Task,
    workspace: Workspace,
) -> AsyncGenerator[Event, str | None]:
    """`answer` is given all the messages so far. Of its endings and its `Unseen`, the last stands.

    `unloaded` says why the wording is in doubt, if it is, until a proof says that it has loaded.
    """
    proof, steps = Proof(unloaded=unloaded(task)), 0
    if proof.unloaded:
        yield proof
    while True:
        said, ending, unseen = "", Ending(), Unseen((), "")
        async with aclosing(answer(task, workspace)) as events:
            async for event in events:
                if isinstance(event, Step):
                    # The trial is ended at this step, and nothing later would be heard.
                    if steps == task.within and unseen.kinds:
                        yield unseen
                    steps += 1
                    said = event.text if event.kind == "say" else said
                    yield event
                elif isinstance(event, Unseen):
                    unseen = event
                elif isinstance(event, Ending):
                    ending = event
                elif isinstance(event, Proof):
                    proof = Proof(proof.model, loaded=event.loaded) if event.loaded else proof
                    proof = evolve(proof, model=event.model or proof.model)
                    yield proof
                else:
                    yield event
        if unseen.kinds:
            yield unseen
        message = yield ending
        later = (Message("assistant", said), Message("user", message or ""))
        task = evolve(task, messages=(*task.messages, *later))
