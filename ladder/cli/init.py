"""`ladder init`."""

from pathlib import Path
from typing import Any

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
    help="Test this skill where it lies, among its siblings, and import its evals/ folder.",
)
@click.option(
    "--skills",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Test every skill of a folder, a plugin or a marketplace. Run it again to add new ones.",
)
@click.option(
    "--instructions",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Test the rules of this CLAUDE.md or AGENTS.md.",
)
@click.option(
    "--agent-skill", is_flag=True, help="Write a skill that teaches coding agents to use ladder."
)
@options.output
def command(folder: Path | None, as_json: bool, **flags: Any) -> None:
    """Start a suite in DIR, or here. It overwrites nothing.

    \b
    Example: ladder init --skills .claude/skills
    """
    options.emit(init(folder or options.suite_folder() or ".", **flags), text.render, as_json)
