"""Records of single operations, as spans: OTLP, Langfuse's observations, LangSmith's runs, and a
request with its response. Content in a form that is not known counts as not recorded.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from attrs import evolve, frozen

from ladder.agents.logs import wire
from ladder.agents.logs.steps import content_text
from ladder.agents.spans.conventions import ModelCall, ToolRun, tool_names, unpacked, usage_of
from ladder.agents.spans.span import Span, failure, from_otlp, is_otlp
from ladder.core.fields import Json
from ladder.core.transcript import Usage

T = TypeVar("T")

MALFORMED = (LookupError, TypeError, AttributeError, RecursionError, OverflowError)
_HOLDERS = ("data", "observations", "runs", "traces", "child_runs")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@frozen
class Operation:
    span: Span
    known: ModelCall | ToolRun | None = None
    """Its meaning, where its attributes do not give it."""
    conversation: str = ""
    output: Json = None
    """What it returned. That of a trace's root may hold the application's reply."""
    follows: str = ""
    """The id of a response whose history the provider kept, and so is not in the request."""


def is_export(value: Json) -> bool:
    return next(_rows(value), None) is not None


def operations(value: Json, place: str, number: int) -> Iterator[Operation]:
    """`place` and `number` name and order the requests that have no id or time of their own."""
    for index, (read, row) in enumerate(_rows(value)):
        yield from read(
            row, Span(f"{place}.{index + 1}" if index else place, "", start=number + index)
        )


def _rows(value: Json) -> Iterator[tuple[Callable[[Json, Span], Iterator[Operation]], Json]]:
    match value:
        case [*rows]:
            yield from (found for row in rows for found in _rows(row))
            return
        case _ if is_otlp(value):
            yield _otlp, value
        case {"run_type": _, "start_time": _}:
            yield _langsmith, value
        case {"type": _, "traceId": _, "startTime": _} | {
            "type": _,
            "trace_id": _,
            "start_time": _,
        }:
            yield _langfuse, value
        case {"request": {**request}, "response": _} if request.keys() & {"messages", "input"}:
            yield _exchange, value
        case {"input": _, "output": [first, *_]} if wire.is_message(first):
            yield _exchange, {"request": value, "response": value}
    for key in _HOLDERS if isinstance(value, dict) else ():
        yield from _rows(value.get(key))


def _otlp(document: Json, _: Span) -> Iterator[Operation]:
    for span in from_otlp(document):
        get = span.attributes.get
        conversation = get("gen_ai.conversation.id") or get("session.id") or ""
        yield Operation(span, None, str(conversation), get("final_result") or get("output.value"))


def _exchange(record: Json, at: Span) -> Iterator[Operation]:
    request, response = record["request"], record["response"] or {}
    error = content_text(response.get("error") or "")
    span = Span(at.trace, at.trace, start=2 * at.start, end=2 * at.start + 1, error=error)
    call = _model_call(span, request, response, None, response.get("usage"), None)
    yield Operation(span, call, follows=request.get("previous_response_id") or "")


def _langfuse(row: Json, _: Span) -> Iterator[Operation]:
    """The API writes its keys as `traceId`, and a blob export as `trace_id`."""
    get = {key.replace("_", "").lower(): value for key, value in row.items()}.get
    error = failure(get("statusmessage"), ()) if get("level") == "ERROR" else ""
    ids = get("traceid"), row["id"], get("parentobservationid")
    span = _span(ids, get("name"), get("starttime"), get("endtime"), error)
    sent, output, kind = _decoded(get("input")), _decoded(get("output")), row["type"].upper()
    known: ModelCall | ToolRun | None = None
    if kind == "GENERATION":
        model, tokens = get("model") or get("providedmodelname"), unpacked(get("usagedetails"))
        known = _model_call(span, sent, output, model, tokens, get("totalcost"))
        if get("toolcalls") and known.answer and not known.answer.calls:
            known = evolve(known, answer=None)
    elif kind == "TOOL" and get("endtime"):
        match sent:
            case {"args": [*unnamed], "kwargs": named}:  # As `@observe` records a function's.
                sent = None if unnamed else named
        known = _tool_run(span, sent, get("output"))
    yield Operation(span, known, str(get("sessionid") or ""), output)


def _langsmith(run: Json, _: Span) -> Iterator[Operation]:
    get, extra = run.get, run.get("extra") or {}
    about = extra.get("metadata") or get("custom_metadata") or {}
    id, error = get("id") or run["run_id"], get("error") or get("status") == "error"
    why = failure(get("error"), ()) if error else ""
    ids = get("trace_id") or id, id, get("parent_run_id")
    span = _span(ids, get("name"), run["start_time"], get("end_time"), why)
    sent, output = get("inputs") or {}, get("outputs")
    if isinstance(output, dict) and list(output) == ["output"]:
        output = output["output"]
    known: ModelCall | ToolRun | None = None
    if run["run_type"] == "llm":
        tokens = about.get("usage_metadata") or get("token_usage") or run
        cost = get("total_cost") or (get("costs") or {}).get("total_cost")
        request = {"tools": (extra.get("invocation_params") or {}).get("tools"), **sent}
        known = _model_call(span, request, output, about.get("ls_model_name"), tokens, cost)
    elif run["run_type"] == "tool" and get("end_time"):
        # LangChain may record all the arguments as one text.
        known = _tool_run(span, None if list(sent) == ["input"] else sent, output)
    # A run's own `session_id` is its project's.
    thread = about.get("thread_id") or about.get("session_id") or about.get("conversation_id")
    yield Operation(span, known, str(thread or ""), output, sent.get("previous_response_id") or "")


def _span(ids: tuple[Json, Json, Json], name: Json, start: Json, end: Json, error: str) -> Span:
    trace, id, parent = (str(each or "") for each in ids)
    return Span(trace, id, parent, name or "", _time(start), _time(end or start), error=error)


def _time(written: str) -> int:
    time = datetime.fromisoformat(written)
    return 1000 * ((time.replace(tzinfo=time.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1))


def _decoded(value: Json) -> Json:
    """A record may be held as JSON text. None if that was cut short."""
    if not isinstance(value, str) or not value.startswith(("{", "[", '"')):
        return value
    found = unpacked(value)
    return None if found is value and value.startswith(('{"', "[{")) else found


def _understood(read: Callable[[Json], T], body: Json) -> T | None:
    with suppress(ValueError, *MALFORMED):
        return read(body)
    return None


def _model_call(
    span: Span, request: Json, response: Json, model: Json, tokens: Json, cost: Json
) -> ModelCall:
    asked, told = (each if isinstance(each, dict) else {} for each in (request, response))
    answer, finish = _understood(wire.read_answer, response or None) or (None, "")
    model = told.get("model") or model or asked.get("model")
    # Langfuse lists LangChain's tools among the messages.
    listed = (
        (e.get("content") for e in request if isinstance(e, dict))
        if isinstance(request, list)
        else ()
    )
    tools = [
        *(asked.get("tools") or ()),
        *(e for e in listed if isinstance(e, dict) and "function" in e),
    ]
    usage = _usage(model, tokens or {})
    return ModelCall(
        span,
        model,
        str(told.get("id") or ""),
        _understood(wire.read_request, request),
        answer,
        tool_names(tools),
        finish,
        evolve(usage, cost=float(cost)) if float(cost or 0) else usage,
    )


def _usage(model: str | None, tokens: Mapping[str, Json]) -> Usage:
    def count(*names: str) -> int:
        return next((int(tokens[name]) for name in names if tokens.get(name)), 0)

    # Anthropic and Langfuse count these beside the input, and the others within it.
    read = count("cache_read_input_tokens", "input_cache_read", "input_cached_tokens")
    written = count("cache_creation_input_tokens", "input_cache_creation")
    sent = count("input", "input_tokens", "prompt_tokens") + read + written
    made = count("output", "output_tokens", "completion_tokens")
    made += count("output_reasoning", "output_reasoning_tokens")
    for name in ("input_token_details", "input_tokens_details", "prompt_tokens_details"):
        within = tokens.get(name) or {}
        read = read or within.get("cache_read") or within.get("cached_tokens") or 0
    return usage_of(model, sent, made, read, written)


def _tool_run(span: Span, args: Json, output: Json) -> ToolRun:
    id = ""
    match unpacked(output):
        case {"tool_call_id": str(id), "content": output} as message:  # LangChain's.
            if message.get("status") == "error":
                span = evolve(span, error="it failed")
    return ToolRun(span, span.name, id, args or None, content_text(output))
