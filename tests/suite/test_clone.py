"""The suite is what a clone would have, and `freeze` names all that is left out."""

import os
import shutil

import pytest

import ladder
from tests.support.repositories import commit, git
from tests.support.server import call, say
from tests.support.suites import ADR
from tests.support.suites import ladder as command

SECRET = "PASSWORD=not-for-the-model\n"
SKILL = "---\ndescription: Cut a release.\n---\nTag it.\n"
ORDINARY = {ADR, "main.py"}


def fixture(suite):
    return set(ladder.load(suite.root).scenarios()[0].start())


def stored(suite):
    return b"".join(path.read_bytes() for path in (suite.root / ".ladder").glob("ladder.db*"))


@pytest.fixture(params=["repository", "no repository", "no git", "ignored suite"])
def settle(request, suite, monkeypatch):
    """Called once the files are written: each of the places in which a suite may lie."""

    def place():
        if request.param == "ignored suite":
            suite.write("../.gitignore", suite.read("../.gitignore") + "suite/*\n")
        if request.param != "no repository":
            commit(suite.root.parent)
        if request.param == "no git":
            monkeypatch.setenv("PATH", os.devnull)

    return place


def test_what_git_ignores_is_neither_delivered_nor_stored(suite, server, settle):
    suite.write("../.gitignore", ".env\nnode_modules/\n")
    for path in (".env", "node_modules/a/index.js"):
        suite.write(f"fixtures/app/{path}", SECRET)
    settle()
    said = suite.ladder("freeze").out
    assert "\n  fixtures/app/.env\n  fixtures/app/node_modules\n" in said
    server.script = lambda r: call("search", pattern="PASSWORD") if r.turn == 1 else say("Done.")
    suite.ladder("run", "--reps", 1)
    assert b"no matches" in stored(suite) and b"not-for-the-model" not in stored(suite)
    assert fixture(suite) == ORDINARY


def test_an_included_path_is_let_in_and_its_neighbours_are_not(suite, settle):
    suite.write("../.gitignore", ".env\nnode_modules/\ndist/\nbuild/\n")
    wanted = {".env", "node_modules/a/dist/index.js", "build/deep/one", "old.bak"}
    for path in (*wanted - {"old.bak"}, "build/deep/two", "docs/.env"):
        suite.write(f"fixtures/app/{path}", "")
    paths = (".env", "node_modules/", "build/*/one", "old.bak")
    suite.configure(files={"include": [f"fixtures/app/{path}" for path in paths]})
    settle()
    suite.write("fixtures/app/old.bak", "")
    assert fixture(suite) == ORDINARY | wanted


def test_an_included_path_that_is_not_there_is_a_mistake(suite):
    suite.configure(files={"include": ["fixtures/app/node_modules"]})
    assert "no file matches fixtures/app/node_modules" in suite.ladder("freeze").err


def test_without_git_the_ignore_files_mean_what_they_do_to_git(suite):
    ignores = {
        "..": "*.log\n!keep.log\nbuild/\n/main.py\n# main.py\n\\#x\nspace  \n[bad\nsuite/**/gen\n",
        "fixtures/app": "/top\nout/**\n!out/kept\n!b/build/\ncache/\n!cache/no\n*.py[c]\n{a,b}\r\n",
        "fixtures/app/a": "!*.log\ndeep/x\n",
        "fixtures/app/only": "*\n!*/\n!*.py\n",
    }
    names = (
        "x.log keep.log a/x.log build/x b/build/x b/build/x.log c/build top a/top out/x out/kept"
    )
    names += " cache/no a.pyc {a,b} #x space [bad gen/x a/gen a/deep/x a/z/deep/x only/d/a.py"
    for name in [*names.split(), "only/d/a.txt", "é.log", "é.txt"]:
        suite.write(f"fixtures/app/{name}", "")
    for folder, lines in ignores.items():
        suite.write(f"{folder}/.gitignore", lines)
    without = fixture(suite)
    commit(suite.root.parent)
    tracked = set(git(suite.root / "fixtures/app", "ls-files", "-z").decode().split("\0")[:-1])
    assert without == fixture(suite) == tracked


