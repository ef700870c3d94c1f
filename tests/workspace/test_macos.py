"""What ladder would give macOS's sandbox. Nothing here runs in it."""

import os

from ladder.core.transcript import Action
from ladder.workspace import disk, sandbox, toolchains, view
from ladder.workspace.overlay import Overlay
from tests.support import playing


def test_commands_get_a_home_that_they_can_use_with_only_the_toolchains(tmp_path, monkeypatch):
    home, temporary = tmp_path / "home", tmp_path / "temporary"
    files = {".gitconfig": "", ".pyenv/shims/python": "", ".cargo/registry/a": "", ".cargo/key": ""}
    disk.write_tree(home, playing.tree(files))
    temporary.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", f"{home}/.pyenv/shims:{os.defpath}")
    assert sandbox.environment(temporary)["HOME"] == str(home)
    for module in (sandbox, view):
        monkeypatch.setattr(module, "MAC", True)

    env = sandbox.environment(temporary)
    with Overlay({}) as workspace:
        profile = view.View(sandbox.places(workspace) | {temporary: "write"}).wrap(["git"])[2]

    assert env == sandbox.environment(temporary) and env["HOME"] == f"{temporary}/home"
    assert [(temporary / "home" / name).exists() for name in files] == [False, True, True, False]
    assert f'(allow file-write* (subpath "{temporary}"))' in profile
    assert f'(allow file-read-data (subpath "{home}/.pyenv"))' in profile
    assert f'(allow file-read-data (subpath "{home}"))' not in profile


def test_apples_developer_tools_count_as_a_toolchain(tmp_path, monkeypatch):
    tools = ("Library/Developer", "Applications/Xcode_16.app", "private/var/select")
    for name in (*tools, "Applications/Mail.app"):
        (tmp_path / name).mkdir(parents=True)
    found = toolchains.apples(tmp_path)
    monkeypatch.setattr(toolchains, "apples", lambda: found)

    let_in = {path for path in toolchains.folders(tmp_path / "home") if tmp_path in path.parents}
    assert let_in == {tmp_path / name for name in tools}


def test_xcruns_warning_is_no_refused_write():
    actions = [Action("run", "git diff > a"), Action("write", "a")]
    warning = (
        "git: error: couldn't create cache file '/tmp/xcrun_db-a1' (errno=Operation not permitted)"
    )
    assert not sandbox.refused_write(actions, warning)
    assert sandbox.refused_write(actions, f"{warning}\nsh: a: Operation not permitted")
