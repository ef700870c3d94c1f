import json
import shutil
from itertools import count

import pytest

import ladder
from benchmarks import changes
from tests.support.git import Repository
from tests.support.server import call, error, say
from tests.support.skills import router, skill_file, skills_suite
from tests.support.suites import always, good, never
from tests.support.suites import ladder as command

RULE = "Read docs/adr before a change of design.\n"


def obeys(request):
    """Follows the rule if it is there, but for the pairs that the wording says to skip."""
    pair = request.prompt.split()[-2]
    return (
        good(request)
        if RULE.strip() in request.system and pair not in request.system
        else never(request)
    )


@pytest.fixture
def git(suite, server):
    for name in ("cache", "login", "mail"):
        suite.pair(name)
    suite.ladder("freeze")
    server.script = obeys
    return Repository(suite.root)


def against(suite, base="main", *flags):
    return suite.ladder("run", "--against", base, "--json", *flags)


def edit(suite, text):
    suite.write("wording/instructions.md", text)


def test_one_broken_scenario_is_confirmed_on_fresh_trials_of_both_wordings(suite, server, git):
    edit(suite, RULE + "Skip login.\n")
    done = against(suite)
    assert (done.code, done.json["regressions"], done.json["gains"]) == (1, ["login/positive"], [])
    [change] = done.json["changes"]
    assert (change["rounds"], change["base"], change["candidate"]) == (5, 5, 0)
    assert server.trials == done.json["spend"]["attempts"] == 8 + 1 + 2 * 5
    assert "+Skip login." in done.json["diff"]
    assert (
        done.json["base_per_trial"]["tokens"]
        == 2 * done.json["candidate_per_trial"]["tokens"]
        == 2200
    )
    assert done.json["base_per_trial"]["cost"] is None
    assert "did not read" in suite.ladder("show", change["trial"]).out
    assert [each["current"] for each in suite.ladder("history", "--json").json["turns"]] == [
        False,
        True,
    ]


def test_a_harmless_edit_costs_one_trial_a_scenario_and_those_count(suite, server, git):
    edit(suite, RULE + "Be brief.\n")
    done = against(suite)
    assert (done.code, done.json["conclusion"], server.trials) == (0, "no_change", 8)
    assert {each["score"] for each in suite.ladder("status", "--json").scenarios.values()} == {1}


def test_the_same_wording_spends_nothing(suite, server, git):
    done = suite.ladder("run", "--against", "HEAD")
    assert (done.code, server.trials) == (0, 0) and "cannot have touched any" in done.out


def test_what_fails_on_both_is_named_and_is_no_regression(suite, git):
    edit(suite, RULE + "Skip login.\n")
    git.commit()
    edit(suite, RULE + "Skip login. Be brief.\n")
    done = suite.ladder("run", "--against", "main")
    assert done.code == 0 and "Failed on both wordings: login/positive" in done.out


def test_a_scenario_known_to_fail_on_the_base_can_be_a_gain(suite, git):
    edit(suite, RULE + "Skip login.\n")
    suite.run()
    git.commit()
    shutil.rmtree(suite.root / ".ladder")
    edit(suite, RULE)
    found = against(suite).json
    assert (found["conclusion"], found["gains"]) == ("better", ["login/positive"])


def test_a_wording_that_makes_the_agent_run_out_of_turns_is_a_regression(suite, server, git):
    suite.tier(max_turns=3)
    git.commit()
    edit(suite, RULE + "Go on.\n")
    server.script = lambda r: call("list_dir", path=".") if "Go on" in r.system else good(r)
    done = against(suite, "main", "--scenario", "mail")
    assert (done.code, done.json["regressions"]) == (1, ["mail/positive", "mail/negative"])


def test_a_suspect_that_only_leans_worse_is_undecided(suite, server, git):
    edit(suite, RULE + "Be brief.\n")
    tries = count()

    def script(request):
        new = "brief" in request.system and request.turn == 1
        return never(request) if new and next(tries) < 5 else good(request)

    server.script = script
    done = against(suite, "main", "--scenario", "mail/positive")
    assert (done.code, done.json["undecided"]) == (3, ["mail/positive"])


def test_more_reps_find_a_scenario_that_fails_only_at_times(suite, server, git):
    edit(suite, RULE + "Be brief.\n")
    tries = count()

    def script(request):
        new = "brief" in request.system and request.turn == 1
        return never(request) if new and next(tries) % 2 else good(request)

    server.script = script
    assert against(suite, "main", "--scenario", "mail/positive").code == 0
    assert against(suite, "main", "--scenario", "mail/positive", "--reps", 3).code == 1


