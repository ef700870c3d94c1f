"""Excel workbooks, through the table reader and `import`."""

import zipfile
from datetime import date, datetime, time

import pytest
from openpyxl import Workbook

from ladder.core.errors import LadderError
from ladder.core.files import File
from ladder.features.importing.cases import Hints
from ladder.features.importing.eval_files import read_cases
from ladder.files.table import read_table
from ladder.suite.skill_tests import stray_tests
from tests.support.evals import scenarios_from
from tests.support.suites import ladder


def book(path, change=lambda _: None, **sheets):
    made = Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(made.worksheets[0])
    made.save(path)
    return path


def rewritten(path, *changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            for old, new in changes:
                data = data.replace(old, new)
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize(
    ("value", "look", "text"),
    [
        (1042.0, "General", "1042"),
        (123456789012345, "General", "123456789012345"),
        (42, "00000", "00042"),
        (42, '"INV-"0000', "INV-0042"),
        (1.1, "0.00", "1.10"),
        (0.456, "0.00", "0.456"),
        (0.1 + 0.2, "0%", "0.3"),
        (False, None, "false"),
        (date(2026, 3, 4), "dd/mm/yyyy", "2026-03-04"),
        (datetime.combine(date(2026, 3, 4), time(9, 30)), None, "2026-03-04T09:30:00"),
        ("one_x000D_\ntwo", None, "one\ntwo"),
    ],
)
def test_a_cell_is_its_value_with_the_zeros_that_it_shows(tmp_path, value, look, text):
    def formatted(sheet):
        sheet["A2"].number_format = look or sheet["A2"].number_format

    [row] = read_table(book(tmp_path / "a.xlsx", formatted, S=[["id"], [value]])).rows
    assert row.text("id") == text


def test_titles_margins_merged_cells_and_hidden_rows(tmp_path):
    def laid_out(sheet):
        for cells in ("B1:D1", "B3:B4", "C3:D3", "B5:B6"):
            sheet.merge_cells(cells)
        sheet.row_dimensions[6].hidden = True
        sheet["Z90000"].number_format = "0"

    rows = [["May"], [], ["topic", "Case"], [None, "prompt", "label"], ["tax", "a", 1]]
    rows = [[None, *row] for row in (*rows, [None, "b", 0], [None, "c", 0])]
    table = read_table(book(tmp_path / "a.xlsx", laid_out, S=rows))
    assert table.columns == ("topic", "prompt", "label")
    assert [(row.place, *row.cells.values()) for row in table.rows] == [
        ("row 5", "tax", "a", "1"),
        ("row 6", "tax", "b", "0"),
        ("row 7", "", "c", "0"),
    ]
    assert "1 hidden row" in table.notes[0]


def test_a_formula_gives_its_stored_value_and_never_a_stand_in(tmp_path):
    def stored(value, kind=b"n", computed=True):
        path = book(tmp_path / "a.xlsx", S=[["id", "sum"], ["a", "=1-1"]])
        cell = (b'<c r="B2"><f>1-1</f>', b'<c r="B2" t="%b"><f>1-1</f><v>%b</v>' % (kind, value))
        flag = (b'fullCalcOnLoad="1"', b"" if computed else b'fullCalcOnLoad="1"')
        return read_table(rewritten(path, cell, flag)).rows[0].text("sum")

    assert (stored(b"0"), stored(b"", b"str"), stored(b"7", computed=False)) == ("0", "", "7")
    for value in (b"", b"0"):
        with pytest.raises(LadderError, match="B2 is a formula with no stored value"):
            stored(value, computed=False)


def test_what_cannot_be_read_is_named(tmp_path):
    several = book(tmp_path / "a.xlsx", May=[["id"], [1]], June=[["id"], [2]])
    assert read_table(tmp_path / "a.xlsx#June").rows[0].text("id") == "2"
    (tmp_path / "text.xlsx").write_text("id\n1\n", encoding="utf-8")
    cut = rewritten(book(tmp_path / "cut.xlsx", S=[["id"], [1]]), (b"</sheetData>", b""))
    for path, said in [
        (several, "several sheets.*a.xlsx#May"),
        (tmp_path / "a.xlsx#Juen", "no sheet 'Juen'.*June"),
        (book(tmp_path / "b.xlsx", S=[["id"], [10**17]]), "A2 is a number of over 15 digits"),
        (tmp_path / "text.xlsx", "not an Excel workbook"),
        (cut, "not an Excel workbook"),
        (tmp_path / "old.xls", "save it as .xlsx"),
    ]:
        with pytest.raises(LadderError, match=said):
            read_table(path)


LABELLED = [["prompt", "label"], ["a", True], ["b", False]]


@pytest.mark.parametrize(
    ("sheets", "cases"),
    [
        ({"Triggers": LABELLED}, "+a -b"),
        ({"Test": LABELLED}, "+a -b"),
        ({"Train": LABELLED, "Test": LABELLED}, "+a -b +A -B"),
        ({"Holdout": LABELLED}, "+A -B"),
        ({"Positives": [["prompt"], ["a"]], "Negatives": [["prompt"], ["b"], ["#N/A"]]}, "+a -b"),
    ],
)
def test_a_sheets_name_may_give_its_side_or_hold_it_out(tmp_path, sheets, cases):
    found = read_cases(book(tmp_path / "a.xlsx", **sheets), Hints()).cases
    signs = {"positive": "+", "negative": "-"}
    shown = (signs[c.side] + (c.prompt.upper() if c.held_out else c.prompt) for c in found)
    assert " ".join(shown) == cases


def test_spare_columns_become_data_and_make_no_second_case(suite, tmp_path):
    def hidden(sheet):
        sheet.sheet_state = "hidden"

    rows = [["prompt", "label", "id"], ["New architecture", 1, 7], ["Sort", 0, 8], ["Sort", 0, 9]]
    path = book(tmp_path / "a.xlsx", hidden, Old=LABELLED, About=[["Read me"], ["Hi"]], Cases=rows)
    done = suite.ladder("import", path, "--level", 1, "--json").json
    assert "hidden sheet 'Old'" in done["notes"][0]
    skipped = [each["place"] for each in done["skipped"]]
    assert skipped == ["a.xlsx, About", "a.xlsx, sheet 'Cases', row 4"]
    assert [each.data for each in scenarios_from(suite.root, "imported")] == [
        {"id": "7"},
        {"id": "8"},
    ]
    bare = book(tmp_path / "b.xlsx", Cases=[row[:2] for row in rows[:3]])
    assert len(suite.ladder("import", bare, "--level", 1, "--json").json["known"]) == 2


def test_results_are_read_from_a_named_sheet(tmp_path):
    rows = [["scenario_id", "reward"], *([name, name < "c"] for name in "abcd")]
    path = book(tmp_path / "a.xlsx", Notes=[["Read me"], ["Hi"]], Run=rows)
    as_csv = tmp_path / "a.csv"
    as_csv.write_text("".join(f"{name},{passed}\n" for name, passed in rows), encoding="utf-8")
    findings = [
        ladder("doctor", each, "--json").json["findings"] for each in (f"{path}#Run", as_csv)
    ]
    assert findings[0] == findings[1] != []


def test_a_skills_workbook_of_cases_is_kept_from_the_agent(tmp_path):
    cases = File(book(tmp_path / "a.xlsx", S=LABELLED).read_bytes())
    other = File(book(tmp_path / "b.xlsx", S=[["table", "event"], ["a", "b"]]).read_bytes())
    tree = {"s/SKILL.md": File(b""), "s/eval.xlsx": cases, "s/triggers.xlsx": other}
    assert list(stray_tests(tree)) == ["s/eval.xlsx"]
