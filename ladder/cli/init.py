"""`ladder init`."""

from pathlib import Path

import click

from ladder.cli import options
from ladder.features.init import text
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
def command(folder: Path | None, skill: Path | None, as_json: bool) -> None:
    """Start a small working suite in DIR, or here. It overwrites nothing.

    \b
    Example: ladder init --skill .claude/skills/review
    """
    options.emit(init(folder or options.suite_folder() or ".", skill), text.render, as_json)