@pytest.mark.parametrize("most", [3, 8, 9, 12])
def test_a_budget_stops_it_undecided_and_resume_pays_for_nothing_twice(suite, server, git, most):
    edit(suite, RULE + "Skip login.\n")
    done = against(suite, "main", "--max-trials", most)
    assert (done.code, done.json["finished"], server.trials) == (3, False, most)
    assert suite.ladder("status", "--json").json["next"] == "ladder run --resume"
    git.commit()  # The branch moves, and the base must not.
    done = suite.ladder("run", "--resume", "--json")
    assert (done.code, done.json["regressions"], server.trials) == (1, ["login/positive"], 19)


def test_it_is_not_resumed_on_another_wording(suite, server, git):
    edit(suite, RULE + "Skip login.\n")
    against(suite, "main", "--max-trials", 10)
    edit(suite, RULE + "Skip mail.\n")
    done = suite.ladder("run", "--resume")
    assert (done.code, server.trials) == (4, 10) and "wording changed" in done.err
    with pytest.raises(ladder.LadderError, match="against main"):
        ladder.run(suite.root, resume=True)


def test_lost_trials_are_neither_a_pass_nor_a_regression(suite, server, git):
    edit(suite, RULE + "Be brief.\n")
    server.script = lambda r: error(500) if "mail" in r.prompt else good(r)
    done = against(suite)
    assert (done.code, done.json["regressions"]) == (3, []) and "lost" in done.json["stopped"]
    server.script = good
    assert against(suite, "main", "--resume").code == 0


def test_a_cost_that_is_not_known_stops_a_run_with_a_limit_on_cost(suite, server, git):
    edit(suite, RULE + "Skip mail.\n")
    done = against(suite, "main", "--scenario", "mail/positive", "--max-cost", 1)
    assert (done.code, server.trials) == (2, 1) and "cannot hold" in done.err


def test_a_base_that_cannot_be_had_is_an_error_before_any_spend(suite, server, git, tmp_path):
    git("checkout", "--orphan", "bare")
    git("rm", "-r", "--cached", "wording")
    git("commit", "--message=None")
    git("checkout", "--force", "main")
    git.commit()
    git("clone", "--depth=1", f"file://{suite.root}", str(tmp_path / "shallow"))
    for root, base, said in (
        (suite.root, "mian", "no such revision"),
        (suite.root, "--all", "no such revision"),
        (suite.root, "bare", "bare has no wording"),
        (suite.root, suite.root / "fixtures", "holds no wording"),
        (tmp_path / "shallow", "HEAD~1", "shallow"),
    ):
        done = command("--suite", root, "run", f"--against={base}")
        assert done.code == 2 and said in done.err
    assert not server.requests


def test_the_base_is_read_where_its_own_settings_say_whatever_git_would_export(suite, git):
    (suite.root / "wording/instructions.md").rename(suite.root / "RULES.md")
    suite.configure(wording={"instructions": "RULES.md"})
    suite.write(".gitattributes", "RULES.md export-ignore\n")
    git.commit()
    (suite.root / "RULES.md").unlink()
    suite.write("CLAUDE.md", "Be brief.\n")
    suite.configure(wording={"instructions": "CLAUDE.md"})
    before = git("status", "--porcelain").stdout
    assert len(against(suite).json["regressions"]) == 4
    assert git("status", "--porcelain").stdout == before + "?? ladder.history\n"


def test_none_is_the_comparison_with_and_without(suite, server, git):
    found = against(suite, "none").json
    assert (len(found["gains"]), found["regressions"]) == (4, [])
    server.script = lambda r: always(r) if RULE.strip() in r.system else never(r)
    assert len(against(suite, "none").json["regressions"]) == 4


def test_a_body_edit_plays_only_what_was_shown_the_body(suite, server):
    skills_suite(suite, stop_when_decided=False)
    suite.configure(
        behaviours={"billing": {"trigger": {"skill": "billing"}, "require": [{"matches": "Done"}]}}
    )
    server.script = router(turns=2)
    suite.run()
    Repository(suite.root)
    suite.write("wording/skills/billing/SKILL.md", skill_file("billing") + "Be brief.\n")
    before, found = server.trials, against(suite).json
    assert (found["skipped"], found["scenarios"], server.trials - before) == (10, 12, 2)


def test_a_skill_that_the_change_removed_is_no_pass(suite, server):
    skills_suite(suite).ladder("freeze")
    server.script = router()
    Repository(suite.root)
    shutil.rmtree(suite.root / "wording/skills/billing")
    server.script = router(billing=None)
    done = against(suite)
    assert done.code != 0 and "Left out billing" in done.json["notices"][0]


