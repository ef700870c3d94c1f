"""opencode's messages and their parts as events, whether live or from `opencode export`."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from attrs import Factory, define, evolve

from ladder.actions.calls import CallContext
from ladder.agents.streams import Like, PendingCalls, Row, of_subagent, transcript_of
from ladder.core.fields import Json
from ladder.core.transcript import (
    Cause,
    Ending,
    Event,
    Proof,
    Result,
    Step,
    Transcript,
    Unseen,
    Usage,
)
from ladder.models.chat import priced
from ladder.models.faults import from_status

REFUSAL = "Permission denied: "
"""How the guard's answer to a call begins."""
_DENIED = (REFUSAL, "The user rejected permission", "The user has specified a rule")
_INVOKED = re.compile(r"^Base directory for this skill: .*/(.+)\nRelative paths", re.MULTILINE)
_RUN_BY_USER = "The following tool was executed by the user"
_HARMLESS = ("glob", "list", "todowrite", "todoread", "question", "invalid", "plan_exit", "lsp")
_RESOURCES = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
_UNFINISHED = {
    "length": Ending("cut", "the reply reached the model's limit on tokens"),
    "content-filter": Ending("filtered", "the provider's filter blocked the reply"),
}
_BROKEN_OFF = Ending("transport", "the reply broke off before its end")
_ERRORS: Mapping[str, Cause] = {
    "APIError": "transport",
    "ProviderAuthError": "login",
    "ContextOverflowError": "context",
    "ContentFilterError": "filtered",
    "MessageOutputLengthError": "cut",
    "MessageAbortedError": "stopped",
}
_SUBAGENT = Unseen(
    ("read", "write", "run", "skill", "tool"), "opencode's export leaves out a subagent's steps"
)


def _file(args: Row) -> Row:
    return {"path": args.get("filePath", "")}


def _search(args: Row) -> Row:
    return {"path": args.get("path"), "glob": args.get("include"), "output_mode": "content"}


TOOLS = {
    "read": Like("Read", _file),
    "write": Like("Write", _file),
    "edit": Like("Edit", _file),
    "apply_patch": Like("apply_patch", lambda args: {"patch": args.get("patchText")}),
    "grep": Like("Grep", _search),
    "bash": Like("Bash"),
    "skill": Like("Skill"),
    "task": Like("Agent"),
    "webfetch": Like("WebFetch"),
    "websearch": Like("WebSearch"),
    **dict.fromkeys((*_HARMLESS, *_RESOURCES), Like("Glob")),
}


def refused(status: int, headers: Mapping[str, str], body: str) -> Ending:
    if re.search("(Free|Go)UsageLimitError|usage_limit_reached", body):
        return Ending("quota", f"the subscription's limit is reached (HTTP {status})")
    fault = from_status(status, headers, body, "the provider's key, or run `opencode auth login`")
    return Ending(fault.cause, str(fault))


def failure(error: Row) -> Ending:
    data = error.get("data", {})
    said = data.get("message", error["name"])
    if data.get("statusCode", 0) >= 400:
        body = data.get("responseBody") or said
        return refused(data["statusCode"], data.get("responseHeaders", {}), body)
    # The rest are errors that came in the middle of a reply.
    return Ending(_ERRORS.get(error["name"], "transport"), said)


