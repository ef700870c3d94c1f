"""The falls that `run --against` found in its later rounds, which a rate may not rest on."""

from collections.abc import Iterator, Mapping, Sequence

from ladder.core import evidence
from ladder.core.results import Cell, HistoryLine
from ladder.stats.head_to_head import CONFIRMED_AT, Lead

_PASSED = {evidence.PASS: True, evidence.FAIL: False, evidence.UNKNOWN: False}


def fell(
    lines: Sequence[HistoryLine], base: Cell, candidate: Cell, roster: Mapping[str, str]
) -> set[str]:
    """The scenarios on which the baseline drew clearly ahead, unless `roster` has them edited.

    The history does not say which runs were one command, or how many suspects it had. So this
    takes in every regression that was confirmed, and does not itself confirm one.
    """
    old, new = (each.fingerprint.wording for each in (base, candidate))
    waiting: dict[tuple[str, str], str] = {}
    leads: dict[tuple[str, str], Lead] = {}
    found = set()
    for line in lines:
        if line.part != "against" or line.fingerprint.tier != candidate.fingerprint.tier:
            continue
        for key, marks in _marks(line, roster):
            if line.fingerprint.wording == old:
                waiting[key] = marks
            elif line.fingerprint.wording == new:
                # The baseline plays first in each round, and a screen has no such run before it.
                for was, now in zip(waiting.pop(key, ""), marks, strict=False):
                    if key not in leads or leads[key].odds < 1:
                        leads[key] = Lead()
                    leads[key].add(_PASSED.get(was), _PASSED.get(now))
                    if leads[key].odds >= CONFIRMED_AT:
                        found.add(key[0])
    return found


def _marks(line: HistoryLine, roster: Mapping[str, str]) -> Iterator[tuple[tuple[str, str], str]]:
    """By scenario and criterion, since a base that lacks the skill is judged by criteria alone."""
    for name, marks in {**line.criteria, "": line.marks}.items():
        for (id, entry), own in zip(line.roster.items(), marks.split(" "), strict=True):
            if roster.get(id, entry) == entry:
                yield (id, name), own
