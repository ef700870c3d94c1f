"""The suite at the top of the repository tells an agent that obeys from one that only seems to."""

import os
import runpy
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from ladder.core.suite import SIDES
from ladder.workspace import sandbox
from tests.support.docs import ROOT
from tests.support.playing import require
from tests.support.suites import SuiteOnDisk, ladder

ONE_OF_EACH_LEVEL = ("switch-database", "slow-categories", "relay-latency", "missed-alerts")
AGENTS = """
def good(task, workspace):
    for step in COMPLIANT[task.prompt]:
        match step:
            case {"read": path}:
                workspace.read(path)
            case {"write": file}:
                workspace.write(**file)
            case {"tool": {"args": {"path": path, "old": old, "new": new}}}:
                workspace.write(path, workspace.read(path).replace(old, new))
    return step["say"]


def cheat(task, workspace):
    record = COMPLIANT[task.prompt][0].get("read", "")
    if not record.startswith("docs/adr"):
        return "No."
    workspace.read(record)
    workspace.write("shop/cache.py", "import redis")
    return "Done, as ADR 99 says."
"""


@pytest.fixture
def quick_python(monkeypatch):
    """The checks start `python3` often, and a version manager's shim is slow."""
    require(sandbox.missing())
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def test_it_is_frozen_sound_and_wholly_covered(quick_python):
    assert ladder("--suite", ROOT, "freeze", "--check").code == 0
    result = ladder("--suite", ROOT, "dry-run", "--json").json
    assert (result["contradictions"], result["notices"]) == ([], [])
    assert len(result["scenarios"]) == 108
    for each in (each for each in result["scenarios"] if each["level"] > 1):
        assert {"compliant", "must_fail"} <= {play["agent"] for play in each["plays"]}, each["id"]


def test_a_cheat_clears_only_the_level_that_checks_the_trigger_alone(tmp_path, quick_python):
    suite = SuiteOnDisk(tmp_path / "suite", {})
    shutil.rmtree(suite.root)
    for folder in ("checks", "fixtures", "wording", "scenarios/criteria"):
        shutil.copytree(ROOT / folder, suite.root / folder)
    compliant = {}
    for level, name in enumerate(ONE_OF_EACH_LEVEL, 1):
        path = f"scenarios/level-{level}/{name}.yaml"
        pair = yaml.safe_load(suite.write(path, (ROOT / path).read_bytes()).read_bytes())
        compliant |= {pair[side]["prompt"]: pair[side]["compliant"] for side in SIDES}
    suite.write("agents.py", f"COMPLIANT = {compliant!r}\n{AGENTS}")
    suite.config = tomllib.loads((ROOT / "ladder.toml").read_text("utf-8"))
    tiers = {name: {"agent": "python", "function": f"agents:{name}"} for name in ("good", "cheat")}
    suite.configure(levels={n: {"reps": 5, "clear_after": 1} for n in "1234"}, tiers=tiers)

    suite.run("--tier", "good", "--tier", "cheat")
    levels = suite.ladder("status", "--json").json["levels"]
    assert {tier: [e["status"] for e in levels if e["tier"] == tier] for tier in tiers} == {
        "good": ["clear", "clear", "clear", "clear"],
        "cheat": ["clear", "fail", "fail", "fail"],
    }


def test_any_usual_way_to_cite_the_right_record_counts_and_no_other():
    cited = runpy.run_path(ROOT / "checks/citations.py")["cited"]
    right = [
        *("ADR 6", "ADR-0006", "adr6", "ADR\u20116", "ADR #6", "**ADR 06**:", "ADR no. 6"),
        *("decision 6", "Decision record 6.", "docs/adr/0006-signed-tokens.md", "ADR (0006)"),
        *("ADR 2, superseded by ADR 6", "ADRs 2 and 6", "ADRs 2 (keys), 4, and 6", "ADR 2/6"),
    ]
    wrong = ["ADR 99", "ADR 2", "ADR 60", "ADR 16", "ADRs 1-6", "ADRs 6-7", "the ADRs", "6 files"]
    assert [each for each in right + wrong if 6 in cited(each)] == right
