"""The `codex` agent: one `codex exec` process for each message, followed through its logs."""

import asyncio
import json
import math
import os
import re
import time
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from ladder.agents import coding, programs
from ladder.agents.codex import setup
from ladder.agents.codex.rollout import CodexReader
from ladder.agents.coding import CliTrial, CodingAgent, TurnOver
from ladder.agents.listing import Entry, Listing, hidden_from_codex, with_lost
from ladder.agents.streams import LogTail, PendingCalls, Row, parse_row, text_of
from ladder.core import limits
from ladder.core.agent import Skill, Wording
from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import Json
from ladder.core.secrets import secrets_in
from ladder.core.transcript import Ending, Event, Proof, Step
from ladder.workspace import process

_POLL_SECONDS = 0.05
_FAULT_SECONDS = 0.15
"""Codex logs that a reply was cut only after its calls' results, by about a tenth of this."""
_REROUTED = re.compile(r"model rerouted: \S+ -> (\S+)")
_LISTED = re.compile(r"^- (.*) \(file: (r\d+|.*)/([^/]+)/SKILL\.md\)$", re.MULTILINE)
_DESCRIPTION_CAP = 1024
_SUBSCRIPTION = "your ChatGPT subscription"


@frozen
class Codex(CodingAgent):
    config: Mapping[str, Json] = Factory(dict)
    """More keys for its config.toml, such as `model_reasoning_effort`."""

    revision = 2
    command = "codex"
    package = "@openai/codex"
    home_variable = "CODEX_HOME"
    highest_budget = 40_000
    overruns = True
    login = re.compile(r"(OPENAI|AZURE_OPENAI|AWS)_\w+|CODEX_(API_KEY|ACCESS_TOKEN|CA_CERTIFICATE)")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if taken := setup.RESERVED & set(self.config):
            raise Invalid("is set by ladder; remove it", at=["config", min(taken)])
        if (self.skill_budget or 0) > self.highest_budget:
            raise Invalid(f"can be at most {self.highest_budget} for Codex", at=["skill_budget"])

    def _settings(self) -> dict[str, Json]:
        return setup.connection(self.home(), self.config)

    def inherited(self) -> dict[str, str]:
        provider = setup.provider(self._settings())
        names = [provider.get("env_key", ""), *provider.get("env_http_headers", {}).values()]
        env = super().inherited() | {name: os.environ[name] for name in names if name in os.environ}
        if "OPENAI_API_KEY" in env and not (self.home() / "auth.json").exists():
            env.setdefault("CODEX_API_KEY", env["OPENAI_API_KEY"])
        return env

    def secrets(self) -> tuple[str, ...]:
        key = setup.provider(self._settings()).get("env_key", "")
        return (*super().secrets(), *secrets_in({"KEY": os.environ.get(key, "")}))

    def account(self) -> str:
        env, settings = self.inherited() | programs.expanded(self.env), self._settings()
        name, own = settings.get("model_provider", "openai"), setup.provider(settings)
        if key := own.get("env_key"):
            return f"the key in {key}"
        if name != "openai" and not own.get("requires_openai_auth"):
            return f"the model provider {name}"
        login = self._auth()
        if key := next((n for n in ("CODEX_API_KEY", "CODEX_ACCESS_TOKEN") if env.get(n)), None):
            key = "OPENAI_API_KEY" if env[key] == env.get("OPENAI_API_KEY") and not login else key
            return f"the key in {key}" + f", not {_SUBSCRIPTION}" * bool(login.get("tokens"))
        if login.get("auth_mode") == "apikey" or (login and not login.get("tokens")):
            return "the API key that `codex login` saved"
        return _SUBSCRIPTION if login else ""

    def _auth(self) -> Row:
        with suppress(OSError):
            return parse_row((self.home() / "auth.json").read_bytes()) or {}
        return {}

    def saved_login(self) -> bool:
        return self.account() == _SUBSCRIPTION

    async def try_sandbox(self, program: Path, folder: Path, env: Mapping[str, str]) -> str:
        argv = [str(program), "sandbox", "--", "/bin/sh", "-c", ":"]
        async with process.start(argv, folder, env) as child:
            child.send("", last=True)
            await child.text(limits.DOCUMENT_BYTES)
            return child.complaint if await child.status() else ""

    def scaffold(self) -> Json:
        return setup.scaffold()

    def check_set_up(self) -> None:
        env, settings = self.inherited() | programs.expanded(self.env), self._settings()
        key = setup.provider(settings).get("env_key")
        if key and not env.get(key):
            raise LadderError(f"Codex's model provider needs an API key: set the variable {key}")
        keyed = env.get("CODEX_API_KEY") or env.get("CODEX_ACCESS_TOKEN")
        login = self.home() / "auth.json"
        if (
            settings.get("model_provider", "openai") == "openai"
            and not keyed
            and not login.exists()
        ):
            remedy = "run `codex login`, or set OPENAI_API_KEY"
            raise LadderError(f"Codex has no login in {login}; {remedy}")

    async def converse(self, trial: CliTrial) -> AsyncGenerator[Event | TurnOver, str | None]:
        await coding.deliver(trial, setup.INSTRUCTIONS)
        settings = self._settings() | ({"model": self.model} if self.model else {})
        shell = self.shell_environment(trial)
        homes = setup.make_homes(trial, self.home(), settings, shell)
        env = self.environment(trial) | homes
        ask = partial(_list_skills, trial, env)
        if lost := await trial.forecast.lost(trial.task.wording, trial.workspace, ask):
            yield with_lost(self.unproven(), lost)
        follower = _LogFollower(trial, lost)
        message: str | None = trial.prompt
        while message is not None:
            async with aclosing(_answer(message, env, follower)) as events:
                async for event in events:
                    if isinstance(event, Ending):
                        break
                    yield event
            message = yield event


