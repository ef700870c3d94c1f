"""What one span means: a request to a model, a run of a tool, or neither.

`gen_ai.*` is read first, then OpenInference. Content that was not recorded is None, never empty.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress

from attrs import Factory, evolve, frozen

from ladder.agents.spans.span import Span
from ladder.core.fields import Json
from ladder.core.transcript import Usage
from ladder.models.chat import Requested, priced

_ASKING = ("chat", "generate_content", "text_completion")
_HIDDEN = "__REDACTED__"
TOOL_GUARDRAIL = "Tool input ("
"""How the Agents SDK names the span of a guardrail that may keep a tool from running."""
REFUSED = "ladder.tool.refused"
"""Whether it did. No instrumentation records that, so ladder does for an agent in its process."""


@frozen
class Said:
    """A message to or from a model."""

    role: str
    text: str = ""
    calls: tuple[Requested, ...] = ()
    results: Mapping[str, str] = Factory(dict)
    """Tools' outputs, by the call's id."""
    failed: frozenset[str] = frozenset()
    """The ids of those that are marked as errors."""


@frozen
class ModelCall:
    span: Span
    model: str | None = None
    id: str = ""
    """The provider's, for its response."""
    sent: tuple[Said, ...] | None = None
    answer: Said | None = None
    offered: frozenset[str] = frozenset()
    finish: str = ""
    usage: Usage = Usage(calls=1)


@frozen
class ToolRun:
    span: Span
    name: str
    id: str = ""
    """That of the model's call."""
    args: Json = None
    output: str = ""


def meaning(span: Span) -> ModelCall | ToolRun | None:
    get = span.attributes.get
    operation, kind = get("gen_ai.operation.name"), get("openinference.span.kind")
    if operation in _ASKING:
        return _gen_ai_call(span)
    if operation == "execute_tool":
        name = get("gen_ai.tool.name") or span.name.removeprefix("execute_tool ")
        args, output = unpacked(get("gen_ai.tool.call.arguments")), get("gen_ai.tool.call.result")
        return ToolRun(span, name, get("gen_ai.tool.call.id") or "", args, as_text(output))
    if kind == "LLM":
        return _open_inference_call(span)
    # The Agents SDK's handoff is already the model's call of `transfer_to_NAME`.
    handoff = span.name.startswith("handoff") and not get("tool.name")
    return _open_inference_run(span) if kind == "TOOL" and not handoff else None


def runs_agents(span: Span) -> bool:
    """Whether it is from a framework, which makes a span for each tool that it runs."""
    operation = span.attributes.get("gen_ai.operation.name")
    kind = span.attributes.get("openinference.span.kind")
    return operation in ("invoke_agent", "invoke_workflow") or kind in ("AGENT", "CHAIN")


def as_text(value: Json) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False, default=str)


def unpacked(value: Json) -> Json:
    """Most attributes hold their records as JSON text."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return None if value == _HIDDEN else value


def _records(value: Json) -> list[Mapping[str, Json]] | None:
    """None also for JSON that a limit on an attribute's length has cut."""
    parsed = unpacked(value)
    listed = isinstance(parsed, list | tuple) and all(isinstance(e, Mapping) for e in parsed)
    return list(parsed) if listed else None


def usage_of(model: str | None, sent: Json, made: Json, read: Json, written: Json) -> Usage:
    usage = Usage(1, int(sent or 0), int(read or 0), int(made or 0))
    return priced(usage, model, None, int(written or 0))


def joined(messages: Iterable[Said]) -> Said:
    """One answer may be recorded as several messages."""
    parts = list(messages)
    text = "\n".join(each.text for each in parts if each.text)
    results = {id: output for each in parts for id, output in each.results.items()}
    calls = tuple(call for each in parts for call in each.calls)
    return Said("assistant", text, calls, results, frozenset().union(*(e.failed for e in parts)))


def tool_names(tools: Iterable[Json]) -> frozenset[str]:
    described = (each.get("function", each) for each in tools if isinstance(each, Mapping))
    return frozenset(each["name"] for each in described if "name" in each)


def _gen_ai_call(span: Span) -> ModelCall:
    def get(name: str) -> Json:
        return span.attributes.get(f"gen_ai.{name}")

    sent, answers = (
        gen_ai_messages(get("input.messages")),
        gen_ai_messages(get("output.messages")),
    )
    if sent is not None and (system := get("system_instructions")):
        parts = _records(system) or [{"type": "text", "content": system}]
        sent = (_gen_ai_message({"role": "system", "parts": parts}), *sent)
    reasons = unpacked(get("response.finish_reasons")) or ""
    model = get("response.model") or get("request.model")
    return ModelCall(
        span,
        model,
        get("response.id") or "",
        sent,
        None if answers is None else joined(answers),
        tool_names(_records(get("tool.definitions")) or ()),
        reasons if isinstance(reasons, str) else reasons[0],
        usage_of(
            model,
            get("usage.input_tokens"),
            get("usage.output_tokens"),
            get("usage.cache_read.input_tokens"),
            get("usage.cache_creation.input_tokens"),
        ),
    )


