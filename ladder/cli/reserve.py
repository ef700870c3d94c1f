"""`ladder reserve run`, `status` and `reseal`."""

from typing import Unpack

import click

from ladder import api
from ladder.cli import options
from ladder.cli.progress import watching
from ladder.cli.run import spending
from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.core.text import clean, counted
from ladder.engine.plan import Request, make_plan
from ladder.features.reserve import text as reserve
from ladder.features.status import text as terminal
from ladder.suite.freeze import check_frozen, listed


@click.group("reserve")
def command() -> None:
    """Run or inspect the held-out pairs.

    \b
    Example: ladder reserve run --level 2 --tier sonnet
    """


@command.command("run")
@options.levels
@options.tiers
@options.wording
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@spending
@options.as_json
def run(
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    wording: str | None,
    yes: bool,
    as_json: bool,
    **settings: Unpack[api.Options],
) -> None:
    """Expose the reserve and run it, once tuning is over.

    Under any other wording afterwards, these pairs are spent.

    \b
    Example: ladder reserve run --level 2 --tier sonnet
    """
    suite = options.open_suite(wording)
    if not yes and not settings["resume"]:
        _ask(suite, Request(levels=levels, tiers=tiers, reserve=True))
    with watching("ladder reserve run --resume") as progress:
        report = api.run_reserve(suite, levels, tiers, progress=progress, **settings)
    options.say("Commit ladder.lock now: it is the only record of this exposure.")
    options.emit(report, terminal.render, as_json, report.exit_code)


def _ask(suite: Suite, request: Request) -> None:
    check_frozen(suite)
    pairs = {each.pair for each in make_plan(suite, request).every_scenario}
    options.say(
        f"This exposes {counted(len(pairs), 'reserve pair')}. If the wording changes afterwards, "
        "they are spent, and can only be promoted."
    )
    if not options.confirm("Run the reserve?", "--yes"):
        raise LadderError("not confirmed, so nothing was exposed")


@command.command("status")
@options.wording
@options.as_json
def status(wording: str | None, as_json: bool) -> None:
    """Show which pairs are fresh, exposed and spent, and the ledger.

    \b
    Example: ladder reserve status
    """
    options.emit(api.reserve_status(options.open_suite(wording)), reserve.render_status, as_json)


@command.command("reseal")
@click.option("--reason", required=True, metavar="TEXT", help="Why. The ledger keeps it.")
@options.as_json
def reseal(reason: str, as_json: bool) -> None:
    """Accept an edit, a renaming or a removal of sealed pairs.

    \b
    Example: ladder reserve reseal --reason "a path was misspelt"
    """
    frozen = api.reseal(options.suite_root(), reason)
    said = f"Resealed:{clean(listed(frozen.differences))}\nCommit ladder.lock."
    options.emit(frozen, lambda _: said, as_json)
