"""Which cases are new to a suite, and the reason why each of the others is not imported."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from attrs import Factory, frozen

from ladder.checks.grading import skills_of
from ladder.core.fields import Json
from ladder.core.files import File, digest
from ladder.core.suite import Folder, Pair, Scenario, Suite
from ladder.features.drafting.pair_files import NOT_GRADED
from ladder.features.importing.cases import EvalCase, SkippedCase
from ladder.features.importing.column_roles import EXPECTATIONS
from ladder.files.table import normalised
from ladder.stats.similarity import Seen
from ladder.suite.config import table_of

_WHERE: dict[Folder, str] = {"scenarios": "run-set", "reserve": "reserve", "inbox": "inbox"}
_EXPECTED = frozenset(map(normalised, EXPECTATIONS))
Known: TypeAlias = dict[str, list[tuple[Pair, Scenario]]]


@frozen
class Sifted:
    new: list[EvalCase] = Factory(list)
    known: list[SkippedCase] = Factory(list)
    """Already in the suite."""
    skipped: list[SkippedCase] = Factory(list)


def _asked(prompt: str, *given: object) -> str:
    return digest(unicodedata.normalize("NFC", prompt).split(), given)


def _telling(data: Mapping[str, Json], triggered: bool) -> dict[str, Json]:
    """Beside a trigger, an id or a topic does not make another case of the same prompt."""
    if triggered:
        return {key: value for key, value in data.items() if normalised(key) in _EXPECTED}
    return {key: value for key, value in data.items() if key != NOT_GRADED}


def _key(suite: Suite, case: EvalCase) -> str:
    files = {path: File(data) for path, data in case.files.items()}
    triggered = bool(case.skills or suite.behaviours[case.behaviour].trigger)
    return _asked(case.prompt, files, _telling(case.data, triggered))


def _same_trigger(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    """One prompt may be a positive of one skill and a negative of another."""
    return not ours or not theirs or not set(ours).isdisjoint(theirs)


def sift(suite: Suite, cases: Sequence[EvalCase], level: int, fixture: str | None) -> Sifted:
    known: Known = defaultdict(list)
    for pair in suite.pairs:
        for each in pair.scenarios:
            data = _telling(each.data, each.trigger is not None)
            known[_asked(each.prompt, each.files, data)].append((pair, each))
    held = Seen({s.id: s.prompt for p in suite.pairs_in("reserve") for s in p.scenarios})
    sifted = Sifted()
    for case in _distinct(suite, cases, sifted.skipped):
        # On another fixture and level the same prompt is a new scenario. On the same level,
        # it is the same file imported again with another --fixture.
        twins = [
            (pair, each)
            for pair, each in known[_key(suite, case)]
            if pair.behaviour == case.behaviour
            and _same_trigger(case.skills, skills_of(each.trigger))
            and (each.fixture == case.fixture or (each.level, case.fixture) == (level, fixture))
        ]
        trigger = suite.behaviours[case.behaviour].trigger
        if twins:
            pair, twin = next((each for each in twins if each[1].side == case.side), twins[0])
            where = f"{twin.id}, in the {_WHERE[pair.folder]} of level {pair.level}"
            if twin.side == case.side:
                sifted.known.append(SkippedCase(case.place, f"it is {where}"))
            else:
                sifted.skipped.append(SkippedCase(case.place, f"its label contradicts {where}"))
        elif case.side == "negative" and not (case.skills or trigger):
            table = ".".join(table_of(case.behaviour))
            reason = f"it is a negative, but ladder.toml has no trigger; set one in [{table}]"
            sifted.skipped.append(SkippedCase(case.place, reason))
        elif not case.held_out and (near := held.repeated(case.place, case.prompt)):
            reason = f"it nearly repeats {near.source}, so it would spoil the reserve"
            sifted.skipped.append(SkippedCase(case.place, reason))
        elif case.held_out and case.waits:
            reason = "it has an assertion with no check, and a held-out case cannot wait in inbox/"
            sifted.skipped.append(SkippedCase(case.place, reason))
        else:
            sifted.new.append(case)
    return sifted


def _distinct(
    suite: Suite, cases: Sequence[EvalCase], skipped: list[SkippedCase]
) -> Iterator[EvalCase]:
    """Without repeats, and without either of two that contradict each other."""
    alike: dict[tuple[str, str | None, str], list[EvalCase]] = defaultdict(list)
    for case in cases:
        alike[_key(suite, case), case.fixture, case.behaviour].append(case)
    for case in cases:
        group = alike[_key(suite, case), case.fixture, case.behaviour]
        twins = [each for each in group if _same_trigger(case.skills, each.skills)]
        # Of a prompt that is both tuned on and held out, only the first is true.
        first = min(twins, key=lambda each: each.held_out)
        if other := next((each for each in twins if each.side != case.side), None):
            skipped.append(SkippedCase(case.place, f"its label contradicts {other.place}"))
        elif first is not case:
            skipped.append(SkippedCase(case.place, f"it repeats {first.place}"))
        else:
            yield case
