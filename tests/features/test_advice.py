"""The command after `Next:`, typed as it stands, does what the report meant."""

import shlex

import pytest

from tests.support.reported import hold_out
from tests.support.suites import always, good


@pytest.fixture
def suite(suite, monkeypatch):
    suite.configure(levels={1: {"reps": 1}})
    suite.write("my variant/instructions.md", "Look first.\n")
    monkeypatch.chdir(suite.root)
    return suite


def follow(suite, done, *more):
    return suite.ladder(*shlex.split(done.json["next"])[1:], *more)


def test_it_stays_on_a_variant_all_the_way_to_the_reserve(suite):
    hold_out(suite)
    first = suite.run("--wording", "my variant")
    second = follow(suite, first, "--json")
    assert second.status == "clear"
    assert second.json["next"].startswith("ladder reserve run")
    assert follow(suite, second, "--yes", "--json").json["wording"] == first.json["wording"]
    assert suite.ladder("status", "--wording", "my variant", "--json").json["next"] == (
        "ladder audit LOGS"
    )


def test_it_never_spends_the_reserve_on_no_wording(suite):
    hold_out(suite)
    clear = follow(suite, suite.run("--wording", "none"), "--json")
    assert (clear.status, clear.json["next"]) == ("clear", "ladder compare none current")


@pytest.mark.parametrize(
    ("later", "caveat"),
    [(["--wording", "my variant"], "is not the current one"), (["--draft"], "does not count")],
)
def test_it_shows_the_failure_and_not_a_later_pass(suite, server, later, caveat):
    server.script = always
    suite.run()
    server.script = good
    suite.run(*later)
    shown = follow(suite, suite.ladder("status", "--json")).out
    assert "FAIL" in shown and caveat not in shown
    assert caveat in suite.ladder("show", "queue/negative").out


def test_a_clear_top_level_points_to_the_reserve_and_a_failed_reserve_to_promote(suite, server):
    hold_out(suite)
    suite.run("--until-clear")
    out = suite.ladder("status").out
    assert out.index("ladder reserve run") < out.index("audit")
    assert out.endswith("Next: ladder reserve run --level 1 --tier main\n")
    assert max(map(len, out.splitlines())) <= 80
    server.script = always
    suite.ladder("reserve", "run", "--yes")
    assert suite.ladder("status").out.endswith("Next: ladder promote\n")
    suite.write("wording/instructions.md", "Other words.\n")
    server.script = good
    assert suite.run("--until-clear").json["next"] == "ladder promote"


def cut_short(suite, *args):
    """Leave a run as a kill does: with trials to play, and with nothing in the history."""
    history = suite.root / "ladder.history"
    before = history.read_bytes() if history.exists() else b""
    suite.run("--max-trials", 1, *args)
    history.write_bytes(before)


@pytest.mark.parametrize("earlier", [None, good, always])
def test_status_advises_finishing_a_killed_run(suite, server, earlier):
    if earlier:
        server.script = earlier
        suite.run()
    server.script = good
    cut_short(suite)
    server.requests = []
    done = suite.ladder("status", "--json")
    assert done.json["next"] == "ladder run --resume"
    assert (follow(suite, done).code, server.trials) == (0, 1)
    assert "--resume" not in suite.ladder("status", "--json").json["next"]


def test_it_resumes_the_run_of_the_tier_that_was_asked_about(suite, server):
    suite.tier("weak", **server.tier(model="weak"))
    cut_short(suite)
    cut_short(suite, "--tier", "weak")
    done = suite.ladder("status", "--tier", "main", "--json")
    assert follow(suite, done, "--json").json["run"] == 1


def test_it_never_advises_a_resume_that_would_be_refused(suite):
    cut_short(suite)
    suite.write("wording/instructions.md", "Other words.")
    assert (
        suite.ladder("status", "--json").json["next"]
        == "ladder run --changed --level 1 --tier main"
    )


def test_it_finishes_a_reserve_run_that_was_cut_off(suite, server):
    hold_out(suite)
    suite.run("--until-clear")
    suite.ladder("reserve", "run", "--yes", "--max-trials", 1)
    server.requests = []
    done = follow(suite, suite.ladder("status", "--json"), "--yes")
    assert (done.code, server.trials) == (0, 1)
