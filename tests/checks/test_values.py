"""Checks on the reply and on attached evidence, as criteria."""

import pytest

import ladder
from ladder import Attachment, Ending, Step, Transcript

ACCOUNT = {
    "required_evidence": ["candidates", "draft"],
    "applies_when": {"schema": {"minItems": 2}, "of": "candidates"},
    "check": {"equals": None, "of": "draft.account_id"},
}


def verdict(suite, criterion, reply="Done.", evidence=(), ending="done"):
    suite.write("scenarios/criteria/rule.yaml", criterion)
    attached = tuple(Attachment(*each) for each in evidence)
    transcript = Transcript([Step("say", reply)], Ending(ending), attachments=attached)
    return ladder.apply_criterion(suite.root, "rule", transcript)


@pytest.mark.parametrize(
    ("evidence", "outcome"),
    [
        ([("candidates", [1, 2]), ("draft", {"account_id": None})], "pass"),
        ([("candidates", [1, 2]), ("draft", {"account_id": 7})], "fail"),
        ([("candidates", []), ("draft", {"account_id": 7})], "not_applicable"),
        ([("candidates", [1])], "unknown"),
        ([("candidates", [1, 2]), ("draft", {})], "unknown"),
        ([("candidates", [1, 2]), ("candidates", [1]), ("draft", {"account_id": None})], "unknown"),
    ],
)
def test_absent_or_inconsistent_evidence_is_unknown_and_empty_is_present(suite, evidence, outcome):
    assert verdict(suite, ACCOUNT, evidence=evidence).outcome == outcome


@pytest.mark.parametrize(
    ("check", "reply", "outcome"),
    [
        ("{equals: no}", "no\n", "pass"),
        ("{equals: 42}", " 42", "pass"),
        ("{equals: true}", "1", "fail"),
        ("{equals: {a: [1]}}", '```json\n{"a": [1.0]}\n```', "pass"),
        ("{matches: 'ADR \\d'}", "See ADR 3.", "pass"),
        ("{matches: 404}", "Gone.", "fail"),
        ("{schema: {required: [a]}}", '{"a": 1}', "pass"),
        ("{schema: {required: [a]}}", "Sure, here it is.", "fail"),
    ],
)
def test_the_reply_is_checked_as_text_or_as_data(suite, check, reply, outcome):
    assert verdict(suite, f"check: {check}", reply).outcome == outcome


def test_a_schema_never_fetches_a_reference(suite, server):
    found = verdict(suite, {"check": {"schema": {"$ref": server.url + "/schema"}}}, "{}")
    assert (found.cause, server.requests) == ("check_error", [])


def test_a_runaway_pattern_is_unknown(suite, monkeypatch):
    monkeypatch.setattr("ladder.core.limits.REGEX_SECONDS", 0.05)
    found = verdict(suite, {"check": {"not": {"matches": "(a|aa)+$"}}}, "a" * 60 + "!")
    assert (found.outcome, found.cause) == ("unknown", "check_error")


@pytest.mark.parametrize(
    ("body", "outcome"),
    [
        ("return 'Done' in evidence.get('reply')", "pass"),
        ("return False, 'too short'", "fail"),
        ("return 'not_applicable'", "not_applicable"),
        ("return None", "unknown"),
        ("return 'no'", "unknown"),
        ("raise SystemExit(0)", "unknown"),
        ("__import__('time').sleep(3)", "unknown"),
    ],
)
def test_a_function_gives_any_outcome_and_a_broken_one_is_unknown(
    suite, monkeypatch, body, outcome
):
    monkeypatch.setattr("ladder.core.limits.CHECK_SECONDS", 1)
    suite.write("rules.py", f"def check(evidence):\n    {body}\n")
    assert verdict(suite, {"check": {"python": "rules:check"}}).outcome == outcome


def test_a_function_is_not_asked_about_a_cut_transcript(suite):
    suite.write("rules.py", "def check(evidence):\n    return True\n")
    assert verdict(suite, {"check": {"python": "rules:check"}}, ending="cut").cause == "cut"
