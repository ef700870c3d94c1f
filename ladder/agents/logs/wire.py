"""Messages as providers and frameworks write them: OpenAI's chat and Responses, Anthropic's,
LangChain's and Vercel's. What is not understood raises ValueError, since it could be a call.
"""

from collections.abc import Iterator

from ladder.agents.logs.steps import content_text
from ladder.agents.spans.conventions import Said, gen_ai_messages, joined, unpacked
from ladder.core.fields import Json
from ladder.core.text import brief
from ladder.models.chat import Requested

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_SILENT = ("reasoning", "mcp_list_tools", "mcp_approval_request", "mcp_approval_response")


def is_message(value: Json) -> bool:
    if not isinstance(value, dict):
        return False
    kind = str(value.get("type"))
    item = kind == "reasoning" or kind.endswith(("_call", "_call_output"))
    return "role" in value or item or (kind in ("human", "ai", "system") and _has_content(value))


def _has_content(message: Json) -> bool:
    return "content" in _unwrapped(message)


def read_messages(messages: list[Json]) -> list[Said]:
    """The items of one response become one message. Those marked as examples are left out."""
    found: list[Said] = []
    example = False
    for message in map(_unwrapped, messages):
        for said in _message(message):
            # The output of an example's call has no mark of its own.
            example = _is_example(message) or (example and said.role == "tool")
            if example:
                continue
            item = "role" not in message and message.get("type") not in _ROLES
            answers = found and found[-1].role == said.role == "assistant"
            if answers and item and not found[-1].results:
                found[-1] = joined([found[-1], said])
            else:
                found.append(said)
    return found


def _is_example(message: Json) -> bool:
    """As OpenAI's and LangChain's guides mark a few-shot message."""
    named = message.get("name") in ("example_user", "example_assistant")
    return named or message.get("example") is True


def read_request(body: Json) -> tuple[Said, ...]:
    match body:
        case str() if body:
            return (Said("user", body),)
        case [[*messages]] | [*messages] if messages:
            return tuple(read_messages(messages))
        case {"messages": inner} | {"input": inner} | {"prompt": inner} | {"prompts": [inner]}:
            return read_request(inner)
    raise ValueError("a request has no messages")


def read_answer(body: Json) -> tuple[Said, str]:
    """What a model answered, and why it stopped."""
    if isinstance(body, str):
        return Said("assistant", body), ""
    match body:
        case {"choices": [one, *_]} | {"generations": [[one, *_], *_] | [one, *_]}:
            stated = one.get("generation_info") or one
            said, finish = read_answer(one.get("message") or one["text"])
            return said, stated.get("finish_reason") or finish
        case {"output": inner} if "type" not in body:
            said, finish = read_answer(inner)
            return said, (body.get("incomplete_details") or {}).get("reason") or finish
        case {"type": str()} if "role" not in body:
            messages = [body]
        case {"role": _} | {"stop_reason": _}:
            messages = [body | {"role": "assistant"}]
        case [_, *_]:
            messages = body
        case _:
            raise ValueError("a response has no message")
    last = _unwrapped(messages[-1])
    stated = last.get("response_metadata") or last
    finish = stated.get("finish_reason") or stated.get("stop_reason") or ""
    return joined(read_messages(messages)), finish


def _unwrapped(message: Json) -> Json:
    """LangChain has two ways to put a message inside another record."""
    match message:
        case {"lc": _, "id": [*_, str(name)], "kwargs": dict(fields)}:
            return {"type": name.partition("Message")[0].lower(), **fields}
        case {"type": kind, "data": dict(fields)}:
            return {"type": kind, **fields}
    return message


def _message(message: Json) -> Iterator[Said]:
    kind = str(message.get("role") or message.get("type"))
    role, content = _ROLES.get(kind), message.get("content")
    if role is None:
        yield from _item(kind, message)
    elif "parts" in message:
        if (read := gen_ai_messages([message])) is None or not all(map(_typed, message["parts"])):
            raise ValueError("a message's parts have no content that ladder knows")
        yield from read
    elif role == "tool" and not any(map(_is_result, _parts(content))):
        yield _result(message, message.get("tool_call_id"), content)
    else:
        yield from _spoken(role, message)


