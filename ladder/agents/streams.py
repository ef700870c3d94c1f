"""What the readers of coding agents' streams and logs share."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from attrs import Factory, define, evolve, frozen

from ladder.actions.calls import CallContext, actions_of
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Event, Proof, Result, Step, Transcript, TranscriptBuilder
from ladder.files.documents import FileError
from ladder.workspace import sandbox

Row: TypeAlias = Mapping[str, Json]
"""One JSON line of a CLI's stream or log."""

MOCK_SERVER = "tools"
"""The MCP server that offers the mock tools. The model sees this name, so it hints at no test."""
SUBAGENT_UNSEEN = Ending("cut", "a subagent was still at work, or its log is missing")
_WORKTREE = re.compile(r"\.claude/worktrees/[^/]+/")


def of_subagent(fault: Ending) -> Ending:
    return evolve(fault, detail=f"a subagent failed. {fault.detail}")


def parse_row(line: str | bytes) -> Row | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def read_rows(path: Path) -> list[Row]:
    """A log's lines. The last may be half written; damage elsewhere could hide a step."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = [(number, parse_row(line)) for number, line in enumerate(file, 1) if line.strip()]
    for number, row in lines[:-1]:
        if row is None:
            raise FileError(path, "not a JSON object, as each line of a log is", number)
    return [row for _, row in lines if row is not None]


@define
class LogTail:
    """Reads logs while a CLI writes them."""

    _read: dict[Path, int] = Factory(dict)

    def rows(self, path: Path) -> list[Row]:
        """The whole lines that it has gained. None, if it is not there yet."""
        with suppress(FileNotFoundError), path.open("rb") as file:
            file.seek(self._read.setdefault(path, 0))
            lines = [line for line in file if line.endswith(b"\n")]
            self._read[path] += sum(map(len, lines))
            return list(filter(None, map(parse_row, lines)))
        return []


@contextmanager
def reading(path: Path, program: str) -> Iterator[None]:
    """Turns a file that cannot be opened, or has another shape, into an error that says so."""
    try:
        yield
    except OSError as error:
        raise FileError(path, f"cannot read {error.filename or 'it'}: {error.strerror}") from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise FileError(path, f"it is not a log of {program} that ladder can read") from error


def text_of(content: Json) -> str:
    """The words in a string or a list of content blocks."""
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return str(content or "")


@frozen
class Like:
    """What one of a CLI's own tools means, by a tool that ladder knows."""

    tool: str
    """Such as Read, Write, Bash, Grep, Skill or apply_patch. Glob does nothing to a file."""
    args: Callable[[Row], Row] = dict
    """From the CLI's arguments to that tool's."""


@define
class PendingCalls:
    """Holds each tool call until its result comes, and works out the call's actions."""

    context: CallContext
    tools: Mapping[str, Like] = Factory(dict)
    """The CLI's tools that `actions/calls.py` lacks."""
    waiting: dict[str, Step] = Factory(dict)
    folders: dict[str, str] = Factory(dict)
    """By call id, the folder that the agent's shell was in."""
    skills: dict[str, str] = Factory(dict)
    """The skill that a name loads, where the agent has several names for one."""

    def begin(self, call: Step) -> Step:
        """A tool of an MCP server must be named `mcp__SERVER__TOOL`, whatever the CLI calls it."""
        tool, like = call.tool.removeprefix(f"mcp__{MOCK_SERVER}__"), self.tools.get(call.tool)
        call = evolve(call, tool=tool, like=like.tool if like else "")
        self.waiting[call.id] = self._with_result(call, "pending")
        return self.waiting[call.id]

    def finish(self, id: str, result: Result, text: str) -> Iterator[Step]:
        if call := self.waiting.pop(id, None):
            step = self._with_result(evolve(call, text=text), result)
            denied = sandbox.refused_write(step.actions, text)
            yield evolve(step, result="denied") if denied else step

    def _with_result(self, call: Step, result: Result) -> Step:
        context = evolve(self.context, cwd=self.folders.get(call.id, "."))
        args = dict(self.tools[call.tool].args(call.args) if call.like else call.args)
        # Claude Code's file tools follow its shell into a folder.
        if isinstance(args.get("file_path"), str):
            args["file_path"] = posixpath.join(context.cwd, args["file_path"])
        tool = "Bash" if call.tool == "Monitor" else call.meaning
        actions = actions_of(tool, args, context, result == "error")
        # Claude Code's worktrees are copies of the workspace, so their paths count as its own.
        placed = (
            each if each.kind == "run" else evolve(each, target=_WORKTREE.sub("", each.target))
            for each in actions
        )
        named = (
            evolve(each, target=self.skills.get(each.target, each.target))
            if each.kind == "skill"
            else each
            for each in placed
        )
        return evolve(call, result=result, actions=tuple(named))


def transcript_of(events: Iterable[Event], proof: Proof) -> Transcript:
    """A saved session's transcript. It counts as stopped if a step follows the last ending."""
    builder, ending = TranscriptBuilder(proof=proof), None
    for event in events:
        if isinstance(event, Ending):
            ending = event
            continue
        if isinstance(event, Step) and event.parent is None and event.id not in builder.calls:
            ending = None
        builder.add(event)
    if not builder.steps:
        raise ValueError("it holds no conversation")
    ending = ending or Ending("stopped", "the log ends while the agent is at work")
    transcript = builder.transcript(ending)
    if ending.kind == "done" and not transcript.reply:
        return evolve(transcript, ending=Ending("empty", "the agent ended with no reply"))
    return transcript
