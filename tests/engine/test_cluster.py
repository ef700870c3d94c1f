import os
import pickle
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import ladder
from ladder.engine.executor import load_code
from ladder.engine.ray.payload import pack
from ladder.workspace import sandbox
from tests.support import cluster
from tests.support.playing import require


@pytest.fixture
def ray():
    require("" if find_spec("ray") else "ray is not installed")


def test_on_two_real_nodes(ray):
    """Runs on_two_nodes.py with no network but loopback, and ends all that it started."""
    require(sandbox.missing() if sys.platform == "linux" else "network namespaces need Linux")
    apart = "bwrap --unshare-net --unshare-pid --die-with-parent --dev-bind / / --proc /proc"
    tests = Path(__file__).with_name("on_two_nodes.py")
    # Not pytest's own folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.defpath, "HOME": home, "TMPDIR": home, **cluster.SETTINGS}
        command = [*apart.split(), sys.executable, "-m", "pytest", "-p", "no:cacheprovider", tests]
        done = subprocess.run(command, env=env, timeout=600, check=False)
    assert done.returncode == 0


def test_a_missing_extra_is_named(suite, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    for name in ("executor", "nodes"):
        monkeypatch.delitem(sys.modules, f"ladder.engine.ray.{name}", raising=False)
        monkeypatch.delattr(f"ladder.engine.ray.{name}", raising=False)
    done = suite.run("--executor", "ray")
    assert done.code == 2
    assert "pip install '.[ray]'" in done.err


@pytest.mark.parametrize("address", ["", "local", "auto", "ray://127.0.0.1:1", "127.0.0.1:99999"])
def test_no_cluster_is_started_or_guessed(ray, suite, monkeypatch, address):
    monkeypatch.setenv("RAY_ADDRESS", address)
    done = suite.run("--executor", "ray")
    assert done.code == 2
    assert "needs a cluster; set RAY_ADDRESS" in done.err


def test_a_cluster_that_is_down_is_a_set_up_error(ray, suite, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAY_ADDRESS", f"127.0.0.1:{closed.getsockname()[1]}")
        done = suite.run("--executor", "ray")
    assert done.code == 2
    assert "no Ray cluster answers" in done.err
    assert not (suite.root / ".ladder/ladder.db").exists()


def test_the_dashboards_address_is_not_waited_on(ray, suite, server, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", server.url.removeprefix("http://"))
    done = suite.run("--executor", "ray")
    assert done.code == 2
    assert "that is a web server" in done.err


def _packed(suite):
    loaded = ladder.load(suite.root)
    load_code(loaded)
    return pack(loaded, loaded.scenarios(), ["main"], False)


def test_neither_the_reserve_nor_a_key_is_sent(suite, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "UNSENT-key-of-the-driver")
    suite.tier(api_key_env="MY_API_KEY")
    suite.tier("other", agent="command", command="true", env={"A_TOKEN": "UNSENT-other-token"})
    suite.write("held.py", "def check(evidence): return True  # UNSENT")
    suite.write("sent.py", "def check(evidence): return True")
    suite.pair("queue", require=[{"python": "sent:check"}])
    suite.write("fixtures/held/notes.md", "UNSENT")
    suite.write("scenarios/criteria/held.yaml", {"version": 1, "check": {"matches": "UNSENT"}})
    require_ = ["held", {"python": "held:check"}]
    suite.pair("UNSENT", folder="reserve", fixture="held", require=require_)
    sent = pickle.dumps(_packed(suite))
    assert b"the queue part" in sent
    assert b"UNSENT" not in sent


@pytest.mark.parametrize(
    ("tier", "message"),
    [
        ({"command": "true", "env": {"A_TOKEN": "written-in-the-file"}}, "keys are never sent"),
        ({"command": "sh ../agent.sh"}, "outside the suite"),
    ],
)
def test_a_tier_that_cannot_travel_is_refused(suite, tier, message):
    suite.write("../agent.sh", "echo Done.")
    suite.configure(tiers={"main": {"agent": "command", **tier}})
    with pytest.raises(ladder.LadderError, match=message):
        _packed(suite)


def test_a_worker_with_another_copy_of_an_installed_module_refuses(suite, tmp_path, monkeypatch):
    module = suite.write("../site/their_agent.py", "def run(task, desk): return 'Done.'")
    monkeypatch.syspath_prepend(module.parent)
    suite.configure(tiers={"main": {"agent": "python", "function": "their_agent:run"}})
    payload = _packed(suite)
    assert payload.unpack(tmp_path / "same").root == tmp_path / "same"
    module.write_text("def run(task, desk): return 'Other.'", encoding="utf-8")
    with pytest.raises(ladder.LadderError, match="the module their_agent differs"):
        payload.unpack(tmp_path / "other")
