"""The workflow in docs/ci.md."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.support.playing import require
from tests.support.suites import always, ladder

ROOT = Path(__file__).parents[1]
[WORKFLOW] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"), re.DOTALL)


def job(name):
    """Run a job's `ladder` steps, and return their exit codes."""
    steps = [step.get("run", "") for step in yaml.safe_load(WORKFLOW)["jobs"][name]["steps"]]
    lines = [step.replace("$GITHUB_STEP_SUMMARY", "summary.md") for step in steps]
    return [ladder(*shlex.split(line)[1:]).code for line in lines if line.startswith("ladder ")]


def test_actionlint_accepts_it():
    actionlint = shutil.which("actionlint", path=ROOT / ".tools/actionlint/bin")
    actionlint = actionlint or shutil.which("actionlint")
    require("" if actionlint else "actionlint is not on the PATH")
    done = subprocess.run([actionlint, "-"], input=WORKFLOW, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, "")


def test_both_gates_open_and_close(suite, server, monkeypatch):
    monkeypatch.chdir(suite.root)
    suite.ladder("freeze")
    assert job("committed") == [0, 0, 3, 0]
    assert job("live") == [0, 0]
    suite.run()
    shutil.rmtree(suite.root / ".ladder")
    spent = len(server.requests)
    assert job("committed") == [0, 0, 0, 0]
    assert "CLEAR" in suite.read("summary.md") and len(server.requests) == spent
    server.script = always
    assert job("live") == [1, 0]
    assert "FAIL" in suite.read("summary.md") and "<failure" in suite.read("out/junit.xml")
