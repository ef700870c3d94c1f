"""The file tools and the mock tools, as a model meets them."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ladder.agents.tools import Toolbox
from ladder.core.agent import Task
from ladder.core.files import File
from ladder.core.moves import Call
from ladder.core.transcript import Action
from ladder.workspace.overlay import Overlay
from tests.support.server import call, in_turn, say
from tests.support.suites import ADR


def results(suite, server, *calls):
    server.script = in_turn(sum(calls[1:], calls[0]), say("Done."))
    suite.run("--scenario", "queue/positive", "--reps", 1)
    return server.requests[-1].results


@pytest.mark.parametrize("on_disk", [False, True])
def test_no_call_leaves_the_workspace(tmp_path, on_disk):
    outside = tmp_path / "outside.txt"
    outside.write_text("private", encoding="utf-8")
    links = {"file": str(outside), "folder": str(tmp_path), "up": "..", "hop": "folder"}
    base = {name: File(target.encode(), "link") for name, target in links.items()}
    with Overlay(base | {"a/b": File(b"")}) as workspace:
        if on_disk:
            workspace.directory()
        toolbox = Toolbox(Task(()), workspace)
        for path in (
            str(outside),
            "../x",
            "a/../../x",
            "file",
            "folder/outside.txt",
            "up/x",
            "hop/new",
        ):
            for tool in ("read_file", "list_dir", "write_file", "edit_file"):
                args = {"path": path, "content": "x", "old": "private", "new": "x"}
                assert toolbox.call(Call(tool, args)).result == "denied", (tool, path)
        assert toolbox.call(Call("search", {"pattern": "private"})).text == "[no matches]"
        assert (
            asyncio.run(toolbox.perform(Call("run_command", {"command": "id"}))).result == "denied"
        )
        assert workspace.changes() == {}
    assert [path.name for path in tmp_path.iterdir()] == ["outside.txt"]
    assert outside.read_text(encoding="utf-8") == "private"


paths = st.lists(st.sampled_from(["a", "b", "in", "f", "."]), min_size=1, max_size=3).map("/".join)


@given(
    st.lists(st.tuples(st.sampled_from(["read_file", "write_file", "list_dir"]), paths), max_size=6)
)
def test_a_workspace_in_memory_acts_like_one_on_disk(calls):
    base = {"a/f": File(b"old"), "in": File(b"a", "link")}
    seen = []
    for on_disk in (False, True):
        with Overlay(base) as workspace:
            if on_disk:
                workspace.directory()
            toolbox = Toolbox(Task(()), workspace)
            steps = [
                toolbox.call(Call(tool, {"path": path, "content": path})) for tool, path in calls
            ]
            seen.append(([(s.result, s.actions) for s in steps], workspace.changes()))
    assert seen[0] == seen[1]


def test_the_file_tools_read_search_and_edit_without_a_copy_on_disk(suite, server, monkeypatch):
    monkeypatch.delattr("ladder.workspace.disk.write_tree")
    suite.tier(shell=False)
    assert results(
        suite,
        server,
        call("list_dir", path="."),
        call("search", pattern="outbox"),
        call("edit_file", path="main.py", old="hello", new="bye"),
        call("read_file", path="./main.py"),
        call("search", pattern="("),
        call("read_file"),
        call("absent"),
    ) == [
        "docs/\nmain.py",
        f"{ADR}:2: Use the outbox table.",
        "Wrote main.py.",
        "print('bye')\n",
        "not a regular expression: missing ) at position 5",
        "read_file takes text for path",
        "there is no tool named absent",
    ]


def test_a_read_through_a_link_is_a_read_of_its_target(suite, server):
    (suite.root / "fixtures/app/decisions").symlink_to("docs/adr")
    results(suite, server, call("read_file", path="decisions/0001-queue.md"))
    assert suite.query("select outcome from trials") == [{"outcome": "pass"}]


def test_a_side_lays_its_own_files_and_returns_over_the_suites(suite, server):
    suite.configure(tools={"lookup": {"returns": "record 7"}, "other": {"returns": {"a": 1}}})
    suite.pair(
        "queue",
        files={"a.txt": "pair"},
        positive={"files": {"a.txt": "side"}, "tools": {"lookup": "record 9"}},
    )
    found = results(suite, server, call("lookup"), call("other"), call("read_file", path="a.txt"))
    assert found == ["record 9", '{"a": 1}', "side"]


def test_long_tool_output_is_cut_and_says_so(suite, server):
    suite.write("fixtures/app/long.txt", "x" * 150_000)
    [found] = results(suite, server, call("read_file", path="long.txt"))
    assert found == "x" * 100_000 + "\n[cut at 100,000 characters]"


def test_an_agent_without_the_means_to_trigger_is_a_set_up_error(suite, server):
    suite.configure(behaviour={"trigger": {"run": "pytest"}})
    suite.tier(shell=False)
    assert "cannot run: the tier sets shell = false" in suite.run().err
    suite.configure(behaviour={"trigger": {"write": "*.md"}}, tiers={"main": {"agent": "local"}})
    suite.pair("queue", fixture=None)
    assert "no tools in queue/positive's empty workspace" in suite.run().err


def test_a_read_by_a_guessed_absolute_path_is_a_denied_attempt(suite, server):
    server.script = in_turn(call("read_file", path=f"/repo/{ADR}"), say("Done."))
    assert [each["status"] for each in suite.run().scenarios.values()] == ["inconclusive", "fail"]


def test_a_read_by_the_real_absolute_path_is_a_read():
    with Overlay({"a.md": File(b"")}) as workspace:
        command = Call("run_command", {"command": f"cat {workspace.directory()}/a.md"})
        assert Action("read", "a.md") in Toolbox(Task(()), workspace).step(command, "ok").actions
