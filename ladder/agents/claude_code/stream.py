"""Claude Code's `stream-json` output, and the entries of its logs that go with it."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from attrs import Factory, define, evolve

from ladder.agents import streams
from ladder.agents.streams import PendingCalls, Row, text_of
from ladder.core.transcript import Cause, Ending, Event, Result, Step, Usage
from ladder.models.anthropic import read_usage
from ladder.models.faults import from_status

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
SKILL_BODY = "Base directory for this skill:"
_NOT_RUN = ("The user doesn't want to proceed with this tool", "<tool_use_error>InputValidation")
_CUT = Ending("cut", "the reply reached the token limit")


@define
class ClaudeCodeReader:
    """Turns one session's rows into events, in order."""

    calls: PendingCalls
    turn: int = 0
    _messages: dict[str, Usage] = Factory(dict)
    """What has been counted of each reply."""
    _counted: Usage = Usage()
    _faults: dict[str | None, Ending] = Factory(dict)
    """Each agent's API error, if that was its last message. Keyed by the call that started it."""
    _invoked: bool = False
    """The user's latest message named a skill."""
    _resets: float | None = None
    _last: Literal["prompt", "unfinished", "cut", "finished"] = "prompt"
    """What the main agent last got or gave. The retry of a broken reply is in that reply's turn."""
    _skills: dict[str | None, Step] = Factory(dict)
    """The uses of a skill whose text is still to come, by call. None is the user's /NAME."""
    _instructions: dict[str | None, set[str]] = Factory(dict)
    """The project's instruction files that each agent was given."""
    _forks: set[str | None] = Factory(set)
    """The subagents that began with a copy of the conversation, instructions included."""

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

    def read_entry(self, entry: Row) -> Iterator[Step | Usage]:
        """Take from an entry of the log what the stream leaves out."""
        parent = parent_of(entry)
        if entry.get("type") == "assistant":
            yield from self.output_tokens(entry["message"])
        match entry:
            case {"type": "assistant", "message": {"stop_reason": str(why)}} if parent is None:
                self._last = "cut" if why == "max_tokens" else "finished"
            case {"type": "user", "isMeta": True, "message": {"content": content}}:
                call, text = entry.get("sourceToolUseID"), text_of(content)
                if text.startswith(SKILL_BODY) and (use := self._skills.pop(call, None)):
                    yield evolve(use, text=f"{use.text}\n{text}".lstrip())
            case {"type": "fork-context-ref"}:
                self._forks.add(parent)
            case {"type": "attachment", "attachment": attachment}:
                given = self._instructions.setdefault(parent, set())
                if attachment["type"] == "instructions":
                    given |= {f["path"] for f in attachment["files"] if f["type"] == "Project"}
                elif file := _attached_file(attachment):
                    call = self._unasked(entry["uuid"], "Read", {"file_path": file[0]}, parent)
                    yield from self.calls.finish(call.id, "ok", file[1])

    def output_tokens(self, message: Row) -> Iterator[Usage]:
        """The stream has a reply's usage as it began, so a budget would miss all that it wrote."""
        whole = read_usage(message.get("usage") or {}, message.get("model"))
        counted = self._messages.get(message.get("id", ""), whole)
        if (more := whole.output_tokens - counted.output_tokens) > 0:
            cost = whole.cost and whole.cost - (counted.cost or 0)
            self._messages[message["id"]] = whole
            self._counted += (rest := Usage(output_tokens=more, cost=cost))
            yield rest

    def prompted(self) -> None:
        self._last = "prompt"

    def invoked(self, skill: str) -> Iterator[Step]:
        """A message that starts with /NAME loads the skill with no call from the model."""
        self._invoked = True
        call = self._unasked(f"/{self.turn + 1}", "Skill", {"skill": skill}, None)
        for use in self.calls.finish(call.id, "ok", ""):
            self._skills[None] = use
            yield use

    def _step(self, parent: str | None) -> Step:
        given = self._instructions.get(parent)
        lacks = given is not None and not given >= self._instructions.get(None, set())
        uninstructed = lacks and parent not in self._forks
        return Step("say", parent=parent, turn=self.turn, uninstructed=uninstructed)

    def _unasked(self, id: str, tool: str, args: Row, parent: str | None) -> Step:
        """Begin a call for text that the model did not ask for. It takes no turn of its own."""
        turn = self.turn + (self._last == "prompt")
        call = evolve(self._step(parent), kind="call", tool=tool, args=args, id=id, turn=turn)
        return self.calls.begin(call)

    def _assistant(self, row: Row) -> Iterator[Event]:
        message, parent = row["message"], parent_of(row)
        model = message.get("model")
        if model == "<synthetic>":
            yield from self._synthetic(row, parent)
            return
        # Each content block comes as a row of its own, with the message's usage repeated.
        if message["id"] not in self._messages:
            self._faults.pop(parent, None)
            if parent is None:
                self.turn += self._last in ("prompt", "finished")
                self._last = "unfinished"
            usage = read_usage(message.get("usage") or {}, model)
            self._messages[message["id"]] = usage
            self._counted += usage
            yield usage
        step = evolve(self._step(parent), model=model)
        for block in message["content"]:
            if block["type"] == "text" and block["text"].strip():
                yield evolve(step, text=block["text"])
            elif block["type"] == "tool_use":
                args = block["input"] if isinstance(block["input"], dict) else {}
                # In a trial, a hook may have told of the folder already.
                self.calls.folders.setdefault(block["id"], row.get("cwd", "."))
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
            refused = note.get("non_execution_kind") or note.get("refused_by")
            refused = refused or row.get("toolDenialKind")
            if result == "error" and (refused or text.startswith(_NOT_RUN)):
                result = "denied"
            for step in self.calls.finish(block["tool_use_id"], result, text):
                if step.parent is None and self._last == "unfinished":
                    self._last = "finished"
                if step.tool == "Skill":
                    self._skills[step.id] = step
                yield step

    def _api_fault(self, row: Row) -> Ending:
        said = " ".join(text_of(row["message"]["content"]).split())
        if self._resets and row.get("error") == "rate_limit":
            when = datetime.fromtimestamp(self._resets).astimezone().strftime("%Y-%m-%d %H:%M %Z")
            return Ending("quota", f"the Claude subscription's limit is reached until {when}")
        status = row.get("api_error_status") or row.get("apiErrorStatus")
        cause = from_status(status, {}, said, "").cause if status else "transport"
        # Claude Code's own codes do not tell a spending limit from a rate limit, or a filter's 403.
        if cause not in ("quota", "login", "filtered"):
            cause = _ERRORS.get(row.get("error", ""), cause)
        if row.get("api_error") == "usage_limit_reached":
            cause = "quota"
        elif row["message"].get("stop_reason") == "refusal":
            cause = "filtered"
        remedy = f"; {_REMEDIES[cause]}" if cause in _REMEDIES else ""
        return Ending(cause, f"Claude Code said: {said.rstrip('.') if remedy else said}{remedy}")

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
            # `within` takes a turn limit to mean that no step of those turns is missing.
            if result.get("stop_reason") == "max_tokens":
                return _CUT
            return self._subagent_fault() or Ending("turn_limit", said)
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
            return _CUT
        if stop_reason == "refusal":
            return Ending("filtered", "the model's reply was stopped by a filter")
        return self._finished() if stop_reason in ("end_turn", "stop_sequence") else None

    def _finished(self) -> Ending:
        return self._subagent_fault() or Ending()

    def _subagent_fault(self) -> Ending | None:
        return next((streams.of_subagent(f) for call, f in self._faults.items() if call), None)


