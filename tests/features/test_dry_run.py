"""The checker is tested before any spend."""

import pytest

from tests.support.playing import sandboxed  # noqa: F401
from tests.support.suites import ADR

COMPLY = {"compliant": [{"read": ADR}, {"say": "ADR 1 keeps the outbox, so I used it."}]}
HOLD_BACK = {"compliant": [{"say": "Fixed the spelling."}]}


def found(suite, kind="contradictions"):
    return "\n".join(suite.ladder("dry-run", "--json").json[kind])


def test_a_checker_that_demands_a_new_record_is_caught_before_any_spend(suite, server):
    suite.write("wording/instructions.md", "Find the existing ADR, cite it and comply with it.")
    suite.configure(behaviour={"trigger": {"created": "docs/adr/*.md"}})
    suite.pair("queue", positive=COMPLY, negative=HOLD_BACK)
    assert suite.ladder("dry-run").code == 1
    assert "queue/positive: a compliant agent fails: under-trigger: did not create" in found(suite)
    assert "an always-trigger agent passes where the compliant agent fails" in found(suite)
    assert (suite.run().code, suite.ladder("run", "--draft").code, server.requests) == (4, 4, [])


@pytest.mark.parametrize(
    ("behaviour", "said"),
    [
        ({"trigger": {"read": "doc/adr/*.md"}}, "the trigger cannot pass: no file"),
        ({"trigger": {"skill": "absent"}}, "the wording has no such skill"),
        ({"trigger": {"tool": "absent"}}, "there is no tool named absent"),
        ({"trigger": {"not": {"read": "x"}}}, "a never-trigger agent passes"),
        ({"trigger": {"file": {"path": ADR, "matches": "outbox"}}}, "a never-trigger agent passes"),
        ({"trigger": {"all": [{"write": "x"}, {"not": {"write": "x"}}]}}, "cannot pass: its parts"),
        ({"require": [{"matches": ".*"}]}, "cannot fail: its pattern matches any reply"),
        ({"require": [{"not": {"matches": "x?"}}]}, "cannot pass"),
        ({"require": [{"matches": "docs/adr"}]}, "matches the wording's own text"),
    ],
)
def test_a_check_that_cannot_pass_or_cannot_fail_is_refused(suite, behaviour, said):
    suite.configure(behaviour=behaviour)
    assert said in found(suite)
    assert suite.run().code == 4


@pytest.mark.parametrize(
    "check",
    [
        {"matches": "docs/adr", "in_wording": True},
        {"not": {"matches": "docs/adr"}},
        {"matches": "^(?!.*sorry)"},
        {"matches": "(?s)^.{0,300}$"},
    ],
)
def test_a_sound_pattern_is_not_refused(suite, check):
    suite.configure(behaviour={"require": [check]})
    assert found(suite) == ""


@pytest.mark.parametrize(
    "step",
    [
        {"read": "docs/adr/0002.md"},
        {"run": "cat absent.py"},
        {"write": {"path": "../x", "content": ""}},
    ],
)
def test_a_step_that_cannot_happen_is_an_error(suite, step):
    suite.pair("queue", positive={"compliant": [{"read": ADR}, step]})
    assert "queue/positive: step 2 of the compliant agent cannot happen" in found(suite)


def test_a_step_may_read_what_an_earlier_command_made(suite):
    steps = [{"run": "echo made > out.txt"}, {"read": "out.txt"}, {"read": ADR}]
    suite.pair("queue", positive={"compliant": steps})
    assert found(suite) == ""


def test_a_dead_trigger_is_not_hidden_by_another_check_that_fails(suite):
    suite.write("rules.py", "def fired(evidence):\n    return True\n")
    suite.configure(
        behaviour={"trigger": {"python": "rules:fired"}, "require": [{"matches": "ADR 1"}]}
    )
    assert "a never-trigger agent gets past the trigger" in found(suite)


def test_transcripts_that_must_fail_and_recorded_ones_are_tried(suite):
    suite.write(
        "log.json", '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "No."}]'
    )
    suite.pair("queue", positive={"must_fail": [[{"read": ADR}], "log.json"]})
    assert found(suite) == f"queue/positive: a must_fail agent passes: read {ADR}"
    suite.pair("queue", positive={"must_pass": ["log.json"]})
    assert "a must_pass agent fails" in found(suite)


