"""Which judges a suite rests on, and whether each is calibrated. It reads committed files only."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from attrs import frozen

from ladder.checks.judge import Judge
from ladder.core import layout
from ladder.core.check import Check
from ladder.core.errors import LadderError
from ladder.core.files import digest
from ladder.core.kappa import cases_needed, chance_agreement, interval
from ladder.core.suite import Criterion, LevelId, Scenario, Suite
from ladder.core.text import counted, nearest
from ladder.suite.fingerprint import checks_digest
from ladder.suite.identity import identity
from ladder.suite.labels import Calibration, Case, Labels, Purpose, read_labels

LEAST_CASES = 10
LEAST_EACH = 3
"""Of the challenge cases, how many must be labelled pass, and how many fail."""


@frozen
class Subject:
    """What is labelled under one name: a judge, or a criterion that has none.

    A judge is named after its criterion, `trigger`, `BEHAVIOUR.trigger` or `PAIR.trigger`. Where
    one of those has several judges, the second is `NAME.2`.
    """

    name: str
    criterion: Criterion
    """A trigger is wrapped in one, with the default threshold."""
    judge: Judge | None

    @property
    def is_trigger(self) -> bool:
        return self.criterion.version is None

    @property
    def rule(self) -> str:
        """The hash of what a labeller is asked to apply."""
        return identity(self.judge.rubric if self.judge else self.criterion)[:12]

    @property
    def question(self) -> str:
        """What a labeller is asked."""
        if self.judge:
            return self.judge.rubric.strip()
        return f"Does this meet {self.name}? {self.criterion.decision}".strip()

    def digest(self, suite: Suite) -> str:
        """The hash of all that gives its verdicts."""
        if self.judge:
            return checks_digest(suite, [self.judge])
        return digest(self.rule, checks_digest(suite, self.criterion.checks()))[:12]

    def grades(self, scenario: Scenario) -> bool:
        if self.is_trigger:
            return scenario.trigger == self.criterion.check
        return any(each.name == self.criterion.name for each in scenario.require)

    def turn_in(self, scenario: Scenario) -> int:
        """The first turn on which it is applied, or 0 if it is applied to the whole."""
        if self.is_trigger:
            return min((turn for turn, must in scenario.trigger_on.items() if must), default=0)
        own = (each for each in scenario.require if each.name == self.criterion.name)
        return min((turn for each in own for turn in each.turns), default=0)

    def purpose(self, case: Case) -> Purpose:
        """A case that the judge is given as a reviewed example can no longer challenge it."""
        # The last thing that the agent said ends a transcript too.
        text = "\n" + case.evidence.get("reply", case.evidence.get("transcript", "")).strip()
        examples = self.judge.examples if self.judge else ()
        given = any(text.endswith("\n" + each.evidence.strip()) for each in examples)
        return "development" if given else case.purpose

    def shown(self, case: Case) -> dict[str, str] | None:
        """What today's judge would see of a case, or None if the case does not hold it all."""
        if not (self.judge or case.recorded or case.scenario):
            return None
        names = self.judge.of if self.judge else ()
        if any(name not in case.evidence for name in names or ["transcript"]):
            return None
        return {name: case.evidence[name] for name in names or case.evidence}

    def challenges(self, labels: Labels) -> list[Case]:
        """The labelled cases that decide its calibration."""
        return [
            case
            for case in labels.cases.values()
            if labels.current(case.id) and self.shown(case) and self.purpose(case) == "challenge"
        ]


def subjects_of(criterion: Criterion) -> list[Subject]:
    # The check's own judge comes first, so that it is the one that bears the criterion's name.
    checks = [*criterion.check.walk(), *criterion.checks()]
    judges = dict.fromkeys(check for check in checks if isinstance(check, Judge))
    return [
        Subject(criterion.name + (f".{number}" if number > 1 else ""), criterion, judge)
        for number, judge in enumerate(judges, 1)
    ]


def _triggers(suite: Suite) -> Iterator[Criterion]:
    """Those that hold a judge. A name is also a file's, so it has no slash."""
    named = [(key, each.trigger) for key, each in suite.behaviours.items()]
    named += [(each.pair.replace("/", "."), each.trigger) for each in suite.scenarios()]
    seen: list[Check] = []
    for name, check in named:
        if check and any(isinstance(each, Judge) for each in check.walk()) and check not in seen:
            seen.append(check)
            yield Criterion(f"{name}.trigger".lstrip("."), check)


def subjects(suite: Suite) -> dict[str, Subject]:
    found = [subject for trigger in _triggers(suite) for subject in subjects_of(trigger)]
    for criterion in suite.criteria.values():
        found += subjects_of(criterion) or [Subject(criterion.name, criterion, None)]
    return {subject.name: subject for subject in found}


def find_subject(suite: Suite, name: str) -> Subject:
    known = subjects(suite)
    if name not in known:
        raise LadderError(f"there is no criterion or judge named '{name}'; {nearest(name, known)}")
    return known[name]


