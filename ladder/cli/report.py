"""`ladder report`."""

import click

from ladder.api import report
from ladder.cli import options
from ladder.cli.options import FILE
from ladder.documents.outputs import STDOUT, check_targets


@click.command("report")
@options.html
@options.open_page
@click.option("--markdown", metavar="FILE", type=FILE, help="For a pull request or a job summary.")
@click.option("--junit", metavar="FILE", type=FILE, help="JUnit XML. Inconclusive is an error.")
@click.option("--jsonl", metavar="FILE", type=FILE, help="A graded row for each trial.")
@click.option("--csv", metavar="FILE", type=FILE, help="The same rows, for a spreadsheet.")
@click.option(
    "--atif",
    metavar="PATH",
    type=click.Path(readable=False, allow_dash=True),
    help="Transcripts as ATIF 1.7: a folder with a file for each, or one .jsonl or .json file.",
)
@click.option("--run", metavar="N", help="Only this run, or `latest`.")
@click.option("--by", metavar="data.NAME", help="Split each level by a value of scenarios' data.")
@options.behaviours
@options.levels
@options.tiers
@options.output
def command(
    open_page: bool,
    run: str | None,
    by: str | None,
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    as_json: bool,
    **targets: str | None,
) -> None:
    """Write the ladder as it stands, or one run, as a page, a document or an export.

    Give any number of formats; FILE may be - for stdout. With none, it prints Markdown. It exits 0
    whatever the results: the gates are `run` and `status --check`.

    \b
    Example: ladder report --html report.html --open
    """
    html = targets["html"] = options.page_target(targets["html"], open_page)
    check_targets([*targets.values(), STDOUT if as_json else None])
    if not (as_json or any(targets.values())):
        targets["markdown"] = STDOUT
    if by is not None and not (as_json or html or targets["markdown"]):
        raise click.UsageError("--by shows in --markdown, --html and --json; give one of them")
    found = report(
        options.suite(),
        levels,
        tiers,
        behaviour=behaviours,
        run=run,
        by=by,
        progress=options.say_written,
        **targets,
    )
    if as_json:
        options.emit(found, repr, as_json)
    if html and open_page:
        options.browse(html)
