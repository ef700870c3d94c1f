"""What every coding agent shares: the user's installed CLI, run headless in a git repository."""

import asyncio
import os
import re
import shutil
import tempfile
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Collection,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import ExitStack, aclosing, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import ClassVar
from weakref import WeakKeyDictionary

from attrs import Factory, define, evolve, field, frozen

from ladder.actions.calls import CallContext
from ladder.agents import programs
from ladder.agents.listing import Forecast, with_lost
from ladder.agents.mcp import relay
from ladder.core.agent import Agent, Play, Task, Tier, Workspace
from ladder.core.errors import LadderError
from ladder.core.fields import INERT, Count, Text
from ladder.core.files import File, beneath
from ladder.core.secrets import secrets_in
from ladder.core.transcript import Ending, Event, Proof, Step, Unknown, Usage
from ladder.models import address
from ladder.models.endpoint import clock_paused
from ladder.models.meter import METER, Meter
from ladder.workspace import git, sandbox, scratch, toolchains

CONNECTION = re.compile(
    r"(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|XDG_CONFIG_HOME"
)
_LONGEST_TMPDIR = 38
SKILLS = ".agents/skills"
CONTINUE = "Write the assistant's next message, and nothing else."
_SANDBOX_FAILED = re.compile(
    r"(?:Exit code \d+\n|Chunk ID: (?:.+\n){1,5}?Output:\n|<untrusted_context>\nOutput: )?"
    r"((?:Sandbox is required but failed|bwrap: |sandbox-exec: |apply-seccomp: ).*)"
)
_CODE = re.compile(r"(`+).*?\1", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@(\S+\.md)\b")
_PROBE_SECONDS = 30
_SANDBOX_TRIED: set[tuple[Path, str]] = set()
"""Each program, with the PATH, whose sandbox has held. One command may open a tier many times."""


@frozen
class TurnOver:
    """A reply and the results of all its calls have been reported, so the trial may stop here.

    Any sooner, a second call of that reply, or what the reply cost, could be missing.
    """

    held: bool
    """The CLI sends no request until its events are read on."""


@frozen
class CliTrial:
    """All that is needed to start a CLI for one trial."""

    task: Task
    workspace: Workspace
    tier: Tier
    program: Path
    folder: Path
    """For the CLI's own files."""
    temporary: Path
    """For the agent's commands."""
    servers: Mapping[str, str]
    """The loopback URL of each MCP server that the CLI must offer, by its name."""
    forecast: Forecast
    may_stop: bool = False
    """The trial ends once it is decided, so each `TurnOver` is wanted."""

    @property
    def prompt(self) -> str:
        """No CLI can be handed earlier messages, so those of a judge's question are quoted."""
        if len(self.task.messages) == 1:
            return self.task.prompt
        quoted = (f"<{m.role}>\n{m.text}\n</{m.role}>" for m in self.task.messages)
        return "\n\n".join([*quoted, CONTINUE])

    def call_context(self) -> CallContext:
        return CallContext(str(self.workspace.directory()), paths=self._paths)

    def _paths(self) -> set[str]:
        """Includes removed files, since a command may read a file and then remove it."""
        try:
            return {*self.workspace.base, *self.workspace.paths()}
        except OSError:
            return set(self.workspace.base)


@define
class _SavedLogin:
    """A CLI renews an expired login as it starts, with a token that is good for one use.

    So until a model has answered on this login, the CLIs that share it start one at a time.
    """

    answered: bool = False
    _alone: asyncio.Lock = Factory(asyncio.Lock)

    @asynccontextmanager
    async def starting(self) -> AsyncIterator[Callable[[], None]]:
        """Gives the function to call at an answer."""
        with ExitStack() as holding:

            def on_answer() -> None:
                self.answered = True
                holding.close()

            with clock_paused():
                await self._alone.acquire()
            holding.callback(self._alone.release)
            if self.answered:
                holding.close()
            yield on_answer


_LOGINS: WeakKeyDictionary[asyncio.AbstractEventLoop, dict[Path, _SavedLogin]] = WeakKeyDictionary()
"""For each run, by the CLI's home: several tiers may share a login."""


@frozen
class CodingAgent(Agent):
    loads_skills_on_use = True
    offers_servers = True
    model: Text | None = None
    """By default, the CLI's own default."""
    executable: Text | None = field(default=None, metadata=INERT)
    env: Mapping[str, str] = Factory(dict)
    public_env: tuple[str, ...] = field(default=(), kw_only=True, metadata=INERT)
    """The names in `env` whose values are no secret."""
    skill_budget: Count | None = field(default=None, kw_only=True)
    """How many characters the CLI's listing of skills may take. By default, the CLI's own."""

    concurrency: ClassVar[int] = 4
    command: ClassVar[str]
    package: ClassVar[str]
    login: ClassVar[re.Pattern[str]]
    """The names of the user's variables that the CLI needs in order to reach its model."""
    home_variable: ClassVar[str]
    highest_budget: ClassVar[int] = 0
    overruns: ClassVar[bool] = False
    """It has no turn limit and cannot be held, so by ladder's limit it has sent another request."""

    def __attrs_post_init__(self) -> None:
        programs.check_public(self.env, self.public_env)

    def converse(self, trial: CliTrial) -> AsyncGenerator[Event | TurnOver, str | None]:
        raise NotImplementedError

    def check_set_up(self) -> None:
        """Raise `LadderError` for what would fail every trial."""

    async def try_sandbox(self, program: Path, folder: Path, env: Mapping[str, str]) -> str:
        """What the CLI says on running a command in a sandbox of its own, with no model or login.

        `folder` is empty, and so is the home in `env`.
        """
        return ""

    def saved_login(self) -> bool:
        """Whether it may run on a login that it renews by itself, and not on a key."""
        return True

    def unproven(self) -> Proof:
        return Proof(unloaded=f"{self.command} ended before it showed what it had loaded")

    def home(self) -> Path:
        """Where the user's own settings and login for the CLI are."""
        named = {**os.environ, **programs.expanded(self.env)}.get(self.home_variable)
        return Path(named or Path.home() / f".{self.command}").absolute()

    def inherited(self) -> dict[str, str]:
        """The user's variables that go to the CLI, and never to its shell."""
        wanted = (n for n in os.environ if self.login.fullmatch(n) or CONNECTION.fullmatch(n))
        return {name: os.environ[name] for name in wanted}

    def secrets(self) -> tuple[str, ...]:
        return (*secrets_in(self.inherited()), *programs.secrets(self.env, self.public_env))

    def _addresses(self) -> set[str]:
        env = self.inherited()
        names = (name for name in env if name.endswith("_BASE_URL") and name not in self.env)
        return {address.public(env[name]) for name in names} - {""}

    def server(self) -> str:
        return " ".join(sorted(self._addresses() - {address.OPENAI, address.ANTHROPIC}))

    def server_named(self) -> bool:
        return bool(self._addresses())

    def no_shell(self) -> str:
        return sandbox.missing()

    def shell_environment(self, trial: CliTrial) -> dict[str, str]:
        own = programs.for_commands(self.env, self.public_env)
        return sandbox.environment(trial.temporary) | own

    def environment(self, trial: CliTrial) -> dict[str, str]:
        # Commands may have a home of their own. The CLI finds its login through the real one.
        env = self.inherited() | self.shell_environment(trial) | {"HOME": str(Path.home())}
        env |= programs.expanded(self.env)
        return env | programs.past_proxy(env)

    @asynccontextmanager
    async def open(self, tier: Tier, root: Path) -> AsyncIterator[Play]:
        name = self.executable or self.command
        found = programs.in_suite(root, name) if "/" in name else shutil.which(name)
        if not found or not os.access(found, os.X_OK):
            remedy = f"install it (npm install -g {self.package}) or set the tier's `executable`"
            raise LadderError(f"tier {tier.name} cannot find the program {name}; {remedy}")
        if why := sandbox.missing():
            raise LadderError(f"tier {tier.name} will not run a shell unconfined: {why}")
        programs.check_variables(tier, self.env)
        self.check_set_up()
        await self._check_sandbox(tier, Path(found).absolute())
        async with relay.serving() as server:
            forecast = Forecast(self.skill_budget, self.highest_budget)
            yield partial(self._play, tier, Path(found).absolute(), server, forecast)

    async def _check_sandbox(self, tier: Tier, program: Path) -> None:
        """Any other fault is left to the first trial, which can say more about it."""
        if (key := (program, os.environ.get("PATH", ""))) in _SANDBOX_TRIED:
            return
        with _folders() as (folder, temporary), suppress(TimeoutError, Unknown):
            # A version manager's shim finds the program through HOME.
            toolchains.link_home(Path.home().resolve(), folder / "home")
            (folder / "work").mkdir()
            env = sandbox.environment(temporary) | {"HOME": str(folder / "home")}
            async with asyncio.timeout(_PROBE_SECONDS):
                said = await self.try_sandbox(program, folder / "work", env)
            if failure := _SANDBOX_FAILED.search(said):
                raise LadderError(
                    f"tier {tier.name}: the sandbox of {self.command} cannot start a command "
                    f"({failure[1].strip()}); {sandbox.remedy()}"
                )
        _SANDBOX_TRIED.add(key)

    def _login(self) -> _SavedLogin:
        if not self.saved_login():
            return _SavedLogin()
        logins = _LOGINS.setdefault(asyncio.get_running_loop(), {})
        return logins.setdefault(self.home(), _SavedLogin())

    async def _play(
        self,
        tier: Tier,
        program: Path,
        server: relay.Relay,
        forecast: Forecast,
        task: Task,
        workspace: Workspace,
    ) -> AsyncGenerator[Event, str | None]:
        if task.bare:
            task = Task(task.messages, max_turns=task.max_turns, bare=True)
        if task.wording.instructions.strip() or task.wording.skills or task.wording.plugins:
            yield self.unproven()
        with clock_paused():
            await git.init(workspace)
        meter = METER.get() or Meter()
        meter.stops_itself = stops = meter.decided is not None
        with _folders() as (folder, temporary), server.offer(task) as servers:
            trial = CliTrial(
                task, workspace, tier, program, folder, temporary, servers, forecast, stops
            )
            async with (
                self._login().starting() as on_answer,
                aclosing(self.converse(trial)) as events,
            ):
                message, last_turn, requests, latest = None, False, 0, Usage()
                while True:
                    event = await events.asend(message)
                    if isinstance(event, TurnOver):
                        if not last_turn:
                            await meter.go_on(sent=not event.held)
                        message = None
                        continue
                    if _from_model(event):
                        on_answer()
                    if isinstance(event, Usage) and event.calls:
                        requests, latest = requests + event.calls, event
                    if isinstance(event, Step):
                        last_turn = event.parent is None and event.turn >= task.max_turns
                        event = _checked(event, task)
                    if isinstance(event, Ending) and event.kind != "done":
                        break
                    message = yield event
        if self.overruns and event.kind == "turn_limit" and requests <= task.max_turns:
            yield latest  # The last request was dropped, and counts as much as the one before it.
        # By now the CLI is gone, so the workspace holds still while it is graded.
        yield event


@contextmanager
def _folders() -> Iterator[tuple[Path, Path]]:
    folder, temporary = scratch.make(), scratch.make()
    made = [folder, temporary]
    # Sockets need a short path. Given a long one, Claude Code fails to start its sandbox, or lets
    # commands into the temporary folder that all the user's sessions share.
    if len(os.fsencode(temporary)) > _LONGEST_TMPDIR:
        made.append(Path(tempfile.mkdtemp(prefix="ladder-", dir="/tmp")).resolve())
    try:
        yield folder, made[-1]
    finally:
        for each in made:
            scratch.remove(each)


async def deliver(trial: CliTrial, instructions: Sequence[str]) -> None:
    """For a CLI that loads the first of these files that it finds, and the skills in SKILLS."""
    wording, workspace = trial.task.wording, trial.workspace
    files: dict[str, File] = {}
    if wording.instructions.strip():
        text = wording.instructions.encode("utf-8")
        # Only one file is loaded, so that must hold the fixture's text too.
        if own := [name for name in instructions if name in workspace.paths()]:
            files[instructions[0]] = File(workspace.read(own[0]) + b"\n\n" + text)
        else:
            files[instructions[-1]] = File(text)
    for skill in wording.skills:
        folder = f"{SKILLS}/{skill.name}"
        if f"{folder}/SKILL.md" in files:
            raise Unknown("setup", f"this CLI cannot be given two skills named {skill.name}")
        files |= beneath(folder, skill.files)
    await git.deliver(workspace, files)


def imports_in(instructions: str) -> list[str]:
    """The Markdown files that they name as `@path`, outside code."""
    return _IMPORT.findall(_CODE.sub("", instructions))


def link_entries(source: Path, folder: Path, but: Collection[str] = ()) -> None:
    """Make a folder that leads to all that `source` holds, and keeps what is added to itself."""
    folder.mkdir()
    with suppress(OSError):
        for entry in source.iterdir():
            if entry.name not in but:
                (folder / entry.name).symlink_to(entry)


def _from_model(event: Event) -> bool:
    if isinstance(event, Usage):
        return event.input_tokens > 0
    return isinstance(event, Step) and bool(event.model)


def _checked(step: Step, task: Task) -> Step | Ending:
    if step.turn > task.max_turns:
        return out_of_turns(task)
    # The CLI reports a sandbox failure as the command's output, so it would seem to have run.
    if step.actions and (failure := _SANDBOX_FAILED.match(step.text)):
        return Ending("setup", f"the CLI's sandbox could not start a command: {failure[1]}")
    return step if task.wording.instructions.strip() else evolve(step, uninstructed=False)


def out_of_turns(task: Task) -> Ending:
    return Ending("turn_limit", f"still at work after {task.max_turns} turns")


def loading(loaded: Mapping[str, bool], proof: Proof, hint: str) -> tuple[Proof, Ending | None]:
    """Record which parts of the wording loaded, and give an ending if any did not."""
    absent = ", ".join(name for name, found in loaded.items() if not found)
    unloaded = f"{absent} ({hint})" if absent else ""
    proof = evolve(proof, loaded=tuple(n for n in loaded if loaded[n]), unloaded=unloaded)
    proof = with_lost(proof, proof.lost)
    if not absent:
        return proof, None
    return proof, Ending("not_loaded", f"the wording did not load: {unloaded}")
