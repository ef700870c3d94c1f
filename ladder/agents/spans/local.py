"""Collect the spans of an application that runs in this process.

If the application has a tracer provider, ladder listens to it. If not, ladder sets one up, which
exports nothing. Each answer gets a trace of its own, so trials that run at once are kept apart.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from importlib import import_module
from typing import Any

from attrs import Factory, define
from opentelemetry import context, trace
from opentelemetry.instrumentation.threading import ThreadingInstrumentor
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.id_generator import RandomIdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from ladder.agents.spans import setup
from ladder.agents.spans.conventions import REFUSED, TOOL_GUARDRAIL, meaning
from ladder.agents.spans.span import Span, failure
from ladder.agents.spans.trace import Trace
from ladder.core.transcript import Step
from ladder.models.meter import METER
from ladder.workspace.host import OWN_PROCESS

_NONE = "no span of a model or a tool came"
_LATE = "it returned while some of its work was still going on. Have it wait for that"
_STRAY = (
    "a model or a tool was used outside any trial, as by a worker that was started earlier. "
    "Pass the trace's context along with each job"
)


@define(eq=False)
class Answer:
    """The spans of one call of the application."""

    parent: trace.SpanContext
    spans: list[Span] = Factory(list)
    held: list[tuple[int, Step]] = Factory(list)
    open: set[int] = Factory(set)
    strayed: bool = False

    @property
    def begun(self) -> bool:
        return bool(self.open or self.spans)

    @contextmanager
    def inside(self) -> Iterator[None]:
        """The spans of a task that is made in this block are this answer's."""
        outer = context.attach(trace.set_span_in_context(trace.NonRecordingSpan(self.parent)))
        own = _ANSWER.set(self)
        try:
            yield
        finally:
            _ANSWER.reset(own)
            context.detach(outer)

    async def collected(self, reply: str) -> tuple[Trace, str]:
        found = Trace.of(list(self.spans))
        if self.strayed or self.open:
            return found, _STRAY if self.strayed else _LATE
        return found, "" if found.asked or found.ran else _NONE


_ANSWER: ContextVar[Answer | None] = ContextVar("answer", default=None)


class Collector(SpanProcessor):
    def __init__(self) -> None:
        self._answers: dict[int, Answer] = {}
        """Those under way, by their trace."""
        self._owners: dict[int, Answer | None] = {}
        """By each open span, but for ladder's own. None is a stray's."""

    @contextmanager
    def watching(self) -> Iterator[Answer]:
        ids, flags = RandomIdGenerator(), trace.TraceFlags(trace.TraceFlags.SAMPLED)
        parent = trace.SpanContext(ids.generate_trace_id(), ids.generate_span_id(), True, flags)
        self._answers[parent.trace_id] = Answer(parent)
        try:
            yield self._answers[parent.trace_id]
        finally:
            del self._answers[parent.trace_id]

    def on_start(self, span: ReadableSpan, parent_context: context.Context | None = None) -> None:
        own, inherited = span.get_span_context(), _ANSWER.get()
        # With a meter and no answer, this is ladder itself asking a judge or another tier.
        if own and self._answers and (inherited or not METER.get()):
            answer = self._answers.get(own.trace_id, inherited)
            answer = answer if answer in list(self._answers.values()) else None
            self._owners[own.span_id] = answer
            if answer:
                answer.open.add(own.span_id)

    def on_end(self, span: ReadableSpan) -> None:
        own = span.get_span_context()
        if own is None or own.span_id not in self._owners:
            return
        record = _record(span, own)
        if answer := self._owners.pop(own.span_id):
            answer.spans.append(record)
            answer.open.discard(own.span_id)
        elif meaning(record):
            for each in list(self._answers.values()):
                each.strayed = True


def _record(span: ReadableSpan, own: trace.SpanContext) -> Span:
    failed = span.status.status_code is trace.StatusCode.ERROR
    events = [dict(each.attributes or {}) for each in span.events] if failed else []
    return Span(
        f"{own.trace_id:032x}",
        f"{own.span_id:016x}",
        f"{span.parent.span_id:016x}" if span.parent else "",
        span.name,
        span.start_time or 0,
        span.end_time or 0,
        dict(span.attributes or {}),
        failure(span.status.description, events) if failed else "",
        span.instrumentation_scope.name if span.instrumentation_scope else "",
        bool(span.dropped_attributes),
    )


_COLLECTOR = Collector()
_starting = threading.Lock()
_joined: list[bool] = []
"""Once ladder listens, whether the provider is the application's."""


def collector(used: setup.Libraries) -> Collector | None:
    """None if there is nothing to listen to. A provider cannot be taken back, so all this stays."""
    with _starting:
        if not _joined:
            theirs = not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
            if not theirs:
                limits = SpanLimits(max_span_attributes=setup.MOST_ATTRIBUTES)
                trace.set_tracer_provider(TracerProvider(ALWAYS_ON, span_limits=limits))
            if not (add := getattr(trace.get_tracer_provider(), "add_span_processor", None)):
                return None
            add(_COLLECTOR)
            _joined.append(theirs)
            _switch_on(ThreadingInstrumentor)
        # A host program's exporter must not be sent content that the host had chosen to keep back.
        if OWN_PROCESS.is_set() or not _joined[0]:
            _instrument(used)
        if any(each.module.endswith("openai_agents") for each in used.instrumentors):
            _watch_guardrails()
    return _COLLECTOR


def _instrument(used: setup.Libraries) -> None:
    if "anthropic" in used.imported or any(".genai." in each.module for each in used.instrumentors):
        for name, value in setup.CONTENT.items():
            os.environ.setdefault(name, value)
    if "pydantic_ai" in used.imported:
        import_module("pydantic_ai").Agent.instrument_all()
    for each in used.instrumentors:
        # As when the application has a package of its own named `agents`. It then has no spans.
        with suppress(ImportError):
            _switch_on(each.load())


@cache
def _watch_guardrails() -> None:
    with suppress(ImportError):
        import_module("agents.tracing").add_trace_processor(_Guardrails())


class _Guardrails:
    """A trace processor for the Agents SDK. It runs after the one that makes the spans."""

    def on_span_end(self, span: Any) -> None:
        data = span.span_data
        if _ANSWER.get() and data.type == "guardrail" and data.name.startswith(TOOL_GUARDRAIL):
            trace.get_current_span().set_attribute(REFUSED, data.triggered)

    def _pass(self, *_: object, **__: object) -> None:
        pass

    on_span_start = on_trace_start = on_trace_end = shutdown = force_flush = _pass


def _switch_on(kind: type) -> None:
    instrumentor = kind()
    if not instrumentor.is_instrumented_by_opentelemetry:
        instrumentor.instrument()
