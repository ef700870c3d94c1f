"""The `copilot` agent: one process of GitHub Copilot's CLI for each message."""

import json
import re
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from attrs import Factory, define, evolve, frozen

from ladder.agents import coding, programs, streaming
from ladder.agents.coding import CliTrial, TurnOver
from ladder.agents.copilot import guard, log, setup
from ladder.agents.streaming import CliSession, Confinement, Launch, StreamingCli
from ladder.agents.streams import SUBAGENT_UNSEEN, LogTail, Row
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.secrets import can_be_masked
from ladder.core.transcript import Ending, Event, Proof, Step, Unknown
from ladder.models.faults import Transient

_PROVIDER = "COPILOT_PROVIDER_BASE_URL"
_TOKENS = ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN")
"""In the order in which Copilot prefers them."""
_LOG_IN = f"run `copilot login`, or set COPILOT_GITHUB_TOKEN, or {_PROVIDER} for your own provider"
_NO_LOGIN = re.compile("authenticat|log ?in", re.IGNORECASE)
_UNGUARDED = (
    "Copilot did not run the hook and the shell that confine its tools; "
    "use version 1.0.102, with no managed policy against hooks"
)


@frozen
class Copilot(StreamingCli):
    command = "copilot"
    package = "@github/copilot"
    home_variable = "COPILOT_HOME"
    overruns = True
    guarded = setup.AGENTS
    imports = True
    login = re.compile(
        r"COPILOT_(PROVIDER_\w+|PROXY_\w+|MODEL|OFFLINE|GITHUB_TOKEN|GH_HOST)|GITHUB_TOKEN|"
        r"GH_(TOKEN|HOST|CONFIG_DIR)|DBUS_SESSION_BUS_ADDRESS|XDG_RUNTIME_DIR"
    )

    def _variables(self) -> dict[str, str]:
        return self.inherited() | programs.expanded(self.env)

    def scaffold(self) -> Json:
        return setup.scaffold()

    def account(self) -> str:
        env = self._variables()
        if env.get(_PROVIDER):
            return f"the provider at {_PROVIDER}"
        if token := next(filter(env.get, _TOKENS), None):
            return f"the GitHub token in {token}"
        if setup.saved_login(self.home()):
            return "Copilot's saved login"
        return "the login of `gh`" if shutil.which("gh") else ""

    def saved_login(self) -> bool:
        return not any(map(self._variables().get, (_PROVIDER, *_TOKENS)))

    def secrets(self) -> tuple[str, ...]:
        saved = setup.saved_login(self.home())
        tokens = json.dumps([saved[key] for key in saved if key.lower().endswith("tokens")])
        values = re.findall(r': "([\w.-]{20,})"', tokens)
        return (*super().secrets(), *filter(can_be_masked, values))

    def check_set_up(self) -> None:
        env = self._variables()
        if not self.account():
            raise LadderError(f"Copilot has no login; {_LOG_IN}")
        named = self.model or env.get("COPILOT_MODEL") or env.get("COPILOT_PROVIDER_MODEL_ID")
        if env.get(_PROVIDER) and not named:
            raise LadderError(
                f"Copilot has no default model at {_PROVIDER}; set the tier's `model`"
            )

    async def session(self, trial: CliTrial, confinement: Confinement) -> CliSession:
        await setup.leave_out_programs(trial)
        env = setup.make_homes(trial, self.home(), confinement)
        own, sent = self._variables(), None
        if own.get(_PROVIDER):
            env["COPILOT_OFFLINE"] = "true"  # Or it would still contact GitHub.
            sent = own.get("COPILOT_PROVIDER_WIRE_MODEL")
        model = [f"--model={self.model}"] if self.model else []
        reader = log.CopilotReader(trial.call_context(), trial.task.wording.instructions)
        return _Session(trial, [*setup.arguments(trial), *model], env, reader, Proof(sent))


