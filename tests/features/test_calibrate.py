import shutil

import pytest

from ladder.features.graded.elsewhere import read_results
from ladder.features.importing.cases import Hints
from ladder.features.importing.eval_files import read_cases
from tests.support.evals import saved
from tests.support.judged import RUBRIC, criterion, fill_in, is_judge, judged, script, verdict
from tests.support.server import error, say
from tests.support.suites import ladder

PROMPTS = [*(f"Hello {n}." for n in range(8)), *(f"Go away {n}." for n in range(4))]
JUDGE = {"judge": {"tier": "judge", "rubric": RUBRIC}}


def honest(row):
    return "Fail" if "Go away" in row["evidence: transcript"] else "pass"


def label(suite, how=honest, *args, name="polite"):
    sheet = suite.root.parent / "sheet.csv"
    sheet.unlink(missing_ok=True)
    assert suite.ladder("label", name, "--export", sheet, *args).code == 0
    fill_in(sheet, how)
    return suite.ladder("label", name, "--import", sheet, "--json", *args)


def status(suite):
    return suite.ladder("status", "--check")


@pytest.fixture
def ran(suite, server):
    """Twelve labels show a kappa of at least 0.45, and no more."""
    judged(suite, server, PROMPTS, threshold=0.4)
    assert suite.run().status == "pass"
    return suite


def test_a_level_is_clear_only_while_its_judge_is_calibrated(ran, server):
    assert ran.run("--until-clear").json["levels"][0]["held"]
    assert status(ran).code != 0
    assert "uncalibrated" in status(ran).out
    assert label(ran).json["labelled"] == {"fail": 4, "pass": 8}
    assert status(ran).code != 0
    server.requests.clear()
    found = ran.ladder("calibrate", "polite", "--json")
    assert (found.code, found.json["kappa"], found.json["cases"]) == (0, 1.0, 12)
    assert server.requests == []
    shutil.rmtree(ran.root / ".ladder")
    assert status(ran).code == 0
    assert "Nothing is overdue" in ran.ladder("show", "polite").out


@pytest.mark.parametrize("change", ["rubric", "model"])
def test_a_calibration_lapses_and_a_clone_can_make_it_again(ran, server, change):
    label(ran)
    ran.ladder("calibrate", "polite")
    if change == "rubric":
        criterion(
            ran,
            {"judge": {"tier": "judge", "rubric": "It is courteous."}},
            version=2,
            threshold=0.4,
        )
    else:
        ran.tier("judge", model="judging-2")
    ran.run("--until-clear")
    assert "lapsed" in status(ran).out
    assert status(ran).code != 0
    shutil.rmtree(ran.root / ".ladder")
    server.requests.clear()
    assert ran.ladder("calibrate", "polite").code == 0
    assert [is_judge(request) for request in server.requests] == [True] * 12
    assert status(ran).code == 0


def test_a_judge_under_its_threshold_holds_the_level_and_its_errors_are_apart(ran):
    label(ran, lambda row: "fail" if "Hello 0" in row["evidence: transcript"] else honest(row))
    criterion(ran, threshold=0.25)
    assert ran.ladder("calibrate").code == 0
    criterion(ran, threshold=0.9)
    found = ran.ladder("calibrate", "polite", "--json")
    assert (found.code, found.json["false_passes"], found.json["false_fails"]) == (1, 1, 0)
    assert found.json["kappa"] == pytest.approx(14 / 17)
    assert [each["reason"] for each in found.json["disagreements"]] == [""]
    ran.ladder("freeze")
    assert "under its threshold" in " ".join(status(ran).out.split())


def test_a_threshold_is_met_by_the_lower_end_and_the_labels_asked_for_are_enough(suite, server):
    judged(suite, server, [f"{words} {n}." for words in ("Hello", "Go away") for n in range(20)])
    suite.run()
    label(suite, honest, "-n", 10)
    found = suite.ladder("calibrate", "--json")
    assert (found.code, found.json["kappa"]) == (1, 1)
    assert found.json["kappa_interval"] == pytest.approx([0.445, 1], abs=1e-3)
    assert "as low as 0.445" in found.json["validation"]["problem"]
    assert "about 25 more labels" in " ".join(status(suite).out.split())
    label(suite, honest, "-n", 25)
    suite.run("--until-clear")
    assert (suite.ladder("calibrate").code, status(suite).code) == (0, 0)


def test_a_stored_calibration_gives_the_interval_that_was_measured(ran):
    label(ran, lambda row: "fail" if "Hello 0" in row["evidence: transcript"] else honest(row))
    criterion(ran)
    found = ran.ladder("calibrate", "--json").json
    assert found["kappa"] > 0.8
    assert f"as low as {found['kappa_interval'][0]:.3f}" in found["validation"]["problem"]


