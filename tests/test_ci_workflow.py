"""The workflows in docs/pull-requests.md. test_action.py runs the action that they use."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.support.git import Repository
from tests.support.playing import require
from tests.support.suites import ladder

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/pull-requests.md").read_text("utf-8")
CHANGES, COMMITTED = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)


def committed_job():
    """Run its `ladder` steps, and return their exit codes."""
    steps = [
        each.get("run", "") for each in yaml.safe_load(COMMITTED)["jobs"]["committed"]["steps"]
    ]
    lines = [step.replace("$GITHUB_STEP_SUMMARY", "summary.md") for step in steps]
    return [ladder(*shlex.split(line)[1:]).code for line in lines if line.startswith("ladder ")]


def test_actionlint_accepts_them_and_checks_the_actions_inputs(tmp_path):
    actionlint = shutil.which("actionlint", path=ROOT / ".tools/actionlint/bin")
    actionlint = actionlint or shutil.which("actionlint")
    require("" if actionlint else "actionlint is not on the PATH")
    Repository(tmp_path)
    shutil.copy(ROOT / "action.yml", tmp_path)
    workflow = tmp_path / ".github/workflows/ladder.yml"
    workflow.parent.mkdir(parents=True)

    def complaints(text):
        workflow.write_text(text.replace("OWNER/REPOSITORY@COMMIT", "./"), encoding="utf-8")
        done = subprocess.run([actionlint], cwd=tmp_path, capture_output=True, encoding="utf-8")
        return done.stdout + done.stderr

    assert complaints(CHANGES) + complaints(COMMITTED) == ""
    assert '"most-trials" is not defined' in complaints(CHANGES.replace("max-", "most-"))


def test_the_page_names_every_input_and_output():
    action = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
    assert [name for name in action["inputs"] | action["outputs"] if f"`{name}`" not in PAGE] == []


def test_committed_results_open_and_close_the_gate(suite, server, monkeypatch):
    monkeypatch.chdir(suite.root)
    suite.ladder("freeze")
    assert committed_job() == [0, 0, 3, 0]
    suite.run("--until-clear")
    shutil.rmtree(suite.root / ".ladder")
    spent = len(server.requests)
    assert committed_job() == [0, 0, 0, 0]
    assert "CLEAR" in suite.read("summary.md") and len(server.requests) == spent
    suite.write("wording/instructions.md", "Other words.")
    assert committed_job() == [0, 0, 3, 0]
