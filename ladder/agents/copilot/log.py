"""Copilot's `events.jsonl`, which holds one session with all its subagents.

A live trial is read from it too. Copilot's output lacks what each request used and what the model
was shown, and masks whatever looks like a key, even in a reply.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from attrs import Factory, define, evolve

from ladder.actions.calls import CallContext, actions_of
from ladder.agents import streams
from ladder.agents.copilot.guard import INSTRUCTIONS, searched
from ladder.agents.listing import holds
from ladder.agents.streams import Like, PendingCalls, Row
from ladder.core.text import brief
from ladder.core.transcript import (
    Cause,
    Ending,
    Event,
    Proof,
    Result,
    Step,
    Transcript,
    Unknown,
    Unseen,
    Usage,
)
from ladder.models.chat import priced
from ladder.models.faults import Transient, from_status

_HARMLESS = (
    *("glob", "read_bash", "stop_bash", "list_bash", "sql", "session_store_sql", "lsp"),
    *("task", "read_agent", "list_agents", "write_agent", "task_complete", "exit_plan_mode"),
    *("ask_user", "report_intent", "update_todo", "store_memory", "tool_search_tool"),
    *("web_fetch", "fetch_copilot_cli_documentation"),
)
DISCOVERED = "instructions"
"""The tool of a step for a file that Copilot adds by itself, such as a subfolder's AGENTS.md."""
_TOOLS = {
    **dict.fromkeys(("view", DISCOVERED), Like("Read")),
    **dict.fromkeys(("create", "edit", "str_replace_editor"), Like("Write")),
    **dict.fromkeys(("grep", "rg"), Like("Grep")),
    "skill": Like("Skill"),
    **dict.fromkeys(_HARMLESS, Like("Glob")),
}
_ERRORS: dict[str, Cause] = {
    **dict.fromkeys(("authentication", "authorization", "policy"), "login"),
    "quota": "quota",
    "rate_limit": "rate_limit",
    "context_limit": "context",
}
_LOGIN = "`copilot login`, or Copilot's token or key"
_CUT = Ending("cut", "the reply reached the model's limit of tokens")
_FILTERED = Ending("filtered", "the provider's filter stopped the reply")
_DROPPED = Ending("transport", "a reply broke off before the provider had counted its tokens")
_MAKERS = {"claude": "anthropic", "gemini": "google", "grok": "x-ai"}
_DOLLARS_A_NANO_CREDIT = 1e-11
_INNERMOST_IMPORT = re.compile(r"<(imported_custom_instruction) (?:(?!<\1 ).)*?</\1>", re.DOTALL)


@define
class Thread:
    """One agent: the main one, or a subagent."""

    parent: str | None = None
    model: str | None = None
    uninstructed: bool = False
    answered: bool = False
    """The model has replied in this turn."""
    at_work: bool = True
    """It has yet to give a reply that calls no tool."""


