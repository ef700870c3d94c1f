"""A support agent that knows nothing of ladder or of tracing."""

from pathlib import Path

from pydantic_ai import Agent, ModelRetry

agent = Agent(
    "openai:gpt-4o", instructions=Path(__file__).with_name("policy.md").read_text("utf-8")
)


@agent.tool_plain
def lookup(order: str) -> str:
    return f"order {order} is late"


@agent.tool_plain
def refund(order: str, amount: int) -> str:
    if amount < 0:
        raise ModelRetry("no such amount")
    return f"refunded {amount}"


async def answer(task):
    return (await agent.run(task.prompt)).output
