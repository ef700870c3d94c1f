"""Matched cases as drafts, each one checked by the suite's own loader before it is written."""

from collections.abc import Sequence

from attrs import evolve, frozen

from ladder.checks.actions import SkillCheck
from ladder.core.errors import SuiteError
from ladder.core.fields import Json
from ladder.core.suite import Folder, LevelId, Pair, Suite
from ladder.features.drafting.pair_files import Draft, DraftSide, PairFiles, pair_name
from ladder.features.importing.cases import EvalCase, SkippedCase


@frozen
class Candidate:
    cases: tuple[EvalCase, ...]
    draft: Draft
    pair: Pair
    """As the loader reads the draft, under a passing name."""

    def at(self, path: str, folder: Folder) -> Pair:
        """The pair under the name of its file."""
        name = pair_name(path)
        scenarios = tuple(evolve(each, pair=name) for each in self.pair.scenarios)
        return evolve(self.pair, name=name, path=path, folder=folder, scenarios=scenarios)


def _trigger(suite: Suite, skills: Sequence[str]) -> Json:
    own = suite.behaviour().trigger
    if not skills or (isinstance(own, SkillCheck) and list(skills) == [own.name]):
        return None
    checks = [{"skill": name} for name in skills]
    return checks[0] if len(checks) == 1 else {"any": checks}


def _draft(suite: Suite, cases: Sequence[EvalCase]) -> Draft:
    first = cases[0]
    sides = {
        case.side: DraftSide(
            case.prompt,
            files={path: data.decode("utf-8") for path, data in case.files.items()},
            data=case.data,
            require=case.require,
        )
        for case in cases
    }
    other = "negative" if first.side == "positive" else "positive"
    alone = len(cases) == 1 and (first.skills or suite.behaviour().trigger)
    return Draft(
        fixture=first.fixture,
        cue="; ".join(dict.fromkeys(case.cue for case in cases if case.cue)),
        source="imported",
        trigger=_trigger(suite, first.skills),
        unpaired=f"imported with no close {other}" if alone else "",
        positive=sides.get("positive"),
        negative=sides.get("negative"),
    )


def candidates(
    suite: Suite, groups: Sequence[tuple[EvalCase, ...]], level: LevelId, skipped: list[SkippedCase]
) -> list[Candidate]:
    """The groups that the loader accepts. It reads them as reserve pairs, so it quotes none."""
    batch = PairFiles(suite)
    drafts = [(cases, _draft(suite, cases)) for cases in groups]
    staged = {batch.add(draft, "reserve", level): (cases, draft) for cases, draft in drafts}
    try:
        parsed = batch.parsed()
    except SuiteError as error:
        for mistake in error.mistakes:
            if batch.files.pop(mistake.file, None):
                reason = ": ".join(filter(None, (mistake.key, mistake.message)))
                skipped += [SkippedCase(case.place, reason) for case in staged[mistake.file][0]]
        parsed = batch.parsed()
    return [Candidate(*staged[pair.path], pair) for pair in parsed.pairs if pair.path in staged]
