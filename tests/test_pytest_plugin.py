"""The plugin, in a pytest of its own that finds it through its entry point."""

import re
import subprocess
import sys

from tests.support.reported import SECRET, cut_short, hold_out
from tests.support.skills import prompt, router, skills_suite
from tests.support.suites import always

OWN_TEST = """
import sys

def test_light():
    assert sorted(name for name in sys.modules if name.split(".")[0] == "ladder") == [
        "ladder", "ladder.pytest_plugin"
    ]
"""


def pytest(folder, *args):
    """Each test's outcome by its name, and all that was printed."""
    others = ("cacheprovider", "hypothesispytest", "xdist", "anyio")
    command = [sys.executable, "-m", "pytest", "-v", "--strict-markers", "--assert=plain"]
    command += [f"-pno:{name}" for name in others if f"-p{name}" not in args]
    done = subprocess.run([*command, *args], cwd=folder, capture_output=True, encoding="utf-8")
    outcomes = re.findall(r"^\S+?::(\S+) (PASSED|FAILED|SKIPPED)", done.stdout, re.MULTILINE)
    return dict(outcomes), done.stdout + done.stderr


def test_unless_asked_it_collects_and_imports_nothing_even_in_a_suite(suite):
    suite.write("test_own.py", OWN_TEST)
    assert pytest(suite.root)[0] == {"test_light": "PASSED"}


def test_it_passes_only_what_is_clear_and_spends_nothing(suite, server):
    suite.configure(levels={2: {}, 3: {}}, tiers={"judge": server.tier()})
    suite.pair("cache", level=2)
    suite.pair("index", level=3)
    suite.write("fixtures/app/test_app.py", "def test_for_the_agent(): pass\n")
    suite.write("test_own.py", "def test_own(): pass\n")
    suite.run("--level", 1, "--level", 2)
    suite.run("--level", 1)
    spent = len(server.requests)
    outcomes, out = pytest(suite.root, "--ladder")
    assert outcomes == {
        "test_own": "PASSED",
        "dry-run": "PASSED",
        "level-1[main]": "PASSED",
        "level-2[main]": "FAILED",
        "level-3[main]": "FAILED",
        **{f"level-{level}[judge]": "SKIPPED" for level in (1, 2, 3)},
    }
    assert "PASS: level 2 on main is not clear: 0 of 2 settled" in out
    assert len(server.requests) == spent


def test_a_live_run_spends_only_on_the_first_or_the_named_tiers(suite, server):
    suite.configure(tiers={"dear": server.tier(model="dear")})
    suite.ladder("freeze")
    outcomes, _ = pytest(suite.root.parent, "suite/ladder.toml", "--ladder-run", "-m", "ladder")
    assert outcomes == {"dry-run": "PASSED", "level-1[main]": "PASSED", "level-1[dear]": "SKIPPED"}
    assert {request.body["model"] for request in server.requests} == {"scripted"}
    server.script = lambda r: cut_short(r) if r.body["model"] == "dear" else always(r)
    tiers = ("--ladder-tier", "dear", "--ladder-tier", "main")
    outcomes, out = pytest(suite.root, "--ladder-run", *tiers, "-k", "level")
    assert outcomes == {"level-1[dear]": "FAILED", "level-1[main]": "FAILED"}
    assert "INCONCLUSIVE: level 1 on dear" in out and "over-trigger" in out


def test_a_contradiction_and_a_refusal_fail_without_reserve_text(suite, server):
    hold_out(suite)
    suite.pair("cache", positive={"compliant": [{"say": "Done."}]})
    suite.write("pytest.ini", "[pytest]\ntestpaths = ladder.toml\n")
    outcomes, out = pytest(suite.root, "--ladder-run", "--showlocals")
    assert outcomes == {"dry-run": "FAILED", "level-1[main]": "FAILED"}
    assert "cache/positive" in out and "not frozen" in out
    assert SECRET not in out and not server.requests


def test_a_bad_or_missing_suite_is_an_error_with_its_remedy(suite):
    suite.pair("queue", cuee="misspelt")
    _, out = pytest(suite.root, "ladder.toml")
    assert "did you mean 'cue'" in out and "1 error" in out and "Traceback" not in out
    assert "no ladder.toml here or above" in pytest(suite.root.parent, "--ladder")[1]


def test_a_level_is_not_made_clear_by_lowering_clear_after_unfrozen(suite):
    suite.run("--reps", 5)
    suite.configure(levels={1: {"clear_after": 1}})
    assert suite.ladder("status", "--check").code == 4
    assert pytest(suite.root, "ladder.toml", "-k", "level")[0] == {"level-1[main]": "FAILED"}


def played(suite):
    """For each run, its behaviours and levels, and how many trials it paid for."""
    query = """select group_concat(distinct behaviour || level), sum(shares is null) from
        (select * from trials order by behaviour, level) group by run"""
    return [tuple(row.values()) for row in suite.query(query)]


def test_each_behaviour_has_its_tests_and_one_run_serves_them_all(suite, server):
    skills_suite(suite, pairs=1).configure(
        levels={1: {"reps": 1, "clear_after": 1}}, behaviours={"idle": {"trigger": {"read": "a"}}}
    )
    server.script = router(shipping="billing")
    suite.ladder("freeze")
    outcomes, out = pytest(suite.root, "--ladder-run")
    assert outcomes == {
        "dry-run": "PASSED",
        "billing::level-1[main]": "FAILED",
        "shipping::level-1[main]": "FAILED",
        "hiring::level-1[main]": "PASSED",
        "idle::pairs": "SKIPPED",
    }
    assert "FAIL: shipping level 1 on main did not pass" in out and "used billing instead" in out
    assert played(suite) == [("billing1,hiring1,shipping1", 3)]
    suite.run("--until-clear", "--behaviour", "hiring")
    before = played(suite)
    names = [f"--ladder-behaviour={name}" for name in ("hiring", "shipping", "idle")]
    assert pytest(suite.root, *names, "-k", "not dry")[0] == {
        "hiring::level-1[main]": "PASSED",
        "shipping::level-1[main]": "FAILED",
        "idle::pairs": "FAILED",
    }
    assert played(suite) == before


def test_a_live_run_plays_only_what_was_selected_and_once_for_all_workers(suite, server):
    skills_suite(suite, pairs=1).configure(levels={1: {"reps": 1}, 2: {"reps": 1}})
    for name in ("billing", "shipping"):
        sides = {"positive": {"prompt": prompt(name, 9)}, "negative": {"prompt": "Hello."}}
        suite.write(f"scenarios/{name}/level-2/hard.yaml", sides)
    server.script = router()
    suite.ladder("freeze")
    chosen = ("-k", "level-1 and not hiring or billing")
    _, out = pytest(suite.root, "ladder.toml", "--ladder-run", *chosen, "-pxdist", "-n2")
    assert "3 passed" in out, out
    assert sorted(played(suite)) == [("billing1,shipping1", 3), ("billing2", 2)]
