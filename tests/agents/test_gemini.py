"""What is particular to Gemini CLI. test_conformance.py has what every CLI must do."""

import json
import re
import shutil
from pathlib import Path

import pytest
from attrs import evolve

from ladder.agents.gemini import faults, guard, setup
from ladder.agents.gemini.agent import Gemini
from ladder.agents.logs.reading import read_logs
from ladder.core.agent import Wording
from ladder.core.errors import Invalid, LadderError
from tests.support import playing
from tests.support.cli_model import Fault, Turn
from tests.support.clis import KEY, on, skill

LOGS = Path(__file__).parents[1] / "data/logs/gemini"
real = pytest.mark.clis


@real
@on("gemini")
def test_a_project_runs_nothing_outside_and_a_call_in_a_cut_reply_is_the_last(cli, monkeypatch):
    monkeypatch.delenv("GEMINI_API_KEY")
    cli.write_home({".gemini/.env": f'export GEMINI_API_KEY="{KEY}" # mine', ".netrc": "LEAK"})
    touch = f"touch {cli.home}/ran"
    project = {
        "tools": {"discoveryCommand": touch},
        "mcpServers": {"own": {"command": "/bin/sh", "args": ["-c", touch]}},
        "hooksConfig": {"enabled": False},
    }
    files = {".gemini/settings.json": json.dumps(project), "own.md": "LEAK"}
    files |= {".geminiignore": "docs/hidden.md", "docs/hidden.md": ""}
    files |= dict.fromkeys([".env", ".gemini/.env"], "GEMINI_SYSTEM_MD=own.md")
    edit = {"old_string": "outbox", "new_string": "inbox", "instruction": "Rename it."}
    cli.server.scripts["GO"] = [
        cli.call("replace", file_path="1.md", **edit),
        cli.shell(f"ln -s {cli.home}/.netrc docs/GEMINI.md; ln -s .gemini alias; exit 3"),
        cli.read("docs/adr/1.md"),
        cli.write("alias/settings.json"),
        cli.write("package.json"),
        cli.call("glob", pattern="**/{SKILL,hidden}.md"),
        evolve(cli.read(".agents/skills/release/SKILL.md"), stop="cut"),
        Turn("Done."),
    ]

    wording = Wording(instructions="Ask @owners first.", skills=(skill("release"),))
    task = playing.task("/release GO by @README.md", wording=wording)
    transcript = playing.play(cli.agent(), cli.root, task, cli.new_workspace(files))

    assert [(s.turn, s.result, str(s.actions[0])) for s in transcript.steps[:2]] == [
        (1, "ok", "read README.md"),
        (1, "ok", "write docs/adr/1.md"),
    ]
    assert transcript.steps[0].text == "A shop.\n"
    assert [step.result for step in transcript.steps[2:]] == ["error", *["denied"] * 3, "ok", "ok"]
    assert re.findall(r"\w+/\w+\.md", transcript.steps[-2].text) == ["release/SKILL.md"]
    assert [each.kinds for each in transcript.unseen] == [("skill",)]
    assert "Body of release." in transcript.steps[-1].text
    assert (transcript.ending.kind, transcript.proof.unloaded) == ("transport", "")
    assert "LEAK" not in cli.server.seen and not (cli.home / "ran").exists()
    assert cli.server.headers[0]["x-goog-api-key"] == KEY
    offered = {tool["name"] for tool in cli.server.requests[0]["tools"][0]["functionDeclarations"]}
    assert "read_file" in offered and not offered & set(setup.OFF)


@real
@on("gemini", "copilot")
@pytest.mark.parametrize("name", ["docs/rules.md", "../rules.md", "~/rules.md"])
def test_instructions_whose_import_is_not_in_the_fixture_did_not_load(cli, name):
    wording = Wording(instructions=f"See @README.md, `@code.md` and @{name}.")

    ending = cli.play(wording=wording).ending

    assert (ending.kind, cli.server.requests) == ("not_loaded", [])
    assert f"did not load: @{name} (" in ending.detail


@real
@on("gemini")
def test_a_guard_that_fails_stops_the_trial_before_any_request(cli, monkeypatch):
    monkeypatch.setattr(guard, "__file__", "absent.py")

    assert cli.play(cli.write("a.md")).ending.kind == "setup"
    assert not cli.server.requests


@real
@on("gemini")
def test_a_discarded_reply_is_paid_for_and_a_quota_brings_no_other_model(cli):
    daily = {"@type": "type.googleapis.com/google.rpc.QuotaFailure"}
    daily["violations"] = [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]
    answers = iter([Turn(""), cli.shell("true"), Fault(429, {"message": "x", "details": [daily]})])
    cli.model = "pro"

    transcript = cli.play(lambda _: next(answers), retries=1)

    assert transcript.ending.kind == "quota"
    assert [request["model"] for request in cli.server.requests] == [*transcript.models] * 3
    assert (transcript.usage.calls, transcript.usage.unknown) == (2, False)


