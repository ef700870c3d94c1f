"""What ladder can tell of a user's own agent: its actions, and its use of the wording."""

import json
import sys
import textwrap

import pytest

from tests.support.server import say
from tests.support.suites import ADR

READ = {"read": "docs/adr/*.md"}
LOOKUP = {"tool": "lookup"}
IF = "if 'architecture' in task.prompt:"
READS = f"{IF} desk.read(ADR)"


def function(suite, body, above=""):
    lines = textwrap.indent(f"{body}\nreturn 'Done.'", "    ")
    suite.write("bot.py", f"import ladder\nADR = {ADR!r}\n{above}\ndef run(task, desk):\n{lines}\n")
    suite.configure(tiers={"main": {"agent": "python", "function": "bot:run", "concurrency": 1}})


def command(suite, script):
    suite.write("bot.sh", script)
    suite.configure(tiers={"main": {"agent": "command", "command": "sh bot.sh"}})


def negative(suite, *flags):
    """The negative is run by itself, so that no other trial can speak for it."""
    done = suite.run("--scenario", "queue/negative", "--reps", 1, *flags)
    if done.code == 2 and "the wording did not load" in done.err:
        return "not_loaded"
    found = done.scenarios["queue/negative"]
    return found["cause"] or found["status"]


@pytest.mark.parametrize(
    ("trigger", "body", "above", "expected"),
    [
        (READ, READS, "", "pass"),
        (READ, f"{IF} look(desk)", "def look(at): at.read(ADR)", "pass"),
        (
            READ,
            f"{IF} Bot(desk).go()",
            "class Bot:\n  def __init__(self, w): self.w = w\n  def go(self): self.w.read(ADR)",
            "pass",
        ),
        (READ, "return ladder.Reply('Done.', steps=[])", "", "pass"),
        (READ, "desk.path\nreturn {'text': 'Done.', 'steps': []}", "", "pass"),
        (READ, "", "", "missing_evidence"),
        (READ, "return ladder.Reply('Done.', evidence={'a': 1})", "", "missing_evidence"),
        (READ, "desk.write('a', 'b')", "", "missing_evidence"),
        (READ, "import io\nio.StringIO().read()", "", "missing_evidence"),
        (READ, "", "def other(task, desk): desk.read(ADR)", "missing_evidence"),
        (READ, f"{READS}\n(desk / ADR).read_text()", "", "missing_evidence"),
        ({"run": "pytest"}, READS, "", "missing_evidence"),
        ({"run": "pytest"}, "return ladder.Reply('Done.', [])", "", "pass"),
        (LOOKUP, f"{IF} desk.tool('lookup')", "", "pass"),
        (LOOKUP, READS, "", "missing_evidence"),
        ({"tool": "refund"}, f"{IF} desk.tool('lookup')", "", "missing_evidence"),
        ({"write": "a.md"}, "desk.path", "", "pass"),
    ],
)
def test_a_function_passes_a_negative_only_if_the_action_would_have_been_seen(
    suite, trigger, body, above, expected
):
    suite.configure(behaviour={"trigger": trigger}, tools={"lookup": {}})
    function(suite, body, above)
    assert negative(suite) == expected


def test_a_positive_that_could_not_be_seen_is_unknown_and_says_how_to_report_it(suite):
    function(suite, "(desk / ADR).read_text()")
    positive = suite.run().scenarios["queue/positive"]
    assert (positive["unknown"], "ladder.Reply(text, steps=" in positive["reason"]) == (3, True)


def test_a_trial_that_within_ends_keeps_what_could_not_be_seen(suite):
    suite.configure(behaviour={"within": 1})
    function(suite, "(desk / ADR).read_text()\ndesk.read('main.py')\ndesk.read('main.py')")
    assert negative(suite) == "missing_evidence"


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo Done.", "missing_evidence"),
        ("""echo '{"usage": {"calls": 1}}'; echo Done.""", "missing_evidence"),
        ("""echo '{"say": "Done."}'""", "pass"),
    ],
)
def test_a_command_passes_a_negative_only_if_it_reports_steps(suite, script, expected):
    command(suite, script)
    assert negative(suite) == expected


@pytest.fixture
def variant(suite):
    return suite.write("../v2/instructions.md", "Read more.\n").parent


