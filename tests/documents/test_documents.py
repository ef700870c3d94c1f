"""`ladder report`: what it covers, and its Markdown and JUnit."""

import re
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.kills import killed_at
from tests.support.reported import SECRET, cut_short, hold_out, hostile, over_triggers_on
from tests.support.suites import always, good

FORMATS = ("--markdown", "--junit", "--html", "--jsonl", "--csv", "--atif")


def junit(suite, *args):
    """What became of each case, by the rest of its class name and its name."""
    done = suite.ladder("report", "--junit", "-", *args)
    assert done.code == 0, done.err
    root = ElementTree.fromstring(done.out.encode("utf-8"))
    cases = {
        f"{case.get('classname').removeprefix('consult.')} {case.get('name')}": case[0].tag
        for case in root.iter("testcase")
    }
    for total, tag in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        assert int(root.get(total)) == list(cases.values()).count(tag)
    assert int(root.get("tests")) == len(cases)
    return {name: "pass" if tag == "system-out" else tag for name, tag in cases.items()}


def test_with_no_format_it_prints_markdown_that_leads_with_the_ladder(suite, server):
    suite.configure(levels={2: {"name": "edge"}})
    suite.pair("cache", level=2)
    server.script = always
    wording = suite.run("--level", 1).json["wording"][:6]
    done = suite.ladder("report")
    assert done.code == 0
    assert [" ".join(line.split()) for line in done.out.splitlines() if line] == [
        "## consult",
        "**On main, level 1 fails.**",
        f"The ladder as it stands · wording `{wording}`",
        "| level | main |",
        "|-------------|----------------------|",
        "| 2 edge | not run |",
        "| 1 clear cue | ❌ **FAIL** +1/1 -0/1 |",
        "Scenarios that passed, of those that should trigger (+) and should not (-).",
        "### main, level 1",
        "- **fail** `queue/negative` `x x x` (score -9) "
        "`over-trigger: read docs/adr/0001-queue.md (step 2)`",
        "Each trial: `.` passed, `x` failed, `?` unknown, `n` not applicable, `-` skipped, "
        "`_` not run. A scenario's score gains 1 for a pass and loses 3 otherwise. "
        "It settles at 5.",
        "Next: `ladder show queue/negative`",
    ]


def test_junit_has_a_case_for_the_level_and_for_each_scenario(suite, server):
    server.script = always
    suite.run()
    assert junit(suite) == {
        "main.level-1 level 1": "failure",
        "main.level-1 queue/positive": "pass",
        "main.level-1 queue/negative": "failure",
    }


def test_not_run_inconclusive_and_stale_are_errors(suite, server):
    assert junit(suite) == {"main.level-1 level 1": "error"}
    server.script = cut_short
    suite.run()
    assert list(junit(suite).values()) == ["error"] * 3
    server.script = good
    suite.run()
    assert set(junit(suite).values()) == {"pass"}
    suite.write("wording/instructions.md", "Other words.\n")
    assert list(junit(suite).values()) == ["error"] * 3
    assert junit(suite, "--run", 2)["main.level-1 level 1"] == "skipped"
    assert "differs from the suite today in its wording" in suite.ladder("report", "--run", 2).out


def test_an_earlier_pass_does_not_hide_an_inconclusive_run(suite, server):
    suite.run()
    server.script = cut_short
    suite.run()
    assert junit(suite)["main.level-1 level 1"] == "error"
    assert "INCONCLUSIVE" in suite.ladder("report").out
    assert junit(suite, "--run", "latest")["main.level-1 level 1"] == "error"
    server.script = good
    suite.run()
    assert set(junit(suite).values()) == {"pass"}


def test_a_failure_that_the_bar_forgives_neither_passes_nor_fails_the_build(suite, server):
    suite.configure(levels={1: {"bar": 0.5}})
    suite.pair("cache")
    server.script = over_triggers_on("cache")
    assert suite.run().code == 0
    cases = junit(suite)
    assert cases.pop("main.level-1 cache/negative") == "skipped"
    assert set(cases.values()) == {"pass"}


def test_a_tier_that_never_ran_is_skipped_unless_it_is_named(suite, server):
    suite.configure(tiers={"judge": server.tier()})
    suite.run()
    assert junit(suite)["judge.level-1 level 1"] == "skipped"
    assert junit(suite, "--tier", "judge") == {"judge.level-1 level 1": "error"}


def test_a_clone_with_no_store_still_reports_the_failure(suite, server):
    server.script = always
    suite.run()
    shutil.rmtree(suite.root / ".ladder")
    assert list(junit(suite).values()) == ["failure", "pass", "failure"]
    assert "queue/negative" in suite.ladder("report").out
    done = suite.ladder("report", "--csv", suite.root / "rows.csv")
    assert (done.code, "nothing to export" in done.err) == (2, True)
    assert not (suite.root / "rows.csv").exists()


def test_only_uncounted_runs_give_the_latest_marked_as_such(suite):
    suite.ladder("run", "--draft")
    out = suite.ladder("report").out
    assert "Run 1, " in out and "does not count toward clear (draft)" in out and "+1/1" in out
    assert junit(suite)["main.level-1 level 1"] == "skipped"
    suite.run()
    suite.run("--draft")
    out = suite.ladder("report").out
    assert "as it stands" in out and "The latest run does not count (draft)" in out


