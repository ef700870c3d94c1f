"""A budget is checked before each request, and a cost that is not known is never zero."""

import itertools
import signal

import pytest

from tests.support.judged import is_judge, judged, script, verdict
from tests.support.playing import eventually
from tests.support.server import CUT, HANG, Raw, call, say
from tests.support.suites import READ_ADR, good

REQUEST = (1000 * 2.5 + 100 * 10) / 1e6
"""What one of the server's answers costs on gpt-4o."""


def no_usage(request):
    body = good(request).openai(request)
    del body["usage"]
    return Raw(200, body)


def words(done):
    return " ".join(done.text.split())


def test_long_trials_after_a_cheap_canary_are_over_by_a_request_each_at_most(suite, server):
    suite.tier(model="gpt-4o", concurrency=4)
    server.script = lambda request: good(request) if server.trials <= 2 else READ_ADR
    done = suite.run("--max-cost", 10 * REQUEST)
    assert 10 <= len(server.requests) <= 14
    assert done.json["spend"]["usage"]["cost"] == pytest.approx(len(server.requests) * REQUEST)
    assert (done.code, done.json["next"]) == (3, "ladder run --resume")
    assert "--max-cost 0.035 was reached" in done.out


def test_a_trial_that_is_cut_is_no_verdict_even_on_a_regrade_and_is_resumed(suite, server):
    suite.configure(levels={1: {"reps": 1}})
    suite.tier(model="gpt-4o")
    server.script = lambda request: READ_ADR
    for done in (suite.run("--max-cost", REQUEST / 2), suite.ladder("regrade", "--json")):
        assert [each["cause"] for each in done.scenarios.values()] == ["budget", "budget"]
    server.script = good
    assert suite.run("--resume").status == "pass"


def test_a_trial_that_needs_no_further_request_is_not_cut(suite, server):
    suite.configure(levels={1: {"reps": 1}}, behaviour={"within": 1})
    suite.tier(model="gpt-4o")
    done = suite.run("--max-cost", 1.5 * REQUEST)
    assert (done.code, "was reached" in done.out) == (0, False)


def test_a_judge_is_not_asked_beyond_the_budget_and_resume_asks_only_the_judge(suite, server):
    judged(suite, server)
    suite.tier(model="gpt-4o")
    done = suite.run("--max-cost", REQUEST / 2)
    assert (done.code, len(server.requests), "was reached" in done.out) == (3, 1, True)
    assert suite.run("--resume").code == 0
    assert list(map(is_judge, server.requests)) == [False, True]


def test_a_simulated_user_spends_from_the_same_budget(suite, server):
    suite.tier(model="gpt-4o", concurrency=1)
    suite.tier("user", **server.tier(model="gpt-4o"))
    suite.configure(user={"tier": "user"})
    suite.pair("queue", user="You never stop.")
    server.script = lambda request: say("Go on.")
    done = suite.run("--max-cost", 2.5 * REQUEST)
    assert (len(server.requests), done.scenarios["queue/positive"]["cause"]) == (3, "budget")


def test_a_reply_with_no_usage_stops_a_budgeted_run_and_is_not_free(suite, server):
    suite.tier(model="gpt-4o", concurrency=1)
    server.script = no_usage
    done = suite.run("--max-cost", 1)
    assert (done.code, "cost is not known" in done.err, len(server.requests)) == (2, True, 1)
    done = suite.ladder("run", "--resume")
    assert (done.code, "$" in done.out) == (0, False)


def test_an_unpriced_judge_stops_a_budgeted_run_and_makes_every_total_a_floor(suite, server):
    judged(suite, server, prompts=("One.", "Two.", "Three."))
    suite.tier(model="gpt-4o", concurrency=1)
    done = suite.run("--max-cost", 1)
    assert (done.code, len(server.requests)) == (2, 2)
    assert "tier judge: its cost is not known" in done.err
    assert "at least $0.01" in words(suite.ladder("run", "--resume"))
    for flag in ("--markdown", "--html"):
        suite.ladder("report", "--run", 1, flag, suite.root / "out")
        assert "at least $0.01" in suite.read("out")


def test_an_agent_that_reports_no_cost_is_not_free_beside_a_priced_judge(suite, server):
    judged(suite, server)
    suite.write("bot.py", "def run(task, workspace):\n    return 'Hello.'\n")
    suite.tier("bot", agent="python", function="bot:run")
    script(server, lambda request: verdict("pass") + say("", model="gpt-4o"))
    assert "at least $0.0035" in words(suite.ladder("run", "--freeze", "--tier", "bot"))


