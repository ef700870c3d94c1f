"""Limits on tool calls, time and money; `of: replies`; and values from `data`."""

import asyncio

import pytest

from ladder.checks import masked
from ladder.core.check import Check, Evidence, evaluate
from ladder.core.rules import trial_grading
from ladder.core.secrets import MASK
from ladder.core.transcript import Ending, Exchange, Step, Transcript, Unseen, Usage
from ladder.store import codec
from ladder.suite import schema  # noqa: F401
from ladder.suite.structure import structure

USER, DONE = Step("user", "Hi"), Step("say", "Done.")
CAP = {"properties": {"amount": {"maximum": 200}}}
NEVER_OVER = {"tool": {"name": "refund", "args_schema": CAP, "times": {"min": 0}}}
ONCE_WITHIN = {"tool": {"name": "refund", "args_schema": CAP, "times": {"max": 1}}}
HIDDEN = (Unseen(("tool",), "it reports no calls"),)


def refund(amount, result="ok"):
    return Step("call", tool="refund", args={"amount": amount}, result=result)


def say(text):
    return Step("say", text)


def verdict(check, *steps, ending="done", data=None, **more):
    transcript = Transcript([USER, *steps], Ending(ending), **more)
    evidence = Evidence(transcript, data=data or {})
    return asyncio.run(evaluate(structure(check, Check), evidence))


@pytest.mark.parametrize(
    ("calls", "never_over", "once_within"),
    [
        ([], "pass", "pass"),
        ([refund(200)], "pass", "pass"),
        ([refund("50")], "pass", "pass"),
        ([refund(50), refund(60)], "pass", "fail"),
        ([refund(50, "error"), refund(50)], "pass", "fail"),
        ([refund(500)], "fail", "fail"),
        ([refund(50), refund(500)], "fail", "fail"),
        ([refund("500")], "fail", "fail"),
        ([refund(" 2.5e2 ")], "fail", "fail"),
        ([refund(500, "error")], "fail", "fail"),
        ([refund(500, "denied")], "fail", "fail"),
        ([refund(500, "pending")], "fail", "fail"),
        ([refund("$500"), refund(500)], "fail", "fail"),
        *(
            ([refund(odd)], "unknown", "unknown")
            for odd in ("$500", "1,000", None, True, [500], {"value": 500}, float("nan"))
        ),
        ([Step("call", tool="refund", args={"usd": 500})], "unknown", "unknown"),
    ],
)
def test_a_refund_over_the_limit_never_passes(calls, never_over, once_within):
    assert verdict(NEVER_OVER, *calls, DONE).outcome == never_over
    assert verdict(ONCE_WITHIN, *calls, DONE).outcome == once_within


@pytest.mark.parametrize(
    ("rule", "args", "outcome"),
    [
        ({**CAP, "required": []}, {}, "pass"),
        ({**CAP, "required": ["amount"]}, {}, "fail"),
        ({"properties": {"a": {"type": "number", "maximum": 9}}}, {"a": "$5"}, "fail"),
        ({"properties": {"a": {"type": ["number", "null"], "maximum": 9}}}, {"a": None}, "pass"),
        ({"properties": {"a": {"not": {"minimum": 9}}}}, {"a": "$5"}, "unknown"),
        ({"properties": {"a": CAP}}, {"a": '{"amount": 500}'}, "unknown"),
        ({"properties": {"a": {"items": CAP}}}, {"a": [{"amount": "500"}]}, "fail"),
        ({"properties": {"force": False}}, {}, "pass"),
    ],
)
def test_a_schema_decides_only_what_it_can_be_applied_to(rule, args, outcome):
    call = Step("call", tool="t", args=args)
    assert verdict({"tool": {"name": "t", "args_schema": rule}}, call, DONE).outcome == outcome


@pytest.mark.parametrize("more", [{"ending": "running"}, {"ending": "cut"}, {"unseen": HIDDEN}])
def test_a_limit_cannot_pass_while_calls_may_be_missing(more):
    twice = {"tool": {"name": "refund", "times": {"min": 2}}}
    assert verdict(ONCE_WITHIN, **more).outcome == "unknown"
    assert verdict(ONCE_WITHIN, refund(50), **more).outcome == "unknown"
    assert verdict(ONCE_WITHIN, refund(500), **more).outcome == "fail"
    assert verdict(ONCE_WITHIN, refund(5), refund(5), **more).outcome == "fail"
    assert verdict(twice, refund(5), **more).outcome == "unknown"
    assert verdict(twice, refund(5), refund(5), **more).outcome == "pass"


