"""Export cases to a spreadsheet, and import labels. A sheet never shows the judge's verdict.

An imported row identifies its case by a `case` id or a `trial` id, or else holds the evidence.
"""

from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from ladder.agents.logs.steps import EVERY_KIND
from ladder.core.errors import LadderError
from ladder.core.text import shorten
from ladder.core.transcript import Step, Transcript, Unseen
from ladder.features.judges.cases import GivenLabel, Labeller, case_of, graded_trials
from ladder.files.outcomes import read_label, truth
from ladder.files.table import Table, TableRow, csv_text, read_table
from ladder.store.opened import OpenSuite
from ladder.suite.calibrations import Subject
from ladder.suite.labels import Case, Purpose, Recorded, case_id, read_labels, read_waiting


def write_sheet(path: Path, subject: Subject, cases: Sequence[Case]) -> None:
    names = list(dict.fromkeys(name for case in cases for name in case.evidence))
    columns = ["case", "label", "note", "rule", *(f"evidence: {name}" for name in names)]
    rows = (
        [case.id, "", "", subject.question, *(case.evidence.get(name, "") for name in names)]
        for case in cases
    )
    try:
        # Never over an existing sheet, which may hold labels that were not imported yet.
        with path.open("x", encoding="utf-8-sig", errors="replace", newline="") as file:
            file.write(csv_text(columns, rows))
    except OSError as error:
        raise LadderError(f"cannot write {path}: {error.strerror}; choose another name") from None


def read_sheet(
    path: Path, opened: OpenSuite, subject: Subject, by: Labeller, purpose: Purpose
) -> tuple[list[GivenLabel], int]:
    """The sheet's labels, and the number of unlabelled rows. One bad row refuses the whole file."""
    table = read_table(path)
    label = table.column("label")
    who = table.find("by", "labeller", "labeler")
    model = table.find("by_model")
    note = table.find("note", "notes")
    rows = [row for row in table.rows if row.text(label)]
    answers: dict[tuple[str, str], GivenLabel] = {}
    for row, case in zip(rows, _cases(table, rows, opened, subject, purpose), strict=True):
        outcome = read_label(row.text(label))
        if outcome is None:
            remedy = "write pass, fail, not_applicable or unknown"
            raise table.mistake(row, f"{shorten(row.text(label), 40)!r} is not a label; {remedy}")
        is_model = by.is_model or bool(truth(row.text(model)))
        labeller = evolve(by, name=row.id(who) or by.name, is_model=is_model)
        answer = GivenLabel(case, outcome, labeller, row.text(note))
        if answers.setdefault((case.id, labeller.name), answer).outcome != outcome:
            raise table.mistake(
                row, "an earlier row gives the same evidence another label; keep one"
            )
    return list(answers.values()), len(table.rows) - len(rows)


def _cases(
    table: Table, rows: Sequence[TableRow], opened: OpenSuite, subject: Subject, purpose: Purpose
) -> list[Case]:
    if column := table.find("case"):
        root = opened.suite.root
        known = read_waiting(root, subject.name) | read_labels(root, subject.name).cases
        for row in rows:
            if row.id(column).lower() not in known:
                remedy = f"use a sheet from `ladder label {subject.name} --export`"
                given = shorten(row.text(column), 40)
                raise table.mistake(row, f"there is no case {given!r}; {remedy}")
        cases = [known[row.id(column).lower()] for row in rows]
    elif column := table.find("trial"):
        cases = _of_trials(table, rows, column, opened, subject)
    else:
        cases = [_own_case(table, row, subject) for row in rows]
    return [evolve(case, purpose=purpose) if purpose == "development" else case for case in cases]


def _of_trials(
    table: Table, rows: Sequence[TableRow], column: str, opened: OpenSuite, subject: Subject
) -> list[Case]:
    suite, store, cases = opened.suite, opened.store, []
    stored = {str(each.trial.id): each for each in graded_trials(suite, store, subject)}
    for row in rows:
        found = stored.get(row.id(column).removesuffix(".0"))
        case = case_of(suite, store, subject, found) if found else None
        if case is None:
            wanted = f"a whole run-set trial that {subject.name} grades"
            given = shorten(row.text(column), 40)
            raise table.mistake(row, f"{given!r} is not {wanted}; remove the row")
        cases.append(case)
    return cases


def _own_case(table: Table, row: TableRow, subject: Subject) -> Case:
    def cell(name: str) -> str | None:
        column = table.find(name, f"evidence: {name}")
        return None if column is None else row.text(column)

    shown, recorded = {}, None
    for name in (subject.judge.of if subject.judge else ()) or ["transcript"]:
        text, prompt, reply = cell(name), cell("prompt"), cell("reply")
        if text is None and name == "transcript" and prompt is not None and reply is not None:
            unseen = (Unseen(EVERY_KIND, "the sheet has only a prompt and a reply"),)
            said = Transcript([Step("user", prompt), Step("say", reply)], unseen=unseen)
            text, recorded = said.text(), None if subject.judge else Recorded(said)
        if text is None:
            needed = "`prompt` and `reply`" if name == "transcript" else f"`{name}`"
            raise LadderError(f"{table.path} needs a column `case` or `trial`, or else {needed}")
        shown[name] = text
    return Case(case_id(shown), shown, recorded=recorded)
