"""`ladder history`."""

import click

from ladder.cli import options
from ladder.features.history import text
from ladder.features.history.history import history, past_wording, wording_diff


@click.command("history")
@click.argument("wording", required=False)
@click.argument("other", required=False)
@click.option(
    "--diff",
    is_flag=True,
    help="Show what changed from WORDING, by default the previous one, to the current one.",
)
@options.behaviours
@options.levels
@options.tiers
@options.output
def command(
    wording: str | None,
    other: str | None,
    diff: bool,
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    as_json: bool,
) -> None:
    """List each wording with its date, its git commit and each level's result.

    With WORDING, print that wording, and with OTHER too, what changed between them. A wording is
    a hash from the list, current, previous, none or a variant's folder.

    \b
    Example: ladder history 3f9c1a --diff
    """
    if diff or other:
        change = wording_diff(options.suite(), wording or "previous", other or "current")
        options.emit(change, text.render_diff, as_json)
    elif wording:
        options.emit(past_wording(options.suite(), wording), text.render_wording, as_json)
    else:
        found = history(options.suite(), levels, tiers, behaviour=behaviours)
        options.emit(found, text.render, as_json)
