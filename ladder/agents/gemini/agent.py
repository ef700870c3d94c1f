"""The `gemini` agent: one Gemini CLI process for each message, followed through its logs."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from attrs import Factory, define, frozen

from ladder.agents import coding, programs, streaming
from ladder.agents.coding import CliTrial, TurnOver
from ladder.agents.gemini import faults, log, login, setup
from ladder.agents.listing import holds
from ladder.agents.streaming import Confinement, Launch, StreamingCli
from ladder.agents.streams import LogTail, PendingCalls, Row
from ladder.core.errors import Invalid
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Event, Proof, Step

_ALIASES = ("pro", "flash", "flash-lite")
_IMPORT = re.compile(r"(?<!\S)@[./A-Za-z]\S*")
_LISTED = re.compile(r"<name>(.*)</name>")
_NO_SERVER = re.compile(r"\[MCP error\] (.{0,300})")
_UNGUARDED = "ladder's hook, which confines Gemini CLI's tools, failed or did not run"


@frozen
class Gemini(StreamingCli):
    command = "gemini"
    package = "@google/gemini-cli"
    home_variable = "GEMINI_CLI_HOME"
    instructions = ("GEMINI.md",)
    guarded = (".gemini",)
    imports = True
    login = re.compile(
        r"GOOGLE_\w+|GEMINI_(API_KEY\w*|CLI_CUSTOM_HEADERS|CLI_USE_COMPUTE_ADC|FORCE_\w*STORAGE)|"
        r"CLOUD_SHELL|CLOUDSDK_CONFIG|DBUS_SESSION_BUS_ADDRESS"
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if (self.model or "").startswith("auto"):
            why = "lets a router pick a model for each prompt; name one, such as pro or flash"
            raise Invalid(why, at=["model"])

    def scaffold(self) -> Json:
        return [setup.OFF, coding.CONTINUE]

    def home(self) -> Path:
        """Its variable names the folder above."""
        named = {**os.environ, **programs.expanded(self.env)}.get(self.home_variable)
        return Path(named or Path.home()).absolute() / ".gemini"

    def inherited(self) -> dict[str, str]:
        saved = login.saved_variables(self.home())
        return {n: v for n, v in saved.items() if self.login.fullmatch(n)} | super().inherited()

    def _signed_in(self) -> tuple[str, dict[str, str]]:
        inherited, own = self.inherited(), programs.expanded(self.env)
        return login.method(self.home(), inherited, own), inherited | own

    def account(self) -> str:
        return login.account(*self._signed_in())

    def saved_login(self) -> bool:
        """Each trial renews a copy of its own, so none has to wait for another."""
        return False

    def check_set_up(self) -> None:
        kind, env = self._signed_in()
        login.check(kind, self.home(), env)

    async def session(self, trial: CliTrial, confinement: Confinement) -> "_Session":
        await setup.blank_project_settings(trial)
        kind, env = self._signed_in()
        home = trial.folder / "home/.gemini"
        home.mkdir(parents=True)
        login.copy(self.home(), home)
        setup.write_policy(home)
        shell = setup.write_shell(trial, confinement, home / "guard.jsonl")
        own = {
            "PATH": f"{shell}{os.pathsep}{self.environment(trial)['PATH']}",
            "GEMINI_CLI_HOME": str(home.parent),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_WRITE_SYSTEM_MD": str(home / "shown.md"),
            "GEMINI_DEBUG_LOG_FILE": str(home / "debug.log"),
            "GEMINI_TELEMETRY_ENABLED": "false",
            "NO_BROWSER": "true",
        }
        gateway = "GOOGLE_GEMINI_BASE_URL" in env
        return _Session(trial, home, self.model or _ALIASES[0], kind, own, gateway)


@define
class _Session:
    trial: CliTrial
    home: Path
    model: str
    login: str
    env: Mapping[str, str]
    gateway: bool
    reader: log.GeminiReader = Factory(
        lambda self: log.GeminiReader(PendingCalls(self.trial.call_context(), log.TOOLS)),
        takes_self=True,
    )
    _tail: LogTail = Factory(LogTail)
    _uncounted: list[Row] = Factory(list)
    """Responses that wait for the log to name their model."""
    _answering: str | None = None
    _proven: bool = False
    _guarded: bool = False
    _last: list[Row] | None = None
    """The pieces of the last response to this message."""
    _broken: Ending | None = None
    """The fault of a reply that the CLI went on from, since it held a call."""
    _result: Row | None = None

    def launch(self, message: str) -> Launch:
        turns = self.trial.task.max_turns - self.reader.turn
        settings = setup.settings(self.trial, self.login, turns)
        (self.home / "settings.json").write_text(settings, encoding="utf-8")
        self._last, self._result, self._guarded = None, None, False
        args = ["--model", self.model, "--approval-mode", "yolo", "--output-format", "stream-json"]
        args += ["--record-responses", str(self.home / "responses.jsonl")]
        return Launch([*args, *(["--resume", "latest"] if self._proven else [])], self.env, message)

    def read(self, row: Row) -> Iterator[Event]:
        match row:
            case {"type": "message", "role": "user"} if not self._proven:
                yield from self._prove()
            case {"type": "error", "message": str(said)} if "execution blocked" in said:
                yield Ending("setup", f"Gemini CLI said: {said}")
            case {"type": "result"}:
                self._result = row
                yield from self._count()

    def _prove(self) -> Iterator[Event]:
        self._proven = True
        system = self._text("shown.md")
        named = None if self.model in _ALIASES else self.model
        proof = Proof(named, setup.version(self.trial.program))
        shown, listed = system + self.reader.context, _LISTED.findall(system)
        wording = self.trial.task.wording
        # The CLI puts a file, or a note that there is none, in place of each @word.
        parts = _IMPORT.split(wording.instructions)
        if "<project_context>" in shown and all(holds(shown, part) for part in parts):
            shown += wording.instructions
        yield from streaming.prove_wording(wording, shown, listed, proof)

    def follow(self) -> Iterator[Event | TurnOver]:
        # In this order, since the CLI writes in the other: no reply is read without its response.
        logs = sorted(self.home.glob("tmp/*/chats/session-*.jsonl"))
        rows = [row for path in logs for row in self._tail.rows(path)]
        responses = self._tail.rows(self.home / "responses.jsonl")
        checks = [row["ran"] for row in self._tail.rows(self.home / "guard.jsonl")]
        self._guarded |= bool(checks)
        if responses and self._last is None:
            yield from self._check_servers()
        for response in responses:
            self._note(response)
        for message in (each for row in rows for each in log.messages_in(row)):
            self._answering = message.get("model") or self._answering
        if self._answering:
            yield from self._count()
        if not all(checks) or (responses and not self._guarded):
            yield Ending("setup", f"{_UNGUARDED}; do the system's settings turn hooks off?")
        for row in rows:
            events = self.reader.read(row)
            steps = [each for each in events if isinstance(each, Step) and each.kind != "user"]
            yield from steps
            if steps and steps[-1].model and steps[-1].kind == "call":
                yield from self._turn_over()

    def _check_servers(self) -> Iterator[Ending]:
        """The CLI goes on without a server that it cannot reach."""
        if self.trial.servers and (failed := _NO_SERVER.search(self._text("debug.log"))):
            yield Ending("setup", f"Gemini CLI could not load an MCP server: {failed[1]}")

    def _text(self, name: str) -> str:
        path = self.home / name
        return path.read_text("utf-8", "replace") if path.exists() else ""

    def _turn_over(self) -> Iterator[Ending | TurnOver]:
        if not self.reader.calls.waiting and (self._broken or self.trial.may_stop):
            yield self._broken or TurnOver(held=False)

    def _note(self, response: Row) -> None:
        if response["method"] == "generateContentStream":
            self._last = response["response"]
            if faults.has_call(response["response"]):
                self._broken = self._broken or faults.of_response(response["response"])
        if response["method"].startswith("generateContent"):
            self._uncounted.append(response)

    def _count(self) -> Iterator[Event]:
        """Also a reply that the CLI threw away, and its own requests, which name no model."""
        while self._uncounted:
            response = self._uncounted.pop(0)["response"]
            streamed = isinstance(response, list)
            chunks = response if streamed else [response]
            counts = (each["usageMetadata"] for each in chunks[::-1] if each.get("usageMetadata"))
            last: Row = next(counts, {})
            count = last.get
            made = count("candidatesTokenCount", 0) + count("thoughtsTokenCount", 0)
            model = (self._answering or self.model) if streamed else None
            sent, cached = count("promptTokenCount", 0), count("cachedContentTokenCount", 0)
            yield log.usage_of(sent, cached, made, model)

    def ended(self, status: int, complaint: str) -> Ending | None:
        if status == faults.NO_LOGIN:
            return Ending("login", f"Gemini CLI said: {complaint}; {login.REMEDY}")
        if self._result is None:
            return None
        if fault := self._broken or self._swapped(self._result):
            return fault
        if status == faults.OUT_OF_TURNS:
            return coding.out_of_turns(self.trial.task)
        if error := self._result.get("error"):
            return faults.of_error(error["message"], status, complaint)
        if self._last is None or faults.has_call(self._last):
            # It says nothing when it holds back a request that would not fit.
            return Ending("context", "Gemini CLI did not send a request, as when it is too long")
        spoke = self._result["status"] == "success" and faults.has_text(self._last)
        whole = Ending() if spoke else Ending("empty", "the reply was empty")
        return faults.of_response(self._last) or whole

    def _swapped(self, result: Row) -> Ending | None:
        """Google serves some models under other names, so only a gateway's word is taken."""
        asked, models = self._answering or "", result.get("stats", {}).get("models", {})
        served = [name for name in models if models[name].get("total_tokens")]
        if not self.gateway or asked.endswith("latest") or not served:
            return None
        if any(name in asked or asked in name for name in served):
            return None
        return Ending("wrong_model", f"{served[0]} answered instead of {asked}")
