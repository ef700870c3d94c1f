"""Calibrate a judge that ran elsewhere, from a table of labels and verdicts. It needs no suite."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from ladder.core.errors import LadderError
from ladder.core.fields import value_at
from ladder.core.text import listed, shorten
from ladder.core.verdict import Outcome
from ladder.features.arguments import Names, as_names
from ladder.files.blanks import as_id
from ladder.files.outcomes import read_label, truth
from ladder.files.table import Table, TableRow, cell_text, read_table
from ladder.stats.agreement import Agreement, Rated, measure


@frozen
class TableAgreement:
    measured: Agreement
    unlabelled: int
    """Rows left out because their label is blank. A blank verdict is `unknown`."""


def calibrate_table(
    path: Path | str,
    label: str = "label",
    verdict: str = "verdict",
    passing: str | None = None,
    group: Names = None,
) -> TableAgreement:
    """Measure agreement. If the table has two values of its own, `passing` means pass."""
    table = read_table(Path(path))
    labels, verdicts = _column(table, label, "--label"), _column(table, verdict, "--verdict")
    grouped = {name: _column(table, name, "--group") for name in as_names(group)}
    kept = [index for index, cell in enumerate(labels) if cell]
    if not kept:
        raise LadderError(f"{path}: every cell of {label!r} is blank; name the labels with --label")
    own = _own_values(path, passing, labels, verdicts) if passing else {}

    def outcome(cell: str, row: TableRow) -> Outcome:
        found = own.get(_canonical(cell)) or read_label(cell) if cell else "unknown"
        if found is None:
            remedy = "write pass, fail, not_applicable or unknown, or say what passes with --pass"
            raise table.mistake(row, f"{shorten(cell, 40)!r} is not an outcome; {remedy}")
        return found

    rated = []
    for index in kept:
        row = table.rows[index]
        outcomes = outcome(labels[index], row), outcome(verdicts[index], row)
        rated.append(Rated(row.place, *outcomes, "", {k: v[index] for k, v in grouped.items()}))
    return TableAgreement(measure(rated), len(labels) - len(kept))


def _canonical(cell: str) -> str:
    """One spelling for each value, so that `--pass 0` treats `0`, `0.0` and `false` alike."""
    said = truth(cell)
    return cell.casefold().removesuffix(".0") if said is None else str(int(said))


def _own_values(
    path: Path | str, passing: str, labels: list[str], verdicts: list[str]
) -> dict[str, Outcome]:
    """Map the `--pass` value to pass, and the table's one other value to fail."""
    wanted = _canonical(passing)
    if not any(_canonical(cell) == wanted for cell in [*labels, *verdicts]):
        raise LadderError(f"{path}: no label or verdict is {passing!r}; check --pass")
    for cells in (labels, verdicts):
        values = {_canonical(cell) for cell in cells if cell}
        others = sorted(v for v in values - {wanted} if read_label(v) in (None, "pass", "fail"))
        if len(others) > 1:
            found = listed([repr(shorten(each, 20)) for each in others], 5)
            raise LadderError(f"{path}: beside --pass {passing} one value can fail, not {found}")
        if others:
            return {wanted: "pass", others[0]: "fail"}
    return {wanted: "pass"}


def _column(table: Table, name: str, flag: str) -> list[str]:
    """A column's cells. Dots reach into JSON records, as in `results.-1.winner`."""
    head, *keys = name.split(".")
    if name in table.columns or head not in table.columns or not keys:
        column = table.column(flag=flag, chosen=name)
        return [row.id(column) for row in table.rows]
    cells = [_text_at(row, head, keys) for row in table.rows]
    if not any(cells):
        raise LadderError(f"{table.path}: no row has a value at {name!r}; check {flag}")
    return cells


def _text_at(row: TableRow, column: str, keys: Sequence[str]) -> str:
    try:
        return as_id(cell_text(value_at(row.cells.get(column), keys)))
    except LookupError:
        return ""
