"""`ladder status`."""

import click

from ladder import api
from ladder.cli import options
from ladder.features.status import text
from ladder.suite.freeze import check_levels


@click.command("status")
@options.levels
@options.tiers
@options.wording
@click.option(
    "--check",
    is_flag=True,
    help="Exit 0 only if the levels are clear, by default on the first tier. Needs no key.",
)
@options.as_json
def command(
    levels: tuple[int, ...], tiers: tuple[str, ...], wording: str | None, check: bool, as_json: bool
) -> None:
    """Print the ladder as it stands, by default for every tier.

    \b
    Example: ladder status --check --level 1 --tier sonnet
    """
    suite = options.open_suite(wording)
    report = api.status(suite, levels, tiers or (suite.tier().name if check else None))
    if check and report.clear:
        check_levels(suite)
    # A pass that is not yet clear is too little evidence for the gate, not a failure.
    gate = 0 if report.clear or not check else report.exit_code or 3
    options.emit(report, text.render, as_json)
    if gate:
        short = [f"level {e.level} on {e.tier}" for e in report.levels if e.status != "clear"]
        options.say(f"Not clear: {', '.join(short)}.")
        click.get_current_context().exit(gate)