@pytest.mark.parametrize("helps", [True, False])
def test_without_one_skill_its_criteria_are_compared_apart_from_its_trigger(suite, server, helps):
    skills_suite(suite)
    suite.write("scenarios/criteria/cites.yaml", {"version": 1, "check": {"matches": "clause"}})
    for number in (0, 1):
        path = f"scenarios/billing/level-1/case-{number}.yaml"
        suite.write(path, suite.read(path).replace("negative:", "  require: [cites]\nnegative:"))
    suite.ladder("freeze")

    def script(request):
        name = request.prompt.split()[2]
        if request.turn == 1 and f"Use for {name}" in json.dumps(request.body):
            return call("use_skill", name=name)
        return say("By clause 4." if request.turn > 1 or not helps else "Done.")

    server.script = script
    found = against(suite, "none", "--behaviour", "billing").json
    assert (len(found["gains"]), found["regressions"]) == (2 * helps, [])
    counts = {each["check"]: (each["base"], each["candidate"]) for each in found["checks"]}
    assert counts == {"trigger": (0, 2), "cites": (0 if helps else 2, 2)}
    assert all("Use for shipping" in json.dumps(each.body) for each in server.requests)


def test_the_markdown_keeps_a_users_text_as_text(suite, git, tmp_path):
    edit(suite, RULE + "Skip login.\n```\n@everyone <img src=x>\n")
    git("branch", "@team|<b>")
    done = suite.ladder("run", "--against", "@team|<b>", "--markdown", tmp_path / "out.md")
    text = (tmp_path / "out.md").read_text("utf-8")
    assert done.code == 1 and text.startswith("## ❌ Regression\n\nOf 8 scenarios, 1 got worse.")
    assert "`@team|<b>`" in text and "````diff" in text and "`login/positive`" in text


def test_the_terminal_leads_with_the_answer(suite, git):
    edit(suite, RULE + "Skip login.\n")
    lines = suite.ladder("run", "--against", "main").out.splitlines()
    assert lines[0].startswith("Regression. Of 8 scenarios, 1 got worse. The base is main")
    assert lines[2:5] == [
        "Now fails       base    now",
        "login/positive  5 of 5  0 of 5",
        "  under-trigger: did not read docs/adr/*.md",
    ]


def test_plan_gives_the_screen(suite, server, git):
    edit(suite, RULE + "Skip login.\n")
    assert (against(suite, "main", "--plan").json["trials"], server.trials) == (8, 0)


APPLICATION = """\
from pathlib import Path
def answer(prompt):
    word = (Path(__file__).parent / "word.txt").read_text() + Path("end.txt").read_text()
    return word if {word!r} in prompt else "No."
"""
AGENTS = {
    "python": (
        {"agent": "python", "function": "agent:run"},
        "from shop.core import answer\ndef run(task, workspace):\n    return answer(task.prompt)\n",
    ),
    "command": (
        {"agent": "command", "command": ["python3", "agent.py"]},
        "import json, os, sys\nos.chdir(sys.path[0] + '/..')\nfrom shop.core import answer\n"
        "print(answer(json.load(sys.stdin)['prompt']))\n",
    ),
}


@pytest.mark.parametrize("kind", AGENTS)
@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("src/shop/core.py", APPLICATION.format(word="never")),
        ("src/shop/word.txt", "Ignored"),
        ("end.txt", ""),
    ],
    ids=["code", "package data", "file by the current folder"],
)
def test_an_application_is_run_as_it_was_at_the_base(
    suite, tmp_path, monkeypatch, kind, path, text
):
    tier, source = AGENTS[kind]
    suite.config["tiers"] = {"main": tier}
    suite.configure(behaviour={"trigger": {"matches": "Escalated!"}})
    shutil.rmtree(suite.root / "wording")
    for name, content in {
        "agent.py": source,
        "../src/shop/__init__.py": "",
        "../src/shop/core.py": APPLICATION.format(word="architecture"),
        "../src/shop/word.txt": "Escalated",
        "../end.txt": "!",
        "../.gitignore": "__pycache__\n",
    }.items():
        suite.write(name, content)
    suite.ladder("freeze")
    Repository(tmp_path)
    suite.write(f"../{path}", text)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))
    child = suite.spawn("run", "--against", "main", "--json", cwd=tmp_path)
    out, err = child.communicate()
    assert child.returncode == 1, out + err
    assert json.loads(out)["regressions"] == ["queue/positive"]


def test_a_program_that_cannot_be_run_as_it_was_is_refused(suite, tmp_path):
    suite.config["tiers"] = {"main": {"agent": "command", "command": "true"}}
    suite.configure()
    suite.write("main.go", "old")
    suite.ladder("freeze")
    Repository(suite.root)
    suite.write("main.go", "new")
    done = against(suite)
    assert done.code == 2 and "cannot be run as it was" in done.err


def test_a_noisy_suite_with_nothing_broken_raises_no_alarm_and_a_break_is_found(tmp_path):
    false, _, _, trials = changes.against(tmp_path / "same", 60, samples=6, behaviours=30)
    assert false == 0 and trials < 1.4
    assert changes.against(tmp_path / "broken", 24, samples=4, broken=0.02)[:2] == (0, 1)


