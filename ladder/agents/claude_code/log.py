"""A session that Claude Code saved. It holds the same messages as its stream."""

import heapq
import re
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve

from ladder.actions.calls import CallContext
from ladder.agents import streams
from ladder.agents.claude_code.stream import SKILL_BODY, ClaudeCodeReader, parent_of
from ladder.agents.streams import PendingCalls, Row, text_of
from ladder.core.transcript import Event, Proof, Step, Transcript

_COMMAND = re.compile(r"<command-name>(.*?)</command-name>(?:.*<command-args>(.*)</comm)?", re.S)
_DELEGATING = ("Agent", "Task")
_NOT_TYPED = ("<local-command-", "<task-notification>", "<bash-", "[Request interrupted by user")
_ADDED = re.compile(r"<(system-reminder|ide_\w+)>.*?</\1>\s*", re.S)
"""What the CLI or an editor puts beside the user's words, such as the text that is selected."""


def read_log(path: Path) -> Transcript:
    """A session from ~/.claude/projects, with its subagents' logs."""
    with streams.reading(path, "Claude Code"):
        own = streams.read_rows(path)
        logs = [own, *_subagent_logs(path, own)]
        rows = list(heapq.merge(*logs, key=lambda row: row.get("timestamp", "")))
        first = next((row for row in rows if "cwd" in row), {})
        reader = ClaudeCodeReader(PendingCalls(CallContext(first.get("cwd", ""))))
        proof = Proof(version=first.get("version") or first.get("claude_code_version"))
        transcript = streams.transcript_of(_logged(rows, reader), proof)
    started = sum(s.tool in _DELEGATING and s.result == "ok" for s in transcript.steps)
    if started > len(set(filter(None, map(parent_of, rows)))):
        return evolve(transcript, ending=streams.SUBAGENT_UNSEEN)
    return transcript


def _subagent_logs(path: Path, own: list[Row]) -> Iterator[list[Row]]:
    found: dict[str, tuple[Path, str]] = {log.name: (log, call) for log, call in _beside(path, own)}
    for log in sorted((path.with_suffix("") / "subagents").rglob("agent-*.jsonl")):
        note = log.with_suffix(".meta.json")
        about = streams.parse_row(note.read_bytes()) if note.exists() else None
        found[log.name] = log, (about or {}).get("toolUseId", log.stem)
    for log, parent in found.values():
        yield [{**row, "parent_tool_use_id": parent} for row in streams.read_rows(log)]


def _beside(path: Path, own: list[Row]) -> Iterator[tuple[Path, str]]:
    """Older releases kept all sessions' subagents in one folder. Each of ours, with its call."""
    prompts, named = {}, {}
    for row in own:
        content = row["message"]["content"] if row.get("type") in ("user", "assistant") else ()
        for block in content if isinstance(content, list) else ():
            result = row.get("toolUseResult")
            if block.get("type") == "tool_use" and block.get("name") in _DELEGATING:
                prompts[block["id"]] = block.get("input", {}).get("prompt")
            elif block.get("tool_use_id") in prompts and isinstance(result, dict):
                named[f"agent-{result.get('agentId')}.jsonl"] = block["tool_use_id"]
    sessions = {row.get("sessionId") for row in own}
    logs = sorted(path.parent.glob("agent-*.jsonl")) if prompts else []
    unmatched = [call for call in prompts if call not in {named.get(log.name) for log in logs}]
    for log in logs:
        if log.name in named:
            yield log, named[log.name]
        elif unmatched:
            # An interrupted call names no agent. The session's id is not enough to go by, since
            # the CLI also starts subagents of its own, to warm its cache.
            with log.open("rb") as file:
                first = streams.parse_row(file.readline()) or {}
            if first.get("sessionId") in sessions and "message" in first:
                asked = text_of(first["message"]["content"])
                if call := next((each for each in unmatched if prompts[each] == asked), None):
                    unmatched.remove(call)
                    yield log, call


def _logged(rows: list[Row], reader: ClaudeCodeReader) -> Iterator[Event]:
    seen: set[str] = set()
    command: Step | None = None
    for row in rows:
        # A resumed session may write earlier rows again.
        if row.get("uuid") in seen:
            continue
        seen |= {row["uuid"]} if "uuid" in row else set()
        yield from reader.read(row)
        if not parent_of(row) and row.get("type") in ("user", "assistant"):
            text = _ADDED.sub("", text_of(row["message"]["content"]))
            if row["type"] == "assistant":
                command = None
                if ending := reader.ending_after(row["message"].get("stop_reason")):
                    yield ending
            elif typed := text.startswith("<command-") and _COMMAND.search(text):
                # Most commands, such as /model, never reach the model. A skill's text follows it.
                command = Step("user", f"{typed[1]} {typed[2] or ''}".strip())
            elif command and row.get("isMeta") and not text.startswith(_NOT_TYPED):
                reader.prompted()
                yield command
                if text.startswith(SKILL_BODY):
                    yield from reader.invoked(command.text.split()[0])
                command = None
            elif _typed(row, text):
                reader.prompted()
                yield Step("user", text)
        yield from reader.read_entry(row)


def _typed(row: Row, text: str) -> bool:
    """Whether the user wrote this, and not the CLI in the user's role."""
    added = any(row.get(mark) for mark in ("isMeta", "isSynthetic", "isCompactSummary"))
    return bool(text.strip()) and not added and not text.startswith(_NOT_TYPED)
