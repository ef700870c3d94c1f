"""Read a file of results. promptfoo and skill-creator give their columns meanings of their own."""

from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from ladder.core.fields import Json
from ladder.features.graded.inspect import read_log
from ladder.files.table import Table, TableRow, read_table, read_tables

_ASSERTION_FAILED, _RUN_FAILED = "1", "2"
"""Values of promptfoo's `failureReason`."""


def read_known(path: Path) -> tuple[Table, dict[str, str]]:
    """The file's table of trials, and the column for each role that its format fixes."""
    if log := read_log(path):
        return log, {}
    tables = read_tables(path)
    for table in tables:
        if {"testIdx", "promptIdx", "success"} <= set(table.columns):
            return _promptfoo(table)
        if {"eval_id", "configuration", "run_number", "result"} <= set(table.columns):
            roles = {"scenario_id": "eval_id", "tier": "configuration", "rep": "run_number"}
            return _with(table, map(_benchmark_run, table.rows)), roles
    return tables[0] if len(tables) == 1 else read_table(path), {}


def _with(table: Table, cells: Iterable[dict[str, Json]]) -> Table:
    rows = tuple(evolve(row, cells=own) for row, own in zip(table.rows, cells, strict=True))
    columns = dict.fromkeys(name for row in rows for name in row.cells)
    return evolve(table, columns=tuple(columns), rows=rows)


def _promptfoo(table: Table) -> tuple[Table, dict[str, str]]:
    roles = {"scenario_id": "testIdx", "reward": "success"}
    if "provider" in table.columns:
        roles["model"] = "provider"
    # promptIdx numbers each pairing of a prompt with a provider.
    if len({row.text("promptIdx") for row in table.rows}) > 1:
        roles["policy_version"] = "promptIdx"
    # Copies of one test are its reps, even where each has a testIdx of its own.
    tests = [(row.text("testCase") or row.text("testIdx"), row.text("vars")) for row in table.rows]
    numbers: dict[tuple[str, str], list[str]] = {}
    for test, row in zip(tests, table.rows, strict=True):
        numbers.setdefault(test, []).append(row.text("testIdx"))
    lowest = {test: min(own, key=lambda n: (len(n), n)) for test, own in numbers.items()}
    cells = map(_promptfoo_result, table.rows, (lowest[test] for test in tests))
    return _with(table, cells), roles


def _promptfoo_result(row: TableRow, test: str) -> dict[str, Json]:
    cells = {**row.cells, "testIdx": test}
    provider, reason = cells.get("provider"), row.text("failureReason")
    if isinstance(provider, dict):
        cells["provider"] = provider.get("label") or provider.get("id")
    if reason == _RUN_FAILED or '"graderError": true' in row.text("gradingResult"):
        cells["error"] = True
    elif reason == _ASSERTION_FAILED or cells.get("gradingResult"):
        # promptfoo also puts the reason for a failed assertion in `error`, and that is a real fail.
        cells["error"] = None
    return cells


def _benchmark_run(row: TableRow) -> dict[str, Json]:
    cells = dict(row.cells)
    if isinstance(result := cells.get("result"), dict):
        del cells["result"]
        # A run in which no expectation was graded is saved with a pass rate of 0.
        cells["reward"] = None if result.get("total") == 0 else result.get("pass_rate")
    return cells
