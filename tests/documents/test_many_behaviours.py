"""`ladder report` on a suite of many behaviours, in every format but the page."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import ladder
from tests.support.reported import MARKUP, cut_short, hostile_skills
from tests.support.skills import router, skills_suite


@pytest.fixture
def routed(suite, server):
    """`hiring` is sound, and `billing` takes the prompts of `shipping`."""
    skills_suite(suite, ("hiring", "billing", "shipping"), pairs=1)
    suite.configure(levels={1: {"reps": 2}})
    server.script = router(shipping="billing")
    suite.run()
    return suite


def table_rows(suite, *args):
    lines = suite.ladder("report", *args).out.splitlines()
    return [" ".join(line.split()) for line in lines if line.startswith("| ")]


def junit_levels(suite, *args):
    root = ElementTree.fromstring(suite.ladder("report", "--junit", "-", *args).out.encode())
    return [(each.get("name"), each.find("testcase")[0].tag) for each in root]


def lines_of(suite, *args):
    return [json.loads(line) for line in suite.ladder("report", *args).out.splitlines()]


def test_the_worst_come_first_and_routing_says_who_took_what(routed):
    assert table_rows(routed) == [
        "| main | level 1 |",
        "| billing | ❌ **FAIL** +1/1 -0/1 |",
        "| shipping | ❌ **FAIL** +0/1 -1/1 |",
        "| hiring | ✅ **PASS** 0 of 2 settled |",
        "| trials for | used it | billing | no skill |",
        "| shipping | 0 of 2 | 2 | |",
        "| billing | 2 of 2 | | |",
        "| hiring | 2 of 2 | | |",
    ]
    assert junit_levels(routed) == [
        ("billing.main.level-1", "failure"),
        ("shipping.main.level-1", "failure"),
        ("hiring.main.level-1", "system-out"),
    ]


def test_behaviour_narrows_the_ladder_and_a_run(routed):
    for args in (("-b", "hiring"), ("-b", "hiring", "--run", 1)):
        assert junit_levels(routed, *args) == [("hiring.main.level-1", "system-out")]
        rows = lines_of(routed, "--jsonl", "-", *args)
        assert [row["behaviour"] for row in rows] == ["hiring"] * 4
        wrong = routed.ladder("report", *args, "-b", "biling")
        assert wrong.code == 2 and "did you mean 'billing'" in wrong.err
    page = routed.ladder("report", "--html", "-", "-b", "shipping").out
    assert "shipping/case-0" in page and "hiring/case-0" not in page and "billing:" not in page
    assert "\n4 trials, " in repr(ladder.report(routed.root, behaviour="hiring", run=1))


def test_a_shared_trial_is_exported_once_with_each_verdict(routed):
    trajectories = lines_of(routed, "--atif", "-")
    stored = sum(each["input_tokens"] for each in routed.query("select * from attempts"))
    assert sum(each["final_metrics"]["total_prompt_tokens"] for each in trajectories) == stored
    ours = [each["extra"]["ladder"] for each in trajectories]
    verdicts = [
        {t["behaviour"]: t["failure"] for t in (e["trial"], *e["shared_with"])} for e in ours
    ]
    assert len(verdicts) == 6
    assert verdicts.count({"billing": "over-trigger", "shipping": "under-trigger"}) == 2
    for name in ("billing", "shipping"):
        assert len(lines_of(routed, "--atif", "-", "-b", name)) == 4
    rows = {row["trial_number"]: row for row in lines_of(routed, "--jsonl", "-")}
    sharing = [row for row in rows.values() if row["shares"]]
    assert (len(rows), len(sharing)) == (12, 6)
    routes = [(row["expected"], row["used"]) for row in rows.values() if not row["shares"]]
    assert routes.count(("shipping", "billing")) == 2
    assert all(rows[row["shares"]]["prompt"] == row["prompt"] for row in sharing)


def test_doctor_reads_rows_with_shared_trials_back(routed, tmp_path):
    routed.ladder("report", "--csv", tmp_path / "rows.csv")
    stored = routed.ladder("doctor", "--json").json["readings"]
    read = routed.ladder("doctor", tmp_path / "rows.csv", "--json").json["readings"]
    assert len(stored) == 3 and sorted(read, key=str) == sorted(stored, key=str)


def test_a_later_inconclusive_run_shows_in_every_behaviours_status(routed, server):
    server.script = cut_short
    routed.run()
    assert [kind for _, kind in junit_levels(routed)] == ["error"] * 3


def test_a_behaviour_that_a_tier_or_a_run_left_out_is_not_overlooked(suite, server):
    skills_suite(suite, pairs=1).configure(tiers={"small": server.tier()})
    server.script = router()
    suite.run("-b", "billing")
    suite.run("-b", "hiring", "--tier", "small")
    assert dict(junit_levels(suite, "-b", "hiring"))["hiring.main.level-1"] == "error"
    assert "Not in this run: hiring, shipping." in suite.ladder("report", "--run", 1).out
    assert "Not in" not in suite.ladder("report", "--run", 1, "-b", "billing").out


def test_a_behaviour_with_no_pairs_is_no_pass(suite, tmp_path):
    shutil.rmtree(skills_suite(suite).root / "scenarios/hiring")
    assert junit_levels(suite, "-b", "hiring") == [("suite", "error")]
    done = suite.ladder("report", "-b", "hiring", "--markdown", "-", "--html", tmp_path / "a.html")
    assert done.code == 0 and "No pairs yet: hiring" in done.out


def test_beyond_a_few_skills_the_sound_share_a_row_and_takers_are_listed(suite, server):
    names = [f"s{number:02}" for number in range(24)]
    skills_suite(suite, names, pairs=1).configure(levels={1: {"reps": 1}})
    server.script = router(**{names[at]: names[at + 2] for at in range(0, 18, 3)})
    suite.run()
    rows = table_rows(suite)
    assert rows[1] == "| s00 | ❌ **FAIL** +0/1 -1/1 |"
    assert rows[7].startswith("| **18 behaviours:** s01, s02, s04, ")
    assert rows[8:10] == [
        "| trials for | used it | taken by | no skill |",
        "| s00 | 0 of 1 | s02 (1) | |",
    ]
    assert len(rows) == 15


def test_names_stay_text(suite, server):
    hostile_skills(suite, server)
    blocks = MarkdownIt("commonmark").enable("table").parse(suite.ladder("report").out)
    tokens = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in tokens if "@someone" in token.content} == {"code_inline"}
    assert sum(token.content == MARKUP for token in tokens) >= 3
    assert not {token.type for token in tokens} & {"link_open", "html_inline"}
    assert f"{MARKUP}.main.level-1" in dict(junit_levels(suite))


def test_a_run_that_left_out_a_broken_skill_is_no_pass_in_junit(suite, server, tmp_path):
    skills_suite(suite, pairs=1).configure(levels={1: {"reps": 1}})
    suite.write("wording/skills/hiring/SKILL.md", "No front matter.")
    server.script = router()
    suite.run()
    assert junit_levels(suite, "--run", 1)[0] == ("hiring.main.level-1", "error")
    assert junit_levels(suite, "--run", 1, "-b", "billing") == [
        ("billing.main.level-1", "system-out")
    ]
    files = ("--html", tmp_path / "a.html", "--csv", tmp_path / "a.csv", "--atif", tmp_path / "a")
    assert suite.ladder("report", "--run", 1, *files).code == 0
