"""`ladder history`."""

import click

from ladder.cli import options
from ladder.features.history import text as report
from ladder.features.history.history import past_wording, wording_diff, wording_history


@click.command("history")
@click.argument("wording", required=False)
@click.argument("other", required=False)
@click.option(
    "--diff",
    is_flag=True,
    help="Show what changed from WORDING, by default the previous one, to the current one.",
)
@options.levels
@options.tiers
@options.as_json
def command(
    wording: str | None,
    other: str | None,
    diff: bool,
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
    suite = options.open_suite()
    if diff or other:
        old, new = (
            past_wording(suite, wording or "previous"),
            past_wording(suite, other or "current"),
        )
        options.emit(wording_diff(suite, old, new), report.render_diff, as_json)
    elif wording:
        options.emit(past_wording(suite, wording), report.render_wording, as_json)
    else:
        options.emit(wording_history(suite, levels, tiers), report.render, as_json)
