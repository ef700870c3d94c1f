"""Gemini CLI's saved sessions, in ~/.gemini/tmp/PROJECT/chats.

A live trial is read from one too, since the CLI's output lacks what its tools told the model.
A message is written again, whole, each time that it gains a call or a result.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import Factory, define, evolve

from ladder.actions.calls import CallContext
from ladder.agents import streams
from ladder.agents.streams import Like, PendingCalls, Row
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Event, Proof, Result, Step, Transcript, Unseen, Usage
from ladder.models.chat import priced


def _search(args: Row) -> Row:
    only = args.get("include_pattern") or args.get("include")
    mode = "files" if args.get("names_only") else "content"
    return {"path": args.get("dir_path") or args.get("path"), "glob": only, "output_mode": mode}


def _shell(args: Row) -> Row:
    return {"command": args.get("command"), "workdir": args.get("dir_path", args.get("directory"))}


_HARMLESS = (
    *("list_directory", "glob", "update_topic", "write_todos", "ask_user", "save_memory"),
    *("list_background_processes", "read_background_output", "get_internal_docs", "web_fetch"),
    *("google_web_search", "enter_plan_mode", "exit_plan_mode", "complete_task", "invoke_agent"),
    *("list_mcp_resources", "read_mcp_resource", "tracker_create_task", "tracker_update_task"),
    *("tracker_get_task", "tracker_list_tasks", "tracker_add_dependency", "tracker_visualize"),
)
TOOLS = {
    "read_file": Like("Read", lambda a: {"path": a.get("file_path") or a.get("absolute_path")}),
    "replace": Like("Edit"),
    "run_shell_command": Like("Bash", _shell),
    "activate_skill": Like("Skill"),
    **dict.fromkeys(("grep_search", "search_file_content"), Like("Grep", _search)),
    **dict.fromkeys(_HARMLESS, Like("Glob")),
}
_DELEGATING = ("invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist")
_UNSEEN = Unseen(
    ("read", "write", "run", "skill", "tool"),
    "a subagent's log is missing; keep the session's folder beside its file",
)
_ROOT = re.compile(r"\*\*Workspace Directories:\*\*\n +- (.+)")
_MCP = re.compile(r"(.+) \((.+) MCP Server\)")
_ATTACHED = re.compile(r"\nContent from @(.+):\n")
_EDITED = re.compile(r"Successfully modified file: (.+) \(\d+ replacements\)")
_DENIED = re.compile(
    r"Path not in workspace|Tool execution (blocked|denied|for .* (requires user|denied))|"
    r"Command injection detected|Access (to .* is )?denied|File path .* is ignored"
)
_EXITED = re.compile(r"^(Exit Code: -?[1-9]\d*|Signal: (?!\(none).*)$", re.MULTILINE)


def _parts(content: Json) -> list[Row]:
    parts = content if isinstance(content, list) else [content or ""]
    return [{"text": part} if isinstance(part, str) else part for part in parts]


def _text(content: Json) -> str:
    return "".join(part.get("text", "") for part in _parts(content) if not part.get("thought"))


def _outcome(call: Row) -> tuple[Result, str]:
    answers = [p["functionResponse"] for p in _parts(call.get("result")) if "functionResponse" in p]
    own: Row = next((a["response"] for a in answers if a.get("id", call["id"]) == call["id"]), {})
    text, shell = str(own.get("output", own.get("error", ""))), call["name"] == "run_shell_command"
    failed = call["status"] == "error"
    # The CLI calls it a success when it refuses a command, or the command fails.
    if call["status"] == "cancelled" or ((failed or shell) and _DENIED.match(text)):
        return "denied", text
    return "error" if failed or (shell and _EXITED.search(text)) else "ok", text


def usage_of(sent: int, cached: int, made: int, model: str | None) -> Usage:
    return priced(Usage(1, sent, cached, made), model, "google")


@define
class GeminiReader:
    """Turns one agent's rows into events. A reply is followed by `Ending()` until it has a call."""

    calls: PendingCalls
    parent: str | None = None
    turn: int = 0
    context: str = ""
    """What the CLI told the model before the first prompt."""
    _prompt: Row | None = None
    _turns: dict[str, int] = Factory(dict)
    _known: set[str] = Factory(set)

    def read(self, row: Row) -> Iterator[Event]:
        for message in messages_in(row):
            if message["type"] == "user":
                text = _text(message["content"])
                if text.startswith("<session_context>"):
                    self.context = self.context or text
                elif text and message["id"] not in self._known:
                    self._known.add(message["id"])
                    self._prompt = message
            elif message["type"] != "gemini":
                continue
            elif message.get("model") or message.get("tokens") or message.get("toolCalls"):
                yield from self._reply(message)
            else:
                # No model wrote it: the CLI is copying the conversation, as after a summary.
                self._prompt = None

    def unanswered(self) -> Iterator[Step]:
        """The last prompt, if no reply followed it. A command such as /quit gets none."""
        if self._prompt and not _text(self._prompt["content"]).startswith("/"):
            yield from self._asked()

    def _asked(self) -> Iterator[Step]:
        message, self._prompt = self._prompt, None
        if message is None or self.parent:
            return
        yield Step("user", _text(message.get("displayContent") or message["content"]))
        texts = [part.get("text", "") for part in _parts(message["content"])]
        for number, text in enumerate(texts[1:], 1):
            if attached := _ATTACHED.fullmatch(text):
                id, args = f"{message['id']}@{number}", {"file_path": attached[1]}
                step = Step("call", tool="read_file", args=args, id=id, turn=self.turn + 1)
                yield self.calls.begin(step)
                yield from self.calls.finish(id, "ok", "".join(texts[number + 1 : number + 2]))

    def _reply(self, message: Row) -> Iterator[Event]:
        model, new = message.get("model"), message["id"] not in self._turns
        if new:
            yield from self._asked()
            self.turn += self.parent is None
        turn = self._turns.setdefault(message["id"], self.turn)
        step = Step("say", _text(message["content"]), parent=self.parent, model=model, turn=turn)
        if (tokens := message.get("tokens")) and f"tokens {message['id']}" not in self._known:
            self._known.add(f"tokens {message['id']}")
            made = tokens["output"] + tokens.get("thoughts", 0)
            yield usage_of(tokens["input"], tokens.get("cached", 0), made, model)
        if new and step.text:
            yield step
            yield from [] if self.parent else [Ending()]
        for call in message.get("toolCalls") or ():
            yield from self._call(call, evolve(step, kind="call", text="", id=call["id"]))

    def _call(self, call: Row, step: Step) -> Iterator[Step]:
        served = _MCP.fullmatch(call.get("displayName") or "")
        tool = f"mcp__{served[2]}__{served[1]}" if served else call["name"]
        step = evolve(step, tool=tool, args=call.get("args") or {})
        if step.id not in self._known:
            self._known.add(step.id)
            yield self.calls.begin(step)
        if step.id in self.calls.waiting and call["status"] in ("success", "error", "cancelled"):
            result, text = _outcome(call)
            if edited := tool == "replace" and _EDITED.match(text):
                # Given only the end of a path, the CLI looks for the file.
                self.calls.begin(evolve(step, args={"file_path": edited[1]}))
            yield from (evolve(s, args=step.args) for s in self.calls.finish(step.id, result, text))


