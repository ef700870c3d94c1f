"""A `python` or `command` agent depends on the files around its suite."""

import json
import os
import pickle
import shutil

import pytest

import ladder
from ladder.core.suite import LevelId
from ladder.engine.ray.payload import pack
from ladder.suite import witness
from ladder.suite.fingerprint import fingerprints
from tests.support.repositories import commit, git
from tests.support.suites import ADR

BOT = f"""
def run(task, desk):
    if "architecture" in task.prompt and task.wording.instructions:
        desk.read({ADR!r})
    return "Done."
"""
STALE = ("stale", ["agent's files"])
CLEAR = ("clear", [])


def status(suite):
    [level] = suite.ladder("status", "--json").json["levels"]
    return level["status"], level["moved"]


def wording(root):
    return fingerprints(ladder.load(root), LevelId("", 1))["main"].wording


def exposed(suite):
    return suite.ladder("reserve", "status", "--json").json["exposed"]


@pytest.fixture
def loose(suite):
    suite.write("bot.py", BOT)
    suite.write("prompt.md", "One.\n")
    suite.write("../src/app.py", "UNCOPIED = 1\n")
    suite.pair("held", folder="reserve")
    tier = {"agent": "python", "function": "bot:run"}
    suite.configure(tiers={"main": tier}, levels={1: {"reps": 5, "clear_after": 1}})
    return suite


@pytest.fixture
def tracked(loose):
    commit(loose.root.parent)
    assert loose.run().status == "clear"
    return loose


@pytest.mark.parametrize("path", ["../src/app.py", "prompt.md", "bot.py"])
def test_an_edit_to_any_tracked_file_is_stale_until_it_is_undone(tracked, path):
    before = tracked.read(path)
    tracked.write(path, before + "# More.\n")
    assert "(agent's files changed)" in tracked.ladder("status").out
    tracked.write(path, before)
    assert status(tracked) == CLEAR
    (tracked.root / "../src/app.py").unlink()
    assert status(tracked) == STALE


def test_a_command_that_names_no_file_depends_on_them_too(tracked):
    tracked.configure(tiers={"main": {"agent": "command", "command": "python -m app"}})
    before = wording(tracked.root)
    tracked.write("../src/app.py", "Other.\n")
    assert wording(tracked.root) != before


def test_committing_an_edit_changes_nothing_more(tracked):
    tracked.write('../src/a "b" é.py', "One.\n")
    (link := tracked.root / "link").symlink_to("bot.py")
    commit(tracked.root.parent)
    tracked.write('../src/a "b" é.py', "Two.\r\n")
    link.unlink()
    link.symlink_to("prompt.md")
    before = wording(tracked.root)
    commit(tracked.root.parent)
    assert wording(tracked.root) == before


def test_new_code_counts_before_it_is_added_but_other_new_files_do_not(tracked):
    others = ("out.txt", "env/lib/site-packages/a.py", "other/ladder.toml", "other/fixtures/a/b.py")
    for path in others:
        tracked.write(f"../{path}", "New.\n")
    assert status(tracked) == CLEAR
    policy = tracked.write("../src/policy.py", "LIMIT = 1\n")
    assert status(tracked) == STALE
    before = wording(tracked.root)
    git(tracked.root, "add", policy)
    assert wording(tracked.root) == before


def test_a_page_or_a_document_is_known_as_a_report_in_any_folder(tracked):
    for flag, name in (("--html", "index.html"), ("--markdown", "evals.md")):
        assert tracked.ladder("report", flag, tracked.write(f"../docs/{name}", "")).code == 0
    commit(tracked.root.parent)
    assert status(tracked) == CLEAR


def test_a_file_that_git_was_told_to_overlook_still_counts(tracked):
    git(tracked.root, "update-index", "--assume-unchanged", "prompt.md")
    tracked.write("prompt.md", "Two.\n")
    assert status(tracked) == STALE


@pytest.mark.parametrize("in_git", [True, False])
def test_what_ladder_writes_makes_nothing_stale(loose, in_git):
    save = commit if in_git else lambda _: None
    save(loose.root.parent)
    loose.run()
    for kind in ("html", "markdown", "junit", "jsonl", "csv", "atif"):
        name = {"markdown": "a.md", "junit": "a.xml", "atif": "out"}.get(kind, f"a.{kind}")
        assert loose.ladder("report", f"--{kind}", loose.root / name).code == 0
    loose.write("a.json", loose.ladder("status", "--json").out)
    loose.write("labels/kind.jsonl", "")
    loose.write("../other/ladder.toml", "")
    loose.write("../other/ladder.history", "")
    loose.write("inbox/level-1/draft.yaml", "")
    save(loose.root.parent)
    assert status(loose) == CLEAR