@define
class CopilotReader:
    """Turns a session's rows into events."""

    context: CallContext
    instructions: str = ""
    """Those under test, which a subagent may not be given."""
    turn: int = 0
    main: Thread = Factory(Thread)
    _calls: PendingCalls = Factory(lambda self: PendingCalls(self.context, _TOOLS), takes_self=True)
    _subagents: dict[str, Thread] = Factory(dict)
    _fault: Ending | None = None
    """Copilot goes on after a reply was cut or a subagent failed, and may end as if all is well."""
    _skills: dict[str, Step] = Factory(dict)
    """By name, each call of a skill whose body is yet to follow."""
    _bodies: dict[str, str] = Factory(dict)
    _counted: bool | None = None
    """Whether the last reply came with its count of tokens."""

    def read(self, row: Row) -> Iterator[Event]:
        kind, data = row["type"], row["data"]
        thread = self._thread(row)
        if kind == "user.message" and thread is self.main and not data.get("source"):
            self._fault, self._counted = None, self._counted or None
            yield from self._asked(row["id"], data)
        elif kind == "system.message" and thread.parent:
            thread.uninstructed = not holds(without_imports(data["content"]), self.instructions)
        elif kind == "system.notification" and data["kind"]["type"] == "instruction_discovered":
            args = {"path": data["kind"]["sourcePath"]}
            call = evolve(self._step(thread), id=row["id"], tool=DISCOVERED, args=args)
            yield from self._calls.finish(self._calls.begin(call).id, "ok", data["content"])
        elif kind == "assistant.turn_start":
            thread.answered, thread.at_work = False, True
        elif kind == "session.usage_record":
            yield _usage(data["usage"])
            self._fail(thread, _broken_off(data["usage"]) or self._dropped(data["usage"]))
        elif kind == "assistant.message":
            yield from self._replied(thread, data)
        elif kind == "tool.execution_complete":
            yield from self._finished(data)
        elif kind in ("skill.invoked", "skill.invoked_ref"):
            yield self._skill(thread, row["id"], data)
        elif kind in ("session.error", "subagent.failed"):
            self._fail(thread, _error(data))
            yield from filter(None, [self._fault])
        elif kind == "assistant.turn_end" and thread is self.main:
            yield from [self.ending()] if self._fault or not thread.at_work else []

    def ending(self) -> Ending:
        """How the session ended, if the main agent's last reply was its end."""
        unseen = any(each.at_work for each in self._subagents.values())
        return self._fault or (streams.SUBAGENT_UNSEEN if unseen else Ending())

    def _thread(self, row: Row) -> Thread:
        data = row["data"]
        if row["type"] == "subagent.started":
            started = Thread(data["toolCallId"])
            return self._subagents.setdefault(row.get("agentId") or data["toolCallId"], started)
        if name := row.get("agentId") or data.get("parentToolCallId"):
            return self._subagents.setdefault(name, Thread(data.get("parentToolCallId") or name))
        return self.main

    def _fail(self, thread: Thread, fault: Ending | None) -> None:
        if fault and not self._fault:
            self._fault = streams.of_subagent(fault) if thread.parent else fault

    def _dropped(self, used: Row) -> Ending | None:
        """Copilot calls a stream that was dropped finished, and only its missing count tells.

        Some providers of chat completions never send one, so there it takes a reply that has one.
        """
        before, self._counted = self._counted, "inputTokens" in used
        expected = str(used.get("apiEndpoint")).endswith("/responses") or before
        return _DROPPED if (before is False if self._counted else expected) else None

    def _step(self, thread: Thread) -> Step:
        step = Step("call", parent=thread.parent, model=thread.model, turn=self.turn)
        return evolve(step, uninstructed=thread.uninstructed)

    def _asked(self, id: str, message: Row) -> Iterator[Step]:
        yield Step("user", message["content"])
        # The log does not say if the model got a file or only its name, so this has no action.
        for number, file in enumerate(message.get("attachments") or ()):
            if "path" in file:
                step = Step("call", tool="attachment", args={"path": file["path"]})
                yield evolve(step, id=f"{id}@{number}", turn=self.turn + 1)

    def _replied(self, thread: Thread, message: Row) -> Iterator[Step]:
        requests = message.get("toolRequests") or ()
        # When a background command ends, Copilot writes a call of its own to fetch the output.
        by_model = "model" in message or not thread.model or not requests
        if by_model and not thread.answered:
            self.turn += thread is self.main
            thread.answered, thread.at_work = True, False
        thread.at_work |= bool(requests)
        thread.model = message.get("model", thread.model)
        if message["content"].strip():
            yield evolve(self._step(thread), kind="say", text=message["content"])
        for request in requests:
            tool, args = request["name"], request.get("arguments") or {}
            if server := request.get("mcpServerName"):
                tool = f"mcp__{server}__{request['mcpToolName']}"
            args = args if isinstance(args, dict) else {"input": args}
            call = evolve(self._step(thread), id=request["toolCallId"], tool=tool, args=args)
            yield self._refined(self._calls.begin(call))

    def _finished(self, done: Row) -> Iterator[Step | Unseen]:
        error = done.get("error") or {}
        failed = not done["success"] or (done.get("shellExecution") or {}).get("exitCode")
        result: Result = "error" if failed else "ok"
        result = "denied" if error.get("code") in ("denied", "rejected") else result
        text = error.get("message") or (done.get("result") or {}).get("content", "")
        viewed = (done.get("toolTelemetry") or {}).get("properties", {}).get("viewType")
        for step in map(self._refined, self._calls.finish(done["toolCallId"], result, text)):
            if step.like == "Skill" and result == "ok":
                self._skills[step.actions[0].target] = step
            yield evolve(step, like="Glob", actions=()) if viewed == "directory" else step
            yield from self._discovered_unseen(step) if step.parent else ()

    def _discovered_unseen(self, step: Step) -> Iterator[Unseen]:
        """Copilot gives a subagent the instructions of a folder that it enters, unlogged."""
        paths = self.context.paths() if self.context.paths else ()
        targets = (PurePosixPath(each.target) for each in step.actions if each.kind != "run")
        folders = {folder for each in targets for folder in (each, *each.parents) if folder.name}
        for path in sorted(f"{folder}/{name}" for folder in folders for name in INSTRUCTIONS):
            if path in paths:
                yield Unseen(("read",), f"Copilot may have given {path} to a subagent")

    def _refined(self, step: Step) -> Step:
        """A search may name several paths, and one tool both reads and writes."""
        if step.like == "Grep":
            aims = [{**step.args, "path": path} for path in searched(step.args) or [""]]
        elif step.tool == "str_replace_editor" and step.args.get("command") == "view":
            step, aims = evolve(step, like="Read"), [dict(step.args)]
        else:
            return step
        found = (actions_of(step.like, aim, self.context, step.result == "error") for aim in aims)
        return evolve(step, actions=tuple(action for each in found for action in each))

    def _skill(self, thread: Thread, id: str, skill: Row) -> Step:
        """The body follows the call's result. A second use of the skill does not repeat it."""
        name = skill["name"]
        body = self._bodies[name] = skill.get("content") or self._bodies.get(name, "")
        if call := self._skills.pop(name, None):
            return evolve(call, text=f"{call.text}\n{body}")
        # The user named it, or a subagent's definition did.
        turn = self.turn + (thread is self.main)
        call = evolve(self._step(thread), id=id, tool="skill", args={"skill": name}, turn=turn)
        return next(self._calls.finish(self._calls.begin(call).id, "ok", body))


