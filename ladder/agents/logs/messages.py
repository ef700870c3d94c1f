"""OpenAI-style message lists: bare, or in a record under a key such as `messages` or `traj`."""

from attrs import evolve

from ladder.actions.calls import CallContext
from ladder.agents.logs.steps import call_step, content_text, ending_of, result_of, with_actions
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Step, Transcript

_KEYS = ("messages", "traj", "trajectory", "conversation", "history")
_GOODBYE = "###STOP###"
"""How tau-bench's simulated user ends a conversation."""
_UNFINISHED = {
    "length": Ending("cut", "the last reply hit the token limit"),
    "content_filter": Ending("filtered", "the last reply was filtered"),
}


def messages_in(record: Json) -> list[Json] | None:
    """The record's message list, or None if it has none."""
    candidates = [record.get(key) for key in _KEYS] if isinstance(record, dict) else [record]
    for each in candidates:
        if isinstance(each, list) and each and isinstance(each[0], dict) and "role" in each[0]:
            return each
    return None


def read(record: Json) -> Transcript:
    """Raises ValueError for a message that could hide a call from the checks."""
    messages = messages_in(record)
    if messages is None:
        raise ValueError("it has no list of messages")
    steps: list[Step] = []
    turn = 0
    for number, message in enumerate(messages, 1):
        role = message.get("role")
        if role == "assistant":
            turn += 1
            steps += [evolve(step, turn=turn) for step in _assistant_steps(message)]
        elif role == "user":
            steps.append(Step("user", content_text(message.get("content")), turn=turn))
        elif role in ("tool", "function"):
            _answer(steps, message)
        elif role not in ("system", "developer"):
            raise ValueError(f"message {number} has no role of OpenAI's chat format")
    if steps and steps[-1].kind == "user" and _GOODBYE in steps[-1].text:
        steps.pop()
    ending = _stated_ending(record, messages[-1]) or ending_of(steps)
    return Transcript(tuple(with_actions(step, CallContext()) for step in steps), ending)


def _assistant_steps(message: Json) -> list[Step]:
    content = message.get("content")
    parts = content if isinstance(content, list) else []
    if any(isinstance(part, dict) and "tool" in str(part.get("type")) for part in parts):
        raise ValueError("its tool calls are content blocks, not OpenAI's `tool_calls`")
    calls = []
    for call in message.get("tool_calls") or []:
        function = call.get("function") or call.get("custom") or call
        arguments = function.get("arguments", function.get("input", function.get("args")))
        calls.append(call_step(function.get("name"), arguments, call.get("id")))
    if function := message.get("function_call"):
        calls.append(call_step(function.get("name"), function.get("arguments"), ""))
    text = content_text(content or message.get("refusal"))
    return [Step("say", text), *calls] if text.strip() or not calls else calls


def _answer(steps: list[Step], message: Json) -> None:
    """Give a tool's output to the call of the latest turn that waits for it."""
    wanted = str(message.get("tool_call_id") or "")
    for index, step in enumerate(steps):
        if step.result == "pending" and step.turn == steps[-1].turn and wanted in ("", step.id):
            output = content_text(message.get("content"))
            failed = message.get("is_error") or message.get("status") == "error"
            result = "error" if failed else result_of(output)
            steps[index] = evolve(step, text=output, result=result)
            return
    raise ValueError("a tool's output answers no call, so some calls are missing")


def _stated_ending(record: Json, last: Json) -> Ending | None:
    reason = last.get("finish_reason") or (isinstance(record, dict) and record.get("finish_reason"))
    return _UNFINISHED.get(str(reason))
