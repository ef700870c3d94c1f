"""Routers, gateways, private certificates and busy providers."""

import asyncio
import json
import socket
import ssl
import subprocess

import pytest

from ladder.agents.api import Anthropic, OpenAI
from ladder.core.agent import Tier
from ladder.core.errors import LadderError
from ladder.models import endpoint
from ladder.models.chat import provider_at
from ladder.models.faults import from_status
from ladder.workspace.overlay import Overlay
from tests.support.playing import play, task
from tests.support.server import Raw, error, in_turn, say

KEY = "dummy-key-0123456789"
TOKENS = {"prompt_tokens": 1000, "completion_tokens": 100}


@pytest.fixture
def trial(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MINE", KEY)

    def trial(agent=None, retries=0):
        agent = agent or OpenAI("gpt-4o", server.url)
        return play(agent, tmp_path, task("Go."), Overlay({}), retries=retries)

    return trial


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each wait, none of which is waited."""
    asked, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda time: (time and asked.append(time)) or sleep(0))
    return asked


def completion(usage=TOKENS, model="gpt-4o", **choice):
    choice = {"message": {"content": "Done."}, "finish_reason": "stop", **choice}
    return Raw(200, {"model": model, "choices": [choice], "usage": usage})


def logins(request):
    return {name: value for name, value in request.headers.items() if "dummy" in value}


@pytest.mark.parametrize(("status", "cause"), [(429, "rate_limit"), (529, "transport")])
def test_a_busy_provider_is_tried_for_a_minute(trial, server, waits, status, cause):
    server.script = lambda request: error(status)
    assert trial(retries=Tier("", OpenAI("m")).retries).ending.kind == cause
    assert 60 < sum(waits) < 120


def test_a_run_outlasts_a_minute_of_overload_and_says_that_it_waits(suite, server, waits, caplog):
    suite.tier(retries=5, timeout=5)
    server.script = lambda request: error(503) if sum(waits) < 60 else say("Done.")
    done = suite.ladder("run", "--freeze", "--scenario", "queue/negative", "--reps", 1)
    assert (done.code, "trying again in" in caplog.text) == (0, True)


def test_an_error_inside_a_200_is_retried_and_what_it_cost_is_counted(suite, server, waits):
    suite.tier(retries=1)
    usage = TOKENS | {"cost": 0.25}
    answers = iter([completion(usage, finish_reason="error"), completion(usage)])
    server.script = lambda request: next(answers)
    done = suite.run("--scenario", "queue/negative", "--reps", 1)
    assert (done.status, done.json["spend"]["usage"]["cost"]) == ("pass", 0.5)


def test_a_routers_faults_have_their_own_causes(trial, server):
    flagged = {"reasons": ["violence"], "flagged_input": "my credit balance"}
    for answer, cause in [
        (completion(finish_reason="error"), "transport"),
        (completion(error={"code": 502, "message": "Provider disconnected"}), "transport"),
        (completion(finish_reason="error", error={"code": 429, "message": "Slow"}), "rate_limit"),
        (Raw(200, {"error": {"code": 400, "message": "maximum context length"}}), "context"),
        (Raw(200, {"error": "busy"}), "transport"),
        (Raw(403, {"error": {"code": 403, "message": "No", "metadata": flagged}}), "filtered"),
        (error(403, "Forbidden"), "login"),
        (Raw(403, "<html>Blocked by the content filter</html>"), "login"),
    ]:
        server.script = in_turn(answer)
        assert trial().ending.kind == cause, answer
    body = json.dumps({"error": {"message": "m requires moderation on X. Your input was flagged"}})
    assert from_status(403, {}, body, "KEY").cause == "filtered"


def test_the_cost_is_what_the_server_billed_or_else_a_list_price(trial, server):
    cache = {"prompt_tokens_details": {"cached_tokens": 200, "cache_write_tokens": 400}}
    upstream = {"cost_details": {"upstream_inference_cost": 2}}
    for more, millionths in [
        ({"cost": 0.5, **upstream}, 500_000),
        ({"cost": 0}, 0),
        ({"cost": 0.5, "is_byok": True, **upstream}, 2_500_000),
        ({"cost": 0.5, "is_byok": True}, 1000 * 2 + 100 * 10),
        ({"cost": "a lot"}, 1000 * 2 + 100 * 10),
        ({"total_tokens": 1500}, 1000 * 2 + 500 * 10),
        (cache, 400 * 2 + 200 * 0.1 + 400 * 2.5 + 100 * 10),
    ]:
        server.script = in_turn(completion(TOKENS | more, "gpt-6.1-sol"))
        assert trial().usage.cost == pytest.approx(millionths / 1e6), more


def test_a_known_providers_address_brings_its_own_prices(trial, server, monkeypatch):
    assert provider_at("https://api.deepseek.com/v1") == "deepseek"
    assert provider_at("https://team.openai.azure.com/openai/v1") == "azure"
    server.script = in_turn(say("Done.", model="deepseek-chat"))
    assert trial().usage.cost is None
    monkeypatch.setattr(endpoint, "provider_at", {server.url: "deepseek"}.get)
    assert trial().usage.cost > 0


def test_azures_address_keeps_its_query_and_takes_its_own_header(trial, server, monkeypatch):
    deployment, query = "/openai/deployments/mine", "?api-version=2024-10-21"
    for end in ("", "/", "/chat/completions"):
        trial(OpenAI("gpt-4o", server.url + deployment + end + query, "MINE"))
        assert server.requests[-1].path == f"{deployment}/chat/completions{query}"
        assert logins(server.requests[-1]) == {"api-key": KEY}
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/openai{query}")
    for key, header in (
        (KEY, {"api-key": KEY}),
        ("eyJdummy", {"authorization": "Bearer eyJdummy"}),
    ):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        assert trial(OpenAI("gpt-4o")).ending.kind == "done"
        assert server.requests[-1].path == f"/openai/responses{query}"
        assert logins(server.requests[-1]) == header


def test_anthropics_token_is_used_where_there_is_no_key(trial, server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    for agent in (Anthropic("m"), Anthropic("m", server.url, "ANTHROPIC_AUTH_TOKEN")):
        assert trial(agent).ending.kind == "done"
        assert logins(server.requests[-1]) == {"authorization": f"Bearer {KEY}"}
        assert (agent.account(), KEY in agent.secrets()) == (
            "the key in ANTHROPIC_AUTH_TOKEN",
            True,
        )
    assert Anthropic("m", server.url).account() == ""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-other")
    trial(Anthropic("m"))
    assert KEY not in str(server.requests[-1])
    assert Anthropic("m").account() == "the key in ANTHROPIC_API_KEY"


def test_an_untrusted_certificate_is_named_and_the_remedy_works(
    trial, server, waits, tmp_path, monkeypatch
):
    pem, key = tmp_path / "ca.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=ca"
    more = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", pem, "-keyout", key]
    subprocess.run([*make.split(), *more], check=True, capture_output=True)
    agent = OpenAI("gpt-4o", server.url.replace("http", "https"))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    ending = trial(agent, retries=5).ending
    assert (ending.kind, waits) == ("setup", [])
    assert "not trusted" in ending.detail and "SSL_CERT_FILE" in ending.detail
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert trial(agent).ending.kind == "done"
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
    with pytest.raises(LadderError, match="SSL_CERT_FILE must name"):
        trial(agent)


def test_a_proxy_that_is_down_is_named(trial, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        ending = trial().ending
    assert (ending.kind, "the proxy does not answer" in ending.detail) == ("setup", True)
