"""What it costs to follow an application's spans in this process."""

from collections.abc import Iterator

from benchmarks.bench import Bench, Row, fastest, under

_CONFIG = """\
[behaviour]
name = "refund"
trigger = { matches = "Refunded" }

[levels.1]

[tiers.main]
agent = "python"
function = "app:answer"
"""
_PAIR = "positive: {prompt: Refund order 7.}\nnegative: {prompt: Find order 7.}\n"
_PLAIN = """
async def answer(message: str):
    return "Refunded." if "Refund" in message else "It is late."
"""
_TRACED = """
import json
from opentelemetry import trace

tracer = trace.get_tracer("app")
SYSTEM = json.dumps([{"type": "text", "content": "Be kind to every customer. " * 150}])

def chat(sent, part):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.system_instructions": SYSTEM,
        "gen_ai.input.messages": json.dumps(sent),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [part]}]),
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.output_tokens": 100,
    }
    tracer.start_span("chat", attributes=attributes).end()
    sent.append({"role": "assistant", "parts": [part]})

async def answer(message: str):
    reply = "Refunded." if "Refund" in message else "It is late."
    sent = [{"role": "user", "parts": [{"type": "text", "content": message}]}]
    with tracer.start_as_current_span("agent"):
        for id in map(str, range(CALLS)):
            chat(sent, {"type": "tool_call", "id": id, "name": "find", "arguments": {"order": 7}})
            ran = {"operation.name": "execute_tool", "tool.name": "find", "tool.call.id": id}
            tracer.start_span("find", attributes={f"gen_ai.{k}": ran[k] for k in ran}).end()
        chat(sent, {"type": "text", "content": reply})
    return reply
"""


def _milliseconds(bench: Bench, code: str) -> float:
    root, reps = bench.new_folder(), max(2, 500 // bench.shrink)
    files = {"ladder.toml": _CONFIG, "app.py": code, "scenarios/level-1/order.yaml": _PAIR}
    files["wording/instructions.md"] = "Be kind to every customer. " * 150
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    bench.ladder(root, "freeze")
    few, many = (
        fastest(bench.ladder(root, "run", "--draft", "--reps", n) for _ in range(3)).cpu
        for n in (1, 1 + reps)
    )
    return (many - few) / (2 * reps) * 1000


def rows(bench: Bench) -> Iterator[Row]:
    plain = _milliseconds(bench, _PLAIN)
    yield Row("CPU per extra trial, with no spans", f"{plain:.2f} ms")
    added = _milliseconds(bench, f"CALLS = 2{_TRACED}") - plain
    yield under("Added by 3 requests and 2 tool calls", added, 5, "ms")
    added = _milliseconds(bench, f"CALLS = 20{_TRACED}") - plain
    yield Row("Added by 21 requests and 20 tool calls", f"{added:.2f} ms")
