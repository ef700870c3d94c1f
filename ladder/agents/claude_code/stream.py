"""Claude Code's `stream-json` output and its saved logs, which hold the same messages."""

import heapq
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from attrs import Factory, define, evolve

from ladder.actions.calls import CallContext
from ladder.agents import streams
from ladder.agents.streams import PendingCalls, Row, text_of
from ladder.core.transcript import Cause, Ending, Event, Proof, Result, Step, Transcript, Usage
from ladder.models.anthropic import read_usage
from ladder.models.faults import cause_of_status

_ERRORS: dict[str, Cause] = {
    "authentication_failed": "login",
    "billing_error": "login",
    "model_not_found": "setup",
    "max_output_tokens": "cut",
    "rate_limit": "rate_limit",
}
_REMEDIES = {
    "login": "run `claude auth login`, or check ANTHROPIC_API_KEY and its balance",
    "setup": "check the tier's model",
}
_LIMITS = ("error_max_turns", "error_max_budget_usd")
_COMMAND = re.compile(r"<command-name>(.*?)</command-name>(?:.*<command-args>(.*)</comm)?", re.S)
_NOT_TYPED = ("<local-command-", "<task-notification>", "<bash-", "[Request interrupted by user")
_SKILL_BODY = "Base directory for this skill:"
_NOT_RUN = ("The user doesn't want to proceed with this tool", "<tool_use_error>InputValidation")
_ADDED = re.compile(r"<(system-reminder|ide_\w+)>.*?</\1>\s*", re.S)
"""What the CLI or an editor puts beside the user's words, such as the text that is selected."""


@define
class ClaudeCodeReader:
    """Turns one session's rows into events, in order."""

    calls: PendingCalls
    turn: int = 0
    _messages: set[str] = Factory(set)
    _counted: Usage = Usage()
    _faults: dict[str | None, Ending] = Factory(dict)
    """Each agent's API error, if that was its last message. Keyed by the call that started it."""
    _invoked: bool = False
    """The user's latest message named a skill."""
    _resets: float | None = None

    def read(self, row: Row) -> Iterator[Event]:
        match row.get("type"), row.get("subtype"):
            case "assistant", _:
                yield from self._assistant(row)
            case "user", _:
                yield from self._results(row)
            case "rate_limit_event", _:
                limit = row["rate_limit_info"]
                self._resets = limit.get("resetsAt") if limit["status"] == "rejected" else None
            case "system", "api_retry" if row.get("error_status") == 429:
                yield Usage(throttled=1)
            # One retry lets Claude Code renew a login. With a bad key it would retry for minutes.
            case "system", "api_retry" if row.get("error_status") == 401 and row["attempt"] > 1:
                yield Ending("login", f"Claude Code's login was refused; {_REMEDIES['login']}")
            case "result", _:
                yield self._uncounted(row)
                self._invoked = False
                yield self._ending(row)

    def invoked(self, skill: str) -> Iterator[Step]:
        """A message that starts with /NAME loads the skill with no call from the model."""
        self._invoked, turn = True, self.turn + 1
        self.calls.begin(
            Step("call", tool="Skill", args={"skill": skill}, id=f"/{turn}", turn=turn)
        )
        return self.calls.finish(f"/{turn}", "ok", "")

    def _assistant(self, row: Row) -> Iterator[Event]:
        message, parent = row["message"], _parent(row)
        model = message.get("model")
        if model == "<synthetic>":
            yield from self._synthetic(row, parent)
            return
        # Each content block comes as a row of its own, with the message's usage repeated.
        if message["id"] not in self._messages:
            self._messages.add(message["id"])
            self._faults.pop(parent, None)
            self.turn += parent is None
            usage = read_usage(message.get("usage") or {}, model)
            self._counted += usage
            yield usage
        step = Step("say", parent=parent, model=model, turn=self.turn)
        for block in message["content"]:
            if block["type"] == "text" and block["text"].strip():
                yield evolve(step, text=block["text"])
            elif block["type"] == "tool_use":
                args = block["input"] if isinstance(block["input"], dict) else {}
                self.calls.folders[block["id"]] = row.get("cwd", ".")
                call = evolve(step, kind="call", tool=block["name"], args=args, id=block["id"])
                yield self.calls.begin(call)

    def _synthetic(self, row: Row, parent: str | None) -> Iterator[Step]:
        """A message that the CLI wrote in the model's role."""
        if row.get("error") or row.get("isApiErrorMessage"):
            self._faults[parent] = self._api_fault(row)
        elif self._invoked and "local_command_source" in row and not self._faults:
            # A skill with `context: fork` answers the user with no turn of the main agent's.
            self.turn += 1
            yield Step("say", text_of(row["message"]["content"]), turn=self.turn)

    def _results(self, row: Row) -> Iterator[Step]:
        content = row["message"]["content"]
        notes = {note["id"]: note for note in row.get("tool_result_meta") or ()}
        for block in content if isinstance(content, list) else ():
            if block["type"] != "tool_result":
                continue
            text, note = text_of(block.get("content")), notes.get(block["tool_use_id"], {})
            result: Result = "error" if block.get("is_error") else "ok"
            refused = note.get("non_execution_kind") or row.get("toolDenialKind")
            if result == "error" and (refused or text.startswith(_NOT_RUN)):
                result = "denied"
            yield from self.calls.finish(block["tool_use_id"], result, text)

    def _api_fault(self, row: Row) -> Ending:
        said = " ".join(text_of(row["message"]["content"]).split())
        if self._resets and row.get("error") == "rate_limit":
            when = datetime.fromtimestamp(self._resets).astimezone().strftime("%Y-%m-%d %H:%M %Z")
            return Ending("quota", f"the Claude subscription's limit is reached until {when}")
        status = row.get("api_error_status") or row.get("apiErrorStatus")
        cause = _ERRORS.get(row.get("error", "")) or cause_of_status(status)
        if row.get("api_error") == "usage_limit_reached":
            cause = "quota"
        elif row["message"].get("stop_reason") == "refusal":
            cause = "filtered"
        remedy = f"; {_REMEDIES[cause]}" if cause in _REMEDIES else ""
        return Ending(cause, f"Claude Code said: {said}{remedy}")

    def _uncounted(self, result: Row) -> Usage:
        """The session's own totals are exact, and replace what was estimated on the way."""
        models = list((result.get("modelUsage") or {}).values())
        if not models:
            return Usage()
        cached = sum(each["cacheReadInputTokens"] for each in models)
        fresh = sum(each["inputTokens"] + each["cacheCreationInputTokens"] for each in models)
        rest = Usage(
            input_tokens=cached + fresh - self._counted.input_tokens,
            cached_tokens=cached - self._counted.cached_tokens,
            output_tokens=sum(m["outputTokens"] for m in models) - self._counted.output_tokens,
            cost=result["total_cost_usd"] - (self._counted.cost or 0),
        )
        self._counted += rest
        return rest

    def _ending(self, result: Row) -> Ending:
        said = "; ".join(result.get("errors") or ()) or result.get("result") or result["subtype"]
        if result["subtype"] in _LIMITS:
            return Ending("turn_limit", said)
        if result.get("terminal_reason") == "prompt_too_long":
            return Ending("context", said)
        # An API fault has the subtype `success` too.
        if result["is_error"] or result["subtype"] != "success":
            return self._faults.get(None) or Ending("crash", f"Claude Code failed: {said}")
        if result.get("subagent_stats", {}).get("failed") and not self._faults:
            return Ending("crash", "a subagent failed before it had finished")
        return self.ending_after(result.get("stop_reason")) or self._finished()

    def ending_after(self, stop_reason: str | None) -> Ending | None:
        """How the agent's turn ended, if the message with this stop reason ended it."""
        if None in self._faults:
            return self._faults[None]
        if stop_reason in ("max_tokens", "model_context_window_exceeded"):
            return Ending("cut", "the reply reached the token limit")
        if stop_reason == "refusal":
            return Ending("filtered", "the model's reply was stopped by a filter")
        return self._finished() if stop_reason in ("end_turn", "stop_sequence") else None

    def _finished(self) -> Ending:
        return next(map(streams.of_subagent, self._faults.values()), Ending())


