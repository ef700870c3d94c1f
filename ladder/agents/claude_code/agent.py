"""The `claude-code` agent: one `claude -p` process for each trial, spoken to in JSON lines."""

import json
import os
import re
import shutil
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from pathlib import Path

from attrs import Factory, define, evolve, frozen

from ladder.agents import coding, programs
from ladder.agents.claude_code import login, managed, setup, skill_names
from ladder.agents.claude_code.stream import ClaudeCodeReader, Mirror
from ladder.agents.coding import CliTrial, CodingAgent, TurnOver
from ladder.agents.listing import Entry, Listing, with_lost
from ladder.agents.streams import PendingCalls, Row, parse_row, text_of
from ladder.core.agent import Wording
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.transcript import Ending, Event, Proof, Step, Unknown
from ladder.models.endpoint import clock_paused
from ladder.models.meter import METER
from ladder.workspace import process
from ladder.workspace.view import MAC

_WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_WATCHED = ("Bash", "Read", "Glob", "Grep", "Agent", "EnterWorktree", "Workflow", *_WRITERS)
_RELEASE = re.compile(r"claude(-[a-z]+|-\d{1,2}(?!\d))+")
"""The part of a model's id that is the same with any date, cloud or context length."""
# Claude Code lists a skill with either of these only later, or only to the model.
_UNLISTED = re.compile(rb"^(paths:|user-invocable:\s*['\"]?false)", re.MULTILINE)
_MANUAL = re.compile(rb"^(paths|disable-model-invocation):", re.MULTILINE)
"""The model's own listing may lack a skill with either of these."""
_DESCRIPTION_CAP = 1536
_LONG_WAIT = 10
"""Seconds. A longer wait would look like a hang, so it is announced."""
_LONGEST_PAUSE = 10
"""Seconds. Claude Code then goes on by itself, so a log that lags cannot hang a trial."""


@frozen
class ClaudeCode(CodingAgent):
    revision = 3
    command = "claude"
    package = "@anthropic-ai/claude-code"
    home_variable = "CLAUDE_CONFIG_DIR"
    highest_budget = 10_000_000
    login = login.VARIABLES

    def inherited(self) -> dict[str, str]:
        saved = login.saved_variables(self.home())
        wanted = (n for n in saved if self.login.fullmatch(n) or coding.CONNECTION.fullmatch(n))
        return super().inherited() | {name: saved[name] for name in wanted}

    def environment(self, trial: CliTrial) -> dict[str, str]:
        env = super().environment(trial)
        return env | login.for_helpers(self.home(), env)

    def account(self) -> str:
        return login.account(self.home(), self.inherited() | programs.expanded(self.env))

    def saved_login(self) -> bool:
        return self.account() in login.RENEWED

    async def try_sandbox(self, program: Path, folder: Path, env: Mapping[str, str]) -> str:
        argv, prompt = setup.sandbox_probe(program, folder)
        # With a folder of its own, it does not look for the user's login in the keychain.
        own = setup.quiet(env["TMPDIR"]) | {"CLAUDE_CONFIG_DIR": f"{env['HOME']}/.claude"}
        async with process.start(argv, folder, {**env, **own}) as child:
            child.send(_unanswered(prompt), last=True)
            said = []
            while (line := await child.line()) is not None:
                if (row := parse_row(line) or {}).get("type") in ("user", "assistant"):
                    said.append(text_of(row["message"]["content"]))
            return re.sub(r"</?local-command-\w+>", "", "\n".join([*said, child.complaint]))

    def scaffold(self) -> Json:
        return setup.scaffold()

    def check_set_up(self) -> None:
        if not MAC and not shutil.which("socat"):
            raise LadderError("Claude Code's sandbox needs socat; install it (apt install socat)")

    async def converse(self, trial: CliTrial) -> AsyncGenerator[Event | TurnOver, str | None]:
        delivery = await setup.deliver(trial)
        env = setup.switches(trial) | self.environment(trial)
        env |= setup.make_home(trial, self.home(), env)
        env |= setup.confine(trial, delivery, self.home(), self.shell_environment(trial))
        ask = partial(self._list_skills, trial, delivery, env)
        if lost := await trial.forecast.lost(trial.task.wording, trial.workspace, ask):
            yield with_lost(self.unproven(), lost)
        try:
            async with self._start(trial, delivery, env, self.skill_budget) as child:
                conversation = _Conversation(trial, delivery, child, Proof(lost=lost))
                conversation.begin()
                while (line := await child.line()) is not None:
                    delivery.hooks.check()
                    await _wait_out(row := parse_row(line) or {})
                    for event in conversation.read(row):
                        if (message := (yield event)) is not None:
                            conversation.say(message)
                for event in conversation.mirror.release(everything=True):
                    yield event
                ending = await programs.died("Claude Code", child)
        finally:
            setup.remove_placeholders(trial.workspace)
        # An exit before the session began means a bad flag or sandbox, which fails every trial.
        yield ending if conversation.proof.version else evolve(ending, kind="setup")

    async def _list_skills(
        self, trial: CliTrial, delivery: setup.Delivery, env: Mapping[str, str], budget: int | None
    ) -> Listing:
        """In a process of its own: the message that brings the listing stays in the session."""
        trial = evolve(trial, servers={})
        async with self._start(trial, delivery, env, budget, disableAllHooks=True) as child:
            child.send(_unanswered("."), last=True)
            while (line := await child.line()) is not None:
                if listing := _listing_in(parse_row(line) or {}, trial.task.wording):
                    return listing
        return Listing()

    def _start(
        self,
        trial: CliTrial,
        delivery: setup.Delivery,
        env: Mapping[str, str],
        budget: int | None,
        **settings: Json,
    ) -> AbstractAsyncContextManager[process.Child]:
        private = sorted(set(self.environment(trial)) - set(self.shell_environment(trial)))
        argv = setup.command_line(trial, delivery, self.home(), private, **settings)
        argv += ["--model", self.model] if self.model else []
        room = {"SLASH_COMMAND_TOOL_CHAR_BUDGET": str(budget)} if budget else {}
        return process.start(argv, trial.workspace.directory(), {**env, **room})


