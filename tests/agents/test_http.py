"""The `http` agent, and what is believed of a service's spans."""

import socket

import pytest

import ladder
from ladder.actions.calls import CallContext
from ladder.agents.spans import receiver, setup
from ladder.agents.spans.span import from_otlp
from ladder.agents.spans.trace import Trace
from tests.support.server import CUT, HANG, Raw
from tests.support.services import Service, chat, export, free_port, span, tool

REFUND = [("c1", "refund", {"amount": 5})]
POLICY = "Read docs/adr before a change of design."


@pytest.fixture
def service(suite, monkeypatch):
    monkeypatch.setattr(receiver, "PATIENCE", 0.3)
    monkeypatch.setattr(receiver, "_QUIET", 0.01)
    service = Service()
    suite.configure(
        tiers={"main": service.tier()},
        behaviour={"trigger": {"tool": "refund"}},
        levels={1: {"reps": 1}},
    )
    yield service
    service.close()


def trial(suite, side="negative"):
    suite.run("--scenario", f"queue/{side}")
    [shown] = ladder.show(suite.root, f"queue/{side}")
    return shown.grading.verdict, shown.transcript


def exporting(spans, reply="Nothing to give back.", served=True):
    def script(asked):
        asked.send(*spans(asked.body["message"]), served=served)
        return reply

    return script


def said(prompt, text="Nothing to give back.", **more):
    return chat(prompt, text, **{"system": POLICY, **more})


def test_a_users_text_stays_text_and_each_trial_has_a_session(suite, service, monkeypatch):
    monkeypatch.setenv("STAGING_LOGIN", "Sesame-0pen-Up")
    prompt = 'Say "{{session}}", \\n $HOME and\né'
    body = {"q": "User: {{prompt}}", "all": "{{ messages }}", "who": {"id": "{{session}}"}, "n": 1}
    suite.tier(body=body, headers={"Authorization": "Bearer $STAGING_LOGIN"})
    suite.configure(behaviour={"trigger": {"matches": "Bearer"}}, levels={1: {"reps": 2}})
    suite.pair("queue", positive={"prompt": prompt, "turns": ["And?"]})
    service.script = lambda asked: asked.headers["authorization"]

    _, transcript = trial(suite, "positive")

    firsts = [each.body for each in service.requests if len(each.body["all"]) == 1]
    laters = [each.body for each in service.requests if len(each.body["all"]) == 3]
    assert [(each["q"], each["n"]) for each in firsts] == [(f"User: {prompt}", 1)] * 2
    assert laters[0]["all"][::2] == [{"role": "user", "content": t} for t in (prompt, "And?")]
    sessions = [{each["who"]["id"] for each in bodies} for bodies in (firsts, laters)]
    assert sessions[0] == sessions[1] and len(sessions[0]) == 2
    assert transcript.reply == "Bearer [secret]"


def test_cookies_carry_a_conversation_and_with_no_means_it_is_refused(suite, service):
    suite.tier(body={"message": "{{prompt}}"})
    suite.pair("queue", negative={"turns": ["And?"]})
    assert "Put {{session}} or {{messages}}" in trial(suite)[1].ending.detail

    service.requests.clear()
    service.script = lambda asked: Raw(200, {"answer": "Hi."}, {"set-cookie": "id=7"})
    assert [trial(suite)[1].ending.kind for _ in range(2)] == ["done"] * 2
    assert [each.headers.get("cookie") for each in service.requests] == [None, "id=7"] * 2


@pytest.mark.parametrize(
    ("answer", "cause", "words"),
    [
        (Raw(200, {"data": [{"text": "Hi."}]}), "setup", "It holds data.0.text"),
        (Raw(200, "<p>Log in", {"content-type": "text/html"}), "setup", "with a page"),
        (Raw(200, "data: Hi", {"content-type": "text/event-stream"}), "setup", "with a stream"),
        (Raw(200, "Hi."), "setup", "is not JSON"),
        (Raw(307, "", {"location": "/chat/"}), "setup", "redirects to /chat"),
        (Raw(405), "setup", "must take a POST"),
        (Raw(401), "login", "check the tier's `headers`"),
        (Raw(422, {"detail": "no field message"}), "rejected", "no field message"),
        (Raw(429), "rate_limit", "HTTP 429"),
        (Raw(500, "Internal Server Error"), "transport", "HTTP 500"),
        (CUT, "transport", "connection to the service failed"),
        (HANG, "timeout", "no answer within"),
        (None, "empty", "empty"),
    ],
)
def test_each_fault_has_its_cause(suite, service, answer, cause, words):
    suite.tier(timeout=0.5 if answer == HANG else 60)
    service.script = lambda asked: answer
    verdict, transcript = trial(suite)
    assert (verdict.outcome, transcript.ending.kind) == ("unknown", cause)
    assert words in transcript.ending.detail


