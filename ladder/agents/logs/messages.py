"""Lists of messages: bare, or in a record under a key such as `messages` or `traj`."""

from collections.abc import Iterable

from attrs import evolve

from ladder.actions.calls import CallContext
from ladder.agents.logs import wire
from ladder.agents.logs.steps import EVERY_KIND, call_step, ending_of, result_of, with_actions
from ladder.agents.spans.conventions import Said
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Step, Transcript, Unseen

_KEYS = ("messages", "traj", "trajectory", "conversation", "history", "items", "input")
_GOODBYE = "###STOP###"
"""How tau-bench's simulated user ends a conversation."""
_UNFINISHED = {
    **dict.fromkeys(
        ("length", "max_tokens", "incomplete"), Ending("cut", "the last reply hit the token limit")
    ),
    **dict.fromkeys(
        ("content_filter", "refusal"), Ending("filtered", "the last reply was filtered")
    ),
}


def messages_in(record: Json) -> list[Json] | None:
    """The record's message list, or None if it has none."""
    candidates = [record.get(key) for key in _KEYS] if isinstance(record, dict) else [record]
    for each in candidates:
        if isinstance(each, list) and each and wire.is_message(each[0]):
            return each
    return None


def read(record: Json) -> Transcript:
    """Raises ValueError for a message that could hide a call from the checks."""
    messages = messages_in(record)
    if messages is None:
        raise ValueError("it has no list of messages")
    steps = steps_of(wire.read_messages(messages))
    if steps and steps[-1].kind == "user" and _GOODBYE in steps[-1].text:
        steps.pop()
    about = record if isinstance(record, dict) else {}
    ending = _stated_ending(about, messages[-1]) or ending_of(steps)
    earlier = Unseen(EVERY_KIND, "it goes on from a response that is not in the log")
    return Transcript(steps, ending, unseen=(earlier,) * bool(about.get("previous_response_id")))


def steps_of(messages: Iterable[Said]) -> list[Step]:
    steps: list[Step] = []
    turn = 0
    for said in messages:
        if said.role == "assistant":
            turn += 1
            calls = [evolve(call_step(e.tool, e.args, e.id), turn=turn) for e in said.calls]
            say = [Step("say", said.text, turn=turn)] if said.text.strip() or not calls else []
            # With a tool that the provider runs, the reply comes in the same message.
            steps += [*calls, *say] if is_reply(said) else [*say, *calls]
        for id, output in said.results.items():
            _answer(steps, id, output, id in said.failed)
        if said.role == "user" and (said.text or not said.results):
            steps.append(Step("user", said.text, turn=turn))
    return [with_actions(step, CallContext()) for step in steps]


def is_reply(answer: Said) -> bool:
    """Whether it leaves no call waiting."""
    return all(call.id in answer.results for call in answer.calls)


def _answer(steps: list[Step], id: str, output: str, failed: bool) -> None:
    """Give a tool's output to the first call that waits for it, in the latest turn that has one."""
    waiting = [n for n, e in enumerate(steps) if e.result == "pending" and id in ("", e.id)]
    if not waiting:
        raise ValueError("a tool's output answers no call, so some calls are missing")
    index = max(waiting, key=lambda n: steps[n].turn)
    result = "error" if failed else result_of(output)
    steps[index] = evolve(steps[index], text=output, result=result)


def _stated_ending(record: Json, last: Json) -> Ending | None:
    keys = ("finish_reason", "stop_reason")
    stated = [*(each.get(key) for each in (last, record) for key in keys), last.get("status")]
    return next(filter(None, (_UNFINISHED.get(str(each)) for each in stated)), None)