def read_log(path: Path) -> Transcript:
    """A session from ~/.claude/projects, with the subagents in the folder of the same name."""
    with streams.reading(path, "Claude Code"):
        logs = [streams.read_rows(path), *_subagent_logs(path)]
        rows = list(heapq.merge(*logs, key=lambda row: row.get("timestamp", "")))
        first = next((row for row in rows if "cwd" in row), {})
        reader = ClaudeCodeReader(PendingCalls(CallContext(first.get("cwd", ""))))
        proof = Proof(version=first.get("version") or first.get("claude_code_version"))
        transcript = streams.transcript_of(_logged(rows, reader), proof)
    started = sum(s.tool in ("Agent", "Task") and s.result == "ok" for s in transcript.steps)
    if started > len(set(filter(None, map(_parent, rows)))):
        return evolve(transcript, ending=streams.SUBAGENT_UNSEEN)
    return transcript


def _parent(row: Row) -> str | None:
    """Older releases kept a subagent's rows in its parent's log, with no mark of the call."""
    unmarked = row.get("agentId", "subagent") if row.get("isSidechain") else None
    return row.get("parent_tool_use_id") or unmarked


def _subagent_logs(path: Path) -> Iterator[list[Row]]:
    for log in sorted((path.with_suffix("") / "subagents").rglob("agent-*.jsonl")):
        note = log.with_suffix(".meta.json")
        about = streams.parse_row(note.read_bytes()) if note.exists() else None
        parent = (about or {}).get("toolUseId", log.stem)
        yield [{**row, "parent_tool_use_id": parent} for row in streams.read_rows(log)]


def _logged(rows: list[Row], reader: ClaudeCodeReader) -> Iterator[Event]:
    seen: set[str] = set()
    command: Step | None = None
    for row in rows:
        # A resumed session may write earlier rows again.
        if row.get("uuid") in seen:
            continue
        seen |= {row["uuid"]} if "uuid" in row else set()
        yield from reader.read(row)
        if _parent(row) or row.get("type") not in ("user", "assistant"):
            continue
        text = _ADDED.sub("", text_of(row["message"]["content"]))
        if row["type"] == "assistant":
            command = None
            if ending := reader.ending_after(row["message"].get("stop_reason")):
                yield ending
        elif typed := text.startswith("<command-") and _COMMAND.search(text):
            # Most commands, such as /model, never reach the model. A skill's text follows it.
            command = Step("user", f"{typed[1]} {typed[2] or ''}".strip())
        elif command and row.get("isMeta") and not text.startswith(_NOT_TYPED):
            yield command
            if text.startswith(_SKILL_BODY):
                yield from reader.invoked(command.text.split()[0])
            command = None
        elif _typed(row, text):
            yield Step("user", text)


def _typed(row: Row, text: str) -> bool:
    """Whether the user wrote this, and not the CLI in the user's role."""
    added = any(row.get(mark) for mark in ("isMeta", "isSynthetic", "isCompactSummary"))
    return bool(text.strip()) and not added and not text.startswith(_NOT_TYPED)
