"""Neither git nor a change of settings gives the reserve a second first look."""

import json
import shutil
from dataclasses import replace

import pytest

from tests.support.git import Repository
from tests.support.server import call, say
from tests.support.suites import always, good, never

ADR_READ = {"read": "docs/adr/*.md"}


@pytest.fixture
def suite(suite):
    for name in ("held", "kept"):
        suite.pair(name, folder="reserve")
    suite.configure(levels={1: {"reps": 1}})
    assert suite.ladder("freeze").code == 0
    return suite


@pytest.fixture
def git(suite):
    return Repository(suite.root)


def status(suite, *args):
    return suite.ladder("reserve", "status", "--json", *args).json


def states(suite):
    return {each["pair"]: each["state"] for each in status(suite)["pairs"]}


def results(suite):
    return {each["tier"]: each["reserve"]["status"] for each in status(suite)["results"]}


def spend(suite, server, script, *args):
    server.script = script
    return suite.ladder("reserve", "run", "--yes", "--json", *args)


def test_a_stash_does_not_take_back_a_look(suite, server, git):
    assert spend(suite, server, never).code == 1
    git("stash", "--include-untracked")
    assert "exposed" not in suite.read("ladder.lock")
    assert (set(states(suite).values()), results(suite)) == ({"exposed"}, {"main": "fail"})
    assert git("status", "--porcelain").stdout == ""
    assert spend(suite, server, good).code == 1
    assert suite.read("ladder.lock").count('"exposed"') == 2


def test_neither_a_clean_nor_another_worktree_takes_back_a_look(suite, server, git, tmp_path):
    spend(suite, server, never)
    git("reset", "--hard")
    git("clean", "-fdx")
    assert results(suite) == {"main": "fail"}
    git("worktree", "add", tmp_path / "other")
    suite.root = tmp_path / "other"
    assert spend(suite, server, good).code == 1


def test_a_failure_that_was_pulled_and_run_again_stays_on_another_branch(
    suite, server, git, tmp_path
):
    git("switch", "--create", "theirs")
    spend(suite, server, never)
    git.commit()
    git("clone", ".", tmp_path / "clone")
    suite.root = git.root = tmp_path / "clone"
    assert spend(suite, server, good).code == 1
    git("stash")
    git("switch", "main")
    assert results(suite) == {"main": "fail"}


def test_a_pair_that_only_another_branch_has_spends_nothing(suite, server, git):
    git("switch", "--create", "more")
    suite.pair("extra", folder="reserve")
    suite.ladder("freeze")
    spend(suite, server, good)
    git.commit()
    git("switch", "main")
    assert states(suite) == {"held": "exposed", "kept": "exposed"}


@pytest.mark.parametrize("database", [True, False])
def test_a_failure_in_the_first_format_is_not_undone_by_a_setting(suite, server, database):
    spend(suite, server, never)
    lines = [json.loads(line) for line in suite.read("ladder.lock").splitlines()]
    older = [{k: e[k] for k in e.keys() - {"agent", "model", "tiers", "checker"}} for e in lines]
    suite.write("ladder.lock", "".join(json.dumps(line) + "\n" for line in older))
    for path in suite.root.glob(".ladder/ledger" if database else ".ladder/l*"):
        path.unlink()
    suite.tier(max_turns=21)
    assert spend(suite, server, good).code == 1
    suite.tier(model="another")
    assert spend(suite, server, good).code == (0 if database else 1)


def test_an_undecided_attempt_under_other_settings_is_listed(suite, server):
    suite.tier(max_turns=1)
    assert (
        spend(
            suite,
            server,
            lambda r: call("list_dir", path=".") if "archi" in r.prompt else say("No."),
        ).code
        == 3
    )
    suite.tier(max_turns=21)
    [later] = spend(suite, server, good).json["reserve"][0]["later"]
    assert (later["kind"], later["status"]) == ("first", "inconclusive")


def test_a_look_under_a_branchs_wording_spends_the_reserve_on_main(suite, server, git):
    git("switch", "--create", "tuned")
    suite.write("wording/instructions.md", "Other words.")
    spend(suite, server, never)
    git.commit()
    git("switch", "main")
    assert (set(states(suite).values()), spend(suite, server, good).code) == ({"spent"}, 4)


def test_a_failure_outlives_the_commit_of_its_unfinished_run(suite, server, git):
    assert spend(suite, server, always, "--max-trials", 1).code == 3
    git.commit()
    assert spend(suite, server, always, "--resume").code == 1
    git("checkout", ".")
    assert results(suite) == {"main": "fail"}


def test_a_run_that_only_the_database_remembers_spends_its_pairs(suite, server, git):
    spend(suite, server, never)
    git("stash")
    (suite.root / ".ladder/ledger").unlink()
    shutil.rmtree(suite.root / ".git/ladder")
    assert (set(states(suite).values()), spend(suite, server, good).code) == ({"spent"}, 4)


@pytest.mark.parametrize(("played", "state"), [(True, "spent"), (False, "fresh")])
def test_a_promotion_can_be_undone_until_the_pair_is_played(suite, git, played, state):
    suite.ladder("promote", "held")
    assert suite.ladder("run", "--scenario", "held" if played else "queue").code == 0
    git("stash", "--include-untracked")
    assert states(suite) == {"held": state, "kept": "fresh"}


