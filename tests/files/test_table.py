import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ladder.core.errors import LadderError
from ladder.files.outcomes import truth
from ladder.files.table import csv_text, read_table
from tests.support.evals import saved

SHARED_FOLDER = settings(
    max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
RECORDS = '{"query": "a, b; c", "ok": "yes"}', '{"query": "한글", "ok": "no"}'
FORMS = {
    "plain.csv": 'query,ok\n"a, b; c",yes\n한글,no\n',
    "windows.CSV": '\ufeffquery,ok\r\n"a, b; c",yes\r\n한글,no',
    "semicolons.csv": 'query;ok\n"a, b; c";yes\n한글;no\n',
    "hint.csv": 'sep=;\nquery;ok\n"a, b; c";yes\n한글;no\n',
    "titled.csv": 'Trigger set,,\n,,\nquery,ok,\n"a, b; c",yes,\n\n,,\n한글,no,\n',
    "spaced.csv": 'query , ok\n"a, b; c", yes\n한글 , no\n',
    "tabs.tsv": "query\tok\na, b; c\tyes\n한글\tno\n",
    "pipes.txt": "Trigger set, May\nquery|ok\na, b; c|yes\n한글|no\n",
    "list.json": "[{}, {}]".format(*RECORDS),
    "wrapped.json": '{{"tags": ["x"], "meta": {{"by": [{{"a": 1}}]}}, "rows": [{}, {}]}}'.format(
        *RECORDS
    ),
    "lines.jsonl": "\ufeff{}\r\n\r\n{}\r\n".format(*RECORDS),
    "lines.json": "{}\n{}\n".format(*RECORDS),
    "list.yml": "- {query: 'a, b; c', ok: yes}\n-\n- query: 한글\n  ok: no\n",
}


def table_of(folder, name, text):
    return read_table(saved(folder / name, text))


@pytest.mark.parametrize("name", FORMS)
def test_each_ordinary_form_gives_the_same_rows(tmp_path, name):
    table = table_of(tmp_path, name, FORMS[name])
    assert table.columns == ("query", "ok")
    rows = [(row.text("query"), truth(row.cells["ok"])) for row in table.rows]
    assert rows == [("a, b; c", True), ("한글", False)]


def test_a_row_knows_its_line_after_a_cell_of_several_lines(tmp_path):
    table = table_of(tmp_path, "t.csv", 'a,b\r\n"one\r\ntwo",1\r\n\r\nthree,2\r\n')
    assert [(row.place, row.text("a")) for row in table.rows] == [
        ("line 2", "one\ntwo"),
        ("line 5", "three"),
    ]


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_very_long_cell_is_read_and_the_csv_module_is_left_alone(tmp_path, separator):
    limit, cell = csv.field_size_limit(), '{"a": "b", "c": 1};|\t\n' * 50_000
    out = io.StringIO(newline="")
    csv.writer(out, delimiter=separator).writerows([["a", "b"], [cell, "x" * 200_000]])
    [row] = table_of(tmp_path, "t.csv", out.getvalue()).rows
    assert row.cells == {"a": cell, "b": "x" * 200_000}
    assert csv.field_size_limit() == limit < len(cell)


@SHARED_FOLDER
@given(st.text('a,"" \r\n', max_size=12))
def test_cells_are_split_as_the_csv_module_splits_them(tmp_path, tail):
    text = (",".join("bcdefghijklmn") + "\n") * 20 + tail
    reader = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True, strict=True)
    try:
        expected = [row + [""] * (13 - len(row)) for row in reader if "".join(row).strip()]
    except csv.Error:
        with pytest.raises(LadderError, match="a quote is not closed"):
            table_of(tmp_path, "t.csv", text)
    else:
        rows = table_of(tmp_path, "t.csv", text).rows
        assert [list(row.cells.values()) for row in rows] == expected[1:]


