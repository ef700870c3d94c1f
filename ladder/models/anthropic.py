"""Anthropic's Messages API."""

import re
from collections.abc import Mapping, Sequence

from ladder.core.agent import MockTool
from ladder.core.fields import Json
from ladder.core.transcript import Cause, Step, Usage
from ladder.models.chat import Completion, Requested, priced
from ladder.models.endpoint import Endpoint

_CAUSES: dict[str, Cause | None] = {
    "end_turn": None,
    "stop_sequence": None,
    "tool_use": None,
    "refusal": "filtered",
    "model_context_window_exceeded": "context",
}
_CACHED = {"cache_control": {"type": "ephemeral"}}

_THINKS = re.compile(r"claude-(?!([a-z]+-)?[1-4](?!\d))")


def room_to_think(model: str) -> int | None:
    """`max_tokens` for Claude 5 and later, which think within it without being asked.

    It is about the most that Anthropic's SDK allows an answer that is not streamed. Other models
    get less, since a server refuses more than its model can give.
    """
    return 21_000 if _THINKS.search(model) else None


class AnthropicChat:
    def __init__(
        self, endpoint: Endpoint, params: Mapping[str, Json], system: str, tools: Sequence[MockTool]
    ) -> None:
        self._endpoint = endpoint
        self._messages: list[Json] = []
        self._body = {"max_tokens": room_to_think(params["model"]) or 8192, **params}
        if tools:
            self._body["tools"] = [
                {
                    "name": tool.name,
                    "description": tool.description,
                    "input_schema": tool.parameters,
                }
                for tool in tools
            ]
        if system:
            # One cache mark after what all trials share; `complete` puts another at the end.
            self._body["system"] = [{"type": "text", "text": system, **_CACHED}]

    def add(self, role: str, text: str) -> None:
        self._messages.append({"role": role, "content": [{"type": "text", "text": text}]})

    def answer(self, results: Sequence[Step]) -> None:
        calls = [block for block in self._messages[-1]["content"] if block["type"] == "tool_use"]
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": call["id"],
                # An error with no text is refused.
                "content": step.text or ("" if step.result == "ok" else step.result),
                "is_error": step.result != "ok",
            }
            for call, step in zip(calls, results, strict=True)
        ]
        self._messages.append({"role": "user", "content": blocks})

    async def complete(self) -> Completion:
        *earlier, last = self._messages
        marked = last | {"content": [*last["content"][:-1], last["content"][-1] | _CACHED]}
        request = self._body | {"messages": [*earlier, marked]}
        body, usage = await self._endpoint.post("/v1/messages", request, read_usage)
        # Thinking blocks must go back unchanged, and a blank text block is refused.
        blocks = [
            block
            for block in body.get("content") or ()
            if block["type"] != "text" or (block.get("text") or "").strip()
        ]
        self._messages.append({"role": "assistant", "content": blocks})
        calls = tuple(
            Requested.parse(block["id"], block["name"], block.get("input"))
            for block in blocks
            if block["type"] == "tool_use"
        )
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        stop, model = body.get("stop_reason") or "missing", body.get("model") or None
        cause = "cut" if stop == "tool_use" and not calls else _CAUSES.get(stop, "cut")
        detail = f"stop_reason was {stop}"
        if stop == "max_tokens":
            detail += f"; raise max_tokens from {self._body['max_tokens']} in the tier's params"
        return Completion(text, calls, model, usage, cause, detail)


def read_usage(tokens: Mapping[str, Json], model: str | None, provider: str = "anthropic") -> Usage:
    """One message's `usage`, whose `input_tokens` leaves out what the cache read or wrote."""
    read = tokens.get("cache_read_input_tokens") or 0
    written = tokens.get("cache_creation_input_tokens") or 0
    usage = Usage(
        calls=1,
        input_tokens=(tokens.get("input_tokens") or 0) + read + written,
        cached_tokens=read,
        output_tokens=tokens.get("output_tokens") or 0,
    )
    return priced(usage, model, provider, written)
