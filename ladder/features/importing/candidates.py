"""Matched cases as drafts, each one checked by the suite's own loader before it is written."""

from collections.abc import Sequence

from attrs import evolve, frozen

from ladder.checks.actions import SkillCheck
from ladder.core import layout
from ladder.core.check import Check
from ladder.core.errors import SuiteError
from ladder.core.fields import Json
from ladder.core.files import File
from ladder.core.suite import LevelId, Pair, Suite
from ladder.features.drafting.pair_files import Draft, DraftSide, PairFiles
from ladder.features.importing.cases import EvalCase, SkippedCase
from ladder.suite.lock import Lock


@frozen
class Candidate:
    cases: tuple[EvalCase, ...]
    draft: Draft
    pair: Pair
    """As the loader reads the draft, under a passing name."""

    def at(self, path: str) -> Pair:
        """The pair under the name of its file."""
        name = layout.pair_name(path)
        scenarios = tuple(evolve(each, pair=name) for each in self.pair.scenarios)
        return evolve(self.pair, name=name, path=path, scenarios=scenarios)

    def with_negative(self, suite: Suite, case: EvalCase) -> "Candidate":
        """A lone positive, made a pair. The loader has accepted the negative's task already."""
        [positive], cases = self.pair.scenarios, (*self.cases, case)
        files = {path: File(data) for path, data in case.files.items()}
        negative = evolve(
            positive, side="negative", prompt=case.prompt, files=files, data=case.data
        )
        pair = evolve(self.pair, scenarios=(positive, negative), unpaired="")
        return Candidate(cases, _draft(suite, cases), pair)


def _trigger(own: Check | None, skills: Sequence[str]) -> Json:
    if not skills or (isinstance(own, SkillCheck) and list(skills) == [own.name]):
        return None
    checks = [{"skill": name} for name in skills]
    return checks[0] if len(checks) == 1 else {"any": checks}


def _draft(suite: Suite, cases: Sequence[EvalCase]) -> Draft:
    first = cases[0]
    own = suite.behaviours[first.behaviour].trigger
    sides = {
        case.side: DraftSide(
            case.prompt,
            files={path: data.decode("utf-8") for path, data in case.files.items()},
            data=case.data,
            require=case.require,
            belongs_to=case.belongs_to,
        )
        for case in cases
    }
    other = "negative" if first.side == "positive" else "positive"
    alone = len(cases) == 1 and (first.skills or own)
    return Draft(
        fixture=first.fixture,
        cue="; ".join(dict.fromkeys(case.cue for case in cases if case.cue)),
        source="imported",
        trigger=_trigger(own, first.skills),
        unpaired=f"imported with no close {other}" if alone else "",
        positive=sides.get("positive"),
        negative=sides.get("negative"),
    )


def candidates(
    suite: Suite,
    lock: Lock,
    groups: Sequence[tuple[EvalCase, ...]],
    level: int,
    skipped: list[SkippedCase],
) -> list[Candidate]:
    """The groups that the loader accepts. It reads them as reserve pairs, so it quotes none."""
    batch = PairFiles(suite, lock)
    drafts = [(cases, _draft(suite, cases)) for cases in groups]
    staged = {
        batch.add(draft, "reserve", LevelId(cases[0].behaviour, level)): (cases, draft)
        for cases, draft in drafts
    }
    try:
        parsed = batch.parsed()
    except SuiteError as error:
        for mistake in error.mistakes:
            if batch.files.pop(mistake.file, None):
                reason = ": ".join(filter(None, (mistake.key, mistake.message)))
                skipped += [SkippedCase(case.place, reason) for case in staged[mistake.file][0]]
        parsed = batch.parsed()
    return [Candidate(*staged[pair.path], pair) for pair in parsed.pairs if pair.path in staged]
