"""A criterion's record, for `ladder show`: its rule, mechanism, versions and validation."""

from collections import Counter
from datetime import date
from pathlib import PurePosixPath

from attrs import frozen

from ladder.core import layout
from ladder.core.fields import Json
from ladder.core.suite import CriterionAction, Suite
from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.features.findings_text import behaviours_text
from ladder.files import yaml
from ladder.store.opened import Where, open_suite
from ladder.suite.calibrations import Subject, Validation, subjects_of, validation
from ladder.suite.labels import Calibration, read_labels

_ACTIONS = {
    "block": "block: it decides the trial",
    "review": "review: what fails or is unknown waits in a queue",
    "inform": "inform: it is only reported",
}


@frozen
class JudgeRecord:
    tier: str
    model: str | None
    threshold: float
    validation: Validation
    calibrations: tuple[Calibration, ...]
    """Every one, of earlier rubrics and models too, from oldest to newest."""


@frozen
class CriterionUse:
    behaviour: str
    level: int
    scenarios: int


@frozen
class CriterionRecord:
    name: str
    version: int | None
    owner: str
    decision: str
    action: CriterionAction
    required_evidence: tuple[str, ...]
    applies_when: Json
    check: Json
    """As it is written."""
    mechanism: str
    levels: tuple[int, ...]
    scenarios: int
    """How many of the run-set require it."""
    judges: tuple[JudgeRecord, ...]
    review_by: str
    overdue: tuple[str, ...]
    used_by: tuple[CriterionUse, ...]
    many: bool
    """Whether there are behaviours to tell apart."""


def show_criterion(suite: Where, name: str) -> CriterionRecord:
    with open_suite(suite) as opened:
        return _described(opened.suite, name)


def _described(suite: Suite, name: str) -> CriterionRecord:
    criterion = suite.criterion(name)
    written = _written(suite, name)
    users = [s for s in suite.scenarios() if any(each.name == name for each in s.require)]
    judges = tuple(_judge(suite, subject) for subject in subjects_of(criterion))
    validations = [judge.validation for judge in judges]
    overdue = [f"The judge of {each.name} {each.problem}." for each in validations if each.problem]
    if criterion.review_by and criterion.review_by < date.today().isoformat():
        overdue.append(
            f"Its review was due on {criterion.review_by}: review it, then set review_by."
        )
    coded = any(check.needs != "model" and not check.parts() for check in criterion.checks())
    return CriterionRecord(
        name=name,
        version=criterion.version,
        owner=criterion.owner,
        decision=criterion.decision,
        action=criterion.action,
        required_evidence=criterion.required_evidence,
        applies_when=written.get("applies_when"),
        check=written.get("check"),
        mechanism=" and ".join(["code"] * coded + ["judge"] * criterion.judged),
        levels=tuple(sorted({scenario.level for scenario in users})),
        scenarios=len(users),
        judges=judges,
        review_by=criterion.review_by,
        overdue=tuple(overdue),
        used_by=tuple(
            CriterionUse(suite.name_of(level.behaviour), level.number, count)
            for level, count in Counter(each.level_id for each in users).items()
        ),
        many=suite.many,
    )


def _written(suite: Suite, name: str) -> Json:
    paths = filter(layout.is_criterion, suite.files)
    path = next(each for each in paths if PurePosixPath(each).stem == name)
    return yaml.typed(yaml.parse(suite.files[path].text).value)


def _judge(suite: Suite, subject: Subject) -> JudgeRecord:
    assert subject.judge
    labels = read_labels(suite.root, subject.name)
    return JudgeRecord(
        tier=subject.judge.tier,
        model=getattr(suite.tiers[subject.judge.tier].agent, "model", None),
        threshold=subject.criterion.threshold,
        validation=validation(suite, subject, labels),
        calibrations=tuple(labels.calibrations),
    )


def render(record: CriterionRecord) -> str:
    levels = ", ".join(map(str, record.levels))
    facts = {
        "owner": record.owner,
        "decision": record.decision,
        "action": _ACTIONS[record.action],
        "mechanism": record.mechanism,
        "evidence": ", ".join(record.required_evidence),
        "used by": counted(record.scenarios, "scenario") + (f" (level {levels})" if levels else ""),
        "behaviours": behaviours_text(each.behaviour for each in record.used_by if record.many),
        "review by": record.review_by,
    }
    rule = {"applies_when": record.applies_when} if record.applies_when else {}
    blocks = [
        f"{record.name} · version {record.version}",
        "\n".join(_wrapped(words, f"{key:<11}") for key, words in facts.items() if words),
        yaml.dump({**rule, "check": record.check}).rstrip(),
        *map(_render_judge, record.judges),
        "\n".join(_wrapped(each, "Overdue: ") for each in record.overdue) or "Nothing is overdue.",
    ]
    return clean(terminal.blocks(*blocks))


def _render_judge(judge: JudgeRecord) -> str:
    found = judge.validation
    model = f" ({judge.model})" if judge.model else ""
    state = found.state.replace("_", " ")
    lines = [f"{found.name} on tier {judge.tier}{model}: {state}, needs kappa {judge.threshold:g}"]
    for each in judge.calibrations:
        kappa = "undefined" if each.kappa is None else f"{each.kappa:.3f}"
        cases = f"{counted(each.cases, 'case')}, {each.model_labelled} of them model-labelled"
        errors = f"false passes {each.false_passes}, false fails {each.false_fails}"
        words = f"kappa {kappa} on {cases}; {errors}, unknown {each.unknowns}"
        lines.append(_wrapped(words, f"  {each.at[:10]}  version {each.version}  "))
    return "\n".join(lines)


def _wrapped(words: str, lead: str) -> str:
    return terminal.wrap(words, lead, " " * len(lead))
