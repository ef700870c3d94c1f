"""`ladder regrade`."""

import click

from ladder.cli import options
from ladder.features.regrade.regrade import regrade
from ladder.features.status.report import render


@click.command("regrade")
@click.argument("run", type=int, required=False)
@click.option("--all", "every", is_flag=True, help="Every stored run, to see when a fault began.")
@options.output
def command(run: int | None, every: bool, as_json: bool) -> None:
    """Apply today's checker to a stored run, by default the latest. No agent is called.

    Under the run's own checker this fills in unknowns, and counts. Under a changed one it keeps
    the old verdicts, shows what flipped, and never counts toward clear. A reserve run stands as
    today's checker grades it.

    \b
    Example: ladder regrade --all
    """
    with options.stdout_kept_clear():
        report = regrade(options.suite(), run, every)
    options.emit(report, render, as_json, report.exit_code)
