"""`ladder ablate`."""

from typing import Any

import click

from ladder.cli import options
from ladder.cli.progress import watching
from ladder.features.ablate.ablate import RESUME, ablate
from ladder.features.ablate.text import render


@click.command("ablate")
@options.behaviours
@options.levels
@click.option(
    "--tier",
    "-t",
    metavar="NAME",
    shell_complete=options.complete_tiers,
    help="The tier to ask. By default, the first.",
)
@click.option("--skill", metavar="NAME", multiple=True, help="Only this skill's body.")
@click.option("--fine", is_flag=True, help="Go down to paragraphs and list items.")
@options.wording
@options.budget
@click.option("--resume", is_flag=True, help="Finish the latest ablation.")
@options.output
def command(
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    wording: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Find which sections of the wording each behaviour needs, by removing them.

    A trimmed wording that passes goes to a new folder in tuned/. The reserve is never played, and
    no run counts.

    \b
    Example: ladder ablate --tier haiku --fine
    """
    with watching(RESUME) as progress:
        suite = options.suite(wording)
        found = ablate(suite, levels, behaviour=behaviours, progress=progress, **flags)
    options.emit(found, render, as_json, found.exit_code)