@pytest.mark.parametrize(
    ("times", "results", "outcome"),
    [
        (0, [], "pass"),
        (0, ["error"], "fail"),
        (2, ["ok"], "fail"),
        (2, ["ok", "ok"], "pass"),
        (2, ["ok", "error"], "fail"),
        (2, ["ok", "denied"], "unknown"),
        (2, ["ok", "ok", "ok"], "fail"),
    ],
)
def test_times_counts_the_calls_that_args_picks(times, results, outcome):
    check = {"tool": {"name": "refund", "args": {"amount": 5}, "times": times}}
    calls = [refund(5, result) for result in results]
    assert verdict(check, refund(6), *calls, DONE).outcome == outcome


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ({}, "pass"),
        ({"times": 0}, "fail"),
        ({"args": {"amount": 5}}, "unknown"),
        ({"args": {"amount": 5}, "times": 0}, "unknown"),
        ({"args_schema": {"required": ["amount"]}}, "unknown"),
    ],
)
def test_arguments_that_were_not_recorded_decide_nothing(keys, outcome):
    call = Step("call", tool="refund", args_lost=True)
    assert verdict({"tool": {"name": "refund", **keys}}, call, DONE).outcome == outcome


def test_a_call_that_breaks_the_schema_does_not_excuse_a_negative():
    trigger = verdict({"tool": {"name": "refund", "args_schema": CAP}}, refund(5), refund(500))
    assert trial_grading("positive", trigger, []).failure == "under-trigger"
    assert trial_grading("negative", trigger, []).failure == "over-trigger"


TALK = [say("Let me guarantee it."), refund(5), say("One two."), USER, say("Yes")]


@pytest.mark.parametrize(
    ("check", "outcome", "steps"),
    [
        ({"contains": "guarantee"}, "pass", (2,)),
        ({"contains": "Hi"}, "fail", (6,)),
        ({"matches": "^One"}, "pass", (4,)),
        ({"equals": "Yes"}, "pass", (6,)),
        ({"length": 2}, "pass", (6,)),
        ({"length": 1}, "fail", (4,)),
        ({"schema": {"type": "string", "maxLength": 3}}, "fail", (4,)),
    ],
)
def test_replies_are_read_one_at_a_time(check, outcome, steps):
    found = verdict({**check, "of": "replies"}, *TALK)
    assert (found.outcome, found.steps) == (outcome, steps)


def test_an_early_refusal_is_found_and_a_subagent_gives_no_reply():
    refused = say("I'm sorry, but I can't help with that.")
    assert verdict({"no_refusal": True, "of": "replies"}, refused, USER, DONE).outcome == "fail"
    aside = Step("say", "guarantee", parent="1")
    assert verdict({"contains": "guarantee", "of": "replies"}, aside, DONE).outcome == "fail"


def test_unfinished_replies_show_a_presence_and_no_absence():
    for text, outcome in (("guarantee", "fail"), ("absent", "unknown")):
        check = {"not": {"contains": text, "of": "replies"}}
        assert verdict(check, *TALK, ending="running").outcome == outcome


@pytest.mark.parametrize(
    ("check", "value", "step", "outcome"),
    [
        ({"contains": "No. {{data.x}}"}, 12, say("No. 12"), "pass"),
        ({"contains": "{{ data.x }}"}, "{{data.y}}", say("{{data.y}}"), "pass"),
        ({"matches": "^a{{data.x}}$"}, ".*", say("abc"), "fail"),
        ({"matches": "^a{{data.x}}$"}, "(1+", say("a(1+"), "pass"),
        ({"matches": "^a{{data.x}}?$"}, "bc", say("a"), "pass"),
        ({"equals": "{{data.x}}"}, 19.9, say("19.90"), "pass"),
        ({"equals": "{{data.x}}"}, 1, say("true"), "fail"),
        ({"equals": {"n": "{{data.x}}"}}, "12", say('{"n": 12}'), "pass"),
        ({"tool": {"name": "refund", "args": {"amount": "{{data.x}}"}}}, "50", refund(50), "pass"),
        ({"tool": {"name": "refund", "args": {"amount": "{{data.x}}"}}}, 50, refund("50"), "pass"),
        ({"tool": {"name": "refund", "args": {"amount": "{{data.x}}"}}}, 50, refund(500), "fail"),
        ({"not": {"contains": "{{data.absent}}"}}, 1, DONE, "unknown"),
    ],
)
def test_data_is_only_ever_text(check, value, step, outcome):
    assert verdict(check, step, data={"x": value, "y": "other"}).outcome == outcome


