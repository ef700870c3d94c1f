"""What the providers refuse, by their docs, their SDKs' types and the errors that users report."""

import itertools
import json
import re
from collections import defaultdict

from jsonschema import Draft202012Validator

_OPENAI = "model tools tool_choice parallel_tool_calls temperature top_p top_logprobs metadata user"
_OPENAI += " store stream service_tier safety_identifier prompt_cache_key prompt_cache_retention"
FIELDS = {
    "chat": f"{_OPENAI} messages max_tokens max_completion_tokens reasoning_effort seed stop n"
    " response_format verbosity frequency_penalty presence_penalty logit_bias logprobs",
    "responses": f"{_OPENAI} input instructions max_output_tokens reasoning text include"
    " truncation max_tool_calls",
    "messages": "model messages max_tokens system tools tool_choice thinking output_config stream"
    " stop_sequences metadata service_tier cache_control temperature top_p top_k",
}
_BLOCKS = {
    "text": ("text", "cache_control citations"),
    "thinking": ("thinking signature", ""),
    "redacted_thinking": ("data", ""),
    "tool_use": ("id name input", "cache_control caller"),
    "tool_result": ("tool_use_id", "content is_error cache_control"),
}
_ITEMS = {
    "message": ("role content", "type id status phase"),
    "reasoning": ("type id summary", "content encrypted_content status"),
    "function_call": ("type call_id name arguments", "id status"),
    "function_call_output": ("type call_id output", "id status"),
}
_SEALED = ("thinking", "redacted_thinking", "reasoning")


class Refused(Exception):
    """The message of a 400."""


def thinks(model):
    """Whether it is a current model: one that reasons unasked, and takes no sampling settings."""
    return bool(re.match(r"gpt-[5-9]|o\d|claude-[a-z]+-[5-9]", model))


def by_model(item):
    return item.get("role") == "assistant" or item.get("type") in ("reasoning", "function_call")


def _need(condition, message):
    if not condition:
        raise Refused(message)


def _shape(value, at, required, optional=""):
    _need(isinstance(value, dict), f"Invalid type for '{at}': expected an object.")
    for key in required.split():
        _need(value.get(key) is not None, f"Missing required parameter: '{at}{key}'.")
    for key in value.keys() - {*required.split(), *optional.split()}:
        raise Refused(f"Unknown parameter: '{at}{key}'.")


def _schemas(schema):
    if isinstance(schema, dict):
        yield schema
        inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
        for each in (*inner, schema.get("items")):
            yield from _schemas(each)


def _paired(calls, results):
    _need(len(set(calls)) == len(calls), "Tool call ids must be unique.")
    for id in set(results) - set(calls):
        raise Refused(f"No tool call found for the result {id}.")
    _need(sorted(calls) == sorted(results), f"Each of the tool calls {calls} needs one result.")


def _unmarked(value):
    if isinstance(value, dict):
        return {key: _unmarked(each) for key, each in value.items() if key != "cache_control"}
    return [_unmarked(each) for each in value] if isinstance(value, list) else value


def _before(body, said):
    """All that a model had seen. Cache marks may move."""
    seen = [body.get(key) for key in ("model", "system", "instructions", "tools")]
    return hash(json.dumps(_unmarked([seen, said]), sort_keys=True))


