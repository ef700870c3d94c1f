"""`ladder audit`."""

from pathlib import Path
from typing import Any

import click

from ladder.cli import options
from ladder.features.audit.audit import audit
from ladder.features.audit.text import render


@click.command("audit")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@options.behaviours
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Draw N logs at random. By default, all."
)
@click.option("--seed", type=int, default=0, metavar="N", help="For the draw. By default, 0.")
@click.option("--criterion", metavar="NAME", multiple=True, help="Only this one; repeat for more.")
@click.option(
    "--judge",
    metavar="TIER",
    multiple=True,
    shell_complete=options.complete_tiers,
    help="Let this tier's judges read the logs, which are sent unmasked.",
)
@click.option(
    "--workspace", metavar="DIR", default="", help="Where the agent worked, if a log does not say."
)
@click.option(
    "--drafts/--no-drafts", default=True, help="Write each miss to inbox/, or only count."
)
@options.level("The drafts' level. By default, the lowest.")
@click.option("--fixture", metavar="NAME", help="The drafts' workspace, from fixtures/.")
@options.output
def command(
    paths: tuple[Path, ...], behaviours: tuple[str, ...], as_json: bool, **flags: Any
) -> None:
    """Apply the trigger and criteria to coding agents' logs, OpenTelemetry traces, Langfuse or
    LangSmith exports, ATIF files, or lists of messages. A PATH may be a folder of them.

    A miss becomes a pinned draft in inbox/, which is masked, and which git ignores until it is
    accepted. Nothing leaves this machine without --judge. Exits 1 if a blocking criterion was
    missed, and 3 if one is unknown in some log or applied to none.

    \b
    Example: ladder audit ~/.claude/projects/-home-me-shop --sample 200
    """
    with options.stdout_kept_clear():
        result = audit(options.suite(), paths, behaviour=behaviours, **flags)
    options.emit(result, render, as_json, result.exit_code)
