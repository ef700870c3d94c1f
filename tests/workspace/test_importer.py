"""A suite's Python belongs to that suite."""

import pickle
import sys
import textwrap
import threading
import types
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

import pytest

import ladder
from tests.support.suites import SuiteOnDisk

AGENT = {"agent": "python", "function": "app:run"}
MEETS = """
import meeting
def run(task, workspace):
    meeting.barrier.wait(20)
    if "architecture" in task.prompt:
        workspace.read("docs/adr/0001-queue.md")
    import words
    return words.WORD
"""
CHECKS = """
def ok(evidence):
    import words
    return evidence.get("reply") != {banned!r}, words.WORD + " bans " + {banned!r}
"""


@pytest.fixture
def meeting(monkeypatch):
    """A module of the host's, at whose barrier the suites' agents wait for each other."""
    module = ModuleType("meeting")
    module.barrier = threading.Barrier(1)
    monkeypatch.setitem(sys.modules, "meeting", module)
    return module


def says(suite, word, banned):
    suite.write("app.py", MEETS)
    suite.write("words.py", f"WORD = {word!r}")
    suite.write("checks.py", CHECKS.format(banned=banned))
    suite.write("scenarios/criteria/ok.yaml", {"version": 1, "check": {"python": "checks:ok"}})
    suite.configure(tiers={"main": AGENT | {"concurrency": 1}}, behaviour={"require": ["ok"]})
    return ladder.load(suite.root)


def reason(loaded):
    transcript = ladder.Transcript([ladder.Step("say", "Done.")], ladder.Ending())
    return ladder.apply_criterion(loaded, "ok", transcript).reason


def test_two_suites_run_at_once_and_each_gets_its_own_verdict(tmp_path, meeting):
    meeting.barrier = threading.Barrier(2)
    suites = [SuiteOnDisk(tmp_path / name, AGENT) for name in "ab"]
    loaded = [says(suites[0], "one", banned="two"), says(suites[1], "two", banned="two")]
    for each in loaded:
        ladder.freeze(each)
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(ladder.run, loaded))
    assert [report.levels[0].status for report in reports] == ["pass", "fail"]


def test_two_revisions_keep_their_own_code_and_state(suite, meeting):
    def revision(word):
        says(suite, word, banned="x")
        source = """
            seen = []
            def ok(evidence):
                import words
                seen.append(words.WORD)
                return True, " ".join(seen)
        """
        suite.write("checks.py", textwrap.dedent(source))
        return ladder.load(suite.root)

    old, new = revision("old"), revision("new")
    assert [reason(each) for each in (old, new, old, new)] == ["old", "new", "old old", "new new"]
    assert reason(ladder.load(suite.root)) == "new new new"


def test_the_hosts_imports_are_left_alone(suite, meeting, monkeypatch):
    own = ModuleType("checks")
    monkeypatch.setitem(sys.modules, "checks", own)
    path = list(sys.path)
    loaded = says(suite, "one", banned="two")
    ladder.freeze(loaded)
    assert ladder.run(loaded).passed
    assert (sys.modules["checks"], sys.path) == (own, path)
    with pytest.raises(ModuleNotFoundError):
        import words  # noqa: F401


def test_a_pickled_suite_runs_its_own_code(suite, meeting):
    loaded = says(suite, "one", banned="two")
    assert reason(loaded) == "one bans two"
    suite.write("words.py", "WORD = 'edited'")
    assert reason(pickle.loads(pickle.dumps(loaded))) == "one bans two"


FILES = {
    "helper.py": "VALUE = 42\nstate = []",
    "pkg/__init__.py": "",
    "pkg/sub.py": "from . import leaf\nfrom .leaf import VALUE",
    "pkg/leaf.py": "from helper import VALUE",
    "pkg/data.txt": "42",
    "space/inner.py": "VALUE = 42",
    "ring_a.py": "import ring_b\nVALUE = 42",
    "ring_b.py": "import ring_a\nget = lambda: ring_a.VALUE",
    "computed.py": "import helper\nfrom pkg.leaf import VALUE",
    "yaml/notes.txt": "A folder that has a library's name.",
    "vendored/vendored/__init__.py": "VALUE = 42",
    "broken.py": "\nfrom helper import absent  # this line",
    "models.py": """
        from __future__ import annotations
        import dataclasses, typing, pydantic
        @dataclasses.dataclass
        class Point:
            x: int
            kind: typing.ClassVar[str] = "point"
        class Outer(pydantic.BaseModel):
            inner: Inner
        class Inner(pydantic.BaseModel):
            point: Point
    """,
}


def outcome_of(suite, body):
    """The verdict of a check that runs these lines, beside `FILES`."""
    for path, source in FILES.items():
        suite.write(path, textwrap.dedent(source))
    lines = textwrap.indent(textwrap.dedent(body), "    ")
    suite.write("checks.py", f"def ok(evidence):\n{lines}\n    return True")
    suite.write("scenarios/criteria/ok.yaml", {"version": 1, "check": {"python": "checks:ok"}})
    transcript = ladder.Transcript([ladder.Step("say", "Done.")], ladder.Ending())
    return ladder.apply_criterion(suite.root, "ok", transcript)