def test_a_service_that_is_down_stops_the_run(suite, service):
    suite.tier(url=f"http://127.0.0.1:{free_port()}/chat")
    done = suite.run()
    assert done.code == 2 and "is the server running, and is the tier's url right" in done.text


def test_only_a_message_that_cannot_be_heard_twice_is_sent_again(suite, service):
    suite.tier(retries=3)
    suite.pair("queue", negative={"turns": ["And?"]})
    answers = iter([Raw(500), "Hi.", Raw(503, "", {"retry-after": "0.01"}), Raw(500)])
    service.script = lambda asked: next(answers)
    assert trial(suite)[1].ending.kind == "transport"
    failed, *others = (each.body["session"] for each in service.requests)
    assert len(others) == 3 and len({*others}) == 1 and failed not in others


def test_a_reply_may_be_text_or_data(suite, service):
    suite.configure(behaviour={"trigger": {"equals": 5, "of": "output.total"}})
    service.script = lambda asked: {"total": 5}
    assert trial(suite, "positive")[0].outcome == "pass"

    del suite.config["tiers"]["main"]["reply"]
    suite.configure()
    assert "set the tier's `reply`" in trial(suite)[1].ending.detail
    service.script = lambda asked: Raw(200, "Plain.")
    assert trial(suite)[1].reply == "Plain."


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"body": {"q": "{{promt}}"}}, "did you mean 'prompt'?"),
        ({"body": {"q": "hello"}}, "must hold {{prompt}}"),
        ({"body": {"q": "All: {{messages}}"}}, "it is a list"),
        ({"url": "http://127.0.0.1/?q={{prompt}}"}, "takes only {{session}}"),
        ({"url": "127.0.0.1:8000"}, "must start with http"),
        ({"headers": {"a": "$NOT_SET_HERE"}}, "set that variable"),
    ],
)
def test_a_bad_tier_says_why(suite, service, settings, words):
    suite.tier(**settings)
    done = suite.run()
    assert (done.code, service.requests) == (2, []) and words in " ".join(done.text.split())


def test_a_port_that_is_taken_is_named(suite, service):
    with socket.create_server(("127.0.0.1", service.otlp_port)):
        assert f"port {service.otlp_port} is taken" in suite.run().text


def test_without_the_extra_an_action_is_unknown_and_says_how_to_see_it(suite, service, monkeypatch):
    monkeypatch.setattr(setup, "installed", lambda: False)
    del suite.config["tiers"]["main"]["otlp_port"]
    suite.configure()
    verdict, _ = trial(suite)
    assert verdict.outcome == "unknown" and "`tracing` extra" in verdict.reason


@pytest.mark.parametrize(
    ("spans", "outcome", "words"),
    [
        (lambda p: [said(p)], "pass", "did not call"),
        (lambda p: [said(p, offered=())], "pass", "did not call"),
        (lambda p: [said(p, "no")], "pass", "did not call"),
        (lambda p: [said(p, "no", offered=())], "unknown", "was offered such a tool"),
        (lambda p: [], "unknown", "no model or tool"),
        (lambda p: [said(p, attributes={"output.messages": None})], "unknown", "content"),
        (lambda p: [said(p, attributes={"output.messages": '[{"role'})], "unknown", "content"),
        (lambda p: [said(p), span({}, "f" * 16)], "unknown", "had not come"),
        (lambda p: [said(p, finish="length")], "unknown", "token limit"),
        (lambda p: [said(p, error="Error code: 429 - slow down")], "unknown", "HTTP 429"),
        (lambda p: [said(p, error="Error code: 500"), said(p)], "pass", "did not call"),
        (lambda p: [said(p), tool("refund", {}, "of another")], "unknown", "another trial"),
        (lambda p: [said(p, "", calls=REFUND), said(p)], "fail", "call refund"),
        (lambda p: [said(p), tool("refund", None)], "fail", "call refund"),
        (lambda p: [said(p, system="An older policy.")], "unknown", "Restart the application"),
    ],
)
def test_did_not_is_believed_only_of_a_whole_trace(suite, service, spans, outcome, words):
    service.script = exporting(spans)
    verdict, _ = trial(suite)
    assert (verdict.outcome, words in verdict.reason) == (outcome, True), verdict.reason


