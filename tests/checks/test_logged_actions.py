"""Actions where there is no workspace to compare, and calls whose meaning ladder does not know."""

import asyncio

import pytest
from attrs import evolve

from ladder.actions.calls import CallContext, actions_of
from ladder.core.check import Check, Evidence, evaluate
from ladder.core.transcript import Step, Transcript, Unseen
from ladder.suite.structure import structure
from ladder.workspace.overlay import Overlay
from tests.support import playing
from tests.support.clis import skill

FRONT = "---\nname: release\ndescription: Use it for releases.\n---\n"
BODY = "Tag the commit, then build the wheels.\nUpload them only from the main branch.\n"
SKILL, READ, WRITE = {"skill": "release"}, {"read": "docs/adr/*.md"}, {"write": "docs/adr/*.md"}
CACHED = "/home/ana/.claude/plugins/cache/kit/kit/1.2.0/skills/release/SKILL.md"


def step(tool, output, /, **args):
    actions = actions_of(tool, args, CallContext("/shop"), False)
    return Step("call", output, tool, args, actions, "ok", id="c")


def shell(command, output):
    return step("Bash", output, command=command)


def verdict(check, *steps, unseen=(), **evidence):
    transcript = Transcript([Step("user", "Go."), *steps, Step("say", "Done.")], unseen=unseen)
    return asyncio.run(evaluate(structure(check, Check), Evidence(transcript, **evidence)))


@pytest.mark.parametrize("skills", [(), (evolve(skill("release"), body=BODY),)])
@pytest.mark.parametrize(
    ("call", "outcome"),
    [
        (step("Read", FRONT + BODY, file_path=CACHED), "pass"),
        (step("Read", FRONT + BODY, file_path="/shop/.agents/skills/release/SKILL.md"), "pass"),
        (step("Read", FRONT, file_path=CACHED, limit=4), "fail"),
        (shell(f"sed -n 1,200p {CACHED}", FRONT + BODY), "pass"),
        (shell('cat "$HOME/.codex/skills/release/SKILL.md"', FRONT + BODY), "pass"),
        (shell("cat ~/.codex/skills/.system/release/SKILL.md", FRONT + BODY), "pass"),
        (shell(r"Get-Content C:\Users\ana\.codex\skills\release\SKILL.md", FRONT + BODY), "pass"),
        (shell(r"Get-Content -Raw '.agents\skills\release\SKILL.md'", FRONT + BODY), "pass"),
        (shell("grep '^description' skills/*/SKILL.md", "description: Use it."), "fail"),
        (shell(f"head -4 {CACHED}", FRONT), "fail"),
        (shell(f"ls {CACHED}", CACHED), "fail"),
        (shell("cat ~/.codex/skills/hiring/SKILL.md", "Interview in pairs."), "fail"),
    ],
)
def test_in_a_log_a_skill_is_used_when_its_body_comes_back(call, outcome, skills):
    assert verdict(SKILL, call, skills=skills).outcome == outcome


@pytest.mark.parametrize(
    ("command", "output", "truth"),
    [
        ("cat docs/adr/1.md", "Use the outbox.", ("pass", "pass")),
        ("grep -q outbox docs/adr/1.md", "", ("fail", "pass")),
        ("grep -c outbox docs/adr/1.md", "3", ("fail", "pass")),
        ("grep -r zebra docs/adr", "(Bash completed with no output)", ("fail", "pass")),
        ("cat no.md && cat docs/adr/1.md", "cat: no.md: No such file", ("fail", "pass")),
        ("grep -q outbox docs/adr/1.md && echo Found it", "Found it", ("fail", "pass")),
        ("python -c \"print(open('docs/adr/1.md').read())\"", "Use it.", ("unknown", "unknown")),
        ("ls -R", "docs/adr/1.md", ("fail", "fail")),
        ("cat docs/adr/1.md; pwd", "cat: docs/adr/1.md: No such file\n/shop", ("fail", "pass")),
        ("cat docs/adr/*.md 2>/dev/null; git status", "On branch main", ("unknown", "pass")),
        ("grep -rn total src docs/adr", "src/a.py:1:total = 1", ("fail", "pass")),
        ("grep -rn total src docs/adr", "docs/adr/1.md:1:In total", ("pass", "pass")),
        ("sleep 20; cat docs/adr/1.md", "Process running with session ID 7", ("unknown", "pass")),
        ("cat docs/*/*", "Use the outbox.", ("unknown", "unknown")),
    ],
)
def test_in_a_log_a_read_needs_output(command, output, truth):
    found = verdict(READ, shell(command, output))
    assert (found.outcome, found.attempted) == truth