def test_what_git_tracks_is_delivered_and_a_clone_has_not_drifted(suite, tmp_path_factory):
    forced = {".env", "config.bak", "pkg.orig/a.py"}
    suite.write(".gitignore", ".env\n*.local\n")
    for path in (*forced, "mine.local"):
        suite.write(f"fixtures/app/{path}", "")
    git(suite.root, "init")
    git(suite.root, "add", "--force", "fixtures/app/.env")
    commit(suite.root)
    suite.write("fixtures/app/new.py", "")
    assert fixture(suite) == ORDINARY | forced | {"new.py"}
    suite.ladder("freeze")
    commit(suite.root)
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", suite.root, ".")
    assert command("--suite", clone, "freeze", "--check").code == 0


@pytest.mark.parametrize("in_git", [True, False])
def test_all_else_that_is_left_out_is_named(suite, in_git):
    if in_git:
        commit(suite.root)
    app = suite.root / "fixtures/app"
    (app / "uploads").mkdir()
    (app / "shared").symlink_to("../../wording")
    (app / "inside").symlink_to("docs/../main.py")
    for path in ("fixtures/app/config.bak", "fixtures/app/.DS_Store", "wording/skills/s/evals/a"):
        suite.write(path, "")
    suite.write("wording/skills/s/SKILL.md", SKILL)
    (suite.root / "wording/skills/s/docs").symlink_to(app / "docs")
    left_out = suite.ladder("freeze", "--json").json["left_out"]
    assert left_out == {
        "fixtures/app/.DS_Store": "made by a tool",
        "fixtures/app/config.bak": "an editor's backup",
        "fixtures/app/shared": "what a link leads to",
        "fixtures/app/uploads": "an empty folder",
        "wording/skills/s/docs": "what a link leads to",
        "wording/skills/s/evals": "tests, which the agent must not see",
    }
    again = suite.ladder("freeze").out
    assert all(f"\n  {path}\n" in again for path in left_out)


@pytest.mark.parametrize("how", ["nested", "submodule", "included"])
def test_a_fixture_that_is_a_repository_has_its_own_rules(suite, how, tmp_path_factory):
    app = suite.root / "fixtures/app"
    suite.write("fixtures/app/.gitignore", ".env\n")
    suite.write("fixtures/app/run.log", "")
    commit(app)
    suite.write(".gitignore", "*.log\n" + "fixtures/app\n" * (how == "included"))
    git(suite.root, "init")
    if how == "submodule":
        origin = shutil.move(app, tmp_path_factory.mktemp("origin"))
        git(suite.root, "submodule", "add", origin, "fixtures/app")
    if how == "included":
        assert "fixtures/app: git ignores it" in suite.ladder("freeze").err
        suite.configure(files={"include": "fixtures/app"})
    suite.write("fixtures/app/.env", SECRET)
    assert fixture(suite) == ORDINARY | {".gitignore", "run.log"}


def test_a_plugin_at_the_repositorys_root_ships_only_what_a_clone_has(suite, settle):
    suite.write("../.gitignore", ".env\nnode_modules/\n")
    suite.write("../skills/release/SKILL.md", SKILL)
    for path in (".env", "node_modules/a.js", "skills/release/.env"):
        suite.write(f"../{path}", SECRET)
    (suite.root.parent / "settings").symlink_to(".env")
    suite.configure(wording={"plugins": ".."})
    settle()
    [plugin] = ladder.load(suite.root).wording.plugins.values()
    assert set(plugin) == {".gitignore", "skills/release/SKILL.md"}
    assert "\n  ../.env\n" in suite.ladder("freeze").out


def test_imports_and_globs_in_the_wording_pass_over_ignored_files(suite, settle):
    suite.write("../.gitignore", "*.local.md\n")
    suite.write("wording/instructions.md", "See @rules.md and @me.local.md\n")
    suite.write("wording/rules.md", "Rule.")
    suite.write("../prompts/a.md", "Prompt.")
    for path in ("wording/me.local.md", "../prompts/b.local.md"):
        suite.write(path, SECRET)
    suite.configure(wording={"files": "../prompts/*.md"})
    settle()
    text = b"".join(file.data for file in ladder.load(suite.root).wording.files.values())
    assert b"Rule." in text and b"Prompt." in text and b"PASSWORD" not in text


