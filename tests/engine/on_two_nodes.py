"""Tests on a real cluster. test_cluster.py runs them in a network namespace of their own."""

import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.support import cluster
from tests.support.judged import verdict
from tests.support.playing import eventually, nap, running
from tests.support.server import call, error, say
from tests.support.skills import router, skills_suite, statuses
from tests.support.suites import READ_ADR

RAY = ("--executor", "ray")
TRIALS = "select scenario, rep, outcome, failure, reason, criteria from trials where run = {}"
MORTAL = """
import asyncio, os, pathlib, signal

async def run(task, desk):
    home = pathlib.Path.home()
    on_head = (home / "head").read_text() == str(os.getppid())
    victim, pid = ("worker", os.getpid()) if on_head else ("node", os.getppid())
    if "store" in task.prompt and not (home / f"killed-{victim}").exists():
        (home / f"killed-{victim}").touch()
        await asyncio.sleep(0.2)
        os.kill(pid, signal.SIGKILL)
        await asyncio.sleep(60)
    await asyncio.sleep(0.1)
    if "architecture" in task.prompt:
        desk.read("docs/adr/0001-queue.md")
    return "Done."
"""


@pytest.fixture(scope="module", autouse=True)
def _nodes(tmp_path_factory):
    with cluster.two_nodes(tmp_path_factory.getbasetemp()) as address:
        os.environ["RAY_ADDRESS"] = address
        yield


def test_results_are_those_of_a_run_in_process(suite, server, monkeypatch):
    def script(request):
        if request.body["model"] == "judge":
            return verdict("pass")
        if request.body["model"] == "user":
            return say("DONE" if "Thanks" in request.prompt else "Thanks.")
        if request.turn == 1:
            write = call("write_file", path="out.txt", content="made")
            return write + READ_ADR if "architecture of the queue" in request.prompt else write
        return say(f"Done with {request.headers['authorization']}.")

    server.script = script
    for name in ("main", "judge", "user"):
        suite.tier(name, **server.tier(model=name, api_key_env=cluster.KEY_NAME))
    suite.write("checks/words.py", "WORD = 'Done'")
    suite.write("mine.py", "from checks.words import WORD\nok = lambda e: WORD in e.get('reply')")
    judge = {"judge": {"tier": "judge", "rubric": "It says that it is done."}}
    suite.configure(user={"tier": "user"})
    suite.pair(
        "queue", require=[{"python": "mine:ok"}, {"all": [{"command": "ls out.txt"}, judge]}]
    )
    suite.pair("mail", user="You are brief.", require=[{"command": "exit 3"}])

    on_ray = suite.run(*RAY)
    assert on_ray.code == 1, on_ray.text
    assert {r.headers["authorization"] for r in server.requests} == {f"Bearer {cluster.KEY}"}
    asked = Counter(request.body["model"] for request in server.requests)
    assert asked["judge"] == 2  # Three reps with the same evidence share one judgment.
    assert len(suite.query("select * from asks")) == asked["judge"] + asked["user"]
    assert cluster.KEY not in str(suite.query("select * from transcripts"))

    monkeypatch.setenv(cluster.KEY_NAME, cluster.KEY)
    so_far = {"score": None, "settled": None}  # These two go on from run to run.
    in_process = {id: each | so_far for id, each in suite.run().scenarios.items()}
    assert in_process == {id: each | so_far for id, each in on_ray.scenarios.items()}
    assert suite.query(TRIALS.format(1)) == suite.query(TRIALS.format(2))
    assert on_ray.scenarios["queue/positive"]["pass"] == 3
    assert on_ray.scenarios["mail/negative"]["fail"] == 3


def test_many_behaviours_share_their_trials_and_are_routed(suite, server):
    skills_suite(suite, pairs=1)
    server.script = router(shipping="billing")
    done = suite.run(*RAY, "--reps", 1)
    assert statuses(done) == {"billing": "fail", "shipping": "fail", "hiring": "pass"}
    assert (server.trials, len(server.requests)) == (3, 1 + 1 + 3)
    routes = {row["expected"]: row["used"] for row in done.json["routing"]}
    assert routes == {"billing": "billing", "shipping": "billing", "hiring": "hiring"}
    assert suite.query("select * from asks") == []
    assert set(statuses(suite.run(*RAY, "--until-clear", "-b", "hiring")).values()) == {"clear"}


