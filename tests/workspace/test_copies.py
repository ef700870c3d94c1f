"""Trials on a large fixture share folders, and still neither meet nor hide each other's changes."""

import asyncio
import sys
import threading

import pytest

from ladder.agents.tools import Toolbox
from ladder.core.files import File
from ladder.core.moves import Call
from ladder.models.endpoint import TRIAL_CLOCK
from ladder.workspace import disk, sandbox
from ladder.workspace.overlay import Overlay
from tests.support.playing import task

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or bool(sandbox.missing()), reason="needs Linux's sandbox"
)
LARGE = {f"p{n // 50}/deep/f{n}": File(b"old\n") for n in range(250)} | {
    "run.sh": File(b"true\n", "executable"),
    "link": File(b"run.sh", "link"),
}
LOOK = """find . -printf '%p %y %m %n %l\\n' | sort | md5sum; cat p*/deep/* | md5sum
find . -newer run.sh; find . -printf '%T@\\n' | sort -u | wc -l"""


def trial(*calls, base=LARGE):
    with Overlay(base) as workspace:
        box = Toolbox(task("Go."), workspace, shell=True)
        for each in calls:
            call = Call("run_command", {"command": each}) if isinstance(each, str) else each
            step = asyncio.run(box.perform(call))
        assert step.result == "ok", step.text
        return step.text, set(workspace.changes()), workspace.root


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("echo new > p0/deep/f1; touch -r run.sh p0/deep/f1", {"p0/deep/f1"}),
        ("rm p0/deep/f1; mkdir -p p0/deep/f1 a/b; echo > c", {"p0/deep/f1", "c"}),
        ("chmod 600 p0/deep/f1; chmod 700 p1; chmod -x run.sh; touch p2/deep/f100", {"run.sh"}),
        ("ln -f p0/deep/f1 p0/deep/f2; ln -sf p0 link; mkfifo pipe", {"link"}),
        ("mkdir .git p0/__pycache__; echo > .git/HEAD; echo > p0/__pycache__/a", set()),
        ("mv p4 q; ln -s q p4; mv q p4.old; rm p4; mv p4.old p4", set()),
    ],
)
def test_a_change_is_seen_and_the_next_trial_finds_none_of_it(command, changed):
    clean, _, folder = trial(LOOK)
    assert trial(command)[1:] == (changed, folder)
    assert trial(LOOK) == (clean, set(), folder)


def test_a_folder_whose_own_mode_was_changed_is_not_used_again():
    clean = trial(LOOK)[0]
    trial("chmod 711 .")
    assert trial(LOOK)[0] == clean


def test_a_folder_serves_another_fixture_and_keeps_what_a_tool_wrote_newer():
    trial("true")
    other = {**{p: f for p, f in LARGE.items() if p[:2] != "p0"}, "p1/deep/f50": File(b"two\n")}
    write = Call("write_file", {"path": "p2/deep/f100", "content": "mine\n"})
    look = "ls; cat p1/deep/f50 p2/deep/f100; find . -type f -newer run.sh"
    said, changed, _ = trial(write, look, base=other)
    assert " ".join(said.split()) == "link p1 p2 p3 p4 run.sh two mine ./p2/deep/f100"
    assert changed == {"p2/deep/f100"}
    assert trial("cat p1/deep/f50 p2/deep/f100")[0] == "old\nold\n"


def test_a_folder_that_any_process_was_let_into_is_never_used_again():
    with Overlay(LARGE) as workspace:
        folder = workspace.directory()
        workspace.changes()
    assert not folder.exists()


def test_the_copy_is_made_off_the_trials_clock_and_off_the_other_trials_thread(monkeypatch):
    seen, write_tree = set(), disk.write_tree

    async def play():
        async with asyncio.timeout(60) as clock:
            TRIAL_CLOCK.set(clock)

            def watched(*args):
                seen.add((clock.when(), threading.current_thread() is threading.main_thread()))
                write_tree(*args)

            monkeypatch.setattr(disk, "write_tree", watched)
            with Overlay({"a": File(b"")}) as workspace:
                box = Toolbox(task("Go."), workspace, shell=True)
                await box.perform(Call("run_command", {"command": "true"}))

    asyncio.run(play())
    assert seen == {(None, False)}
