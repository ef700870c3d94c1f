"""`ladder regrade`."""

import click

from ladder import api
from ladder.cli import options
from ladder.features.status import text


@click.command("regrade")
@click.argument("run", type=int, required=False)
@click.option("--all", "every", is_flag=True, help="Every stored run, to see when a fault began.")
@options.as_json
def command(run: int | None, every: bool, as_json: bool) -> None:
    """Apply today's checker to a stored run, by default the latest. No agent is called.

    Under the run's own checker this fills in unknowns, and counts. Under a changed one it keeps
    the old verdicts, shows what flipped, and never counts.

    \b
    Example: ladder regrade --all
    """
    with options.stdout_kept_clear():
        report = api.regrade(options.open_suite(), run, every)
    options.emit(report, text.render, as_json, report.exit_code)