def test_a_threshold_that_no_sample_could_show_says_so(ran):
    label(ran)
    criterion(ran, threshold=1)
    assert "lower the threshold" in ran.ladder("calibrate", "--json").json["validation"]["problem"]


def test_development_cases_and_one_sided_labels_calibrate_nothing(ran):
    label(ran, lambda row: "pass", "--development", "--count", 2)
    label(ran, lambda row: "pass")
    found = ran.ladder("calibrate", "polite", "--json")
    assert (found.code, found.json["cases"], found.json["development"]["cases"]) == (3, 10, 2)
    assert "it is curt" in ran.ladder("calibrate", "polite").out


def test_a_reviewed_example_stops_being_a_challenge_case(ran):
    label(ran)
    examples = [{"evidence": "Go away 1.", "verdict": "fail"}]
    criterion(ran, {"judge": JUDGE["judge"] | {"examples": examples}}, version=2)
    assert ran.ladder("calibrate", "polite", "--json").json["development"]["cases"] == 1


def test_a_judge_that_is_down_records_nothing_and_one_that_rambles_disagrees(ran, server):
    label(ran)
    ran.tier("judge", model="judging-2")
    script(server, lambda request: error(503))
    assert ran.ladder("calibrate", "polite").code == 3
    assert '"calibration"' not in ran.read("labels/polite.jsonl")
    script(server, lambda request: say("Fine."))
    found = ran.ladder("calibrate", "polite", "--json")
    assert (found.code, found.json["unknowns"], found.json["agreement"]) == (1, 12, 0)


def test_a_sample_is_stratified_and_blind_and_each_answer_is_kept(ran):
    done = ran.ladder("label", "polite", "-n", 8, "--by", "ana", input="what\np a note\ns\nf\n")
    assert "Added 2 labels" in done.out
    assert not any(word in done.out for word in ("curt", "it reads so", "greeting", "positive"))
    assert '"by": "ana", "by_model": false' in ran.read("labels/polite.jsonl")
    (ran.root / "labels/polite.jsonl").unlink()
    drawn = ran.ladder("label", "polite", "-n", 8, "--json").json["drawn"]
    assert sum("Go away" in each["evidence"]["transcript"] for each in drawn) == 4
    assert ran.ladder("label", "polite", input="").code == 2


def test_the_label_n_is_no_in_every_table_and_is_refused_at_the_prompt(ran, tmp_path):
    done = ran.ladder("label", "polite", "-n", 2, input="n\nN why\nno idea\nna\nn/a why\n")
    assert done.err.count("Type f for no, or na for not applicable") == 2
    assert "polite has 2 not_applicable." in done.out
    assert label(ran, lambda row: "n").json["labelled"] == {"fail": 10, "not_applicable": 2}

    path = tmp_path / "y-n.csv"
    path.write_text("id,prompt,label,verdict,score\n1,a,n,fail,n\n2,b,y,pass,y\n", encoding="utf-8")
    assert ladder("calibrate", "--table", path, "--json").json["agreement"] == 1
    assert list(read_results(path).rows["outcome"]) == ["fail", "pass"]
    assert [case.side for case in read_cases(path, Hints(label_column="label")).cases] == [
        "negative",
        "positive",
    ]

    log = {
        "eval": {"task": "t", "model": "m"},
        "samples": [{"id": 1, "epoch": 1, "scores": {"match": {"value": "N"}}}],
    }
    assert list(read_results(saved(tmp_path / "inspect.json", log)).rows["outcome"]) == ["fail"]


def test_a_dispute_holds_the_level_until_it_is_adjudicated(ran):
    label(ran, honest, "--by", "ana")
    ran.ladder("calibrate", "polite")
    second = label(ran, lambda row: "n/a", "--by", "bot", "--by-model", "--again", "-n", 1)
    assert second.json["disputed"] == 1
    assert "--adjudicate" in status(ran).out
    done = ran.ladder("label", "polite", "--adjudicate", "--by", "lee", input="u\n")
    assert "bot: not_applicable" in done.out
    assert "lapsed" in status(ran).out


def test_the_queue_holds_what_a_review_criterion_did_not_pass(suite, server):
    judged(suite, server, PROMPTS, check={"matches": "Hello"}, action="review")
    suite.configure(behaviour={"require": ["polite", {"length": 50}]})
    suite.run()
    assert suite.ladder("label", "polite", "--queue", input="f\n" * 9).out.count("| Go away") == 8
    assert "queue is empty" in suite.ladder("label", "polite", "--queue").err
    suite.run("--until-clear")
    assert status(suite).code == 0


def test_no_reserve_text_reaches_the_labels(ran):
    ran.pair("held", folder="reserve", positive={"prompt": "Sealed words."}, negative=None)
    ran.run()
    ran.ladder("reserve", "run", "--yes")
    [trial] = ran.query("select id from trials where scenario = 'held/positive'")
    label(ran)
    sheet = ran.write("by-trial.csv", f"trial,label\n{trial['id']},pass\n")
    assert ran.ladder("label", "polite", "--import", sheet).code == 2
    assert "Sealed" not in ran.read("labels/polite.jsonl")


