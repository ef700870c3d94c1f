"""The benchmark's work on Inspect. It reads work.json, and exits 1 unless every trial passes."""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import tool


@tool
def lookup():
    async def execute(query: str) -> str:
        """Look up a record.

        Args:
            query: What to look for.
        """
        return "record 7"

    return execute


@scorer(metrics=[accuracy()])
def triggered():
    async def score(state, target):
        called = any(message.role == "tool" for message in state.messages)
        return Score(value=int(str(called) == target.text))

    return score


work = json.loads(Path("work.json").read_text(encoding="utf-8"))
task = Task(
    dataset=[Sample(prompt, target=str(positive)) for prompt, positive in work["cases"]],
    solver=[system_message(work["instructions"]), use_tools(lookup()), generate()],
    scorer=triggered(),
    epochs=work["reps"],
)
[log] = eval(
    task,
    model="openai-api/mock/scripted",
    model_base_url=work["url"],
    max_connections=work["at_once"],
    display="none",
    log_realtime=False,
)
sys.exit(log.results.scores[0].metrics["accuracy"].value != 1)