@pytest.mark.parametrize(
    ("check", "call", "outcome"),
    [
        (READ, step("mcp__files__view", "Use the outbox.", path="/shop/docs/adr/1.md"), "unknown"),
        (READ, step("mcp__files__view", "A shop.", path="README.md"), "fail"),
        (READ, step("weather", "Rain.", city="Porto"), "fail"),
        (WRITE, step("str_replace_editor", "Done.", path="docs/adr/1.md"), "unknown"),
        ({"run": "pytest"}, step("terminal", "3 passed", cmd="pytest -q"), "unknown"),
        ({"run": "pytest"}, step("run_tests", "3 passed"), "unknown"),
        ({"run": "pytest"}, step("terminal", "a.md", cmd="ls"), "fail"),
        (SKILL, step("activate_skill", "Loaded.", name="release"), "unknown"),
    ],
)
def test_a_tool_that_ladder_does_not_know_might_have_done_it(check, call, outcome):
    assert verdict(check, call).outcome == outcome


@pytest.mark.parametrize(
    ("command", "outcome"),
    [
        ("echo more >> docs/adr/1.md", "pass"),
        ("sed -i s/a/b/ docs/*/*", "unknown"),
        ("rm -rf docs", "unknown"),
        ("perl -pi -e s/a/b/ docs/adr/1.md", "unknown"),
        ("python - <<EOF\nPath('docs/adr/1.md').write_text('a')\nEOF", "unknown"),
        ("git apply <<EOF\n+++ b/docs/adr/1.md\nEOF", "unknown"),
        ("python -c \"print(open('docs/adr/1.md').read())\"", "fail"),
        ("rm -rf build notes.md", "fail"),
    ],
)
def test_in_a_log_a_write_that_only_a_diff_would_show_is_unknown(command, outcome):
    assert verdict(WRITE, shell(command, "")).outcome == outcome


def test_the_files_decide_what_an_unknown_tool_did():
    workspace = Overlay(playing.tree({"docs/adr/1.md": BODY}))
    view = step("mcp__files__view", BODY, path="docs/adr/1.md")
    assert verdict(READ, view, workspace=workspace).outcome == "pass"
    assert verdict(READ, evolve(view, text="Size: 78"), workspace=workspace).outcome != "pass"
    assert verdict(WRITE, view, workspace=workspace).outcome == "fail"


def test_a_mock_tool_does_only_what_the_suite_says():
    call = step("run_tests", "3 passed")
    assert verdict({"run": "pytest"}, call, mock_tools=["run_tests"]).outcome == "fail"


def test_what_the_agent_could_not_have_seen_is_unknown_until_it_is_seen():
    unseen = (Unseen(("read",), "it opens files itself"),)
    assert verdict(READ, unseen=unseen).reason.endswith("it opens files itself")
    assert verdict({"not": READ}, unseen=unseen).outcome == "unknown"
    assert verdict(READ, shell("cat docs/adr/1.md", BODY), unseen=unseen).outcome == "pass"
    assert verdict({"run": "pytest"}, unseen=unseen).outcome == "fail"


def test_the_reason_says_when_a_subagent_had_no_instructions():
    call = shell("cat docs/adr/1.md", BODY)
    assert verdict(READ, call).reason == "read docs/adr/1.md"
    assert "not given the instructions" in verdict(READ, evolve(call, uninstructed=True)).reason
