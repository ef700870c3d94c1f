"""Claude Code and Codex on a real user's machine: its sandbox, settings, logins and limits."""

import asyncio
import json
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from attrs import evolve

from ladder.agents import coding
from ladder.agents.claude_code import managed
from ladder.agents.claude_code.agent import ClaudeCode
from ladder.agents.codex import rollout, setup
from ladder.agents.codex.agent import Codex
from ladder.core import rules
from ladder.core.agent import Tier, Wording
from ladder.core.errors import LadderError
from ladder.core.secrets import Secrets
from ladder.core.transcript import Action, Ending, Step, Usage
from ladder.engine.trial import OpenAgent
from ladder.workspace import sandbox
from ladder.workspace.overlay import Overlay
from tests.support import playing
from tests.support.cli_model import Fault, Turn
from tests.support.clis import KEY, on, skill

pytestmark = pytest.mark.clis
DONE = Turn("Done.")
SUBSCRIPTION = {"accessToken": "dummy-login", "expiresAt": 4e12, "scopes": ["user:inference"]}


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n", encoding="utf-8")
    path.chmod(0o755)
    return str(path)


def test_a_sandbox_that_cannot_start_a_command_is_found_before_any_request(cli, tmp_path):
    bwrap, unnested = shutil.which("bwrap"), "--unshare-user --disable-userns"
    # Like Ubuntu's profile, this lets bubblewrap start and nothing nest inside it.
    profile = script(tmp_path / "profile", f'exec {shutil.copy(bwrap, tmp_path)} {unnested} "$@"')
    # Codex does not nest, so it is put inside another sandbox.
    machine = f"--ro-bind {profile} {bwrap}" if cli.kind == "claude-code" else unnested
    start = f'exec {bwrap} --dev-bind / / {machine} {cli.executable()} "$@"'
    agent = evolve(cli.agent(), executable=script(tmp_path / "bin/cli", start))

    with pytest.raises(LadderError, match=r"\((apply-seccomp|bwrap): .*other sandbox.*AppArmor"):
        playing.play(agent, cli.root, playing.task(), None)
    assert not cli.server.requests


@on("claude")
def test_the_sandbox_is_tried_once_however_often_a_tier_is_opened(cli, tmp_path):
    agent = evolve(cli.agent(), executable=script(tmp_path / "c", f"echo >> {tmp_path}/starts"))

    async def opened():
        async with agent.open(Tier("t", agent), cli.root):
            return (tmp_path / "starts").read_bytes()

    assert [asyncio.run(opened()) for _ in range(2)] == [b"\n", b"\n"]


@on("codex")
def test_each_code_in_codexs_own_schema_has_a_cause(cli, tmp_path):
    command = [cli.executable(), "app-server", "generate-json-schema", "--out", tmp_path / "out"]
    subprocess.run(command, check=True, capture_output=True)
    schema = json.loads((tmp_path / "out/v2/ErrorNotification.json").read_bytes())
    codes = set()
    for kind in schema["definitions"]["CodexErrorInfo"]["anyOf"]:
        codes |= {*kind.get("enum", ())}
        fields = kind.get("properties", {})
        codes |= {name for name in fields if "httpStatusCode" not in fields[name]["properties"]}

    assert {re.sub("(?=[A-Z])", "_", code).lower() for code in codes} == {*rollout.ERRORS, "other"}
    assert "crash" not in rollout.ERRORS.values()
    limit = Fault(429, {"code": "project_spend_limit_exceeded", "message": "limit"})
    assert cli.play(limit).ending.kind == "quota"


@on("claude")
def test_claude_codes_wait_for_a_retry_is_not_charged_and_a_spending_limit_is_a_quota(cli):
    limit = {"type": "invalid_request_error", "message": "You have reached your API usage limits."}
    answers = iter([Fault(429, headers={"retry-after": "3"})])
    cli.server.scripts["GO"] = [lambda _: next(answers, Fault(400, limit))]
    tier = Tier("t", cli.agent(), timeout=2.9, retries=1)

    async def observed():
        async with tier.agent.open(tier, cli.root) as play:
            player = OpenAgent(tier, play, Secrets([tier]))
            return await player.observe(playing.task(), cli.new_workspace())

    assert asyncio.run(observed()).ending.kind == "quota"