@pytest.mark.parametrize("lost", [HANG, CUT])
def test_a_request_that_is_lost_late_is_not_sent_again_on_a_budget(
    suite, server, monkeypatch, lost
):
    monkeypatch.setattr("ladder.models.endpoint._BILLED_AFTER", 0)
    suite.tier(model="gpt-4o", concurrency=1, retries=5, timeout=1)
    server.script = lambda request: lost if request.turn == 2 else good(request)
    done = suite.run("--max-cost", 1)
    assert (done.code, "cost is not known" in done.err, len(server.requests)) == (2, True, 2)
    assert "at least $0.0035" in words(suite.ladder("show", "queue/positive"))
    server.script = good
    done = suite.ladder("run", "--resume")
    assert (done.code, "at least $0.0" in words(done)) == (0, True)


def test_a_connection_that_drops_at_once_does_not_stop_a_budgeted_run(suite, server):
    suite.tier(model="gpt-4o", retries=1)
    count = itertools.count()
    server.script = lambda request: good(request) if next(count) else CUT
    done = suite.ladder("run", "--freeze", "--max-cost", 1)
    assert (done.code, "at least" in words(done)) == (0, False)


def test_a_program_is_stopped_at_the_first_call_beyond_the_budget(suite):
    turn = """echo '{"usage": {"calls": 1, "cost": 1}}'; echo '{"read": "main.py"}'"""
    suite.tier("own", agent="command", command=["sh", "-c", f"{turn}; sleep 60"], concurrency=1)
    suite.tier("own", timeout=20)
    done = suite.run("--tier", "own", "--max-cost", 0.5)
    assert (done.code, done.scenarios["queue/positive"]["cause"]) == (3, "budget")


def test_a_reserve_that_is_cut_before_any_verdict_stays_fresh(suite, server):
    held = {"positive": {"prompt": "Rework the architecture."}, "negative": {"prompt": "Tidy up."}}
    suite.pair("held", folder="reserve", **held)
    suite.configure(levels={1: {"clear_after": 1}})
    suite.tier(model="gpt-4o")
    suite.run()
    server.script = lambda request: READ_ADR
    done = suite.ladder("reserve", "run", "--yes", "--max-cost", REQUEST / 2)
    assert "nothing was spent; --max-cost 0.00175 was reached" in done.err
    server.script = good
    assert suite.ladder("reserve", "run", "--yes").code == 0


def test_tunes_own_limit_holds_beside_a_cost_that_is_not_known(suite, server, monkeypatch):
    monkeypatch.setattr("ladder.features.tune.budget.DEFAULT_COST", 4.5 * REQUEST)
    suite.tier(model="gpt-4o", concurrency=1)
    server.script = lambda request: no_usage(request) if server.trials == 1 else call("list_dir")
    suite.ladder("freeze")
    done = suite.ladder("tune", "--proposer", "main")
    assert (done.code, len(server.requests)) == (3, 1 + 5)
    assert "was reached" in words(done) and "at least $0.02 of" in words(done)


def test_what_interrupted_trials_had_spent_is_in_the_runs_total(suite, server):
    suite.tier(model="gpt-4o")
    server.script = lambda request: READ_ADR if request.turn <= 3 else HANG
    with suite.spawn("run", "--freeze") as process:
        eventually(lambda: len(server.requests) == 8)
        process.send_signal(signal.SIGINT)
        process.communicate()
    server.script, server.requests = good, []
    spend = suite.run("--resume").json["spend"]
    answered = 6 + len(server.requests)
    assert (spend["attempts"], spend["usage"]["input_tokens"]) == (6, 1000 * answered)
    assert spend["usage"]["cost"] == pytest.approx(answered * REQUEST)


def test_a_resumed_run_knows_what_its_trials_cost_and_wastes_one_at_most(suite, server):
    def script(request):
        return READ_ADR if "long" in request.prompt and request.turn < 8 else say("Done.")

    suite.configure(levels={1: {"reps": 1}})
    suite.tier(model="gpt-4o", concurrency=8)
    for number in range(4):
        suite.pair(f"z-long-{number}")
    server.script = script
    cut = "select count(*) as n from attempts where ending = 'budget'"
    suite.run("--max-cost", 27.5 * REQUEST)
    [before] = suite.query(cut)
    suite.run("--resume", "--max-cost", 27.5 * REQUEST)
    assert suite.query(cut) == [{"n": before["n"] + 1}]


@pytest.mark.parametrize("body", ['{"choices": [', "", {"choices": "abc"}])
def test_a_garbled_reply_is_not_free(suite, server, body):
    suite.tier(model="gpt-4o", concurrency=1, retries=2)
    server.script = lambda request: Raw(200, body) if request.turn == 2 else good(request)
    done = suite.run("--max-cost", 1)
    assert (done.code, "cost is not known" in done.err, len(server.requests)) == (2, True, 2)


@pytest.mark.parametrize("body", ["<html>Bad gateway</html>", {"error": {"message": "busy"}}])
def test_a_proxys_error_with_status_200_does_not_stop_a_budgeted_run(suite, server, body):
    suite.tier(model="gpt-4o", retries=1)
    count = itertools.count()
    server.script = lambda request: good(request) if next(count) else Raw(200, body)
    assert suite.run("--max-cost", 1).code == 0
