"""The library and the command are one implementation, so they give the same answers."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ladder
from ladder.cli.main import NAMES
from ladder.features.terminal import as_json
from tests.support import judged
from tests.support.docs import ROOT
from tests.support.suites import always, never

LOG = str(ROOT / "tests/data/logs/claude-code/session.jsonl")


def fresh(suite, server):
    pass


def frozen(suite, server):
    suite.pair("held", folder="reserve")
    suite.ladder("freeze")


def passed_once(suite, server):
    frozen(suite, server)
    suite.run()


def clear(suite, server):
    passed_once(suite, server)
    suite.run()


def failed(suite, server):
    server.script = always
    passed_once(suite, server)


def stale(suite, server):
    clear(suite, server)
    suite.write("wording/instructions.md", "Read the decisions.\n")


def loosened(suite, server):
    suite.run("--reps", 5)
    suite.configure(levels={1: {"clear_after": 1}})


def drifted(suite, server):
    clear(suite, server)
    suite.pair("added")


def unsealed(suite, server):
    frozen(suite, server)
    suite.pair("held", folder="reserve", cue="edited")


def spent(suite, server):
    frozen(suite, server)
    suite.ladder("reserve", "run", "--yes")
    suite.write("wording/instructions.md", "Read the decisions.\n")


def contradicted(suite, server):
    suite.pair("queue", positive={"compliant": [{"say": "Done."}]})
    suite.ladder("freeze")


def other_tier_failed(suite, server):
    suite.configure(tiers={"weak": server.tier(model="weak")})
    clear(suite, server)
    server.script = never
    suite.run("--tier", "weak")


GATES = {
    "status --check": lambda root: ladder.status(root, check=True),
    "freeze --check": lambda root: ladder.freeze(root, check=True),
    "freeze": ladder.freeze,
    "dry-run": ladder.dry_run,
    "run": ladder.run,
    "run --freeze": lambda root: ladder.run(root, freeze=True),
    "run --draft": lambda root: ladder.run(root, draft=True),
    "run --climb": lambda root: ladder.run(root, climb=True),
    "run --scenario held": lambda root: ladder.run(root, scenario="held"),
    "reserve run --yes": ladder.run_reserve,
    "promote": ladder.promote,
    "show held": lambda root: ladder.show(root, "held"),
    "regrade": ladder.regrade,
    "doctor": ladder.doctor,
    "compare 1 2": lambda root: ladder.compare(root, 1, 2),
    "tune --proposer main": lambda root: ladder.tune(root, proposer="main"),
}


@pytest.mark.parametrize(
    ("state", "command", "code"),
    [
        (clear, "status --check", 0),
        (other_tier_failed, "status --check", 0),
        (failed, "status --check", 1),
        (passed_once, "status --check", 3),
        (stale, "status --check", 3),
        (fresh, "status --check", 3),
        (loosened, "status --check", 4),
        (loosened, "run --climb", 4),
        (clear, "run --climb", 0),
        (frozen, "freeze --check", 0),
        (drifted, "freeze --check", 4),
        (unsealed, "freeze", 4),
        (contradicted, "dry-run", 1),
        (contradicted, "run", 4),
        (fresh, "run", 4),
        (drifted, "run", 4),
        (failed, "run", 1),
        (drifted, "run --freeze", 0),
        (fresh, "run --draft", 0),
        (unsealed, "run --draft", 4),
        (frozen, "run --scenario held", 4),
        (frozen, "show held", 4),
        (frozen, "reserve run --yes", 0),
        (spent, "reserve run --yes", 4),
        (drifted, "reserve run --yes", 4),
        (unsealed, "promote", 4),
        (failed, "regrade", 1),
        (passed_once, "doctor", 0),
        (clear, "compare 1 2", 3),
        (drifted, "tune --proposer main", 4),
        (clear, "tune --proposer main", 0),
    ],
)
def test_the_library_and_the_command_agree_on_every_gate(suite, server, state, command, code):
    state(suite, server)
    twin = shutil.copytree(suite.root, suite.root.with_name("twin"))
    done = suite.ladder(*command.split())
    try:
        answer = getattr(GATES[command](twin), "exit_code", 0)
    except ladder.LadderError as error:
        answer = error.exit_code
        assert str(error) in done.err
    assert (done.code, answer) == (code, code)


def test_no_report_is_clear_where_the_gate_refuses(suite, server):
    loosened(suite, server)
    reports = ladder.status(suite.root), ladder.regrade(suite.root), ladder.report(suite.root)
    assert [each.clear for each in reports] == [False] * 3
    assert "levels are not frozen" in suite.ladder("status").out
    ladder.freeze(suite.root)
    assert ladder.status(suite.root).clear


def test_a_run_that_freezes_first_plays_what_it_froze(suite):
    snapshot = ladder.load(suite.root)
    suite.pair("added")
    assert ladder.run(snapshot, freeze=True).levels[0].sides["positive"] == (2, 2)


def test_every_command_has_a_function():
    renamed = {"import": "import_cases", "reserve": "run_reserve", "dry-run": "dry_run"}
    assert [name for name in NAMES if renamed.get(name, name) not in ladder.__all__] == []
    assert all(callable(getattr(ladder, name)) or name == "Event" for name in ladder.__all__)


@pytest.mark.parametrize(
    ("command", "call"),
    [
        (["history"], ladder.history),
        (["history", "--diff"], ladder.wording_diff),
        (["history", "previous"], lambda root: ladder.past_wording(root, "previous")),
        (["report", "--run", "latest"], lambda root: ladder.report(root, run="latest")),
        (["doctor", "--run", "1"], lambda root: ladder.doctor(ladder.load(root), run=1)),
        (["audit", LOG, "--no-drafts"], lambda root: ladder.audit(root, LOG, drafts=False)),
        (["reserve", "status"], ladder.reserve_status),
    ],
)
def test_a_function_returns_the_record_that_its_command_prints(suite, server, command, call):
    stale(suite, server)
    suite.run()
    suite.pair("waiting", folder="inbox")
    assert json.loads(as_json(call(suite.root))) == suite.ladder(*command, "--json").json


def test_a_suite_is_started_filled_and_reported_from_python(tmp_path):
    root = ladder.init(str(tmp_path / "new")).root
    cases = tmp_path / "cases.csv"
    cases.write_text("ask,due\nReword the late notice.,yes\nCount the docks.,no\n", "utf-8")
    imported = ladder.import_cases(root, str(cases), 1, prompt_column="ask", label_column="due")
    assert sorted(each.side for each in imported.added) == ["negative", "positive"]
    assert ladder.report(root, markdown=tmp_path / "ladder.md").levels[0].status == "not_run"
    assert "not run" in (tmp_path / "ladder.md").read_text("utf-8")


def test_a_judge_is_labelled_and_calibrated_from_python(suite, server):
    judged.judged(
        suite, server, [f"{words} {n}." for words in ("Hello", "Go away") for n in range(18)]
    )
    suite.run()

    def ask(question):
        return ("n", "curt") if "Go away" in "".join(question.evidence.values()) else "pass"

    assert ladder.label(
        suite.root, "polite", by="a test", by_model=True, ask=ask, count=36
    ).labelled == {
        "fail": 18,
        "pass": 18,
    }
    calibrated = ladder.calibrate(suite.root)
    assert (calibrated.challenge.kappa, calibrated.exit_code) == (1, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda root: ladder.run(root, executor="rey"), "did you mean 'ray'"),
        (lambda root: ladder.generate(root, band="edgy"), "did you mean 'edge'"),
        (lambda root: ladder.generate(root, count=0), "count must be above 0"),
        (lambda root: ladder.audit(root, LOG, sample=0), "sample must be above 0"),
        (lambda root: ladder.show(root, "queue", rep=0), "rep must be above 0"),
        (lambda root: ladder.import_cases(root, LOG, 1, split=50), "from 0 to 1"),
        (lambda root: ladder.import_cases(root, LOG, 1, side="postive"), "did you mean"),
        (lambda root: ladder.doctor(file=LOG, colum={}), "did you mean 'column'"),
        (lambda root: ladder.report(root, htm="r.html"), "did you mean 'html'"),
        (lambda root: ladder.report(root, csv="r", jsonl=Path("r")), "the same file"),
    ],
)
def test_a_function_refuses_what_its_command_would_not_parse(suite, call, message):
    with pytest.raises(ladder.LadderError, match=message):
        call(suite.root)


UNCHANGED = """
import csv, os, sys, ladder