def test_a_level_that_stopped_early_has_no_rate(suite, server):
    for name in "abcdef":
        suite.pair(f"part-{name}")
    server.script = always
    suite.run("--until-decided", "--concurrency", 1)
    for flag in ("--markdown", "--junit", "--html"):
        out = suite.ladder("report", flag, "-").out
        assert "stopped early" in out
        assert not re.search(r"[+-]\d/7|under-triggers against", out)
    assert set(junit(suite).values()) <= {"pass", "failure", "skipped"}


def test_no_format_holds_the_text_of_a_fresh_pair(suite):
    hold_out(suite)
    suite.run()
    for flag in FORMATS:
        done = suite.ladder("report", flag, "-")
        assert done.code == 0 and SECRET not in done.text
    assert "held" in suite.ladder("report", "--html", "-").out


def test_a_reserve_run_is_reported_only_once_it_was_exposed(suite):
    hold_out(suite)
    suite.run()
    with killed_at(0):
        suite.ladder("reserve", "run", "--yes")
    done = suite.ladder("report", "--run", 2, "--html", "-")
    assert done.code == 4 and SECRET not in done.text
    assert suite.ladder("reserve", "run", "--yes", "--resume").code == 0
    assert "### Reserve" in suite.ladder("report").out
    assert junit(suite, "--run", 2)["main.reserve.level-1 level 1"] == "pass"
    assert SECRET in suite.ladder("report", "--run", 2, "--html", "-").out


def test_a_run_outlives_its_tier_and_its_pairs(suite, server):
    suite.run()
    suite.configure(tiers={"main": None, "other": server.tier()})
    suite.pair("queue", positive={"prompt": "Rewritten since."})
    for flag in FORMATS:
        done = suite.ladder("report", "--run", 1, flag, "-")
        assert done.code == 0 and "Rewritten since" not in done.out


def test_the_findings_on_the_page_know_of_drafts_even_broken_ones(suite):
    suite.pair("draft", folder="inbox")
    assert "1 unreviewed pair" in suite.ladder("report", "--html", "-").out
    suite.write("inbox/level-1/draft.yaml", "positive: [")
    out = suite.ladder("report", "--html", "-").out
    assert "inbox/ has mistakes" in out and "No draft waits" not in out


def test_text_stays_text_in_markdown_and_xml(suite, server):
    hostile(suite, server)
    out = suite.ladder("report").out
    tokens = MarkdownIt("commonmark").enable("table").parse(out)
    inline = [child for token in tokens for child in token.children or ()]
    assert {each.type for each in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert [each.type for each in tokens].count("heading_open") == 2
    assert [each.type for each in tokens].count("td_open") == 2
    assert sum("@someone" in e.content for e in inline if e.type == "code_inline") == 3
    assert not any("@" in each.content for each in inline if each.type == "text")
    xml = suite.ladder("report", "--junit", "-").out
    failure = ElementTree.fromstring(xml.encode("utf-8")).findall(".//failure")[1]
    assert "</script>" in failure.get("message") and "한국어" in failure.text
    assert "\x1b" not in out + xml and "\u202e" not in out + xml


def test_markdown_fits_a_comment_however_much_failed(suite, server):
    levels = range(1, 13)
    suite.configure(levels={level: {"reps": 1} for level in levels})
    suite.configure(tiers={"main": {"agent": "python", "function": "agent:run"}})
    suite.write("agent.py", "def run(task, desk):\n    return {'text': 'Done.', 'steps': []}\n")
    for level in levels:
        for number in range(22):
            suite.pair(f"{'long' * 55}-{level}-{number}", level, negative={"prompt": "Fine."})
    suite.ladder("run", "--draft")
    out = suite.ladder("report").out
    assert len(out) < 65_536 and out.count("**FAIL**") == len(levels)
    assert "and 2 more" in out and "More levels have details than fit here" in out


def test_several_formats_are_written_at_once_and_the_page_is_opened(suite, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    suite.run()
    page, xml = tmp_path / "new folder/a.html", tmp_path / "a.xml"
    done = suite.ladder("report", "--html", page, "--open", "--junit", xml, "--json")
    assert (done.code, done.status, opened) == (0, "pass", [page.as_uri()])
    assert "No browser was found" in done.err
    assert page.read_text("utf-8").startswith("<!doctype html>") and xml.stat().st_size


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (("--junit", "-", "--csv", "-"), "only one output"),
        (("--junit", "a", "--csv", "./a"), "same file"),
        (("--html", "-", "--open"), "--open needs a file"),
        (("--markdown", ""), "name is empty"),
        (("--run", "last"), "a run's number or `latest`"),
        (("--run", 1), "no run is stored"),
        (("--tier", "man"), "did you mean 'main'"),
    ],
)
def test_bad_usage_names_the_remedy(suite, args, said):
    done = suite.ladder("report", *args)
    assert done.code == 2 and said in done.err


def test_narrowing_to_a_level_does_not_excuse_a_tier_that_has_run_others(suite, server):
    suite.configure(levels={1: {"reps": 1}, 2: {"reps": 1}}, tiers={"small": server.tier()})
    suite.pair("cache", level=2)
    suite.run("--level", 1)
    suite.run("--level", 2, "--tier", "small")
    assert junit(suite, "--level", 2)["main.level-2 level 2"] == "error"
