"""Cases from the logs of the latest audit. They are masked, since a labelled case is committed."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve, frozen

from ladder.checks.grading import apply, log_evidence
from ladder.core.check import Evidence
from ladder.core.suite import Criterion, Suite
from ladder.core.transcript import Transcript, Unknown
from ladder.core.verdict import Outcome
from ladder.engine.blocking import together, wait_for
from ladder.engine.executor import StoredAsks, in_process, load_code
from ladder.features.audit.latest import read_latest, trigger_name
from ladder.features.audit.masking import mask_transcript
from ladder.features.audit.sampling import LogSample
from ladder.features.judges.cases import case_from, in_turn, was_asked
from ladder.store.opened import OpenSuite
from ladder.suite.calibrations import Subject
from ladder.suite.labels import Case

FROM_A_LOG = {"source": "production"}
"""The subgroup of these cases."""


@frozen
class _Graded:
    transcript: Transcript
    outcome: Outcome | None
    """None if the audit did not apply the criterion."""


def audited_cases(
    opened: OpenSuite, subject: Subject, queue: bool, progress: Callable[[str], None]
) -> Iterator[Case]:
    """Each verdict in turn. With `queue`, only those that failed or are unknown."""
    suite, found = opened.suite, wait_for(_graded(opened, subject))
    if queue:
        found = [each for each in found if each.outcome in ("fail", "unknown")]
    strata: Sequence[Callable[[_Graded], Hashable]] = [lambda each: each.outcome]
    changed = 0
    for each in in_turn([e for e in found if was_asked(subject, e.outcome)], strata):
        real, masked = (
            log_evidence(suite, one, {})
            for one in (each.transcript, mask_transcript(each.transcript))
        )
        if not subject.judge and len(set(wait_for(_outcomes(subject.criterion, real, masked)))) > 1:
            changed += 1
            if changed == 1:
                progress(
                    f"Passing over logs in which masking changes the verdict of {subject.name}."
                )
            continue
        with suppress(Unknown):
            yield evolve(case_from(subject, masked), groups=FROM_A_LOG)


async def _outcomes(criterion: Criterion, *evidence: Evidence) -> list[Outcome]:
    return [each.outcome for each in await together(apply(criterion, one) for one in evidence)]


async def _graded(opened: OpenSuite, subject: Subject) -> list[_Graded]:
    suite, latest = opened.suite, read_latest(opened.suite.root)
    name = _name_in_audit(suite, subject)
    load_code(suite, subject.criterion.checks())
    paths = [Path(latest.folder, each) for each in latest.paths]
    outcomes = {Path(latest.folder, log): each for log, each in latest.outcomes.items()}
    logs = LogSample().draw(paths, [], latest.workspace)
    graded = ((each, outcomes.get(Path(log))) for log, each in logs)
    found = [_Graded(each, own.get(name)) for each, own in graded if own is not None]
    async with in_process(suite, [], StoredAsks(opened.store)) as executor:
        return [evolve(each, transcript=executor.secrets.scrub(each.transcript)) for each in found]


def _name_in_audit(suite: Suite, subject: Subject) -> str:
    keys = (key for key, e in suite.behaviours.items() if e.trigger == subject.criterion.check)
    return trigger_name(next(keys, "")) if subject.is_trigger else subject.criterion.name