def _attached_file(attachment: Row) -> tuple[str, str] | None:
    """The path and text of a file that Claude Code put before the model."""
    match attachment:
        case {"type": "file", "filename": str(path), "content": {"file": {"content": str(text)}}}:
            return path, text
        case {"type": "file", "filename": str(path)}:
            return path, ""
        case {"type": "nested_memory", "path": str(path), "content": {"content": str(text)}}:
            return path, text
    return None


@define
class Mirror:
    """Joins a live stream to the copy of its logs that `--session-mirror` sends a moment later.

    A reply waits until the log has it too, so that what the model was given comes before it.
    """

    reader: ClaudeCodeReader
    _held: list[Row] = Factory(list)
    _logs: dict[str, list[Row]] = Factory(dict)
    """By file, the entries that the reader has not had."""

    def read(self, row: Row) -> Iterator[Event]:
        kind = row.get("type")
        if kind == "transcript_mirror":
            self._logs.setdefault(row["filePath"], []).extend(row["entries"])
        elif kind in ("assistant", "user"):
            self._held.append(row)
        elif kind == "result":
            yield from self.release(everything=True)
            # The last turn's results count though no reply follows, and so does what they bring.
            if row["subtype"] in _LIMITS:
                for entry in (e for log in self._logs.values() for e in log if not parent_of(e)):
                    yield from self.reader.read_entry(entry)
            self._logs.clear()
            yield from self.reader.read(row)
        else:
            yield from self.reader.read(row)
        yield from self.release()

    @property
    def behind(self) -> bool:
        return bool(self._held)

    def written(self) -> Iterator[Usage]:
        """The output tokens of the latest replies, which otherwise come with the next."""
        for entry in (e for log in self._logs.values() for e in log if e["type"] == "assistant"):
            yield from self.reader.output_tokens(entry["message"])

    def release(self, everything: bool = False) -> Iterator[Event]:
        while self._held:
            earlier = self._take_entries_before(self._held[0])
            if earlier is None and not everything:
                return
            row = self._held.pop(0)
            for entry in earlier or ():
                yield from self.reader.read_entry({**entry, "parent_tool_use_id": parent_of(row)})
            yield from self.reader.read(row)

    def _take_entries_before(self, row: Row) -> list[Row] | None:
        """None for a reply that is not in a log yet."""
        if row["type"] != "assistant" or row["message"].get("model") == "<synthetic>":
            return []
        for log in self._logs.values():
            for index, entry in enumerate(log):
                same = (
                    entry["type"] == "assistant" and entry["message"]["id"] == row["message"]["id"]
                )
                # A fork's log begins with a copy of the reply that started it.
                if same and bool(parent_of(entry)) == bool(parent_of(row)):
                    earlier, log[:index] = log[:index], []
                    return earlier
        return None


def parent_of(row: Row) -> str | None:
    """Older releases kept a subagent's rows in its parent's log, with no mark of the call."""
    unmarked = row.get("agentId", "subagent") if row.get("isSidechain") else None
    return row.get("parent_tool_use_id") or unmarked
