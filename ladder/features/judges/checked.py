"""Apply a criterion of code, as it is today, to labelled cases."""

from attrs import evolve

from ladder.checks import masked
from ladder.checks.grading import apply, log_evidence
from ladder.core.check import Evidence
from ladder.core.secrets import is_masked
from ladder.core.verdict import Verdict
from ladder.engine.executor import load_code
from ladder.features.judges.cases import case_of, graded_trials, stored_evidence
from ladder.store.opened import OpenSuite
from ladder.suite.calibrations import Subject
from ladder.suite.labels import Case


async def checked(opened: OpenSuite, subject: Subject, cases: list[Case]) -> dict[str, Verdict]:
    """By case. A case holds no files, so its trial is used where that is stored here.

    Where it is not, and the case alone does not decide, the case is left out.
    """
    suite, store, verdicts = opened.suite, opened.store, {}
    load_code(suite, subject.criterion.checks())
    waiting = [case for case in cases if case.scenario]
    for trial in graded_trials(suite, store, subject) if waiting else ():
        alike = [case for case in waiting if case.scenario == trial.scenario.id]
        found = case_of(suite, store, subject, trial) if alike else None
        for case in (e for e in alike if found and e.evidence.items() <= found.evidence.items()):
            waiting.remove(case)
            with stored_evidence(suite, store, trial) as evidence:
                turn = subject.turn_in(trial.scenario)
                verdicts[case.id] = await _verdict(subject, evidence, turn)
    for case in cases:
        if case.id not in verdicts and (own := case.recorded):
            evidence = evolve(log_evidence(suite, own.transcript, {}), data=own.data)
            verdict = await _verdict(subject, evidence, own.turn)
            if verdict.outcome != "unknown" or not case.scenario:
                verdicts[case.id] = verdict
    return verdicts


async def _verdict(subject: Subject, evidence: Evidence, turn: int) -> Verdict:
    criterion = evolve(subject.criterion, turns=(turn,) if turn else ())
    if is_masked(evidence.transcript):
        criterion = masked.criterion_through(criterion)
    return await apply(criterion, evidence)