def gen_ai_messages(value: Json) -> tuple[Said, ...] | None:
    messages = _records(value)
    if messages is None or not all("parts" in each for each in messages):
        return None
    # With content off, pydantic-ai keeps each part's type and leaves out the rest.
    parts = (part for each in messages for part in each["parts"])
    if any(part.get("type") == "text" and "content" not in part for part in parts):
        return None
    return tuple(map(_gen_ai_message, messages))


def _gen_ai_message(message: Mapping[str, Json]) -> Said:
    texts, calls, results = [], [], dict[str, str]()
    for part in message["parts"]:
        kind, id = str(part.get("type")), str(part.get("id") or "")
        if kind in ("text", "refusal"):
            texts.append(as_text(part.get("content")))
        elif kind.endswith("tool_call"):
            calls.append(Requested.parse(id, part["name"], part.get("arguments", _HIDDEN)))
            if kind == "server_tool_call" or part.get("builtin"):  # The provider has run it.
                results.setdefault(id, "")
        elif kind.endswith("tool_call_response"):
            results[id] = as_text(part.get("response", part.get("result")))
    return Said(message.get("role", ""), "\n".join(texts), tuple(calls), results)


def _numbered(attributes: Mapping[str, Json], prefix: str) -> list[dict[str, Json]]:
    """OpenInference writes a list of records as `PREFIX.N.KEY`."""
    found: dict[int, dict[str, Json]] = {}
    for name, value in attributes.items():
        if name.startswith(prefix):
            number, _, key = name[len(prefix) + 1 :].partition(".")
            if number.isdigit():
                found.setdefault(int(number), {})[key] = value
    return [found[number] for number in sorted(found)]


def _open_inference_call(span: Span) -> ModelCall:
    def get(name: str) -> Json:
        return span.attributes.get(f"llm.{name}")

    def messages(name: str) -> tuple[Said, ...] | None:
        found = _numbered(span.attributes, f"llm.{name}")
        hidden = span.cut or any(_HIDDEN in each.values() for each in found)
        return None if hidden else tuple(_open_inference_message(e, failed) for e in found) or None

    failed = _marked_as_errors(span.attributes.get("input.value"))
    answers, tools = messages("output_messages"), _numbered(span.attributes, "llm.tools")
    return ModelCall(
        span,
        get("model_name"),
        _response(span).get("id") or "",
        messages("input_messages"),
        None if answers is None else joined(answers),
        tool_names(unpacked(each.get("tool.json_schema")) for each in tools),
        get("finish_reason") or "",
        usage_of(
            get("model_name"),
            get("token_count.prompt"),
            get("token_count.completion"),
            get("token_count.prompt_details.cache_read"),
            get("token_count.prompt_details.cache_write"),
        ),
    )


def _response(span: Span) -> Mapping[str, Json]:
    """What the Responses API returned, where OpenInference has kept it whole."""
    found = unpacked(span.attributes.get("output.value"))
    return found if isinstance(found, dict) and found.get("object") == "response" else {}


def _marked_as_errors(request: Json) -> set[str]:
    """The ids of the results that LangChain marks so. OpenInference's own messages lose that."""
    found = set()
    match unpacked(request):
        case {"messages": [[*messages]]}:
            for each in messages:
                match each:
                    case {"kwargs": {"status": "error", "tool_call_id": str(id)}}:
                        found.add(id)
    return found


def _open_inference_message(fields: Mapping[str, Json], failed: set[str]) -> Said:
    parts = (each.get("message_content.text") for each in _numbered(fields, "message.contents"))
    text = as_text(fields.get("message.content")) or "\n".join(filter(None, parts))
    if id := fields.get("message.tool_call_id"):
        return Said("tool", results={id: text}, failed=frozenset({id} & failed))
    calls = tuple(
        Requested.parse(
            each.get("tool_call.id", ""),
            each["tool_call.function.name"],
            each.get("tool_call.function.arguments"),
        )
        for each in _numbered(fields, "message.tool_calls")
        if "tool_call.function.name" in each
    )
    return Said(fields.get("message.role", ""), text, calls)


def _open_inference_run(span: Span) -> ToolRun:
    get = span.attributes.get
    id, output = get("tool.id") or get("tool_call.id") or "", get("output.value")
    match unpacked(output):
        case {"type": "tool", "data": {"content": content, "tool_call_id": called} as message}:
            id, output = called, content  # LangChain's.
            if message.get("status") == "error":
                span = evolve(span, error="it failed")
    return ToolRun(
        span, get("tool.name") or span.name, id, unpacked(get("input.value")), as_text(output)
    )