class Provider:
    """Checks requests. It remembers its answers, since some parts must come back as they were."""

    def __init__(self):
        self._reasoning = defaultdict(list)
        self._own_fields = set()
        self._sound_schemas = set()

    def answered(self, api, body, answer):
        match api, answer:
            case "chat", {"choices": [{"message": dict(message)}, *_]}:
                self._own_fields |= message.keys()
            case ("messages", {"content": list(made)}) | ("responses", {"output": list(made)}):
                said = body.get("messages") or body["input"]
                sealed = [each for each in made if each.get("type") in _SEALED]
                self._reasoning[_before(body, said)].append(sealed)

    def check(self, api, body, headers):
        """Raises `Refused`."""
        _shape(body, "", "model input" if api == "responses" else "model messages", FIELDS[api])
        _need(body.get("messages") or body.get("input"), "At least one message is required.")
        if thinks(body["model"]) and _effort(body) != "none":
            _need(body.get("temperature", 1) == 1, "Unsupported parameter: 'temperature'.")
            for key in body.keys() & {"top_p", "top_k"}:
                raise Refused(f"Unsupported parameter: '{key}'.")
        if api == "messages":
            _need("anthropic-version" in headers, "anthropic-version: header is required")
        getattr(self, f"_{api}")(body)

    def _tools(self, tools, key, longest):
        names = [tool["name"] for tool in tools]
        _need(len(set(names)) == len(names), "Tool names must be unique.")
        for name, tool in zip(names, tools, strict=True):
            _need(re.fullmatch(rf"[\w-]{{1,{longest}}}", name, re.ASCII), f"Bad tool name {name}.")
            schema, bad = tool[key], f"Invalid schema for function '{name}': "
            _need(schema.get("type") == "object", bad + "its type must be object.")
            _need(not schema.keys() & {"oneOf", "anyOf", "allOf"}, bad + "a union at the top.")
            if (text := json.dumps(schema)) not in self._sound_schemas:
                meta = Draft202012Validator(Draft202012Validator.META_SCHEMA)
                _need(meta.is_valid(schema), bad + "it is no JSON Schema.")
                self._sound_schemas.add(text)
            for each in _schemas(schema) if key == "parameters" else ():
                _need(each.get("type") != "array" or "items" in each, bad + "missing items.")
                if tool.get("strict") and each.get("type") == "object":
                    closed = each.get("additionalProperties") is False
                    whole = set(each.get("required", ())) == set(each.get("properties", ()))
                    _need(closed and whole, bad + "it does not fit strict mode.")

    def _sent_back(self, body, earlier, made, calls):
        """Reasoning holds only after what it was made from, and a call needs its reasoning."""
        sealed = [each for each in made if each.get("type") in _SEALED]
        given = self._reasoning.get(_before(body, earlier), [[]]) if sealed or calls else [[]]
        _need(sealed in given, "Reasoning was altered or dropped, or what came before it was.")

    def _chat(self, body):
        _need(body.get("tools") != [], "Invalid 'tools': empty array.")
        for tool in (tools := body.get("tools", ())):
            _shape(tool, "tools[].", "type function")
            _shape(tool["function"], "tools[].function.", "name parameters", "description strict")
        self._tools([tool["function"] for tool in tools], "parameters", 64)
        if thinks(body["model"]) and not body["model"].startswith("claude"):
            _need("max_tokens" not in body, "Unsupported parameter: 'max_tokens'.")
        if tools and re.match(r"gpt-(5\.[6-9]|[6-9])", body["model"]):
            _need(
                _effort(body) == "none",
                f"Function tools with reasoning_effort are not supported for {body['model']} in "
                "/v1/chat/completions. To use function tools, use /v1/responses or set "
                "reasoning_effort to 'none'.",
            )
        calls, results = [], []
        for index, message in enumerate(body["messages"]):
            at, role = f"messages[{index}].", message.get("role")
            if role == "tool":
                _shape(message, at, "role tool_call_id content")
                results.append(message["tool_call_id"])
                continue
            _paired(calls, results)
            calls, results = [], []
            if role != "assistant":
                _need(role in ("system", "developer", "user"), f"Invalid value: '{at}role'.")
                _shape(message, at, "role content", "name")
                continue
            own = " ".join(["content name refusal tool_calls", *self._own_fields])
            _shape(message, at, "role" if message.get("tool_calls") else "role content", own)
            _need(message.get("tool_calls") != [], f"Invalid '{at}tool_calls': empty array.")
            for call in message.get("tool_calls", ()):
                _shape(call, f"{at}tool_calls[].", "id type function")
                _shape(call["function"], f"{at}tool_calls[].function.", "name arguments")
                _need(isinstance(call["function"]["arguments"], str), "Arguments must be a string.")
                calls.append(call["id"])
        _paired(calls, results)

    def _responses(self, body):
        for tool in (tools := body.get("tools", ())):
            _shape(tool, "tools[].", "type name parameters", "description strict")
        self._tools(tools, "parameters", 64)
        _need(body.get("max_output_tokens", 16) >= 16, "Invalid 'max_output_tokens': below 16.")
        if not thinks(body["model"]):
            _need("reasoning" not in body, "Unsupported parameter: 'reasoning.effort'.")
            asked = "reasoning.encrypted_content" in body.get("include", ())
            _need(not asked, "Encrypted content is not supported with this model.")
        items = body["input"]
        for index, item in enumerate(items):
            at, kind = f"input[{index}].", item.get("type", "message")
            _need(kind in _ITEMS, f"Invalid value: '{at}type'.")
            _shape(item, at, *_ITEMS[kind])
            if kind == "message":
                roles = ("system", "developer", "user", "assistant")
                _need(item["role"] in roles, f"Invalid value: '{at}role'.")
                fits = ("output_text", "refusal") if by_model(item) else ("input_text",)
                for part in () if isinstance(item["content"], str) else item["content"]:
                    _need(part["type"] in fits, f"Invalid value: '{at}content[].type'.")
            if kind == "reasoning":
                held = item.get("encrypted_content") or body.get("store", True)
                _need(held, "Item not found. Items are not persisted when `store` is set to false.")
                following = any(by_model(each) and "id" in each for each in items[index + 1 :][:1])
                _need(following, "Reasoning was provided without its required following item.")
        _paired(
            [item["call_id"] for item in items if item.get("type") == "function_call"],
            [item["call_id"] for item in items if item.get("type") == "function_call_output"],
        )
        earlier = []
        for made, group in itertools.groupby(items, by_model):
            turn = list(group)
            if made:
                self._sent_back(body, earlier, turn, any("call_id" in each for each in turn))
            earlier += turn

    def _messages(self, body):
        _need(isinstance(body.get("max_tokens"), int), "max_tokens: Field required")
        thinking = body.get("thinking", {})
        if "budget_tokens" in thinking:
            _need(not thinks(body["model"]), '"thinking.type.enabled" is not supported.')
            _need(body["max_tokens"] > thinking["budget_tokens"], "`max_tokens` is too low.")
        for tool in (tools := body.get("tools", ())):
            _shape(tool, "tools[].", "name input_schema", "description cache_control strict")
        self._tools(tools, "input_schema", 128)
        messages, calls = body["messages"], []
        blocks = _blocks(body.get("system") or [], "system.")
        for index, message in enumerate(messages):
            at = f"messages.{index}."
            _shape(message, at, "role content")
            _need(message["role"] in ("user", "assistant"), f"{at}role: Unexpected role")
            own = _blocks(message["content"], f"{at}content.")
            _need(own, f"{at}content: all messages must have non-empty content")
            kinds = [block["type"] for block in own]
            results = [block["tool_use_id"] for block in own if block["type"] == "tool_result"]
            _need("tool_result" not in kinds[len(results) :], f"{at}content: results come first")
            _paired(calls, results)
            calls = [block["id"] for block in own if block["type"] == "tool_use"]
            if by_model(message):
                _need(not results, f"{at}content: only a user's message may have results")
                self._sent_back(body, messages[:index], own, calls)
            else:
                _need(set(kinds) <= {"text", "tool_result"}, f"{at}content: not a user's block")
            blocks += own
        _paired(calls, [])
        prefilled = by_model(messages[-1]) and thinks(body["model"])
        _need(not prefilled, "The conversation must end with a user message.")
        marks = sum("cache_control" in each for each in (body, *tools, *blocks))
        _need(marks <= 4, "A maximum of 4 blocks with cache_control may be provided.")


def _effort(body):
    return body.get("reasoning_effort") or body.get("reasoning", {}).get("effort")


def _blocks(content, at):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
    for block in blocks:
        _need(block.get("type") in _BLOCKS, f"{at}type: not a known tag")
        required, optional = _BLOCKS[block["type"]]
        _shape(block, at, f"type {required}", optional)
        _need(block.get("text", "-").strip(), f"{at}text: must contain non-whitespace text")
        _need(isinstance(block.get("input", {}), dict), f"{at}input: must be a dictionary")
        _need(block.get("content") or not block.get("is_error"), f"{at}content: an empty error")
    return blocks
