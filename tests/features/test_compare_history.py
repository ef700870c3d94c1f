"""`compare` on what is committed: in a clone, and with git revisions as its arms."""

import json

import pytest

import ladder as api
from tests.support.repositories import commit, git
from tests.support.server import call
from tests.support.skills import router, skill_file, skills_suite
from tests.support.suites import good, ladder, never


def cloned(suite, *flags):
    folder = suite.root.parent / "clone" / suite.root.name
    git(suite.root, "clone", *flags, suite.root.as_uri(), folder)
    return lambda *args: ladder("--suite", folder, "compare", *args)


def verdict(done):
    return [done.code, *(done.json[key] for key in ("differences", "status_fell", "diff"))]


@pytest.fixture
def broken(suite, server):
    """The last commit's wording breaks both positives."""
    suite.configure(behaviour={"require": [{"matches": "Done"}]})
    suite.pair("cache")
    suite.run()
    commit(suite.root)
    suite.write("wording/instructions.md", "Be quick.\n")
    server.script = never
    suite.run()
    commit(suite.root)
    git(suite.root, "branch", "-M", "trunk")
    return suite


def test_a_clone_and_revisions_agree_with_the_checkout(broken):
    here, there = broken.ladder("compare", 1, 2, "--json"), cloned(broken)
    assert (here.code, here.json["status_fell"][0]["level"]) == (1, 1)
    assert [each["criterion"] for each in here.json["differences"]].count(None) == 2
    assert len(here.json["differences"]) > 2
    for arms in (("previous", "current"), ("HEAD~1", "git:trunk")):
        done = there(*arms, "--json")
        assert verdict(done)[:3] == verdict(here)[:3]
        assert done.json["diff"].endswith("before a change of design.\n+Be quick.")
        for key in ("trials", "tokens", "seconds"):
            was = pytest.approx(here.json["base_per_trial"][key], rel=0.01)
            assert done.json["base_per_trial"][key] == was
    assert there("HEAD~1", "HEAD").out.splitlines()[:3] == [
        "Regression. On these scenarios, positives fell from 100% to 0%.",
        "Now failing: cache/positive, queue/positive",
        "Status fell from pass to fail: main, level 1",
    ]
    frame = api.frame(broken.root)
    assert frame["tokens"].gt(0).all() and frame["seconds"].gt(0).all()
    assert frame["cost"].isna().all()


def test_a_revision_brings_the_runs_that_only_its_history_has(broken):
    git(broken.root, "checkout", "HEAD~1")
    assert cloned(broken)("current", "origin/trunk").code == 1


def test_a_history_from_before_time_was_kept_is_read(broken):
    lines = [json.loads(line) for line in broken.read("ladder.history").splitlines()]
    older = [{k: v for k, v in e.items() if k not in ("seconds", "criteria")} for e in lines]
    broken.write("ladder.history", "".join(json.dumps(each) + "\n" for each in older))
    commit(broken.root)
    done = cloned(broken)("previous", "current", "--json")
    assert (done.code, done.json["base_per_trial"]["seconds"]) == (1, None)


def test_a_revision_that_cannot_be_an_arm_says_why(broken):
    shallow = cloned(broken, "--depth", "1")
    assert "this clone is shallow" in shallow("HEAD~1", "HEAD").err
    done = shallow("previous", "current")
    assert done.code == 1 and "There is no diff" in done.out
    assert "git has no such revision" in broken.ladder("compare", "v9", "HEAD").err
    git(broken.root, "branch", "main")
    assert "git:main" in broken.ladder("compare", "main", "HEAD").err
    git(broken.root, "rm", "wording/instructions.md")
    commit(broken.root)
    assert "revision HEAD has no wording" in broken.ladder("compare", "HEAD", "HEAD~1").err


def test_a_commit_that_changes_only_the_model_is_an_arm(suite, server):
    suite.pair("cache")
    for model, server.script in (("large", good), ("small", never)):
        suite.tier(model=model)
        suite.run()
        commit(suite.root)
    done = cloned(suite)("HEAD~1", "HEAD", "--json")
    assert (done.code, done.json["diff"]) == (1, "")


@pytest.mark.parametrize("flags", [(), ("--until-decided",)])
def test_an_agent_that_never_ends_is_not_no_change_in_a_clone(suite, server, flags):
    suite.tier(max_turns=2)
    suite.pair("cache")
    suite.run(*flags)
    commit(suite.root)
    suite.write("wording/instructions.md", "Look around.\n")
    server.script = lambda request: call("list_dir", path=".")
    suite.run(*flags)
    commit(suite.root)
    here = suite.ladder("compare", "previous", "current", "--json")
    assert here.code == 3
    assert verdict(cloned(suite)("previous", "current", "--json")) == verdict(here)


def test_trials_that_an_edit_left_standing_are_not_tested_against_themselves(suite, server):
    skills_suite(suite, pairs=2)
    server.script = router()
    suite.run()
    commit(suite.root)
    suite.write("wording/skills/billing/SKILL.md", skill_file("billing") + "Be brief.\n")
    commit(suite.root)
    done = cloned(suite)("HEAD~1", "HEAD", "--json")
    assert (done.code, {each["conclusion"] for each in done.json["differences"]}) == (0, {None})
    assert done.json["diff"].endswith("+Be brief.")
    suite.write("wording/skills/billing/SKILL.md", skill_file("billing", "Use for anything."))
    assert suite.ladder("compare", "HEAD", "current").code == 2