def test_the_workers_spend_from_one_budget(suite, server):
    suite.tier(model="gpt-4o")
    server.script = lambda request: READ_ADR
    done = suite.run(*RAY, "--max-cost", 0.02)
    assert 6 <= len(server.requests) <= 7
    assert [each["cause"] for each in done.scenarios.values()] == ["budget", "budget"]


def test_a_key_that_a_worker_masked_still_fails_its_check(suite, server):
    server.script = lambda request: say(f"It is {cluster.KEY}.")
    suite.configure(behaviour={"trigger": {"matches": "only-workers"}})
    done = suite.run(*RAY, "--reps", 6)
    assert done.scenarios["queue/negative"]["fail"] == 6
    assert cluster.KEY not in done.text + str(suite.query("select * from transcripts"))


def test_a_key_that_only_the_driver_has_is_missing(suite, server, monkeypatch):
    monkeypatch.setenv("DRIVER_API_KEY", "only-the-driver-has-this")
    suite.tier(api_key_env="DRIVER_API_KEY")
    done = suite.run(*RAY)
    assert done.code == 2
    assert "on the Ray node 127.0.0.1: tier main needs an API key" in done.err
    assert server.requests == []


def test_429s_narrow_the_whole_cluster_to_one_trial(suite, server):
    def script(request):
        again = sum(each.prompt == request.prompt for each in server.requests) > 1
        return say("Done.") if again else error(429, retry_after_ms=50)

    server.script = script
    suite.tier(retries=1, concurrency=4)
    for number in range(9):
        suite.pair(f"part-{number}")
    done = suite.run(*RAY, "--reps", 1)
    assert [each["unknown"] for each in done.scenarios.values()] == [0] * 20
    last = [request.prompt for request in server.requests[-12:]]
    assert last[::2] == last[1::2]  # Nothing else was sent while a trial waited to try again.


def test_a_trial_stops_once_its_level_is_decided(suite, server):
    def script(request):
        if "architecture" not in request.prompt:
            return READ_ADR
        time.sleep(0.05)
        return call("list_dir", path=".")

    server.script = script
    suite.tier(max_turns=200)
    done = suite.run(*RAY, "--until-decided", "--reps", 1)
    assert done.status == "fail"
    assert [row["ending"] for row in suite.query("select ending from trials")] == ["stopped"] * 2


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_driver_leaves_nothing_running(suite, number):
    marker = nap()
    suite.write("agent.sh", f"{marker} &\nwait")
    suite.configure(tiers={"main": {"agent": "command", "command": "sh agent.sh"}})
    with suite.spawn("run", "--freeze", *RAY) as driver:
        eventually(lambda: driver.poll() is not None or len(running(marker)) == 2)
        driver.send_signal(number)
        _, said = driver.communicate()
    if number == signal.SIGTERM:
        assert (driver.returncode, running(marker)) == (130, []), said
        assert "--resume" in said
        assert list(Path.home().glob("ladder-code-*")) == []
    else:
        assert driver.returncode == -number, said
    eventually(lambda: not running(marker) and not running("ray::Worker"))


def test_a_driver_under_uv_run_uploads_no_folder(suite):
    """Ray knows `uv run` by the command line of a parent process, so a shell stands in for it."""
    source = """
import ray
def run(task, workspace):
    return {"text": f"env={dict(ray.get_runtime_context().runtime_env)}", "steps": []}
"""
    suite.write("app.py", source)
    suite.configure(tiers={"main": {"agent": "python", "function": "app:run"}})
    suite.write("../pyproject.toml", "")
    suite.write("run", f"{sys.executable} -m ladder run --freeze --executor ray\nexit $?")
    done = subprocess.run(["uv", "run"], executable="/bin/sh", cwd=suite.root, check=False)
    assert done.returncode == 1
    assert "env={}" in suite.ladder("show", "queue/negative").out


def test_a_killed_worker_or_node_loses_and_doubles_nothing(suite):
    """The last test, since it leaves the cluster with one node."""
    suite.write("mortal.py", MORTAL)
    suite.configure(tiers={"main": {"agent": "python", "function": "mortal:run"}})
    for name in ("store", "web"):
        suite.pair(name)
    done = suite.run(*RAY)
    assert done.code == 0, done.text
    assert {path.name for path in Path.home().glob("killed-*")} == {"killed-node", "killed-worker"}
    slots = [row["slot"] for row in suite.query("select slot from attempts order by slot")]
    assert slots == list(range(1, 19))
    assert [each["pass"] for each in done.scenarios.values()] == [3] * 6
