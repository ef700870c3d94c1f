"""`ladder tune`."""

import sys
from typing import Any

import click

from ladder.cli import options, reserve
from ladder.cli.progress import watching
from ladder.features.reserve.text import exposure_warning
from ladder.features.tune import text
from ladder.features.tune.budget import DEFAULT_COST, DEFAULT_ROUNDS, DEFAULT_TRIALS
from ladder.features.tune.search import Round
from ladder.features.tune.tune import Tuned, tune

_COUNT = click.IntRange(min=1)


@click.command("tune")
@options.behaviour
@options.level("By default, the lowest that is not clear.")
@click.option(
    "--tier",
    "-t",
    metavar="NAME",
    shell_complete=options.complete_tiers,
    help="The tier to tune for. By default, the first.",
)
@click.option(
    "--proposer",
    required=True,
    metavar="NAME",
    shell_complete=options.complete_tiers,
    help="The tier that proposes wording.",
)
@options.wording
@click.option(
    "--rounds",
    type=_COUNT,
    default=DEFAULT_ROUNDS,
    metavar="N",
    help=f"Candidates to ask for. By default, {DEFAULT_ROUNDS}.",
)
@click.option(
    "--max-trials",
    type=_COUNT,
    metavar="N",
    help=f"Stop after N trials. By default, {DEFAULT_TRIALS:,} and a run of other behaviours.",
)
@click.option(
    "--max-cost",
    type=click.FloatRange(min=0, min_open=True),
    metavar="USD",
    help=f"Stop at this cost. By default, {DEFAULT_COST:g}.",
)
@options.output
def command(wording: str | None, as_json: bool, **flags: Any) -> None:
    """Search for wording that clears a level, and write it to a new folder in tuned/.

    The proposer sees the wording and the run-set's failures, and never the reserve. An edit that
    breaks another behaviour is dropped. If it is cut off, the same command resumes it.

    \b
    Example: ladder tune --level 2 --tier haiku --proposer opus
    """

    def on_round(each: Round) -> None:
        click.echo(text.round_line(each), err=True)

    with watching("repeat this command") as progress:
        suite = options.suite(wording)
        result = tune(suite, progress=progress, on_round=on_round, on_resume=options.say, **flags)
    options.emit(result, text.render, as_json, result.exit_code)
    watched = not as_json and sys.stdin.isatty() and sys.stderr.isatty()
    # Other behaviours may yet need an edit, which would spend the reserve.
    settled = not (result.others and result.diff_file)
    if watched and settled and result.status == "clear" and result.fresh_reserve:
        _offer_reserve(result)


def _offer_reserve(result: Tuned) -> None:
    options.say("\n" + exposure_warning(result.fresh_reserve))
    if options.confirm("Run the reserve now?", "`ladder reserve run` yourself"):
        click.get_current_context().invoke(
            reserve.run,
            levels=(result.level,),
            tiers=(result.tier,),
            behaviours=(result.behaviour,),
            wording=result.wording,
            yes=True,
        )
