"""Read another tool's results, a table or an Inspect log, into the frame of `stats/rows.py`."""

import ast
import json
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
from attrs import evolve, frozen

from ladder.core.errors import Invalid, LadderError
from ladder.core.fields import Json
from ladder.core.suite import SIDES
from ladder.core.text import nearest, shorten
from ladder.features.graded.broken_rows import broken_rows
from ladder.features.graded.formats import read_known
from ladder.features.graded.graded_table import NAMES, GradedTable, Layout
from ladder.features.graded.pooling import as_reps
from ladder.features.graded.scores import Scale, strings, text_of_role
from ladder.files.blanks import as_id
from ladder.files.documents import read_text
from ladder.files.outcomes import read_label, truth
from ladder.files.table import normalised, read_table
from ladder.stats import rows as frame
from ladder.stats.rows import MARKERS, SKIPPED

_FOOTERS = {"total", "totals", "grand total", "mean", "average", "overall", "```"}


@frozen
class Results:
    rows: pd.DataFrame
    unused: tuple[str, ...]
    """The file's columns that were not read, and any status that has no known meaning."""


def read_results(path: Path, layout: Layout | None = None) -> Results:
    """One row for each trial in a CSV, TSV, JSON, JSONL or YAML table, or in an Inspect log."""
    layout = layout or Layout()
    for name in layout.columns.keys() - NAMES.keys():
        raise LadderError(f"--column cannot set '{name}'; {nearest(name, NAMES)}")
    table, usual = read_known(path)
    # The user's own use of a column outranks the format's.
    usual = {role: name for role, name in usual.items() if name not in layout.columns.values()}
    if layout.scale != Scale():
        usual.pop("reward", None)
    layout = evolve(layout, columns={**usual, **layout.columns})
    source = _without_footer(GradedTable(table, layout))
    reward = _reward_column(source)
    broken = broken_rows(source, reward)
    columns = _set_up(source) | _identity(source) | _grades(source, reward, broken.faults)
    rows = frame.graded_frame(columns | _text(source) | _markers(source, reward, broken.faults))
    used = {reward, *(source.find(name) for name in NAMES if name != "reward")}
    used |= {MARKERS + name for name in frame.criteria(rows)}
    used.discard(broken.measurement)
    unused = tuple(column for column in table.columns if column not in used)
    return Results(as_reps(source.table, rows, unused), (*unused, *broken.strange))


def _without_footer(source: GradedTable) -> GradedTable:
    """Drop the last row if it is a spreadsheet's totals or the end of a pasted code block."""
    *others, last = source.texts("scenario_id")
    if others and last.casefold().rstrip(":") in _FOOTERS and last not in others:
        return evolve(source, table=evolve(source.table, rows=source.table.rows[:-1]))
    return source


def _reward_column(source: GradedTable) -> str:
    scorers = [column for column in source.table.columns if column.startswith(MARKERS)]
    if not scorers or source.find("reward"):
        return _deciding(source, source.need("reward"))
    if len(scorers) > 1:
        names = ", ".join(column.removeprefix(MARKERS) for column in scorers)
        remedy = "name the one that decides a trial with --column reward=NAME"
        raise LadderError(f"{source.table.path} has several scores ({names}); {remedy}")
    return scorers[0]


def _deciding(source: GradedTable, column: str) -> str:
    """A pass or fail beside a `score` decides, since the score may be partial credit for a fail."""
    layout, rows = source.layout, source.table.rows
    if normalised(column) != "score" or "reward" in layout.columns or layout.scale != Scale():
        return column
    for verdict in source.table.named(*NAMES["reward"][1].split()):
        said = [(read_label(row.text(verdict)), row) for row in rows if row.text(verdict)]
        if not any(outcome for outcome, _ in said):
            continue
        always = all(outcome == "pass" for outcome, _ in said)
        for outcome, row in said:
            # Here `success` may mean only that the call returned.
            full = truth(score := row.text(column))
            if outcome == "pass" and score and (full is False or (always and not full)):
                problem = f"{verdict!r} says that it passed, but {column!r} is {shorten(score, 30)}"
                remedy = "name the one that decides a trial with --column reward=NAME"
                raise source.table.mistake(row, f"{problem}; {remedy}")
        return verdict
    return column


def _without_point_zero(text: str) -> str:
    """Turn `7.0` into `7`, since a spreadsheet or a data frame may add the `.0` to an id."""
    return text.removesuffix(".0") if text.removesuffix(".0").isdecimal() else text


def _int_or_text(text: str) -> int | str:
    digits = _without_point_zero(text)
    return int(digits) if digits.isdecimal() and len(text) < 16 else text


def _identity(source: GradedTable) -> dict[str, Sequence[Json]]:
    column = source.need("scenario_id")
    ids = source.texts("scenario_id")
    if "" in ids:
        raise source.mistake(ids.index(""), column, "it is empty; give each row its scenario's id")
    # Among ids such as 1.1 and 1.2, the id 1.0 is not the id 1.
    if all(_without_point_zero(each).isdecimal() for each in ids):
        ids = [_without_point_zero(each) for each in ids]
    pairs, sides = [], []
    for name, pair, side in zip(ids, source.texts("pair"), source.texts("side"), strict=True):
        stem, _, ending = name.rpartition("/")
        pairs.append(pair or (stem if stem and ending in SIDES else name))
        sides.append(next((each for each in (side.lower(), ending) if each in SIDES), ""))
    runs = [_int_or_text(each) for each in source.texts("run")]
    reps = [_int_or_text(each) for each in source.texts("rep")]
    if not all(isinstance(rep, int) for rep in reps):
        seen: Counter[tuple[int | str, str, str]] = Counter()
        for index, key in enumerate(zip(runs, source.texts("behaviour"), ids, strict=True)):
            seen[key] += 1
            reps[index] = seen[key]
    levels = [_int_or_text(each) for each in source.texts("level")]
    return {
        "run": runs,
        "level": levels,
        "pair": pairs,
        "scenario_id": ids,
        "side": sides,
        "rep": reps,
    }