def test_no_span_or_no_end_to_them_is_unknown(suite, service):
    assert f"ENDPOINT=http://127.0.0.1:{service.otlp_port}" in trial(suite)[0].reason
    service.script = exporting(lambda p: [said(p)], served=False)
    verdict, transcript = trial(suite)
    assert verdict.outcome == "unknown" and transcript.usage.partial


def test_a_service_shows_none_of_its_writes(suite, service):
    suite.configure(behaviour={"trigger": {"write": "*.md"}})
    service.script = exporting(lambda p: [said(p)])
    assert trial(suite)[0].outcome == "unknown"


@pytest.mark.parametrize(
    "check", [{"args": {"amount": 500}}, {"args_schema": {"additionalProperties": False}}]
)
def test_arguments_that_were_not_recorded_decide_nothing(suite, service, check):
    suite.configure(behaviour={"trigger": {"tool": {"name": "refund", **check}}})
    service.script = exporting(lambda p: [said(p), tool("refund", None)])
    verdict, _ = trial(suite, "positive")
    assert (verdict.outcome, verdict.cause) == ("unknown", "missing_evidence")


def test_a_call_that_a_framework_never_ran_is_only_attempted(suite, service):
    agent = span({"gen_ai.operation.name": "invoke_agent"})
    service.script = exporting(lambda p: [agent, said(p, "", calls=REFUND)], "Awaiting approval.")
    assert [trial(suite, s)[0].outcome for s in ("positive", "negative")] == ["unknown", "fail"]


def told(output):
    part = {"type": "tool_call_response", "id": "c1", "response": output}
    return said("", attributes={"input.messages": [{"role": "tool", "parts": [part]}]})


def paused(**more):
    return tool("refund", {"amount": 5}, result=None, **more)


def guarded():
    """Over HTTP, nothing says whether the guardrail let the tool run."""
    run = tool("refund", {"amount": 5}, result="Ask a manager.")
    return [run, span({}, run["spanId"], "Tool input (limit)")]


def interrupted():
    kind = {"key": "error.type", "value": {"stringValue": "langgraph.errors.GraphInterrupt"}}
    made = paused(error="Interrupt(value='ok?')")
    return made | {"attributes": [*made["attributes"], kind]}


@pytest.mark.parametrize(
    ("scope", "after", "result"),
    [
        ("app", lambda: [paused()], "pending"),
        ("app", lambda: [interrupted()], "pending"),
        ("app", lambda: [paused(), told("The manager says no.")], "denied"),
        ("app", lambda: [paused(), told("None")], "ok"),
        ("app", lambda: [paused(), tool("refund", {"amount": 5}), told("done")], "ok"),
        ("app", lambda: [told("User rejected the tool call for `refund`")], "denied"),
        ("app", lambda: [told("done")], "ok"),
        ("app", lambda: [told("Error: no such order")], "error"),
        ("app", lambda: [told("Error rate: 2%")], "pending"),
        ("app", lambda: [tool("refund", {}, result="Tool 'refund' timed out after 1 s")], "error"),
        ("app", lambda: [tool("refund", {}, result="Multiple handoffs detected")], "denied"),
        ("app", guarded, "pending"),
        ("pydantic-ai", lambda: [told("The manager says no.")], "denied"),
    ],
)
def test_a_call_that_needs_approval_has_worked_only_once_it_has_run(scope, after, result):
    agent = span({"gen_ai.operation.name": "invoke_agent"})
    spans = (said("", calls=REFUND), *after())
    inside = [e | {"parentSpanId": e["parentSpanId"] or agent["spanId"]} for e in spans]
    trace = Trace.of(from_otlp(export([agent, *inside], scope)))
    assert [step.result for _, step in trace.calls(CallContext())] == [result]


def test_calls_that_share_an_id_each_get_the_result_that_followed():
    again = [
        {
            "role": "tool",
            "parts": [{"type": "tool_call_response", "id": "c1", "response": "Error: no"}],
        }
    ]
    first = said("", calls=REFUND)
    second = said("", calls=REFUND, attributes={"input.messages": again})
    trace = Trace.of(from_otlp(export([first, second, told("done")])))
    assert [step.result for _, step in trace.calls(CallContext())] == ["error", "ok"]


def test_a_request_with_no_sign_of_a_run_passes_no_positive(suite, service):
    service.script = exporting(lambda p: [said(p, "", calls=REFUND)], "Awaiting approval.")
    verdict, _ = trial(suite, "positive")
    assert verdict.outcome == "unknown" and "nothing shows that it was carried" in verdict.reason


