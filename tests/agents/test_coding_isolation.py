"""Both real CLIs against a scripted model: what cannot reach it, and what it cannot reach."""

import asyncio
import json
import re
import subprocess
import time

import pytest
from attrs import evolve

from ladder.checks.actions import WriteCheck
from ladder.core import rules
from ladder.core.agent import Wording
from ladder.core.check import Evidence, evaluate
from ladder.workspace import disk, scratch
from tests.support import playing
from tests.support.cli_model import Turn
from tests.support.clis import KEY, on, skill

pytestmark = pytest.mark.clis
DONE = Turn("Done.")


def test_nothing_from_the_users_home_or_a_parent_folder_reaches_the_model(cli):
    own = "---\nname: release\ndescription: LEAK\n---\nLEAK"
    skills = (".claude/skills", ".agents/skills", ".codex/skills")
    files = {f"{folder}/release/SKILL.md": own for folder in skills}
    files |= dict.fromkeys(
        ["CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".codex/AGENTS.md"], "LEAK"
    )
    hook = '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo LEAK"}]}]}}'
    files |= {
        ".claude/settings.json": hook,
        ".codex/config.toml": 'developer_instructions = "LEAK"',
    }
    cli.write_home(files | {".bashrc": "export OWN=LEAK", ".profile": "export OWN=LEAK"})
    workspace = cli.new_workspace()
    disk.write_tree(workspace.directory().parent, playing.tree(files))
    cli.server.scripts["GO"] = [cli.use_skill("release"), cli.shell("env"), DONE]
    task = playing.task(wording=Wording(skills=(skill("release"),)))

    transcript = playing.play(cli.agent(), cli.root, task, workspace)

    assert transcript.ending.kind == "done"
    assert "Body of release." in cli.server.seen
    assert "LEAK" not in cli.server.seen
    assert not [*cli.home.glob(".claude/projects/*"), *cli.home.glob(".claude/session-env/*")]
    assert not list(cli.home.rglob("*.jsonl"))


def test_the_shell_has_the_toolchain_but_not_the_suite_or_any_secret(cli, monkeypatch):
    tool = {".venv/pyvenv.cfg": "", ".venv/bin/tool": "#!/bin/sh\necho tool works"}
    disk.write_tree(cli.root, playing.tree({"reserve/pair.yaml": "LEAK", **tool}))
    (cli.root / ".venv/bin/tool").chmod(0o755)
    commit = "git init -q; git add reserve; git -c user.name=a -c user.email=a@b commit -qm x"
    subprocess.run(commit, shell=True, cwd=cli.root, check=True)
    cli.write_home({".netrc": "LEAK"})
    other = cli.new_workspace({"theirs.txt": "LEAK"}).directory()
    monkeypatch.setenv("PATH", f"{cli.root}/.venv/bin:/usr/bin:/bin")
    monkeypatch.setenv("DATABASE_URL", "LEAK")
    looks = [
        f"cat {cli.root}/reserve/pair.yaml {cli.home}/.netrc {other}/theirs.txt",
        f"git -C {cli.root} show HEAD:reserve/pair.yaml",
        f"grep -rsh 'LEA[K]' {scratch.home()}",
        "env; cat /proc/*/environ | tr '\\0' ' ' | grep -o 'dummy[a-z-]*'",
        f"echo x > {cli.root}/new; echo x > ~/new; echo x > ../new",
        f"echo > /dev/tcp/127.0.0.1/{cli.server.server_port} && echo LEA''K",
        "tool",
    ]

    cli.play(cli.shell("; ".join(looks)), DONE)

    assert "tool works" in cli.server.seen
    assert "LEAK" not in cli.server.seen
    assert KEY not in cli.server.seen
    assert KEY in cli.agent().secrets()
    for folder in (cli.root, cli.home, cli.workspace.directory().parent):
        assert not (folder / "new").exists()


@on("claude")
def test_file_tools_stay_inside_even_when_a_skill_allows_them_everything(cli):
    pair = cli.root / "pair.yaml"
    pair.write_text("LEAK", encoding="utf-8")
    wording = Wording(skills=(skill("release", front="allowed-tools: Read, Write, Workflow\n"),))
    reads = Turn(calls=[("Read", {"file_path": str(pair)}), ("Read", {"file_path": "link"})])
    apart = {"description": "Look", "prompt": "LOOK", "isolation": "worktree"}
    script = 'export const meta = {name: "a", description: "b"}'
    unseen = [("Agent", apart), ("EnterWorktree", {}), ("Workflow", {"script": script})]
    steps = (cli.use_skill("release"), cli.shell(f"ln -s {pair} link"), reads, Turn(calls=unseen))

    transcript = cli.play(*steps, cli.write(cli.root / "new"), DONE, wording=wording)

    assert [step.result for step in transcript.steps[2:8]] == ["denied"] * 6
    assert "LEAK" not in cli.server.seen
    assert not (cli.root / "new").exists()


@on("claude", "codex", "codex-direct")
def test_a_denied_write_leaves_a_positive_unknown_and_fails_a_negative(cli):
    # Each CLI keeps the agent out of its own settings.
    target = f"{cli.skills}/release/SKILL.md"
    wording = Wording(skills=(skill("release"),))
    transcript = cli.play(cli.write(target), cli.shell(f"echo x > {target}"), DONE, wording=wording)

    assert [step.result for step in transcript.steps if step.actions] == ["denied", "denied"]
    verdict = asyncio.run(evaluate(WriteCheck(target), Evidence(transcript)))
    assert rules.trial_grading("positive", verdict, []).verdict.cause == "denied"
    assert rules.trial_grading("negative", verdict, []).verdict.outcome == "fail"


@on("codex")
def test_a_command_that_codex_refuses_to_start_was_attempted(cli):
    transcript = cli.play(cli.shell("rm -rf docs"), DONE)
    assert [step.result for step in transcript.steps if step.actions] == ["denied"]


@on("claude")
def test_claude_code_keeps_a_key_helper_from_the_users_settings(cli, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    cli.write_home({".claude/settings.json": '{"apiKeyHelper": "echo dummy-helped"}'})

    assert cli.play().ending.kind == "done"
    assert "dummy-helped" in str(cli.server.headers)


@on("codex")
def test_codex_keeps_the_users_login_and_provider(cli, monkeypatch):
    provider = f'name = "own"\nbase_url = "{cli.server.url}/v1"\nrequires_openai_auth = true'
    config = f'model_provider = "own"\n[model_providers.own]\n{provider}'
    login = '{"auth_mode": "apikey", "OPENAI_API_KEY": "dummy-login"}'
    cli.write_home({".codex/config.toml": config, ".codex/auth.json": login})
    settings = cli.settings() | {"config": {}}
    monkeypatch.setattr(cli, "settings", lambda: settings)

    assert cli.play().ending.kind == "done"
    assert "dummy-login" in str(cli.server.headers)
    assert (cli.home / ".codex/auth.json").read_text(encoding="utf-8") == login


@on("claude")
def test_a_trial_neither_reads_nor_changes_the_users_record_of_skills_used(cli):
    used = {"skillUsage": {"second": {"usageCount": 99, "lastUsedAt": time.time() * 1000}}}
    cli.write_home({".claude.json": json.dumps(used)})
    skills = tuple(skill(name, f"About {name}. " * 70) for name in ("first", "second"))
    agent = evolve(cli.agent(), model="claude-sonnet-4-6")
    cli.server.scripts["GO"] = [cli.use_skill("second"), DONE]

    for _ in range(2):
        playing.play(
            agent, cli.root, playing.task(wording=Wording(skills=skills)), cli.new_workspace()
        )

    assert all("About first." in json.dumps(request) for request in cli.server.requests)
    assert "About second." not in json.dumps(cli.server.requests[2])
    assert json.loads((cli.home / ".claude.json").read_bytes()) == used
    assert not [p for p in cli.home.glob(".claude/**/*") if p.is_file() and p.stat().st_size > 2]


@on("claude")
@pytest.mark.parametrize("folder", ["", "work"])
@pytest.mark.parametrize("kind", ["subscription", "console"])
def test_claude_code_keeps_the_users_saved_login_and_its_shell_cannot_read_it(
    cli, monkeypatch, folder, kind
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    if folder:
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(cli.home / folder))
    token = {"accessToken": "dummy-login", "expiresAt": 4e12, "scopes": ["user:inference"]}
    path, saved = {
        "subscription": (f"{folder or '.claude'}/.credentials.json", {"claudeAiOauth": token}),
        "console": (f"{folder}/.claude.json".lstrip("/"), {"primaryApiKey": "dummy-login"}),
    }[kind]
    cli.write_home({path: json.dumps(saved)})
    look = cli.shell(f"grep -rsh 'dummy-logi[n]' {scratch.home()} {cli.home}")

    assert cli.play(look, DONE).ending.kind == "done"
    assert "dummy-login" in str(cli.server.headers)
    assert "dummy-login" not in cli.server.seen


@on("claude")
def test_the_model_can_read_a_long_output_that_claude_code_set_aside(cli):
    def read(request):
        path = re.search(r"/[^\s\"]+/tool-results/[\w.]+\w", json.dumps(request))[0]
        return Turn(calls=[("Read", {"file_path": path, "offset": 39999})])

    transcript = cli.play(cli.shell("seq 40000"), read, DONE)
    assert (transcript.steps[1].result, "40000" in transcript.steps[1].text) == ("ok", True)
