"""Codex's `rollout-*.jsonl` logs, one for each agent's thread.

A live trial is read from them too, since `codex exec --json` leaves out subagents, the model and
the calls that the sandbox blocked. Most models call their tools from a script, and a blocked call
in a script is missing even here. So in a trial, hooks report each call as a row of type `hook`.
"""

import heapq
import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from attrs import Factory, define, evolve

from ladder.actions.calls import CallContext
from ladder.agents import streams
from ladder.agents.streams import PendingCalls, Row, text_of
from ladder.core.fields import Json
from ladder.core.text import brief
from ladder.core.transcript import Cause, Ending, Event, Proof, Result, Step, Transcript, Usage
from ladder.models.chat import Requested, priced
from ladder.models.faults import from_status
from ladder.workspace import sandbox

ERRORS: dict[str, Cause] = {
    "context_window_exceeded": "context",
    "session_budget_exceeded": "cut",
    "too_many_denials": "cut",
    "usage_limit_exceeded": "quota",
    "api_key_spend_limit_exceeded": "quota",
    "project_spend_limit_exceeded": "quota",
    "organization_spend_limit_exceeded": "quota",
    "rate_limit_exceeded": "rate_limit",
    "flex_unavailable": "rate_limit",
    "unauthorized": "login",
    "bad_request": "rejected",
    "cyber_policy": "filtered",
    "bio_policy": "filtered",
    "misalignment_policy_violation": "filtered",
    "inference_hook_denied": "filtered",
    "internal_server_error": "transport",
    "server_overloaded": "transport",
    "policy_capacity_unavailable": "transport",
    "model_not_found": "setup",
    "sandbox_error": "setup",
    "thread_rollback_failed": "setup",
    "active_turn_not_steerable": "setup",
}
"""Each of Codex's codes, but for `other` and those that carry an HTTP status."""
# Codex gives all of these the code `other`, so its own fixed words have to tell them apart.
_OTHERS: dict[str, Cause] = {
    "reason: max_output_tokens": "cut",
    "reason: content_filter": "filtered",
    "stream disconnected": "transport",
    "routing discovery failed": "transport",
    "routing discovery timed out": "transport",
    "routing discovery": "login",
    "workspace routing": "login",
}
_REMEDIES = {
    "login": "run `codex login`, or check the key and its balance",
    "setup": "check the tier's model and provider",
}
_RESULTS: dict[str, Result] = {"failed": "error", "declined": "denied"}
_IN_SCRIPT = "exec-"
"""How the id of a call that a script made begins."""
_SCRIPTS = ("exec", "wait")
"""The tools that start a script, and that wait for more of its output."""
_SCRIPT_OVER = re.compile(r"Script (completed|failed)")
_FAILED = re.compile(
    r'^(Process exited with code|Exit code:) -?[1-9]|"exit_code": ?-?[1-9]|\AScript failed|'
    r"\A(\w+ (verification )?failed|failed to|unable to|unsupported (custom tool )?call)",
    re.MULTILINE,
)
_REJECTED = re.compile(r"\A(patch rejected|approval policy|aborted by user|.*[Rr]ejected\b)")
_SKILL = re.compile(r"<skill>\s*<name>(.*?)</name>")


@define
class Thread:
    """One agent: the main one, or a subagent."""

    subagent: str | None = None
    """Its thread's id, unless it is the main agent."""
    first: int = 0
    """A subagent's log opens with a copy of its parent's. Its own rows begin here."""
    model: str | None = None