def labels_digest(subject: Subject, labels: Labels) -> str:
    return digest({case.id: labels.settled(case.id) for case in subject.challenges(labels)})


@frozen
class Validation:
    """Where one judge stands, or a criterion that has none."""

    name: str
    state: Literal["calibrated", "uncalibrated", "lapsed", "under_threshold"]
    problem: str = ""
    """What is wrong, with the remedy. Empty when it is calibrated."""
    calibration: Calibration | None = None
    """The latest of this judge, or else of an earlier one."""


def validation(suite: Suite, subject: Subject, labels: Labels) -> Validation:
    name, identity = subject.name, subject.digest(suite)
    own = [each for each in labels.calibrations if each.judge == identity]
    latest = next(reversed(own or labels.calibrations), None)
    again = f"run `ladder calibrate {name}`"
    if shortfall := _shortfall(subject, labels):
        return Validation(name, "uncalibrated", f"is uncalibrated: {shortfall}", latest)
    if latest is None:
        return Validation(name, "uncalibrated", f"is uncalibrated: {again}")
    if not own or latest.labels != labels_digest(subject, labels):
        moved = "its labels" if own else _what_decides(subject)
        problem = f"has a lapsed calibration, since {moved} changed: {again}"
        return Validation(name, "lapsed", problem, latest)
    if problem := _under_threshold(subject, labels, latest):
        return Validation(name, "under_threshold", f"{problem}, then {again}", latest)
    return Validation(name, "calibrated", "", latest)


def _what_decides(subject: Subject) -> str:
    return "its rubric or model" if subject.judge else "its rule"


def _under_threshold(subject: Subject, labels: Labels, found: Calibration) -> str:
    """Why the lower end of kappa's interval misses the threshold, with the remedy, if it does."""
    threshold, kappa, agreement = (
        subject.criterion.threshold,
        found.kappa or 0,
        found.agreement or 0,
    )
    if kappa < threshold:
        problem = f"has kappa {kappa:.3f}, under its threshold of {threshold:g}"
        return f"{problem}: improve {_what_decides(subject)}"
    # A calibration does not hold the chance agreement. A perfect judge's verdicts are the labels.
    given = [labels.settled(case.id) for case in subject.challenges(labels)]
    chance = (agreement - kappa) / (1 - kappa) if kappa < 1 else chance_agreement(given, given)
    low, _ = interval(agreement, chance, found.cases)
    if low >= threshold:
        return ""
    problem = (
        f"has kappa {kappa:.3f}, but on {found.cases} cases it could be as low as {low:.3f}, "
        f"under its threshold of {threshold:g}"
    )
    needed = cases_needed(agreement, chance, threshold)
    if needed is None:
        return f"{problem}: no number of labels would settle that, so lower the threshold"
    more = max(needed - found.cases, 1)
    label = f"`ladder label {subject.name} -n {more}`"
    return f"{problem}: at this rate it takes about {counted(more, 'more label')}; run {label}"


def _shortfall(subject: Subject, labels: Labels) -> str:
    """Why these labels cannot calibrate a judge, with the remedy."""
    outcomes = Counter(labels.settled(case.id) for case in subject.challenges(labels))
    label = f"ladder label {subject.name}"
    # Leaving out the cases that people dispute would leave only the easy ones.
    if outcomes[None]:
        return (
            f"labellers disagree on {counted(outcomes[None], 'case')}; run `{label} --adjudicate`"
        )
    if not outcomes:
        return f"run `{label}`, then `ladder calibrate {subject.name}`"
    if outcomes.total() < LEAST_CASES or min(outcomes["pass"], outcomes["fail"]) < LEAST_EACH:
        has = f"{outcomes.total()} ({outcomes['pass']} pass, {outcomes['fail']} fail)"
        needs = f"{LEAST_CASES} challenge cases, {LEAST_EACH} labelled pass and {LEAST_EACH} fail"
        return f"it needs {needs}, and has {has}; run `{label}`"
    return ""


def blockers(suite: Suite, level: LevelId) -> list[str]:
    """A sentence, with its remedy, for each judge that keeps this level from being clear."""
    scenarios = suite.scenarios(level)
    sentences = []
    judged = any(check.needs == "model" for each in scenarios for check in each.checks())
    for subject in subjects(suite).values() if judged else ():
        blocks = subject.judge and subject.criterion.action == "block"
        if blocks and any(subject.grades(scenario) for scenario in scenarios):
            found = validation(suite, subject, read_labels(suite.root, subject.name))
            if found.problem:
                sentences.append(f"The judge of {subject.name} {found.problem}.")
    for scenario in scenarios:
        for criterion in scenario.require:
            if criterion.version is None and criterion.judged:
                always = suite.behaviours[level.behaviour].require
                place = layout.CONFIG if criterion in always else scenario.pair
                sentences.append(
                    f"A judge written inline in {place} is uncalibrated: move it to "
                    "scenarios/criteria/NAME.yaml, then run `ladder label NAME`."
                )
    return list(dict.fromkeys(sentences))
