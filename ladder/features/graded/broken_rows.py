"""Which rows of a table of results say nothing about the agent, since a run or a judge broke."""

import re
from collections.abc import Sequence

from attrs import frozen

from ladder.core.errors import LadderError
from ladder.core.text import listed, shorten
from ladder.features.graded.graded_table import GradedTable
from ladder.features.graded.scores import read_number
from ladder.files.outcomes import read_score_word, truth
from ladder.files.table import normalised

_GRADED = {"", "ok", "success", "succeeded", "completed", "complete", "done", "graded", "scored"}
_NO_ERROR = {"", "none", "null", "nan", "na", "ok", "noerror"}
_BROKEN = re.compile(
    r"(?<!no)error|exception|timeout|timedout|crash|cancel|abort|interrupt|killed|ratelimit"
    r"|skipped|pending|running|incomplete"
)
"""In a `status`, a trial that did not end. `failed` is not here: it is often the grade itself."""
_HTTP_ERRORS = range(400, 600)


@frozen
class BrokenRows:
    faults: Sequence[str]
    """For each row, what broke, or else an empty string."""
    measurement: str | None
    """A column that is named like one of errors, but measures something."""
    strange: Sequence[str]
    """A description of the statuses that have no known meaning, if there are any."""


def broken_rows(source: GradedTable, reward: str) -> BrokenRows:
    errors, measurement = source.texts("error"), None
    if _is_measurement(source, errors, reward):
        errors, measurement = [""] * len(errors), source.find("error")
    statuses = source.texts("status")
    faults = list(map(_fault, source.texts("judge_status"), statuses, errors))
    strange = [
        repr(shorten(status, 30))
        for status in dict.fromkeys(statuses)
        if normalised(status) not in _GRADED
        and not _BROKEN.search(normalised(status))
        and read_score_word(status) not in ("pass", "fail")
    ]
    where = f"{source.find('status')} (where it is {listed(strange, 5)})"
    return BrokenRows(faults, measurement, [where] if strange else [])


def _fault(judge: str, status: str, error: str) -> str:
    if normalised(judge) not in _GRADED and not truth(judge):
        return f"judge_status {shorten(judge, 30)}"
    if _BROKEN.search(normalised(status)):
        return f"status {shorten(status, 30)}"
    # A test runner reports a failed assertion as an error, and that is a real fail.
    return "error" if _is_error(error) and "assert" not in error.lower() else ""


def _is_error(cell: str) -> bool:
    return normalised(cell) not in _NO_ERROR and truth(cell) is not False


def _is_measurement(source: GradedTable, errors: Sequence[str], reward: str) -> bool:
    """Whether the column holds counts or distances, and not flags, messages or HTTP statuses."""
    column = source.find("error") or ""
    if "error" in source.layout.columns or normalised(column) != "error":
        return False
    flagged = {at: read_number(cell) for at, cell in enumerate(errors) if _is_error(cell)}
    numbers = set(flagged.values())
    if None in numbers or all(number in _HTTP_ERRORS for number in numbers):
        return False
    scores = {source.table.rows[at].text(reward) for at in flagged}
    outcomes = {read_score_word(score) for score in scores}
    if numbers != {1} or outcomes - {"fail", "unknown"}:
        return True
    # To guess would either hide every fail, or blame the agent for every outage.
    if "fail" in outcomes:
        raise LadderError(
            f"{source.table.path}: {column!r} is 1 only where the score is 0, so it may mark runs "
            f"that broke or count mistakes; if the first, give --column error={column}, and if "
            "the second, --column error=none"
        )
    return False