@define
class CodexReader:
    """Turns the rows of a session's threads, in order of time, into events."""

    calls: PendingCalls
    turn: int = 0
    version: str | None = None
    _threads: dict[str, Thread] = Factory(dict)
    _spawns: dict[str, str] = Factory(dict)
    """By thread, the call that started it."""
    _answered: bool = True
    """The model has been told something since it last spoke, so what it says next is a new turn."""
    _finished: set[str] = Factory(set)
    _known: set[str] = Factory(set)
    _results: dict[str, Result] = Factory(dict)
    """How each direct call ended. It waits for its output, which is what the model was given."""
    subagent_fault: Ending | None = None

    def read(self, log: str, row: Row) -> Iterator[Event]:
        """`log` names the file that the row belongs to."""
        kind, payload = row["type"], row["payload"]
        if log not in self._threads and kind == "session_meta":
            self._open(log, payload)
        thread = self._threads[log]
        if row.get("ordinal", thread.first) < thread.first:
            return
        if kind == "turn_context":
            thread.model = payload["model"]
        elif kind == "token_usage_record":
            yield _usage(payload["usage"], payload.get("model", thread.model))
        elif kind == "response_item":
            yield from self._response(thread, payload)
        elif kind == "event_msg":
            yield from self._event(thread, payload)
        elif kind == "hook" and payload["tool_use_id"].startswith(_IN_SCRIPT):
            yield from self._hook(thread, payload)

    def _open(self, log: str, meta: Row) -> None:
        subagent = meta["id"] if self._threads else None
        self._threads[log] = Thread(subagent, meta.get("subagent_history_start_ordinal") or 0)
        self.version = meta.get("cli_version")

    def _parent(self, thread: Thread) -> str | None:
        return thread.subagent and self._spawns.get(thread.subagent, thread.subagent)

    def _step(self, thread: Thread) -> Step:
        if self._answered and thread.subagent is None:
            self.turn, self._answered = self.turn + 1, False
        return Step("say", parent=self._parent(thread), model=thread.model, turn=self.turn)

    def _begin(self, step: Step, id: str, tool: str, args: Row) -> Step:
        self._known.add(id)
        return self.calls.begin(evolve(step, kind="call", id=id, tool=tool, args=args))

    def _begin_inner(self, thread: Thread, id: str, tool: str, args: Row) -> Step:
        """Begin a call that the model did not make itself. It is in the turn of its script."""
        scripts = (
            Step("call", parent=call.parent, model=call.model, turn=call.turn)
            for call in self.calls.waiting.values()
            if call.tool in _SCRIPTS and call.parent == self._parent(thread)
        )
        step = next(scripts, None) or self._step(thread)
        return self._begin(evolve(step, shown=not id.startswith(_IN_SCRIPT)), id, tool, args)

    def _response(self, thread: Thread, item: Row) -> Iterator[Step]:
        kind, text = item["type"], text_of(item.get("content"))
        if item.get("role") == "assistant" and text.strip():
            yield evolve(self._step(thread), text=text)
        elif item.get("role") == "user" and (skill := _SKILL.match(text)):
            # A message that names $SKILL loads it with no call from the model.
            step = Step(
                "call", parent=self._parent(thread), turn=self.turn + (thread.subagent is None)
            )
            call = self._begin(step, f"${step.turn}{skill[1]}", "use_skill", {"name": skill[1]})
            yield from self.calls.finish(call.id, "ok", text)
        elif kind.endswith("_call"):
            id = item.get("call_id") or item.get("id") or f"#{len(self._known)}"
            yield self._begin(self._step(thread), id, *_requested(item))
            if "call_id" not in item:
                yield from self.calls.finish(id, "ok", "")
        elif kind.endswith("_output"):
            self._answered |= thread.subagent is None
            yield from self._output(thread, item["call_id"], text_of(item.get("output")))

    def _output(self, thread: Thread, id: str, text: str) -> Iterator[Step]:
        # Nothing but a script's own output reports a patch that failed or a command refused.
        for call in list(self.calls.waiting.values()):
            if not call.id.startswith(_IN_SCRIPT) or call.parent != self._parent(thread):
                continue
            if f"{call.tool} verification failed" in text:
                yield from self.calls.finish(call.id, "error", text)
            elif f"{call.tool} failed" in text or (
                call.tool == "apply_patch" and _SCRIPT_OVER.match(text)
            ):
                yield from self.calls.finish(call.id, "denied", text)
        head = text.partition("\nOutput:")[0]
        result: Result = "error" if _FAILED.search(head) else "ok"
        result = "denied" if _REJECTED.match(head) else result
        yield from self.calls.finish(id, self._results.pop(id, result), text)

    def _event(self, thread: Thread, event: Row) -> Iterator[Event]:
        item = event.get("item", {}) if event["type"] == "item_completed" else {}
        if event["type"] == "user_message" or item.get("type") == "UserMessage":
            if thread.subagent is None:
                self._answered = True
                yield Step("user", text_of(item.get("content") or event.get("message")))
        elif item:
            yield from self._item(thread, item)
        elif thread.subagent is None:
            if event["type"] == "task_complete":
                yield _fault(event.get("error")) or self._subagent_gap() or Ending()
        elif event["type"] == "task_started":
            self._finished.discard(thread.subagent)
        elif event["type"] in ("task_complete", "turn_aborted"):
            self._finished.add(thread.subagent)
            if fault := _fault(event.get("error")):
                self.subagent_fault = streams.of_subagent(fault)

    def _subagent_gap(self) -> Ending | None:
        unseen = streams.SUBAGENT_UNSEEN if set(self._spawns) - self._finished else None
        return self.subagent_fault or unseen

    def _item(self, thread: Thread, item: Row) -> Iterator[Step]:
        match item:
            case {"kind": "started", "agent_thread_id": started}:
                self._spawns[started] = item["id"]
            case {"tool": "spawn_agent", "receiver_thread_ids": [started]}:
                self._spawns[started] = item["id"]
        if done := _carried_out(item):
            tool, args, text = done
            id, result = item["id"], _RESULTS.get(item["status"], "ok")
            if id not in self._known:
                self.calls.folders[id] = unquote(item.get("cwd", ".")).removeprefix("file://")
                yield self._begin_inner(thread, id, tool, args)
            elif not id.startswith(_IN_SCRIPT):
                self._results[id] = result
                return
            yield from self.calls.finish(id, result, text)

    def _hook(self, thread: Thread, hook: Row) -> Iterator[Step]:
        id, tool, args = hook["tool_use_id"], hook["tool_name"], hook["tool_input"]
        if hook["hook_event_name"] == "PostToolUse":
            answer = hook["tool_response"]
            text = text_of(answer.get("content") if isinstance(answer, dict) else answer)
            yield from self.calls.finish(id, "ok", text)
        elif id not in self._known:
            if tool == "Bash":
                tool, args = "exec_command", {"cmd": args["command"]}
            elif tool == "apply_patch":
                args = {"input": args["command"]}
            self.calls.folders[id] = hook["cwd"]
            yield self._begin_inner(thread, id, tool, args if isinstance(args, dict) else {})


