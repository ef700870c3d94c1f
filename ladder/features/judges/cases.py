"""Choose the cases to label, and keep their labels.

No case comes from the reserve, fresh or not, since the labels file is committed and read freely.
"""

import random
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice, zip_longest
from typing import Literal, TypeAlias, TypeVar

from attrs import evolve, frozen

from ladder.checks.grading import log_evidence
from ladder.checks.judge import exhibits
from ladder.core.check import Evidence
from ladder.core.errors import LadderError, SuiteError
from ladder.core.files import applied
from ladder.core.results import Run, Trial, pair_of
from ladder.core.suite import Scenario, Suite, behaviour_of
from ladder.core.transcript import Unknown
from ladder.core.verdict import Outcome
from ladder.engine.regrade import stored_scenarios
from ladder.store.opened import OpenSuite
from ladder.store.store import Store
from ladder.suite import edits
from ladder.suite.calibrations import Subject
from ladder.suite.fingerprint import scenario_checkers
from ladder.suite.labels import (
    Case,
    Label,
    Line,
    Purpose,
    Recorded,
    append_lines,
    case_id,
    read_labels,
)
from ladder.suite.lines import now
from ladder.workspace.overlay import Overlay

T = TypeVar("T")
Draw: TypeAlias = Literal["sample", "queue", "again", "adjudicate"]


@frozen
class Labeller:
    name: str
    is_model: bool = False
    adjudicates: bool = False


@frozen
class GivenLabel:
    case: Case
    outcome: Outcome
    by: Labeller
    note: str = ""


@frozen
class GradedTrial:
    trial: Trial
    scenario: Scenario
    outcome: Outcome | None
    """The criterion's latest on it."""


def behaviour_key(case: Case) -> str | None:
    """None for a case that came from no stored trial."""
    return behaviour_of(pair_of(case.scenario)) if case.scenario else None


def draw(
    opened: OpenSuite,
    subject: Subject,
    how: Draw,
    count: int,
    by: str,
    purpose: Purpose = "challenge",
    behaviours: Collection[str] = (),
    source: Iterable[Case] | None = None,
) -> list[Case]:
    """Up to `count` cases, in an order that says nothing of their verdicts.

    `behaviours` are the keys of those to draw from. `source` stands in for the stored trials.
    """
    suite, store = opened.suite, opened.store
    labels = read_labels(suite.root, subject.name)

    def wanted(key: str | None) -> bool:
        return not behaviours or key in behaviours

    if how == "adjudicate":
        return [case for case in labels.disputed() if wanted(behaviour_key(case))][:count]
    if how == "again":
        others = (
            c for c in labels.cases.values() if labels.labellers(c.id) and wanted(behaviour_key(c))
        )
        return [case for case in others if by not in labels.labellers(case.id)][:count]
    if how == "queue" and subject.criterion.action != "review":
        raise LadderError(f"{subject.name} has no queue; only `action: review` makes one")
    # To be in the queue gives the verdict away, so its labels are not blind.
    purpose = "development" if how == "queue" else purpose
    seen = {id for id in labels.cases if labels.labellers(id)}

    def unseen(cases: Iterable[Case | None]) -> Iterator[Case]:
        for case in cases:
            if case and case.id not in seen:
                seen.add(case.id)
                known = labels.cases.get(case.id, case)
                yield evolve(known, purpose=purpose, recorded=case.recorded)

    found = graded_trials(suite, store, subject) if source is None else []
    found = [each for each in found if wanted(each.trial.level_id.behaviour)]
    if how == "queue":
        found = [each for each in reversed(found) if each.outcome in ("fail", "unknown")]
    else:
        found = _stratified([each for each in found if was_asked(subject, each.outcome)])
    built = (case_of(suite, store, subject, each, partial=how == "queue") for each in found)
    cases = list(islice(unseen(built if source is None else source), count))
    return sorted(cases, key=lambda case: case.id)


def graded_trials(suite: Suite, store: Store, subject: Subject) -> list[GradedTrial]:
    """The stored trials of the scenarios that the subject grades today, from oldest to newest."""
    found: list[GradedTrial] = []
    for run in store.runs():
        # A run that no longer fits the suite cannot be regraded either.
        with suppress(SuiteError):
            found += [] if run.reserve else _of_run(suite, store, subject, run)
    return found


def _of_run(suite: Suite, store: Store, subject: Subject, run: Run) -> list[GradedTrial]:
    held = {pair.name for pair in suite.pairs_in("reserve")}
    stored = stored_scenarios(suite, store, run)
    scenarios = {id: s for id, s in stored.items() if subject.grades(s) and s.pair not in held}
    checkers, planned = scenario_checkers(suite, list(scenarios.values())), store.planned(run.id)
    found = []
    for trial in store.trials(run.id):
        if trial.attempt and trial.scenario in scenarios:
            checker = checkers[trial.scenario]
            moved = checker != planned[trial.scenario].checker
            regraded = store.grading(trial.attempt, checker) if moved else None
            latest = trial.graded(regraded) if regraded else trial
            own = dict(latest.criteria).get(subject.criterion.name)
            outcome = latest.outcome if subject.is_trigger else own
            found.append(GradedTrial(trial, scenarios[trial.scenario], outcome))
    return found


