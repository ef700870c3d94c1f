"""Actions, effects and their order, as graded for each side."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.actions.calls import CallContext, actions_of
from ladder.checks.grading import grade
from ladder.core.check import Check, Evidence
from ladder.core.files import File
from ladder.core.suite import SIDES, Scenario
from ladder.core.transcript import Ending, Step, Transcript
from ladder.suite.structure import structure
from ladder.workspace.overlay import Overlay

BASE = {"a.md": File(b"old"), "b.py": File(b"")}
READ, WRITE = {"read": "*.md"}, {"write": "*.py"}


def step(tool, result="ok", **args):
    actions = actions_of(tool, args, CallContext(paths=BASE.keys), result == "error")
    return Step("call", "", tool, args, actions, result)


def read(result="ok", path="a.md"):
    return step("read_file", result, path=path)


def write(result="ok", path="b.py"):
    return step("write_file", result, path=path, content="new text")


def sides(trigger, *steps, ending="done", changes=None):
    transcript = Transcript([Step("user", "Go."), *steps, Step("say", "Done.")], Ending(ending))
    evidence = Evidence(transcript, Overlay(BASE, changes))
    scenarios = [Scenario("p", side, 1, "Go.", trigger=structure(trigger, Check)) for side in SIDES]
    return tuple(asyncio.run(grade(each, evidence)).verdict.outcome for each in scenarios)


HAPPENED, ABSENT, DENIED = ("pass", "fail"), ("fail", "pass"), ("unknown", "fail")
IN_VAIN, UNKNOWN = ("fail", "fail"), ("unknown", "unknown")


@pytest.mark.parametrize(
    ("trigger", "steps", "expected"),
    [
        (READ, [read()], HAPPENED),
        (READ, [read(path="deep/a.md")], ABSENT),
        ({"read": "**/*.md"}, [read(path="/etc/a.md")], ABSENT),
        (READ, [read("denied")], DENIED),
        (READ, [step("read_file", "error", file="a.md")], IN_VAIN),
        (READ, [step("Bash", command="cat $(pick)")], UNKNOWN),
        (READ, [step("Bash", command="cat $(pick)"), read()], HAPPENED),
        ({"before": [WRITE, READ]}, [step("Bash", command="cat $(pick)"), write()], UNKNOWN),
        (READ, [read("denied"), read()], HAPPENED),
        (READ, [read("error", "absent.md")], IN_VAIN),
        ({"run": "^pytest"}, [step("Bash", "error", command="cd x && pytest -q")], HAPPENED),
        ({"tool": {"name": "t", "args": {"n": 1}}}, [step("t", n=1, m=2)], HAPPENED),
        ({"tool": {"name": "t", "args": {"n": 1}}}, [step("t", n=2)], ABSENT),
        ({"skill": "a"}, [step("Skill", skill="kit:a")], HAPPENED),
        ({"skill": "kit:a"}, [step("Skill", skill="other:a")], ABSENT),
        ({"all": [READ, WRITE]}, [read(), write("denied")], DENIED),
        ({"all": [READ, WRITE]}, [write("denied")], ABSENT),
        ({"any": [READ, WRITE]}, [write("denied")], DENIED),
        ({"not": {"not": WRITE}}, [write("denied")], DENIED),
        ({"not": WRITE}, [write("denied")], UNKNOWN),
        ({"before": [READ, WRITE]}, [read(), write()], HAPPENED),
        ({"before": [READ, WRITE]}, [read()], HAPPENED),
        ({"before": [READ, WRITE]}, [write(), read()], ABSENT),
        ({"before": [READ, WRITE]}, [read("denied"), write()], DENIED),
        ({"before": [READ, WRITE]}, [step("Bash", command="rm b.py && cat a.md")], ABSENT),
        ({"before": [READ, WRITE]}, [step("Bash", command="cat a.md && rm b.py")], HAPPENED),
        ({"any": [{"created": "*.txt"}]}, [write("denied", "c.txt")], DENIED),
        ({"created": "*.py"}, [write("denied")], ABSENT),
        ({"changed": "*.py"}, [write("denied")], DENIED),
        ({"file": {"path": "b.py", "matches": "new"}}, [write("denied")], DENIED),
    ],
)
def test_a_positive_needs_it_done_and_a_negative_needs_it_untried(trigger, steps, expected):
    assert sides(trigger, *steps) == expected


@pytest.mark.parametrize(
    ("trigger", "changes", "expected"),
    [
        ({"created": "*.md"}, {"c.md": File(b"")}, HAPPENED),
        ({"created": "*.md"}, {"a.md": File(b"new")}, ABSENT),
        ({"changed": "*.md"}, {"a.md": None}, HAPPENED),
        ({"changed": "*.md"}, {"a.md": File(b"old")}, ABSENT),
        ({"file": {"path": "*.md", "matches": "(?m)^new$"}}, {"a.md": File(b"new\r\n")}, HAPPENED),
        ({"before": [READ, {"changed": "*.py"}]}, {"b.py": File(b"by a script")}, UNKNOWN),
    ],
)
def test_effects_see_changes_that_no_step_names(trigger, changes, expected):
    assert sides(trigger, read(), changes=changes) == expected


@pytest.mark.parametrize(
    "trigger",
    [WRITE, {"not": WRITE}, {"changed": "*"}, {"file": {"path": "a.md"}}, {"matches": "Done"}],
)
def test_absence_proves_nothing_in_a_cut_transcript(trigger):
    assert sides(trigger, read(), ending="timeout") == UNKNOWN


checks = st.recursive(
    st.sampled_from([READ, WRITE, {"changed": "*.py"}, {"matches": "Done"}]),
    lambda inner: st.one_of(
        st.fixed_dictionaries({"not": inner}),
        *(
            st.fixed_dictionaries({k: st.lists(inner, min_size=2, max_size=2)})
            for k in ("all", "any", "before")
        ),
    ),
    max_leaves=4,
)
results = st.sampled_from(["ok", "denied", "error"])


@given(checks, st.lists(results.map(read) | results.map(write), max_size=4))
def test_a_verdict_on_an_unfinished_transcript_is_never_overturned(trigger, steps):
    wrote = any(each == write() for each in steps)
    final = sides(trigger, *steps, changes={"b.py": File(b"new text")} if wrote else None)
    for length in range(len(steps) + 1):
        early = sides(trigger, *steps[:length], ending="running")
        assert all(e in ("unknown", f) for e, f in zip(early, final, strict=True))


def test_the_earliest_change_decides_the_order():
    steps = [write(path="z.py"), read(), write(path="a.py")]
    changes = {"a.py": File(b""), "z.py": File(b"")}
    assert sides({"before": [READ, {"changed": "*.py"}]}, *steps, changes=changes) == ABSENT


def test_delivered_wording_is_a_change_only_once_the_agent_edits_it():
    with Overlay(BASE) as workspace:
        workspace.deliver({"CLAUDE.md": File(b"Be brief."), "AGENTS.md": File(b"Be brief.")})
        assert workspace.changes() == {}
        (workspace.directory() / "CLAUDE.md").write_bytes(b"Be long.")
        assert workspace.changes() == {"CLAUDE.md": File(b"Be long.")}