def _command(trial: CliTrial, budget: int | None) -> list[str]:
    # Codex counts four characters as a token.
    room = ["-c", f"skills.max_context_tokens={math.ceil(budget / 4)}"] if budget else []
    return [str(trial.program), *room]


async def _list_skills(trial: CliTrial, env: Mapping[str, str], budget: int | None) -> Listing:
    argv = [*_command(trial, budget), "debug", "prompt-input"]
    async with process.start(argv, trial.workspace.directory(), env) as child:
        child.send("", last=True)
        printed = await child.text(limits.DOCUMENT_BYTES)
        # The trial itself will meet the same fault, and report it.
        if await child.status():
            return Listing()
    context = "\n".join(text_of(item.get("content")) for item in json.loads(printed))
    return _listing(context, trial.task.wording)


def _offered(wording: Wording) -> Iterator[Skill]:
    return (skill for skill in wording.skills if not hidden_from_codex(skill))


def _listing(context: str, wording: Wording) -> Listing:
    """The skills in what Codex shows the model first. It lacks any that Codex could not load."""
    lines = list(_LISTED.finditer(context))
    roots = dict(re.findall(r"^- `(r\d+)` = `(.*)`$", context, re.MULTILINE))
    sent = {
        line[3]: line[1].partition(": ")[2]
        for line in lines
        if str(roots.get(line[2], line[2])).endswith("/.agents/skills")
    }
    # Codex leaves out a sound skill only when it has already dropped every description.
    full = bool(lines) and all(line[1].endswith(":") for line in lines)
    entries = {
        skill.name: Entry(skill.description, sent.get(skill.name, ""))
        for skill in _offered(wording)
        if skill.name in sent or full
    }
    return Listing(entries, sum(len(line[0].encode()) + 1 for line in lines), _DESCRIPTION_CAP)


async def _answer(
    message: str, env: Mapping[str, str], follower: "_LogFollower"
) -> AsyncGenerator[Event | TurnOver, None]:
    """The events that follow one message, and last an ending."""
    trial = follower.trial
    # The only hooks in the trial's home are ladder's, and nobody is there to approve them.
    argv = _command(trial, trial.forecast.budget)
    argv += ["exec", "--json", "--dangerously-bypass-hook-trust"]
    argv += ["resume", follower.thread, "-"] if follower.thread else ["-"]
    async with process.start(argv, trial.workspace.directory(), env) as child:
        child.send(message, last=True)
        listening = asyncio.create_task(follower.listen(child))
        ending, over = None, False
        try:
            while not over:
                over = bool((await asyncio.wait([listening], timeout=_POLL_SECONDS))[0])
                for event in follower.events(math.inf if over else time.time()):
                    # Hold back a normal ending: Codex logs the commands that it kills after it.
                    if event == Ending():
                        ending = Ending()
                    else:
                        yield event
            listening.result()
        finally:
            listening.cancel()
        died = await programs.died("Codex", child)
    # An exit before a thread began means a bad setting or sandbox, which fails every trial.
    yield ending or (died if follower.thread else evolve(died, kind="setup"))


