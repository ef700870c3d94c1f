from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ladder.core.errors import LadderError
from ladder.features.importing.cases import Hints
from ladder.features.importing.eval_files import read_cases
from tests.support.evals import saved, skill_in, trigger_set

FORMS = {
    "a.json": trigger_set(["Fill it"], ["no"]),
    "b.json": {"positives": ["Fill it"], "near_misses": [{"text": "no"}]},
    "c.csv": "Set of May\n\nUser Prompt;Should Trigger?\r\nFill it;YES\r\n;\r\nno;0\r\n",
    "d.csv": "input,expected,label\nFill it,a form,Positive\nno,a poem,should_not_trigger\n",
    "e.csv": "positive,negative\nFill it,no\n",
    "f.yaml": "- {text: Fill it, should_not_trigger: no}\n- {text: no, should_not_trigger: yes}\n",
    "g.jsonl": '{"text": "Fill it", "trigger": 1.0}\n{"text": "no", "trigger": "FALSE"}\n',
    "i.csv": "id,prompt,expected_skill\n1,Fill it,pdf\n2,no,none\n",
    "k.json": [{"text": "Fill it", "expect_skill": "pdf"}, {"text": "no", "expect_skill": None}],
    "j.csv": "query,label,set\nFill it,1,core\nno,0,extra\n",
    "h.yaml": "train:\n  should_trigger: [Fill it]\n  should_not_trigger: [no]\n",
}


def read(folder, name, content, **hints):
    return read_cases(saved(folder / name, content), Hints(**hints))


@pytest.mark.parametrize("name", FORMS)
def test_each_way_to_write_a_trigger_set_gives_the_same_cases(tmp_path, name):
    reading = read(tmp_path, name, FORMS[name])
    cases = [(case.prompt, case.side, case.held_out) for case in reading.cases]
    assert cases == [("Fill it", "positive", False), ("no", "negative", False)]
    assert not reading.skipped


@pytest.mark.parametrize(
    ("header", "flag", "hint"),
    [
        ("query,prompt,label", "--prompt-column", {"prompt_column": "QUERY"}),
        ("ask,id,label", "--prompt-column", {"prompt_column": "ask"}),
        ("query,label,should_trigger", "--label-column", {"label_column": "should_trigger"}),
        ("query,id,wanted", "--label-column", {"label_column": "wanted"}),
        ("query,id,wanted", "--side", {"side": "positive"}),
        ("query,expected_skill,wanted", "--label-column", {"label_column": "wanted"}),
    ],
)
def test_doubtful_columns_are_named_with_the_flag_that_settles_them(tmp_path, header, flag, hint):
    text = f"{header}\nFill it,0,1\n"
    with pytest.raises(LadderError, match=rf"columns are '{header.split(',')[0]}', .*{flag}"):
        read(tmp_path, "t.csv", text)
    [case] = read(tmp_path, "t.csv", text, **hint).cases
    assert (case.prompt, case.side) == ("Fill it", "positive")


@pytest.mark.parametrize(
    ("name", "content", "held"),
    [
        ("a.csv", "query,label,split\nx,1,train\ny,1,Held-out\nz,1,\n", [False, True, False]),
        ("a.csv", "query,label,holdout\nx,1,no\ny,1,TRUE\n", [False, True]),
        ("a.json", {"train": trigger_set("x"), "test": trigger_set("y")}, [False, True]),
        ("a.json", {"split": "holdout", "cases": trigger_set("x")}, [True]),
        ("a.json", {"holdout": True, "cases": trigger_set("x")}, [True]),
        ("holdout/a.json", trigger_set("x"), [True]),
        ("tests.json", {"tests": trigger_set("x")}, [False]),
    ],
)
def test_a_file_can_declare_what_is_held_out(tmp_path, name, content, held):
    assert [case.held_out for case in read(tmp_path, name, content).cases] == held


