"""`ladder show`."""

import click

from ladder.cli import options
from ladder.features import terminal
from ladder.features.show import criterion
from ladder.features.show.show import show
from ladder.features.show.text import render
from ladder.suite.load import load

_NAMES = options.completing(lambda suite: [*(s.id for s in suite.scenarios()), *suite.criteria])


@click.command("show")
@click.argument("name", shell_complete=_NAMES)
@click.option("--run", type=int, metavar="N", help="In this run. By default, the latest.")
@click.option(
    "--tier", "-t", metavar="NAME", shell_complete=options.complete_tiers, help="On this tier."
)
@click.option(
    "--rep",
    type=click.IntRange(min=1),
    metavar="N",
    help="This rep. By default, one that went wrong.",
)
@click.option("--full", is_flag=True, help="Do not shorten tool output or the diff.")
@options.output
def command(
    name: str, run: int | None, tier: str | None, rep: int | None, full: bool, as_json: bool
) -> None:
    """Show a scenario, a pair, a trial by its number, or a criterion.

    \b
    Example: ladder show order-events/negative --rep 2
    """
    suite = load(options.suite_folder())
    if name in suite.criteria:
        options.emit(criterion.show_criterion(suite, name), criterion.render, as_json)
        return
    found = show(suite, name, run=run, tier=tier, rep=rep)
    record = found[0] if len(found) == 1 else {"pair": name, "scenarios": found}
    options.emit(record, lambda _: terminal.blocks(*(render(s, full) for s in found)), as_json)
