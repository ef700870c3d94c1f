"""A support agent that knows nothing of ladder or of tracing."""

from pathlib import Path

from agents import Agent, Runner, function_tool, set_trace_processors

set_trace_processors([])


@function_tool
def lookup(order: str) -> str:
    return f"order {order} is late"


@function_tool
def refund(order: str, amount: int) -> str:
    if amount < 0:
        raise ValueError("no such amount")
    return f"refunded {amount}"


policy = Path(__file__).with_name("policy.md").read_text("utf-8")
agent = Agent("support", instructions=policy, model="gpt-4o", tools=[lookup, refund])


async def answer(task):
    return (await Runner.run(agent, task.prompt)).final_output