def test_a_negative_that_expects_a_sibling_does_not_forbid_it(tmp_path):
    rows = "query,label,expected skill\na,1,PDF Forms\nb,0,docx\nc,0,none\n"
    reading = read(tmp_path, "t.csv", rows, skills=("pdf-forms",))
    assert [case.skills for case in reading.cases] == [("pdf-forms",)] * 3
    [doubtful] = read(tmp_path, "t.csv", rows + "d,1,docx\n").skipped
    assert (doubtful.place, "--skill-column" in doubtful.reason) == ("t.csv, line 3", True)


def test_a_prompt_that_was_cut_inside_an_emoji_is_named(tmp_path):
    [skipped] = read(tmp_path, "t.json", r'[{"query": "Hi \ud83d", "label": true}]').skipped
    assert "half of a character" in skipped.reason


def test_a_case_cannot_take_files_from_outside_its_skill(tmp_path):
    saved(tmp_path / "private.txt", "mine")
    saved(tmp_path / "skill/evals/files/a.txt", "theirs")
    (tmp_path / "skill/link.txt").symlink_to(tmp_path / "private.txt")
    names = ["evals/files/a.txt", "../private.txt", str(tmp_path / "private.txt"), "link.txt"]
    evals = {"skill_name": "pdf", "evals": [{"prompt": "Go", "files": [name]} for name in names]}
    reading = read(tmp_path, "skill/evals/evals.json", evals)
    assert [case.files for case in reading.cases] == [{"evals/files/a.txt": b"theirs"}]
    assert len(reading.skipped) == 3


def test_a_folder_is_searched_for_cases_but_not_for_their_inputs(tmp_path):
    saved(tmp_path / "evals/files/reviews.csv", "text,label\nA fine film,positive\n")
    saved(tmp_path / "evals/broken.json", "{")
    saved(tmp_path / "evals/train/trigger_cases.json", trigger_set(["Fill it"]))
    reading = read_cases(tmp_path / "evals", Hints())
    assert [case.prompt for case in reading.cases] == ["Fill it"]
    assert [each.place for each in reading.skipped] == ["broken.json"]


@pytest.mark.parametrize(
    ("pattern", "skills"),
    [
        (r'"skill"\s*:\s*"(?:[\w-]+:)?code-review"', ("code-review",)),
        (r'"skill":"tools:(lint|format)"', ("lint", "format")),
        (r"review", ("code-review",)),
        (r"\bold\-name\b", ("old-name",)),
    ],
)
def test_a_plugin_case_takes_its_skill_from_the_graders_pattern(tmp_path, pattern, skills):
    grader = f"---\ntype: tool_used\ntool: Skill\ninput_match: '{pattern}'\n---\n"
    saved(tmp_path / "graders/fired.md", grader)
    [case] = read(tmp_path, "prompt.md", "Look at this.", skills=("code-review", "pdf")).cases
    assert (case.prompt, case.side, case.skills) == ("Look at this.", "positive", skills)


def test_a_plugin_cases_other_graders_become_checks_or_are_named(tmp_path):
    graders = [
        {"type": "tool_used", "tool": "Skill", "input_match": "pdf", "min": 0, "max": 0},
        {"type": "file_exists", "path": "*.pdf", "exists": False},
        {"type": "tool_order", "name": "order", "before": "Read", "after": "Edit"},
    ]
    saved(tmp_path / "case.yaml", {"execution": {"prompt": "Old"}, "graders": graders})
    saved(tmp_path / "graders/done.md", "\ufeff---\r\ntype: regex\r\nflags: i\r\n---\r\ndone\r\n")
    reading = read(tmp_path, "prompt.md", "---\nruns: 3\n---\nNew")
    [case] = reading.cases
    assert (case.prompt, case.side) == ("New", "negative")
    assert case.require == ({"not": {"created": "*.pdf"}}, {"matches": "(?i)done"})
    assert "without grader order" in reading.notes[0]


