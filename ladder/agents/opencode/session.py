"""One trial's conversation with opencode, followed through the log of ladder's plugin."""

import html
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from attrs import Factory, define

from ladder.agents import coding, streaming
from ladder.agents.coding import SKILLS, CliTrial, TurnOver
from ladder.agents.opencode import setup
from ladder.agents.opencode.messages import TOOLS, MessageReader, refused
from ladder.agents.streaming import Launch
from ladder.agents.streams import MOCK_SERVER, LogTail, PendingCalls, Row
from ladder.core.transcript import Ending, Event, Proof, Step, Unknown, Usage
from ladder.models.chat import priced

_LISTED = re.compile(r"<name>(.*)</name>\n(?s:.*?)<location>(.*)/SKILL\.md</location>")
_COMMANDS = ("init", "review")
"""opencode's own, which a skill of the same name does not replace."""


def _reader(trial: CliTrial) -> MessageReader:
    def spelt(name: str) -> str:
        return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)

    names = {f"{spelt(name)}_": f"mcp__{name}__" for name in trial.servers}
    for tool in trial.task.tools:
        names[f"{MOCK_SERVER}_{spelt(tool.name)}"] = f"mcp__{MOCK_SERVER}__{tool.name}"
    return MessageReader(PendingCalls(trial.call_context(), TOOLS), names=names)


