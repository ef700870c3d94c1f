"""The copy behind `workspace.path` is ladder's work, and is charged to no trial."""

import asyncio

import pytest

from ladder.agents import python
from ladder.models.endpoint import TRIAL_CLOCK
from ladder.workspace import disk

AGENTS = {
    "sync": "def run(task, workspace):\n    return (workspace / 'main.py').read_text()\n",
    "async": "import asyncio\nasync def run(task, workspace):\n    await asyncio.sleep(0.01)\n"
    "    return (workspace / 'main.py').read_text()\n",
}


@pytest.mark.parametrize("kind", AGENTS)
def test_no_clock_that_waits_for_the_copy_runs(suite, monkeypatch, kind):
    clocks, running = {}, []
    call, write_tree = python._call, disk.write_tree

    def noted(function, used, task, workspace, spans):
        clocks[asyncio.current_task()] = (workspace, TRIAL_CLOCK.get())
        return call(function, used, task, workspace, spans)

    def watched(folder, tree):
        if kind == "sync":
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0), [*clocks][-1].get_loop()).result()
        live = [each for each in clocks.values() if not each[0]._closed]
        waiting = (clock for workspace, clock in live if not workspace.root)
        running.extend(clock.when() is not None for clock in waiting)
        write_tree(folder, tree)

    monkeypatch.setattr(python, "_call", noted)
    monkeypatch.setattr(disk, "write_tree", watched)
    suite.write("own.py", AGENTS[kind])
    suite.tier("own", agent="python", function="own:run", concurrency=1 if kind == "sync" else 4)
    suite.run("--tier", "own", "--reps", 2)
    assert running and not any(running)
    assert "hello" in suite.ladder("show", "queue/negative", "--tier", "own").out
