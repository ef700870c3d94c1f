"""The sandbox, the git repository and child processes, on the real bubblewrap."""

import asyncio
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ladder.core import limits
from ladder.core.transcript import Unknown
from ladder.workspace import disk, git, sandbox
from ladder.workspace.overlay import Overlay
from tests.support import playing
from tests.support.playing import sandboxed  # noqa: F401

pytestmark = pytest.mark.usefixtures("sandboxed")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    files = {"home/.ssh/id": "LEAK", "home/.pyenv/version": "3.11", "suite/reserve/a.yaml": "LEAK"}
    disk.write_tree(tmp_path, playing.tree(files))
    with Overlay(playing.tree({"a.txt": "one\n"}), hidden=(tmp_path / "suite",)) as workspace:
        yield workspace


def run(workspace, command, timeout=None):
    return asyncio.run(sandbox.run(workspace, command, timeout))


def test_a_command_changes_its_workspace_and_gives_its_status_and_both_outputs(workspace):
    done = run(workspace, "cat a.txt | tee b.txt; echo two >&2; exit 3")

    assert done == sandbox.Completed(3, "one\ntwo\n")
    assert list(workspace.changes()) == ["b.txt"]


def test_the_suite_the_home_other_workspaces_and_secrets_are_out_of_reach(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.setenv("SOME_PASSPHRASE", "LEAK")
    with Overlay(playing.tree({"theirs": "LEAK"})) as other:
        files = f"{tmp_path}/suite/reserve/a.yaml ~/.ssh/id {other.directory()}/theirs"
        done = run(workspace, f"cat {files} /proc/*/environ ~/.pyenv/version; env")

    assert "LEAK" not in done.output
    assert "3.11" in done.output


def test_a_hidden_folder_is_hidden_wherever_it_lies():
    with Overlay({}, hidden=(Path("/usr/share"),)) as workspace:
        assert run(workspace, "ls -A /usr/share").output == ""


def test_no_write_outside_the_workspace_lasts(workspace, tmp_path):
    outside = [tmp_path / "suite/new", tmp_path / "home/.pyenv/new", tmp_path / "new"]
    outside.append(workspace.directory().parent / "new")
    done = run(workspace, f"touch {' '.join(map(str, outside))}; echo kept > /tmp/x; cat /tmp/x")

    assert not [path for path in outside if path.exists()]
    assert sandbox.refusal(done.output)
    assert done.output.endswith("kept\n")


def test_there_is_no_network(workspace):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert subprocess.run(["bash", "-c", command]).returncode == 0
        assert run(workspace, command).status != 0


def test_a_virtual_environment_inside_the_hidden_repository_works(workspace, tmp_path, monkeypatch):
    venv = tmp_path / "suite/.venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    monkeypatch.setenv("PATH", f"{venv}/bin:{tmp_path}/suite:{os.defpath}")

    done = run(workspace, f"python -c 'import sys; print(sys.prefix)'; ls -A {venv.parent}")

    assert done.output.split() == [str(venv), ".venv"]


def test_a_long_command_runs_and_long_output_keeps_both_ends(workspace):
    done = run(workspace, f": {'x' * 300_000}; seq 1 500000")

    assert len(done.output) <= limits.TOOL_OUTPUT_CHARS
    assert done.output.startswith("1\n2\n")
    assert done.output.endswith("\n500000\n")


def test_neither_an_end_nor_a_time_out_leaves_a_child(workspace):
    nap = playing.nap()
    assert run(workspace, f"setsid {nap} & echo over").output == "over\n"
    with pytest.raises(Unknown) as raised:
        run(workspace, f"trap '' TERM; setsid {nap} & {nap}", timeout=0.2)

    assert raised.value.cause == "timeout"
    playing.eventually(lambda: not playing.running(nap))


def test_an_unconfined_child_does_not_outlive_a_killed_parent(tmp_path):
    nap = playing.nap()
    script = f"""
import asyncio
from ladder.workspace import process
async def main():
    async with process.start(["/bin/sh", "-c", "{nap} & echo up; wait"], "/", {{}}) as child:
        print(await child.line(), flush=True)
        await child.status()
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"up\n"
        parent.kill()

    playing.eventually(lambda: not playing.running(nap))


def test_without_bubblewrap_nothing_runs_and_the_remedy_is_named(workspace, monkeypatch, request):
    request.addfinalizer(sandbox.missing.cache_clear)
    sandbox.missing.cache_clear()
    monkeypatch.setenv("PATH", "/nowhere")

    with pytest.raises(Unknown, match="install bubblewrap"):
        run(workspace, "touch ran")


def test_the_repository_has_one_commit_whatever_the_users_git_settings(workspace, tmp_path):
    settings = {".gitconfig": "[commit]\ngpgsign = true\n", ".config/git/ignore": "*.txt\n"}
    disk.write_tree(tmp_path / "home", playing.tree(settings))
    asyncio.run(git.init(workspace))
    run(workspace, "echo two >> a.txt; git add a.txt")

    asyncio.run(git.deliver(workspace, playing.tree({"rules [1].md": "Be brief."})))

    seen = run(workspace, "git log --format=%s; git status --short").output
    assert seen == "Initial commit\nM  a.txt\n"
    assert list(workspace.changes()) == ["a.txt"]
