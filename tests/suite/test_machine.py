"""The server and the shell come from the machine, and each has a streak of its own."""

import shutil
from contextlib import closing

import pytest

import ladder
from ladder.core.suite import LevelId
from ladder.engine.ray.payload import pack
from ladder.models import address
from ladder.suite.fingerprint import fingerprints
from ladder.workspace import sandbox
from tests.support.judged import judged, script, verdict
from tests.support.server import ModelServer
from tests.support.suites import good


@pytest.fixture
def other():
    with closing(ModelServer()) as other:
        other.script = good
        yield other


@pytest.fixture(params=["openai", "anthropic"])
def point(request, suite, monkeypatch):
    """Send the tier to a server by its SDK's variable. None leaves no variable and no key."""
    agent = request.param
    suite.configure(tiers={"main": {"agent": agent, "model": "scripted", "retries": 0}})

    def point(server, login="", query=""):
        for name, value in (("API_KEY", "dummy-key"), ("BASE_URL", server and server.url + query)):
            monkeypatch.setenv(f"{agent.upper()}_{name}", str(value).replace("//", f"//{login}"))
            if server is None:
                monkeypatch.delenv(f"{agent.upper()}_{name}")

    return point


def with_sandbox(monkeypatch, present):
    monkeypatch.setattr(sandbox, "missing", lambda: "" if present else "there is no sandbox")


def gate(suite):
    return suite.ladder("status", "--check", "--json")


def test_runs_against_two_servers_share_no_streak(suite, server, other, point):
    point(server)
    assert suite.run().status == "pass"
    point(other)
    assert gate(suite).json["levels"][0]["moved"] == ["server"]
    assert suite.run().status == "pass"
    point(None)
    assert gate(suite).status == "pass"
    point(server)
    assert suite.run().status == "clear"
    assert len(set(ladder.frame(suite.root)["settings"])) == 2


def test_a_machine_with_no_key_variable_or_sandbox_is_not_stale(suite, server, point, monkeypatch):
    point(server)
    suite.run()
    suite.run()
    shutil.rmtree(suite.root / ".ladder")
    point(None)
    with_sandbox(monkeypatch, False)
    assert gate(suite).code == 0
    suite.write("wording/instructions.md", "Other words.")
    assert gate(suite).json["levels"][0]["moved"] == ["wording"]


def test_a_run_is_not_resumed_against_another_server(suite, server, other, point):
    point(server)
    suite.run("--max-trials", 2)
    point(other)
    assert (suite.run("--resume").code, other.requests) == (4, [])


def test_runs_with_and_without_a_shell_share_no_streak(suite, monkeypatch):
    with_sandbox(monkeypatch, True)
    assert "run_command" not in suite.run().text
    assert suite.run().status == "clear"
    with_sandbox(monkeypatch, False)
    done = suite.run("--climb")
    assert (done.status, "is not offered run_command" in done.text) == ("pass", True)
    suite.tier(shell=False)
    assert "run_command" not in suite.run().text


@pytest.mark.parametrize("password", ["pw7", "a-long-password"])
def test_a_password_in_the_address_is_not_stored_printed_or_hashed(suite, other, point, password):
    point(other)
    plain = fingerprints(ladder.load(suite.root), LevelId("", 1))
    point(other, f"ana:{password}@")
    assert fingerprints(ladder.load(suite.root), LevelId("", 1)) == plain
    printed = suite.run().text
    assert "api_key_env" in printed
    other.close()
    point(other, query=f"/?key={password}")
    assert fingerprints(ladder.load(suite.root), LevelId("", 1)) == plain
    printed += suite.run().text
    assert "cannot reach" in printed
    stored = b"".join(path.read_bytes() for path in suite.root.rglob("*") if path.is_file())
    assert password not in printed and f"={password}".encode() not in stored


def test_a_judge_on_another_server_is_asked_afresh(suite, server, other, monkeypatch):
    judged(suite, server)
    suite.configure(tiers={"judge": {"agent": "openai", "model": "judging"}})
    script(other, lambda request: verdict("fail"))
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert suite.run().status == "pass"
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    assert (gate(suite).status, suite.run().status) == ("stale", "fail")


def test_a_clis_server_is_in_the_fingerprint(suite, server, other, monkeypatch):
    suite.configure(tiers={"main": {"agent": "claude-code"}})
    seen = set()
    for url in (server.url, server.url + "/", other.url):
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        seen.add(fingerprints(ladder.load(suite.root), LevelId("", 1))["main"])
    assert len(seen) == 2


def test_a_worker_that_names_another_server_is_refused(suite, server, other, point, tmp_path):
    point(server)
    loaded = ladder.load(suite.root)
    payload = pack(loaded, loaded.scenarios(), ["main"], False)
    point(other)
    with pytest.raises(ladder.LadderError, match="another server or shell"):
        payload.unpack(tmp_path)


def name_the_providers(monkeypatch):
    """With no key, so that nothing can be sent there."""
    for sdk, url in (("OPENAI", address.OPENAI), ("ANTHROPIC", address.ANTHROPIC)):
        monkeypatch.delenv(f"{sdk}_API_KEY", raising=False)
        monkeypatch.setenv(f"{sdk}_BASE_URL", f"{url}/")


def test_the_providers_address_counts_no_other_servers_runs(suite, server, point, monkeypatch):
    point(server)
    suite.run()
    assert suite.run().status == "clear"
    name_the_providers(monkeypatch)
    assert (gate(suite).status, gate(suite).json["levels"][0]["moved"]) == ("stale", ["server"])


def test_the_providers_address_counts_no_other_judges_runs(suite, server, monkeypatch):
    judged(suite, server)
    suite.configure(tiers={"judge": {"agent": "openai", "model": "judging"}})
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert suite.run().status == "pass"
    name_the_providers(monkeypatch)
    assert gate(suite).status == "stale"


@pytest.mark.parametrize("agent", ["openai", "anthropic", "claude-code", "codex"])
def test_the_providers_address_is_hashed_as_no_variable_is(suite, monkeypatch, agent):
    suite.configure(tiers={"main": {"agent": agent, "model": "scripted"}})
    name_the_providers(monkeypatch)
    loaded = ladder.load(suite.root)
    assert fingerprints(loaded, LevelId("", 1))["main"].server == ""
    assert loaded.tiers["main"].agent.server_named()