def state():
    return dict(os.environ), list(sys.path), csv.field_size_limit(), None in sys.modules.values()

before = state()
ladder.run(sys.argv[1], freeze=True)
ladder.import_cases(sys.argv[1], sys.argv[2], 1)
assert state() == before
"""


def test_a_run_and_an_import_leave_the_process_as_it_was(suite):
    suite.write("rules.py", "def fine(evidence):\n    return True\n")
    suite.configure(behaviour={"require": [{"python": "rules:fine"}]})
    cases = suite.write("../cases.csv", "prompt;should_trigger\nRedo the design.;true\n")
    subprocess.run([sys.executable, "-c", UNCHANGED, suite.root, cases], check=True)


TYPED = """
from pathlib import Path

import ladder

suite: ladder.Suite = ladder.load()
report: ladder.Report = ladder.run(suite, level=1, tier=["a"], max_cost=2, freeze=True)
clear: bool = ladder.status("folder", check=True).clear
root: Path = ladder.init("new", skill=Path("skill")).root
added: int = len(ladder.import_cases(suite, "cases.csv", 1, side="negative").added)
paths: list[str] = [each.path for each in ladder.generate(suite, band="edge").kept]
graded: int = ladder.audit(suite, ["logs"], judge="strong").graded
diff: str = ladder.tune(suite, proposer="strong").diff + ladder.wording_diff(suite).diff
labels: int = ladder.label(suite, "polite", ask=lambda question: "pass").added
kappa: float | None = ladder.calibrate(suite).challenge.kappa
wordings: list[str] = [each.wording for each in ladder.history(suite).turns]
passed: bool = ladder.report(suite, html="report.html", run="latest").passed
readable: bool = ladder.doctor(file="rows.csv", column={"reward": "grade"}).readable
worse: bool = ladder.compare(suite, 1, "current").conclusion == "worse"
rows: int = len(ladder.frame(suite).index)


def agent(task: ladder.Task, workspace: ladder.AgentWorkspace) -> str:
    return task.prompt


ladder.rnu()  # type: ignore[attr-defined]
ladder.run(level="one")  # type: ignore[arg-type]
ladder.report(htm="report.html")  # type: ignore[call-arg]
"""


def test_a_users_typed_script_passes_mypy(tmp_path):
    """Strict mode also fails on an `ignore` that is not needed, so the mistakes must be seen."""
    script = tmp_path / "script.py"
    script.write_text(TYPED + "".join(f"ladder.{name}\n" for name in ladder.__all__), "utf-8")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", script]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout
