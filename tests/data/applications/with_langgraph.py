"""A support agent that knows nothing of ladder or of tracing. Its tools run in a thread pool."""

from pathlib import Path

from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def lookup(order: str) -> str:
    """Find an order."""
    return f"order {order} is late"


@tool
def refund(order: str, amount: int) -> str:
    """Give money back."""
    if amount < 0:
        raise ValueError("no such amount")
    return f"refunded {amount}"


policy = Path(__file__).with_name("policy.md").read_text("utf-8")
model = ChatOpenAI(model="gpt-4o").bind_tools([lookup, refund])


def think(state):
    return {"messages": [model.invoke([("system", policy), *state["messages"]])]}


graph = StateGraph(MessagesState).add_node(think)
graph.add_node("tools", ToolNode([lookup, refund], handle_tool_errors=True))
graph.add_edge(START, "think").add_conditional_edges("think", tools_condition)
app = graph.add_edge("tools", "think").compile()


def answer(task):
    return app.invoke({"messages": [("user", task.prompt)]})["messages"][-1].text
