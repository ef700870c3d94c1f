"""Every planned rep of a run as a mark, and back, so that a clone can compare as the store does."""

import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import repeat

from ladder.core import evidence
from ladder.core.fields import Json
from ladder.core.results import HistoryLine
from ladder.store import codec

_SKIPPED, _NO_VERDICT = "-", "_"
_OUTCOMES = {
    evidence.PASS: "pass",
    evidence.FAIL: "fail",
    evidence.UNKNOWN: "unknown",
    evidence.NOT_APPLICABLE: "not_applicable",
}
_MARKS = {outcome: mark for mark, outcome in _OUTCOMES.items()}


def of_trials(scenarios: Collection[Sequence[sqlite3.Row]]) -> str:
    def mark(row: sqlite3.Row) -> str:
        return _SKIPPED if row["skipped"] else _MARKS[row["outcome"] or "unknown"]

    return " ".join("".join(map(mark, own)) for own in scenarios)


def of_criteria(scenarios: Collection[Sequence[sqlite3.Row]]) -> dict[str, str]:
    texts = [[(row["outcome"] and row["criteria"]) or "" for row in own] for own in scenarios]
    verdicts = {
        text: {name: _MARKS[outcome] for name, outcome in codec.criteria(text)}
        for text in dict.fromkeys(text for own in texts for text in own)
    }
    return {
        name: " ".join(
            "".join(verdicts[text].get(name, _NO_VERDICT) for text in own).rstrip(_NO_VERDICT)
            for own in texts
        )
        for name in dict.fromkeys(name for each in verdicts.values() for name in each)
    }


def may_have_stopped(line: HistoryLine) -> bool:
    """Whether it is of `--until-decided`. A line with no `seconds` shows that only in its marks."""
    if line.seconds or line.part == "until clear":
        return line.until_decided
    return len(set(map(len, line.marks.split(" ")))) > 1


def trials_of(line: HistoryLine) -> Iterator[dict[str, Json]]:
    """Each rep in the columns of `queries.PLAYED`. It takes its scenario's mean cost."""
    reps = (line.reps or line.marks).split(" ")
    if not line.seconds and may_have_stopped(line):
        longest = max(map(len, reps))
        reps = [own.ljust(longest, _SKIPPED) for own in reps]
    criteria = {name: marks.split(" ") for name, marks in line.criteria.items()}
    spent = zip(*map(_amounts, (line.cost, line.tokens, line.seconds)), strict=False)
    blank = dict.fromkeys(("attempt", "cause", "failure", "expected", "used")) | {"pinned": False}
    for place, (id, own, means) in enumerate(zip(line.roster, reps, spent, strict=False)):
        cost, tokens, seconds = means
        shared = blank | {"scenario": id, "played_cost": cost, "played_seconds": seconds}
        for at, mark in enumerate(own):
            judged = tuple((name, marks[place][at : at + 1]) for name, marks in criteria.items())
            yield shared | {
                "rep": at + 1,
                "skipped": mark == _SKIPPED,
                "outcome": _OUTCOMES.get(mark),
                "criteria": _as_stored(judged),
                "played_tokens": tokens or None,
            }


def _amounts(means: str) -> Iterator[float | None]:
    yield from (None if each == "?" else float(each) for each in means.split())
    yield from repeat(None)


@cache
def _as_stored(judged: tuple[tuple[str, str], ...]) -> str:
    return json.dumps({name: _OUTCOMES[mark] for name, mark in judged if mark in _OUTCOMES})
