"""`ladder dry-run`."""

import click

from ladder.cli import options
from ladder.features.dry_run import text
from ladder.features.dry_run.dry_run import dry_run


@click.command("dry-run")
@options.behaviours
@options.levels
@options.wording
@options.output
def command(
    behaviours: tuple[str, ...], levels: tuple[int, ...], wording: str | None, as_json: bool
) -> None:
    """Test the checker on fabricated agents, with no model and no freeze.

    A compliant agent must pass every scenario, an always-trigger agent must fail every negative,
    and a never-trigger agent every positive. Exits 1 on a contradiction. It also reports faults in
    the skills themselves, which leave the exit code alone.

    \b
    Example: ladder dry-run --level 2
    """
    with options.stdout_kept_clear():
        result = dry_run(options.suite(wording), levels, behaviour=behaviours)
    options.emit(result, text.render, as_json, result.exit_code)