@pytest.mark.parametrize("name", ["main", "copy"])
@pytest.mark.parametrize("change", [{}, {"max_turns": 21}, {"params": {"temperature": 0}}])
def test_other_settings_on_one_model_cannot_raise_a_failure(suite, server, name, change):
    spend(suite, server, never)
    suite.tier(name, **server.tier() | change)
    assert results(suite)["main"] == "fail"
    done = spend(suite, server, good, "--tier", name)
    assert (done.code, done.json["levels"][0]["result"]) == (1, "pass")
    assert "a later attempt cannot raise" in done.json["reserve"][0]["note"]


def test_a_pass_does_not_speak_for_other_settings(suite, server):
    spend(suite, server, good)
    suite.tier(max_turns=21)
    assert results(suite) == {}


def test_another_name_for_the_model_that_answered_is_the_same_model(suite, server):
    def answering(script):
        return lambda request: replace(script(request), model="model-2027")

    spend(suite, server, answering(never))
    suite.tier(model="model-2027")
    assert spend(suite, server, answering(good)).code == 1


def test_a_tier_that_was_set_up_before_the_look_has_its_own_result(suite, server):
    suite.tier("careful", **server.tier(params={"temperature": 0}))
    spend(suite, server, never)
    spend(suite, server, good, "--tier", "careful")
    assert results(suite) == {"main": "fail", "careful": "pass"}


def test_a_later_failure_lowers_a_pass(suite, server):
    assert spend(suite, server, good).code == 0
    suite.configure(tools={"lookup": {"description": "Look here first."}})
    suite.ladder("freeze")
    done = spend(suite, server, never)
    assert (done.code, [e["kind"] for e in done.json["reserve"][0]["later"]]) == (1, ["first"])
    assert spend(suite, server, good).code == 1


def with_trigger(suite, trigger):
    suite.configure(behaviour={"trigger": trigger})
    assert suite.ladder("freeze").code == 0


@pytest.mark.parametrize("command", [["regrade"], ["reserve", "run", "--yes"]])
def test_a_mended_check_decides_on_the_first_attempts_transcripts(suite, server, command):
    mistaken = {"read": "main.py"}
    with_trigger(suite, mistaken)
    assert spend(suite, server, good).code == 1
    with_trigger(suite, ADR_READ)
    assert "graded by another checker" in suite.ladder("reserve", "status").out
    assert (suite.ladder(*command).code, results(suite)) == (0, {"main": "pass"})
    ledger = [(e["event"], e["status"]) for e in status(suite)["ledger"] if e["status"]]
    assert ledger[:2] == [("result", "fail"), ("regraded", "pass")]
    assert suite.ladder("promote", "--failed").code == 2
    with_trigger(suite, mistaken)
    assert results(suite) == {"main": "fail"}


def test_a_changed_check_gives_an_agent_that_failed_no_second_try(suite, server):
    spend(suite, server, never)
    with_trigger(suite, {"read": "docs/**"})
    assert spend(suite, server, good).code == 1
    assert suite.ladder("regrade").code == 1
    shutil.rmtree(suite.root / ".ladder")
    with_trigger(suite, {"read": "docs/adr/*"})
    assert spend(suite, server, good).code == 1


def test_a_stricter_check_lowers_a_pass(suite, server):
    spend(suite, server, good)
    suite.configure(behaviour={"require": [{"not": {"matches": "ADR 1"}}]})
    assert (suite.ladder("regrade").code, results(suite)) == (1, {"main": "fail"})


@pytest.mark.parametrize("order", [("none", None), (None, "none")])
def test_a_baseline_exposes_the_wording_that_ships_and_keeps_its_own_result(suite, server, order):
    def needs_wording(request):
        return good(request) if "docs/adr" in request.system else say("Done.")

    for wording in order:
        done = spend(suite, server, needs_wording, *["--wording", wording] * bool(wording))
        assert (done.code, set(states(suite).values())) == (1 if wording else 0, {"exposed"})
    assert results(suite) == {"main": "pass"}
    assert status(suite, "--wording", "none")["results"][0]["reserve"]["status"] == "fail"
    assert suite.ladder("promote", "--failed").code == 2
    suite.write("wording/instructions.md", "Other words.")
    assert spend(suite, server, good, "--wording", "none").code == 4


@pytest.mark.parametrize("promoted", [["held"], ["held", "kept"]])
@pytest.mark.parametrize("into", ["main", "refill"])
def test_a_promotion_and_a_refill_merge(suite, git, promoted, into):
    git("switch", "--create", "refill")
    suite.pair("iota", folder="reserve")
    suite.ladder("freeze")
    git.commit()
    git("switch", "main")
    suite.ladder("promote", *promoted)
    git.commit()
    git("switch", into)
    git("merge", "refill" if into == "main" else "main")
    assert suite.ladder("freeze").code == 0
    assert states(suite) == dict.fromkeys({"iota", "kept"} - set(promoted), "fresh")
    sealed = [json.loads(line).get("sealed") for line in suite.read("ladder.lock").splitlines()]
    assert "reserve/level-1/held.yaml" not in sealed


def test_a_reseal_and_a_refill_merge(suite, git):
    git("switch", "--create", "refill")
    suite.pair("iota", folder="reserve")
    suite.ladder("freeze")
    git.commit()
    git("switch", "main")
    for name in ("held", "kept"):
        suite.pair(name, folder="reserve", band="edge")
    suite.ladder("reserve", "reseal", "--reason", "bands")
    git.commit()
    git("merge", "refill")
    assert suite.read("ladder.lock").count('"sealed": "reserve/level-1/held.yaml"') == 2
    assert suite.ladder("freeze").code == 0
    suite.pair("held", folder="reserve")
    assert suite.ladder("freeze").code == 4
