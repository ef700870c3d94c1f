"""One span, and OTLP's form of it."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping

from attrs import Factory, frozen

from ladder.core.fields import Json

_SERVER = (2, "SPAN_KIND_SERVER")
_FAILED = (2, "2", "STATUS_CODE_ERROR")


@frozen
class Span:
    trace: str
    id: str
    parent: str = ""
    name: str = ""
    start: int = 0
    """In nanoseconds, as is `end`."""
    end: int = 0
    attributes: Mapping[str, Json] = Factory(dict)
    error: str = ""
    """Why it failed, if it did."""
    source: str = ""
    """The instrumentation that made it."""
    cut: bool = False
    """It had more attributes than its limit allows, so some are lost."""
    serves: bool = False
    """It is a server's whole handling of a request."""


def failure(message: str | None, exceptions: Iterable[Mapping[str, Json]]) -> str:
    """For a span with an error status, from its message and the attributes of its events."""
    said = [message, *(each.get("exception.message") for each in exceptions)]
    return next(map(str, filter(None, said)), "it failed").partition("Traceback (most recent")[0]


def is_otlp(document: Json) -> bool:
    return isinstance(document, dict) and "resourceSpans" in document


def from_otlp(document: Json) -> Iterator[Span]:
    """From an export request in JSON."""
    for resource in document.get("resourceSpans") or ():
        for scope in resource.get("scopeSpans") or ():
            for span in scope.get("spans") or ():
                status = span.get("status") or {}
                events = [_pairs(each.get("attributes")) for each in span.get("events") or ()]
                yield Span(
                    _id(span["traceId"]),
                    _id(span["spanId"]),
                    _id(span.get("parentSpanId") or ""),
                    span.get("name", ""),
                    int(span.get("startTimeUnixNano", 0)),
                    int(span.get("endTimeUnixNano", 0)),
                    _pairs(span.get("attributes")),
                    failure(status.get("message"), events) if status.get("code") in _FAILED else "",
                    (scope.get("scope") or {}).get("name", ""),
                    bool(span.get("droppedAttributesCount")),
                    span.get("kind") in _SERVER,
                )


def from_request(body: bytes, content_type: str) -> list[Span]:
    if "json" in content_type:
        return list(from_otlp(json.loads(body)))
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    return list(from_otlp(MessageToDict(ExportTraceServiceRequest.FromString(body))))


def _id(written: str) -> str:
    """OTLP's JSON has hex, where protobuf's own has base64."""
    return base64.b64decode(written).hex() if written.endswith("=") else written.lower()


def _pairs(listed: list[Json] | None) -> dict[str, Json]:
    return {each["key"]: _value(each.get("value") or {}) for each in listed or ()}


def _value(written: Mapping[str, Json]) -> Json:
    match written:
        case {"intValue": number}:
            return int(number)
        case {"arrayValue": array}:
            return [_value(each) for each in array.get("values") or ()]
        case {"kvlistValue": table}:
            return _pairs(table.get("values"))
    return next(iter(written.values()), None)