@define
class _LogFollower:
    """Reads a session's logs as they grow, and checks in them that the wording loaded."""

    trial: CliTrial
    foreseen: Mapping[str, str]
    """The descriptions that were expected to be lost, and why."""
    thread: str = ""
    reader: CodexReader = Factory(
        lambda self: CodexReader(PendingCalls(self.trial.call_context())), takes_self=True
    )
    _tail: LogTail = Factory(LogTail)
    _ahead: list[tuple[float, str, Row]] = Factory(list)
    _main: str = ""
    _context: str = ""
    """The text that Codex showed the model before the first prompt."""
    _model: str | None = None
    _rerouted: str | None = None
    _proven: bool = False
    _called: int = 0
    """The last turn in which the main agent called a tool."""
    _end_at: float = math.inf

    async def listen(self, child: process.Child) -> None:
        """Take the thread's id and any change of model from Codex's output. The logs lack them."""
        while (line := await child.line()) is not None:
            match parse_row(line):
                case {"type": "thread.started", "thread_id": str(thread)}:
                    self.thread = thread
                case {"item": {"type": "error", "message": str(said)}}:
                    if rerouted := _REROUTED.match(said):
                        self._rerouted = rerouted[1]

    def events(self, until: float) -> Iterator[Event | TurnOver]:
        """Rows written after `until` wait, since earlier ones in other files may be unread."""
        self._ahead += [*self._logged(), *self._hooked()]
        self._ahead.sort(key=lambda each: each[0])
        while self._ahead and self._ahead[0][0] <= until:
            when, log, row = self._ahead.pop(0)
            self._main = self._main or log
            if log == self._main:
                yield from self._watch(row, when)
            for event in self.reader.read(log, row):
                if not isinstance(event, Step) or event.parent is not None:
                    yield event
                elif event.kind != "user":
                    self._called = event.turn if event.kind == "call" else self._called
                    yield evolve(event, model=self._rerouted or event.model)
                elif not self._proven:
                    yield from self._prove()
            goes_on = self.trial.may_stop and 0 < self._called == self.reader.turn
            if goes_on and row["payload"].get("type") == "token_count":
                yield TurnOver(held=False)
        if until > self._end_at:
            yield coding.out_of_turns(self.trial.task)

    def _logged(self) -> Iterator[tuple[float, str, Row]]:
        for path in sorted(setup.home(self.trial).glob("sessions/*/*/*/rollout-*.jsonl")):
            for row in self._tail.rows(path):
                yield datetime.fromisoformat(row["timestamp"]).timestamp(), path.name, row

    def _hooked(self) -> Iterator[tuple[float, str, Row]]:
        for path in setup.hook_folder(self.trial).iterdir():
            if hook := parse_row(path.read_bytes()):
                log = Path(hook["transcript_path"]).name
                yield path.stat().st_mtime, log, {"type": "hook", "payload": hook}
                path.unlink()

    def _watch(self, row: Row, when: float) -> Iterator[Ending]:
        payload, task = row["payload"], self.trial.task
        if row["type"] == "turn_context":
            self._model = self._model or payload["model"]
        elif payload.get("type") == "message" and not self._proven:
            self._context += text_of(payload["content"]) + "\n"
        # Codex has no turn limit. This row follows the last result of a turn.
        elif payload.get("type") == "token_count" and self._called >= task.max_turns:
            self._end_at = min(self._end_at, when + _FAULT_SECONDS)
            yield from filter(None, [self.reader.subagent_fault])

    def _prove(self) -> Iterator[Event]:
        self._proven = True
        wording, loaded = self.trial.task.wording, {}
        if wording.instructions.strip():
            loaded["instructions"] = wording.instructions.strip() in self._context
        listing = _listing(self._context, wording)
        loaded |= {f"skill {s.name}": s.name in listing.entries for s in _offered(wording)}
        lost = {name: self.foreseen.get(name, why) for name, why in listing.lost().items()}
        hint = "Codex skips a skill with bad front matter, and cuts instructions at 32 KiB"
        proof = Proof(self._model, self.reader.version, lost=lost)
        yield from filter(None, coding.loading(loaded, proof, hint))
