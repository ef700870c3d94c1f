"""`ladder status`."""

import click

from ladder.cli import options
from ladder.core.text import listed
from ladder.features.status.report import render
from ladder.features.status.status import status


@click.command("status")
@options.behaviours
@options.levels
@options.tiers
@options.wording
@click.option(
    "--check",
    is_flag=True,
    help="Exit 0 only if the levels are clear, by default on the first tier. Needs no key.",
)
@options.output
def command(
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    wording: str | None,
    check: bool,
    as_json: bool,
) -> None:
    """Print the ladder as it stands, by default for every tier.

    \b
    Example: ladder status --check --level 1 --tier sonnet
    """
    report = status(options.suite(wording), levels, tiers, behaviour=behaviours, check=check)
    options.emit(report, render, as_json)
    if check and report.exit_code:
        short = [f"{e.level_id} on {e.tier}" for e in report.levels if e.status != "clear"]
        options.say(f"Not clear: {listed(short, 12) or 'there is no pair'}.")
        click.get_current_context().exit(report.exit_code)
