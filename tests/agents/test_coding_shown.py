"""Both real CLIs against a scripted model: a step holds what the model was given, in its turn."""

import json
import shutil

import pytest
from attrs import evolve

from ladder.agents import coding
from ladder.agents.claude_code import log as claude_log
from ladder.agents.streams import text_of
from ladder.core.agent import Wording
from tests.support.cli_model import Fault, Turn
from tests.support.clis import on, skill

pytestmark = pytest.mark.clis
DONE = Turn("Done.")
CUT = Turn("I will", stop="max_tokens")


@pytest.fixture
def saved_log(cli, monkeypatch, tmp_path):
    """Reads the log that Claude Code saved of the last trial."""
    remove, kept = coding.scratch.remove, tmp_path / "kept"

    def keep(folder):
        for logs in folder.glob("claude/projects/*"):
            shutil.copytree(logs, kept, dirs_exist_ok=True)
        remove(folder)

    monkeypatch.setattr(coding.scratch, "remove", keep)
    return lambda: claude_log.read_log(next(kept.glob("*.jsonl")))


def calls(transcript):
    return [step for step in transcript.steps if step.kind == "call"]


@on("codex", "codex-direct")
def test_a_long_output_is_stored_as_the_model_got_it(cli):
    transcript = cli.play(cli.shell("seq 40000; exit 3"), DONE)

    [got] = [text_of(i["output"]) for i in cli.server.requests[-1]["input"] if "output" in i]
    assert "truncated" in got
    assert [step.text for step in calls(transcript) if step.shown] == [got]
    assert [step.result for step in transcript.steps if step.actions] == ["error"]


@on("codex")
def test_a_call_in_a_script_is_not_shown_and_has_the_turn_of_its_script(cli):
    quiet = 'await tools.exec_command({cmd: "cat docs/adr/1.md"}); text("nothing")'
    slow = f'await tools.exec_command({{cmd: "sleep 0.5"}}); {quiet}'
    transcript = cli.play(Turn(calls=[("exec", quiet), ("exec", slow)]), DONE)

    assert "Use the outbox." not in cli.server.seen
    holding = [step for step in transcript.steps if "Use the outbox." in step.text]
    assert [(step.tool, step.shown) for step in holding] == [("exec_command", False)] * 2
    assert {step.turn for step in calls(transcript)} == {1}
    assert transcript.steps[-1].turn == 2


@on("claude")
def test_a_file_that_comes_with_no_call_is_a_read_in_order_and_takes_no_turn(cli, saved_log):
    release = skill("release", body="Follow @docs/steps.md")
    files = {"docs/steps.md": "Tag it.\n", "api/CLAUDE.md": "Keep it small.", "api/a.py": "a = 1"}
    transcript = cli.play(
        cli.use_skill("release"),
        Turn(calls=[("Read", {"file_path": "api/a.py"})]),
        DONE,
        prompt="GO by @docs/adr/1.md",
        files=files,
        wording=Wording(skills=(release,)),
    )

    for each in (transcript, saved_log()):
        assert [(str(s.actions[0]), s.turn, s.result) for s in calls(each)] == [
            ("read docs/adr/1.md", 1, "ok"),
            ("skill release", 1, "ok"),
            ("read docs/steps.md", 1, "ok"),
            ("read api/a.py", 2, "ok"),
            ("read api/CLAUDE.md", 2, "ok"),
        ]
        words = ("Use the outbox.", "Follow @docs/steps.md", "Tag it.", "a = 1", "Keep it small.")
        for step, text in zip(calls(each), words, strict=True):
            assert text in step.text
            assert text in cli.server.seen
        assert (each.ending.kind, each.steps[-1].turn) == ("done", 3)


@on("claude")
def test_what_the_last_turn_or_a_later_message_brings_is_in_that_turn(cli):
    wording = Wording(skills=(skill("release", body="Follow @README.md"),))
    cli.server.scripts["AGAIN"] = [DONE]
    limited = cli.play(cli.use_skill("release"), wording=wording, max_turns=1).within(1)
    later = cli.play(later=["AGAIN by @README.md"])

    assert limited.ending.kind == "within"
    assert [step.turn for step in calls(limited) if "A shop." in step.text] == [1]
    assert [step.turn for step in calls(later) if "A shop." in step.text] == [2]


@pytest.mark.parametrize("within", [1, 3])
@pytest.mark.parametrize("calling", [False, True])
def test_replies_that_are_cut_never_use_up_the_turns_that_count(cli, within, calling):
    reply = evolve(cli.shell("ls"), stop="max_tokens") if calling else CUT
    transcript = cli.play(reply, max_turns=within).within(within)
    assert transcript.gap.cause == "cut"


@on("claude")
@pytest.mark.parametrize("broken", [CUT, Turn("I will", stop="cut")])
def test_the_retry_of_a_broken_reply_is_in_the_same_turn(cli, broken):
    answers = iter([broken, cli.shell("cat README.md"), DONE])
    transcript = cli.play(lambda _: next(answers), retries=1)
    assert [step.turn for step in calls(transcript)] == [1]


def test_a_subagent_that_failed_in_the_turns_that_count_leaves_a_gap(cli):
    cli.server.scripts["LOOK"] = [Fault(500)]
    turns = cli.delegate("LOOK")
    transcript = cli.play(*turns, DONE, max_turns=len(turns))
    assert transcript.within(len(turns)).gap.cause == "transport"


@on("claude")
def test_a_subagent_is_marked_if_it_was_not_given_the_instructions(cli, saved_log):
    kinds = ("Explore", "Plan", "general-purpose", "fork", "plain", "lean")
    own = "---\nname: {}\ndescription: Looks.\n{}---\nLook."
    files = {
        ".claude/agents/plain.md": own.format("plain", ""),
        ".claude/agents/lean.md": own.format("lean", "omitClaudeMd: true\n"),
    }
    given = {}

    def answer(kind, request):
        given[kind] = "Mind the rule." in json.dumps(request)
        return Turn(f"I am {kind}")

    for kind in kinds:
        cli.server.scripts[f"LOOK as {kind}"] = [lambda request, kind=kind: answer(kind, request)]
    asks = ({"description": "Look", "prompt": f"LOOK as {k}", "subagent_type": k} for k in kinds)
    turns = [Turn(calls=[("Agent", each)]) for each in asks]
    transcript = cli.play(*turns, DONE, files=files, wording=Wording(instructions="Mind the rule."))

    assert [kind for kind in kinds if not given[kind]] == ["Explore", "Plan", "lean"]
    for each in (transcript, saved_log()):
        marked = [step.text for step in each.steps if step.uninstructed]
        assert marked == ["I am Explore", "I am Plan", "I am lean"]


@on("codex")
@pytest.mark.parametrize("history", ["all", "none"])
def test_codex_gives_every_subagent_the_instructions(cli, history):
    cli.server.scripts["LOOK"] = [Turn("Seen.")]
    args = {"task_name": "look", "message": "LOOK", "fork_turns": history}
    spawn = Turn(calls=[("collaboration/spawn_agent", args)])
    wording = Wording(instructions="Mind the rule.")
    transcript = cli.play(spawn, cli.delegate("")[1], DONE, wording=wording)

    assert all("Mind the rule." in json.dumps(request) for request in cli.server.requests)
    assert [step.uninstructed for step in transcript.steps if step.parent] == [False]