@define
class Session:
    trial: CliTrial
    model: str
    env: Mapping[str, str]
    reader: MessageReader = Factory(lambda self: _reader(self.trial), takes_self=True)
    _tail: LogTail = Factory(LogTail)
    _version: str | None = None
    _proven: bool = False
    _guarded: bool = False
    _asked: bool = False
    """A request has been let through since the user's last message."""
    _done: bool = False
    _error: str = ""
    _refusals: dict[str, Ending] = Factory(dict)
    _counted: dict[str, Usage] = Factory(dict)
    """By session, what its open request is already known to have spent."""

    def launch(self, message: str) -> Launch:
        folder = self.trial.workspace.directory()
        if found := next(setup.unconfined(folder), None):
            why = f"opencode would load code from {found.relative_to(folder)} outside the sandbox"
            if self.reader.main:
                raise Unknown("denied", f"{why}, so the conversation cannot go on")
            raise Unknown("setup", f"{why}; take its plugins and references out of the fixture")
        self._guarded = self._asked = self._done = False
        self._error = ""
        args = ["run", "--format", "json", "--auto", "--model", self.model]
        args += ["--session", self.reader.main] if self.reader.main else []
        named = re.match(r"\s*/(\S+)\s*", message)
        skills = {skill.name for skill in self.trial.task.wording.skills}
        if named and named[1] in skills and named[1] not in _COMMANDS:
            args += ["--command", named[1]]
            return Launch(args, self.env, message[named.end() :], skill=named[1])
        return Launch(args, self.env, message)

    def read(self, row: Row) -> Iterator[Event]:
        """Its output lacks subagents and calls under way, so only its last word is taken."""
        if row.get("type") == "error" and not self._error:
            self._error = _said(row["error"])
        yield from ()

    def follow(self) -> Iterator[Event | TurnOver]:
        for row in self._tail.rows(setup.log(self.trial)):
            for event in self._events(row["type"], row["properties"]):
                if event == Ending():
                    self._done = True
                elif not (isinstance(event, Step) and event.kind == "user"):
                    yield event

    def ended(self, status: int, complaint: str) -> Ending | None:
        if self._error and not self._guarded:
            why = "opencode did not load the plugin that confines its file tools"
            return Ending("setup", f"{why}; try version 1.19.5 ({self._error})")
        if self._error and not self._asked:
            hint = "see `opencode models`, and `opencode auth login`"
            return Ending("setup", f"opencode could not ask {self.model}: {self._error} ({hint})")
        return Ending() if self._done else None

    def _events(self, kind: str, row: Row) -> Iterator[Event | TurnOver]:
        match kind, row:
            case "guarded", _:
                self._guarded = True
            case "session.created", {"info": info} if not self.reader.main:
                self.reader.main, self._version = info["id"], info["version"]
            case "session.error", {"error": error}:
                self._error = self._error or _said(error)
            case "session.status", {"status": {"type": "retry"} as retry}:
                yield from self._retried(row["sessionID"], retry)
            case "message.updated", _:
                yield from self.reader.message(row["info"])
            case "message.part.updated", {"part": {"sessionID": session} as part}:
                for event in self.reader.part(part):
                    yield self._rest(event, session) if isinstance(event, Usage) else event
            case "request", _:
                yield from self._request(row)
            case "refused", _:
                self._refusals[row["session"]] = refused(row["status"], row["headers"], row["body"])
                yield from [Usage(throttled=1)] if row["status"] == 429 else ()
            case "served", _:
                self.reader.served[row["session"]] = row["model"]
            case "counted", _:
                provider, _, model = self.model.partition("/")
                self._counted[row["session"]] = priced(_usage(row["counts"]), model, provider)
                yield self._counted[row["session"]]

    def _request(self, row: Row) -> Iterator[Event | TurnOver]:
        """opencode waits, and any ending here closes it before it has sent the request."""
        trial, main = self.trial, row["session"] == self.reader.main
        self._done = False
        self._refusals.pop(row["session"], None)
        self.reader.served.setdefault(row["session"], row["model"])
        if "escaped" in row:
            yield Ending("denied", f"{row['escaped']} is a link that leads out of the workspace")
        for name in trial.servers:
            if (server := row["servers"].get(name, {})).get("status") != "connected":
                why = server.get("error", "it is off")
                yield Ending("setup", f"opencode could not reach the MCP server {name}: {why}")
        if not self._proven:
            yield from self._prove(row["shown"])
        if main and self.reader.turn > trial.task.max_turns:
            yield coding.out_of_turns(trial.task)
        if main and self._asked and trial.may_stop:
            yield TurnOver(held=True)
        self._asked = True
        Path(row["leave"]).touch()

    def _prove(self, shown: str) -> Iterator[Event]:
        delivered = self.trial.workspace.directory() / SKILLS
        found = {name: Path(html.unescape(folder)) for name, folder in _LISTED.findall(shown)}
        # opencode goes by the name in a skill's front matter, and ladder by its folder.
        listed = {name: each.name for name, each in found.items() if each.parent == delivered}
        self.reader.calls.skills = listed
        self._proven, proof = True, Proof(version=self._version)
        yield from streaming.prove_wording(self.trial.task.wording, shown, listed.values(), proof)

    def _retried(self, session: str, retry: Row) -> Iterator[Ending]:
        fault = self._refusals.get(session, Ending("transport", retry["message"]))
        spent = retry["attempt"] > self.trial.tier.retries
        if spent or fault.kind not in ("transport", "rate_limit"):
            yield self.reader.placed(fault, session)

    def _rest(self, whole: Usage, session: str) -> Usage:
        """opencode gives its own count only after the reply's calls have ended."""
        early = self._counted.pop(session, Usage())
        return Usage(
            whole.calls - early.calls,
            max(whole.input_tokens - early.input_tokens, 0),
            max(whole.cached_tokens - early.cached_tokens, 0),
            max(whole.output_tokens - early.output_tokens, 0),
            None if whole.cost is None else max(whole.cost - (early.cost or 0), 0),
        )


def _said(error: Row) -> str:
    return str(error.get("data", {}).get("message") or error.get("name") or error)


def _usage(counts: Mapping[str, int]) -> Usage:
    """From the counts in a provider's reply, under any of the four common protocols' names."""

    def count(*names: str) -> int:
        return next((counts[name] for name in names if name in counts), 0)

    sent = count("input_tokens") + count("cache_read_input_tokens")
    return Usage(
        1,
        count("prompt_tokens", "promptTokenCount") or sent,
        count("cached_tokens", "cachedContentTokenCount", "cache_read_input_tokens"),
        count("completion_tokens", "candidatesTokenCount", "output_tokens"),
    )
