"""The lock, the fingerprint and the history."""

import shutil

import pytest

from tests.support.suites import always, good

CRITERION = "scenarios/criteria/cites.yaml"


def status(suite):
    return suite.ladder("status", "--json", "--tier", "main").json["levels"][0]


def test_an_unfrozen_suite_runs_only_as_a_draft_which_never_counts(suite, server):
    assert (suite.ladder("run").code, server.requests) == (4, [])
    assert [suite.ladder("run", "--draft").code for _ in range(2)] == [0, 0]
    assert status(suite)["status"] == "not_run"


def test_drift_is_refused_with_the_files_named(suite, server):
    suite.pair("gone")
    suite.ladder("freeze")
    (suite.root / "scenarios/level-1/gone.yaml").unlink()
    suite.write("fixtures/app/main.py", "changed")
    suite.pair("new")
    suite.configure(levels={1: {"bar": 0.5}})
    for command in (["run"], ["freeze", "--check"]):
        done = suite.ladder(*command)
        assert done.code == 4
        for said in (
            "removed  scenarios/level-1/gone",
            "changed  fixtures/app/main.py",
            "added",
            "[levels]",
        ):
            assert said in done.err
    assert server.requests == []
    assert suite.run().code == 0


def test_wording_and_tiers_change_without_a_freeze(suite, server):
    suite.ladder("freeze")
    suite.write("wording/instructions.md", "Other words.")
    suite.tier("second", **server.tier())
    assert suite.ladder("run").code == 0


@pytest.mark.parametrize(
    ("change", "moved"),
    [
        (lambda s: s.write("wording/instructions.md", "Other words."), ["wording"]),
        (lambda s: s.write("fixtures/app/main.py", "changed"), ["scenarios"]),
        (lambda s: s.pair("new"), ["scenarios"]),
        (lambda s: s.configure(tools={"lookup": {"returns": "7"}}), ["scenarios"]),
        (lambda s: s.configure(levels={1: {"clear_after": 1, "bar": 0.5}}), []),
        (lambda s: s.tier(levels={1: {"reps": 5}}), []),
        (lambda s: s.pair("queue", positive={"require": [{"matches": "ADR"}]}), ["checker"]),
        (lambda s: s.configure(behaviour={"within": 3}), ["checker"]),
        (lambda s: s.tier(params={"temperature": 0}), ["tier"]),
        (lambda s: s.tier(concurrency=2, retries=3), []),
        (lambda s: s.pair("queue", cue="new", negative={"compliant": [{"say": "Ok."}]}), []),
        (lambda s: s.write("ladder.toml", "# A comment.\n" + s.read("ladder.toml")), []),
    ],
)
def test_status_says_which_part_of_the_fingerprint_moved(suite, change, moved):
    suite.run("--until-clear")
    change(suite)
    assert (status(suite)["status"], status(suite)["moved"]) == (
        "stale" if moved else "clear",
        moved,
    )


def test_filtered_and_reduced_runs_count(suite):
    assert suite.run("--scenario", "queue").code == suite.run("--reps", 1).code == 0
    assert [each["score"] for each in status(suite)["scenarios"]] == [4, 4]


def test_the_gate_works_in_a_clone_with_no_database_and_no_key(suite, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "a-dummy-key")
    suite.tier(api_key_env="MY_KEY")
    gates = [suite.ladder("status", "--check").code]
    for script in (good, always, good, good, good, good):
        server.script = script
        suite.run()
        gates.append(suite.ladder("status", "--check").code)
    assert gates == [3, 3, 1, 3, 3, 3, 0]
    shutil.rmtree(suite.root / ".ladder")
    monkeypatch.delenv("MY_KEY")
    assert suite.ladder("status", "--check").code == 0
    assert not (suite.root / ".ladder").exists()


def test_lines_that_a_merge_doubled_or_reordered_count_once(suite):
    suite.run()
    for name in ("ladder.history", "ladder.lock"):
        suite.write(name, "".join(reversed(suite.read(name).splitlines(keepends=True) * 2)))
    assert (status(suite)["status"], suite.ladder("freeze", "--check").code) == ("pass", 0)
    suite.write("ladder.history", "<<<<<<< ours\n")
    assert "ladder.history:1 cannot be read; it is a merge conflict" in suite.ladder("status").err


def test_a_changed_rule_needs_a_new_version(suite):
    suite.write(CRITERION, {"check": {"matches": "ADR"}})
    suite.ladder("freeze")
    suite.write(CRITERION, {"check": {"matches": "ADR"}, "owner": "design", "action": "inform"})
    assert suite.ladder("freeze").code == 0
    suite.write(CRITERION, {"check": {"matches": "RFC"}})
    done = suite.ladder("freeze")
    assert (done.code, "set `version: 2`" in done.err) == (4, True)
    suite.write(CRITERION, {"check": {"matches": "RFC"}, "version": 2})
    assert suite.ladder("freeze").code == 0


def test_the_code_of_a_check_is_surface_with_all_that_it_imports(suite):
    suite.write("rules.py", "import helper\ndef check(evidence):\n    return helper.OK\n")
    suite.write("helper.py", "OK = True")
    suite.configure(behaviour={"require": [{"python": "rules:check"}]})
    assert suite.run().status == "pass"
    suite.write("helper.py", "OK = False")
    assert "changed  helper.py" in suite.ladder("run").err
    assert suite.run().status == "fail"


def test_renaming_a_tier_forgets_no_failure(suite, server):
    server.script = always
    suite.run()
    suite.configure(tiers={"main": None, "renamed": server.tier()})
    server.script = good
    assert [suite.run().status for _ in range(5)] == [*["pass"] * 4, "clear"]


def test_the_gate_does_not_take_an_unfrozen_clear_after(suite):
    suite.run("--reps", 5)
    suite.configure(levels={1: {"clear_after": 1}})
    assert suite.ladder("status", "--check").code == 4


def test_the_gate_does_not_take_a_failure_that_was_unpinned_or_removed_unfrozen(suite):
    suite.configure(levels={1: {"bar": 0.5}})
    missed = {"prompt": "An unnoticed cue."}
    path = suite.pair("past", pinned=True, positive=missed)
    assert [suite.run().code, suite.run().code] == [1, 1]
    suite.pair("past", positive=missed)
    assert suite.ladder("status", "--check").code == 4
    path.unlink()
    assert suite.ladder("status", "--check").code == 4
