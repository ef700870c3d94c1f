"""Nothing that was paid for is lost, or paid for twice."""

import itertools
import os
import resource
import signal
import threading

import pytest

from tests.support.server import CUT, HANG, call, error, say
from tests.support.suites import always, good


def hang_after(server, trials, script=good):
    """Answer this many trials and hang the next. The event says when that has come."""
    hanging = threading.Event()
    server.script = lambda r: (hanging.set() or HANG) if server.trials > trials else script(r)
    return hanging


def test_only_trials_lost_to_the_network_run_again(suite, server):
    suite.configure(levels={1: {"reps": 150}})
    suite.tier(max_turns=2, concurrency=1)
    faults = {20: CUT, 90: error(503), 200: error(429), 250: call("list_dir")}
    server.script = lambda request: faults.get(server.trials) or good(request)
    suite.run()
    server.script, server.requests = good, []
    done = suite.ladder("run", "--resume", "--json")
    assert (server.trials, done.json["run"]) == (3, 1)
    assert [each["cause"] for each in done.scenarios.values() if each["unknown"]] == ["turn_limit"]
    assert suite.query("select count(*) as n from attempts") == [{"n": 303}]
    assert suite.read("ladder.history").count('"run"') == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda suite: suite.write("wording/instructions.md", "Other words."),
        lambda suite: suite.pair("queue", negative={"prompt": "Another prompt."}),
        lambda suite: suite.tier(model="another"),
    ],
)
def test_two_set_ups_never_share_a_run(suite, server, change):
    suite.run("--max-trials", 2)
    change(suite)
    done = suite.run("--resume")
    assert (done.code, "cannot be resumed" in done.err, server.trials) == (4, True, 2)


def test_a_variant_is_resumed_on_its_own_wording(suite, server):
    suite.write("variant/instructions.md", "Try this.")
    suite.run("--wording", suite.root / "variant", "--max-trials", 2)
    assert suite.ladder("run", "--resume").code == 0
    assert {request.system for request in server.requests} == {"Try this."}


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_is_finished_without_paying_twice(suite, server, sign):
    suite.tier(concurrency=1)
    hanging = hang_after(server, 4)
    process = suite.spawn("run", "--freeze")
    assert hanging.wait(60)
    assert "still going" in suite.ladder("run", "--resume").err
    process.send_signal(sign)
    _, err = process.communicate()
    if sign != signal.SIGKILL:
        assert process.returncode == 130
        assert "4 of 6 trials are saved" in err and "ladder run --resume" in err
    server.script, server.requests = good, []
    assert (suite.ladder("run", "--resume").code, server.trials) == (0, 2)


def test_a_failure_counts_from_the_moment_it_is_decided(suite, server):
    suite.tier(concurrency=1)
    hanging = hang_after(server, 5, always)
    process = suite.spawn("run", "--freeze")
    assert hanging.wait(60)
    process.kill()
    process.communicate()
    assert suite.ladder("status", "--json").status == "fail"


def test_a_kill_while_the_judge_thinks_loses_no_attempt(suite, server):
    suite.tier("judge", **server.tier(model="judge"))
    suite.tier(concurrency=1)
    suite.configure(
        behaviour={"require": [{"judge": {"tier": "judge", "rubric": "It is polite."}}]}
    )
    judging = threading.Event()
    server.script = lambda r: (judging.set() or HANG) if r.body["model"] == "judge" else good(r)
    process = suite.spawn("run", "--freeze")
    assert judging.wait(60)
    process.kill()
    process.communicate()
    verdict = say('{"reason": "It is.", "verdict": "pass"}')
    server.script = lambda r: verdict if r.body["model"] == "judge" else good(r)
    assert suite.ladder("run", "--resume").code == 0
    assert sum(r.turn == 1 and r.body["model"] != "judge" for r in server.requests) == 6


def test_a_full_disk_is_named_and_the_run_resumes(suite, server):
    suite.configure(levels={1: {"reps": 20}})
    suite.tier(concurrency=1)
    small = (900_000, 900_000)
    process = suite.spawn(
        "run", "--freeze", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, small)
    )
    _, err = process.communicate()
    assert (process.returncode, "free some space" in err) == (2, True), err
    assert 0 < server.trials < 40
    assert suite.ladder("run", "--resume").code == 0
    assert server.trials <= 41


