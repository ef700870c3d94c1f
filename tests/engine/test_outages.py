"""A run that cannot go on stops early, says why, and resumes."""

import errno
import itertools
import sys
import tempfile
import threading
import types
from pathlib import Path

import pytest

from tests.support.judged import criterion, is_judge, judged, script, verdict
from tests.support.server import HANG, error
from tests.support.suites import good, ladder

PROMPTS = [f"Greeting {number}." for number in range(20)]


def twenty_scenarios(suite, **settings):
    for number in range(9):
        suite.pair(f"p{number}")
    suite.tier(**settings)


def test_a_judge_whose_key_is_refused_stops_the_run(suite, server):
    judged(suite, server, PROMPTS)
    script(server, lambda request: error(401))
    done = suite.run()
    assert (done.code, len(server.requests)) == (2, 2)
    assert "tier judge: the API key was refused" in done.err and "--resume" in done.err
    script(server)
    assert suite.run("--resume").json["levels"][0]["sides"]["positive"] == [20, 20]
    assert sum(not is_judge(request) for request in server.requests) == 20


def test_a_judge_that_is_down_stops_the_run(suite, server):
    judged(suite, server, PROMPTS)
    suite.tier(concurrency=1)
    script(server, lambda request: error(500))
    done = suite.run()
    assert (done.code, len(server.requests), "judge" in done.out) == (3, 10, True)
    script(server)
    assert suite.run("--resume").json["levels"][0]["sides"]["positive"] == [20, 20]
    assert sum(not is_judge(request) for request in server.requests) == 20


@pytest.mark.parametrize("needs", [{"require": ["polite"]}, {"user": "Be brief."}], ids=str)
def test_a_judge_or_user_that_only_some_scenarios_need_stops_the_run(suite, server, needs):
    suite.tier("judge", **server.tier(model="judging"))
    suite.tier(concurrency=1)
    suite.configure(user={"tier": "judge"}, levels={1: {"reps": 1}})
    criterion(suite)
    for number in range(12):
        suite.pair(f"p{number:02}", positive=needs)
    script(server, lambda request: error(500), good)
    done = suite.run("--tier", "main")
    assert (done.code, "5 trials in a row were lost" in done.out) == (3, True)
    assert sum(map(is_judge, server.requests)) == 5


def test_a_judge_that_answers_between_its_faults_stops_nothing(suite, server):
    judged(suite, server, PROMPTS)
    suite.tier(concurrency=1)
    count = itertools.count()
    script(server, lambda request: error(500) if next(count) % 3 else verdict("pass"))
    assert ("in a row" in suite.run().out, len(server.requests)) == (False, 40)


@pytest.mark.parametrize("fault", [error(500), HANG], ids=["failing", "silent"])
def test_a_provider_that_goes_down_stops_the_run(suite, server, fault):
    # With more at once, how many start before the fifth scenario is lost depends on their timing.
    twenty_scenarios(suite, concurrency=4, timeout=0.5 if fault == HANG else 60)
    suite.configure(behaviour={"within": 1})
    server.script = lambda request: good(request) if server.trials <= 6 else fault
    done = suite.run()
    assert (done.code, "in a row were lost" in done.out) == (3, True)
    assert server.trials <= 30
    assert {each["cause"] for each in done.scenarios.values()} == {None, "transport"}
    suite.tier(timeout=60)
    server.script = good
    assert suite.run("--resume").code == 0


def test_one_prompt_that_always_fails_does_not_stop_the_others(suite, server):
    suite.pair("alpha")
    suite.configure(levels={1: {"reps": 12}})
    server.script = lambda r: error(500) if "spelling of the alpha" in r.prompt else good(r)
    done = suite.run()
    assert (server.trials, "in a row" in done.out) == (48, False)


def test_a_resumed_run_gets_past_the_prompts_that_stopped_it(suite, server):
    twenty_scenarios(suite, concurrency=1)
    broken = ("p1 ", "p2 ", "p3 ")
    server.script = lambda r: error(500) if any(p in r.prompt for p in broken) else good(r)
    assert "in a row" in suite.run("--reps", 1).out
    assert suite.run("--resume").scenarios["queue/negative"]["status"] == "pass"


