"""`ladder reserve run`, `status` and `reseal`."""

from typing import Unpack

import click

from ladder.cli import options
from ladder.cli.progress import watching
from ladder.cli.run import spending
from ladder.features.reserve import reserve, text
from ladder.features.run.run import RunOptions
from ladder.features.status.report import render


@click.group("reserve")
def command() -> None:
    """Run or inspect the held-out pairs.

    \b
    Example: ladder reserve run --level 2 --tier sonnet
    """


@command.command("run")
@options.behaviours
@options.levels
@options.tiers
@options.wording
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@spending
@options.output
def run(
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    wording: str | None,
    yes: bool,
    as_json: bool,
    **flags: Unpack[RunOptions],
) -> None:
    """Expose the reserve and run it, once tuning is over.

    Under any other wording afterwards, these pairs are spent.

    \b
    Example: ladder reserve run --level 2 --tier sonnet
    """
    with watching("ladder reserve run --resume") as progress:
        report = reserve.run_reserve(
            options.suite(wording),
            levels,
            tiers,
            behaviour=behaviours,
            confirm=None if yes else _confirm,
            progress=progress,
            **flags,
        )
    options.say("Commit ladder.lock now: it is how other clones learn of this exposure.")
    options.emit(report, render, as_json, report.exit_code)


def _confirm(pairs: int) -> bool:
    options.say(text.exposure_warning(pairs))
    return options.confirm("Run the reserve?", "--yes")


@command.command("status")
@options.behaviours
@options.wording
@options.output
def status(behaviours: tuple[str, ...], wording: str | None, as_json: bool) -> None:
    """Show which pairs are fresh, exposed and spent, and the ledger.

    \b
    Example: ladder reserve status
    """
    found = reserve.reserve_status(options.suite(wording), behaviour=behaviours)
    options.emit(found, text.render_status, as_json)


@command.command("reseal")
@click.option("--reason", required=True, metavar="TEXT", help="Why. The ledger keeps it.")
@options.output
def reseal(reason: str, as_json: bool) -> None:
    """Accept an edit, a renaming or a removal of sealed pairs.

    \b
    Example: ladder reserve reseal --reason "a path was misspelt"
    """
    options.emit(reserve.reseal(options.suite(), reason), text.render_resealed, as_json)
