"""Disks and pipes that are not the usual ones."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support import playing


@pytest.mark.parametrize("command", ["status --check", "report", "show queue/positive", "history"])
def test_a_read_only_checkout_can_be_read(suite, command):
    playing.require("" if sys.platform == "linux" else "it takes bubblewrap to mount one")
    assert [suite.run().status, suite.run().status] == ["pass", "clear"]
    root = str(suite.root)
    mounted = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", root, root]
    ladder = [sys.executable, "-m", "ladder", "--suite", root, *command.split()]
    done = subprocess.run([*mounted, *ladder], capture_output=True, encoding="utf-8", check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split()[:20] == suite.ladder(*command.split()).out.split()[:20]


def test_the_private_folder_may_be_a_link_to_another_disk(suite):
    memory = Path("/dev/shm")
    apart = memory.is_dir() and memory.stat().st_dev != suite.root.stat().st_dev
    playing.require("" if apart else "there is no second disk")
    with tempfile.TemporaryDirectory(dir=memory) as elsewhere:
        (suite.root / ".ladder").symlink_to(elsewhere)
        assert [suite.run().status, suite.run().status] == ["pass", "clear"]


def test_a_closed_pipe_is_not_a_failed_level(suite):
    reader, writer = os.pipe()
    os.close(reader)
    process = suite.spawn("status", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 2)
