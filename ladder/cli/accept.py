"""`ladder accept`."""

import click

from ladder import api
from ladder.cli import options
from ladder.features.reserve import text
from ladder.suite.load import load
from ladder.suite.moving import Moves


@click.command("accept")
@click.argument("pairs", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Accept every draft, without showing any.")
@click.option("--seed", type=int, default=0, metavar="N", help="For the deal. By default, 0.")
@options.as_json
def command(pairs: tuple[str, ...], every: bool, seed: int, as_json: bool) -> None:
    """Review the drafts in inbox/, and deal those you accept into run-set and reserve.

    Named pairs are accepted without asking. A draft that you decline stays in inbox/.

    \b
    Example: ladder accept --all
    """
    root = options.suite_root()
    drafts = load(root, inbox=True).pairs_in("inbox")
    chosen = list(pairs)
    for draft in () if pairs else drafts:
        if not every:
            click.echo("\n" + text.render_draft(draft), err=True)
        if every or options.confirm("Accept it?", "--all"):
            chosen.append(draft.name)
    if not chosen:
        said = "Nothing was accepted." if drafts else "inbox/ holds no draft."
        options.emit(Moves((), ()), lambda _: said, as_json)
        return
    options.emit(api.accept(root, chosen, seed=seed), text.render_moves, as_json)
