"""Label stored trials or audited logs for a criterion, without seeing its verdicts."""

import getpass
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from attrs import frozen

from ladder.core.errors import LadderError, check_above_zero
from ladder.core.layout import labels_path
from ladder.core.suite import Suite
from ladder.core.verdict import OUTCOMES, Outcome
from ladder.features.arguments import Names, as_names
from ladder.features.judges import label_sheet
from ladder.features.judges.audited import FROM_A_LOG, audited_cases
from ladder.features.judges.cases import Draw, GivenLabel, Labeller, draw, keep
from ladder.features.judges.naming import chosen_subject
from ladder.files.outcomes import read_label
from ladder.store.opened import Where, open_suite
from ladder.suite.calibrations import Subject, validation
from ladder.suite.labels import Case, Label, Purpose, keep_waiting, read_labels

_NOTHING: dict[Draw, str] = {
    "sample": "No stored trial is left to label; `ladder run` makes more, if they differ. "
    "For the logs of the latest audit, give --audited.",
    "queue": "The review queue is empty.",
    "again": "No case is labelled only by others.",
    "adjudicate": "No labellers disagree.",
}
_NO_LOG = "No log of the latest audit is left to label. One that is not whole cannot be."


@frozen
class LabelQuestion:
    """A case to label. It holds no verdict, scenario, side or tier."""

    case: str
    evidence: Mapping[str, str]
    question: str
    number: int
    total: int
    earlier: Sequence[Label]
    """For an adjudicator, the labels to choose between."""


LabelReply: TypeAlias = Outcome | tuple[Outcome, str] | Literal["skip", "quit"]
"""An outcome, perhaps with a note."""


@frozen
class BlindCase:
    case: str
    evidence: Mapping[str, str]


@frozen
class LabelReport:
    name: str
    question: str
    added: int
    """Labels written by this command."""
    blank: int
    """Rows of an imported sheet that had no label."""
    drawn: tuple[BlindCase, ...]
    """Cases that were handed out to be labelled elsewhere."""
    labelled: Mapping[str, int]
    """All cases so far, by their settled outcome."""
    disputed: int
    next: str


def label(
    suite: Where,
    name: str,
    *,
    behaviour: Names = None,
    count: int = 20,
    by: str | None = None,
    by_model: bool = False,
    development: bool = False,
    audited: bool = False,
    queue: bool = False,
    again: bool = False,
    adjudicate: bool = False,
    export: Path | str | None = None,
    sheet: Path | str | None = None,
    ask: Callable[[LabelQuestion], LabelReply] | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> LabelReport:
    """Draw cases and `ask` for each label, or `export` them; or read labels from a `sheet`.

    `audited` draws from the logs of the latest audit, and not from stored trials.
    With none of the three, the cases are only drawn. Each label is saved as soon as it is given.
    """
    if queue + again + adjudicate > 1 or (export and sheet):
        raise LadderError(
            "give one of --queue, --again and --adjudicate, and one of --export and --import"
        )
    check_above_zero(count=count)
    how: Draw = "queue" if queue else "again" if again else "adjudicate" if adjudicate else "sample"
    purpose: Purpose = "development" if development or queue else "challenge"
    with open_suite(suite) as opened:
        keys = [opened.suite.behaviour(each).key for each in as_names(behaviour)]
        suite, subject = opened.suite, chosen_subject(opened.suite, name, keys)
        labeller = Labeller(by or _login(), by_model, adjudicate)
        if sheet:
            given, blank = label_sheet.read_sheet(Path(sheet), opened, subject, labeller, purpose)
            return _summary(suite, subject, keep(suite, subject, [], given), blank)
        logs = audited_cases(opened, subject, queue, progress) if audited else None
        cases = draw(opened, subject, how, count, labeller.name, purpose, keys, logs)
    if not cases:
        progress(_NO_LOG if audited and how == "sample" else _NOTHING[how])
    if ask and not export:
        return _summary(suite, subject, _ask_each(suite, subject, cases, labeller, ask))
    if export and cases:
        label_sheet.write_sheet(Path(export), subject, cases)
    if audited:
        keep_waiting(suite.root, subject.name, cases)
    else:
        keep(suite, subject, cases, [])
    return _summary(suite, subject, drawn=cases)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise LadderError("there is no login name here; say who labels with --by") from None


def _ask_each(
    suite: Suite,
    subject: Subject,
    cases: Sequence[Case],
    by: Labeller,
    ask: Callable[[LabelQuestion], LabelReply],
) -> int:
    labels, added = read_labels(suite.root, subject.name), 0
    for number, case in enumerate(cases, 1):
        earlier = labels.current(case.id) if by.adjudicates else []
        reply = ask(
            LabelQuestion(case.id, case.evidence, subject.question, number, len(cases), earlier)
        )
        if reply == "quit":
            break
        if reply != "skip":
            word, note = reply if isinstance(reply, tuple) else (reply, "")
            if (outcome := read_label(str(word))) is None:
                raise LadderError(f"{word!r} is not a label; give one of {', '.join(OUTCOMES)}")
            added += keep(suite, subject, [], [GivenLabel(case, outcome, by, note)])
    return added


def _summary(
    suite: Suite, subject: Subject, added: int = 0, blank: int = 0, drawn: Sequence[Case] = ()
) -> LabelReport:
    labels = read_labels(suite.root, subject.name)
    settled = Counter(filter(None, map(labels.settled, labels.cases)))
    if drawn:
        advice = f"Fill in `label`, then run `ladder label {subject.name} --import FILE`."
    elif subject.judge and (problem := validation(suite, subject, labels).problem):
        advice = f"The judge {problem}."
    else:
        advice = f"Commit {labels_path(subject.name)}." if added else ""
    if added and any(case.groups == FROM_A_LOG for case in labels.cases.values()):
        advice += (
            f" Masking misses names and addresses, and {labels_path(subject.name)} holds each "
            "labelled log: edit them out before you commit it."
        )
    return LabelReport(
        name=subject.name,
        question=subject.question,
        added=added,
        blank=blank,
        drawn=tuple(BlindCase(case.id, case.evidence) for case in drawn),
        labelled=dict(sorted(settled.items())),
        disputed=len(labels.disputed()),
        next=advice,
    )
