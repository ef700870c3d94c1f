"""A killed edit leaves the old suite or the new one."""

import re
from pathlib import Path

import pytest

from ladder.suite import edits
from tests.support.evals import files_in
from tests.support.kills import after_each_kill, killed_at
from tests.support.suites import ladder


def contents(root):
    with edits.editing(root):
        pass
    files = (path for path in root.rglob("*") if path.is_file() and ".ladder" not in path.parts)
    return {p.relative_to(root): re.sub(rb'"at": "[^"]*"', b"", p.read_bytes()) for p in files}


@pytest.mark.parametrize(
    ("command", "writes"), [(["freeze"], 1), (["promote", "a", "b"], 8), (["accept", "--all"], 8)]
)
def test_a_kill_at_any_write_leaves_the_old_suite_or_the_new(suite, command, writes):
    for name, folder in zip("abcd", ["reserve", "reserve", "inbox", "inbox"], strict=True):
        suite.pair(name, folder=folder)
    suite.ladder("freeze")
    suite.pair("later")
    old = contents(suite.root)
    *killed, new = map(contents, after_each_kill(suite.root, *command))
    assert (len(killed), new != old) == (writes, True)
    assert all(each in (old, new) for each in killed)


def test_a_reader_sees_a_killed_edit_whole_or_not_at_all_and_writes_nothing(suite):
    for name in "ab":
        suite.pair(name, folder="reserve")
    suite.ladder("freeze")
    held = []
    for root in after_each_kill(suite.root, "promote", "a", "b"):
        before = files_in(root)
        assert ladder("--suite", root, "freeze", "--check").code == 0
        held.append(ladder("--suite", root, "reserve", "status", "--json").json["fresh"])
        assert files_in(root) == before
    assert held == [2, 2, 0, 0, 0, 0, 0, 0, 0]


def test_ctrl_c_leaves_no_half_of_an_edit(suite, monkeypatch):
    replace, interrupts = Path.replace, [KeyboardInterrupt]

    def interrupted(path, target):
        if target.name == "b.txt" and interrupts:
            raise interrupts.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        edits.commit(suite.root, {"a.txt": b"new", "b.txt": b"new"})
    assert (suite.read("a.txt"), suite.read("b.txt")) == ("new", "new")


def test_edits_at_once_lose_nothing(suite):
    for name in "abcd":
        suite.pair(name, folder="reserve")
    suite.ladder("freeze")
    processes = [suite.spawn(*args) for args in (["promote", "a"], ["freeze"], ["promote", "b"])]
    assert [process.communicate() and process.returncode for process in processes] == [0, 0, 0]
    assert suite.ladder("freeze", "--check").code == 0
    assert suite.read("ladder.lock").count('"promoted"') == 2


@pytest.mark.parametrize("path", ["new.txt", "kept.txt", "gone.txt"])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_killed_edit_is_not_finished_over_a_later_one(suite, number, path):
    suite.write("kept.txt", "old")
    suite.write("gone.txt", "old")
    with killed_at(number):
        edits.commit(suite.root, {"new.txt": b"new", "kept.txt": b"new", "gone.txt": None})
    suite.write(path, "mine")
    before = files_in(suite.root)
    with edits.editing(suite.root):
        assert files_in(suite.root) == before


def test_a_killed_edit_that_was_undone_stays_undone(suite):
    before = files_in(suite.root)
    with killed_at(2):
        edits.commit(suite.root, {"a.txt": b"new", "b.txt": b"new"})
    (suite.root / "a.txt").unlink()
    with edits.editing(suite.root):
        assert files_in(suite.root) == before
