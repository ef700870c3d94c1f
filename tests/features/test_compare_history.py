"""`compare` on what is committed: in a clone, and with git revisions as its arms."""

import json
import shutil
from pathlib import Path

import pytest

import ladder as api
from tests.support.repositories import commit, git
from tests.support.server import call, error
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


def test_a_history_without_trials_is_not_mended_by_running_todays_wording(tmp_path):
    root = shutil.copytree(Path(__file__).parents[1] / "data/format-1", tmp_path / "app")
    (root / "wording/instructions.md").write_text("Be quick.\n", "utf-8")
    said = ladder("--suite", root, "compare", "previous", "current").err
    assert "too old to hold trials" in said and "at a commit with that wording" in said


def test_a_revision_that_cannot_be_an_arm_says_why(broken):
    shallow = cloned(broken, "--depth", "1")
    assert "this clone is shallow" in shallow("HEAD~1", "HEAD").err
    done = shallow("previous", "current")
    assert done.code == 1 and "There is no diff" in done.out
    assert "git has no such revision" in broken.ladder("compare", "v9", "HEAD").err
    git(broken.root, "branch", "main")
    for other in ("HEAD", "current", 2):
        assert "git:main" in broken.ladder("compare", "main", other).err
    assert "git:main" not in broken.ladder("compare", "main", "tier:main").err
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
    assert verdict(suite.ladder("compare", "HEAD~1", "current", "--json")) == verdict(done)


@pytest.mark.parametrize(("flags", "code"), [((), 1), (("--until-decided",), 3)])
def test_an_agent_that_never_ends_has_not_passed_in_a_clone(suite, server, flags, code):
    suite.tier(max_turns=2)
    suite.pair("cache")
    suite.run(*flags)
    commit(suite.root)
    suite.write("wording/instructions.md", "Look around.\n")
    server.script = lambda request: call("list_dir", path=".")
    suite.run(*flags)
    commit(suite.root)
    here = suite.ladder("compare", "previous", "current", "--json")
    assert here.code == code and "unknown trials counted as failed" in here.out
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


@pytest.fixture
def branch(suite, server):
    """Two pairs pass at HEAD, and the wording has since been edited."""
    suite.pair("cache")
    suite.run()
    commit(suite.root)
    suite.write("wording/instructions.md", "Be quick.\n")
    return suite


def named(done, check):
    return [e for e in done.json["findings"] if (e["check"], e["status"]) == (check, "WARN")]


def test_current_is_todays_surface_and_only_shared_scenarios_are_compared(branch, server):
    branch.run()
    branch.pair("extra")
    server.script = never
    branch.run()
    done = branch.ladder("compare", "HEAD", "current", "--json")
    assert (done.code, done.json["differences"][0]["pairs"]) == (1, 2)
    assert "extra/positive" in str(named(done, "same_surface"))
    assert "Today's is left out (run 3)" in branch.ladder("compare", "previous", "current").out
    branch.configure(behaviour={"trigger": {"read": "docs/**"}})
    assert branch.ladder("compare", "HEAD", "current").code == 3


def test_a_change_that_leaves_the_wording_alone_touched_nothing(suite, server):
    suite.run()
    commit(suite.root)
    assert suite.ladder("compare", "HEAD", "current").code == 0
    suite.pair("cache")
    suite.run("--changed")
    done = suite.ladder("compare", "HEAD", "current", "--verbose")
    assert done.code == 0 and "touched none" in done.out and "cache/positive" in done.out
    # No one run has all of this baseline's scenarios.
    commit(suite.root)
    suite.pair("extra")
    suite.write("wording/instructions.md", "Be quick.\n")
    server.script = never
    suite.run()
    done = suite.ladder("compare", "HEAD", "current", "--json")
    assert sorted(done.json["differences"][0]["lost"]) == ["cache/positive", "queue/positive"]


def test_a_level_that_the_candidate_never_ran_is_no_all_clear(suite, server):
    suite.configure(levels={2: {"name": "hard"}}, tiers={"big": server.tier(model="big")})
    suite.pair("cache")
    suite.pair("deep", level=2)
    suite.run("--tier", "main", "--tier", "big")
    suite.write("wording/instructions.md", "Be quick.\n")
    suite.run("--tier", "main", "--level", 1)

    def compare(*flags):
        return suite.ladder("compare", "previous", "current", *flags)

    done = compare()
    assert done.code == 3 and "main, level 2: The candidate did not run it" in done.out
    done = compare("--level", 1)
    assert done.code == 0 and "Only the baseline ran big, level 1" in done.out
    assert compare("--level", 1, "--tier", "main", "--tier", "big").code == 3
    assert suite.ladder("compare", 1, 2).code == 0


def test_a_regression_that_against_confirmed_is_never_no_change(branch, server):
    def agent(request):
        return (never if "quick" in request.system and "cache" in request.prompt else good)(request)

    server.script = agent
    assert branch.ladder("run", "--against", "HEAD").code == 1
    branch.run()
    commit(branch.root)
    done = cloned(branch)("HEAD~1", "current", "--json")
    assert done.code == 3 and "show cache/positive failing" in str(done.json["differences"][0])


@pytest.mark.parametrize("flags", [(), ("--changed",)])
def test_lost_trials_give_way_to_those_that_replayed_them(branch, server, flags):
    server.script = lambda request: error(500) if "cache" in request.prompt else good(request)
    branch.run()
    assert branch.ladder("compare", "HEAD", "current").code != 0
    server.script = good
    branch.run(*flags)
    commit(branch.root)
    here = branch.ladder("compare", "HEAD~1", "current", "--json")
    assert (here.code, here.json["candidate_per_trial"]["unknown"]) == (0, 0)
    assert verdict(cloned(branch)("HEAD~1", "current", "--json")) == verdict(here)
