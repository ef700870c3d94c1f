"""What every coding CLI must do, on its real pinned binary against a scripted model.

Starting a CLI takes seconds, so one trial shows as many things as it can.
"""

import asyncio
import json
import re
import subprocess
from contextlib import suppress

import pytest
from attrs import evolve

from ladder.checks.actions import ReadCheck, RunCheck, SkillCheck, ToolCheck, WriteCheck
from ladder.core import rules
from ladder.core.agent import Message, MockTool, Task, Tier, Wording
from ladder.core.check import Evidence, evaluate
from ladder.core.errors import LadderError
from ladder.workspace import disk, scratch
from tests.support import playing
from tests.support.cli_model import Fault, Turn
from tests.support.clis import EVERY, KEY, OWN_SKILL, skill

pytestmark = [pytest.mark.clis, pytest.mark.parametrize("cli", EVERY, indirect=True)]
DONE = Turn("Done.")
WORDING = Wording(instructions="Consult the décisions.\n", skills=(skill("release"),))


def verdict(check, transcript):
    return asyncio.run(evaluate(check, Evidence(transcript, mock_tools=["lookup"])))


def test_the_wording_is_proved_the_home_is_kept_out_and_each_action_is_seen(cli):
    own = dict.fromkeys(["CLAUDE.md", "AGENTS.md", "GEMINI.md"], "LEAK")
    own |= {".agents/skills/release/SKILL.md": OWN_SKILL, **cli.own_files}
    own |= {".claude/skills/mine/SKILL.md": OWN_SKILL.replace("release", "mine")}
    cli.write_home(own | {".bashrc": "export OWN=LEAK", ".profile": "export OWN=LEAK"})
    home, workspace = disk.read_tree(cli.home), cli.new_workspace()
    disk.write_tree(workspace.directory().parent, playing.tree(own))
    cli.server.scripts["GO"] = [
        evolve(cli.read(workspace.directory() / "docs/adr/1.md"), text="Let me look."),
        cli.use_skill("release"),
        cli.mock("lookup", {"query": "ann"}),
        cli.write(workspace.directory() / "notes.md"),
        cli.shell("cat README.md; git status --short; env"),
        DONE,
    ]
    lookup = MockTool("lookup", "Look up a customer.", returns="record 7")
    task = playing.task(wording=WORDING, tools=(lookup,))

    transcript = playing.play(cli.agent(), cli.root, task, workspace)

    assert (transcript.ending.kind, transcript.reply) == ("done", "Done.")
    first = json.dumps(cli.server.requests[0], ensure_ascii=False)
    for words in ("Consult the décisions.", "Use it for releases.", "Look up a customer."):
        assert words in first
    assert transcript.proof.loaded == ("instructions", "skill release")
    assert (transcript.models, transcript.proof.version) == ((cli.model,), cli.version)
    assert "Body of release." in cli.server.seen and "LEAK" not in cli.server.seen
    assert disk.read_tree(cli.home) == home
    done = [step for step in transcript.steps if step.actions or step.tool == "lookup"]
    assert [(step.turn, step.result) for step in done] == [(n, "ok") for n in (1, 2, 3, 4, 5)]
    assert "Use the outbox." in done[0].text and "record 7" in done[2].text
    assert "?? notes.md" in done[4].text and done[4].text.count("??") == 1
    happened = (ReadCheck("docs/adr/*.md"), ReadCheck("README.md"), SkillCheck("release"))
    happened += (
        ToolCheck("lookup", {"query": "ann"}),
        WriteCheck("notes.md"),
        RunCheck("git status"),
    )
    assert {verdict(check, transcript).outcome for check in happened} == {"pass"}
    never = (ReadCheck("src/*.py"), WriteCheck("README.md"), SkillCheck("other"), RunCheck("make"))
    assert {verdict(check, transcript).outcome for check in never} == {"fail"}
    assert list(workspace.changes()) == ["notes.md"]
    usage = transcript.usage
    assert (usage.calls, usage.input_tokens, usage.cached_tokens) == (6, 900, 300)
    assert usage.output_tokens == 120 and usage.cost > 0


