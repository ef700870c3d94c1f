"""What `ladder label` prints. A case is drawn with no verdict, scenario, side or tier."""

from ladder.core.text import clean, counted
from ladder.features import terminal
from ladder.features.judges.label import LabelQuestion, LabelReport


def render(report: LabelReport) -> str:
    if report.drawn:
        return terminal.wrap(f"Drew {counted(len(report.drawn), 'case')}. {report.next}")
    counts = {**report.labelled, "disputed": report.disputed}
    totals = ", ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    blank = f" Left out {counted(report.blank, 'row')} with none." if report.blank else ""
    done = f"Added {counted(report.added, 'label')}.{blank} {report.name} has {totals or 'none'}."
    return terminal.wrap(f"{done}\n{report.next}".strip())


def render_question(asked: LabelQuestion) -> str:
    # The bar sets evidence apart, so that a reply cannot pose as the question.
    parts = [
        terminal.bold(clean(name)) + "\n" + terminal.wrap(words or "(empty)", "| ")
        for name, words in asked.evidence.items()
    ]
    opinions = (terminal.wrap(f"{each.by}: {each.outcome}. {each.note}") for each in asked.earlier)
    return terminal.blocks(
        "\n" + terminal.dim(f"{asked.number} of {asked.total} · {asked.case}"),
        *parts,
        terminal.wrap(asked.question),
        "\n".join(opinions),
    )