def messages_in(row: Row) -> Iterable[Row]:
    """A row is one message, a change to the session, or a whole session in an older format."""
    return [row] if "id" in row and "type" in row else row.get("$set", row).get("messages", ())


def is_session(first: Json) -> bool:
    return isinstance(first, dict) and "sessionId" in first and "projectHash" in first


def read_log(path: Path, rows: list[Row] | None = None) -> Transcript:
    """A saved session, with the logs of its subagents from the folder beside it."""
    with streams.reading(path, "Gemini CLI"):
        rows = rows or streams.read_rows(path)
        said = (_text(each["content"]) for row in rows for each in messages_in(row))
        root = next(filter(None, map(_ROOT.search, said)), None)
        reader = GeminiReader(PendingCalls(CallContext(root[1] if root else ""), TOOLS))
        events = [*_with_subagents(reader, rows, path.parent), *reader.unanswered()]
        return streams.transcript_of(events, Proof())


def _with_subagents(reader: GeminiReader, rows: list[Row], chats: Path) -> Iterator[Event]:
    calls = (c for row in rows for m in messages_in(row) for c in m.get("toolCalls") or ())
    agents = {call["id"]: call["agentId"] for call in calls if call.get("agentId")}
    for event in (event for row in rows for event in reader.read(row)):
        yield event
        if not isinstance(event, Step) or event.kind != "call" or event.result == "pending":
            continue
        name = posixpath.basename(agents.get(event.id, ""))
        log = chats / posixpath.basename(rows[0]["sessionId"]) / f"{name}.jsonl"
        if name and log.is_file():
            inner = GeminiReader(reader.calls, event.id, event.turn)
            yield from (each for row in streams.read_rows(log) for each in inner.read(row))
        elif name or event.tool in _DELEGATING:
            yield _UNSEEN