@pytest.mark.parametrize(
    "body",
    [
        "import os, helper, pkg.sub; assert helper.VALUE == pkg.sub.VALUE == pkg.leaf.VALUE",
        "import pkg.sub as s; from pkg import sub; from pkg.sub import VALUE as v; assert s is sub",
        "import space.inner; from space import inner; assert space.inner is inner",
        "import space; assert list(space.__path__)[0].endswith('space')",
        "import ring_a, ring_b; assert ring_b.get() == 42",
        "import importlib, helper; assert importlib.import_module('computed').helper is helper",
        "from importlib import import_module as load; assert load('.leaf', 'pkg').VALUE == 42",
        "import importlib.util; assert importlib.import_module('space.inner').VALUE == 42",
        "from importlib import util, metadata; assert metadata.__name__ == 'importlib.metadata'",
        "assert __import__('pkg.leaf').leaf is __import__('pkg.leaf', fromlist=['VALUE'])",
        "import importlib, helper; assert importlib.reload(helper) is helper",
        "import yaml; assert yaml.safe_load('42') == 42",
        "import pkg, pathlib; assert pathlib.Path(pkg.__file__).with_name('data.txt').exists()",
        "import pkg, importlib.resources as r; assert (r.files(pkg) / 'data.txt').read_text()",
        "import models; assert models.Outer(inner={'point': {'x': '1'}}).inner.point.x == 1",
        "import models as m, typing; assert typing.get_type_hints(m.Outer)['inner'] is m.Inner",
        "import pickle, models as m; assert pickle.loads(pickle.dumps(m.Point(1))) == m.Point(1)",
        """
        from concurrent.futures import ThreadPoolExecutor
        def load(_):
            from pkg import sub
            return sub
        assert len(set(ThreadPoolExecutor(8).map(load, range(8)))) == 1
        """,
        """
        import traceback
        try:
            import broken
        except ImportError:
            assert "absent  # this line" in traceback.format_exc()
        """,
        """
        from unittest import mock
        import helper
        with mock.patch("builtins.input", lambda: 1), mock.patch(f"{helper.__name__}.VALUE", 2):
            assert (input(), helper.VALUE) == (1, 2)
        """,
        """
        import os, sys
        sys.path.insert(0, os.path.join(os.path.dirname(__file__), "vendored"))
        import vendored
        del sys.path[0], sys.modules["vendored"]
        assert vendored.VALUE == 42
        """,
    ],
)
def test_ordinary_python_works(suite, body):
    verdict = outcome_of(suite, body)
    assert verdict.outcome == "pass", verdict.reason


@pytest.mark.parametrize(
    "call",
    [
        "import pkgutil; pkgutil.resolve_name('helper.VALUE')",
        "import pkgutil\ntry: pkgutil.get_data('helper', 'x')\nexcept Exception: pass",
        "import pickle; pickle.loads(b'chelper\\nVALUE\\n.')",
        "exec('import helper')",
    ],
)
def test_a_library_is_not_given_a_second_copy_of_a_module(suite, monkeypatch, call):
    monkeypatch.syspath_prepend(suite.root)
    verdict = outcome_of(suite, f"import helper\n{call}")
    assert verdict.outcome == "unknown"
    assert "a library asked for the suite's module helper by name" in verdict.reason


def test_an_agent_and_a_check_share_their_modules(suite):
    suite.write("state.py", "said = []")
    suite.write("app.py", "import state\ndef run(t, w):\n    state.said.append(1)\n    return 'Hi'")
    suite.write("checks.py", "from state import *\nok = lambda evidence: (True, str(len(said)))")
    suite.write("scenarios/criteria/ok.yaml", {"version": 1, "check": {"python": "checks:ok"}})
    suite.configure(tiers={"main": AGENT})
    suite.run()
    assert reason(ladder.load(suite.root)) == "6"


def test_an_installed_function_is_the_hosts_own(suite, monkeypatch):
    site = suite.write("../site/theirs/rules.py", "ok = lambda e: (True, __name__)").parents[1]
    monkeypatch.syspath_prepend(site)
    check = {"python": "theirs.rules:ok"}
    suite.write("scenarios/criteria/ok.yaml", {"version": 1, "check": check})
    assert reason(ladder.load(suite.root)) == "theirs.rules"


def test_an_error_names_a_module_as_the_suite_does(suite):
    suite.write("pkg/__init__.py", "")
    suite.write("app.py", "import pkg.absent")
    suite.configure(tiers={"main": AGENT})
    assert "No module named 'pkg.absent'" in suite.run().err


def test_a_patch_by_name_reaches_the_suites_module_and_not_the_hosts(suite, monkeypatch):
    monkeypatch.setitem(sys.modules, "helper", types.SimpleNamespace(VALUE="the host's"))
    body = """
        import sys, helper
        from unittest import mock
        def patch(path):
            return path
        assert patch("helper.py") == "helper.py"
        target = "helper.VALUE"
        with mock.patch(target, 2):
            assert (helper.VALUE, sys.modules["helper"].VALUE) == (2, "the host's")
        """
    verdict = outcome_of(suite, body)
    assert verdict.outcome == "pass", verdict.reason


BY_NAME = """
import logging, multiprocessing, pkgutil
from concurrent.futures import ProcessPoolExecutor
from shop import prices
from secrets import OURS

def run(task, workspace):
    assert pkgutil.resolve_name("shop.prices") is prices
    assert prices.log is logging.getLogger("shop.prices")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return str(pool.submit(prices.double, 21).result())
"""


def test_the_command_keeps_plain_names_for_frameworks_and_child_processes(suite):
    suite.write("shop/__init__.py", "")
    suite.write("secrets.py", "from random import choice\nOURS = token_hex = None\n")
    prices = "import logging\nlog = logging.getLogger(__name__)\ndef double(n):\n    return 2 * n\n"
    suite.write("shop/prices.py", prices)
    suite.write("app.py", BY_NAME)
    suite.configure(
        behaviour={"trigger": None, "require": [{"equals": "42"}]},
        levels={1: {"reps": 1}},
        tiers={"main": AGENT},
    )
    suite.pair("queue", negative=None)
    out, err = suite.spawn("run", "--freeze").communicate()
    assert "PASS  0 of 1 settled" in out, out + err