def test_an_import_is_all_or_nothing_and_may_be_repeated(ran):
    bad = ran.write("bad.csv", "trial,label\n1,pass\n2,maybe\n")
    assert "line 3" in ran.ladder("label", "polite", "--import", bad).err
    assert not (ran.root / "labels").exists()
    own = ran.write("own.csv", "Prompt,Reply,Label,By\nHi,Hello,yes,ana\nHi,Shoo,0,lee\nHi,Eh,,\n")
    added = [ran.ladder("label", "polite", "--import", own, "--json").json for _ in range(2)]
    assert [(each["added"], each["blank"]) for each in added] == [(2, 1), (0, 1)]
    assert ran.ladder("label", "polite", "--export", own).code == 2


def test_a_trigger_is_calibrated_by_that_name_and_an_inline_judge_is_told_to_move(suite, server):
    judged(suite, server, [])
    suite.configure(behaviour={"trigger": JUDGE, "require": None})
    for n in range(18):
        suite.pair(f"p{n}", positive={"prompt": f"Hello {n}"}, negative={"prompt": f"Go away {n}"})
    suite.run()
    assert "ladder label trigger" in " ".join(status(suite).out.split())
    label(suite, honest, "-n", 36, name="trigger")
    suite.ladder("calibrate", "trigger")
    suite.run("--until-clear")
    assert status(suite).code == 0
    suite.configure(behaviour={"trigger": {"matches": "Hello"}, "require": [JUDGE]})
    script(server, lambda request: verdict("pass"))
    suite.run()
    assert "scenarios/criteria" in status(suite).out
    assert status(suite).code != 0


def test_a_criterions_record_says_what_is_overdue(suite, server):
    judged(suite, server, owner="support", review_by="2020-01-01")
    record = suite.ladder("show", "polite", "--json").json
    assert (record["owner"], record["mechanism"], record["check"]) == ("support", "judge", JUDGE)
    assert len(record["overdue"]) == 2


def table(tmp_path, text, *args):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return ladder("calibrate", "--table", tmp_path / "t.csv", "--json", *args)


def test_a_table_needs_no_suite(tmp_path):
    rows = "pass,TRUE,a\n" * 20 + "1,no,a\n" * 5 + "fail,yes,b\n" * 10 + "0,Fail,b\n" * 15
    text = "Human,Judge,team\n" + rows + ",pass,b\n"
    found = table(tmp_path, text, "--label", "human", "--verdict", "judge", "--group", "team").json
    figures = [found[key] for key in ("agreement", "kappa", "false_passes", "false_fails")]
    assert (figures, found["unlabelled"]) == ([0.7, 0.4, 10, 5], 1)
    rate = found["false_fail_rate"]
    assert (rate["low"], rate["high"]) == pytest.approx((0.0886, 0.3913), abs=1e-4)
    assert [each["agreed"] for each in found["subgroups"]] == [20, 15]


def test_a_table_with_one_value_has_no_kappa_and_a_blank_verdict_is_unknown(tmp_path):
    assert table(tmp_path, "label,verdict\npass,pass\n").json["kappa"] is None
    assert table(tmp_path, "label,verdict\npass,\nfail,fail\n").json["unknowns"] == 1


@pytest.mark.parametrize(
    ("rows", "args"),
    [
        ("1,2\n", []),
        ("a,b\nc,a\n", ["--pass", "a"]),
        ("1,1\n", ["--label", "x"]),
        ("good,good\n", ["--pass", "god"]),
    ],
)
def test_a_table_that_would_need_a_guess_is_refused(tmp_path, rows, args):
    assert table(tmp_path, "label,verdict\n" + rows, *args).code == 2


@pytest.mark.parametrize(("rows", "passing"), [("0,0.0\n1,1.0\n", 0), ("no,false\nyes,1\n", "no")])
def test_the_passing_value_holds_however_a_column_spells_it(tmp_path, rows, passing):
    found = table(tmp_path, "label,verdict\n" + rows, "--pass", passing, "--json").json
    assert found["agreement"] == 1


@pytest.mark.parametrize(
    ("judge", "figures"), [("gpt-4", [0.95, 0.898, 3, 2]), ("falcon", [0.71, 0.453, 28, 1])]
)
def test_the_llmbar_figures(reference_data, judge, figures):
    path, column = reference_data / f"llmbar/{judge}.json", "results.-1.swap = False.winner"
    found = ladder("calibrate", "--table", path, "--verdict", column, "--pass", 1, "--json").json
    keys = ("agreement", "kappa", "false_passes", "false_fails")
    assert [round(found[key], 3) for key in keys] == figures
