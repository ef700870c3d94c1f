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
    [(["--wording", "my variant"], "is not the current one"), (["--canary"], "does not count")],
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
    suite.run()
    suite.run()
    out = suite.ladder("status").out
    assert out.index("ladder reserve run") < out.index("audit")
    assert out.endswith("Next: ladder reserve run --level 1 --tier main\n")
    assert max(map(len, out.splitlines())) <= 80
    server.script = always
    suite.ladder("reserve", "run", "--yes")
    assert suite.ladder("status").out.endswith("Next: ladder promote\n")
    suite.write("wording/instructions.md", "Other words.\n")
    server.script = good
    suite.run()
    assert suite.run().json["next"] == "ladder promote"