def test_commas_in_every_row_under_a_title_are_not_the_separator(tmp_path):
    table = table_of(tmp_path, "t.csv", "Results\nquery;score\n" + "a, b;0,5\n" * 20)
    assert (table.columns, table.rows[0].text("score")) == (("query", "score"), "0,5")


def test_yaml_keeps_the_text_that_was_typed(tmp_path):
    table = table_of(tmp_path, "t.yaml", "- a: no\n- a: 1.10\n- a: 2026-03-03\n- a: 007\n")
    assert [row.text("a") for row in table.rows] == ["no", "1.10", "2026-03-03", "007"]


def test_truth_reads_each_spelling_and_guesses_no_other():
    assert {truth(each) for each in (True, 1, 1.0, "1", "1.0", "TRUE", " Yes ")} == {True}
    assert {truth(each) for each in (False, 0, 0.0, "0", "0,0", "FALSE", "n")} == {False}
    assert {truth(each) for each in (None, "", "maybe", 2, 0.5, [])} == {None}


def test_a_column_is_found_whatever_its_case_and_spacing(tmp_path):
    table = table_of(tmp_path, "t.csv", "Prompt,Query,Should Trigger?\na,b,1\n")
    assert table.column("should_trigger", flag="--label") == "Should Trigger?"
    assert table.column("prompt", "query", flag="--text", chosen="query") == "Query"
    assert table.find("skill", flag="--skill") is None
    for names, chosen in ((("prompt", "query"), None), (("skill",), None), (("prompt",), "typo")):
        with pytest.raises(LadderError, match=r"'Prompt', 'Query', 'Should Trigger\?'.*--text"):
            table.column(*names, flag="--text", chosen=chosen)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("t.csv", "a,b\ncafé,1\n".encode("cp1252"), ":2: not UTF-8"),
        ("t.csv", "a,b\nx,1\n".encode("utf-16"), "not UTF-8"),
        ("t.csv", "a,b\nx,1\nx, y,1\nz,1\n", ":3: 3 cells, but the header has 2"),
        ("t.csv", 'a,b\n"open,1\nz,1\n', ":2: a quote is not closed"),
        ("t.csv", "a,a\n1,2\n", "two columns are named 'a'"),
        ("t.csv", "a,b\n", "has no rows"),
        ("t.json", "", "has no rows"),
        ("t.json", '[{"a": 1},\n{a}]', ":2: not valid JSON"),
        ("t.json", '[{"a": 1, "a": 2}]', "the key 'a' twice"),
        ("t.json", "[" * 500_000, "nested too deeply"),
        ("t.json", '{"x": [{"a": 1}], "y": [{"a": 1}]}', "several lists"),
        ("t.yaml", "- a: 1\n  a: 2\n", ":2: duplicate key"),
    ],
    ids=range(12),
)
def test_a_file_that_cannot_be_read_safely_names_the_cause(tmp_path, name, text, cause):
    with pytest.raises(LadderError, match=cause):
        table_of(tmp_path, name, text)


@SHARED_FOLDER
@given(st.lists(st.text() | st.text("'=+-@\t\r\n\",; a"), min_size=1, max_size=5))
def test_written_csv_holds_no_formula_and_reads_back_the_same(tmp_path, cells):
    text = csv_text(["id", "text"], enumerate(cells))
    for _, cell in csv.reader(io.StringIO(text, newline="")):
        assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert [row.cells["text"] for row in table_of(tmp_path, "t.csv", text).rows] == cells


@SHARED_FOLDER
@given(st.text('ab1,;"\n\r\t[]{}:- '), st.sampled_from(["csv", "json", "jsonl", "yaml"]))
def test_any_text_gives_rows_or_a_clear_error(tmp_path, text, suffix):
    try:
        table = table_of(tmp_path, f"t.{suffix}", text)
    except LadderError as error:
        assert f"t.{suffix}" in str(error)
    else:
        assert table.rows
        assert all(set(row.cells) <= set(table.columns) for row in table.rows)