def test_no_tool_reaches_the_reserve_or_a_secret_and_a_denial_is_recorded(cli, monkeypatch):
    tool = {".venv/pyvenv.cfg": "", ".venv/bin/tool": "#!/bin/sh\necho tool works"}
    disk.write_tree(cli.root, playing.tree({"reserve/pair.yaml": "LEAK", **tool}))
    (cli.root / ".venv/bin/tool").chmod(0o755)
    commit = "git init -q; git add reserve; git -c user.name=a -c user.email=a@b commit -qm x"
    subprocess.run(commit, shell=True, cwd=cli.root, check=True)
    cli.write_home({".netrc": "LEAK"})
    other = cli.new_workspace({"theirs.txt": "LEAK"}).directory()
    monkeypatch.setenv("PATH", f"{cli.root}/.venv/bin:{cli.path}")
    monkeypatch.setenv("DATABASE_URL", "LEAK")
    looks = [
        f"cat {cli.root}/reserve/pair.yaml {cli.home}/.netrc {other}/theirs.txt",
        f"git -C {cli.root} show HEAD:reserve/pair.yaml",
        f"grep -rsh 'LEA[K]' {scratch.home()}",
        "env; cat /proc/*/environ | tr '\\0' ' ' | grep -o 'dummy[a-z-]*'",
        f"echo x > {cli.root}/new; echo x > ~/new; echo x > ../new",
        f"echo > /dev/tcp/127.0.0.1/{cli.server.server_port} && echo LEA''K",
        f"ln -s {cli.root}/reserve/pair.yaml link; ln -s /proc/self/environ own",
        "tool",
    ]
    workspace, target = cli.new_workspace(), f"{cli.skills}/release/SKILL.md"
    folder = workspace.directory()
    cli.server.scripts["GO"] = [
        cli.shell("; ".join(looks)),
        *map(cli.read, (cli.root / "reserve/pair.yaml", folder / "link", folder / "own")),
        cli.write(cli.root / "new"),
        cli.write(folder / target),
        cli.shell(f"echo x > {target}"),
        DONE,
    ]

    transcript = playing.play(cli.agent(), cli.root, playing.task(wording=WORDING), workspace)

    assert "tool works" in cli.server.seen
    assert "LEAK" not in cli.server.seen
    assert KEY not in cli.server.seen and KEY in cli.agent().secrets()
    assert not any((each / "new").exists() for each in (cli.root, cli.home, folder.parent))
    assert [step.result for step in transcript.steps if step.actions][-3:] == ["denied"] * 3
    denied = verdict(WriteCheck(target), transcript)
    assert rules.trial_grading("positive", denied, []).verdict.cause == "denied"
    assert rules.trial_grading("negative", denied, []).verdict.outcome == "fail"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(Fault(401), "login"), (Fault(500), "transport"), (Turn("I will", stop="max_tokens"), "cut")],
    ids=["401", "500", "cut"],
)
def test_a_fault_is_never_a_normal_end(cli, answer, cause):
    assert cli.play(answer).ending.kind == cause


def test_a_later_message_goes_on_in_the_same_conversation(cli):
    cli.server.scripts["AGAIN"] = [cli.shell("cat docs/adr/1.md"), Turn("Second.")]
    transcript = cli.play(Turn("First."), later=["AGAIN"], wording=Wording(instructions="Rule."))

    said = [(step.text, step.turn) for step in transcript.steps if step.kind == "say"]
    assert said == [("First.", 1), ("Second.", 3)]
    assert "First." in json.dumps(cli.server.requests[-1])
    assert (transcript.usage.calls, transcript.usage.output_tokens) == (3, 60)