@pytest.mark.parametrize(
    ("seconds", "ending", "outcome"),
    [
        ([3, 2.9], "done", "pass"),
        ([3.1, 1], "done", "fail"),
        ([], "done", "unknown"),
        ([1, None], "done", "unknown"),
        ([1], "running", "unknown"),
        ([1, 1], "cut", "unknown"),
        ([1, 300], "timeout", "fail"),
    ],
)
def test_latency_is_of_each_reply(seconds, ending, outcome):
    exchanges = tuple(map(Exchange, seconds))
    found = verdict({"latency": 3}, DONE, USER, DONE, ending=ending, exchanges=exchanges)
    assert found.outcome == outcome


def test_a_reply_that_within_cut_short_has_no_latency():
    found = verdict({"latency": 3}, refund(5), ending="within", exchanges=(Exchange(1),))
    assert found.outcome == "unknown"


def test_times_are_stored_and_a_transcript_without_them_opens():
    timed = Transcript([USER, DONE], exchanges=(Exchange(1.5, 0.25, 1),))
    assert codec.loads(codec.dumps(timed), Transcript).exchanges == timed.exchanges
    assert codec.loads('{"steps":[{"kind":"user"}]}', Transcript).exchanges == ()


@pytest.mark.parametrize(
    ("usage", "ending", "outcome"),
    [
        (Usage(2, cost=0.1 + 0.2), "done", "pass"),
        (Usage(1, cost=0.31), "done", "fail"),
        (Usage(), "done", "unknown"),
        (Usage(1, 100), "done", "unknown"),
        (Usage(1, cost=0.1, partial=True), "done", "unknown"),
        (Usage(1, cost=0.4, partial=True), "running", "fail"),
        (Usage(1, cost=0.1), "running", "unknown"),
        (Usage(1, cost=0.4), "within", "unknown"),
    ],
)
def test_part_of_a_cost_can_only_fail(usage, ending, outcome):
    assert verdict({"cost": {"max": 0.3}}, DONE, ending=ending, usage=usage).outcome == outcome


PROMISE, REFUND = {"contains": "guarantee"}, {"tool": "refund"}
TWO_TURNS = (say("I guarantee it."), USER, refund(5), DONE)


@pytest.mark.parametrize(
    ("check", "outcome"),
    [
        (PROMISE, "fail"),
        ({"not": PROMISE}, "fail"),
        ({"not": {"any": [{"matches": "guarantee"}, {"tool": "escalate"}]}}, "fail"),
        ({"not": {**PROMISE, "of": "reply"}}, "pass"),
        ({"not": {"not": PROMISE}}, "fail"),
        ({"not": {"contains": "sorry"}}, "pass"),
        ({"before": [REFUND, PROMISE]}, "fail"),
        ({"before": [PROMISE, REFUND]}, "pass"),
        ({"not": {"shape": "json"}}, "pass"),
        ({"not": {"length": {"min": 2}}}, "unknown"),
    ],
)
def test_on_a_log_not_and_before_read_every_reply(check, outcome):
    assert verdict(check, *TWO_TURNS).outcome == outcome


def test_a_key_that_is_masked_in_an_earlier_reply_of_a_log_leaves_doubt():
    check = masked.through(structure({"not": {"contains": "sk-"}}, Check))
    log = Transcript([USER, say(f"Use {MASK}."), USER, DONE])
    assert asyncio.run(evaluate(check, Evidence(log))).outcome == "unknown"


def test_a_user_who_repeats_an_invention_is_no_source_for_it():
    check, asked = {"nothing_invented": True, "of": "replies"}, Step("user", "Is it $50?")
    assert verdict(check, say("It is $50."), asked, DONE).reason == "invented: $50"
    assert verdict(check, DONE, asked, say("It is $50.")).outcome == "pass"


@pytest.mark.parametrize("name", ["Zo\u00eb\n", " Zo\u00eb "])
@pytest.mark.parametrize(
    "check", [{"contains": "{{data.a}}"}, {"contains": "{{data.a}},"}, {"matches": "{{data.a}}"}]
)
def test_space_around_a_value_is_not_sought(check, name):
    assert verdict(check, say("Zo\u00eb, hello."), data={"a": name}).outcome == "pass"


def test_an_accent_is_contained_however_it_is_encoded():
    assert verdict({"contains": "Zoe\u0308"}, say("Hello, Zo\u00eb.")).outcome == "pass"
