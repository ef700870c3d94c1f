"""A hook that works in real use works in a trial, or the trial says that it did not."""

import json

import pytest

from ladder.core.agent import Wording
from ladder.core.files import File
from ladder.workspace import disk
from ladder.workspace.view import MAC
from tests.agents.test_coding_hooks import DONE, MANIFEST, SETTINGS, hooks
from tests.support import playing
from tests.support.clis import on

pytestmark = [pytest.mark.clis, on("claude")]


def plugin(wiring, **files):
    files[MANIFEST] = json.dumps({"name": "a", "hooks": wiring})
    return Wording(plugins={"a": playing.tree(files)})


@pytest.mark.skipif(MAC, reason="needs bubblewrap")
def test_a_hook_that_warns_once_remembers_that_for_one_trial(cli):
    once = """test -e /tmp/warned -a -e ~/.claude/warned && exit 0
        touch /tmp/warned ~/.claude/warned; echo Operation not permitted >&2; exit 2"""
    wording = plugin(hooks("PreToolUse", once, matcher="Write"))
    for _ in range(2):
        transcript = cli.play(cli.write("a"), cli.write("a"), DONE, wording=wording)
        assert [step.result for step in transcript.steps[:2]] == ["denied", "ok"]
    assert not list(cli.home.rglob("warned"))


@pytest.mark.parametrize(
    ("event", "command", "kind"),
    [
        ("SessionStart", 'echo > "$CLAUDE_PLUGIN_ROOT/log" && echo Be brief.', "setup"),
        ("UserPromptSubmit", '"$CLAUDE_PLUGIN_ROOT/dist/remind"', "setup"),
        ("UserPromptSubmit", "echo nothing to add >&2; exit 1", "done"),
        ("Stop", "play-a-sound", "done"),
    ],
)
def test_the_model_is_not_judged_without_a_hook_that_steers_it(cli, event, command, kind):
    ending = cli.play(DONE, wording=plugin(hooks(event, command))).ending
    assert (ending.kind, event in ending.detail) == (kind, kind == "setup")


def test_files_that_can_hold_no_hook_stop_nothing(cli):
    wording = plugin({}, **{"template.md": "---\nhooks: {{yours}} here\n---\n"})
    workspace = cli.new_workspace({SETTINGS: ""})
    link = {".claude/commands/a.md": File(b"../../../shared/a.md", "link")}
    disk.write_tree(workspace.directory(), link)
    transcript = playing.play(cli.agent(), cli.root, playing.task(wording=wording), workspace)
    assert transcript.ending.kind == "done"
