"""What `ladder label` prints. A case is drawn with no verdict, scenario, side or tier."""

from collections import Counter
from collections.abc import Mapping, Sequence

from attrs import frozen

from ladder.core.suite import Suite
from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.suite.calibrations import Subject, validation
from ladder.suite.labels import Case, Label, labels_path, read_labels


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


def summarise(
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


def render(report: LabelReport) -> str:
    if report.drawn:
        return terminal.wrap(f"Drew {counted(len(report.drawn), 'case')}. {report.next}")
    counts = {**report.labelled, "disputed": report.disputed}
    totals = ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    blank = f" Left out {counted(report.blank, 'row')} with none." if report.blank else ""
    done = f"Added {counted(report.added, 'label')}.{blank} {report.name} has {totals or 'none'}."
    return terminal.wrap(f"{done}\n{report.next}".strip())


def render_case(case: Case, question: str, place: str, earlier: Sequence[Label]) -> str:
    """`earlier` are the labels that an adjudicator chooses between."""
    # The bar sets evidence apart, so that a reply cannot pose as the question.
    parts = [
        terminal.bold(clean(name)) + "\n" + terminal.wrap(words or "(empty)", "| ")
        for name, words in case.evidence.items()
    ]
    opinions = (terminal.wrap(f"{each.by}: {each.outcome}. {each.note}") for each in earlier)
    return terminal.blocks(
        "\n" + terminal.dim(f"{place} · {case.id}"),
        *parts,
        terminal.wrap(question),
        "\n".join(opinions),
    )
