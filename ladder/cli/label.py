"""`ladder label`."""

import getpass
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from ladder.cli import options
from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.core.verdict import OUTCOMES
from ladder.features.judges import label_sheet, label_text
from ladder.features.judges.label import Answer, Draw, Labeller, draw, keep
from ladder.files.outcomes import read_label
from ladder.suite.calibrations import Subject, find_subject, subjects
from ladder.suite.labels import Case, Purpose, read_labels

_FILE = click.Path(dir_okay=False, path_type=Path)
_KEYS = "[p]ass, [f]ail, [na] not applicable, [u]nknown, [s]kip or [q]uit, then any note: "
_LABELS = ("p", "f", "na", "n/a", "u", *OUTCOMES)
"""Fewer words than a sheet may hold, so that typing "no idea" does not record a fail."""
_NOTHING: dict[Draw, str] = {
    "sample": "No stored trial is left to label; `ladder run` makes more, if they differ.",
    "queue": "The review queue is empty.",
    "again": "No case is labelled only by others.",
    "adjudicate": "No labellers disagree.",
}


@click.command("label")
@click.argument("name", shell_complete=options.completing(subjects))
@click.option(
    "--count", "-n", type=click.IntRange(min=1), default=20, metavar="N", help="By default, 20."
)
@click.option("--by", metavar="NAME", help="Who is labelling. By default, your login name.")
@click.option("--by-model", is_flag=True, help="The labeller is a model.")
@click.option("--development", is_flag=True, help="Cases for refining the rubric, not testing it.")
@click.option("--queue", is_flag=True, help="Work the review queue.")
@click.option("--again", is_flag=True, help="Give a second opinion on others' cases.")
@click.option("--adjudicate", is_flag=True, help="Settle the cases on which labellers disagree.")
@click.option("--export", type=_FILE, help="Write the cases to a CSV sheet instead of asking.")
@click.option("--import", "sheet", type=_FILE, help="Read labels from a sheet.")
@options.as_json
def command(
    name: str,
    count: int,
    by: str | None,
    by_model: bool,
    development: bool,
    queue: bool,
    again: bool,
    adjudicate: bool,
    export: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """Label stored trials for a criterion, or for `trigger`, without seeing the judge's verdict.

    Each answer is saved at once in labels/NAME.jsonl. With --json, the cases are printed instead
    of asked about.

    \b
    Example: ladder label polite --count 30
    """
    if queue + again + adjudicate > 1 or (export and sheet):
        raise click.UsageError(
            "Give one of --queue, --again and --adjudicate, and one of --export and --import."
        )
    suite = options.open_suite()
    subject = find_subject(suite, name)
    labeller = Labeller(by or _login(), by_model, adjudicate)
    purpose: Purpose = "development" if development or queue else "challenge"
    if sheet:
        answers, blank = label_sheet.read_sheet(sheet, suite, subject, labeller, purpose)
        report = label_text.summarise(suite, subject, keep(suite, subject, [], answers), blank)
        options.emit(report, label_text.render, as_json)
        return
    how: Draw = "queue" if queue else "again" if again else "adjudicate" if adjudicate else "sample"
    cases = draw(suite, subject, how, count, labeller.name, purpose)
    if not cases:
        options.say(_NOTHING[how])
    if export or as_json:
        if export and cases:
            label_sheet.write_sheet(export, subject, cases)
        keep(suite, subject, cases, [])
        report = label_text.summarise(suite, subject, drawn=cases)
    else:
        report = label_text.summarise(suite, subject, _ask_each(suite, subject, cases, labeller))
    options.emit(report, label_text.render, as_json)


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise LadderError("there is no login name here; say who labels with --by") from None


def _ask_each(suite: Suite, subject: Subject, cases: Sequence[Case], by: Labeller) -> int:
    labels = read_labels(suite.root, subject.name)
    added = 0
    for number, case in enumerate(cases, 1):
        earlier = labels.standing(case.id) if by.adjudicates else []
        place = f"{number} of {len(cases)}"
        click.echo(label_text.render_case(case, subject.question, place, earlier))
        choice, note = _choice(first=number == 1)
        if choice == "quit":
            break
        for outcome in (each for each in OUTCOMES if each == choice):
            added += keep(suite, subject, [], [Answer(case, outcome, by, note)])
    return added


def _choice(first: bool) -> tuple[str, str]:
    while True:
        click.echo(_KEYS, nl=False, err=True)
        line = sys.stdin.readline()
        if not line:
            click.echo(err=True)
            if first:
                raise LadderError("there is nobody to ask; give --export FILE, then --import FILE")
            return "quit", ""
        word, _, note = line.strip().partition(" ")
        word = word.lower()
        if word in _LABELS and (outcome := read_label(word)):
            return outcome, note.strip()
        for choice in ("skip", "quit"):
            if word in (choice, choice[0]):
                return choice, ""
        if word == "n":
            click.echo(
                "`n` could mean two things. Type f for no, or na for not applicable.", err=True
            )
