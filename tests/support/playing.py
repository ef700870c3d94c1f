"""Plays an agent without a suite, and looks for what its processes left behind."""

import asyncio
import os
import subprocess
import time
from contextlib import aclosing

import pytest

from ladder.core.agent import Message, Task, Tier
from ladder.core.files import File
from ladder.core.transcript import (
    Ending,
    TranscriptBuilder,
    Unknown,
)
from ladder.workspace import sandbox


def require(lacking):
    """Skip a test that lacks a tool, except where every test must run."""
    if lacking:
        (pytest.fail if os.environ.get("LADDER_REQUIRE_TOOLS") == "1" else pytest.skip)(lacking)


@pytest.fixture
def sandboxed():
    require(sandbox.missing())


def tree(files):
    return {path: File(text.encode("utf-8")) for path, text in files.items()}


def task(prompt="GO", **settings):
    return Task((Message("user", prompt),), **settings)


async def record(events, later=()):
    builder, later, message = TranscriptBuilder(), list(later), None
    async with aclosing(events):
        while True:
            try:
                event, message = await events.asend(message), None
            except Unknown as why:
                event = Ending(why.cause, str(why))
            match event:
                case Ending(kind="done") if later:
                    message = later.pop(0)
                case Ending():
                    return builder.transcript(event)
                case _:
                    builder.add(event)


def play(agent, root, task, workspace, later=(), retries=0):
    async def played():
        async with asyncio.timeout(60), agent.open(Tier("t", agent, retries=retries), root) as play:
            return await record(play(task, workspace), later)

    return asyncio.run(played())


def running(marker):
    """The processes whose command line holds this."""
    listing = subprocess.run(["ps", "-eww", "-o", "args"], capture_output=True, check=True)
    return [
        line for line in listing.stdout.decode("utf-8", "replace").splitlines() if marker in line
    ]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def nap():
    """A command that runs until it is ended, and that no other process has."""
    return f"sleep 600.{time.time_ns()}"
