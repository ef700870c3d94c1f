"""Results from elsewhere. data/inspect-zstd.eval was written by Inspect 0.3.299's mock model."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from ladder import frame
from ladder.features.graded import inspect
from ladder.features.graded.elsewhere import read_results
from ladder.files.table import csv_text
from ladder.stats.rows import as_records
from tests.support.graded import finding, save
from tests.support.suites import ladder

LOG = Path(__file__).parents[1] / "data" / "inspect-zstd.eval"


def written(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        (True, False),
        (1, 0),
        (1.0, 0.0),
        ("1", "0"),
        ("TRUE", "false"),
        ("pass", "Fail"),
        ("1,0", "0,0"),
        ("100%", "0%"),
    ],
)
def test_a_reward_is_the_same_however_it_is_written(tmp_path, yes, no):
    rows = [{"task_id": 7, "reward": value} for value in (yes, no, None)]
    found = read_results(save(tmp_path / "r.jsonl", rows)).rows
    assert list(found["outcome"]) == ["pass", "fail", "unknown"]
    assert list(found["reward"][:2]) == [1, 0]
    assert list(found["rep"]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.csv", "Item ID;Score\r\n1;0,5\r\n2.0;1\r\nAverage;0,75\r\n"),
        ("r.tsv", "scenario_id\ttask_id\treward\tscore\n1\tx\t.5\t.5\n2\tx\t1\t1\n"),
        ("r.json", '{"results": [{"id": 1, "score": 0.5}, {"id": "2", "score": true}]}'),
    ],
)
def test_ordinary_tables_need_no_flags(tmp_path, name, text):
    found = read_results(written(tmp_path, name, text)).rows
    assert dict(zip(found["scenario_id"], found["reward"], strict=True)) == {"1": 0.5, "2": 1}


@pytest.mark.parametrize(
    ("text", "says", "flags", "rate"),
    [
        ("task_id,reward,score\na,1,0\n", "'reward' and 'score'", ["--column", "reward=score"], 0),
        ("name,reward\na,1\n", "'name', 'reward'", ["--column", "scenario_id=name"], 1),
        ("task_id,score\na,4\n", "line 2", ["--max-score", "5"], 0.8),
        ("task_id,score\na,4\na,-1\n", "line 2", ["--pass-at", "3"], 0.5),
    ],
)
def test_an_ambiguous_table_names_the_flag_that_settles_it(tmp_path, text, says, flags, rate):
    path = written(tmp_path, "r.csv", text)
    refused = ladder("doctor", path)
    assert refused.code == 2
    assert says in refused.err and flags[0] in refused.err
    assert ladder("doctor", path, "--json", *flags).json["readings"][0]["rates"][0]["rate"] == rate


@pytest.mark.parametrize(
    ("name", "text", "says"),
    [
        ("r.csv", "task_id,reward\na,✓\n", "line 2: reward: '✓' is not a score"),
        ("r.csv", "task_id,reward\n,1\n", "line 2: task_id: it is empty"),
        ("r.csv", "task_id,reward\n", "has no rows"),
        ("r.eval", "not a zip", "not a whole Inspect log"),
        ("r.json", '{"eval": {"task": "t"}, "samples": []}', "holds no samples"),
    ],
)
def test_a_bad_file_is_an_error_that_names_the_place(tmp_path, name, text, says):
    done = ladder("doctor", written(tmp_path, name, text))
    assert done.code == 2 and says in done.err


def test_a_failed_judge_is_unknown_whatever_reward_it_left(tmp_path):
    row = {"task_id": "a", "reward": 0, "markers": {"polite": 0, "words": 31}}
    rows = [row | {"judge_status": "timeout"}, row | {"judge_status": "ok"}]
    found = read_results(save(tmp_path / "r.jsonl", rows)).rows
    assert list(found["outcome"]) == list(found["markers.polite"]) == ["unknown", "fail"]
    assert "markers.words" not in found


@pytest.mark.parametrize("cell", ['"{""polite"": true}"', "{'polite': True}"])
def test_markers_are_read_from_a_csv_cell(tmp_path, cell):
    found = read_results(written(tmp_path, "r.csv", f"task_id,reward,markers\na,1,{cell}\n")).rows
    assert list(found["markers.polite"]) == ["pass"]


def test_a_suites_rows_are_read_back_as_they_were_exported(suite, tmp_path):
    suite.pair("=sum", positive={"require": [{"matches": "nowhere"}]}, pinned=True)
    suite.run()
    suite.run("--until-decided")
    stored = frame(suite.root)
    assert {"pass", "fail", "skipped"} == set(stored["outcome"])
    rows = as_records(stored)
    table = csv_text(list(rows[0]), [list(row.values()) for row in rows])
    for path in (save(tmp_path / "r.jsonl", rows), written(tmp_path, "r.csv", table)):
        pd.testing.assert_frame_equal(read_results(path).rows, stored)
        assert "the queue part" not in path.read_text(encoding="utf-8")


def test_a_current_inspect_log_is_read():
    found = read_results(LOG).rows.sort_values(["scenario_id", "rep"])
    assert list(found["reward"]) == [1, 1, 0, 0]
    assert set(found["model"]) == {"mockllm/model"}
    assert set(found["length"]) == {len("Default output from mockllm/model")}


def log_parts():
    with inspect.zipfile.ZipFile(LOG) as archive:
        return {name: json.loads(archive.read(name)) for name in archive.namelist()}


def json_log():
    parts = log_parts()
    return parts["header.json"] | {"samples": [parts[n] for n in parts if n.startswith("samples/")]}


def test_crashed_and_missing_samples_of_a_cancelled_deflate_log_are_unknown(tmp_path):
    parts = log_parts()
    del parts["header.json"], parts["samples/b_epoch_2.json"]
    parts["samples/b_epoch_1.json"]["error"] = {"message": "boom"}
    with zipfile.ZipFile(tmp_path / "r.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in parts.items():
            archive.writestr(name, json.dumps(value))
    assert sorted(read_results(tmp_path / "r.eval").rows["cause"]) == [
        "",
        "",
        "crash",
        "unfinished",
    ]


@pytest.mark.parametrize(("scorer", "status"), [("includes", "ok"), ("my_grader", "WARN")])
def test_only_inspects_own_code_scorers_are_known_to_have_no_judge(tmp_path, scorer, status):
    log = json_log()
    log["eval"]["scorers"] = [{"name": scorer}]
    done = ladder("doctor", written(tmp_path, "r.json", json.dumps(log)), "--json")
    assert finding(done, "judge_model")["status"] == status


def test_a_json_log_with_two_scorers_asks_which_decides(tmp_path):
    log = json_log()
    log["eval"]["scorers"].append({"name": "model_graded_qa", "options": {}})
    for sample in log["samples"]:
        sample["scores"]["model_graded_qa"] = {"value": "P"}
    path = written(tmp_path, "r.json", json.dumps(log))
    assert "(includes, model_graded_qa)" in ladder("doctor", path).err
    done = ladder("doctor", path, "--column", "reward=includes", "--json")
    assert done.json["pass_at_k"] == {"1": 0.5, "2": 0.5}
    assert finding(done, "judge_model")["status"] == "BAD"


def test_public_inspect_logs_give_the_accuracy_that_they_state(reference_data):
    for name, accuracy in (("log_formats", 0), ("log_streaming", 0.75)):
        done = ladder("doctor", reference_data / "inspect" / f"{name}.eval", "--json")
        assert done.json["pass_at_k"]["1"] == accuracy


def test_tau_bench_gives_its_published_figures(reference_data):
    path = reference_data / "tau-bench" / "gpt-4o-airline.json"
    found = ladder("doctor", path, "--json").json
    assert [round(each, 3) for each in found["pass_all_k"].values()] == [0.42, 0.273, 0.22, 0.2]
    assert found["pass_at_k"]["4"] == pytest.approx(0.72)
    [reading] = found["readings"]
    assert (reading["scenarios"], reading["majorities"], reading["ties"]) == (50, 14, 10)


def rates(*arguments):
    readings = ladder("doctor", *arguments, "--json").json["readings"]
    return [each["rates"][0]["rate"] for each in readings]


@pytest.mark.parametrize(
    ("broken", "sound"),
    [
        ({"error": "429 Too Many Requests"}, {"error": None}),
        ({"error": {"type": "Timeout"}}, {"error": {}}),
        ({"error": "Timeout"}, {"error": "AssertionError: 1 != 2"}),
        ({"error": "Timeout"}, {"error": "No error"}),
        ({"is_error": True}, {"is_error": False}),
        ({"status": "error"}, {"status": "failed"}),
        ({"Status": "TIMED_OUT"}, {"Status": "ok"}),
    ],
)
def test_a_run_that_broke_is_unknown_whatever_score_it_left(tmp_path, broken, sound):
    row = {"task_id": "a", "score": 0, "markers": {"polite": 0}}
    found = read_results(save(tmp_path / "r.jsonl", [row | broken, row | sound])).rows
    assert list(found["outcome"]) == list(found["markers.polite"]) == ["unknown", "fail"]


def test_a_verdict_outranks_partial_credit_and_unread_columns_are_listed(tmp_path):
    path = written(tmp_path, "r.csv", "id,score,success,note\na,0.75,false,3\n")
    assert rates(path) == [0]
    assert rates(path, "--column", "reward=score") == [0.75]
    for done in (ladder("doctor", path), ladder("compare", path, path)):
        assert "were not read: score, note." in " ".join(done.out.split())


def test_a_result_beside_a_score_may_be_an_answer_and_does_not_decide(tmp_path):
    assert rates(written(tmp_path, "r.csv", "id,score,result\na,1,no\nb,0.5,yes\n")) == [0.75]


@pytest.mark.parametrize("rows", ["a,0,true\nb,0,false\n", "a,0.9,true\nb,0.6,true\n"])
def test_a_success_that_may_only_have_run_is_not_taken_for_a_pass(tmp_path, rows):
    done = ladder("doctor", written(tmp_path, "r.csv", f"id,score,success\n{rows}"))
    assert done.code == 2 and "--column reward=NAME" in done.err


@pytest.mark.parametrize("column", ["model_id", "target", "contender"])
@pytest.mark.parametrize("epoch", [{}, {"epoch": 1}])
def test_two_models_are_never_pooled_as_reps(tmp_path, column, epoch):
    scores = {"big": 1, "small": 0}
    rows = [{"task": n, column: m, "score": scores[m]} | epoch for n in range(5) for m in scores]
    path = save(tmp_path / "r.jsonl", rows)
    if column == "model_id":
        assert rates(path) == [1, 0]
    else:
        assert f"--column model={column}" in ladder("doctor", path).err
        assert rates(path, "--column", f"model={column}") == [1, 0]


def test_an_expected_answer_or_a_seed_is_no_set_up(tmp_path):
    rows = [{"id": n, "target": f"t{n}", "seed": s, "score": s} for n in range(6) for s in (0, 1)]
    assert rates(save(tmp_path / "r.jsonl", rows)) == [0.5]


def test_a_repeated_trial_is_refused(tmp_path):
    done = ladder("doctor", written(tmp_path, "r.csv", "task,epoch,score,n\na,1,1,7\na,1,0,8\n"))
    assert done.code == 2 and "rep of line 2; they differ in 'n'" in done.err


def test_promptfoo_tells_a_failed_assertion_from_a_failed_call(tmp_path):
    rows = [
        {"id": f"row-{n}", "testIdx": n, "promptIdx": 0, "provider": {"id": "echo", "label": ""}}
        | {"success": not n, "score": score, "failureReason": n, "error": error}
        for n, (score, error) in enumerate([(1, None), (0.75, "Expected JSON"), (0, "HTTP 500")])
    ]
    path = written(
        tmp_path, "r.json", json.dumps({"results": {"results": rows, "prompts": [{"id": "p"}]}})
    )
    found = read_results(path).rows
    assert list(found["outcome"]) == ["pass", "fail", "unknown"]
    assert (list(found["scenario_id"]), set(found["model"])) == (["0", "1", "2"], {"echo"})
    assert found["reward"][1] == 0


def test_promptfoos_repeats_are_reps_and_its_prompts_are_apart(tmp_path):
    rows = [
        {"testIdx": n, "promptIdx": prompt, "success": bool(prompt), "testCase": {"vars": {"q": 1}}}
        for n in (1, 0)
        for prompt in (0, 1)
    ]
    path = save(tmp_path / "r.jsonl", rows)
    assert read_results(path).rows["scenario_id"].nunique() == 1
    assert rates(path) == [0, 1]


def test_an_error_or_status_that_was_not_understood_is_listed(tmp_path):
    found = read_results(written(tmp_path, "r.csv", "id,score,error,status\na,1,0.2,warm\n"))
    assert list(found.rows["outcome"]) == ["pass"]
    assert found.unused == ("error", "status (where it is 'warm')")


def test_skill_creators_benchmark_is_read_by_configuration(tmp_path):
    results = [("with_skill", 1, 0.75, 4), ("with_skill", 2, 0, 0), ("without_skill", 1, 0.25, 4)]
    runs = [
        {"eval_id": 1, "configuration": name, "run_number": n}
        | {"result": {"pass_rate": rate, "total": total}}
        for name, n, rate, total in results
    ]
    whole = {"metadata": {"evals_run": [1]}, "runs": runs, "notes": ["Slow."]}
    found = read_results(written(tmp_path, "benchmark.json", json.dumps(whole))).rows
    assert list(found["tier"]) == ["with_skill", "with_skill", "without_skill"]
    assert list(found["reward"].fillna(-1)) == [0.75, -1, 0.25]
