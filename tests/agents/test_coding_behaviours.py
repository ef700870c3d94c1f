"""Many behaviours on the real CLIs: who took whose prompt, and what a stopped trial costs."""

import json

import pytest

from tests.support import playing
from tests.support.cli_model import Turn
from tests.support.clis import on
from tests.support.skills import SKILLS, prompt, skill_file, skills_suite, statuses
from tests.support.suites import SuiteOnDisk

pytestmark = pytest.mark.clis
REQUEST = 0.000405
"""What one of the scripted model's answers costs, on either CLI's model."""
HANG = Turn(stop="hang")


@pytest.fixture
def suite(cli):
    suite = SuiteOnDisk(cli.root, {"agent": cli.kind, "retries": 0, **cli.settings()})
    suite.configure(levels={1: {"reps": 1}})
    suite.tier(timeout=60)
    for name in SKILLS:
        cli.server.scripts[prompt(name, 0)] = [cli.use_skill(name), HANG]
    return skills_suite(suite, pairs=1)


def column(suite, name):
    return {row["scenario"]: row[name] for row in suite.query("select * from trials")}


def test_a_plugins_skills_are_routed_in_shared_trials_that_stop_once_decided(suite, cli, tmp_path):
    suite.write("kit/.claude-plugin/plugin.json", json.dumps({"name": "shop"}))
    (suite.root / "wording/skills").rename(suite.root / "kit/skills")
    suite.configure(wording={"plugins": ["kit"]})
    (program := tmp_path / cli.executable().name).symlink_to(cli.executable())
    suite.tier(executable=str(program))
    claude = cli.kind == "claude-code"
    takers = {"billing": "billing", "shipping": "billing", "hiring": "hiring"}
    for name, used in takers.items():
        then = HANG if used == name else Turn("Done.")
        cli.server.scripts[prompt(name, 0)] = [cli.use_skill("shop:" * claude + used), then]
    done = suite.run("--max-cost", 1)

    assert statuses(done) == {"billing": "fail", "shipping": "fail", "hiring": "pass"}
    reasons = column(suite, "reason")
    assert reasons["shipping/case-0/positive"] == "used billing instead"
    assert reasons["shipping/case-0/negative"] == "used hiring first"
    routes = {row["expected"]: (row["used"], row["trials"]) for row in done.json["routing"]}
    assert routes == {name: (used, 1) for name, used in takers.items()}
    assert sorted(column(suite, "ending").values()) == ["done"] * 2 + ["stopped"] * 4
    # Claude Code is held before its next request. Codex is not, so that request is counted.
    spend, paid = done.json["spend"], 4 if claude else 6
    assert (spend["attempts"], spend["usage"]["partial"]) == (3, False)
    assert spend["usage"]["cost"] == pytest.approx(paid * REQUEST)
    assert 4 <= len(cli.server.requests) <= paid
    assert playing.running(str(program)) == []


def test_a_lost_description_stops_only_its_own_behaviour(suite, cli):
    suite.write("wording/skills/billing/SKILL.md", skill_file("billing", "word " * 320))
    done = suite.run()

    assert statuses(done) == {"billing": "inconclusive", "shipping": "pass", "hiring": "pass"}
    assert {id for id, cause in column(suite, "cause").items() if cause == "not_loaded"} == {
        "billing/case-0/positive",
        "billing/case-0/negative",
    }
    assert set(column(suite, "ending").values()) == {"stopped"}


@on("claude")
def test_a_budget_holds_between_the_turns_of_trials_that_may_stop(suite, cli):
    suite.tier(concurrency=1)
    cli.server.scripts[prompt("shipping", 0)] = [cli.shell("true")]
    done = suite.run("--max-cost", 2.5 * REQUEST)

    assert (done.code, len(cli.server.requests)) == (3, 3)
    assert done.json["spend"]["usage"]["cost"] == pytest.approx(3 * REQUEST)
    endings = column(suite, "ending")
    assert [endings[f"{name}/case-0/positive"] for name in SKILLS] == ["stopped", "budget", None]