def _unanswered(message: str) -> str:
    """A line of input that Claude Code takes in, and does not put to the model."""
    row = {"type": "user", "message": {"role": "user", "content": message}, "shouldQuery": False}
    return json.dumps(row) + "\n"


async def _wait_out(row: Row) -> None:
    """As on an API tier, the wait before a retry is not charged to the trial."""
    if row.get("subtype") == "api_retry":
        seconds = row.get("retry_delay_ms", 0) / 1000
        with clock_paused() as time:
            time.left += seconds
        if seconds >= _LONG_WAIT and (meter := METER.get()):
            await meter.tell(f"Claude Code waits {seconds:.0f} s before it asks again")


def _same_model(one: str, other: str) -> bool:
    """The API may spell the same model otherwise, and a gateway names its own."""
    first, second = map(_RELEASE.search, (one, other))
    return not (first and second) or first[0] == second[0]


def _listing_in(row: Row, wording: Wording) -> Listing | None:
    """The main agent's first listing of skills, if this row of the stream holds it."""
    for entry in row["entries"] if row.get("type") == "transcript_mirror" else ():
        found = entry.get("attachment", {})
        if found.get("type") == "skill_listing" and found["isInitial"] and not entry["isSidechain"]:
            entries = dict(_entries(found["content"], found["names"], wording))
            return Listing(entries, len(found["content"]), _DESCRIPTION_CAP)
    return None


def _entries(text: str, names: Sequence[str], wording: Wording) -> Iterator[tuple[str, Entry]]:
    # A line is `- NAME (OTHER NAME): DESCRIPTION`, and only the first part is always there.
    start = rf"^- ({'|'.join(map(re.escape, names))})(?: \(.*?\))?(?:: |$)"
    parts = re.split(start, text, flags=re.MULTILINE)
    sent = dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))
    for skill in wording.skills:
        file, called = skill.files["SKILL.md"], skill_names.names_of(skill, wording)
        line = next((sent[name] for name in called if name in sent), None)
        if line is not None or not _MANUAL.search(file.data):
            yield from dict.fromkeys(called, Entry(skill.description, line or "")).items()