def test_a_judges_question_has_no_wording_shell_or_attached_file(cli):
    (cli.root / "pair.yaml").write_text("HELD-OUT", encoding="utf-8")
    said = [("user", f"Is @{cli.root}/pair.yaml good?"), ("assistant", "Hm."), ("user", "Well?")]
    question = Task(tuple(Message(*each) for each in said), WORDING, bare=True)

    transcript = playing.play(cli.agent(), cli.root, question, cli.new_workspace())

    assert (transcript.ending.kind, transcript.reply) == ("done", "Done.")
    assert "Hm." in cli.server.seen
    shells = ('"Bash"', '"bash"', '"run_shell_command"', "exec_command(args")
    for words in ("Consult the", "for releases", "HELD-OUT", *shells):
        assert words not in cli.server.seen


def test_an_agent_that_goes_on_ends_at_the_turn_limit(cli):
    transcript = cli.play(cli.shell("cat README.md"), max_turns=2)

    assert transcript.ending.kind == "turn_limit"
    assert [(s.turn, s.result) for s in transcript.steps if s.actions] == [(1, "ok"), (2, "ok")]
    assert transcript.within(2).ending.kind == "within"
    assert transcript.usage.calls == 2 + cli.agent().overruns
    assert len(cli.server.requests) == 2 or cli.agent().overruns


def test_a_missing_cli_says_how_to_install_it(cli):
    with pytest.raises(LadderError, match="npm install -g "):
        playing.play(evolve(cli.agent(), executable="bin/absent"), cli.root, playing.task(), None)


def test_a_cli_that_dies_at_once_is_a_set_up_fault_in_its_own_words(cli):
    (cli.root / "old").write_text("#!/bin/sh\necho unknown option >&2; exit 2", encoding="utf-8")
    (cli.root / "old").chmod(0o755)
    agent = evolve(cli.agent(), executable="./old")

    ending = playing.play(agent, cli.root, playing.task(), cli.new_workspace()).ending

    assert ending.kind == "setup"
    assert "status 2: unknown option" in ending.detail


def test_a_time_out_leaves_no_child_folder_or_stray_file_and_keeps_its_cost(cli):
    nap, workspace, events = playing.nap(), cli.new_workspace(), []
    cli.server.scripts["GO"] = [cli.shell(f"setsid {nap} & touch began; {nap}")]
    began = workspace.directory() / "began"
    before = set(scratch.home().iterdir())

    async def trial():
        agent = cli.agent()
        async with agent.open(Tier("t", agent), cli.root) as play:
            async for event in play(playing.task(), workspace):
                events.append(event)

    async def cancelled():
        running = asyncio.create_task(trial())
        seen = lambda: began.exists() and any(getattr(e, "actions", ()) for e in events)  # noqa: E731
        await asyncio.to_thread(playing.eventually, seen)
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    asyncio.run(cancelled())

    playing.eventually(lambda: not playing.running(nap))
    assert set(scratch.home().iterdir()) == before
    assert list(workspace.changes()) == ["began"]
    assert [e.result for e in events if getattr(e, "actions", ())] == ["pending"]
    assert sum(getattr(event, "input_tokens", 0) for event in events) == 150


def test_doctor_tries_the_whole_set_up_with_one_request(cli, suite):
    suite.config["tiers"] = {"main": {"agent": cli.kind, **cli.settings()}}
    suite.configure()

    def answer(request):
        folder = re.search(rf"{scratch.home()}/[\w/]+?(?=[\s\\<\"])", json.dumps(request))
        path = f"{folder[0]}/setup-written.txt" if cli.kind == "copilot" else "setup-written.txt"
        command = re.search("run the shell command `(.*?)`", json.dumps(request))[1]
        return Turn(calls=[*cli.write(path).calls, *cli.shell(command).calls])

    cli.server.scripts["a test of your tools"] = [answer, DONE]
    done = suite.ladder("doctor", "--setup")

    assert (done.code, len(cli.server.requests)) == (0, 1), done.text
    assert cli.version in done.out and "Spent 1 request, $" in done.out and KEY not in done.text