@define
class _Session:
    """Steps come from the log. Only the output has the skills, the servers and each failed try."""

    trial: CliTrial
    args: Sequence[str]
    env: Mapping[str, str]
    reader: log.CopilotReader
    _proof: Proof
    _id: str = Factory(lambda: str(uuid.uuid4()))
    _tail: LogTail = Factory(LogTail)
    _proven: bool = False
    _guarded: bool = False
    """ladder's hook has run in this process."""

    def launch(self, message: str) -> Launch:
        if link := guard.link_out(self.trial.workspace.directory()):
            raise Unknown("setup", f"{link}, which Copilot would load; make it a file")
        self._guarded, self.reader.main.at_work = False, True
        return Launch([*self.args, f"--session-id={self._id}"], self.env, message)

    def read(self, row: Row) -> Iterator[Event]:
        data = row.get("data", {})
        if row["type"] == "model.call_failure":
            yield from self._failed(data)
        elif row["type"] == "session.skills_loaded":
            yield from self._displaced(data["skills"])
        elif row["type"] in ("session.mcp_servers_loaded", "session.mcp_server_status_changed"):
            for server in data.get("servers", [data]):
                name, status = server.get("name") or server["serverName"], server["status"]
                if name in self.trial.servers and status not in ("connected", "pending"):
                    why = server.get("error") or status
                    yield Ending("setup", f"Copilot cannot use the MCP server {name}: {why}")

    def _displaced(self, skills: Sequence[Row]) -> Iterator[Event]:
        """A fixture's skill of the same name may have the same description, and another body."""
        names = {skill.name for skill in self.trial.task.wording.skills}
        for skill in skills:
            if skill["name"] in names and f"/{coding.SKILLS}/" not in skill["path"]:
                hint = f"Copilot took {self.reader.context.relative(skill['path'])} instead"
                loaded = {f"skill {skill['name']}": False}
                yield from filter(None, coding.loading(loaded, self._proof, f"{hint}; remove that"))

    def _failed(self, call: Row) -> Iterator[Ending]:
        """Copilot has no setting for how often it tries, so it is stopped after the last try."""
        fault = log.failure(call.get("statusCode"), call.get("errorMessage", ""))
        spent = call.get("retryAttempt", 0) >= self.trial.tier.retries
        # It may get past other faults, as by shortening the conversation.
        retried = isinstance(fault, Transient) or call.get("statusCode") == 401
        if spent if retried else call.get("statusCode") == 429:
            yield Ending(fault.cause, str(fault))

    def follow(self) -> Iterator[Event | TurnOver]:
        path = setup.home(self.trial) / "session-state" / self._id / "events.jsonl"
        for row in self._tail.rows(path):
            for event in self.reader.read(row):
                if isinstance(event, Step):
                    yield from [] if event.kind == "user" else [self._whole(event)]
                # A background command or subagent may yet wake the model, until Copilot exits.
                elif event not in (Ending(), SUBAGENT_UNSEEN):
                    yield event
            yield from self._watch(row["type"], row["data"], main="agentId" not in row)

    def _whole(self, step: Step) -> Step:
        """The log names the instructions that Copilot added, and leaves out their text."""
        if step.tool == log.DISCOVERED:
            with suppress(OSError):
                text = self.trial.workspace.read(step.actions[0].target)
                return evolve(step, text=text.decode("utf-8", "replace"))
        return step

    def _watch(self, kind: str, data: Row, main: bool) -> Iterator[Event | TurnOver]:
        if kind == "session.start":
            model = self._proof.model or data.get("selectedModel")
            self._proof = Proof(None if model == "auto" else model, data["copilotVersion"])
        elif kind == "hook.end":
            self._guarded = data["success"]
            if not self._guarded:
                yield Ending("setup", f"{_UNGUARDED} ({data.get('error', {}).get('message')})")
        elif kind == "assistant.turn_start" and not self._guarded:
            yield Ending("setup", _UNGUARDED)
        elif kind == "system.message" and main and not self._proven:
            self._proven = True
            shown = log.without_imports(data["content"])
            yield from streaming.prove_wording(
                self.trial.task.wording, shown, _listed(shown), self._proof
            )
        elif kind == "assistant.turn_end" and main and self.reader.main.at_work:
            if self.reader.turn >= self.trial.task.max_turns:
                yield coding.out_of_turns(self.trial.task)
            elif self.trial.may_stop:
                yield TurnOver(held=False)

    def ended(self, status: int, complaint: str) -> Ending | None:
        if status and not self._proven and _NO_LOGIN.search(complaint):
            return Ending("login", f"Copilot said: {complaint}; {_LOG_IN}")
        return None if status or self.reader.main.at_work else self.reader.ending()


def _listed(shown: str) -> set[str]:
    """The skills that the model is told of. Those over Copilot's budget have only their names."""
    bare = re.findall(r"^Additional skills available \(invoke by name\): (.*)", shown, re.MULTILINE)
    return {*re.findall(r"<skill>\s*<name>(.*?)</name>", shown), *", ".join(bare).split(", ")}
