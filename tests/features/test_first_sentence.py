"""What a command says first agrees with what happened."""

import pytest

from tests.support import judged
from tests.support.reported import hold_out, over_triggers_on
from tests.support.suites import always


def first(done):
    return " ".join(done.out.split("\n\n")[0].split())


def page_top(suite, *args):
    return suite.ladder("report", "--html", "-", *args).out.partition('class="ladder"')[0]


@pytest.fixture
def failing(suite, server):
    """Of two pairs, only `cache/negative` fails."""
    suite.pair("cache")
    server.script = over_triggers_on("cache")
    suite.run()
    return suite


def test_a_run_of_chosen_scenarios_speaks_of_them_and_not_for_their_level(failing):
    brief = failing.ladder("run", "--scenario", "queue", "--brief").json
    said = "every scenario of this run passed"
    assert brief["answer"] == f"On main, {said}."
    assert brief["statuses"] == {"main": {"fail": ["consult 1"]}}
    assert said in failing.ladder("report", "--run", "latest").out
    assert said in page_top(failing, "--run", "latest")


def test_a_failure_that_the_bar_allows_is_still_said(failing):
    failing.configure(levels={1: {"bar": 0.5}})
    done = failing.ladder("run", "--draft")
    assert first(done).startswith("On main, 1 of 4 scenarios failed in this run, which the bar")
    failing.run()
    failing.run("--scenario", "cache/negative")
    assert "1 of 1 scenario failed" in failing.ladder("report", "--run", "latest").out


@pytest.mark.parametrize("more_runs", [0, 1])
def test_a_bar_lowered_with_no_freeze_clears_nothing_in_any_view(failing, more_runs):
    for _ in range(more_runs):
        failing.run()
    failing.configure(levels={1: {"bar": 0.5}})
    views = [failing.ladder(command).out for command in ("status", "report")]
    for view in (*views, failing.ladder("status", "--brief").out, page_top(failing)):
        assert "changed since they were frozen" in view
        assert not any(each in view for each in ("CLEAR", "level is clear", '"clear"'))


def test_history_remembers_a_failure_from_before_a_variant_was_tried(suite, server):
    suite.configure(levels={2: {}})
    suite.pair("cache", level=2)
    server.script = over_triggers_on("cache")
    suite.run("--level", 2)
    suite.run("--level", 1, "--wording", "none")
    suite.run("--level", 1)
    assert first(suite.ladder("history")).endswith("the current one failed level 2 on main.")


def test_a_dry_run_that_could_grade_nothing_claims_nothing(suite, server):
    judged.judged(suite, server)
    assert "none was tried" in first(suite.ladder("dry-run"))


def test_a_reserve_runs_page_speaks_of_the_held_out_pairs(suite, server):
    hold_out(suite)
    suite.run("--until-clear")
    server.script = always
    run = suite.ladder("reserve", "run", "--yes", "--json").json["run"]
    top = page_top(suite, "--run", run)
    assert "the held-out pairs fail" in top and "first: the held-out pairs of level 1" in top