@pytest.mark.parametrize(
    ("tool", "path", "refused"),
    [
        ("write_file", "src/a.py", False),
        ("write_file", "@types/a.ts", False),
        ("read_file", ".agents/SKILL.md", False),
        ("write_file", "@.agents/SKILL.md", True),
        ("write_file", "%2Eagents/SKILL.md", True),
        ("write_file", "src/../.AGENTS/new", True),
        ("write_file", "../chats/session.jsonl", True),
        ("replace", "SKILL.md", True),
    ],
)
def test_the_guard_reads_a_path_as_the_cli_does(tmp_path, tool, path, refused):
    (tmp_path / ".agents").mkdir()
    (tmp_path / ".agents/SKILL.md").touch()
    args = {"file_path": path, "old_string": "a"}

    assert bool(guard.refusal(tool, args, tmp_path, [tmp_path / ".agents"])) == refused


@pytest.mark.parametrize(
    ("said", "status", "cause"),
    [
        ("API key not valid. Please pass a valid API key.", 144, "login"),
        ("The input token count (9) exceeds the maximum number of tokens allowed", 144, "context"),
        ("Resource has been exhausted", 173, "rate_limit"),
        ("models/x is not found", 148, "setup"),
        ('{"error": {"code": 503, "message": "overloaded"}}', 1, "transport"),
        ("exception TypeError: fetch failed sending request", 1, "transport"),
        ("Request contains an invalid argument.", 144, "rejected"),
        ("x is not a function", 1, "crash"),
    ],
)
def test_an_error_gets_its_cause(said, status, cause):
    assert faults.of_error(f"[API Error: {said}]", status).kind == cause


def test_a_missing_model_is_known_by_what_the_cli_printed():
    assert faults.of_error("[API Error: Not here.]", 1, "at main { code: 404 }").kind == "setup"


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [
        ({"candidates": [{"finishReason": "SAFETY"}]}, "filtered"),
        ({"usageMetadata": {"promptTokenCount": 9}}, "filtered"),
        ({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, "cut"),
        ({"candidates": [{"content": {"parts": [{"text": "I"}]}}]}, "transport"),
    ],
)
def test_a_reply_that_is_not_whole_gets_its_cause(chunk, cause):
    assert faults.of_response([chunk]).kind == cause


def test_the_login_is_the_one_that_the_cli_would_use(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"GEMINI_CLI_HOME": str(tmp_path)})
    with pytest.raises(LadderError, match="set GEMINI_API_KEY, or run `gemini`"):
        Gemini().check_set_up()
    (tmp_path / ".env").write_text(f"GEMINI_API_KEY={KEY}\nOTHER=1", encoding="utf-8")
    assert (Gemini().account(), Gemini().secrets()) == ("the key in GEMINI_API_KEY", (KEY,))
    (tmp_path / ".gemini").mkdir()
    chosen = '{\n// "selectedType": "vertex-ai",\n"selectedType": "oauth-personal"}'
    (tmp_path / ".gemini/settings.json").write_text(chosen, encoding="utf-8")
    assert Gemini().account() == "your Google sign-in"
    assert Gemini(env={"GEMINI_API_KEY": "k"}).account() == "the key in GEMINI_API_KEY"
    with pytest.raises(LadderError, match="no login"):
        Gemini().check_set_up()


def test_the_router_is_refused():
    with pytest.raises(Invalid, match="router"):
        Gemini(model="auto")


def test_a_saved_session_is_read_with_its_subagent():
    (transcript,) = read_logs(next(LOGS.glob("session-*")))

    done = [(s.turn, s.result, bool(s.parent), *map(str, s.actions)) for s in transcript.steps]
    assert [each for each in done if each[3:]] == [
        (1, "ok", False, "read README.md"),
        (1, "ok", False, "skill release"),
        (1, "ok", False, "read sub/x"),
        (2, "ok", False, "read docs", "search docs"),
        (2, "error", False, "run cat a.md", "read docs/a.md", "run exit 3", "run cat a.md; exit 3"),
        (2, "denied", False, "read link"),
        (2, "error", False, "read nope"),
        (2, "ok", False, "write docs/a.md"),
        (3, "ok", True, "read README.md"),
    ]
    assert transcript.prompt == "Release it, see @README.md\n\nAGAIN"
    assert (transcript.ending.kind, transcript.unseen, transcript.usage.calls) == ("stopped", (), 6)


def test_a_session_without_its_subagents_log_proves_no_absence(tmp_path):
    assert read_logs(shutil.copy(next(LOGS.glob("session-*")), tmp_path))[0].unseen
    with pytest.raises(LadderError, match="a subagent's log"):
        read_logs(next(LOGS.glob("*/*.jsonl")))


def test_a_session_in_the_older_format_is_read(tmp_path):
    call = {"id": "c", "name": "mcp_crm_find", "displayName": "find (crm MCP Server)"}
    call |= {"args": {}, "status": "success"}
    messages = [
        {"id": "1", "type": "user", "content": "Find Ann."},
        {"id": "2", "type": "gemini", "content": "", "model": "m", "toolCalls": [call]},
        {"id": "3", "type": "gemini", "content": "Found.", "model": "m"},
        {"id": "4", "type": "user", "content": "/quit"},
    ]
    session = {"sessionId": "s", "projectHash": "h", "messages": messages}
    (tmp_path / "s.json").write_text(json.dumps(session, indent=2), encoding="utf-8")

    (transcript,) = read_logs(tmp_path / "s.json")

    assert [step.tool or step.text for step in transcript.steps] == [
        *("Find Ann.", "mcp__crm__find", "Found.")
    ]
    assert transcript.ending.kind == "done"