def _requested(item: Row) -> tuple[str, Row]:
    tool, namespace = item.get("name") or item["type"].removesuffix("_call"), item.get("namespace")
    if namespace and namespace.startswith("mcp__"):
        tool = f"{namespace.removesuffix('__')}__{tool}"
    if "input" in item:
        return tool, {"input": item["input"]}
    args = Requested.parse("", tool, item.get("arguments") or item.get("action")).args
    return "shell" if tool == "local_shell" else tool, args


def _carried_out(item: Row) -> tuple[str, Row, str] | None:
    """The tool, arguments and output of an item that records a finished call."""
    if item["type"] == "CommandExecution":
        argv = item["command"]
        wrapped = len(argv) == 3 and posixpath.basename(argv[0]).endswith("sh")
        command = argv[2] if wrapped else shlex.join(argv)
        return "exec_command", {"cmd": command}, item.get("aggregated_output") or ""
    if item["type"] == "FileChange":
        changes = item["changes"].items()
        patch = "\n".join(f"*** {how['type'].title()} File: {path}" for path, how in changes)
        return "apply_patch", {"input": patch}, item.get("stdout", "") + item.get("stderr", "")
    if item["type"] == "McpToolCall":
        text = text_of((item.get("result") or {}).get("content"))
        return f"mcp__{item['server']}__{item['tool']}", item.get("arguments") or {}, text
    return None


def _usage(tokens: Row, model: str | None) -> Usage:
    usage = Usage(1, tokens["input_tokens"], tokens["cached_input_tokens"], tokens["output_tokens"])
    return priced(usage, model, "openai")


def _fault(error: Row | None) -> Ending | None:
    if not error:
        return None
    said, code = brief(error["message"], 500), error.get("codex_error_info")
    code, details = next(iter(code.items())) if isinstance(code, dict) else (code, {})
    cause = _cause(str(code), details.get("http_status_code"), error["message"])
    remedy = sandbox.remedy() if code == "sandbox_error" else _REMEDIES.get(cause)
    return Ending(cause, "; ".join(filter(None, (f"Codex said: {said}", remedy))))


def _cause(code: str, status: int | None, said: str) -> Cause:
    known = ERRORS.get(code) or next((_OTHERS[words] for words in _OTHERS if words in said), None)
    # For a 400 that it does not know, Codex gives the body and no status.
    if status or known == "rejected" or (not known and '"error"' in said):
        return from_status(status or 400, {}, said, "").cause
    # Codex, and not the model, ended this turn. So an error of a new kind is not the agent's.
    return known or "transport"


def read_log(path: Path) -> Transcript:
    """A session from ~/.codex/sessions, with the logs of its subagents that lie beside it."""
    with streams.reading(path, "Codex"):
        main = streams.read_rows(path)
        meta = main[0]["payload"]
        logs = [[(path.name, row) for row in main]]
        for other in _subagent_logs(path, meta["id"]):
            logs.append([(other.name, row) for row in streams.read_rows(other)])
        reader = CodexReader(PendingCalls(CallContext(meta["cwd"])))
        rows = heapq.merge(*logs, key=lambda each: each[1]["timestamp"])
        events = (event for log, row in rows for event in reader.read(log, row))
        return streams.transcript_of(events, Proof(version=meta.get("cli_version")))


def _subagent_logs(path: Path, thread: str) -> Iterator[Path]:
    # Logs are filed as YEAR/MONTH/DAY, and a subagent may start on a later day.
    filed = all(part.isdigit() for part in path.parent.parts[-3:]) and len(path.parents) > 3
    found = path.parents[3].glob("*/*/*/rollout-*") if filed else path.parent.glob("rollout-*")
    family = {thread}
    for other in sorted(found):
        # A name begins with the second in which its thread began.
        if (
            other == path
            or other.suffix != ".jsonl"
            or (filed and other.name[:27] < path.name[:27])
        ):
            continue
        with other.open("rb") as file:
            meta = (streams.parse_row(file.readline()) or {}).get("payload", {})
        if _parent_thread(meta.get("source")) in family:
            family.add(meta["id"])
            yield other


def _parent_thread(source: Json) -> str | None:
    match source:
        case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
            return parent
    return None
