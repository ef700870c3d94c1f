"""`ladder compare`."""

from typing import Any

import click

from ladder.cli import options
from ladder.documents import outputs


@click.command("compare")
@click.argument("base", shell_complete=options.complete_tiers)
@click.argument("candidate", shell_complete=options.complete_tiers)
@options.behaviours
@options.levels
@options.tiers
@options.results_file
@click.option(
    "--markdown", metavar="FILE", type=options.FILE, help="For a pull request or a job summary."
)
@options.html
@options.open_page
@options.output
def command(
    base: str,
    candidate: str,
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    markdown: str | None,
    html: str | None,
    open_page: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Say whether a change did anything. Exits 1 on a regression, and 3 if it cannot be read.

    An arm is a run (7, or 7,8), a tier, a git revision, or a wording: current, previous, none, a
    variant's folder or a hash from `ladder history`. Two files of graded rows, or Inspect logs,
    need no suite.

    \b
    Example: ladder compare origin/main current --markdown summary.md
    """
    from ladder.features.compare.compare import compare
    from ladder.features.compare.text import render

    html = options.page_target(html, open_page)
    outputs.check_targets([markdown, html, outputs.STDOUT if as_json else None])
    found = compare(options.suite(), base, candidate, levels, tiers, behaviour=behaviours, **flags)
    if markdown:
        from ladder.documents.comparison_markdown import comparison_markdown

        options.say_written(outputs.write(markdown, [comparison_markdown(found)]))
    if html:
        from ladder.documents.html.comparison import comparison_page

        options.say_written(outputs.write(html, [comparison_page(found)]))
        if open_page:
            options.browse(html)
    if outputs.STDOUT not in (markdown, html):
        options.emit(found, render, as_json)
    click.get_current_context().exit(found.exit_code)
