"""The `command` agent, on real programs."""

import json
import shlex

import pytest

from ladder.agents.command import CommandAgent
from ladder.core.agent import MockTool, Wording
from ladder.core.errors import Invalid, LadderError
from ladder.workspace import disk, sandbox
from ladder.workspace.overlay import Overlay
from tests.support import playing
from tests.support.playing import sandboxed  # noqa: F401


@pytest.fixture
def play(tmp_path):
    def played(script, later=(), env=None, **task):
        (tmp_path / "my agent.sh").write_text(script, encoding="utf-8")
        agent = CommandAgent("sh 'my agent.sh'", env or {})
        with Overlay(playing.tree({"a.md": "one"}), hidden=(tmp_path,)) as workspace:
            return playing.play(agent, tmp_path, playing.task(**task), workspace, later)

    return played


def printing(*lines):
    return shlex.join(["printf", "%s\\n", *lines])


def test_the_task_comes_in_as_json_and_the_workspace_is_the_working_folder(play, tmp_path):
    script = f"cat > {tmp_path}/task.json; cat a.md; git log --format=%s"
    tools = (MockTool("lookup", returns="7"),)
    transcript = play(script, ["Again, é"], wording=Wording(instructions="Rule."), tools=tools)

    task = json.loads((tmp_path / "task.json").read_text(encoding="utf-8"))
    assert [each["text"] for each in task["messages"]] == ["GO", "oneInitial commit", "Again, é"]
    assert (task["prompt"], task["instructions"]) == ("Again, é", "Rule.")
    assert task["tools"][0]["returns"] == "7"
    assert transcript.ending.kind == "done"


@pytest.mark.parametrize(
    "reply",
    [
        "Two\n\nparagraphs.",
        '{"total": 3}',
        '{"model": "T", "year": 1908}',
        '{"result": "ok"}',
        '[\n  {"tool": "hammer"}\n]',
        "42",
    ],
)
def test_plain_output_is_the_reply_even_when_it_is_json(play, reply):
    transcript = play(printing(reply))
    assert (transcript.reply, len(transcript.steps)) == (reply, 1)


def test_events_become_steps_evidence_cost_and_proof(play):
    events = [
        {"model": "mine-1"},
        {"read": "a.md", "output": "one"},
        {"write": {"path": "b.md", "content": ""}, "result": "denied"},
        {"evidence": {"draft": 1}},
        {"usage": {"cost": 0.5}},
        {"say": "Done."},
    ]
    transcript = play(printing("starting up", *map(json.dumps, events)))

    calls = [(str(step.actions[0]), step.result) for step in transcript.steps[:2]]
    assert calls == [("read a.md", "ok"), ("write b.md", "denied")]
    assert (transcript.reply, transcript.usage.cost) == ("Done.", 0.5)
    assert (transcript.proof.model, transcript.attachments[0].value) == ("mine-1", 1)


def test_events_may_be_followed_by_a_plain_json_reply(play):
    assert play(printing('{"read": "a.md"}', '{"total": 3}')).reply == '{"total": 3}'


@pytest.mark.parametrize(
    "lines",
    [
        ['{"raed": "a.md"}', '{"say": "Done."}'],
        ['{"read": "a.md", "why": "to know"}', '{"say": "Done."}'],
        ['{"read": 3}', "Done."],
        ['{"usage": {"cost": "a lot"}}', "Done."],
    ],
)
def test_a_bad_event_is_a_crash_and_never_an_absent_step(play, lines):
    assert play(printing(*lines)).ending.kind == "crash"


def test_a_crash_keeps_its_steps_and_last_words(play):
    transcript = play(printing('{"read": "a.md"}', "I will") + "; echo broken >&2; exit 3")

    assert transcript.ending.detail == "the command exited with status 3: broken"
    assert (transcript.ending.kind, transcript.steps[0].tool) == ("crash", "read_file")


def test_its_own_ending_outranks_its_exit_status(play):
    assert play(printing('{"ending": "rate_limit"}') + "; exit 1").ending.kind == "rate_limit"


def test_endless_output_is_refused(play):
    assert play("yes $(printf %05000d 0)").ending.kind == "too_large"


@pytest.mark.parametrize("lacking", ["", "there is no sandbox"])
def test_what_it_leaves_in_the_background_ends_with_it(play, monkeypatch, lacking):
    if lacking:
        monkeypatch.setattr(sandbox, "missing", lambda: lacking)
    nap = playing.nap()

    assert play(f"{nap} & echo Done.", prompt="unread " * 100_000).reply == "Done."
    playing.eventually(lambda: not playing.running(nap))


@pytest.mark.usefixtures("sandboxed")
def test_it_has_its_own_files_and_keys_but_not_the_pairs_or_results(play, tmp_path, monkeypatch):
    names = ("scenarios/a", "reserve/a", "inbox/a", ".ladder/ladder.db", ".git/objects/a")
    disk.write_tree(tmp_path, playing.tree(dict.fromkeys(names, "LEAK") | {"lib": "mine "}))
    monkeypatch.setenv("OWN", "key")
    script = f"cd {tmp_path}; cat {' '.join(names)} lib; echo $OWN $COPY"

    assert play(script, env={"COPY": "$OWN"}).reply == "mine key key"


def test_its_sources_are_the_words_that_could_be_files_of_the_suite():
    agent = CommandAgent(
        ("python", "./bin/agent.py", "--model", "llama3:8b", "/etc/hosts", "x" * 300)
    )
    assert agent.sources() == ("python", "bin/agent.py")


@pytest.mark.parametrize("command", ["", "sh 'open", "agent | tee log"])
def test_a_command_that_cannot_be_meant_is_a_mistake(command):
    with pytest.raises(Invalid):
        CommandAgent(command)


@pytest.mark.parametrize(("name", "remedy"), [("absent", "cannot find"), ("./plain", "chmod")])
def test_a_program_that_cannot_start_stops_the_run_before_any_trial(tmp_path, name, remedy):
    (tmp_path / "plain").touch()
    with pytest.raises(LadderError, match=remedy):
        playing.play(CommandAgent(name), tmp_path, playing.task(), None)


def test_a_variable_that_the_tier_takes_must_be_set(play):
    with pytest.raises(LadderError, match="takes \\$NO_SUCH_KEY"):
        play("echo hi", env={"SERVICE_KEY": "Bearer ${NO_SUCH_KEY}"})


@pytest.mark.parametrize("command", ["sh agent.sh", ["sh", "agent.sh"]])
def test_a_command_tier_runs_a_level_through_the_command_line(suite, command):
    read = """echo '{"read": "docs/adr/0001-queue.md"}'"""
    suite.write("agent.sh", f"if grep -q architecture; then {read}; fi\necho Done.\n")
    suite.configure(tiers={"main": {"agent": "command", "command": command}})
    assert suite.run().status == "pass"