def _set_up(source: GradedTable) -> dict[str, Sequence[Json]]:
    columns: dict[str, Sequence[Json]] = {}
    for name in ("tier", "behaviour", "failure", "uncounted", "part", *frame.ROUTE, *frame.SET_UP):
        columns[name] = source.texts(name)
    for name in ("reserve", "until_decided", "pinned"):
        if source.find(name):
            columns[name] = [bool(truth(value)) for value in source.values(name)]
    for name in ("bar", *frame.FEATURES, *frame.SPENT):
        numbers = [_amount(value) for value in source.values(name)]
        columns[name] = [n if name != "bar" or 0 < n <= 1 else math.nan for n in numbers]
    return columns


def _amount(value: Json) -> float:
    if isinstance(value, list):
        return len(value)
    with suppress(TypeError, ValueError, OverflowError):
        return float(value) if math.isfinite(float(value)) else math.nan
    return math.nan


def _grades(source: GradedTable, column: str, faults: Sequence[str]) -> dict[str, Sequence[Json]]:
    outcomes, rewards, causes = [], [], []
    stated = zip(source.texts("outcome"), faults, source.texts("cause"), strict=True)
    for index, (outcome, fault, cause) in enumerate(stated):
        score: float | str
        if outcome in ("unknown", "not_applicable", SKIPPED):
            score = outcome
        elif fault:
            # A row whose run or judge broke often has a reward of 0. The agent did not fail.
            score, cause = "unknown", fault
        else:
            try:
                score = source.layout.scale.read(source.table.rows[index].cells.get(column))
            except Invalid as problem:
                raise source.mistake(index, column, problem) from None
        outcomes.append(score if isinstance(score, str) else frame.outcome_of(score))
        rewards.append(math.nan if isinstance(score, str) else score)
        causes.append((cause or "no score") if score == "unknown" else "")
    return {"outcome": outcomes, "reward": rewards, "cause": causes}


def _text(source: GradedTable) -> dict[str, Sequence[Json]]:
    columns: dict[str, Sequence[Json]] = {}
    if source.find("prompt"):
        columns["prompt"] = [
            text_of_role(value, "user").strip() for value in source.values("prompt")
        ]
    if source.find("reply") or source.find("messages"):
        replies = source.values("reply" if source.find("reply") else "messages")
        features = [frame.reply_features(text_of_role(reply, "assistant")) for reply in replies]
        columns["length"], columns["formatting"] = zip(*features, strict=True)
    if source.find("messages"):
        columns["steps"] = [_amount(value) for value in source.values("messages")]
    return columns


def _markers(source: GradedTable, reward: str, faults: Sequence[str]) -> dict[str, Sequence[Json]]:
    """A column for each criterion, from `markers.NAME` columns or a column of records."""
    rows = source.table.rows
    cells: dict[str, dict[int, Json]] = {}
    for column in source.table.columns:
        if column.startswith(MARKERS) and column != reward:
            cells[column] = {
                at: row.text(column) for at, row in enumerate(rows) if row.text(column)
            }
    for at, record in enumerate(source.values("markers")):
        if isinstance(record, str) and record.startswith("{"):
            record = _record(source, at, record)
        for name, value in record.items() if isinstance(record, dict) else ():
            if value is not None:
                cells.setdefault(f"{MARKERS}{as_id(str(name))}", {})[at] = value
    failed = [at for at, fault in enumerate(faults) if fault]
    columns: dict[str, Sequence[Json]] = {}
    for column, values in cells.items():
        # Skip a marker that is a count or a description, since it is not a pass or a fail.
        with suppress(Invalid):
            scores = {at: Scale().read(value) for at, value in values.items()}
            scores |= dict.fromkeys(scores.keys() & failed, "unknown")
            words: dict[float | str, str] = {1.0: "pass", 0.0: "fail"}
            marks = [scores.get(at, "") for at in range(len(rows))]
            columns[column] = [words.get(mark, mark) for mark in marks]
    return columns


def _record(source: GradedTable, index: int, text: str) -> Json:
    """A record in a CSV cell: JSON, or the Python form that a data frame saves."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        problem = 'it is not a record; write it as JSON, such as {"polite": true}'
        raise source.mistake(index, "markers", problem) from None


def read_training(path: Path) -> dict[str, str]:
    """Every text in a file of training data, keyed by its place in the file."""
    if path.suffix.lower() in (".txt", ".md"):
        lines = read_text(path).splitlines()
        whole = {path.name: " ".join(lines)}
        return {f"{path.name} line {n}": line for n, line in enumerate(lines, 1)} | whole
    return {
        f"{path.name} {row.place} ({column})": "\n".join(strings(value))
        for row in read_table(path).rows
        for column, value in row.cells.items()
    }
