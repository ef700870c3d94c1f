"""What ATIF and message lists share: neither says how a call went, nor how the run ended."""

import json
import re
from collections.abc import Sequence
from typing import Final

from attrs import evolve

from ladder.actions.calls import CallContext, actions_of
from ladder.agents.streams import text_of
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Result, Step

CLOSING_TOOLS = frozenset({"finish", "mark_task_complete", "transfer_to_human_agents"})
"""Calls with which OpenHands, Terminus and tau-bench's agent end a run."""
EVERY_KIND: Final = ("read", "write", "run", "skill", "tool")
_EDITORS = frozenset({"str_replace_editor", "str_replace_based_edit_tool"})
_ERROR = re.compile(r"\s*error:", re.IGNORECASE)


def content_text(content: Json) -> str:
    """A message's words. Some loggers keep a tool's output as data, which is given as JSON."""
    parts = isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content)
    if parts:
        return text_of([part for part in content if part.get("text")])
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(content, ensure_ascii=False)


def call_step(tool: Json, arguments: Json, call_id: Json) -> Step:
    """A call that has no result yet."""
    if not isinstance(tool, str):
        raise ValueError("a tool call has no name")
    try:
        args = json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        args = arguments
    if not isinstance(args, dict):
        args = {"input": args} if args else {}
    return Step("call", tool=tool, args=args, result="pending", id=str(call_id or ""))


def result_of(output: str) -> Result:
    return "error" if _ERROR.match(output) else "ok"


def with_actions(step: Step, context: CallContext) -> Step:
    tool = step.tool
    if tool in _EDITORS:
        tool = "read_file" if step.args.get("command") == "view" else "write_file"
    return evolve(step, actions=actions_of(tool, step.args, context, step.result == "error"))


def ending_of(steps: Sequence[Step]) -> Ending:
    """Whole only if the main agent had the last word, or made a call that ends a run."""
    last = next((step for step in reversed(steps) if step.parent is None), None)
    if last is None or last.kind == "user":
        return Ending("stopped", "the log ends before the agent answers")
    if last.kind == "call" and last.tool not in CLOSING_TOOLS:
        return Ending("stopped", "the log ends at a tool call, with no reply after it")
    if last.kind == "say" and not last.text.strip():
        return Ending("empty", "the last reply is empty")
    return Ending()