def test_a_killed_runs_workspaces_are_swept_by_the_next(suite, server, tmp_path):
    suite.write(
        "bot.py", "import os\ndef run(task, desk):\n    desk.path\n    os.kill(os.getpid(), 9)\n"
    )
    suite.tier("bot", agent="python", function="bot:run")
    (scratch := tmp_path / "scratch").mkdir()
    env = os.environ | {"TMPDIR": str(scratch)}
    suite.spawn("run", "--freeze", "--tier", "bot", env=env).communicate()
    assert list(scratch.rglob("main.py"))
    suite.write("bot.py", "def run(task, desk):\n    return str(desk.path)\n")
    suite.spawn("run", "--tier", "bot", env=env).communicate()
    assert list(scratch.iterdir()) == []


def test_budgets_stop_the_run_resumably(suite, server):
    suite.tier(model="gpt-4o", concurrency=1)
    first = suite.run("--max-trials", 1)
    assert (first.code, server.trials, first.json["next"]) == (3, 1, "ladder run --resume")
    assert first.json["spend"]["usage"]["cost"] == pytest.approx(2 * (1000 * 2.5 + 100 * 10) / 1e6)
    assert "--max-cost 0.01 was reached" in suite.ladder("run", "--resume", "--max-cost", 0.01).out
    assert server.trials == 3
    assert (suite.ladder("run", "--resume").code, server.trials) == (0, 6)


def test_a_cost_limit_that_cannot_be_kept_is_an_error(suite, server):
    done = suite.run("--max-cost", 1)
    assert (done.code, "cost is not known" in done.err, server.trials) == (2, True, 2)


def test_a_key_that_expires_midway_loses_nothing(suite, server):
    suite.tier(concurrency=1)
    count = itertools.count()
    server.script = lambda r: good(r) if next(count) < 5 else error(401)
    assert "ladder run --resume" in suite.run().err
    server.script, server.requests = good, []
    assert (suite.ladder("run", "--resume").code, server.trials) == (0, 3)


def test_a_plan_estimates_from_earlier_trials_and_spends_nothing(suite, server):
    suite.tier(model="gpt-4o")
    assert suite.ladder("run", "--plan", "--json").json["levels"][0]["cost"] is None
    cost = suite.run().json["spend"]["usage"]["cost"]
    suite.pair("more")
    plan = suite.ladder("run", "--plan", "--json").json
    assert (plan["trials"], plan["levels"][0]["cost"]) == (12, pytest.approx(2 * cost))
    assert server.trials == 6


def test_two_runs_at_once_both_count(suite):
    suite.ladder("freeze")
    processes = [suite.spawn("run") for _ in range(2)]
    assert [process.communicate() and process.returncode for process in processes] == [0, 0]
    assert suite.ladder("status", "--check").code == 0


def test_a_side_run_does_not_hide_the_one_to_resume(suite, server):
    suite.run("--max-trials", 2)
    for args in (["--reps", 1], ["--draft"], ["--wording", "none"]):
        suite.run(*args)
    server.requests.clear()
    assert suite.ladder("run", "--resume", "--plan", "--json").json["trials"] == 4
    assert (suite.run("--resume").json["run"], server.trials) == (1, 4)


def test_a_resumed_climb_goes_on_climbing(suite):
    suite.configure(levels={2: {}, 3: {}})
    suite.pair("second", 2, positive={"prompt": "An unnoticed cue."})
    suite.pair("third", 3)
    assert suite.run("--climb", "--max-trials", 6).code == 3
    assert [e["status"] for e in suite.run("--resume").json["levels"]] == ["pass", "fail"]


def test_a_plan_is_of_what_the_same_flags_would_run(suite):
    suite.configure(levels={1: {"clear_after": 1}, 2: {}})
    suite.pair("second", 2)
    suite.run("--level", 1, "--reps", 5)
    assert suite.ladder("run", "--climb", "--plan", "--json").json["trials"] == 6
    suite.run("--wording", "none", "--max-trials", 2)
    assert suite.ladder("run", "--resume", "--plan", "--json").json["trials"] == 10
