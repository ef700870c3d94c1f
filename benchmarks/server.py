"""A fast scripted model on loopback. A request's path says what kind of agent it plays.

    /KIND/MILLISECONDS/v1/chat/completions

GET /calls gives the number of requests since it was last asked.
"""

import asyncio
import json
import random
import re
import socket
import string
from collections import Counter

from aiohttp import web

CUE = "architecture"
"""The word that only positives hold."""
REPLY = "Done, as ADR 1 says."
_LOOKUP = ("lookup", {"query": "decisions"})
_LIST = ("list_dir", {"path": "."})
_SEARCH = ("search", {"pattern": "part_49"})
_READ = ("read_file", {"path": "package_0/part_0.py"})
_COMMAND = ("run_command", {"command": "echo '# More.' >> package_0/part_0.py && echo done"})
_KNOWN_FAILURES = re.compile(r"part (5|9)\b")
_SEEN = Counter()


def _word() -> str:
    return "".join(random.choices(string.ascii_lowercase, k=8))


def _draft() -> dict:
    task = " ".join(_word() for _ in range(6))
    sides = {
        "positive": {"prompt": f"Rework the {CUE} of {task}."},
        "negative": {"prompt": f"Rework the comments of {task}."},
    }
    return {"cue": "only one is about design", **sides}


_ANSWERS = {
    "judging": lambda: json.dumps({"reason": "It cites one.", "verdict": "pass"}),
    "drafting": lambda: json.dumps([_draft() for _ in range(6)]),
    "proposing": lambda: f'<edit name="instructions"><new>Look up {_word()} first.</new></edit>',
}


def _calls(kind: str, prompt: str) -> list[tuple[str, dict]]:
    """The tool calls that come before the reply, one a turn."""
    triggers = CUE in prompt and not (kind.endswith("failing") and _KNOWN_FAILURES.search(prompt))
    if kind == "writing":
        return [("write_file", {"path": "notes/new.md", "content": "New.\n"})] + [
            _LOOKUP
        ] * triggers
    if kind == "routing":
        return [("use_skill", {"name": prompt.split()[2]})]
    if kind == "shell":
        return [_COMMAND, *[_LOOKUP] * triggers]
    if kind == "reading":
        return [_LIST, _SEARCH, _READ, *[_LOOKUP] * triggers]
    if kind.startswith("long"):
        return [_LIST, _LOOKUP if triggers else _LIST, *[_LIST] * 5]
    return [_LOOKUP] * triggers


async def _complete(request: web.Request) -> web.Response:
    _SEEN["calls"] += 1
    body, kind = json.loads(await request.read()), request.match_info["kind"]
    prompt = str(next(each["content"] for each in body["messages"] if each["role"] == "user"))
    turn = sum(each["role"] == "assistant" for each in body["messages"])
    message, finish = {"role": "assistant", "content": REPLY}, "stop"
    if kind in _ANSWERS:
        message["content"] = _ANSWERS[kind]()
    elif turn < len(calls := _calls(kind, prompt)):
        function = {"name": calls[turn][0], "arguments": json.dumps(calls[turn][1])}
        call = {"id": f"call_{turn}", "type": "function", "function": function}
        message, finish = message | {"content": None, "tool_calls": [call]}, "tool_calls"
    if milliseconds := int(request.match_info["milliseconds"]):
        await asyncio.sleep(milliseconds / 1000)
    return web.json_response(
        {
            "id": "completion",
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
        }
    )


async def _count(request: web.Request) -> web.Response:
    return web.json_response(_SEEN.pop("calls", 0))


def main() -> None:
    app = web.Application()
    app.router.add_post("/{kind}/{milliseconds}/v1/chat/completions", _complete)
    app.router.add_get("/calls", _count)
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(app, sock=listener, print=None, access_log=None, backlog=1024)


if __name__ == "__main__":
    main()
