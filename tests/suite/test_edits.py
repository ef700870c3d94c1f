"""A killed edit leaves the old suite or the new one."""

import re

import pytest

from ladder.suite import edits
from tests.support.evals import files_in
from tests.support.kills import after_each_kill, killed_at
from tests.support.suites import ladder


def contents(root):
    ladder("--suite", root, "status")
    files = (path for path in root.rglob("*") if path.is_file() and ".ladder" not in path.parts)
    return {p.relative_to(root): re.sub(rb'"at": "[^"]*"', b"", p.read_bytes()) for p in files}


@pytest.mark.parametrize(
    ("command", "writes"), [(["freeze"], 1), (["promote", "a", "b"], 7), (["accept", "--all"], 7)]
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
    assert suite.ladder("status").code == 0
    assert files_in(suite.root) == before


def test_a_killed_edit_that_was_undone_stays_undone(suite):
    before = files_in(suite.root)
    with killed_at(2):
        edits.commit(suite.root, {"a.txt": b"new", "b.txt": b"new"})
    (suite.root / "a.txt").unlink()
    assert (suite.ladder("status").code, files_in(suite.root)) == (0, before)
