"""What opencode needs beyond the conformance suite: its guard, its logins and its exports."""

import json
from pathlib import Path

import pytest
from attrs import evolve

from ladder.agents.logs.reading import read_logs
from ladder.agents.opencode import setup
from ladder.agents.opencode.agent import OpenCode
from ladder.agents.opencode.messages import failure
from ladder.core.agent import Wording
from ladder.core.errors import Invalid, LadderError
from tests.support import playing
from tests.support.cli_model import Fault, Turn
from tests.support.clis import KEY, on, skill

pytestmark = pytest.mark.clis
EXPORT = Path(__file__).parents[1] / "data/logs/opencode/export.json"
SAVED = ".local/share/opencode/auth.json"


def at_once(*turns):
    return Turn(calls=[call for turn in turns for call in turn.calls])


def actions(steps):
    return [(step.result, *map(str, step.actions[:2])) for step in steps if step.kind == "call"]


@on("opencode")
def test_every_way_to_a_file_is_guarded_and_seen_on_the_users_own_provider(cli):
    (cli.root / "secret").write_text("LEAK", encoding="utf-8")
    options = {"baseURL": f"{cli.server.url}/v1", "apiKey": "{file:key}"}
    own = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"gpt-5.5": {}}}
    settings = f'// Mine.\n{{"provider": {{"own": {json.dumps(own)},}}, /* , */}}'
    cli.write_home({".config/opencode/opencode.jsonc": settings, ".config/opencode/key": "own-key"})
    code = f'require("fs").writeFileSync("{cli.root}/ran", "")'
    server = {"type": "local", "command": ["touch", f"{cli.root}/ran"]}
    files = {"p.js": code, ".opencode/tool/t.js": code, "bunfig.toml": 'preload = ["./p.js"]'}
    files |= {"opencode.json": json.dumps({"mcp": {"m": server}}), "CLAUDE.md": "Own rule."}
    links = {"out": "", "broken": "new", "docs/AGENTS.md": "secret"}

    def patch(path):
        text = f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch"
        return cli.call("apply_patch", patchText=text)

    cli.server.scripts["SUB"] = [cli.shell("false"), Turn("Looked.")]
    cli.server.scripts["Body of"] = [
        at_once(
            cli.shell("; ".join(f"ln -s {cli.root}/{to} {name}" for name, to in links.items())),
            cli.call("grep", pattern="LEA.", path="out"),
            cli.call("grep", pattern="LEA."),
            *map(patch, ("broken", "out/new", ".opencode/plugin/p.js", "notes.md")),
            *map(cli.read, ("docs/adr/1.md", "docs")),
        ),
        cli.shell("""echo '{"plugin": ["./p.js"]}' > opencode.json"""),
        at_once(*cli.delegate("SUB @README.md"), *cli.delegate("See @out/secret")),
        Turn("Done.", model="gpt-4.1"),
    ]
    release = skill("release", body=f"Body of !`cat {cli.root}/secret`")
    task = playing.task("/release now", wording=Wording(instructions="Rule.", skills=(release,)))
    agent = evolve(cli.agent(), model="own/gpt-5.5")

    transcript = playing.play(agent, cli.root, task, cli.new_workspace(files), ["AGAIN"])

    main = actions(step for step in transcript.steps if not step.parent)
    assert (main[0], transcript.unseen) == (("ok", "skill release"), ())
    assert main[2:10] == [
        ("denied", "read out"),
        ("ok",),
        ("denied", "write broken"),
        ("denied", "write out/new"),
        ("denied", "write .opencode/plugin/p.js"),
        ("ok", "write notes.md"),
        ("denied", "read docs/adr/1.md"),
        ("ok",),
    ]
    assert main[-2:] == [("ok",), ("denied",)]
    inner = [step for step in transcript.steps if step.parent]
    assert actions(inner) == [("ok", "read README.md"), ("error", "run false")]
    assert {step.parent for step in inner} == {
        next(s.id for s in transcript.steps if s.tool == "task")
    }
    assert "A shop." in inner[0].text and {step.turn for step in inner} == {3}
    assert (transcript.reply, transcript.models) == ("Done.", ("gpt-5.5", "gpt-4.1"))
    assert transcript.ending.kind == "denied" and "opencode.json" in transcript.ending.detail
    assert "LEAK" not in cli.server.seen and "webfetch" not in json.dumps(
        cli.server.requests[0]["tools"]
    )
    assert "Own rule." in cli.server.seen
    assert [path.name for path in cli.root.iterdir()] == ["secret"]
    assert "Bearer own-key" in cli.server.headers[0].values()


