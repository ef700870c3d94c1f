"""`ladder accept`."""

import click

from ladder.cli import options
from ladder.core.suite import Pair
from ladder.features.reserve import text
from ladder.features.reserve.moves import accept, from_a_log


@click.command("accept")
@click.argument("pairs", nargs=-1)
@options.behaviours
@click.option("--all", "every", is_flag=True, help="Accept every draft, without asking.")
@click.option("--seed", type=int, default=0, metavar="N", help="For the deal. By default, 0.")
@options.output
def command(
    pairs: tuple[str, ...], behaviours: tuple[str, ...], every: bool, seed: int, as_json: bool
) -> None:
    """Review the drafts in inbox/, and deal those you accept into run-set and reserve.

    Named pairs are accepted without asking. A draft that you decline stays in inbox/. A draft
    from a production log is always shown.

    \b
    Example: ladder accept --all
    """

    def review(draft: Pair) -> bool:
        asks = not (every or pairs)
        if asks or from_a_log(draft):
            click.echo("\n" + text.render_draft(draft), err=True)
        return not asks or options.confirm("Accept it?", "--all")

    moves = accept(options.suite(), pairs or None, behaviour=behaviours, seed=seed, review=review)
    options.emit(moves, text.render_moves, as_json)
