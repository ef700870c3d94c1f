"""A scripted model behind a real loopback server that speaks the providers' three APIs.

A script is a function from a `Request` to `say(...)`, `call(...)`, `Raw(...)`, `CUT` or `HANG`.
A request that a provider would refuse gets a 400 instead, and is noted in `refused`.
"""

import contextlib
import itertools
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.strict import Provider, Refused, by_model, thinks

CUT = "cut the connection"
HANG = "never answer"
_IDS = itertools.count(1)
_APIS = {"/chat/completions": "chat", "/responses": "responses", "/v1/messages": "messages"}


def _text(content):
    if isinstance(content, list):
        return "".join(block.get("text", "") for block in content)
    return content or ""


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def api(self):
        route = self.path.partition("?")[0]
        return next((api for end, api in _APIS.items() if route.endswith(end)), None)

    @property
    def said(self):
        """The messages, or for the Responses API the items."""
        return self.body["input" if self.api == "responses" else "messages"]

    @property
    def user_messages(self):
        texts = (_text(m["content"]) for m in self.said if m.get("role") == "user")
        return [text for text in texts if text]

    @property
    def prompt(self):
        return self.user_messages[0]

    @property
    def system(self):
        own = [m["content"] for m in self.said if m.get("role") == "system"]
        return _text(own[0] if own else self.body.get("system", self.body.get("instructions")))

    @property
    def turn(self):
        """The model turn that is asked for, from 1."""
        return 1 + sum(made for made, _ in itertools.groupby(self.said, by_model))

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self):
        """The output of every tool call so far."""
        found = []
        for message in self.said:
            if message.get("role") == "tool":
                found.append(message["content"])
            elif message.get("type") == "function_call_output":
                found.append(message["output"])
            elif isinstance(message.get("content"), list):
                found += [b["content"] for b in message["content"] if b["type"] == "tool_result"]
        return found


@dataclass
class Answer:
    text: str | None = None
    calls: list = field(default_factory=list)
    stop: str | None = None
    """`length` or `filter`."""
    model: str | None = None

    def __add__(self, other):
        return Answer(self.text or other.text, self.calls + other.calls, other.stop, other.model)

    def openai(self, request):
        message = {"role": "assistant", "content": self.text}
        if self.calls:
            message["tool_calls"] = [
                {
                    "id": f"call_{request.turn}_{number}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(args)},
                }
                for number, (name, args) in enumerate(self.calls)
            ]
        usual = "tool_calls" if self.calls else "stop"
        finish = {"length": "length", "filter": "content_filter"}.get(self.stop, usual)
        return {
            "id": f"chatcmpl-{next(_IDS)}",
            "object": "chat.completion",
            "created": 1,
            "model": self.model or request.body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
        }

    def responses(self, request):
        turn, output = request.turn, []
        if thinks(request.body["model"]):
            sealed = {"summary": [], "encrypted_content": f"sealed {turn}"}
            output.append({"type": "reasoning", "id": f"rs_{turn}", **sealed})
        if self.text is not None:
            part = {"type": "output_text", "text": self.text, "annotations": []}
            phase = "commentary" if self.calls else "final_answer"
            message = {"role": "assistant", "content": [part], "phase": phase}
            output.append({"type": "message", "id": f"msg_{turn}", **message})
        for number, (name, args) in enumerate(self.calls):
            ids = {"id": f"fc_{turn}_{number}", "call_id": f"call_{turn}_{number}"}
            output.append({"type": "function_call", **ids, "name": name})
            output[-1] |= {"arguments": json.dumps(args), "status": "completed"}
        reason = {"length": "max_output_tokens", "filter": "content_filter"}.get(self.stop)
        return {
            "id": f"resp_{next(_IDS)}",
            "created_at": 1,
            "instructions": request.body.get("instructions"),
            "model": self.model or request.body["model"],
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "error": None,
            "output": output,
            "usage": {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100},
        }

    def anthropic(self, request):
        thinking = {"type": "thinking", "thinking": "", "signature": f"sealed {request.turn}"}
        content = [thinking] if thinks(request.body["model"]) else []
        content += [] if self.text is None else [{"type": "text", "text": self.text}]
        content += [
            {
                "type": "tool_use",
                "id": f"toolu_{request.turn}_{number}",
                "name": name,
                "input": args,
            }
            for number, (name, args) in enumerate(self.calls)
        ]
        usual = "tool_use" if self.calls else "end_turn"
        return {
            "model": self.model or request.body["model"],
            "content": content,
            "stop_reason": {"length": "max_tokens", "filter": "refusal"}.get(self.stop, usual),
            "usage": {"input_tokens": 1000, "output_tokens": 100},
        }


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


def say(text, **more):
    return Answer(text, **more)


def call(tool, /, **args):
    """Add two together for parallel calls."""
    return Answer(calls=[(tool, args)])


def error(status, message="no", **headers):
    names = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message}}, names)


def in_turn(*answers):
    """A script that gives these answers, a turn each, and then repeats the last."""
    return lambda request: answers[min(request.turn, len(answers)) - 1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.requests.append(request)
        answer = self.server.answer(request)
        if answer in (CUT, HANG):
            self.server.closing.wait(60 if answer == HANG else 0)
            self.close_connection = True
            return
        page = isinstance(answer.body, str)
        data = (answer.body if page else json.dumps(answer.body)).encode("utf-8")
        self.send_response(answer.status)
        kind = "text/html" if page else "application/json"
        for name, value in {
            "content-type": kind,
            "content-length": len(data),
            **answer.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with contextlib.suppress(ConnectionError, json.JSONDecodeError):
            super().handle()

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = lambda request: say("Done.")
        self.requests = []
        self.refused = []
        """Why each request was refused. The `server` fixture fails a test that leaves any here."""
        self._provider = Provider()
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request):
        if not request.api:
            self.refused.append(f"There is no {request.path}.")
            return error(404, self.refused[-1])
        try:
            self._provider.check(request.api, request.body, request.headers)
        except Refused as why:
            self.refused.append(str(why))
            return error(400, str(why))
        answer = self.script(request)
        if isinstance(answer, Answer):
            forms = {"chat": answer.openai, "messages": answer.anthropic}
            answer = Raw(200, forms.get(request.api, answer.responses)(request))
        if isinstance(answer, Raw):
            self._provider.answered(request.api, request.body, answer.body)
        return answer

    def tier(self, agent="openai", **settings):
        """The table of a tier that this server plays."""
        url = self.url + "/v1" if agent == "openai" else self.url
        return {"agent": agent, "model": "scripted", "base_url": url, "retries": 0, **settings}

    @property
    def trials(self):
        """How many conversations were begun."""
        return sum(request.turn == 1 for request in self.requests)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