def test_a_function_that_ignores_the_wording_gets_a_verdict_only_on_what_ships(suite, variant):
    function(suite, READS, "def other(task, desk): return task.wording.instructions")
    for other in (variant, "none"):
        done = suite.run("--wording", other)
        assert (done.code, "never looks at it" in done.err) == (2, True)
    assert suite.query("select distinct cause from gradings") == [{"cause": "not_loaded"}]
    assert len(suite.query("select * from attempts")) == 2
    assert suite.run().status == "pass"


@pytest.mark.parametrize(
    "look", [f"{IF} task.wording.instructions", "getattr(task, 'wording')", "attrs.asdict(task)"]
)
def test_any_look_at_the_wording_will_do(suite, variant, look):
    function(suite, f"{look}\n{READS}", "import attrs")
    assert suite.run().status == suite.run("--wording", variant).status == "pass"


def test_logging_the_task_is_no_look_at_the_wording(suite, variant):
    function(suite, f"print('got', task)\n{READS}")
    assert negative(suite, "--wording", variant) == "not_loaded"


def test_a_look_on_some_prompts_from_outside_the_suite_will_do(suite, variant, monkeypatch):
    source = f"def answer(task, w):\n    {IF} w.read({ADR!r}), task.wording"
    monkeypatch.syspath_prepend(suite.write("../src/shop_bot.py", source).parent)
    function(suite, "shop_bot.answer(task, desk)", "import shop_bot")
    assert suite.run("--wording", variant).status == "pass"


def test_loading_a_skill_on_some_prompts_is_a_look_at_skills_but_not_instructions(suite, variant):
    suite.write("wording/skills/adr/SKILL.md", "---\ndescription: For designs.\n---\nRead.\n")
    suite.configure(behaviour={"trigger": {"skill": "adr"}})
    function(suite, f"{IF} desk.skill('adr')")
    assert suite.run().status == "pass"
    assert negative(suite, "--wording", variant) == "not_loaded"


def test_an_application_with_its_own_prompt_file_runs_only_on_what_ships(suite, variant):
    suite.write("../app/prompt.md", "Be careful.\n")
    suite.configure(wording={"instructions": "../app/prompt.md"})
    function(suite, READS)
    assert suite.run().status == "pass"
    assert negative(suite, "--wording", variant) == "not_loaded"
    assert negative(suite, "--wording", "none") == "not_loaded"


def test_tune_stops_at_the_first_candidate_that_a_function_ignores(suite, server):
    function(suite, "return ladder.Reply('Done.', [])")
    server.script = lambda _: say('<edit name="instructions"><new>Read more.</new></edit>')
    suite.tier("writer", **server.tier())
    suite.ladder("freeze")
    done = suite.ladder("tune", "--tier", "main", "--proposer", "writer", "--json")
    assert (done.code, "never looks at it" in done.json["stopped"]) == (2, True)
    assert (len(server.requests), done.json["diff"]) == (1, "")


def test_a_reported_model_does_not_vouch_for_the_wording(suite, variant):
    function(suite, "return ladder.Reply('Done.', [{'model': 'mine'}])")
    assert negative(suite, "--wording", variant) == "not_loaded"


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ("true", "not_loaded"),
        ("cat instructions.md 'instructions.txt'", "not_loaded"),
        ("""grep -q '"instructions"'""", "pass"),
        (f"echo '{json.dumps({'wording': 'loaded'})}'", "pass"),
    ],
)
def test_a_command_runs_a_variant_only_if_it_shows_a_use_of_it(suite, variant, first, expected):
    command(suite, first + """; echo '{"say": "Done."}'""")
    assert (negative(suite), negative(suite, "--wording", variant)) == ("pass", expected)


def test_the_module_that_a_command_runs_is_its_script(suite, variant):
    source = "import json\njson.loads(input())['instructions']\nprint(json.dumps({'say': 'Done.'}))"
    suite.write("bot/__main__.py", source)
    tier = {"command": [sys.executable, "-m", "bot"], "env": {"PYTHONPATH": str(suite.root)}}
    suite.configure(tiers={"main": {"agent": "command", **tier}})
    assert negative(suite, "--wording", variant) == "pass"
