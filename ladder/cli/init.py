"""`ladder init`."""

from pathlib import Path

import click

from ladder.cli import options
from ladder.features.importing import text
from ladder.features.init.init import init


@click.command("init")
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), required=False)
@click.option(
    "--skill",
    metavar="PATH",
    type=click.Path(path_type=Path),
    help="Test this skill where it lies, and import its evals/ folder.",
)
@options.as_json
@click.pass_obj
def command(suite: str | None, folder: Path | None, skill: Path | None, as_json: bool) -> None:
    """Start a small working suite in DIR, or here. It overwrites nothing.

    \b
    Example: ladder init --skill .claude/skills/review
    """
    options.emit(init(folder or Path(suite or "."), skill), text.render_started, as_json)