def test_a_burst_of_faults_does_not_stop_a_run_whose_other_trials_are_answered(suite, server):
    twenty_scenarios(suite, concurrency=2)
    count, burst = itertools.count(), threading.Event()

    def bursting(request):
        number = next(count)
        if number == 3:
            burst.wait(20)
        elif 3 < number <= 8:
            if number == 8:
                threading.Timer(0.2, burst.set).start()
            return error(500)
        return good(request)

    server.script = bursting
    done = suite.run("--reps", 1)
    assert (server.trials, "in a row" in done.out) == (20, False)


def test_a_long_wait_is_announced_in_a_pipe(suite, server):
    suite.tier(retries=1)
    server.script = lambda request: error(429, retry_after=120)
    with suite.spawn("run", "--freeze") as process:
        late = threading.Timer(30, process.kill)
        late.start()
        line = process.stderr.readline()
        late.cancel()
        process.terminate()
    assert line == "Tier main: the provider asks for a wait of 120 s.\n"


BLOCKED = """
import sys, time

def run(task, workspace):
    probe = sys.modules["probe"]
    probe.live.append(1)
    probe.seen.append(len(probe.live))
    probe.release.wait(probe.seconds)
    probe.live.pop()
"""


@pytest.fixture
def probe(suite, monkeypatch):
    """Counts the live calls of a sync function that outlasts its time-out."""
    probe = types.SimpleNamespace(live=[], seen=[], release=threading.Event(), seconds=0.4)
    monkeypatch.setitem(sys.modules, "probe", probe)
    suite.write("bot.py", BLOCKED)
    suite.tier("bot", agent="python", function="bot:run", timeout=0.05, concurrency=2)
    yield probe
    probe.release.set()


def test_a_function_that_timed_out_keeps_its_place(suite, probe):
    done = suite.run("--tier", "bot")
    assert (len(probe.seen), max(probe.seen)) == (6, 2)
    assert {each["cause"] for each in done.scenarios.values()} == {"timeout"}


def test_functions_that_never_return_stop_the_tier(suite, probe, monkeypatch):
    monkeypatch.setattr("ladder.agents.python._GRACE_SECONDS", 0.1)
    probe.seconds = 60
    done = suite.run("--tier", "bot")
    assert (done.code, len(probe.seen), "have not returned" in done.err) == (2, 2, True)


def test_a_disk_that_fills_under_a_trial_is_named_and_is_no_crash(suite, monkeypatch):
    suite.write("bot.py", "def run(task, workspace):\n    return str(workspace.path)\n")
    suite.tier("bot", agent="python", function="bot:run")

    def full(self):
        raise OSError(errno.ENOSPC, "No space left on device")

    def usage(path):
        return types.SimpleNamespace(free=0 if str(path) == tempfile.gettempdir() else 10**9)

    suite.ladder("freeze")
    with monkeypatch.context() as patch:
        patch.setattr("ladder.workspace.overlay.Overlay.directory", full)
        patch.setattr("shutil.disk_usage", usage)
        done = suite.run("--tier", "bot")
    assert done.code == 2
    assert f"{tempfile.gettempdir()}: No space left on device; free some space" in done.err
    suite.run("--resume")
    assert suite.query("select count(*) as n from trials where ending = 'done'") == [{"n": 6}]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_to_a_full_disk_is_named(suite):
    with Path("/dev/full").open("wb") as full:
        process = suite.spawn("status", stdout=full)
        _, err = process.communicate()
    assert process.returncode == 2
    assert err.startswith("Error: the output: No space left on device; free some space")


def test_an_option_that_is_repeated_with_the_same_value_passes(suite):
    assert suite.run("--reps", 1, "--reps=1").code == 0
    assert ladder("--suite", suite.root, "--suite", suite.root, "status").code == 0
    assert "more than once" in suite.run("--reps", 1, "--reps", 2).err