def without_imports(shown: str) -> str:
    """Copilot puts a file's text after the `@path` that names it, even within a sentence."""
    rest, found = _INNERMOST_IMPORT.subn("", shown)
    return without_imports(rest) if found else shown


def _usage(used: Row) -> Usage:
    sent, cached, made = (used.get(f"{k}Tokens") or 0 for k in ("input", "cacheRead", "output"))
    usage, model = Usage(1, sent, cached, made), used["model"]
    if credits := (used.get("copilotUsage") or {}).get("totalNanoAiu"):
        return evolve(usage, cost=credits * _DOLLARS_A_NANO_CREDIT)
    maker = _MAKERS.get(model.partition("-")[0], "openai")
    listed = model.replace(".", "-") if maker == "anthropic" else model
    return priced(usage, listed, maker, used.get("cacheWriteTokens") or 0)


def _broken_off(used: Row) -> Ending | None:
    if used.get("contentFilterTriggered") or used.get("finishReason") == "content_filter":
        return _FILTERED
    return _CUT if used.get("finishReason") == "length" else None


def failure(status: int | None, said: str) -> Unknown:
    """What a failed request means. With no status, no whole answer came."""
    return (
        from_status(status, {}, said, _LOGIN)
        if status
        else Transient("transport", brief(said, 500))
    )


def _error(error: Row) -> Ending:
    said, status = error.get("message") or error.get("error", ""), error.get("statusCode")
    if cause := _ERRORS.get(error.get("errorType", "")):
        remedy = f"; check {_LOGIN}" if cause == "login" else ""
        return Ending(cause, f"Copilot said: {brief(said, 500)}{remedy}")
    if status or "Failed to get response" in said:
        fault = failure(status, said)
        return Ending(fault.cause, str(fault))
    cause = "empty" if said.startswith("No response was returned") else "crash"
    return Ending(cause, f"Copilot said: {brief(said, 500)}")


def read_log(path: Path) -> Transcript:
    """A session from ~/.copilot/session-state."""
    with streams.reading(path, "Copilot"):
        rows = streams.read_rows(path)
        start = next(row["data"] for row in rows if row["type"] == "session.start")
        reader = CopilotReader(CallContext(start.get("context", {}).get("cwd", "")))
        events = (event for row in rows for event in reader.read(row))
        return streams.transcript_of(events, Proof(version=start.get("copilotVersion")))