def _typed(part: Json) -> bool:
    return isinstance(part, dict) and "type" in part


def _parts(content: Json) -> list[Json]:
    return [e for e in content if isinstance(e, dict)] if isinstance(content, list) else []


def _is_result(part: Json) -> bool:
    return str(part.get("type")).endswith(("tool_result", "tool-result"))


def _spoken(role: str, message: Json) -> Iterator[Said]:
    content = message.get("content") or message.get("refusal")
    parts, results = _parts(content), []
    listed = message.get("tool_calls") or (message.get("additional_kwargs") or {}).get("tool_calls")
    calls = [*(listed or ()), *(message.get("invalid_tool_calls") or ())]
    calls += filter(None, [message.get("function_call")])
    # LangChain has each call twice: in the list, and as its provider wrote it.
    known = set(map(_id, calls))
    for part in parts:
        kind = str(part.get("type"))
        if _is_result(part):
            id = part.get("tool_use_id") or part.get("toolCallId") or part.get("tool_call_id")
            output = part.get("content", part.get("output", part.get("result")))
            results.append(_result(part, id, output))
        elif kind.endswith(("tool_use", "_call", "tool-call")):
            calls += [] if _id(part) in known else [part]
        elif role == "assistant" and ("tool" in kind or not (_typed(part) or "text" in part)):
            raise ValueError(f"a message has a part of a kind that is not known: {brief(kind)}")
    words = (part.get("text") or part.get("refusal") for part in parts)
    text = "\n".join(filter(None, words)) if parts else content_text(content or None)
    said = Said(role, text, tuple(map(_call, calls)))
    if role == "assistant":
        yield joined([said, *results])
    else:
        yield from results
        yield from [said] if text or not results else ()


def _id(call: Json) -> str:
    return str(call.get("call_id") or call.get("toolCallId") or call.get("id") or "")


def _call(call: Json) -> Requested:
    function = call.get("function") or call.get("custom") or call
    name = function.get("name") or function.get("toolName")
    if not isinstance(name, str):
        raise ValueError("a tool call has no name")
    args = unpacked(function.get("arguments", function.get("input", function.get("args"))))
    return Requested(_id(call), name, args if isinstance(args, dict) else _lone(args))


def _lone(value: Json) -> dict[str, Json]:
    return {"input": value} if value else {}


def _result(holder: Json, id: Json, output: Json) -> Said:
    id = str(id or "")
    failed = holder.get("is_error") or holder.get("status") in ("error", "failed")
    return Said("tool", results={id: content_text(output)}, failed=frozenset([id] * bool(failed)))


def _item(kind: str, item: Json) -> Iterator[Said]:
    """One of the Responses API's that is not a message."""
    if kind.endswith("_call_output"):
        yield _result(item, _id(item), item.get("output"))
    elif kind.endswith("_call"):
        built_in: dict[str, Json] = {"name": kind.removesuffix("_call")}
        built_in["arguments"] = item.get("action") or item.get("operation") or _rest(item)
        call = _call(item if kind in ("function_call", "custom_tool_call") else built_in | item)
        said = Said("assistant", calls=(call,))
        # The provider runs some tools itself, and their items have no output to follow.
        if kind != "function_call" and "call_id" not in item:
            status = {"status": "failed"} if item.get("error") else item
            output = item.get("error") or item.get("output") or item.get("results")
            said = joined([said, _result(status, call.id, output or item.get("status"))])
        yield said
    elif kind not in _SILENT:
        raise ValueError(f"a message has a role or type that is not known: {brief(kind)}")


def _rest(item: Json) -> dict[str, Json]:
    return {key: item[key] for key in ("queries", "code") if key in item}
