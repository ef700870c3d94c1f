"""Tuning one behaviour cannot break another unseen."""

import re
import shutil

import pytest

from tests.features.test_tune import asked, edit, script
from tests.support.server import call, say
from tests.support.skills import SKILLS, skill_file, skills_suite


def by_description(request):
    """Uses the first skill whose description has the request's topic, and its number if any."""
    topic, number = re.search(r"with (\S+) request (\d)", request.prompt).groups()
    for name, words in re.findall(r"(\w+)\W+Use for ([\w ]+) questions", str(request.body)):
        if request.turn == 1 and {topic, topic + number} & set(words.split()):
            return call("use_skill", name=name)
    return say("Done.")


def describing(words, skill="shipping"):
    return edit(f"Use for {words} questions.", f"skills/{skill}/description")


def describe(suite, name, words):
    suite.write(f"wording/skills/{name}/SKILL.md", skill_file(name, f"Use for {words} questions."))


@pytest.fixture
def skills(suite, server):
    """billing takes shipping's prompts. No scenario of shipping's is about billing's own."""
    skills_suite(suite).configure(levels={1: {"reps": 1, "clear_after": 1}})
    suite.tier("author", **server.tier(model="author"))
    describe(suite, "billing", "billing shipping")
    return suite


def tune(suite, *args):
    assert suite.ladder("freeze").code == 0
    return suite.ladder("tune", "--behaviour", "shipping", "--proposer", "author", *args)


def test_a_winner_that_breaks_another_behaviour_is_dropped_and_the_next_is_offered(skills, server):
    # A sibling that cannot be read stops neither the edit nor the check.
    skills.write("wording/skills/torn/SKILL.md", "No front matter.")
    replies = describing("nothing", "billing"), describing("billing", "billing")
    script(server, *replies, agent=by_description)
    done = tune(skills, "--json")
    first, second = done.json["rounds"]
    assert (first["outcome"], first["broke"], second["outcome"]) == ("dropped", "billing", "kept")
    assert "billing level 1's positives: billing/case-0/positive fails" in first["reason"]
    assert (done.code, set(done.json["others"]["held"])) == (0, {"billing", "hiring"})
    assert [each.name for each in (skills.root / "tuned").glob("*/")] == [
        f"shipping-level-1-{second['wording']}"
    ]
    assert "used billing instead" in asked(server)[0] and "billing handbook" not in asked(server)[0]
    assert "It made this fail:\nA positive of billing" in asked(server)[1]
    parts = (done.json["account"][each] for each in ("races", "confirmation", "others"))
    assert sum(each["attempts"] for each in parts) == server.trials - 2


def test_a_wording_short_of_the_bar_is_not_offered_if_it_breaks_another(skills, server):
    script(server, describing("shipping1", "billing"), agent=by_description)
    done = tune(skills, "--rounds", 1)
    assert (done.code, (skills.root / "tuned").exists()) == (1, False)
    assert "dropped: it breaks billing level 1's positives" in done.out
    assert "billing/case-0/positive passed 0 of 6 with the edit, 6 without" in done.out


def test_another_behaviour_that_slips_once_is_not_broken(skills, server):
    skills.run()
    slips = ["Help with hiring request 0."]

    def agent(request):
        return say(slips.pop()) if request.prompt in slips else by_description(request)

    script(server, describing("billing", "billing"), agent=agent)
    done = tune(skills)
    assert (done.code, slips, "broke none: billing, hiring." in done.out) == (0, [], True)


def test_a_scenario_that_rises_does_not_hide_one_that_falls(skills, server):
    describe(skills, "hiring", "hiring0")
    both = describing("billing", "billing") + describing("hiring1", "hiring")
    script(server, both, agent=by_description)
    result = tune(skills, "--rounds", 1, "--json").json
    assert (result["diff"], result["rounds"][0]["broke"]) == ("", "hiring")


@pytest.mark.parametrize("ran", [False, True])
def test_what_failed_before_the_edit_is_not_its_fault(skills, server, ran):
    describe(skills, "hiring", "nothing")
    script(server, describing("billing", "billing"), agent=by_description)
    if ran:
        assert skills.run().code == 1
    done = tune(skills)
    assert (done.code, "broke none: billing, hiring." in done.out) == (0, True)


def test_a_budget_that_ends_before_the_others_are_played_leaves_it_unconfirmed(skills, server):
    script(server, describing("billing", "billing"), agent=by_description)
    done = tune(skills, "--max-trials", 53)
    assert (done.code, server.trials - 1) == (3, 53)
    assert "It may break these, which were not yet played on it: billing, hiring." in done.out
    assert "copy the changed" not in done.out
    assert "Next: ladder run --tier main --wording " in done.out


def test_a_skill_that_no_scenario_tests_is_not_edited(skills, server):
    shutil.rmtree(skills.root / "scenarios/billing")
    script(server, describing("nothing", "billing"), agent=by_description)
    done = tune(skills, "--rounds", 1, "--json")
    assert (done.code, done.json["others"]["untested"]) == (1, ["billing"])
    assert done.json["rounds"][0]["reason"] == "it edits the skill billing, which no scenario tests"
    assert "Leave these skills as they are: billing." in asked(server)[0]


def test_a_behaviour_that_cannot_run_is_not_said_to_hold(skills, server):
    hidden = skill_file("hiring").replace("name:", "disable-model-invocation: true\nname:")
    skills.write("wording/skills/hiring/SKILL.md", hidden)
    script(server, describing("billing", "billing"), agent=by_description)
    assert (
        "broke none: billing.\nIt may break these, which have no pairs or cannot run: hiring."
        in tune(skills).out
    )


def test_a_body_touches_only_the_behaviours_whose_trials_load_it(suite, server):
    """`signs` is a rule that names no skill, and whose trials load shipping all the same."""
    skills_suite(suite, [*SKILLS, "travel"], pairs=1, stop_when_decided=False)
    suite.config["behaviours"]["signs"] = {"trigger": {"matches": "Regards"}}
    suite.configure(levels={1: {"reps": 1, "clear_after": 1}})
    suite.tier("author", **server.tier(model="author"))
    sides = {"positive": "Help with shipping request 7.", "negative": "Help with none request 7."}
    suite.write("scenarios/signs/level-1/a.yaml", {s: {"prompt": p} for s, p in sides.items()})
    path = "scenarios/shipping/level-1/case-0.yaml"
    positive = {"prompt": "Help with shipping request 0.", "require": [{"matches": "Tracked"}]}
    suite.write(path, {"positive": positive, "negative": {"prompt": "Help with none request 0."}})

    def agent(request):
        body = re.search(r"Reply (\w+ \w+)|shipping handbook", str(request.body))
        return say(body[1] or "Regards") if body else by_description(request)

    bodies = (
        edit(f"Reply {each}", "skills/shipping/body") for each in ("Tracked it", "Tracked Regards")
    )
    script(server, *bodies, agent=agent)
    suite.run()
    suite.run("--scenario", "travel/case-0/positive")
    server.requests = []
    result = tune(suite, "--json").json
    assert [each["broke"] for each in result["rounds"]] == ["signs", ""]
    assert result["others"] == {
        "held": ["signs"],
        "untouched": ["billing", "hiring", "travel"],
        "unchecked": [],
        "untested": [],
    }
    assert not any("travel request" in each.prompt for each in server.requests)
