"""The base for a coding CLI that is started once for each message, and prints JSON lines.

A subclass says how to start its CLI and how to read it. This delivers the wording, gives the CLI a
shell that is confined, follows its output and its logs, and ends it with all that it started.
"""

import asyncio
import os
import shlex
import shutil
from collections.abc import AsyncGenerator, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import ClassVar, Protocol

from attrs import evolve, frozen

from ladder.agents import coding, programs
from ladder.agents.coding import CliTrial, CodingAgent, TurnOver
from ladder.agents.listing import holds
from ladder.agents.streams import Row, parse_row
from ladder.core.agent import Wording
from ladder.core.errors import Invalid
from ladder.core.transcript import Ending, Event, Proof, Step, Unknown, Unseen
from ladder.workspace import process, sandbox
from ladder.workspace.view import Access, View

_POLL_SECONDS = 0.05
_RUN_BY_GIT = (".git/config", ".git/hooks")
"""A CLI runs git outside the sandbox, and git runs the programs that these name."""


@frozen
class Launch:
    args: Sequence[str]
    """After the program's name."""
    env: Mapping[str, str]
    """Beside the tier's variables and the user's login."""
    stdin: str = ""
    skill: str = ""
    """The skill that the CLI loads because the message names it as `/NAME`."""


@frozen
class Confinement:
    """What a trial's commands and file tools may reach."""

    shell: Path
    """A program named `bash`, alone in its folder, that runs the real one in ladder's sandbox."""
    writable: tuple[Path, ...]
    """The folders that the CLI's file tools may read and write, by their real paths."""
    guarded: tuple[Path, ...]
    """What they may only read there, since the CLI takes settings or programs from it."""


class CliSession(Protocol):
    """One trial's conversation with a CLI. Each method but `launch` yields what it learnt."""

    def launch(self, message: str) -> Launch:
        """How to start the CLI for the user's next message."""

    def read(self, row: Row) -> Iterable[Event | TurnOver]:
        """A line of its output."""

    def follow(self) -> Iterable[Event | TurnOver]:
        """What its logs have gained. This is called before each line, between them and last."""
        return ()

    def ended(self, status: int, complaint: str) -> Ending | None:
        """After it has exited. `Ending()` only for a whole reply; None if nothing says why not."""


@frozen
class StreamingCli(CodingAgent):
    instructions: ClassVar[tuple[str, ...]] = ("AGENTS.md",)
    """The files that the CLI takes instructions from. It loads the first that it finds."""
    guarded: ClassVar[tuple[str, ...]] = ()
    """The folders of a workspace that it takes settings or programs from."""
    imports: ClassVar[bool] = False
    """It adds the file that instructions name as `@path`."""

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if self.skill_budget:
            raise Invalid(f"is no setting of {self.command}; remove it", at=["skill_budget"])

    async def session(self, trial: CliTrial, confinement: Confinement) -> CliSession:
        """Make the trial's own home in `trial.folder`. The wording is in the workspace by now."""
        raise NotImplementedError

    async def converse(self, trial: CliTrial) -> AsyncGenerator[Event | TurnOver, str | None]:
        if self.imports:
            _check_imports(trial)
        await coding.deliver(trial, self.instructions)
        session = await self.session(trial, self._confine(trial))
        message: str | None = trial.prompt
        began = False
        while message is not None:
            launch = session.launch(message)
            for name in (skill.name for skill in trial.task.wording.skills):
                if f"/{name}" in message.split() and name != launch.skill:
                    why = f"with no terminal, {self.command} loads no skill for this `/{name}`"
                    yield Unseen(("skill",), f"{why}; ask for it in words")
            argv, env = (
                [str(trial.program), *launch.args],
                {**self.environment(trial), **launch.env},
            )
            async with process.start(argv, trial.workspace.directory(), env) as child:
                child.send(launch.stdin, last=True)
                async with aclosing(_events(child, session)) as events:
                    async for event in events:
                        began |= isinstance(event, Step | Proof)
                        yield event
                ending = session.ended(await child.status(), child.complaint)
                died = await programs.died(self.command, child)
            # An exit before the session began means a bad flag or setting, which fails every trial.
            message = yield ending or (died if began else evolve(died, kind="setup"))

    def _confine(self, trial: CliTrial) -> Confinement:
        folder, env = trial.workspace.directory(), self.shell_environment(trial)
        guarded = [folder / name for name in (".agents", *self.guarded, *_RUN_BY_GIT)]
        for path in (path for path in guarded if not path.exists() and not path.is_symlink()):
            path.mkdir(parents=True)  # Or a command could make it.
        places: dict[Path, Access] = sandbox.places(trial.workspace)
        places |= {self.home().resolve(): "hidden", trial.temporary: "write"}
        # A place cannot be renamed, so no folder above a guarded one can be swapped for another.
        places |= {each.parent: "write" for each in guarded}
        places |= {
            each.resolve(): "read" for each in guarded if each.resolve().is_relative_to(folder)
        }
        bash = shutil.which("bash", path=env["PATH"]) or "/bin/sh"
        variables = (f"{name}={value}" for name, value in env.items())
        argv = ["/usr/bin/env", "-i", *variables, *View(places).wrap([bash])]
        shell = trial.folder / "bin/bash"
        shell.parent.mkdir()
        shell.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n', encoding="utf-8")
        shell.chmod(0o700)
        return Confinement(shell, (folder, trial.temporary), tuple(guarded))


def _check_imports(trial: CliTrial) -> None:
    """The CLI goes on without a file that it cannot import, whatever rules that holds."""
    folder = trial.workspace.directory()
    for name in coding.imports_in(trial.task.wording.instructions):
        path = Path(os.path.realpath(folder / name))
        if not (path.is_relative_to(folder) and os.path.isfile(path)):  # noqa: PTH113
            hint = "the instructions import it; put its text in them, or the file in the fixture"
            raise Unknown("not_loaded", f"the wording did not load: @{name} ({hint})")


async def _events(
    child: process.Child, session: CliSession
) -> AsyncGenerator[Event | TurnOver, None]:
    while True:
        try:
            async with asyncio.timeout(_POLL_SECONDS):
                line = await child.line()
        except TimeoutError:
            line = ""
        if line is None:
            await child.status()
        for event in session.follow():
            yield event
        if line is None:
            return
        for event in session.read(row) if (row := parse_row(line)) else ():
            yield event


def prove_wording(
    wording: Wording, shown: str, listed: Collection[str], proof: Proof
) -> Iterator[Proof | Ending]:
    """From all that the model is shown before the first prompt, and the skills that it names."""
    loaded = {}
    if wording.instructions.strip():
        loaded["instructions"] = holds(shown, wording.instructions)
    loaded |= {f"skill {s.name}": s.name in listed for s in wording.skills if not s.manual}
    cut = (s.name for s in wording.skills if s.name in listed and not holds(shown, s.description))
    lost = dict.fromkeys(cut, "the CLI's listing of skills lacks some of it; shorten it")
    hint = "the CLI did not show it to the model"
    hint += "; check its front matter" if loaded.get("instructions", True) else ""
    yield from filter(None, coding.loading(loaded, evolve(proof, lost=lost), hint))
