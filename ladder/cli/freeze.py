"""`ladder freeze`."""

import click

from ladder.cli import options
from ladder.features.freeze import text
from ladder.features.freeze.freeze import freeze


@click.command("freeze")
@click.option("--check", is_flag=True, help="Only check for drift; exit 4 if there is any.")
@options.output
def command(check: bool, as_json: bool) -> None:
    """Record the surface's hashes in ladder.lock, and seal the reserve.

    Wording and tiers are no part of the surface, and change freely.

    \b
    Example: ladder freeze --check
    """
    options.emit(freeze(options.suite(), check), text.render, as_json)
