"""Put labelled cases to a judge or to code, and record how it did. No agent is called."""

from attrs import evolve, frozen

from ladder.core.check import Ask
from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.core.transcript import Unknown
from ladder.core.verdict import Verdict
from ladder.engine.blocking import together, wait_for
from ladder.engine.executor import StoredAsks, in_process
from ladder.features.judges.cases import behaviour_key
from ladder.features.judges.checked import checked
from ladder.features.judges.naming import chosen_subject, graded_behaviours
from ladder.stats.agreement import Agreement, Rated, measure
from ladder.store.opened import OpenSuite, Where, open_suite
from ladder.suite.calibrations import (
    Subject,
    Validation,
    labels_digest,
    validation,
)
from ladder.suite.labels import Calibration, Case, Labels, append_lines, read_labels
from ladder.suite.lines import now

_OWN_FAULTS = frozenset({"judge", "context", "cut", "empty", "filtered"})
"""Failures that count against the judge. Any other says nothing about it."""


class JudgeDown(LadderError):
    exit_code = 3


@frozen
class Calibrated:
    tier: str | None
    """The judge's. None for a criterion of code alone."""
    threshold: float
    validation: Validation
    challenge: Agreement
    """A judge's disagreements carry no reason, so that a rubric is not tuned on them."""
    development: Agreement
    model_labelled: int
    earlier_rubric: int
    """Cases that were labelled under another wording of the rubric."""
    disputed: int
    lacking_evidence: int
    """Cases left out because they do not hold what the judge is now shown."""
    unlabelled_behaviours: tuple[str, ...] = ()
    """Those of many that the judge grades, but that no challenge case is from."""

    @property
    def exit_code(self) -> int:
        return {"calibrated": 0, "under_threshold": 1}.get(self.validation.state, 3)


def calibrate(
    suite: Where = None, name: str | None = None, *, behaviour: str | None = None
) -> Calibrated:
    """Measure a criterion's judge or code, or the judge of "trigger". The only judge needs no name.

    `behaviour` says whose judge is meant. A judge that several share is measured on all its cases.
    """
    with open_suite(suite) as opened:
        keys = [opened.suite.behaviour(behaviour).key] if behaviour else []
        return _calibrate(opened, chosen_subject(opened.suite, name or None, keys))


def _calibrate(opened: OpenSuite, subject: Subject) -> Calibrated:
    suite, name = opened.suite, subject.name
    labels = read_labels(suite.root, name)
    settled = [case for case in labels.cases.values() if labels.settled(case.id)]
    cases = [case for case in settled if subject.shown(case)]
    if not settled and not labels.disputed():
        raise LadderError(f"{name} has no labels yet; run `ladder label {name}`")
    verdicts = wait_for((_judged if subject.judge else checked)(opened, subject, cases))
    cases = [case for case in cases if case.id in verdicts]
    rated = [(case, _rated(case, labels, verdicts[case.id])) for case in cases]
    challenge = measure(
        [
            evolve(r, reason="") if subject.judge else r
            for c, r in rated
            if subject.purpose(c) == "challenge"
        ]
    )
    if challenge.cases:
        _record(suite, subject, labels, challenge)
    current = [labels.current(case.id) for case in cases if subject.judge]
    graded = graded_behaviours(suite, subject)
    tested = {behaviour_key(case) for case in subject.challenges(labels)}
    untested = [key for key in graded if key not in tested] if len(graded) > 1 else []
    return Calibrated(
        tier=subject.judge.tier if subject.judge else None,
        threshold=subject.criterion.threshold,
        validation=validation(suite, subject, read_labels(suite.root, name)),
        challenge=challenge,
        development=measure([r for case, r in rated if subject.purpose(case) == "development"]),
        model_labelled=sum(labels.model_labelled(case.id) for case in cases),
        earlier_rubric=sum(all(e.rule != subject.rule for e in each) for each in current),
        disputed=len(labels.disputed()),
        lacking_evidence=len(settled) - len(cases),
        unlabelled_behaviours=tuple(map(suite.name_of, untested)),
    )


def _rated(case: Case, labels: Labels, verdict: Verdict) -> Rated:
    label = labels.settled(case.id)
    assert label
    return Rated(case.id, label, verdict.outcome, verdict.reason, case.groups)


async def _judged(opened: OpenSuite, subject: Subject, cases: list[Case]) -> dict[str, Verdict]:
    judge = subject.judge
    assert judge

    async def rate(case: Case, ask: Ask) -> tuple[str, Verdict]:
        shown = subject.shown(case)
        assert shown
        try:
            verdict = await judge.decide(shown, ask)
        except Unknown as why:
            if why.cause not in _OWN_FAULTS:
                again = f"nothing was recorded, so run `ladder calibrate {subject.name}` again"
                raise JudgeDown(f"the judge could not be asked ({why}); {again}") from None
            verdict = Verdict.unknown(why)
        return case.id, verdict

    opened.store.connected()  # Fail now, and not after paying for a reply.
    async with in_process(opened.suite, [judge.tier], StoredAsks(opened.store)) as executor:
        return dict(await together(rate(case, executor.asks[judge.tier]) for case in cases))


def _record(suite: Suite, subject: Subject, labels: Labels, found: Agreement) -> None:
    calibration = Calibration(
        at=now(),
        judge=subject.digest(suite),
        labels=labels_digest(subject, labels),
        version=subject.criterion.version,
        cases=found.cases,
        model_labelled=sum(labels.model_labelled(case.id) for case in subject.challenges(labels)),
        agreement=found.agreement,
        kappa=found.kappa,
        false_passes=found.false_passes,
        false_fails=found.false_fails,
        unknowns=found.unknowns,
    )
    if [evolve(last, at=calibration.at) for last in labels.calibrations[-1:]] != [calibration]:
        append_lines(suite.root, subject.name, [calibration])
