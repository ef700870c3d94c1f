"""`report`, `history`, `doctor` and `compare`, when no one run is behind a level."""

import json
import shutil
from xml.etree import ElementTree

import pytest

from tests.support.skills import router, skill_file, skills_suite
from tests.support.suites import good, never


def junit(suite, *args):
    root = ElementTree.fromstring(suite.ladder("report", "--junit", "-", *args).out)
    return {case.get("name"): (case[0].tag, case[0].text) for case in root.iter("testcase")}


def exported(suite, flag="--jsonl"):
    return [json.loads(line) for line in suite.ladder("report", flag, "-").out.splitlines()]


def results(suite):
    turns = suite.ladder("history", "--json").json["turns"]
    return [each for turn in turns for each in turn["results"]]


def warnings(done):
    found = (each for each in done.json["findings"] if each["check"] == "runs")
    return " ".join(each["message"] for each in found if each["status"] != "ok")


@pytest.fixture
def recovered(suite, server):
    """The positive fails the first of its four trials in run 1, and goes on alone to settle."""
    suite.tier(concurrency=1)
    seen = []

    def script(request):
        seen.extend([1] * ("architecture" in request.prompt))
        return never(request) if len(seen) == 1 else good(request)

    server.script = script
    assert suite.run("--until-clear").json["runs"] == [1, 2, 3]
    return suite


def test_a_report_has_the_trials_of_every_run_behind_a_level(recovered):
    rows = exported(recovered)
    assert [(each["run"], each["side"]) for each in rows] == [
        *[(1, "negative")] * 4,
        *[(2, "positive")] * 4,
        (2, "negative"),
        (3, "positive"),
    ]
    assert len(exported(recovered, "--atif")) == len(rows)
    assert "score 5, settled" in junit(recovered)["queue/positive"][1]
    page = recovered.ladder("report", "--html", "-").out
    assert "Trials from runs 1, 2, 3" in page and "score 5, settled" in page
    assert "under 25%, over 0%" in page


def test_a_rate_is_of_first_runs_and_chosen_trials_are_marked(recovered):
    done = recovered.ladder("doctor", "--json")
    [reading] = done.json["readings"]
    assert [each["rate"] for each in reading["rates"]] == [0.75, 1]
    assert (reading["runs"], reading["outlook"]["reps"], warnings(done)) == ([1], 3, "")
    assert "may be biased" in warnings(recovered.ladder("doctor", "--run", 2, "--json"))
    rows = recovered.root / "rows.csv"
    recovered.ladder("report", "--csv", rows)
    assert "may be biased" in warnings(recovered.ladder("doctor", rows, "--json"))


def test_a_run_of_one_scenario_is_never_its_level_passing(suite, server):
    server.script = never
    suite.run("--draft", "--scenario", "queue/negative")
    assert "PASS" not in suite.ladder("report").out
    suite.run("--scenario", "queue/negative")
    assert [(e["status"], e["sides"]) for e in results(suite)] == [("inconclusive", None)]
    assert "No trial of 1 scenario" in warnings(suite.ladder("doctor", "--json"))
    suite.run()
    suite.run("--scenario", "queue/negative")
    assert junit(suite, "--run", "latest")["level 1"][0] == "failure"
    out = suite.ladder("report", "--run", "latest").out
    assert "PASS" not in out and "chosen scenarios (filtered)" in out
    out = suite.ladder("history").out
    assert "FAIL      +0/1  -1/1   0 of 1 run passed, 2 runs of chosen" in out
    server.script = good
    suite.run("--until-clear", "--wording", "none")
    assert junit(suite, "--run", "latest")["level 1"][0] == "error"


@pytest.fixture
def edited(suite, server):
    """Of three skills, billing's body was edited after a run."""
    skills_suite(suite, pairs=1, stop_when_decided=False)
    table = suite.config["behaviours"]["billing"] | {"require": [{"matches": "Done"}]}
    suite.configure(behaviours={"billing": table})
    server.script = router(turns=2)
    suite.run("--changed")
    suite.write("wording/skills/billing/SKILL.md", skill_file("billing") + "Be brief.\n")
    return suite


def test_a_report_names_what_is_stale_and_exports_only_what_stands(edited):
    cases = junit(edited, "--behaviour", "billing")
    assert [kind for kind, _ in cases.values()] == ["error", "error", "system-out"]
    assert "since skill billing changed" in cases["level 1"][1]
    out = edited.ladder("report").out
    assert "- **stale** `billing/case-0/positive`" in out and "Stale: 1 scenario," in out
    assert "billing/case-0/positive" not in {each["scenario_id"] for each in exported(edited)}


def test_what_changed_did_not_play_is_read_from_the_runs_that_stand(edited, server):
    edited.run("--changed")
    done = edited.ladder("doctor", "--json")
    assert ([each["scenarios"] for each in done.json["readings"]], warnings(done)) == ([2] * 3, "")
    done = edited.ladder("compare", "previous", "current", "--json")
    assert ([each["delta"] for each in done.json["differences"]], warnings(done)) == ([0] * 8, "")
    shutil.rmtree(edited.root / ".ladder")
    whole = {"positive": [1, 1], "negative": [1, 1]}
    assert [(e["status"], e["sides"]) for e in results(edited)] == [("pass", whole)] * 4


def test_compare_sees_a_fall_that_only_changed_played(suite, server):
    for number in range(7):
        suite.pair(f"part-{number}")
    suite.run("--changed")
    suite.write("wording/instructions.md", "Other words.\n")
    server.script = never
    suite.run("--changed")
    assert suite.ladder("compare", "previous", "current", "--json").json["conclusion"] == "worse"


def test_the_latest_run_of_a_command_that_made_several_is_all_its_levels(suite, server):
    server.script = router(hiring=None)
    assert skills_suite(suite, pairs=1).run("--until-clear").code == 1
    levels = suite.ladder("report", "--run", "latest", "--json").json["levels"]
    assert {e["behaviour"]: e["status"] for e in levels}["hiring"] == "fail"


def test_an_earlier_run_of_chosen_scenarios_does_not_take_a_later_runs_pass(suite, server):
    server.script = never
    suite.run("--changed")
    server.script = good
    suite.run()
    assert junit(suite, "--run", 1)["level 1"][0] == "failure"


def test_a_clone_does_not_say_that_a_scenario_was_never_run(suite):
    suite.run()
    shutil.rmtree(suite.root / ".ladder")
    assert "not on this machine" in suite.ladder("show", "queue/positive").out