def test_wording_that_is_named_is_read_though_git_ignores_all_of_it(suite):
    suite.write(".gitignore", "mine/\n.env\n")
    suite.write("mine/skills/release/SKILL.md", SKILL)
    suite.write("mine/skills/release/.env", SECRET)
    commit(suite.root)
    variant = ladder.load(suite.root, suite.root / "mine")
    suite.configure(wording={"skills": "mine/skills"})
    for each in (variant, ladder.load(suite.root)):
        assert [list(skill.files) for skill in each.wording.skills] == [["SKILL.md"]]


def test_a_copy_of_the_shipped_wording_is_the_same_wording(suite):
    suite.write(".gitignore", "dist/\n")
    suite.write("wording/skills/release/SKILL.md", SKILL)
    suite.write("wording/skills/release/dist/tool.js", "")
    suite.configure(files={"include": "wording/skills/release/dist"})
    commit(suite.root)
    copy = shutil.copytree(suite.root / "wording", suite.root / "tuned/v2")
    files = ladder.load(suite.root, copy).wording.files
    assert files == ladder.load(suite.root).wording.files and len(files) == 3


def test_ignored_instructions_are_a_mistake_and_not_an_empty_wording(suite):
    suite.write(".gitignore", "instructions.md\n")
    assert "wording/instructions.md: git ignores it" in suite.ladder("freeze").err


def test_an_agents_ignored_files_work_but_are_not_stored(suite):
    suite.write(".gitignore", "local.py\n.env\n")
    suite.write("local.py", f"KEY = {SECRET!r}")
    suite.write(".env", SECRET)
    suite.write("bot.py", "import local\ndef run(task, desk):\n    return str(len(local.KEY))\n")
    script = {"agent": "command", "command": ["sh", "-c", "echo Done", "./.env"]}
    tiers = {"main": {"agent": "python", "function": "bot:run"}, "script": script}
    suite.configure(tiers=tiers, behaviour={"trigger": None, "require": [{"matches": "27|Done"}]})
    commit(suite.root)
    assert suite.run("--tier", "main", "--tier", "script").code == 0
    assert b"import local" in stored(suite) and b"not-for-the-model" not in stored(suite)


def test_an_ignored_module_with_the_name_of_one_of_pythons_is_a_mistake(suite):
    suite.write(".gitignore", "secrets.py\n")
    suite.write("secrets.py", "KEY = 1")
    suite.write("bot.py", "from secrets import KEY\ndef run(task, desk): ...\n")
    suite.configure(tiers={"main": {"agent": "python", "function": "bot:run"}})
    assert "secrets.py: git ignores it" in suite.ladder("freeze").err


@pytest.mark.parametrize("named", [False, True], ids=["default file", "core.excludesFile"])
def test_the_users_global_ignore_file_applies(suite, settle, named, monkeypatch, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    suite.write("../.claude/skills/a/SKILL.md", SKILL)
    suite.write("../.gitignore", ".claude/\n")
    suite.configure(wording={"skills": ["../.claude/skills"]})
    settle()
    if named and shutil.which("git"):
        suite.write(home / ".gitconfig", "[core]\nexcludesFile = ~/mine\n")
        suite.write(home / "mine", ".env\n")
    else:
        suite.write(home / ".config/git/ignore", ".env\n")
    for folder in ("../.claude/skills/a", "fixtures/app"):
        suite.write(f"{folder}/.env", SECRET)
    [skill] = ladder.load(suite.root).wording.skills
    assert (set(skill.files), fixture(suite)) == ({"SKILL.md"}, ORDINARY)


def test_rules_that_keep_only_the_suites_folders_are_passed_over(suite, settle):
    suite.write("../.gitignore", "*\n!*/\n!.bashrc\n.env\n")
    suite.write("fixtures/app/.env", SECRET)
    settle()
    assert fixture(suite) == ORDINARY
