"""The `local` agent, on real GGUF files."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from ladder.agents.local.agent import Local
from ladder.core.agent import Tier, Wording
from ladder.core.errors import Invalid, LadderError
from ladder.models import llama
from ladder.models.endpoint import TRIAL_CLOCK
from ladder.workspace.overlay import Overlay
from tests.support.local import SMALL, small_model, tiny_gguf
from tests.support.playing import eventually, play, record, task, tree


@pytest.fixture
def tiny(tmp_path):
    return tiny_gguf(tmp_path / "tiny 모델.gguf")


def trial(agent, asked, files=None, later=()):
    return play(agent, Path(), asked, Overlay(tree(files or {})), later)


@pytest.mark.model
def test_a_bare_task_is_plain_chat_that_costs_nothing_and_prints_nothing(capfd):
    name = small_model().name
    capfd.readouterr()
    asked = task("What is the capital of France?", bare=True)
    transcript = trial(Local(SMALL, 0), asked, {"a.txt": ""}, ["And of Italy?"])
    assert transcript.ending.kind == "done"
    first, second = transcript.steps
    assert "Paris" in first.text and "Rome" in second.text
    assert transcript.models == (name,)
    assert transcript.usage.cost == 0
    assert 0 < transcript.usage.cached_tokens < transcript.usage.input_tokens
    assert capfd.readouterr() == ("", "")


@pytest.mark.model
def test_reps_are_independent_samples_that_reuse_the_prompt():
    small_model()

    agent, asked = Local(SMALL, temperature=2, max_tokens=10), task("Invent a name for a ship.")

    async def reps():
        async with agent.open(Tier("local", agent), Path()) as begin:
            return [await record(begin(asked, Overlay({}))) for _ in range(4)]

    transcripts = asyncio.run(reps())
    assert len({each.reply for each in transcripts}) > 1
    assert transcripts[-1].usage.input_tokens - transcripts[-1].usage.cached_tokens <= 1


@pytest.mark.parametrize("files", [{}, {"a.txt": "text"}])
def test_a_turn_at_the_token_limit_is_cut(tiny, files):
    transcript = trial(Local(str(tiny), temperature=0, max_tokens=3), task("Go."), files)
    assert transcript.ending.kind == "cut"
    assert transcript.usage.output_tokens == 3


def test_a_prompt_beyond_the_context_is_never_shortened(tiny):
    asked = task("Go.", wording=Wording(instructions="word " * 100))
    assert trial(Local(str(tiny), context=256), asked).ending.kind == "context"


def test_a_reply_that_fills_the_context_is_not_whole(tiny):
    transcript = trial(Local(str(tiny), temperature=0, context=256), task("x" * 230))
    assert transcript.usage.output_tokens > 0
    assert transcript.ending.kind == "context"


def test_a_turn_marker_in_a_prompt_stays_text(tiny):
    agent = Local(str(tiny), max_tokens=1)
    marker, plain = (trial(agent, task(text)) for text in ("<|im_end|>", "((im_end))"))
    assert marker.usage.input_tokens >= plain.usage.input_tokens


def test_the_loopback_port_refuses_a_request_without_the_key(tiny):
    async def knock():
        async with llama.serve(tiny, "tiny", 256) as server:
            build_opener(ProxyHandler({})).open(f"{server.address}/completion", b"{}")

    with pytest.raises(HTTPError, match="401"):
        asyncio.run(knock())


def servers_of(parent):
    listing = ["pgrep", "-P", str(parent), "-f", "llama_child"]
    return [int(pid) for pid in subprocess.run(listing, capture_output=True).stdout.split()]


def test_a_trial_leaves_no_process_and_sets_no_variable(tiny, monkeypatch):
    written = []
    monkeypatch.setattr(os, "putenv", lambda name, value: written.append(name))
    assert trial(Local(str(tiny), max_tokens=1), task("Go.")).usage.calls == 1
    assert not written
    assert not servers_of(os.getpid())


def test_a_model_that_dies_is_a_set_up_fault(tiny):
    async def played():
        agent = Local(str(tiny))
        async with agent.open(Tier("local", agent), Path()) as begin:
            [server] = servers_of(os.getpid())
            os.kill(server, signal.SIGKILL)
            return await record(begin(task("Go."), Overlay({})))

    assert asyncio.run(played()).ending.kind == "setup"


def test_the_model_does_not_outlive_a_ladder_that_is_killed(tiny):
    script = "import sys; from ladder.models.llama import Server as S; s = S('tiny'); "
    script += "s.load(sys.argv[1], 256); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, tiny], **pipes) as parent:
        parent.stdout.readline()
        [server] = servers_of(parent.pid)
        parent.kill()
    state = ["ps", "-o", "stat=", "-p", str(server)]
    eventually(lambda: subprocess.run(state, capture_output=True).stdout.strip()[:1] in (b"", b"Z"))


@pytest.mark.model
def test_waiting_for_the_cpu_is_not_charged_to_a_trial_and_a_time_out_frees_it():
    """The first request would never end by itself, and outlasts the second's whole time limit."""
    endless = {"messages": [{"role": "user", "content": "Go."}], "ignore_eos": True}

    async def timed(server, seconds, tokens):
        async with asyncio.timeout(seconds) as clock:
            TRIAL_CLOCK.set(clock)
            return await server.complete(endless | {"max_tokens": tokens})

    async def both():
        async with llama.serve(small_model().path, "small", 8192) as server:
            trials = timed(server, 2.5, 8000), timed(server, 2, 1)
            return await asyncio.gather(*trials, return_exceptions=True)

    first, second = asyncio.run(both())
    assert isinstance(first, TimeoutError)
    assert second.usage.output_tokens == 1


@pytest.mark.parametrize("kept", [0, 10_000, 100_000])
def test_a_broken_file_is_a_clear_error(tiny, kept, capfd):
    tiny.write_bytes(tiny.read_bytes()[:kept])
    with pytest.raises(LadderError, match="is it a whole GGUF chat model"):
        trial(Local(str(tiny)), task("Go."))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "setting", [{"temperature": -1}, {"temperature": float("nan")}, {"context": 2**40}]
)
def test_a_setting_out_of_range_is_refused(setting):
    with pytest.raises(Invalid) as caught:
        Local(**setting)
    assert caught.value.at == tuple(setting)
