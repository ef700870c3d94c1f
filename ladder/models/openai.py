"""OpenAI's chat completions, as served by OpenAI and by compatible servers."""

from collections.abc import Mapping, Sequence

from ladder.core.agent import MockTool
from ladder.core.fields import Json
from ladder.core.transcript import Cause, Step, Usage
from ladder.models.chat import Completion, Requested, priced
from ladder.models.endpoint import Endpoint

_WHOLE = {"stop", "tool_calls", "function_call", "eos", "eos_token", "end_turn", "stop_sequence"}


class OpenAIChat:
    def __init__(
        self, endpoint: Endpoint, params: Mapping[str, Json], system: str, tools: Sequence[MockTool]
    ) -> None:
        self._endpoint = endpoint
        # What all trials share comes first and never varies, which is what the prompt cache needs.
        self._messages: list[Json] = [{"role": "system", "content": system}] if system else []
        self._body = {**params, "messages": self._messages}
        if tools:
            self._body["tools"] = [_offer(tool) for tool in tools]

    def add(self, role: str, text: str) -> None:
        self._messages.append({"role": role, "content": text})

    def answer(self, results: Sequence[Step]) -> None:
        for call, step in zip(self._messages[-1]["tool_calls"], results, strict=True):
            self._messages.append(
                {"role": "tool", "tool_call_id": call["id"], "content": step.text}
            )

    async def complete(self) -> Completion:
        body, usage = await self._endpoint.post("/chat/completions", self._body, read_usage)
        model = body.get("model") or None
        if not body.get("choices"):
            return Completion(
                model=model, usage=usage, cause="empty", detail="no choices came back"
            )
        choice = body["choices"][0]
        message = choice.get("message") or {}
        # Servers that reason need their own fields back, but several refuse an empty one.
        kept = {key: value for key, value in message.items() if value not in (None, [])}
        self._messages.append({"role": "assistant", "content": None, **kept})
        calls = []
        for index, call in enumerate(message.get("tool_calls") or ()):
            call["id"] = call.get("id") or f"call_{len(self._messages)}_{index}"
            function = call.get("function") or {}
            request = Requested.parse(
                call["id"], function.get("name", ""), function.get("arguments")
            )
            if request.malformed:
                function["arguments"] = "{}"  # Some servers refuse their own bad JSON as history.
            calls.append(request)
        finish = "content_filter" if message.get("refusal") else choice.get("finish_reason")
        cause: Cause = "filtered" if finish == "content_filter" else "cut"
        text = _text(message.get("content"))
        if finish in _WHOLE and (calls or finish not in ("tool_calls", "function_call")):
            return Completion(text, tuple(calls), model, usage)
        return Completion(text, tuple(calls), model, usage, cause, f"finish_reason was {finish}")


def read_usage(tokens: Mapping[str, Json], model: str, provider: str) -> Usage:
    """The `usage` of a chat completion or of a response, which differ only in their names."""
    sent, made = ("prompt", "completion") if "prompt_tokens" in tokens else ("input", "output")
    count, cache = tokens.get(f"{sent}_tokens") or 0, tokens.get(f"{sent}_tokens_details") or {}
    # Some servers count thinking only in the total.
    rest = (tokens.get("total_tokens") or 0) - count
    usage = Usage(
        calls=1,
        input_tokens=count,
        cached_tokens=cache.get("cached_tokens") or 0,
        output_tokens=max(tokens.get(f"{made}_tokens") or 0, rest),
    )
    return priced(usage, model, provider, cache.get("cache_write_tokens") or 0)


def _offer(tool: MockTool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _text(content: Json) -> str:
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""
