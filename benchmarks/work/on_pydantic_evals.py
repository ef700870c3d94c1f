"""The same work on pydantic-evals, with a Pydantic AI agent. It stores nothing."""

import json
import sys
from pathlib import Path

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

work = json.loads(Path("work.json").read_text(encoding="utf-8"))
model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=work["url"]))
agent = Agent(model, instructions=work["instructions"])


@agent.tool_plain
async def lookup(query: str) -> str:
    """Look up a record."""
    return "record 7"


async def triggered(prompt: str) -> bool:
    messages = (await agent.run(prompt)).all_messages()
    return any(part.part_kind == "tool-call" for message in messages for part in message.parts)


cases = [Case(inputs=prompt, expected_output=positive) for prompt, positive in work["cases"]]
report = Dataset(name="consult", cases=cases, evaluators=[EqualsExpected()]).evaluate_sync(
    triggered, max_concurrency=work["at_once"], repeat=work["reps"], progress=False
)
sys.exit(bool(report.failures) or report.averages().assertions != 1)
