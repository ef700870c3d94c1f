"""`ladder promote`."""

import click

from ladder.cli import options
from ladder.features.reserve import text
from ladder.features.reserve.moves import promote

_PAIRS = options.completing(lambda suite: (pair.name for pair in suite.pairs_in("reserve")))


@click.command("promote")
@click.argument("pairs", nargs=-1, shell_complete=_PAIRS)
@options.behaviours
@click.option("--failed", is_flag=True, help="Only pairs that failed on the reserve.")
@click.option(
    "--to-level",
    type=int,
    metavar="N",
    shell_complete=options.complete_levels,
    help="Into this level instead of their own.",
)
@options.output
def command(
    pairs: tuple[str, ...],
    behaviours: tuple[str, ...],
    failed: bool,
    to_level: int | None,
    as_json: bool,
) -> None:
    """Move reserve pairs into the run-set: by default, all that were exposed.

    Promoting one exposed pair spends the others that were run with it.

    \b
    Example: ladder promote --failed --to-level 3
    """
    moves = promote(options.suite(), pairs, behaviour=behaviours, failed=failed, to_level=to_level)
    options.emit(moves, text.render_moves, as_json)
