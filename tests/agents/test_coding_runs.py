"""`ladder run` on the real CLIs, from a suite's files to its exit code."""

import signal

import pytest

from tests.support import playing
from tests.support.cli_model import Fault, Turn
from tests.support.clis import on
from tests.support.suites import ADR, SuiteOnDisk

pytestmark = pytest.mark.clis


@pytest.fixture
def suite(cli):
    suite = SuiteOnDisk(cli.root, {"agent": cli.kind, "retries": 0, **cli.settings()})
    suite.configure(levels={1: {"reps": 1}})
    cli.server.scripts["architecture of"] = [cli.shell(f"cat {ADR}"), Turn("Done, as ADR 1 says.")]
    return suite


def test_one_suite_passes_on_either_cli_with_set_up_and_a_command_check(suite, cli):
    suite.pair("queue", setup=["touch ready"], require=[{"command": "test -f ready"}])
    done = suite.run()

    assert (done.code, done.status) == (0, "pass")
    assert "Read docs/adr before a change of design." in cli.server.seen
    assert cli.model in suite.read("ladder.history")
    assert done.err.startswith(f"Tier main uses the key in {next(iter(cli.variables()))}.\n")


@on("claude", "codex")
def test_a_budget_stops_a_cli_in_the_middle_of_a_trial(suite, cli):
    cli.server.scripts["spelling of"] = [cli.shell("sleep 0.2")]
    # A request costs $0.0004, half of it for its output, so the fourth reaches this.
    done = suite.run("--scenario", "queue/negative", "--max-cost", 0.0014)

    assert (done.code, done.scenarios["queue/negative"]["cause"]) == (3, "budget")
    assert len(cli.server.requests) in (4, 5)


@on("claude")
def test_a_cli_whose_provider_is_silent_has_not_timed_out(suite, cli):
    suite.tier(timeout=2)
    cli.server.scripts["spelling of"] = [Turn(stop="hang")]
    done = suite.run("--scenario", "queue/negative")

    assert done.scenarios["queue/negative"]["cause"] == "transport"


@on("claude")
def test_no_login_is_exit_2_with_the_remedy(suite, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    done = suite.run()

    assert done.code == 2
    assert "claude auth login" in " ".join(done.err.split())


@on("claude")
def test_doctor_finds_what_the_wording_imports_and_is_not_content_with_another_model(suite, cli):
    suite.write("wording/instructions.md", f"Follow @{ADR}\n")
    cli.server.scripts["a test of your tools"] = [Turn("No.", model=cli.other_model)]
    done = suite.ladder("doctor", "--setup", "--json")

    found = {each["what"]: each["status"] for each in done.json["tiers"][0]["checks"]}
    assert (done.code, found["wording"], found["model"]) == (1, "ok", "BAD")


@on("claude")
def test_a_run_that_a_subscription_limit_stops_can_be_resumed(suite, cli, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token")
    cli.server.scripts["spelling of"] = [Fault.subscription_limit()]
    assert "until 2099-07" in " ".join(suite.run().text.split())

    del cli.server.scripts["spelling of"]
    assert suite.ladder("run", "--resume", "--json").status == "pass"


@pytest.mark.parametrize(
    ("cli", "number"),
    [("claude", signal.SIGINT), ("claude", signal.SIGKILL), ("codex", signal.SIGKILL)],
    indirect=["cli"],
)
def test_neither_ctrl_c_nor_a_kill_leaves_a_child(suite, cli, number, tmp_path, monkeypatch):
    temporary, nap = tmp_path / "tmp", playing.nap()
    temporary.mkdir()
    if number == signal.SIGINT:
        monkeypatch.setenv("TMPDIR", str(temporary))
    cli.server.scripts["architecture of"] = [cli.shell(f"setsid {nap} & {nap}")]

    with suite.spawn("run", "--freeze") as run:
        playing.eventually(lambda: nap in playing.running(nap))
        run.send_signal(number)
        run.communicate()

    playing.eventually(lambda: not playing.running(nap))
    if number == signal.SIGINT:
        assert (run.returncode, list(temporary.iterdir())) == (130, [])
