"""Read a file of results. promptfoo and skill-creator give their columns meanings of their own."""

from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.files import digest
from ladder.core.text import brief
from ladder.features.graded.inspect import read_log
from ladder.features.graded.scores import strings
from ladder.files import yaml
from ladder.files.documents import read_text
from ladder.files.table import Table, TableRow, cell_text, read_table, read_tables

_ASSERTION_FAILED, _RUN_FAILED = "1", "2"
"""Values of promptfoo's `failureReason`."""
_PROMPTFOO_CSV = ",Status,Score,Named Scores,Grader Reason,"


def read_known(path: Path) -> tuple[Table, dict[str, str]]:
    """The file's table of trials, and the column for each role that its format fixes."""
    if log := read_log(path):
        return log, {}
    if path.suffix.lower() == ".csv" and _PROMPTFOO_CSV in read_text(path):
        raise LadderError(
            f"{path} is promptfoo's CSV, which does not tell a grader's error from a fail; "
            "write JSON with `promptfoo eval -o results.json`"
        )
    tables = read_tables(path)
    for table in tables:
        if {"testIdx", "promptIdx", "success"} <= set(table.columns):
            return _promptfoo(table)
        if {"eval_id", "configuration", "result"} <= set(table.columns):
            return _benchmark(table)
    if all("run_summary" in table.about and table.columns == ("value",) for table in tables):
        raise LadderError(
            f"{path} is skill-creator's benchmark.json with only its summary; "
            "write it again with aggregate_benchmark.py, which lists the `runs`"
        )
    return tables[0] if len(tables) == 1 else read_table(path), {}


def _with(table: Table, cells: Iterable[dict[str, Json]]) -> Table:
    rows = tuple(evolve(row, cells=own) for row, own in zip(table.rows, cells, strict=True))
    columns = dict.fromkeys(name for row in rows for name in row.cells)
    return evolve(table, columns=tuple(columns), rows=rows)


def _promptfoo(table: Table) -> tuple[Table, dict[str, str]]:
    roles = {"scenario_id": "testIdx", "reward": "success"}
    # The rendered `prompt` holds the wording under test. The test itself is its variables.
    for role, column in (("model", "provider"), ("wording", "promptId"), ("prompt", "vars")):
        if column in table.columns:
            roles[role] = column
    # promptIdx numbers each pairing of a prompt with a provider.
    if len({row.text("promptIdx") for row in table.rows}) > 1:
        roles["policy_version"] = "promptIdx"
    return _with(table, map(_promptfoo_result, table.rows)), roles


def _promptfoo_test(cells: dict[str, Json]) -> Json:
    """An id from the test's content, since `testIdx` moves with its place and with `--repeat`."""
    test, variables = cells.get("testCase"), cells.get("vars")
    if not isinstance(test, dict):
        return cells.get("testIdx")
    name = test.get("description") or " ".join(strings(variables or test.get("vars")))
    return f"{brief(str(name), 40)} #{digest(test, variables)[:8]}".lstrip()


def _promptfoo_result(row: TableRow) -> dict[str, Json]:
    cells: dict[str, Json] = yaml.typed(dict(row.cells))
    cells["testIdx"] = _promptfoo_test(cells)
    if isinstance(response := cells.get("response"), dict):
        cells["response"] = response.get("output")
    provider, reason = cells.get("provider"), row.text("failureReason")
    if isinstance(provider, dict):
        cells["provider"] = provider.get("label") or provider.get("id")
    if reason == _RUN_FAILED or '"graderError": true' in cell_text(cells.get("gradingResult")):
        cells["error"] = True
    elif reason == _ASSERTION_FAILED or cells.get("gradingResult"):
        # promptfoo also puts the reason for a failed assertion in `error`, and that is a real fail.
        cells["error"] = None
    return cells


def _benchmark(table: Table) -> tuple[Table, dict[str, str]]:
    roles = {"scenario_id": "eval_id", "tier": "configuration"}
    if "run_number" in table.columns:
        roles["rep"] = "run_number"
    about = table.about.get("metadata")
    model = about.get("executor_model") if isinstance(about, dict) else None
    # skill-creator leaves this placeholder for someone to fill in.
    shared = {} if model in (None, "<model-name>") else {"model": model}
    return _with(table, (shared | _benchmark_run(row) for row in table.rows)), roles


def _benchmark_run(row: TableRow) -> dict[str, Json]:
    cells = dict(row.cells)
    if isinstance(result := cells.get("result"), dict):
        del cells["result"]
        # A run in which no expectation was graded is saved with a pass rate of 0.
        cells["reward"] = None if result.get("total") == 0 else result.get("pass_rate")
    return cells
