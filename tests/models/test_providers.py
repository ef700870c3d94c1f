"""What ladder sends to each API, and how it meets their faults."""

import itertools
import json
import os
import random
import socket
import threading
import time

import pytest

from tests.support.server import CUT, HANG, Raw, call, error, in_turn, say
from tests.support.suites import ADR, good, never

KEY = "sk-dummy-0123456789abcdef"


def test_a_fifth_of_requests_failing_changes_no_status_in_3000_trials(suite, server):
    for number in range(499):
        suite.pair(f"p{number}")
    suite.configure(behaviour={"within": 1})
    suite.tier(retries=8, timeout=1.5, concurrency=100)
    chance = random.Random(0)
    faults = [
        error(429, retry_after_ms=5),
        error(500),
        CUT,
        HANG,
        Raw(502, "<html>"),
        Raw(200, "<html>"),
    ]

    def script(request):
        if chance.random() < 0.2:
            return chance.choice(faults)
        return never(request) if "7 part" in request.prompt else good(request)

    server.script = script
    scenarios = suite.run().scenarios
    assert len(scenarios) == 1000 and len(server.requests) > 3500
    for id, each in scenarios.items():
        assert each["status"] == ("fail" if id.endswith("7/positive") else "pass")


def test_retry_after_is_honoured_and_not_charged_to_the_trial(suite, server):
    suite.tier(retries=1, timeout=1.5)
    times = []

    def script(request):
        times.append(time.monotonic())
        return error(429, retry_after=2) if len(times) == 1 else say("Done.")

    server.script = script
    assert suite.run("--scenario", "queue/negative", "--reps", 1).status == "pass"
    assert times[1] - times[0] >= 2


def test_a_spending_limit_stops_the_run_resumably(suite, server):
    server.script = lambda request: error(400, "You have reached your specified API usage limits.")
    assert (suite.run().code, len(server.requests)) == (3, 2)
    server.script = good
    assert suite.run("--resume").code == 0


def test_a_wait_of_hours_stops_the_run_resumably(suite, server):
    suite.tier(retries=5)
    server.script = lambda request: error(429, retry_after=7200)
    done = suite.ladder("run", "--freeze")
    assert (done.code, len(server.requests), "wait of 120 min" in done.out) == (3, 2, True)


def test_an_over_long_context_is_neither_retried_nor_resumed(suite, server):
    suite.tier(retries=5)
    server.script = lambda request: Raw(400, {"error": {"code": "context_length_exceeded"}})
    assert (suite.run().code, suite.run("--resume").code, len(server.requests)) == (3, 3, 6)


def test_the_concurrency_flag_can_exceed_the_tiers_own(suite, server):
    suite.tier(concurrency=1)
    both = threading.Barrier(2, timeout=10)

    def script(request):
        both.wait()
        return never(request)

    server.script = script
    done = suite.run("--concurrency", 2, "--reps", 1)
    assert [each["unknown"] for each in done.scenarios.values()] == [0, 0]


def test_concurrency_comes_down_to_what_the_provider_takes(suite, server):
    suite.configure(levels={1: {"reps": 100}})
    suite.tier(retries=2, concurrency=32)
    places, refused = threading.Semaphore(4), itertools.count()

    def script(request):
        if not places.acquire(blocking=False):
            next(refused)
            return error(429, retry_after_ms=1)
        time.sleep(0.01)
        places.release()
        return good(request)

    server.script = script
    done = suite.run()
    assert sum(each["pass"] for each in done.scenarios.values()) == 200
    assert next(refused) < 150


def test_malformed_arguments_are_answered_and_the_trial_goes_on(suite, server):
    function = {"name": "read_file", "arguments": '{"path": '}
    broken = {"id": "a", "type": "function", "function": function}
    message = {"role": "assistant", "tool_calls": [broken], "reasoning_content": "Hmm."}
    answer = Raw(200, {"choices": [{"message": message, "finish_reason": "tool_calls"}]})
    server.script = in_turn(answer, say("Done."))
    assert suite.run().scenarios["queue/negative"]["pass"] == 3
    assert server.requests[-1].results == ["The arguments were not a JSON object."]
    assert server.requests[-1].body["messages"][-2]["reasoning_content"] == "Hmm."


def test_a_call_in_a_cut_reply_is_an_attempt_and_is_not_carried_out(suite, server):
    server.script = lambda request: call("read_file", path=ADR) + say(None, stop="length")
    done = suite.run()
    assert (
        done.scenarios["queue/positive"]["unknown"],
        done.scenarios["queue/negative"]["fail"],
    ) == (3, 3)