def test_a_fresh_clone_and_a_windows_checkout_agree(tracked, tmp_path_factory):
    for endings in ("false", "true"):
        clone = tmp_path_factory.mktemp("clone")
        git(clone, "clone", "--config", f"core.autocrlf={endings}", tracked.root.parent, ".")
        assert (b"\r" in (clone / "src/app.py").read_bytes()) == (endings == "true")
        os.utime(clone / "src/app.py", (0, 0))
        assert wording(clone / "suite") == wording(tracked.root)


def test_a_submodules_files_count(tracked, tmp_path_factory):
    library = tmp_path_factory.mktemp("library")
    (library / "a.py").write_text("1", encoding="utf-8")
    commit(library)
    git(tracked.root.parent, "submodule", "add", library, "library")
    before = wording(tracked.root)
    tracked.write("../library/a.py", "2")
    assert wording(tracked.root) != before


def test_listed_files_narrow_what_counts(tracked):
    tracked.configure(wording={"files": ["prompt.md"]})
    tracked.run()
    tracked.write("../src/app.py", "Other.\n")
    assert status(tracked) == CLEAR
    tracked.write("prompt.md", "Two.\n")
    assert status(tracked) == STALE


def test_a_variant_that_is_copied_over_the_shipped_file_keeps_its_result(tracked):
    tracked.configure(wording={"instructions": "prompt.md"})
    variant = tracked.write("tuned/v2/instructions.md", "Two.\n")
    tracked.run("--wording", variant.parent)
    shutil.copy(variant, tracked.root / "prompt.md")
    assert status(tracked) == CLEAR


def test_with_no_repository_the_suites_folder_counts(loose):
    loose.run()
    for path in ("bot.log", ".env", "env/pyvenv.cfg", "node_modules/a.js", "../src/app.py"):
        loose.write(path, "Other.\n")
    assert status(loose) == CLEAR
    loose.write("prompt.md", "Two.\n")
    assert status(loose) == STALE


def test_a_repository_that_git_cannot_read_is_an_error(loose):
    loose.write("../.git", "gitdir: gone")
    done = loose.ladder("status")
    assert (done.code, "name them under `files`" in done.err) == (2, True)


def test_the_files_are_neither_stored_nor_sent(tracked):
    loaded = ladder.load(tracked.root)
    assert b"UNCOPIED" not in pickle.dumps(pack(loaded, loaded.scenarios(), ["main"], False))
    assert "app.py" not in tracked.ladder("history", "--diff").out
    stored = (path.read_bytes() for path in (tracked.root / ".ladder").glob("ladder.db*"))
    assert b"UNCOPIED" not in b"".join(stored)


def test_an_edit_spends_the_reserve_unless_its_exposure_never_covered_the_file(tracked):
    tracked.ladder("reserve", "run", "--yes")
    commit(tracked.root.parent)
    assert exposed(tracked) == 1
    tracked.write("../src/app.py", "Other.\n")
    assert exposed(tracked) == 0

    lines = [json.loads(line) for line in tracked.read("ladder.lock").splitlines()]
    source = ladder.core.files.digest(ladder.load(tracked.root).tier().source)[:12]
    for line in (line for line in lines if line.pop("around", False)):
        line |= {"source": source, "sources": [source]}
    tracked.write("ladder.lock", "".join(json.dumps(line) + "\n" for line in lines))
    for copy in witness.copies(tracked.root, "ledger"):
        copy.unlink()  # The first release kept none.
    assert exposed(tracked) == 1


def test_with_no_repository_an_ignored_file_does_not_count(loose):
    loose.write(".gitignore", "out/\n")
    before = wording(loose.root)
    loose.write("out/answer.txt", "One.\n")
    assert wording(loose.root) == before


def test_an_ignored_file_counts_once_it_is_included(tracked):
    tracked.write("../.gitignore", "dist/\n")
    tracked.write("../dist/bot.js", "One.\n")
    tracked.configure(files={"include": ["../dist"]})
    before = wording(tracked.root)
    tracked.write("../dist/bot.js", "Two.\n")
    assert wording(tracked.root) != before