def was_asked(subject: Subject, outcome: Outcome | None) -> bool:
    """A judge never meets a trial that `applies_when` has already set aside."""
    gate = subject.criterion.applies_when
    gated = gate is not None and subject.judge not in list(gate.walk())
    return not (subject.judge and gated and outcome == "not_applicable")


def _stratified(found: list[GradedTrial]) -> list[GradedTrial]:
    """Each verdict in turn, so that rare failures are drawn; within it, each subgroup."""
    strata: list[Callable[[GradedTrial], Hashable]] = [
        lambda each: each.outcome,
        lambda each: each.trial.level_id.behaviour,
        lambda each: (each.trial.side, each.trial.level, each.trial.tier),
        lambda each: each.trial.scenario,
    ]
    return in_turn(found, strata)


def in_turn(found: list[T], strata: Sequence[Callable[[T], Hashable]]) -> list[T]:
    random.Random(0).shuffle(found)
    return _in_turn(found, strata)


def _in_turn(found: list[T], strata: Sequence[Callable[[T], Hashable]]) -> list[T]:
    if not strata:
        return found
    groups: dict[Hashable, list[T]] = {}
    for each in found:
        groups.setdefault(strata[0](each), []).append(each)
    rounds = zip_longest(*(_in_turn(group, strata[1:]) for group in groups.values()))
    return [each for turn in rounds for each in turn if each]


def case_of(
    suite: Suite, store: Store, subject: Subject, graded: GradedTrial, partial: bool = False
) -> Case | None:
    """None if evidence is missing. With `partial`, the transcript then stands in for it."""
    trial, scenario = graded.trial, graded.scenario
    band = next((pair.band for pair in suite.pairs if pair.name == scenario.pair), None)
    groups = {"level": str(trial.level), "side": trial.side, "tier": trial.tier}
    if suite.many:
        # Two behaviours' levels of one number have nothing in common.
        del groups["level"]
        groups["behaviour"] = suite.name_of(trial.level_id.behaviour)
    groups |= {"band": band} if band else {}
    with stored_evidence(suite, store, graded) as evidence:
        for names in [None, ()] if partial else [None]:
            with suppress(Unknown):
                case = case_from(subject, evidence, subject.turn_in(scenario), names)
                return evolve(case, scenario=scenario.id, groups=groups)
    return None


@contextmanager
def stored_evidence(suite: Suite, store: Store, graded: GradedTrial) -> Iterator[Evidence]:
    assert graded.trial.attempt
    attempt, scenario = store.attempt(graded.trial.attempt), graded.scenario
    given = log_evidence(suite, attempt.transcript.within(scenario.within), {})
    mocked = [tool.name for tool in scenario.tools]
    with Overlay(applied(scenario.start(), attempt.prepared), attempt.changes) as workspace:
        yield evolve(given, workspace=workspace, data=scenario.data, mock_tools=mocked)


def case_from(
    subject: Subject, evidence: Evidence, turn: int = 0, names: Sequence[str] | None = None
) -> Case:
    """Raises `Unknown` if evidence is missing. `names` stand in for the judge's `of`."""
    part = evidence.of_turn(turn) if turn else evidence
    if subject.judge:
        shown = exhibits(part, subject.judge.of if names is None else names)
        return Case(case_id(shown), shown)
    # Code may give two verdicts on one transcript, where the data or the files differ.
    changed = evidence.workspace and evidence.workspace.changes()
    shown = exhibits(part, ())
    for name in ["data"] * bool(evidence.data) + ["diff"] * bool(changed):
        with suppress(Unknown):
            shown |= exhibits(evidence, [name])
    return Case(case_id(shown), shown, recorded=Recorded(evidence.transcript, evidence.data, turn))


def keep(
    suite: Suite, subject: Subject, cases: Sequence[Case], answers: Sequence[GivenLabel]
) -> int:
    """Write what is new of these cases and labels, and return how many labels that is."""
    with edits.editing(suite.root):
        labels = read_labels(suite.root, subject.name)
        new: list[Line] = []
        for case in {each.id: each for each in [*cases, *(a.case for a in answers)]}.values():
            old = labels.cases.get(case.id)
            fuller = old is None or (case.recorded and not old.recorded)
            if fuller or (old and (old.purpose, case.purpose) == ("challenge", "development")):
                new.append(case)
        given = len(new)
        for answer in answers:
            by, id = answer.by, answer.case.id
            label = Label(
                case=id,
                outcome=answer.outcome,
                by=by.name,
                by_model=by.is_model,
                at=now(),
                rule=subject.rule,
                note=answer.note,
                adjudicated=by.adjudicates,
            )
            last = labels.history(id, by.name)[-1:]
            if [evolve(each, at=label.at) for each in last] != [label]:
                new.append(label)
        if new:
            append_lines(suite.root, subject.name, new)
    return len(new) - given
