"""`ladder doctor`."""

from typing import Any

import click

from ladder.cli import options
from ladder.core.errors import LadderError


@click.command("doctor")
@click.argument("file", required=False, type=click.Path())
@options.behaviours
@options.levels
@options.tiers
@click.option("--run", type=int, metavar="ID", help="Only this run, even a draft or a reserve run.")
@click.option(
    "--train", metavar="FILE", type=click.Path(), help="Training data to look for the prompts in."
)
@click.option(
    "--setup", is_flag=True, help="Instead, try a tier's login, sandbox and tools with one request."
)
@options.results_file
@options.output
def command(
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    setup: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Say whether this eval's numbers can be read, and what to fix first. Exits 1 if any finding
    is BAD.

    With FILE, a table of graded rows or an Inspect log, it needs no suite.

    \b
    Example: ladder doctor --level 2 --tier sonnet
    Before a first run: ladder doctor --tier sonnet --setup
    """
    if setup:
        from ladder.features.doctor import setup_text
        from ladder.features.doctor.setup import check_setup

        if behaviours or levels or any(flags.values()):
            raise LadderError("--setup takes only --tier and --json")
        with options.stdout_kept_clear():
            tried = check_setup(options.suite(), tiers)
        options.emit(tried, setup_text.render, as_json, tried.exit_code)
        return
    from ladder.features.doctor.doctor import doctor
    from ladder.features.doctor.text import render

    found = doctor(options.suite(), levels, tiers, behaviour=behaviours, **flags)
    options.emit(found, render, as_json, found.exit_code)