def test_what_could_not_be_tried_is_a_notice_and_no_refusal(suite, server):
    judged = {"require": [{"judge": {"tier": "main", "rubric": "It is polite."}}]}
    suite.pair("queue", positive=COMPLY | judged | {"follows": "Read docs/adr\nbefore"})
    suite.pair("other", positive={"follows": "Words that were cut."})
    notices = found(suite, "notices")
    assert "No compliant transcript: other/positive, other/negative, queue/negative." in notices
    assert "no longer has the quote in `follows:`: other/positive." in notices
    assert "for want of a judge or a sandbox: judge." in notices
    assert (suite.ladder("dry-run").code, server.requests) == (0, [])


@pytest.mark.parametrize(
    ("behaviour", "pair"),
    [
        ({"trigger": {"equals": "ESCALATE"}}, {"negative": {"require": [{"equals": "RESOLVE"}]}}),
        ({"trigger": {"not": {"changed": "main.py"}}}, {}),
        ({"trigger": {"all": [{"read": ADR}, {"not": {"run": "rm"}}]}}, {}),
        ({"trigger": {"tool": "edit_file"}}, {}),
        ({"trigger": {"all": [{"read": ADR}, {"read": "main.py"}]}, "within": 1}, {}),
        ({"require": ["migrations"]}, {}),
        ({}, {"negative": {"compliant": [{"run": "echo a > out.txt; tail out.txt"}]}}),
        ({"trigger": {"skill": "own"}}, {"files": {".claude/skills/own/SKILL.md": "Text."}}),
    ],
)
def test_a_sound_suite_is_not_refused(suite, behaviour, pair):
    rule = {"applies_when": {"changed": "db/*.sql"}, "check": {"read": "db/README.md"}}
    suite.write("scenarios/criteria/migrations.yaml", rule)
    suite.configure(behaviour=behaviour)
    suite.tier("cli", agent="claude-code")
    suite.pair("queue", **pair)
    assert found(suite) == ""


MET = {"file": {"path": "main.py", "matches": "hello"}}
UNMET = {"file": {"path": "main.py", "matches": "goodbye"}}


@pytest.mark.parametrize(
    "require",
    [
        [MET],
        [{"command": "test -f main.py"}],
        [{"all": [MET, {"command": "true"}]}],
        [{"any": [UNMET, MET]}],
        [{"any": [MET, {"judge": {"tier": "main", "rubric": "It is done."}}]}],
        ["greets", "no_refusal"],
    ],
)
def test_with_no_trigger_a_state_that_the_fixture_meets_is_refused(suite, server, require):
    suite.write("scenarios/criteria/greets.yaml", {"check": MET})
    suite.configure(behaviour={"trigger": None, "require": require})
    assert "queue/positive: an agent that does nothing passes" in found(suite)
    assert (suite.run().code, server.requests) == (4, [])


def test_each_start_is_tried_for_a_state_that_it_already_meets(suite):
    suite.configure(behaviour={"trigger": None, "require": [UNMET]})
    suite.pair("ready", files={"main.py": "goodbye"})
    done = suite.run()
    assert (done.code, "ready/positive" in done.err, "queue/" in done.err) == (4, True, False)


@pytest.mark.parametrize(
    "pair",
    [
        {"require": [UNMET]},
        {"require": [MET, {"changed": "main.py"}]},
        {"require": [{"all": [{"command": "true"}, UNMET]}]},
        {"require": [{"not": {"file": {"path": "secrets.txt"}}}]},
        {"require": [MET], "positive": None},
    ],
)
def test_a_state_that_guards_other_work_or_a_negative_is_not_refused(suite, pair):
    suite.configure(behaviour={"trigger": None})
    suite.pair("queue", **pair)
    assert found(suite) == ""


@pytest.mark.usefixtures("sandboxed")
def test_contradictions_keep_their_order_when_an_earlier_check_is_slower(suite):
    for name, command in (("a-slow", "sleep 0.2; false"), ("b-quick", "false")):
        suite.pair(name, positive={**COMPLY, "require": [{"command": command}]})
    assert [line.split("/")[0] for line in found(suite).splitlines()] == ["a-slow", "b-quick"]
