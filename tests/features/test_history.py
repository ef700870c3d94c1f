import shutil
import subprocess

import pytest

from tests.support.suites import good, never

FIRST = "Read docs/adr before a change of design."


def git(suite, *args):
    who = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]
    return subprocess.check_output(["git", *who, *args], cwd=suite.root, encoding="utf-8").strip()


def commit(suite):
    git(suite, "add", "--all", "--", ".", ":!.ladder")
    git(suite, "commit", "-m", "Save")
    return git(suite, "rev-parse", "HEAD")


def turns(suite, *flags):
    return suite.ladder("history", "--json", *flags).json["turns"]


@pytest.fixture
def tuned(suite, server):
    server.script = never
    suite.run()
    suite.write("wording/instructions.md", "Always read \x1b[2Jthe records.\n")
    server.script = good
    suite.run()
    suite.run()
    return suite


def test_each_wording_has_its_results_and_drafts_have_none(tuned):
    tuned.ladder("run", "--draft", "--wording", "none")
    old, new = turns(tuned)
    assert (old["current"], old["results"][0]["statuses"]) == (False, ["fail"])
    assert (new["current"], new["results"][0]["statuses"]) == (True, ["pass", "pass"])
    assert "1 clear cue  PASS      +1/1  -1/1   2 of 2 runs passed" in tuned.ladder("history").out
    assert tuned.ladder("history", "--tier", "mian").code == 2


def test_a_change_of_surface_or_checker_is_marked(tuned):
    tuned.pair("another")
    tuned.run()
    tuned.configure(behaviour={"trigger": {"read": "docs/**"}})
    tuned.run()
    changes = [turn["results"][0]["changed"] for turn in turns(tuned)]
    assert changes == [[], [], ["surface"], ["checker or judge"]]
    assert "* The surface changed at level 1" in tuned.ladder("history").out


def test_a_past_wording_is_shown_and_diffed_as_text(tuned):
    old = turns(tuned)[0]["wording"][:6]
    assert FIRST in tuned.ladder("history", old).out
    diff = tuned.ladder("history", "--diff").out
    assert f"\n-{FIRST}\n+Always read \\x1b[2J" in diff
    assert diff == tuned.ladder("history", old, "current").out


def test_a_diff_leaves_out_the_source_of_a_tier_that_never_ran_the_wording(tuned):
    tuned.write("grader.py", "def run(task, workspace):\n    return 'pass'\n")
    tuned.tier("grader", agent="python", function="grader:run")
    diff = tuned.ladder("history", "--diff").out
    assert FIRST in diff and "grader.py" not in diff


def test_a_level_that_stopped_early_shows_no_rate(suite, server):
    suite.tier(concurrency=1)
    suite.pair("another")
    server.script = never
    suite.run("--until-decided")
    assert "FAIL      no rate" in suite.ladder("history").out


def test_a_fresh_clone_gets_a_past_wording_from_git(suite):
    git(suite, "init")
    head = commit(suite)
    suite.run()
    for text in ("Run, and committed afterwards.", "Run, but never committed."):
        commit(suite)
        suite.write("wording/instructions.md", text)
        suite.run()
    suite.write("wording/instructions.md", "Today's wording.")
    commit(suite)
    shutil.rmtree(suite.root / ".ladder")
    found = turns(suite)
    assert head.startswith(found[0]["commit"][:7])
    first, second, lost = (suite.ladder("history", turn["wording"]) for turn in found)
    assert FIRST in first.out and "committed afterwards" in second.out
    assert lost.code == 2 and "neither in git nor" in lost.err


def test_a_variant_that_was_tried_later_is_not_the_previous_wording(suite):
    suite.run()
    suite.write("wording/instructions.md", "Second words.")
    suite.run()
    suite.run("--wording", "none")
    assert "Read docs/adr before" in suite.ladder("history", "previous").out