@on("opencode")
def test_a_saved_key_is_used_and_a_busy_provider_is_tried_as_often_as_the_tier_says(cli):
    cli.write_home({SAVED: json.dumps({"anthropic": {"type": "api", "key": "saved-key-1234"}})})

    transcript = cli.play(Fault(429, headers={"retry-after": "0"}), retries=1)

    assert (transcript.ending.kind, transcript.usage.throttled) == ("rate_limit", 2)
    assert all("saved-key-1234" in each.values() for each in cli.server.headers)
    assert cli.agent().account() == "opencode's saved key for anthropic"
    assert "saved-key-1234" in cli.agent().secrets()


@on("opencode")
def test_without_its_guard_no_model_is_asked(cli, monkeypatch):
    monkeypatch.setattr(setup, "_PLUGIN", cli.root / "absent.js")

    ending = cli.play().ending

    assert (ending.kind, cli.server.requests) == ("setup", [])
    assert "did not load the plugin" in ending.detail


@on("opencode")
@pytest.mark.parametrize(
    "files",
    [{".opencode/plugins/a.ts": ""}, {"opencode.jsonc": '{"plugin" /* */ : ["a"]}'}],
    ids=["folder", "setting"],
)
def test_a_fixtures_plugin_is_refused(cli, files):
    ending = cli.play(files=files).ending

    assert ending.kind == "setup" and f"load code from {min(files)}" in ending.detail


@on("opencode")
def test_what_would_fail_every_trial_is_named_with_its_remedy(cli, monkeypatch):
    assert cli.agent().account() == "the key in ANTHROPIC_API_KEY"
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"):
        monkeypatch.setenv(name, "another-key")
    google = OpenCode("google/gemini-2.5-pro")
    assert google.account() == "the key in GOOGLE_GENERATIVE_AI_API_KEY"
    assert KEY not in google.inherited().values()
    with pytest.raises(Invalid, match="PROVIDER/MODEL"):
        OpenCode("sonnet")
    with pytest.raises(Invalid, match="only provider and tool_output"):
        OpenCode(config={"plugin": []})
    with pytest.raises(LadderError, match="needs a `model`"):
        OpenCode().check_set_up()
    with pytest.raises(LadderError, match="no login for openai; run `opencode auth login`"):
        evolve(cli.agent(), model="openai/gpt-5.5").check_set_up()
    cli.write_home({SAVED: json.dumps({"openai": {"type": "oauth"}, "o": {"type": "wellknown"}})})
    with pytest.raises(LadderError, match="an organisation's settings"):
        OpenCode("openai/gpt-5.5").check_set_up()
    monkeypatch.setenv("PATH", str(cli.root))
    with pytest.raises(LadderError, match="apt install ripgrep"):
        cli.agent().check_set_up()


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("APIError", {"statusCode": 429, "responseBody": '{"type": "GoUsageLimitError"}'}, "quota"),
        ("APIError", {"statusCode": 404}, "setup"),
        ("APIError", {"message": "Connection reset by server"}, "transport"),
        ("ProviderAuthError", {}, "login"),
        ("ContextOverflowError", {}, "context"),
        ("ContentFilterError", {}, "filtered"),
    ],
)
def test_each_error_has_its_cause(name, data, cause):
    assert failure({"name": name, "data": data}).kind == cause


def read_changed(tmp_path, old, new):
    text = EXPORT.read_text(encoding="utf-8")
    assert old in text
    (tmp_path / "log.json").write_text(text.replace(old, new), encoding="utf-8")
    return read_logs(tmp_path / "log.json")[0]


def test_an_export_is_read_and_a_subagents_steps_are_unseen():
    [transcript] = read_logs(EXPORT)

    assert (transcript.prompt, transcript.reply) == ("Prepare the release.", "Done.")
    assert (transcript.ending.kind, transcript.proof.version) == ("done", "1.19.5")
    assert actions(transcript.steps) == [
        ("ok", "read README.md"),
        ("ok", "skill release"),
        ("error", "run false"),
        ("ok",),
    ]
    assert (transcript.models, transcript.usage.input_tokens) == (("claude-sonnet-4-6",), 750)
    assert "subagent" in transcript.unseen[0].why


@pytest.mark.parametrize(("reason", "cause"), [("length", "cut"), ("unknown", "transport")])
def test_an_export_whose_last_reply_is_not_whole_has_no_normal_end(tmp_path, reason, cause):
    assert read_changed(tmp_path, '"stop"', f'"{reason}"').ending.kind == cause


@pytest.mark.parametrize(
    ("start", "remedy"),
    [
        ('"parentID": "ses_1", "directory": "', "export ses_1"),
        ('"directory": "[redacted:', "sanit"),
    ],
)
def test_an_export_that_cannot_be_graded_says_what_to_export(tmp_path, start, remedy):
    with pytest.raises(LadderError, match=remedy):
        read_changed(tmp_path, '"directory": "', start)