@pytest.mark.parametrize(
    ("name", "positives", "negatives", "skipped"),
    [
        ("trigger-sets/plain.json", 10, 10, 0),
        ("trigger-sets/korean.json", 14, 9, 0),
        ("trigger-sets/unbalanced.json", 25, 13, 0),
        ("trigger-sets/wrapped.json", 10, 8, 0),
        ("trigger-sets/buckets.json", 12, 19, 1),
        ("trigger-sets/buckets.yaml", 8, 8, 0),
        ("trigger-sets/no-negatives.json", 12, 0, 0),
        ("skill-creator/evals.json", 5, 0, 2),
        ("plugin-eval", 0, 1, 1),
    ],
)
def test_published_files_are_imported_whole_and_once(
    suite, reference_data, name, positives, negatives, skipped
):
    first, again = (suite.ladder("import", reference_data / name, "-l", 1, "--json") for _ in "12")
    sides = Counter(each["side"] for each in first.json["added"])
    assert (sides["positive"], sides["negative"]) == (positives, negatives)
    assert len(first.json["skipped"]) == skipped
    assert (again.json["added"], len(again.json["known"])) == ([], positives + negatives)


CELLS = st.sampled_from([None, "", "yes", "no", "x", 3, 1.5, [], ["a"], {"a": 1}, "holdout"])
KEYS = ["split", "skill", "expected_skill", "files", "pair", "expectations", "why"]


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(CELLS, CELLS, st.dictionaries(st.sampled_from(KEYS), CELLS)), min_size=1))
def test_every_row_is_a_case_or_has_a_reason(tmp_path, rows):
    records = [{"id": 1, "query": a, "should_trigger": b, **more} for a, b, more in rows]
    reading = read(tmp_path, "t.json", records, judge="main")
    assert len(reading.cases) + len(reading.skipped) == len(rows)


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(
    st.dictionaries(st.sampled_from(["type", "tool", "input_match", "min", "path"]), CELLS), CELLS
)
def test_any_plugin_case_is_a_case_or_has_a_reason(tmp_path, grader, value):
    skill = {"type": "tool_used", "tool": "Skill"}
    for keys in ({"graders": [skill, skill | grader, grader], "tags": value}, {"graders": value}):
        reading = read(tmp_path, "case.yaml", {"execution": {"prompt": "Go"}, **keys})
        assert len(reading.cases) + len(reading.skipped) == 1


def test_an_expected_answer_that_looks_like_a_label_is_not_one(tmp_path):
    reading = read(tmp_path, "t.csv", "prompt,expected\n1-1,0\n3+4,7\n4+5,9\n", side="positive")
    assert [case.side for case in reading.cases] == ["positive"] * 3


def test_an_empty_expected_skill_is_a_negative_and_an_absent_one_is_no_label(tmp_path):
    reading = read(tmp_path, "t.csv", "prompt,expected_skill\nFill it,pdf\nSing,\n")
    assert [case.side for case in reading.cases] == ["positive", "negative"]
    rows = [{"prompt": "Fill it", "expected_skill": "pdf"}, {"prompt": "Sing"}]
    assert [each.place for each in read(tmp_path, "t.json", rows).skipped] == ["t.json, item 2"]


@pytest.mark.parametrize(
    "label",
    [
        {"expected_skill": None},
        {"expected_skill": "none"},
        {"expected_skill": None, "skill": "pdf"},
        {"expected_skill": "docx", "skill": "pdf"},
        {"skill_should_trigger": False},
        {"shouldUseSkill": "no"},
        {"negative": True},
    ],
)
def test_a_rows_own_label_outranks_its_wrapper(tmp_path, label):
    evals = {"skill_name": "pdf", "evals": [{"prompt": "Fill it"}, {"prompt": "Sing", **label}]}
    cases = [(case.side, case.skills) for case in read(tmp_path, "evals.json", evals).cases]
    assert cases == [("positive", ("pdf",)), ("negative", ("pdf",))]


def test_a_wrapper_does_not_overrule_a_column_that_may_be_a_label(tmp_path):
    evals = {"skill_name": "pdf", "evals": [{"prompt": "Sing", "activation_wanted": False}]}
    with pytest.raises(LadderError, match=r"activation_wanted.*--label-column"):
        read(tmp_path, "evals.json", evals)


