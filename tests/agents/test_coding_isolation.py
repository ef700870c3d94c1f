"""Both real CLIs against a scripted model: what cannot reach it, and what it cannot reach."""

import json
import re
import time

import pytest
from attrs import evolve

from ladder.core.agent import Wording
from ladder.workspace import scratch
from tests.support import playing
from tests.support.cli_model import Turn
from tests.support.clis import on, skill

pytestmark = pytest.mark.clis
DONE = Turn("Done.")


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


@on("codex")
def test_a_command_that_codex_refuses_to_start_was_attempted(cli):
    transcript = cli.play(cli.shell("rm -rf docs"), DONE)
    assert [step.result for step in transcript.steps if step.actions] == ["denied"]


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
    assert ("subscription" if kind == "subscription" else "API key") in cli.agent().account()


@on("claude")
def test_the_model_can_read_a_long_output_that_claude_code_set_aside(cli):
    def read(request):
        path = re.search(r"/[^\s\"]+/tool-results/[\w.]+\w", json.dumps(request))[0]
        return Turn(calls=[("Read", {"file_path": path, "offset": 39999})])

    transcript = cli.play(cli.shell("seq 40000"), read, DONE)
    assert (transcript.steps[1].result, "40000" in transcript.steps[1].text) == ("ok", True)