@define
class MessageReader:
    """A message comes before its parts. Either may come again, as it changes."""

    calls: PendingCalls
    main: str = ""
    """The main agent's session."""
    turn: int = 0
    served: dict[str, str] = Factory(dict)
    """By session, the model that is answering, where more is known than what was asked for."""
    names: dict[str, str] = Factory(dict)
    """For the start of an MCP tool's name, or the whole of it, what ladder calls that."""
    _messages: dict[str, Row] = Factory(dict)
    _parents: dict[str, str] = Factory(dict)
    _read: set[str] = Factory(set)
    _answered: set[str] = Factory(set)
    _attached: str = ""

    def message(self, info: Row) -> Iterator[Event]:
        new = info["id"] not in self._messages
        self._messages[info["id"]] = info
        if new and info["role"] == "assistant" and info["sessionID"] == self.main:
            self.turn += info.get("summary") is not True
        if info.get("error"):
            yield self.placed(failure(info["error"]), info["sessionID"])

    def placed(self, fault: Ending, session: str) -> Ending:
        return fault if session == self.main else of_subagent(fault)

    def part(self, part: Row) -> Iterator[Event]:
        info, session = self._messages[part["messageID"]], part["sessionID"]
        if part["id"] in self._read:
            return
        parent = None if session == self.main else self._parents.get(session, session)
        model = self.served.get(session, info.get("modelID"))
        step = Step("call", id=part["id"], parent=parent, model=model, turn=self.turn)
        if info["role"] == "user":
            self._read.add(part["id"])
            yield from self._prompted(part, evolve(step, turn=self.turn + (not parent), model=None))
        elif part["type"] == "tool":
            self._answered.add(info["id"])
            yield from self._called(part, step)
        elif part["type"] == "step-finish":
            self._read.add(part["id"])
            yield _usage(part, info)
            yield from self._finished(part["reason"], info)
        elif part["type"] == "text" and "end" in part.get("time", ["end"]) and part["text"].strip():
            self._read.add(part["id"])
            self._answered.add(info["id"])
            if not info.get("summary"):
                yield evolve(step, kind="say", text=part["text"], id="")

    def _finished(self, reason: str, info: Row) -> Iterator[Ending]:
        if reason not in ("stop", "tool-calls"):
            yield self.placed(_UNFINISHED.get(reason, _BROKEN_OFF), info["sessionID"])
        elif info["id"] not in self._answered:
            yield self.placed(Ending("empty", "the model's reply was empty"), info["sessionID"])
        elif reason == "stop" and info["sessionID"] == self.main and not info.get("summary"):
            yield Ending()

    def _prompted(self, part: Row, step: Step) -> Iterator[Step]:
        """An attached file follows a part that holds its text."""
        if part["type"] == "text" and part.get("synthetic"):
            self._attached = part["text"]
        elif part["type"] == "text":
            if step.parent is None:
                yield Step("user", part["text"])
            if skill := _INVOKED.search(part["text"]):
                call = evolve(step, tool="skill", args={"name": skill[1]})
                yield from self._whole(call, "ok", part["text"])
        elif part["type"] == "file" and part["url"].startswith("file://"):
            path = unquote(part["url"].removeprefix("file://").partition("?")[0])
            call = evolve(step, tool="read", args={"filePath": path})
            yield from self._whole(call, "ok", self._attached)

    def _called(self, part: Row, step: Step) -> Iterator[Step]:
        state, tool = part["state"], part["tool"]
        details = state.get("metadata") or {}
        if tool == "task" and "sessionId" in details:
            self._parents[details["sessionId"]] = step.id
        if tool not in TOOLS and (starts := list(filter(tool.startswith, self.names))):
            start = max(starts, key=len)
            tool = self.names[start] + tool.removeprefix(start)
        call = evolve(step, tool=tool, args=state["input"])
        if state["status"] == "running" and step.id not in self.calls.waiting:
            yield self.calls.begin(call)
        elif state["status"] in ("completed", "error"):
            self._read.add(step.id)
            text = state.get("output", state.get("error", ""))
            failed = "error" in state or details.get("exit", 0) != 0 or tool == "invalid"
            denied = "error" in state and text.startswith(_DENIED)
            yield from self._whole(call, "denied" if denied else "error" if failed else "ok", text)

    def _whole(self, call: Step, result: Result, text: str) -> Iterator[Step]:
        self.calls.begin(call)
        for step in self.calls.finish(call.id, result, text):
            # Given a folder, `read` only lists it.
            listed = step.tool == "read" and "\n<type>directory</type>\n" in text[:5000]
            yield evolve(step, like="LS", actions=()) if listed else step


def _usage(part: Row, info: Row) -> Usage:
    tokens, cache = part["tokens"], part["tokens"]["cache"]
    sent = tokens["input"] + cache["read"] + cache["write"]
    usage = Usage(1, sent, cache["read"], tokens["output"] + tokens["reasoning"])
    # opencode gives 0 for a subscription, and for a model whose price it does not know.
    if part["cost"]:
        return evolve(usage, cost=part["cost"])
    return priced(usage, info["modelID"], info["providerID"], cache["write"])


def is_export(value: Json) -> bool:
    match value:
        case {"info": {"id": str(session)}, "messages": list()}:
            return session.startswith("ses")
    return False


def read_export(export: Row) -> Transcript:
    session = export["info"]
    if session.get("parentID"):
        raise ValueError(f"it is a subagent's session; export {session['parentID']} instead")
    if session["directory"].startswith("[redacted"):
        raise ValueError("its text and paths are redacted; export it without --sanitize")
    reader = MessageReader(PendingCalls(CallContext(session["directory"]), TOOLS), session["id"])
    events: list[Event] = []
    by_user = set()
    for message in export["messages"]:
        info, parts = message["info"], message["parts"]
        if any(part.get("synthetic") and part.get("text") == _RUN_BY_USER for part in parts):
            by_user.add(info["id"])
        elif info.get("parentID") not in by_user:
            fault = list(reader.message(info))
            events += [*(event for part in parts for event in reader.part(part)), *fault]
    steps = [each for each in events if isinstance(each, Step)]
    events += [_SUBAGENT for step in steps if step.tool == "task"]
    model = next((step.model for step in steps if step.model), None)
    return transcript_of(events, Proof(model, session["version"]))