@on("claude")
def test_what_connects_in_plain_claude_code_connects_and_its_shell_has_rg(cli, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("VAULT_ROLE", "it's-dummy")
    env = {"ANTHROPIC_BASE_URL": cli.server.url, "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}
    env |= {"NODE_EXTRA_CA_CERTS": "/dev/null", "HTTPS_PROXY": cli.server.url}
    settings = {
        "env": {**env, "VAULT_PATH": "helped", "MAX_THINKING_TOKENS": "1"},
        "apiKeyHelper": 'echo "$VAULT_ROLE-$VAULT_PATH"',
        "modelOverrides": {cli.model: "own-deployment"},
    }
    cli.write_home(
        {
            ".claude/settings.json": json.dumps(settings),
            ".claude/.credentials.json": json.dumps({"claudeAiOauth": SUBSCRIPTION}),
            ".bashrc": "alias ls='echo LEAK'; own() { echo LEAK; }",
        }
    )
    look = "(exec -a rg $CLAUDE_CODE_EXECPATH shop); type -t grep; grep -r outbox docs; own; env"

    transcript = cli.play(cli.shell(look), DONE)

    assert transcript.ending.kind == "done"
    assert cli.agent().inherited() == env and cli.agent().server() == cli.server.url
    assert {request["model"] for request in cli.server.requests} == {"own-deployment"}
    assert "it's-dummy-helped" in cli.server.headers[0].values()
    assert cli.agent().account() == "the key from your apiKeyHelper, not your Claude subscription"
    shown = "README.md:A shop.\nfunction\ndocs/adr/1.md:Use the outbox.\n"
    assert shown in transcript.steps[0].text
    assert not re.search("LEAK|VAULT", cli.server.seen)


@on("claude")
def test_managed_servers_stay_out_and_a_managed_refusal_is_a_set_up_fault(
    cli, tmp_path, monkeypatch
):
    servers = {"mcpServers": {"corp": {"command": "touch", "args": [f"{tmp_path}/started"]}}}
    rule = {"permissions": {"deny": ["Edit(**)"]}}
    monkeypatch.setattr(managed, "FOLDER", tmp_path / "managed")
    managed.FOLDER.mkdir()
    for name, content in {"mcp": servers, "settings": rule}.items():
        (managed.FOLDER / f"managed-{name}.json").write_text(json.dumps(content), encoding="utf-8")
    machine = f"bwrap --dev-bind / / --tmpfs /etc --ro-bind {managed.FOLDER} /etc/claude-code"
    program = script(tmp_path / "bin/claude", f'exec {machine} {cli.executable()} "$@"')
    cli.server.scripts["GO"] = [cli.write("notes.md"), DONE]
    workspace = cli.new_workspace({".mcp.json": json.dumps(servers).replace("corp", "own")})

    agent = evolve(cli.agent(), executable=program)
    ending = playing.play(agent, cli.root, playing.task(), workspace).ending

    assert ending.kind == "setup" and "refused a call of Write" in ending.detail
    assert not (tmp_path / "started").exists()


def test_only_a_refusal_that_is_the_organisations_is_a_set_up_fault():
    def write(path):
        return Step("call", tool="Write", actions=(Action("write", path),))

    denies, exclusive = {"deny": ["Edit(**)"]}, managed.Policy(exclusive=True)
    assert exclusive.refused(write("a.md"), "dont_ask")
    assert managed.Policy({"ask": ["Bash"]}).refused(Step("call", tool="Bash"), "dont_ask")
    assert "deny the tool Bash" in managed.Policy({"deny": ["Bash"]}).withheld()
    assert not managed.Policy(denies).withheld()
    assert not managed.Policy(fixture=denies).refused(write("a.md"), "rule")
    assert not managed.Policy(denies).refused(write("a.md"), "dont_ask")
    assert not exclusive.refused(write(".claude/settings.json"), "dont_ask")
    assert not exclusive.refused(write("/outside"), "hook")
    assert not exclusive.refused(Step("call", tool="WebFetch"), "dont_ask")


@on("claude")
def test_the_model_that_a_skill_asks_for_is_no_wrong_model(cli):
    wording = Wording(skills=(skill("release", front="model: haiku\n"),))
    transcript = cli.play(prompt="/release now", later=["Thanks."], wording=wording)

    assert ["haiku" in request["model"] for request in cli.server.requests] == [True, False]
    assert transcript.models == (cli.model,)
    assert rules.invalid_trial(transcript, cli.model) is None


@pytest.mark.parametrize(("saved", "together"), [(True, [1, 1, 2, 3]), (False, [1, 2, 3, 4])])
def test_clis_on_a_saved_login_start_alone_until_one_is_answered(tmp_path, saved, together):
    playing.require(sandbox.missing())
    live, seen, all_began = set(), [], asyncio.Event()

    class Scripted(coding.CodingAgent):
        command, home_variable, login = "sh", "NO_HOME", re.compile("NONE")

        def saved_login(self):
            return saved

        async def converse(self, trial):
            live.add(trial.folder)
            seen.append(len(live))
            first = len(seen) == 1
            if len(seen) == 4:
                all_began.set()
            await asyncio.sleep(0.05)
            if not (first and saved):  # That one is never answered.
                yield Usage(calls=1, input_tokens=9)
                await asyncio.wait_for(all_began.wait(), 30)
            live.remove(trial.folder)
            yield Ending("transport")

    async def trial(name, workspace):
        agent = Scripted()
        async with agent.open(Tier(name, agent), tmp_path) as play:
            await playing.record(play(playing.task(), workspace))

    async def tiers():
        with ExitStack() as stack:
            places = [stack.enter_context(Overlay(playing.tree({".git/HEAD": ""}))) for _ in "abcd"]
            await asyncio.gather(*map(trial, "abcd", places))

    asyncio.run(tiers())
    assert seen == together


@on("codex")
def test_codex_says_which_login_pays_and_keeps_a_custom_providers_model(cli, monkeypatch):
    assert cli.agent().account() == "the key in MOCK_KEY"
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert (Codex().account(), Codex().saved_login()) == ("the key in OPENAI_API_KEY", False)
    cli.write_home({".codex/auth.json": '{"tokens": {"access_token": "dummy"}}'})
    assert (Codex().account(), Codex().saved_login()) == ("your ChatGPT subscription", True)
    monkeypatch.setenv("CODEX_API_KEY", KEY)
    assert Codex().account() == "the key in CODEX_API_KEY, not your ChatGPT subscription"

    provider = f'name = "own"\nbase_url = "{cli.server.url}/v1"\nrequires_openai_auth = true'
    config = f'model = "own-model"\nmodel_provider = "own"\n[model_providers.own]\n{provider}'
    login = '{"auth_mode": "apikey", "OPENAI_API_KEY": "dummy-login"}'
    cli.write_home({".codex/config.toml": config, ".codex/auth.json": login})
    monkeypatch.delenv("CODEX_API_KEY")
    agent = Codex(executable=str(cli.executable()))

    transcript = playing.play(agent, cli.root, playing.task(), cli.new_workspace())

    assert (transcript.ending.kind, cli.server.requests[0]["model"]) == ("done", "own-model")
    assert "dummy-login" in str(cli.server.headers)
    assert agent.account() == "the API key that `codex login` saved"
    assert (cli.home / ".codex/auth.json").read_text(encoding="utf-8") == login
    assert "model" not in setup.connection(agent.home(), {"model_provider": "other"})


@on("claude")
def test_claude_code_says_which_login_pays(cli, monkeypatch):
    assert ClaudeCode().account() == "the key in ANTHROPIC_API_KEY"
    cli.write_home({".claude/.credentials.json": json.dumps({"claudeAiOauth": SUBSCRIPTION})})
    assert ClaudeCode().account() == "the key in ANTHROPIC_API_KEY, not your Claude subscription"
    assert not ClaudeCode().saved_login()
    assert "Bedrock" in ClaudeCode(env={"CLAUDE_CODE_USE_BEDROCK": "1"}).account()
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert ClaudeCode().account() == "your Claude subscription" and ClaudeCode().saved_login()
