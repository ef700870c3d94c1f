"""A scripted service for the `http` agent, and spans as an application would export them."""

import itertools
import json
import socket
import threading
import urllib.request
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.server import CUT, HANG, Raw

_CLOCK = itertools.count(1)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def span(attributes, parent="", name="span", error=None, **more):
    """In OTLP's JSON. Each begins after the one before has ended."""
    now = next(_CLOCK)
    values = {k: v if isinstance(v, str | int) else json.dumps(v) for k, v in attributes.items()}
    return {
        "traceId": "ab" * 16,
        "spanId": f"{now:016x}",
        "parentSpanId": parent,
        "name": name,
        "startTimeUnixNano": str(now * 10),
        "endTimeUnixNano": str(now * 10 + 5),
        "attributes": [
            {"key": k, "value": {"stringValue": v} if isinstance(v, str) else {"intValue": str(v)}}
            for k, v in values.items()
        ],
        "status": {"code": 2, "message": error} if error else {},
        **more,
    }


def chat(prompt, text="", calls=(), system="", offered=("refund",), finish="stop", **more):
    """`calls` are (id, tool, arguments). An attribute that is None is left out."""
    parts = [{"type": "text", "content": text}] * bool(text)
    parts += [{"type": "tool_call", "id": i, "name": n, "arguments": a} for i, n, a in calls]
    attributes = {
        "operation.name": "chat",
        "request.model": "gpt-4o",
        "system_instructions": [{"type": "text", "content": system}],
        "input.messages": [{"role": "user", "parts": [{"type": "text", "content": prompt}]}],
        "output.messages": [{"role": "assistant", "parts": parts}],
        "tool.definitions": [{"name": name} for name in offered],
        "response.finish_reasons": [finish],
        "usage.input_tokens": 1000,
        "usage.output_tokens": 100,
    }
    attributes |= more.pop("attributes", {})
    return span({f"gen_ai.{k}": v for k, v in attributes.items() if v is not None}, **more)


def tool(name, args, id="", result="done", **more):
    attributes = {"operation.name": "execute_tool", "tool.name": name, "tool.call.id": id}
    attributes |= {"tool.call.arguments": args, "tool.call.result": result}
    return span({f"gen_ai.{k}": v for k, v in attributes.items() if v is not None}, **more)


def export(spans, scope="app"):
    return {"resourceSpans": [{"scopeSpans": [{"scope": {"name": scope}, "spans": spans}]}]}


@dataclass
class Asked:
    path: str
    headers: dict
    body: dict
    port: int

    def send(self, *spans, served=True, scope="app"):
        """Export spans under the request's trace, inside a server's span unless that is lost."""
        _, trace, parent, _ = self.headers["traceparent"].split("-")
        root = span({}, parent, kind=2)
        placed = [s | {"parentSpanId": s["parentSpanId"] or root["spanId"]} for s in spans]
        document = export([s | {"traceId": trace} for s in [*placed, *[root] * served]], scope)
        headers = {"content-type": "application/json"}
        url = f"http://127.0.0.1:{self.port}/v1/traces"
        request = urllib.request.Request(url, json.dumps(document).encode("utf-8"), headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(asked := Asked(self.path, headers, body, self.server.otlp_port))
        answer = self.server.script(asked)
        if answer in (CUT, HANG):
            self.server.closing.wait(60 if answer == HANG else 0)
            return
        answer = answer if isinstance(answer, Raw) else Raw(200, {"answer": answer})
        text = isinstance(answer.body, str)
        self.send_response(answer.status)
        kind = {"content-type": "text/plain" if text else "application/json"}
        for name, value in (kind | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((answer.body if text else json.dumps(answer.body)).encode("utf-8"))

    def log_message(self, *_):
        pass


class Service(ThreadingHTTPServer):
    """Its script gives the answer, a `Raw` response, `CUT` or `HANG`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = lambda asked: "Done.", []
        self.closing, self.otlp_port = threading.Event(), free_port()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def tier(self, **settings):
        return {
            "agent": "http",
            "url": f"http://127.0.0.1:{self.server_port}/chat",
            "body": {"message": "{{prompt}}", "session": "{{session}}"},
            "reply": "answer",
            "otlp_port": self.otlp_port,
            "retries": 0,
            **settings,
        }

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
