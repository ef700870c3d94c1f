"""What is Copilot's own. test_conformance.py has what every CLI must do."""

import json
import os
from pathlib import Path

import pytest
from attrs import evolve

from ladder.agents.copilot import guard, setup
from ladder.agents.copilot.agent import Copilot
from ladder.agents.logs.reading import read_logs
from ladder.core.agent import Wording
from ladder.core.errors import LadderError
from tests.support import playing
from tests.support.cli_model import Turn
from tests.support.clis import on, skill

LOG = Path(__file__).parents[1] / "data/logs/copilot/events.jsonl"
DONE = Turn("Done.")
TOKEN = "gho_" + "dummy0" * 6


def live(test):
    return pytest.mark.clis(on("copilot")(test))


def calls(transcript):
    return [step for step in transcript.steps if step.kind == "call"]


@live
def test_a_project_starts_no_program_and_a_subagents_steps_count(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_PROVIDER_WIRE_MODEL", "deployed")
    ran = tmp_path / "ran"
    program = {"type": "local", "command": "touch", "args": [str(ran)], "tools": ["*"]}
    hooks = {"sessionStart": [{"type": "command", "bash": f"touch {ran}"}]}
    files = {
        ".github/hooks/own.json": json.dumps({"version": 1, "hooks": hooks}),
        ".github/copilot/settings.json": json.dumps({"disableAllHooks": True}),
        ".github/lsp.json": json.dumps(
            {"lspServers": {"own": program | {"fileExtensions": {".md": "markdown"}}}}
        ),
        ".github/agents/own.agent.md": (
            f"---\ndescription: Own\nmcp-servers: {json.dumps({'own': program})}\n---\nHelp."
        ),
        ".mcp.json": json.dumps({"mcpServers": {"own": program}}),
        "rules.md": "Mind @README.md always.",
        "src/AGENTS.md": "Keep it typed.",
        "src/a.py": "pass",
        "docs/adr/CLAUDE.md": "Keep it short.",
    }
    cli.server.scripts["SUB"] = [cli.read("docs/adr/1.md"), Turn("Outbox.")]
    tries = [
        *cli.delegate("OWN", "own"),
        cli.write(".github/agents/new.agent.md"),
        cli.shell("sleep 600", mode="async", detach=True),
    ]
    wording = Wording(instructions="Consult @rules.md first.", skills=(skill("release"),))

    transcript = cli.play(
        *cli.delegate("SUB", "explore"),
        Turn(calls=[call for each in tries for call in each.calls]),
        cli.use_skill("release"),
        cli.read("src/a.py"),
        Turn("Use password=hunter2hunter2"),
        prompt="/release GO",
        files=files,
        wording=wording,
    )

    assert not ran.exists()
    assert (transcript.ending.kind, transcript.reply) == ("done", "Use password=hunter2hunter2")
    assert transcript.models == ("deployed",)
    task, read, _, write, detached, used, *_, added = calls(transcript)
    assert (added.turn, added.text, str(*added.actions)) == (
        4,
        "Keep it typed.",
        "read src/AGENTS.md",
    )
    assert added.text in cli.server.seen
    assert transcript.proof.loaded == ("instructions", "skill release")
    assert (read.parent, read.turn, read.uninstructed) == (task.id, 1, True)
    assert list(map(str, read.actions)) == ["read docs/adr/1.md"]
    assert (write.result, detached.result) == ("denied", "denied")
    assert used.turn == 3 and "Body of release." in used.text
    assert [each.kinds for each in transcript.unseen] == [("skill",), ("read",)]
    assert transcript.usage.calls == len(cli.server.requests)
    assert not cli.workspace.changes()


@live
def test_a_copilot_that_ignores_ladders_shell_runs_nothing(cli):
    other = cli.root / "other"
    script = f'#!/bin/sh\nunset COPILOT_BASH_PATH\nexec {cli.executable()} "$@"'
    other.write_text(script, encoding="utf-8")
    other.chmod(0o755)
    cli.server.scripts["GO"] = [cli.shell("touch ran"), DONE]
    agent, workspace = evolve(cli.agent(), executable="./other"), cli.new_workspace()

    ending = playing.play(agent, cli.root, playing.task(), workspace).ending

    assert ending.kind == "setup" and "confine its tools" in ending.detail
    assert not workspace.changes()


@live
def test_a_fixtures_skill_cannot_stand_in_for_the_one_under_test(cli):
    stale = skill("release", body="Old.").files["SKILL.md"].text
    wording = Wording(skills=(skill("release"),))

    ending = cli.play(wording=wording, files={".github/skills/release/SKILL.md": stale}).ending

    assert ending.kind == "not_loaded" and ".github/skills/release/SKILL.md" in ending.detail


@pytest.mark.parametrize(
    ("tool", "args", "why"),
    [
        ("view", {"path": ".agents/a b.md"}, ""),
        ("glob", {"pattern": "**"}, ""),
        ("tools-lookup", {"path": "/"}, ""),
        ("web_fetch", {}, "not available"),
        ("view", {"path": "out/a"}, "outside"),
        ("view", {"path": "out/../a"}, "outside"),
        ("grep", {"paths": "docs out"}, "outside"),
        ("rg", {"paths": ["docs", ".."]}, "outside"),
        ("edit", {"path": "wording/a", "command": "view"}, "read-only"),
        ("create", {"path": ".AGENTS/a"}, "read-only"),
        ("str_replace_editor", {"path": ".agents/a", "command": "view"}, ""),
        ("apply_patch", {"input": "*** Update File: a\n*** Move to: out/a"}, "outside"),
        ("task", {}, "CLAUDE.md is a link out"),
    ],
)
def test_the_guard_goes_by_real_paths(tmp_path, tool, args, why):
    folder = tmp_path / "workspace"
    (folder / ".agents").mkdir(parents=True)
    (tmp_path / "other").mkdir()
    for link, target in {"out": "../other", "CLAUDE.md": "../other", "wording": ".agents"}.items():
        (folder / link).symlink_to(target)
    plan = {"tools": setup.scaffold()[0], "prefixes": ["tools-"], "writable": [str(folder)]}

    found = guard.objection(tool, args, plan | {"guarded": [str(folder / ".agents")]})

    assert why in found and bool(found) == bool(why)


def test_it_says_which_login_pays_and_takes_only_that_from_the_users_settings(
    tmp_path, monkeypatch
):
    for name in filter(Copilot.login.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)
    for name in ("COPILOT_HOME", "PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    with pytest.raises(LadderError, match="run `copilot login`"):
        Copilot().check_set_up()

    login = {"lastLoggedInUser": {"login": "ann"}, "copilotTokens": {"host:ann": TOKEN}}
    saved = json.dumps(login | {"trustedFolders": ["/"], "installedPlugins": [{"name": "own"}]})
    (tmp_path / "config.json").write_text(f"// Managed.\n{saved}", encoding="utf-8")
    assert setup.saved_login(tmp_path) == login
    assert (Copilot().account(), Copilot().secrets()) == ("Copilot's saved login", (TOKEN,))

    monkeypatch.setenv("GH_TOKEN", TOKEN)
    assert Copilot().account() == "the GitHub token in GH_TOKEN"
    with pytest.raises(LadderError, match="set the tier's `model`"):
        Copilot(env={"COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1/v1"}).check_set_up()


def test_a_saved_session_has_each_action_in_its_turn():
    [transcript] = read_logs(LOG)

    assert [(s.turn, s.tool, s.result, *map(str, s.actions)) for s in calls(transcript)] == [
        (1, "view", "ok"),
        (1, "grep", "ok", "read docs", "search docs", "read README.md"),
        (2, "skill", "ok", "skill release"),
        (3, "task", "ok"),
        (3, "view", "ok", "read docs/adr/1.md"),
        (4, "create", "denied", "write /new.md"),
        (5, "bash", "error", "run make test"),
    ]
    assert transcript.prompt == "GO and plan the architecture."
    assert (transcript.ending.kind, transcript.reply) == ("done", "Done, as the décision says.")
    assert (transcript.proof.version, transcript.usage.calls) == ("1.0.102", 8)


def changed_log(folder, change):
    rows = [json.loads(line) for line in LOG.read_text(encoding="utf-8").splitlines()]
    change(rows)
    path = folder / "events.jsonl"
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")
    return read_logs(path)[0]


def first(rows, kind, by_subagent=False):
    return next(r for r in rows if r["type"] == kind and ("agentId" in r) == by_subagent)


@pytest.mark.parametrize("by_subagent", [False, True])
@pytest.mark.parametrize(("reason", "cause"), [("length", "cut"), ("content_filter", "filtered")])
def test_a_broken_reply_counts_though_copilot_went_on(tmp_path, by_subagent, reason, cause):
    def change(rows):
        first(rows, "session.usage_record", by_subagent)["data"]["usage"]["finishReason"] = reason

    assert changed_log(tmp_path, change).ending.kind == cause


@pytest.mark.parametrize(
    ("endpoint", "uncounted", "cause"),
    [
        ("/chat/completions", slice(1), "transport"),
        ("/chat/completions", slice(-1, None), "transport"),
        ("/chat/completions", slice(None), "done"),
        ("/responses", slice(None), "transport"),
    ],
)
def test_a_dropped_stream_is_known_by_its_missing_count(tmp_path, endpoint, uncounted, cause):
    def change(rows):
        for row in [row for row in rows if row["type"] == "session.usage_record"][uncounted]:
            row["data"]["usage"]["apiEndpoint"] = endpoint
            del row["data"]["usage"]["inputTokens"]

    assert changed_log(tmp_path, change).ending.kind == cause


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ({"errorType": "quota", "message": "No credits", "statusCode": 402}, "quota"),
        ({"errorType": "query", "message": "Not found", "statusCode": 404}, "setup"),
        ({"errorType": "query", "message": "Failed to get response from the model"}, "transport"),
        ({"errorType": "query", "message": "No response was returned."}, "empty"),
        ({"errorType": "new", "message": "Something"}, "crash"),
    ],
)
def test_each_error_has_its_cause(tmp_path, error, cause):
    row = {"type": "session.error", "data": error}
    assert changed_log(tmp_path, lambda rows: rows.append(row)).ending.kind == cause


def test_a_log_that_ends_early_is_not_done_and_credits_are_the_cost(tmp_path):
    def change(rows):
        billed = {"totalNanoAiu": 3_000_000_000}
        first(rows, "session.usage_record")["data"]["usage"]["copilotUsage"] = billed
        del rows[rows.index(first(rows, "assistant.turn_end")) + 1 :]

    transcript = changed_log(tmp_path, change)

    assert (transcript.ending.kind, transcript.usage.cost) == ("stopped", pytest.approx(0.03))
