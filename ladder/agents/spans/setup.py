"""What turns an application's tracing on. Nothing here imports OpenTelemetry, which is slow."""

import re
import sys
from collections.abc import Collection
from functools import cache
from importlib.metadata import EntryPoint, PackageNotFoundError, distribution, entry_points

from attrs import frozen

from ladder.core.files import Tree
from ladder.workspace import code

TURN_ON = "turn tracing on, with ladder's `tracing` extra and the instrumentation for its framework"
MOST_ATTRIBUTES = 100_000
"""OpenInference writes several for each message, and loses the usage beyond the usual 128."""
CONTENT = {
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "SPAN_ONLY",
    "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE": "content",
}
_EXTRA = ("opentelemetry-sdk", "opentelemetry-proto", "opentelemetry-instrumentation-threading")
_FOR_MODELS = re.compile(r"openinference\.|opentelemetry\.instrumentation\.genai")
_MODULES = {"openai_agents": "agents", "langchain": "langchain.*|langgraph"}
"""By an instrumentor's name, the modules that it serves, if not the one of that name."""


@cache
def installed() -> bool:
    try:
        return all(map(distribution, _EXTRA))
    except PackageNotFoundError:
        return False


def variables(endpoint: str) -> dict[str, str]:
    """For a program that is to send its spans there, whole and soon."""
    return CONTENT | {
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": endpoint,
        "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf",
        "OTEL_BSP_SCHEDULE_DELAY": "50",
        "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT": str(MOST_ATTRIBUTES),
        "OTEL_TRACES_SAMPLER": "always_on",
    }


@frozen
class Libraries:
    """What an application in this process uses, once it has been imported."""

    imported: Collection[str]
    """Top-level modules."""
    instrumentors: Collection[EntryPoint]


def libraries(source: Tree) -> Libraries | None:
    """None if the extra is missing, or the application uses nothing that makes spans."""
    written = {m.partition(".")[0] for path in source for m in code.imports(path, source[path])}
    imported = written | {name.partition(".")[0] for name in list(sys.modules)}
    instrumentors = _instrumentors(imported)
    traced = {"pydantic_ai", "anthropic"} & imported or "opentelemetry" in written
    wanted = instrumentors or traced or "opentelemetry.sdk.trace" in sys.modules
    return Libraries(imported, instrumentors) if wanted and installed() else None


@cache
def _for_models() -> list[EntryPoint]:
    found = entry_points(group="opentelemetry_instrumentor")
    return sorted((e for e in found if _FOR_MODELS.match(e.module)), key=lambda e: e.module)


def _instrumentors(imported: Collection[str]) -> list[EntryPoint]:
    """One for each library that is in use."""
    chosen: dict[str, EntryPoint] = {}
    for each in _for_models():
        name = each.name.replace("-", "_").removeprefix("genai_")
        if any(re.fullmatch(_MODULES.get(name, re.escape(name)), module) for module in imported):
            chosen.setdefault(name, each)
    return list(chosen.values())
