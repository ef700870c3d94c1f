"""Stored trials are graded again with no agent call."""

import pytest

from ladder.checks.actions import ReadCheck
from tests.support.playing import sandboxed  # noqa: F401
from tests.support.server import call, say
from tests.support.suites import always, good


def test_a_check_added_today_shows_when_the_fault_began(suite, server):
    suite.run()
    server.script = lambda r: say("Sorry, done.") if r.turn > 1 else good(r)
    suite.run()
    history, server.requests = suite.read("ladder.history"), []
    suite.configure(behaviour={"require": [{"not": {"matches": "Sorry"}}]})
    done = suite.ladder("regrade", "--all", "--json")
    assert [(e["run"], e["was"], e["status"]) for e in done.json["levels"]] == [
        (1, "pass", "pass"),
        (2, "pass", "fail"),
    ]
    assert {(e["run"], e["before"], e["after"]) for e in done.json["flips"]} == {
        (2, "pass", "fail")
    }
    assert (done.code, server.requests, suite.read("ladder.history")) == (1, [], history)
    assert suite.query("select distinct outcome from trials") == [{"outcome": "pass"}]
    assert "Regraded: FAIL" in suite.ladder("show", "queue/positive").out
    assert "3 trials flipped" in suite.ladder("regrade").out


def test_an_old_trial_is_graded_on_the_files_that_it_really_had(suite, server):
    server.script = lambda r: (
        call("write_file", path="new.py", content="1") if r.turn == 1 else say("Ok.")
    )
    suite.run()
    suite.write("fixtures/app/new.py", "1")
    suite.write("fixtures/app/main.py", "gone")
    suite.pair("renamed")
    (suite.root / "scenarios/level-1/queue.yaml").unlink()
    suite.configure(
        behaviour={
            "require": [{"created": "new.py"}, {"file": {"path": "main.py", "matches": "hello"}}]
        }
    )
    [level] = suite.ladder("regrade", "--json").json["levels"]
    assert [(each["pass"], each["denominator"]) for each in level["criteria"]] == [(6, 6), (6, 6)]


def test_a_regrade_of_the_reserve_decides_with_the_first_grading_beneath_it(suite, server):
    suite.pair("held", folder="reserve", positive={"prompt": "An unnoticed cue."})
    suite.ladder("freeze")
    assert suite.ladder("reserve", "run", "--yes").code == 1
    suite.configure(behaviour={"trigger": {"matches": "unnoticed", "of": "prompt"}})
    assert suite.ladder("regrade").code == 0
    [result] = suite.ladder("reserve", "status", "--json").json["results"]
    assert result["reserve"]["status"] == "pass"
    assert [(each["kind"], each["status"]) for each in result["later"]] == [("first", "fail")]


def test_only_blocking_criteria_decide_and_each_is_reported_by_itself(suite):
    for name, action in (("cites", "inform"), ("quotes", "review")):
        rule = {"check": {"matches": "RFC"}, "applies_when": {"read": "docs/**"}, "action": action}
        suite.write(f"scenarios/criteria/{name}.yaml", rule)
    suite.configure(behaviour={"require": ["cites", "quotes"]})
    done = suite.ladder("run", "--freeze")
    assert done.code == 0
    assert "cites (inform): passed 0 of 3 trials, 3 not applicable" in done.out
    assert "quotes (review): passed 0 of 3 trials, 3 not applicable" in done.out


def test_passes_that_are_filled_in_later_stay_before_a_later_failure(suite, server):
    marker = suite.root / "working"
    suite.write(
        "rules.py", f"def check(evidence):\n    return open({str(marker)!r}).close() is None\n"
    )
    suite.configure(behaviour={"require": [{"python": "rules:check"}]})
    assert [suite.run().status for _ in range(3)] == ["inconclusive"] * 3
    marker.touch()
    server.script = always
    suite.run()
    assert [e["status"] for e in suite.ladder("regrade", "--all", "--json").json["levels"]] == [
        "pass"
    ] * 3 + ["fail"]
    assert suite.ladder("status", "--check").code == 1


@pytest.mark.usefixtures("sandboxed")
def test_a_newer_reading_is_applied_to_stored_transcripts(suite, server, monkeypatch):
    def by_file_tools_only(check, calls, evidence, real=ReadCheck.sightings):
        return real(check, [each for each in calls if not each.commands], evidence)

    peek = call("run_command", command="find . -type f | xargs tail")
    server.script = lambda r: peek if r.turn == 1 else say("Ok.")
    with monkeypatch.context() as older:
        older.setattr(ReadCheck, "revision", 1)
        older.setattr(ReadCheck, "sightings", by_file_tools_only)
        assert suite.run().scenarios["queue/negative"]["pass"] == 3
    flips = suite.ladder("regrade", "--json").json["flips"]
    assert {(each["scenario"], each["after"]) for each in flips} == {
        ("queue/positive", "pass"),
        ("queue/negative", "fail"),
    }
