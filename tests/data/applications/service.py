"""`service.py MODULE`: serve that module's agent, exporting its spans. It prints its port."""

import importlib
import socket
import sys
from types import SimpleNamespace

import uvicorn
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.asgi import OpenTelemetryMiddleware
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

application = importlib.import_module(sys.argv[1])
provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
OpenAIAgentsInstrumentor().instrument()


async def chat(request):
    asked = await request.json()
    answer = await application.answer(SimpleNamespace(prompt=asked["message"]))
    return JSONResponse({"data": {"answer": answer}})


app = OpenTelemetryMiddleware(Starlette(routes=[Route("/chat", chat, methods=["POST"])]))
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