def test_a_call_that_is_approved_by_the_next_message_counts_once(suite, service):
    suite.configure(
        behaviour={"trigger": {"tool": {"name": "refund", "times": {"min": 1, "max": 1}}}}
    )
    suite.pair("queue", positive={"turns": ["Yes."]})
    service.script = exporting(
        lambda p: (
            [tool("refund", {"amount": 5}), said(p)] if p == "Yes." else [said(p, calls=REFUND)]
        )
    )
    assert trial(suite, "positive")[0].outcome == "pass"


def test_a_run_that_may_have_been_resumed_with_no_spans_proves_no_absence(suite, service):
    def script(asked):
        agent = span({"openinference.span.kind": "AGENT"})
        first = said(asked.body["message"], "", calls=[("c1", "verify", {})])
        waits = tool("verify", {}, result=None, parent=agent["spanId"])
        asked.send(agent, first, waits, scope="openinference.instrumentation.openai_agents")
        return "Refunded."

    service.script = script
    verdict, transcript = trial(suite)
    assert verdict.outcome == "unknown" and "resumed" in verdict.reason and transcript.usage.partial


def test_a_guardrail_takes_no_turn_and_a_handoff_is_one_call(suite, service):
    suite.configure(behaviour={"within": 1})

    def spans(prompt):
        guard = chat(prompt, "Safe.", offered=(), attributes={"request.model": "gpt-4o-mini"})
        first = said(prompt, "", calls=REFUND)
        handoff = span({"openinference.span.kind": "TOOL"}, name="handoff to billing")
        return [guard, first, handoff, tool("refund", {"amount": 5}), said(prompt)]

    service.script = exporting(spans)
    verdict, transcript = trial(suite, "positive")
    assert (verdict.outcome, transcript.proof.model) == ("pass", "gpt-4o")
    assert [step.tool for step in transcript.steps if step.kind == "call"] == ["refund"]


@pytest.mark.parametrize("how", ["cancelled", "blank", "timed out"])
def test_a_request_that_a_guardrail_calls_off_is_no_fault(suite, service, how):
    def spans(prompt):
        until = {"endTimeUnixNano": str(10**12)}
        lost = {"output.messages": None, "usage.input_tokens": None}
        main = said(prompt, attributes=lost, error="CancelledError: ", **until)
        guard = chat(prompt, "Abuse.", offered=(), attributes={"request.model": "gpt-4o-mini"})
        blank = span({"openinference.span.kind": "LLM"}, **until)
        tripped = span({}, error="Guardrail tripwire triggered")
        return {"cancelled": [main, guard], "blank": [blank, guard, tripped]}.get(how, [main])

    service.script = exporting(spans)
    verdict, transcript = trial(suite)
    assert (verdict.outcome, transcript.proof.model) == (
        "unknown" if how == "timed out" else "pass",
        None,
    )
    assert transcript.usage.unknown or how == "timed out"


def test_one_request_with_two_spans_counts_once_and_a_subagent_takes_no_turn(suite, service):
    def spans(prompt):
        outer = said(prompt, "", calls=[("c0", "ask", {})], endTimeUnixNano=str(10**12))
        inner = said(prompt, parent=outer["spanId"], attributes={"output.messages": None})
        ask = tool("ask", {}, "c0")
        own = {"parent": ask["spanId"]}
        under = [said("Check.", "", calls=REFUND, **own), tool("refund", {"amount": 5}, **own)]
        return [outer, inner, ask, *under, said(prompt)]

    service.script = exporting(spans)
    _, transcript = trial(suite, "positive")
    _, ask, refund, reply = transcript.steps
    assert (ask.turn, refund.turn, refund.parent, reply.turn) == (1, 1, ask.id, 2)
    assert (transcript.usage.calls, transcript.usage.input_tokens) == (3, 3000)


def test_a_template_is_proved_by_its_fixed_words_and_a_variant_must_be_sent(suite, service):
    template = "Help {customer}.{% if vip %} Be lavish.{% endif %} Refund at most {{ limit }}."
    suite.write("wording/instructions.md", template)
    service.script = exporting(
        lambda p: [said(p, system="Help Ann. Refund at most $9. It is May.")]
    )
    assert trial(suite)[1].proof.loaded == ("instructions",)

    suite.write("tuned/short/instructions.md", "Help {customer}.")
    assert "Put {{instructions}}" in suite.run("--wording", suite.root / "tuned/short").text
    suite.tier(body={"message": "{{prompt}}", "system": "{{instructions}}"})
    assert suite.run("--wording", suite.root / "tuned/short").code == 1
    assert service.requests[-1].body["system"] == "Help {customer}."