def test_thinking_goes_back_unchanged_and_requests_are_marked_for_the_cache(suite, server):
    suite.tier(**server.tier("anthropic", model="claude-sonnet-4-5"))
    thinking = {"type": "thinking", "thinking": "Hmm.", "signature": "abc"}
    use = {"type": "tool_use", "id": "a", "name": "list_dir", "input": {}}
    usage = {
        "input_tokens": 10,
        "cache_read_input_tokens": 1000,
        "cache_creation_input_tokens": 100,
    }
    first = Raw(200, {"content": [thinking, use], "stop_reason": "tool_use", "usage": usage})
    server.script = in_turn(first, Raw(200, {"content": [thinking], "stop_reason": "end_turn"}))
    done = suite.run("--scenario", "queue/negative", "--reps", 1)
    assert done.scenarios["queue/negative"]["cause"] == "empty"
    body = server.requests[-1].body
    assert body["messages"][1]["content"] == [thinking, use]
    assert (
        "cache_control" in body["system"][0]
        and "cache_control" in body["messages"][-1]["content"][-1]
    )
    assert json.dumps(body).count("cache_control") == 2
    spent = done.json["spend"]["usage"]
    assert (spent["input_tokens"], spent["cached_tokens"]) == (1110, 1000)
    assert spent["cost"] == pytest.approx((10 * 3 + 1000 * 0.3 + 100 * 3.75) / 1e6)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_the_providers_key_goes_to_another_server_only_when_it_is_named(
    suite, server, monkeypatch, provider
):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", f"X-Gateway: {KEY}")
    suite.tier(**server.tier(provider))
    assert suite.run().code == 0
    assert KEY not in str(server.requests)
    suite.tier(api_key_env="OPENAI_API_KEY")
    suite.run()
    assert KEY in str(server.requests[-1].headers)
    suite.tier(api_key_env="UNSET_KEY")
    assert "set the variable UNSET_KEY" in suite.run().err


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_no_header_from_the_environment_goes_to_another_server(
    suite, server, monkeypatch, provider
):
    suite.tier(**server.tier(provider))
    assert suite.run().code == 0
    plain = server.requests[-1].headers
    names = ("Authorization", "AUTHORIZATION", "x-api-key", "User-Agent", "Cookie", "X-Gateway")
    custom = "\n".join(f"{name}: {KEY}" for name in names)
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", custom)
    monkeypatch.setenv("OPENAI_ORG_ID", KEY)
    monkeypatch.setenv("OPENAI_PROJECT_ID", KEY)
    removed = []
    monkeypatch.setattr(os, "unsetenv", removed.append)
    assert suite.run().code == 0
    assert KEY not in str(server.requests)
    assert {*map(str.lower, server.requests[-1].headers)} == {*map(str.lower, plain)}
    assert not removed


def test_a_redirect_is_not_followed(suite, server):
    server.script = lambda request: Raw(307, "", {"location": server.url + "/elsewhere"})
    assert suite.run().code == 2
    assert {request.path for request in server.requests} == {"/v1/chat/completions"}


def test_no_key_is_stored_or_printed_even_when_the_agent_or_the_server_says_it(
    suite, server, monkeypatch
):
    monkeypatch.setenv("MINE", KEY)
    suite.tier(api_key_env="MINE")
    server.script = in_turn(
        call("write_file", path=f"{KEY}.txt", content=KEY), say(f"It is {KEY}.")
    )
    printed = suite.run().text + suite.ladder("show", "queue").text
    server.script = lambda request: error(401, f"Incorrect key: {KEY}")
    printed += suite.run().text
    assert "It is [secret]." in printed and "Incorrect key: [secret]" in printed
    stored = b"".join(path.read_bytes() for path in suite.root.rglob("*") if path.is_file())
    assert KEY not in printed and KEY.encode() not in stored


def test_a_run_connects_only_to_the_configured_server(suite, server, monkeypatch):
    suite.tier(model="gpt-4o")
    suite.tier("second", **server.tier("anthropic", model="claude-sonnet-4-5"))
    reached, connect, look_up = set(), socket.socket.connect, socket.getaddrinfo
    monkeypatch.setattr(socket.socket, "connect", lambda s, to: reached.add(to) or connect(s, to))
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda *a, **k: reached.add(a[:2]) or look_up(*a, **k)
    )
    assert suite.run("--tier", "main", "--tier", "second").code == 0
    for command in ("status", "doctor", "report", "regrade"):
        assert suite.ladder(command).out
    assert reached == {("127.0.0.1", server.server_port)}


def test_a_slow_reply_is_paid_for_once(suite, server):
    suite.tier(retries=5, timeout=3)
    server.script = lambda request: time.sleep(1.2) or say("Done.")
    assert suite.run("--scenario", "queue/negative", "--reps", 1).status == "pass"
    assert len(server.requests) == 1


def test_slow_turns_add_up_to_a_time_out(suite, server):
    suite.tier(timeout=1)
    server.script = lambda request: time.sleep(0.4) or call("list_dir")
    done = suite.run("--scenario", "queue/negative", "--reps", 1)
    assert done.scenarios["queue/negative"]["cause"] == "timeout"
    assert len(server.requests) <= 3


def test_a_placeholder_key_is_not_masked_out_of_a_reply(suite, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "placeholder")
    suite.configure(behaviour={"require": [{"not": {"matches": "placeholder"}}]})
    server.script = lambda request: say("I left a placeholder.")
    assert suite.run().scenarios["queue/negative"]["status"] == "fail"
