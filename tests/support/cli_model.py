"""A scripted model on loopback that streams in the four protocols that the coding CLIs speak."""

import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from attrs import Factory, frozen

_ids = itertools.count(1)


@frozen
class Turn:
    """One answer. A call is (name, arguments); a name may be `namespace/name`."""

    text: str = ""
    calls: tuple = ()
    stop: str = ""
    """`max_tokens`, `refusal`, `cut` (the connection drops) or `hang`."""
    model: str = ""
    """The model that answers, if it is not the one that was asked for."""


@frozen
class Fault:
    status: int
    error: dict = Factory(lambda: {"type": "api_error", "message": "scripted fault"})
    headers: dict = Factory(dict)

    @classmethod
    def subscription_limit(cls):
        """As both providers send it. It resets in July 2099."""
        resets = 4_087_800_000
        limit = {"status": "rejected", "reset": str(resets), "representative-claim": "five_hour"}
        headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
        error = {"type": "usage_limit_reached", "message": "limit", "resets_at": resets}
        return cls(429, error, headers)


def _messages_events(turn, model):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 50, "output_tokens": 1}
    message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": {**message, "model": model, "usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn.text})]
    blocks = blocks if turn.text else []
    for name, args in turn.calls:
        block = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": {}}
        blocks.append((block, {"type": "input_json_delta", "partial_json": json.dumps(args)}))
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        if turn.stop == "cut":
            return
        yield {"type": "content_block_stop", "index": index}
    stop = turn.stop or ("tool_use" if turn.calls else "end_turn")
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}}
    yield {"type": "message_stop"}


def _responses_events(turn, model):
    response = {"id": f"resp_{next(_ids)}", "model": model}
    yield {"type": "response.created", "response": response}
    content = [{"type": "output_text", "text": turn.text}]
    items = [{"type": "message", "role": "assistant", "content": content}] if turn.text else []
    for name, args in turn.calls:
        namespace, _, name = name.rpartition("/")
        item = {"call_id": f"call_{next(_ids)}", "name": name}
        if namespace:
            item["namespace"] = namespace
        if isinstance(args, str):
            items.append(item | {"type": "custom_tool_call", "input": args})
        else:
            items.append(item | {"type": "function_call", "arguments": json.dumps(args)})
    for item in items:
        yield {"type": "response.output_item.done", "item": {"id": f"item_{next(_ids)}", **item}}
    usage = {"input_tokens": 150, "output_tokens": 20, "total_tokens": 170}
    response["usage"] = usage | {"input_tokens_details": {"cached_tokens": 50}}
    if reason := {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(turn.stop):
        response["incomplete_details"] = {"reason": reason}
        yield {"type": "response.incomplete", "response": response}
    elif turn.stop != "cut":
        yield {"type": "response.completed", "response": response}


def _chat_events(turn, model):
    head = {"id": f"chat_{next(_ids)}", "object": "chat.completion.chunk", "model": model}
    calls = [
        {"index": index, "id": f"call_{next(_ids)}", "type": "function"}
        | {"function": {"name": name, "arguments": json.dumps(args)}}
        for index, (name, args) in enumerate(turn.calls)
    ]
    delta = {"role": "assistant", "content": turn.text} | ({"tool_calls": calls} if calls else {})
    yield head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    if turn.stop != "cut":
        usual = "tool_calls" if calls else "stop"
        reason = {"max_tokens": "length", "refusal": "content_filter"}.get(turn.stop, usual)
        usage = {"prompt_tokens": 150, "completion_tokens": 20, "total_tokens": 170}
        usage["prompt_tokens_details"] = {"cached_tokens": 50}
        yield head | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}
        yield head | {"choices": [], "usage": usage}


def _gemini_events(turn, model):
    parts = [{"text": turn.text}] if turn.text else []
    parts += [{"functionCall": {"name": name, "args": args}} for name, args in turn.calls]
    candidate = {"content": {"role": "model", "parts": parts}, "index": 0}
    event = {"candidates": [candidate], "modelVersion": model, "responseId": f"r{next(_ids)}"}
    if turn.stop != "cut":
        reasons = {"max_tokens": "MAX_TOKENS", "refusal": "SAFETY"}
        candidate["finishReason"] = reasons.get(turn.stop, "STOP")
        usage = {"promptTokenCount": 150, "candidatesTokenCount": 20, "totalTokenCount": 170}
        event["usageMetadata"] = usage | {"cachedContentTokenCount": 50}
    yield event


def _stream(path, turn, model):
    if "/chat/completions" in path:
        chunks = [*map(json.dumps, _chat_events(turn, model)), *["[DONE]"] * (turn.stop != "cut")]
        return "".join(f"data: {chunk}\n\n" for chunk in chunks)
    if "/models/" in path:
        return "".join(f"data: {json.dumps(each)}\n\n" for each in _gemini_events(turn, model))
    events = (_messages_events if "/messages" in path else _responses_events)(turn, model)
    return "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)


def _by_model(item):
    return item.get("role") in ("assistant", "model") or item.get("type", "").endswith("_call")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if named := re.search("/models/([^:]+)", self.path):
            body["model"] = named[1]
        self.server.requests.append(body)
        self.server.headers.append(dict(self.headers))
        answer = self.server.answer(body)
        if isinstance(answer, Fault):
            code = {"code": answer.status} if named else {}
            error = json.dumps({"type": "error", "error": code | answer.error})
            self._send(answer.status, "application/json", error, answer.headers)
        elif answer.stop == "hang":
            self.server.closing.wait()
        else:
            stream = _stream(self.path, answer, answer.model or body["model"])
            headers = {"openai-model": answer.model} if answer.model else {}
            self._send(200, "text/event-stream", stream, headers)

    def _send(self, status, kind, text, headers):
        self.send_response(status)
        for name, value in {"content-type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode("utf-8"))

    def log_message(self, *_):
        pass


class CliModel(ThreadingHTTPServer):
    """`scripts` maps words in a prompt to the answers that follow it. The last answer repeats.

    An answer is a Turn, a Fault, or a function from the request to either.
    """

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.requests = []
        self.headers = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A CLI that is stopped drops its connection."""

    def answer(self, body):
        script, turns = [Turn("Done.")], 0
        said = body.get("messages") or body.get("contents") or body["input"]
        for by_model, items in itertools.groupby(said, _by_model):
            turns += by_model
            text = "" if by_model else json.dumps(list(items))
            for words, answers in self.scripts.items():
                if words in text:
                    script, turns = answers, 0
        answer = script[min(turns, len(script) - 1)]
        return answer(body) if callable(answer) else answer

    @property
    def seen(self):
        """All that reached the model."""
        return json.dumps(self.requests)
