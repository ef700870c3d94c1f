"""OpenAI's Responses API. Nothing is stored there, so each request holds the whole conversation."""

import math
from collections.abc import Mapping, Sequence

from ladder.core.agent import MockTool
from ladder.core.fields import Json
from ladder.core.transcript import Cause, Step
from ladder.models.chat import Completion, Requested
from ladder.models.endpoint import Endpoint
from ladder.models.openai import read_usage

_RENAMED = {
    "max_tokens": "max_output_tokens",
    "max_completion_tokens": "max_output_tokens",
    "reasoning_effort": "reasoning.effort",
    "response_format": "text.format",
    "verbosity": "text.verbosity",
}
_CHAT_ONLY = {"frequency_penalty", "presence_penalty", "logit_bias", "logprobs", "seed", "stop"}
_OURS = {"input", "instructions", "store", "background", "conversation", "previous_response_id"}


def misfit(params: Mapping[str, Json]) -> str:
    """What to do about the params that cannot go in a request. Empty if all can."""
    steps = [f"write {key} as {_RENAMED[key]}" for key in params if key in _RENAMED]
    barred = (key for key in params if key in _CHAT_ONLY or (key in _OURS and params[key]))
    return ", ".join([*steps, *(f"remove {key}" for key in barred)])


class ResponsesChat:
    def __init__(
        self, endpoint: Endpoint, params: Mapping[str, Json], system: str, tools: Sequence[MockTool]
    ) -> None:
        self._endpoint = endpoint
        self._items: list[Json] = []
        self._unanswered: Sequence[Requested] = ()
        self._body = {**params, "store": False, "input": self._items}
        if system:
            self._body["instructions"] = system
        if tools:
            self._body["tools"] = [_offer(tool) for tool in tools]

    def add(self, role: str, text: str) -> None:
        self._items.append({"role": role, "content": text})

    def answer(self, results: Sequence[Step]) -> None:
        for call, step in zip(self._unanswered, results, strict=True):
            self._items.append(
                {"type": "function_call_output", "call_id": call.id, "output": step.text}
            )

    async def complete(self) -> Completion:
        body, usage = await self._endpoint.post("/responses", self._body, read_usage)
        output = body.get("output") or ()
        # Each item goes back whole and in order, or the model would lose its reasoning.
        self._items += output
        self._unanswered = calls = tuple(
            Requested.parse(item["call_id"], item["name"], item.get("arguments"))
            for item in output
            if item["type"] == "function_call"
        )
        messages = [item.get("content") or () for item in output if item["type"] == "message"]
        text = "\n".join("".join(part.get("text") or "" for part in each) for each in messages)
        cause, detail = _ending(body)
        # llama.cpp calls a reply that it cut complete.
        if not cause and usage.output_tokens >= self._body.get("max_output_tokens", math.inf):
            cause, detail = "cut", "the reply ended at max_output_tokens"
        if any(part["type"] == "refusal" for each in messages for part in each):
            cause, detail = "filtered", "the reply was a refusal"
        return Completion(text, calls, body.get("model") or None, usage, cause, detail)


def _offer(tool: MockTool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    # Strict is the default here, and it would make the model give every optional argument.
    return {"type": "function", **function, "strict": False}


def _ending(body: Mapping[str, Json]) -> tuple[Cause | None, str]:
    status = body.get("status") or "missing"
    if reason := (body.get("incomplete_details") or {}).get("reason"):
        return "filtered" if reason == "content_filter" else "cut", f"the reply ended at {reason}"
    if status != "completed":
        return "cut", f"the response's status was {status}"
    if any(item.get("status") in ("incomplete", "in_progress") for item in body["output"] or ()):
        return "cut", "a part of the response was incomplete"
    return None, ""
