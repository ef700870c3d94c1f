"""`audit` in a suite of many behaviours."""

import subprocess

import pytest

from tests.support.evals import called, said, saved, user
from tests.support.skills import prompt, skills_suite


def session(asked, *skills, reply="Done."):
    uses = (step for name in skills for step in called("Skill", skill=name))
    return [user(asked), *uses, said(reply)]


@pytest.fixture
def audit(suite, tmp_path):
    skills_suite(suite, reserve=1)
    for name, word in (("billing", "invoice"), ("shipping", "parcel")):
        due = {"applies_when": {"matches": word, "of": "prompt"}, "check": {"skill": name}}
        suite.write(f"scenarios/criteria/{name}-due.yaml", due)

    def audit(logs, *args):
        for number, content in enumerate(logs):
            saved(tmp_path / f"logs/{number}.json", content)
        return suite.ladder("audit", tmp_path / "logs", *args)

    return audit


def test_each_behaviour_has_its_own_result_and_inbox_and_each_skill_its_count(audit, suite):
    logs = [
        session("An invoice", "billing", "billing"),
        session("My parcel", "billing"),
        session("Your parcel", "shipping"),
    ]
    done = audit(logs)
    assert done.out.split("\n\n")[2:4] == [
        "Sessions that used each skill: billing 2, shipping 1.\nNever used in these logs: hiring.",
        "behaviour    criterion        action    pass    miss    unknown    not applicable\n"
        "shipping     shipping-due v1  block     1       1       0          1\n"
        "Each figure counts logs.\n"
        "No miss: billing.",
    ]
    result = audit(logs, "--json").json
    statuses = {each["name"]: each["status"] for each in result["behaviours"]}
    assert (done.code, statuses) == (1, {"billing": "pass", "shipping": "fail", "hiring": None})
    [miss] = result["misses"]
    assert miss["draft"].startswith("inbox/shipping/level-1/production-")
    subprocess.run(["git", "init", "-q"], cwd=suite.root, check=True)
    subprocess.run(["git", "check-ignore", "-q", miss["draft"]], cwd=suite.root, check=True)
    assert audit(logs, "--behaviour", "billing").code == 0


def test_a_shared_miss_goes_to_the_behaviour_that_happened_or_to_none(audit, suite):
    suite.write("scenarios/criteria/polite.yaml", {"check": {"matches": "Done"}})
    logs = [session("A job", "hiring", reply="No."), session("A joke", reply="No.")]
    result = audit(logs, "--criterion", "polite", "--json").json
    assert [(each["behaviour"], bool(each["draft"])) for each in result["misses"]] == [
        ("hiring", True),
        (None, False),
    ]
    assert [each["status"] for each in result["behaviours"]] == [None] * 3
    placed = audit(logs, "--criterion", "polite", "--behaviour", "hiring", "--json").json
    assert placed["new_drafts"] == 1


def test_a_prompt_that_another_behaviour_holds_out_is_not_drafted(audit, suite):
    due = {"applies_when": {"matches": "Help", "of": "prompt"}, "check": {"skill": "billing"}}
    suite.write("scenarios/criteria/billing-due.yaml", due)
    # Both are shipping's negatives, and no scenario of billing's.
    result = audit([session(prompt("hiring", 2)), session(prompt("hiring", 0))], "--json").json
    assert [each["draft"].split("/")[0] for each in result["misses"]] == ["reserve", "inbox"]


def test_a_skill_that_only_an_ungraded_log_shows_is_not_called_never_used(audit):
    excluded = [user("A job"), *called("load_skill", skill_name="hiring"), said("Done.")]
    logs = [session("A bill", "billing"), excluded]
    said_of_skills = (
        "Seen only in logs that were not graded: hiring.\nNever used in these logs: shipping."
    )
    assert said_of_skills in audit(logs).out
    logs[1] = session("A job", "hiring")
    result = audit(logs, "--sample", 1, "--json").json
    assert result["never_used"] == ["shipping"]
    assert [
        (e["sessions"], e["ungraded"]) for e in result["skills"] if e["name"] != "shipping"
    ] == [(1, 0), (0, 1)]