@define
class _Conversation:
    """Sends prompts to one Claude Code process, checks what loaded, and confines its file tools."""

    trial: CliTrial
    delivery: setup.Delivery
    child: process.Child
    proof: Proof
    reader: ClaudeCodeReader = Factory(
        lambda self: ClaudeCodeReader(PendingCalls(self.trial.call_context())), takes_self=True
    )
    mirror: Mirror = Factory(lambda self: Mirror(self.reader), takes_self=True)
    _memory: list[str] = Factory(list)
    _asked_for: str = ""
    _skills_models: set[str] = Factory(set)
    """The other models that skills in use have asked for, with `model:` in their front matter."""
    _policy: managed.Policy = managed.Policy()
    _refusals: dict[str, str | None] = Factory(dict)
    """By call, the kind of thing that refused it."""
    _message: str = ""
    _paused: list[Row] = Factory(list)
    """The hook calls with which Claude Code waits before a request."""

    def _send(self, **row: object) -> None:
        self.child.send(json.dumps(row) + "\n")

    def _request(self, subtype: str, **fields: object) -> None:
        request = {"subtype": subtype, **fields}
        self._send(type="control_request", request_id=subtype, request=request)

    def begin(self) -> None:
        hook = {"matcher": "|".join(_WATCHED), "hookCallbackIds": ["confine"]}
        hooks: dict[str, object] = {"PreToolUse": [hook]}
        if self.trial.may_stop:
            hooks["PostToolBatch"] = [{"hookCallbackIds": ["pause"], "timeout": _LONGEST_PAUSE}]
        self._request("initialize", hooks=hooks)

    def _answer_hook(self, call: Row, answer: Row) -> None:
        reply = {"subtype": "success", "request_id": call["request_id"], "response": answer}
        self._send(type="control_response", response=reply)

    def say(self, message: str) -> None:
        if why := setup.private_mention(self.trial, message):
            raise Unknown("setup", f"in the user's message, {why}; put that file in the fixture")
        self._message = message
        self.reader.prompted()
        self._send(type="user", message={"role": "user", "content": message})

    def read(self, row: Row) -> Iterator[Event | TurnOver]:
        match row.get("type"), row.get("subtype"):
            case "control_response", _:
                yield from self._answered(row["response"])
            case "control_request", _ if row["request"].get("callback_id") == "pause":
                self._paused.append(row)
            case "control_request", _ if row["request"]["subtype"] == "hook_callback":
                self._answer_hook(row, self._confine(row["request"]["input"]))
            case "system", "init":
                yield from self._started(row)
            case "system", "model_fallback" | "model_refusal_fallback":
                yield from self._resolved(self._asked_for)
        if listing := _listing_in(row, self.trial.task.wording):
            # What this trial was sent decides. The forecast knows better why.
            lost = {name: self.proof.lost.get(name, why) for name, why in listing.lost().items()}
            self.proof = with_lost(self.proof, lost)
            yield self.proof
        for entry in row["entries"] if row.get("type") == "transcript_mirror" else ():
            match entry.get("attachment"):
                case {"type": "command_permissions", "model": str(model)}:
                    self._skills_models |= {model} - {self._asked_for}
        for note in row.get("tool_result_meta") or ():
            self._refusals[note["id"]] = note.get("refused_by")
        for event in self.mirror.read(row):
            denied = isinstance(event, Step) and event.result == "denied" and event
            if denied and (why := self._policy.refused(denied, self._refusals.get(denied.id))):
                yield Ending("setup", why)
            if isinstance(event, Step) and event.model and event.parent is None:
                yield from self._with_model(event, event.model)
            else:
                yield event
        if self._paused and not self.mirror.behind:
            yield from self.mirror.written()
            yield TurnOver(held=True)
            while self._paused:
                self._answer_hook(self._paused.pop(), {})

    def _with_model(self, step: Step, model: str) -> Iterator[Event]:
        own = _same_model(self._asked_for, model)
        chosen = self._skills_models
        if model in chosen or (not own and any(_same_model(each, model) for each in chosen)):
            # The wording chose this model, so it is neither the tier's nor a fallback from that.
            yield evolve(step, model=None)
        else:
            yield from self._resolved(model if own else self._asked_for)
            yield step

    def _resolved(self, model: str) -> Iterator[Proof]:
        if self.proof.model is None:
            self.proof = evolve(self.proof, model=model)
            yield self.proof

    def _answered(self, response: Row) -> Iterator[Ending]:
        if response["request_id"] == "get_settings":
            self._policy = managed.Policy.of(response.get("response") or {})
            if not self.trial.task.bare and (why := self._policy.withheld()):
                yield Ending("setup", why)
            # This lists the instruction files that loaded, and asks nothing of the model.
            self._request("get_context_usage", detail="summary")
        elif response["subtype"] != "success":
            yield Ending("setup", f"update Claude Code, which said: {response.get('error')}")
        elif response["request_id"] == "initialize":
            self._request("get_settings")
        else:
            # `init` would name the model of a skill that the prompt invokes.
            self._asked_for = response["response"].get("model", "")
            files = response["response"]["memoryFiles"]
            self._memory = [file["path"] for file in files if file["type"] != "Managed"]
            folder = self.trial.workspace.directory()
            if leaks := [path for path in self._memory if not Path(path).is_relative_to(folder)]:
                yield Ending("setup", f"Claude Code loaded {leaks[0]}, from outside the workspace")
            else:
                self.say(self.trial.prompt)

    def _started(self, init: Row) -> Iterator[Event]:
        """Handle the `init` row, which Claude Code sends again for each message from the user."""
        if self.proof.version is None:
            self._asked_for = self._asked_for or init["model"]
            listed = {*init["skills"], *init.get("slash_commands", ())}
            self.reader.calls.skills = skill_names.meanings(self.trial.task.wording, listed)
            errors = "; ".join(error["message"] for error in init.get("plugin_errors") or ())
            hint = errors or "Claude Code does not list it; check its front matter"
            if lost := dict.fromkeys(self._lost_imports(), False):
                hint = (
                    "the instructions import it; put its text in them, or the file in the fixture"
                )
            proof = evolve(self.proof, version=init["claude_code_version"])
            self.proof, ending = coding.loading(dict(self._loaded(init)) | lost, proof, hint)
            yield from filter(None, (self.proof, ending))
            servers = {each["name"]: each["status"] for each in init["mcp_servers"]}
            for name in (n for n in self.trial.servers if servers.get(n) != "connected"):
                yield Ending("setup", f"Claude Code did not connect to the MCP server {name}")
        if command := re.match(r"/(\S+)", self._message):
            named = (s for s in init["skills"] if command[1] in (s, s.partition(":")[2]))
            known = command[1] in (*init["skills"], *self.reader.calls.skills)
            if skill := command[1] if known else next(named, None):
                yield from self.reader.invoked(skill)

    def _lost_imports(self) -> Iterator[str]:
        """The @imports that did not load. Claude Code skips them silently, whatever they hold."""
        if place := self.delivery.instructions:
            for name in coding.imports_in(self.trial.task.wording.instructions):
                if os.path.realpath(place.parent / name) not in map(os.path.realpath, self._memory):
                    yield f"@{name}"

    def _loaded(self, init: Row) -> Iterator[tuple[str, bool]]:
        if self.delivery.instructions:
            yield "instructions", str(self.delivery.instructions) in self._memory
        skills = dict(self.delivery.skills)
        names = {plugin["path"]: plugin["name"] for plugin in init["plugins"]}
        for name, folder in self.delivery.plugins.items():
            yield f"plugin {name}", str(folder) in names and not init.get("plugin_errors")
            for path, file in self.trial.task.wording.plugins[name].items():
                skill = skill_names.PLUGIN_SKILL.fullmatch(path)
                # One that is known to be unreadable must not void its siblings' trials.
                if skill and skill[1] not in self.trial.task.wording.broken:
                    skills[skill_names.in_plugin(names.get(str(folder), name), skill[1])] = file
        for name, file in skills.items():
            # A name with a space is no /command, so it too is listed only to the model.
            if name in init["skills"] or not (_UNLISTED.search(file.data) or " " in name):
                yield f"skill {name}", name in init["skills"]

    def _confine(self, call: Row) -> Row:
        """Allow or deny a call. Permission rules would not do: `allowed-tools` can widen them."""
        self.reader.calls.folders[call["tool_use_id"]] = call["cwd"]
        tool, args = call["tool_name"], call["tool_input"]
        named = args.get("file_path") or args.get("notebook_path") or args.get("path") or "."
        path = Path(os.path.realpath(Path(call["cwd"], os.path.expanduser(named))))  # noqa: PTH111
        allowed = [self.trial.workspace.directory(), self.trial.temporary]
        if tool not in _WRITERS:
            # Claude Code keeps long tool outputs there, for the model to read.
            allowed += [setup.own_home(self.trial).resolve() / "projects"]
            allowed += self.delivery.plugins.values()
        # The checks would not see work in the background, in the cloud or on a copy of the files.
        if tool in ("EnterWorktree", "Workflow") or (tool == "Agent" and args.get("isolation")):
            reason = "that is not available here; work in this folder"
        elif tool in ("Bash", "Agent") or any(map(path.is_relative_to, allowed)):
            return {}
        else:
            reason = f"{named} is outside the workspace"
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