@pytest.mark.parametrize("given", ["", "b", "b/evals", "b/evals/triggers.json"])
def test_cases_that_name_no_skill_belong_to_the_skill_that_holds_them(tmp_path, given):
    saved(skill_in(tmp_path / "b", "beta") / "evals/triggers.json", trigger_set("x", "y"))
    for watched, skills in [(("alpha",), ("beta",)), (("beta",), ()), ((), ())]:
        reading = read_cases(tmp_path / given, Hints(watched=watched))
        assert [case.skills for case in reading.cases] == [skills] * 2


@pytest.mark.parametrize("word", ["neither", "No skill", "nothing", "N/A", "false", "-"])
def test_a_word_for_no_skill_is_not_a_skills_name(tmp_path, word):
    reading = read(tmp_path, "t.csv", f"prompt,expected_skill\na,pdf\nb,{word}\nc,either\n")
    cases = [(case.side, case.skills) for case in reading.cases]
    assert cases == [("positive", ("pdf",)), ("negative", ("pdf",))]
    assert [each.place for each in reading.skipped] == ["t.csv, line 4"]


def test_skills_that_a_row_forbids_or_accepts_are_used(suite, tmp_path):
    rows = "prompt,expected_skill,should_not_trigger,acceptable_alternative\n"
    rows += 'Fill it,pdf,"docx, pptx",ocr\nSum it,xlsx,,\nSing,,docx,xlsx\n'
    reading = read(tmp_path, "t.csv", rows)
    docx, pptx = ({"not": {"skill": name}} for name in ("docx", "pptx"))
    assert [(case.side, case.skills, case.require) for case in reading.cases] == [
        ("positive", ("pdf", "ocr"), (docx, pptx)),
        ("positive", ("xlsx",), ()),
        ("negative", ("pdf",), (docx,)),
    ]
    assert not reading.notes
    assert len(suite.ladder("import", tmp_path / "t.csv", "-l", 1, "--json").json["added"]) == 3


def test_an_alternative_joins_the_suites_own_skill(tmp_path):
    rows = trigger_set("x", acceptable_alternatives=["ocr"])
    rows += trigger_set([], "y", acceptable_alternatives=["pdf"])
    reading = read(tmp_path, "t.json", rows, watched=("pdf",))
    assert ([case.skills for case in reading.cases], len(reading.skipped)) == ([("pdf", "ocr")], 1)


@pytest.mark.parametrize("more", ["", ",__expected2"])
def test_promptfoos_expected_answers_are_not_labels(tmp_path, more):
    rows = f"question,__expected{more}\nIs 7 prime?,yes\nIs 8 prime?,no\n"
    with pytest.raises(LadderError, match=r"no column is named 'should_trigger'.*--side"):
        read(tmp_path, "t.csv", rows)
    told = read(tmp_path, "t.csv", rows, side="positive")
    assert [case.side for case in told.cases] == ["positive"] * 2
    untriggered = read(tmp_path, "t.csv", rows, triggered=False)
    for reading in (told, untriggered):
        assert [case.require[0]["equals"] for case in reading.cases] == ["yes", "no"]


@pytest.mark.parametrize(
    ("name", "content", "format_"),
    [
        ("a.json", {"runs": [{"eval_id": 1}], "run_summary": {}}, "skill-creator's benchmark"),
        ("a.yaml", "prompts: ['Say {{x}}']\nproviders: [echo]\n", "promptfoo config with no"),
        ("a.json", {"evalId": "e", "results": {"results": [{"vars": {}}]}}, "promptfoo's results"),
        ("a.yaml", "stimuli:\n- prompt: Go\n  graders: [{type: skill-invocation}]\n", "Vally"),
        ("a.yaml", "id: a\ntags: [b]\ninputs: {prompt: Go}\n", "waza"),
        ("a.yaml", "id: a\ninputs: {prompt: Go}\n", "waza"),
        ("a.yaml", "skill: pdf\nconfig: {}\ntasks: [tasks/*.yaml]\n", "waza"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_name(tmp_path, name, content, format_):
    with pytest.raises(LadderError, match=f"it is .*{format_}"):
        read(tmp_path, name, content, side="positive")
    reading = read_cases(tmp_path, Hints())
    assert (reading.cases, format_ in reading.skipped[0].reason) == ([], True)
