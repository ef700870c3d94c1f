"""A conversation with an agent that is called afresh for each of the user's messages."""

from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing

from attrs import Factory, define, evolve

from ladder.core.agent import Message, Task, Workspace
from ladder.core.transcript import Ending, Event, Proof, Step, Unseen, Usage
from ladder.models.chat import priced


async def converse(
    answer: Callable[[Task, Workspace], AsyncGenerator[Event, None]],
    unloaded: Callable[[Task], str],
    label: str | None,
    task: Task,
    workspace: Workspace,
) -> AsyncGenerator[Event, str | None]:
    """`answer` is given all the messages so far. Of its endings and its `Unseen`, the last stands.

    `unloaded` says why the wording is in doubt, if it is, until a proof says that it has loaded.
    `label` is the tier's name for its model, by which tokens are priced if the agent names none.
    """
    answering = _Answer(task.within, label, Proof(unloaded=unloaded(task)))
    if answering.proof.unloaded:
        yield answering.proof
    while True:
        async with aclosing(answer(task, workspace)) as events:
            async for event in events:
                for each in answering.take(event):
                    yield each
        if answering.unseen.kinds:
            yield answering.unseen
        message = yield answering.ending
        said = Message("assistant", answering.said, tuple(answering.calls))
        task = evolve(task, messages=(*task.messages, said, Message("user", message or "")))
        answering = _Answer(task.within, label, answering.proof, answering.turn, answering.turn)


@define
class _Answer:
    within: int | None
    label: str | None
    proof: Proof
    earlier: int = 0
    """The turns of the earlier answers. A step that has a turn counts it from there."""
    turn: int = 0
    said: str = ""
    calls: list[Step] = Factory(list)
    ending: Ending = Ending()
    unseen: Unseen = Unseen((), "")
    _unpriced: Usage = Usage()

    def take(self, event: Event) -> Iterator[Event]:
        match event:
            case Step():
                yield from self._step(event)
            case Unseen():
                self.unseen = event
            case Ending():
                self.ending = event
            case Proof():
                yield self._proved(event)
                yield from self._price_the_rest()
            case Usage(cost=None, partial=False):
                usage = self._priced(event)
                self._unpriced += usage if usage.cost is None else Usage()
                yield usage
            case _:
                yield event

    def _step(self, step: Step) -> Iterator[Event]:
        turn = self.earlier + step.turn if step.turn else self.turn + 1
        # The trial is ended at this step, and nothing later would be heard.
        if self.within and turn > self.within and self.unseen.kinds:
            yield self.unseen
        self.turn = max(self.turn, turn)
        self.said = step.text if step.kind == "say" else self.said
        self.calls += [step] if step.kind == "call" and step.parent is None else []
        yield evolve(step, turn=turn)

    def _proved(self, new: Proof) -> Proof:
        model = new.model or self.proof.model
        changed = new.loaded or new.unloaded
        self.proof = evolve(new if changed else self.proof, model=model)
        return self.proof

    def _priced(self, usage: Usage) -> Usage:
        """As so many requests of one size, since a long request may have a higher price."""
        calls = max(1, usage.calls)
        counts = (usage.input_tokens, usage.cached_tokens, usage.output_tokens)
        sent, cached, made = (round(each / calls) for each in counts)
        cost = priced(Usage(1, sent, cached, made), self.proof.model or self.label, None).cost
        return usage if cost is None else evolve(usage, cost=cost * calls)

    def _price_the_rest(self) -> Iterator[Usage]:
        """For tokens that were reported before their model was."""
        if (cost := self._priced(self._unpriced).cost) is not None:
            self._unpriced = Usage()
            yield Usage(cost=cost)
