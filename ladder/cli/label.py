"""`ladder label`."""

import sys
from pathlib import Path
from typing import Any

import click

from ladder.cli import options
from ladder.core.errors import LadderError
from ladder.core.verdict import OUTCOMES
from ladder.features.judges import label_text
from ladder.features.judges.label import LabelQuestion, LabelReply, label
from ladder.files.outcomes import read_label
from ladder.suite.calibrations import subjects

_FILE = click.Path(dir_okay=False, path_type=Path)
_KEYS = "[p]ass, [f]ail, [na] not applicable, [u]nknown, [s]kip or [q]uit, then any note: "
_LABELS = ("p", "f", "na", "n/a", "u", *OUTCOMES)
"""Fewer words than a sheet may hold, so that typing "no idea" does not record a fail."""


@click.command("label")
@click.argument("name", shell_complete=options.completing(subjects))
@options.behaviours
@click.option(
    "--count", "-n", type=click.IntRange(min=1), default=20, metavar="N", help="By default, 20."
)
@click.option("--by", metavar="NAME", help="Who is labelling. By default, your login name.")
@click.option("--by-model", is_flag=True, help="The labeller is a model.")
@click.option("--development", is_flag=True, help="Cases for refining the rubric, not testing it.")
@click.option("--audited", is_flag=True, help="Draw from the logs of the latest audit, masked.")
@click.option("--queue", is_flag=True, help="Work the review queue.")
@click.option("--again", is_flag=True, help="Give a second opinion on others' cases.")
@click.option("--adjudicate", is_flag=True, help="Settle the cases on which labellers disagree.")
@click.option("--export", type=_FILE, help="Write the cases to a CSV sheet instead of asking.")
@click.option("--import", "sheet", type=_FILE, help="Read labels from a sheet.")
@options.output
def command(behaviours: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Label stored trials for a criterion, or for `trigger`, without seeing its verdict.

    Each answer is saved at once in labels/NAME.jsonl. With --json, the cases are printed instead
    of asked about.

    \b
    Example: ladder label polite --count 30
    """
    ask = None if as_json else _ask
    report = label(options.suite(), behaviour=behaviours, ask=ask, progress=options.say, **flags)
    options.emit(report, label_text.render, as_json)


def _ask(question: LabelQuestion) -> LabelReply:
    click.echo(label_text.render_question(question))
    while True:
        click.echo(_KEYS, nl=False, err=True)
        line = sys.stdin.readline()
        if not line:
            click.echo(err=True)
            if question.number == 1:
                raise LadderError("there is nobody to ask; give --export FILE, then --import FILE")
            return "quit"
        word, _, note = line.strip().partition(" ")
        word = word.lower()
        if word in _LABELS and (outcome := read_label(word)):
            return outcome, note.strip()
        if word in ("s", "skip"):
            return "skip"
        if word in ("q", "quit"):
            return "quit"
        if word == "n":
            options.say("`n` could mean two things. Type f for no, or na for not applicable.")