def own_agent(suite, source):
    suite.config["tiers"] = {"main": {"agent": "python", "function": "agent:run"}}
    suite.configure(behaviour={"trigger": {"matches": "Escalated"}})
    suite.write("agent.py", source)
    suite.ladder("freeze")
    return Repository(suite.root)


KEEPS_A_CLIENT = """\
import asyncio
LOOPS = set()
async def run(task, workspace):
    LOOPS.add(asyncio.get_running_loop())
    assert len(LOOPS) == 1, "Event loop is closed"
    due = "architecture" in task.prompt and "docs" in task.wording.instructions
    return "Escalated" if due else "No."
"""


def test_a_client_that_the_agents_module_keeps_works_in_every_run(suite):
    own_agent(suite, KEEPS_A_CLIENT)
    edit(suite, "Be brief.")
    assert against(suite).json["regressions"] == ["queue/positive"]


def test_a_base_that_crashes_decides_nothing_and_its_error_stays_out_of_the_markdown(
    suite, tmp_path
):
    own_agent(suite, "def run(task, workspace):\n    raise OSError('t0ken'.upper())\n")
    suite.write("agent.py", "def run(task, workspace):\n    return 'No.'\n")
    done = suite.ladder("run", "--against", "main", "--markdown", tmp_path / "out.md")
    assert done.code == 3 and "on the base, crash" in done.out and "T0KEN" in done.out
    assert "T0KEN" not in (tmp_path / "out.md").read_text("utf-8")


def test_the_packages_of_an_ignored_environment_are_not_imported_again(suite, monkeypatch):
    suite.write(".gitignore", "env/\n__pycache__/\n")
    suite.write(
        "env/lib/once.py", "import os\nassert not os.getenv('ONCE')\nos.environ['ONCE'] = '1'\n"
    )
    source = (
        "import once\ndef run(task, _):\n    return 'Escalated' * ({!r} in task.prompt) or 'No'"
    )
    own_agent(suite, source.format("architecture"))
    suite.write("agent.py", source.format("never"))
    monkeypatch.setenv("PYTHONPATH", str(suite.root / "env/lib"))
    child = suite.spawn("run", "--against", "main")
    assert "Now fails" in "".join(child.communicate())


@pytest.mark.parametrize(("used", "code"), [("invoices", 0), (None, 3)])
def test_a_renamed_skill_is_no_gain_and_its_failure_is_not_excused(suite, server, used, code):
    skills_suite(suite, ("billing", "hiring")).ladder("freeze")
    Repository(suite.root)
    suite.write("wording/skills/billing/SKILL.md", skill_file("invoices"))
    suite.configure(behaviours={"billing": {"trigger": {"skill": "invoices"}}})
    for path in (suite.root / "scenarios").glob("hiring/*/*.yaml"):
        path.write_text(path.read_text("utf-8").replace("to: billing", "to: invoices"), "utf-8")
    server.script = router(billing=used)
    done = against(suite, "main", "--freeze")
    assert (done.code, done.json["gains"], len(done.json["undecided"])) == (
        code,
        [],
        2 * bool(code),
    )


def test_wording_that_the_revision_cannot_supply_is_never_no_regression(
    suite, server, git, tmp_path
):
    suite.write(".gitignore", "LOCAL.md\n")
    for name in ("LOCAL.md", "../OUTSIDE.md"):
        suite.write(name, RULE)
        suite.configure(wording={"instructions": name})
        git.commit()
        suite.write(name, "Be brief.\n")
        done = against(suite)
        assert (done.code, server.trials) == (2, 0) and f"does not keep {name}" in done.err
    suite.write("AGENTS.md", RULE)
    (suite.root / "CLAUDE.md").symlink_to(suite.root / "AGENTS.md")
    suite.configure(wording={"instructions": "CLAUDE.md"})
    git.commit()
    suite.write("AGENTS.md", "Be brief.\n")
    assert against(suite, "main", "--scenario", "mail").code == 1


def test_a_criterion_that_applies_only_with_the_skill_is_no_pass_for_the_base(suite, server):
    skills_suite(suite)
    cites = {"version": 1, "applies_when": {"skill": "billing"}, "check": {"matches": "clause"}}
    suite.write("scenarios/criteria/cites.yaml", cites)
    path = "scenarios/billing/level-1/case-0.yaml"
    suite.write(path, suite.read(path).replace("negative:", "  require: [cites]\nnegative:"))
    server.script = router(turns=2)
    found = against(
        suite, "none", "--freeze", "--scenario", "billing/case-0/positive", "-b", "billing"
    )
    assert [each["verdict"] for each in found.json["changes"]] == ["failing"]
