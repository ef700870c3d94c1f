"""How a run begins: it names each tier's login once, and stops if the tier can only crash."""

from ladder.agents.python import PythonAgent
from tests.features.test_against import own_agent

CRASH_ON = """\
def run(task, workspace):
    if {!r} in task.prompt:
        raise OSError("no driver")
    return "Escalated." if "architecture" in task.prompt else "No."
"""


def played(suite):
    return suite.query("select count(*) as n from attempts")[0]["n"]


def three_pairs(suite, crashes_on):
    suite.pair("alpha")
    suite.pair("beta")
    own_agent(suite, CRASH_ON.format(crashes_on))


def test_a_tier_that_only_crashes_stops_and_so_does_its_resumed_run(suite):
    three_pairs(suite, "part")
    done = suite.run()
    assert (done.code, played(suite)) == (2, 3)
    assert "every trial crashed" in done.err and "no driver" in done.err
    assert (suite.run("--resume").code, played(suite)) == (2, 6)

    assert suite.run("--scenario", "beta/positive").scenarios["beta/positive"]["cause"] == "crash"


def test_a_crash_on_the_first_pair_alone_stops_nothing(suite):
    three_pairs(suite, "alpha")
    found = suite.run().scenarios
    assert (found["alpha/positive"]["cause"], found["queue/positive"]["status"]) == (
        "crash",
        "pass",
    )


def test_a_change_that_crashes_everything_is_a_regression_and_the_login_is_named_once(
    suite, monkeypatch
):
    monkeypatch.setattr(PythonAgent, "account", lambda _: "the key in OWN_KEY")
    own_agent(suite, CRASH_ON.format("nothing"))
    suite.write("agent.py", CRASH_ON.format("part"))

    done = suite.ladder("run", "--against", "main")

    assert done.code == 1 and len(suite.query("select id from runs")) > 1
    assert done.err.startswith("Tier main uses the key in OWN_KEY.\n")
    assert done.err.count("OWN_KEY") == 1
