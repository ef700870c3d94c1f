"""Files that differ in ways that nobody can see, and columns that could be taken for others."""

import json

import pytest
import yaml

from ladder.core.errors import LadderError
from ladder.features.graded.elsewhere import read_results
from ladder.features.importing.cases import Hints
from ladder.features.importing.eval_files import read_cases
from tests.support.evals import saved
from tests.support.graded import save
from tests.support.suites import ladder

SPELLINGS = [
    "caf\xe9 1\xa0",
    "caf\xe9\xa01",
    "\ufeffcaf\xe9 1\u200b",
    "ca\xadf\xe9 1",
    "cafe\u0301  1",
]


def rates(*arguments):
    readings = ladder("doctor", *arguments, "--json").json["readings"]
    return [each["rates"][0]["rate"] for each in readings]


def test_ids_that_look_the_same_are_one_scenario(tmp_path):
    rows = [{"id": name, "model": name, "score": "1\u200b"} for name in SPELLINGS]
    [reading] = ladder("doctor", save(tmp_path / "r.jsonl", rows), "--json").json["readings"]
    assert (reading["scenarios"], reading["rates"][0]["rate"]) == (1, 1)


def test_pairs_and_skills_that_look_the_same_are_one(tmp_path):
    rows = [{"query": "Go", "label": "yes\u200b", "pair": n, "skill": n} for n in SPELLINGS]
    cases = read_cases(saved(tmp_path / "set.json", rows), Hints()).cases
    assert [(case.side, case.skills) for case in cases] == [("positive", ("caf\xe9 1",))] * 5
    assert len({case.pair for case in cases}) == 1


def test_groups_that_look_the_same_are_one(tmp_path):
    def calibrated(names):
        rows = [{"label": "pass", "verdict": "pass", "kind": name} for name in names]
        path = save(tmp_path / "j.jsonl", rows)
        return ladder("calibrate", "--table", path, "--group", "kind", "--json")

    assert calibrated(SPELLINGS).json == calibrated(["caf\xe9 1"] * 5).json


def test_a_no_break_space_after_a_path_does_not_stop_it_matching(suite):
    pair = suite.read("scenarios/level-1/queue.yaml") + "trigger:\n  read: docs/adr/*.md\xa0\n"
    suite.write("scenarios/level-1/queue.yaml", pair.replace("app", "app\u200b"))
    assert suite.run().status == "pass"


def test_a_no_break_space_that_breaks_yaml_is_named_with_its_line(suite):
    suite.write("scenarios/level-1/queue.yaml", "cue: a\nfixture:\xa0app\nband: edge\n")
    said = " ".join(suite.ladder("status").err.split())
    assert "queue.yaml:2:" in said and "no-break space" in said


def test_front_matter_with_old_line_ends_is_no_part_of_a_prompt(tmp_path):
    path = saved(tmp_path / "case/prompt.md", "---\rdescription: Negative.\r---\rWrite a poem.\r")
    [case] = read_cases(path, Hints(side="negative")).cases
    assert case.prompt == "Write a poem."


def with_errors(folder, errors, scores=(1, 1, 0, 0)):
    rows = zip(errors, scores, strict=True)
    return save(
        folder / "r.jsonl", [{"id": n, "error": e, "score": s} for n, (e, s) in enumerate(rows)]
    )


@pytest.mark.parametrize(
    ("errors", "rate"),
    [((0, 0, 3, 1), 0.5), ((0, 1, 1, 1), 0.5), ((0, 0.2, 1, 1), 0.5), ((0, None, 429, 503), 1)],
)
def test_counts_of_errors_break_no_row_but_http_statuses_do(tmp_path, errors, rate):
    path = with_errors(tmp_path, errors)
    assert rates(path) == [rate]
    assert read_results(path).unused == (("error",) if rate < 1 else ())


def test_an_error_of_one_beside_each_fail_is_a_question(tmp_path):
    path = with_errors(tmp_path, (0, 0, 1, 1))
    done = ladder("doctor", path)
    assert done.code == 2 and "error=none" in done.err
    assert rates(path, "--column", "error=none") == [0.5]
    assert rates(path, "--column", "error=error") == [1]


