"""A shop's support agent. Nothing here is for ladder, or for tracing."""

import os
from pathlib import Path

from pydantic_ai import Agent

ORDERS = {"A-1042": ("kettle", 45), "A-2210": ("espresso machine", 640), "A-3307": ("lamp", 180)}

agent = Agent(
    os.environ.get("SUPPORT_MODEL", "openai:gpt-5.4-mini"),
    instructions=Path(__file__).with_name("policy.md").read_text(encoding="utf-8"),
    defer_model_check=True,
)
histories = {}


@agent.tool_plain
def find_order(order: str) -> str:
    """Say what an order was, and what it cost."""
    return "a {} for ${}".format(*ORDERS[order]) if order in ORDERS else "There is no such order."


@agent.tool_plain
def refund(order: str, amount: float) -> str:
    """Give money back, in dollars."""
    return f"Refunded ${amount:g} on {order}."


@agent.tool_plain
def escalate(reason: str) -> str:
    """Hand the conversation to a person."""
    return "A colleague will write within a day."


async def answer(task):
    result = await agent.run(task.prompt, message_history=histories.get(task.session))
    histories[task.session] = result.all_messages()
    return result.output
