"""`ladder generate`."""

from typing import Any

import click

from ladder.cli import options
from ladder.features.generate import text
from ladder.features.generate.generate import BANDS, DEFAULT_COUNT, generate


@click.command("generate")
@click.option(
    "--tier",
    "-t",
    metavar="NAME",
    shell_complete=options.complete_tiers,
    help="The tier that drafts. By default, the first.",
)
@options.behaviours
@options.levels
@click.option(
    "--band",
    type=click.Choice(BANDS),
    multiple=True,
    help="A band; repeat for more. By default, all.",
)
@click.option(
    "--count",
    "-n",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Pairs for each level. By default, {DEFAULT_COUNT}, or with --unpaired all.",
)
@click.option("--fixture", metavar="NAME", help="By default, the level's commonest.")
@click.option("--unpaired", is_flag=True, help="Draft the other side of unpaired scenarios.")
@options.output
def command(
    behaviours: tuple[str, ...], levels: tuple[int, ...], as_json: bool, **flags: Any
) -> None:
    """Have a model draft pairs into inbox/, for `ladder accept`.

    The model sees the wording, the fixture and the run-set, and never the reserve. Of several
    behaviours, it drafts by default only for those that have no pairs.

    \b
    Example: ladder generate --tier sonnet --level 2 --band edge
    """

    def progress(place: str) -> None:
        options.say(f"Drafting {place}")

    with options.stdout_kept_clear():
        result = generate(options.suite(), levels, behaviour=behaviours, progress=progress, **flags)
    options.emit(result, text.render, as_json, result.exit_code)