@pytest.mark.parametrize("column", ["worker", "Sample"])
@pytest.mark.parametrize("epoch", [{}, {"epoch": 1}])
def test_workers_and_samples_are_reps(tmp_path, column, epoch):
    scores = {"first": 1, "second": 0}
    rows = [{"task": n, column: w, "score": scores[w]} | epoch for n in range(5) for w in scores]
    path = save(tmp_path / "r.jsonl", rows)
    assert (rates(path), list(read_results(path).rows["rep"])) == ([0.5], [1, 2] * 5)


def sides(folder, expected, **hints):
    evals = [{"prompt": f"Is {n} prime?", "expected": each} for n, each in enumerate(expected)]
    path = saved(folder / "evals.json", {"skill_name": "maths", "evals": evals})
    return [case.side for case in read_cases(path, Hints(**hints)).cases]


def test_an_expected_answer_of_no_is_not_a_negative(tmp_path):
    assert sides(tmp_path, ["no", "It is, since 1 is odd"]) == ["positive", "positive"]
    assert sides(tmp_path, ["no_trigger", "trigger"]) == ["negative", "positive"]
    with pytest.raises(LadderError, match=r"--side positive.*--label-column expected"):
        sides(tmp_path, ["no", "yes"])
    assert sides(tmp_path, ["no", "yes"], side="positive") == ["positive", "positive"]
    assert sides(tmp_path, ["no", "yes"], label_column="expected") == ["negative", "positive"]


def promptfoo(questions, **more):
    rows = [
        {"testIdx": n, "promptIdx": 0, "success": False, "failureReason": 1, "vars": {"q": q}}
        | {"testCase": {"vars": {"q": q}}, **more}
        for n, q in enumerate(questions)
    ]
    return {"evalId": "e", "results": {"results": rows}}


def test_promptfoos_tests_keep_their_ids_when_they_move_or_repeat(tmp_path):
    def ids(name, questions):
        rows = read_results(saved(tmp_path / name, promptfoo(questions))).rows
        return dict(zip(rows["prompt"], rows["scenario_id"], strict=True))

    first = ids("a.json", "xy")
    assert first == ids("b.json", "yyxx") and len(set(first.values())) == 2


def test_two_of_promptfoos_prompts_can_be_compared(tmp_path):
    base = saved(tmp_path / "a.json", promptfoo("abcdefgh", promptId="old"))
    new = saved(tmp_path / "b.json", promptfoo("hgfedcba", promptId="new", success=True))
    [change] = ladder("compare", base, new, "--json").json["differences"]
    assert (change["delta"], change["readable"]) == (1, True)


@pytest.mark.parametrize(("name", "dump"), [("r.json", json.dumps), ("r.yaml", yaml.safe_dump)])
def test_promptfoos_broken_grader_is_unknown_in_each_format(tmp_path, name, dump):
    graded = {"componentResults": [{"pass": False, "metadata": {"graderError": True}}]}
    path = saved(tmp_path / name, dump(promptfoo("x", gradingResult=graded)))
    assert list(read_results(path).rows["outcome"]) == ["unknown"]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("r.csv", "q,[a] p,Status,Score,Named Scores,Grader Reason,Comment\n", "promptfoo's CSV"),
        ("b.json", {"run_summary": {}, "notes": ["Fine."]}, "benchmark.json with only its summary"),
    ],
)
def test_results_that_cannot_be_read_are_refused_by_name(tmp_path, name, content, said):
    with pytest.raises(LadderError, match=said):
        read_results(saved(tmp_path / name, content))


def test_a_benchmark_names_its_model_and_needs_no_run_numbers(tmp_path):
    runs = [{"eval_id": 1, "configuration": "with_skill", "result": {"pass_rate": 0.5}}]
    path = saved(tmp_path / "b.json", {"metadata": {"executor_model": "big"}, "runs": runs})
    assert read_results(path).rows[["model", "reward"]].to_numpy().tolist() == [["big", 0.5]]
