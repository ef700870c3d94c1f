"""`ladder report`."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from ladder.cli import documents, options
from ladder.cli.documents import FILE, STDOUT, write
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.results import Run
from ladder.core.text import clean, counted
from ladder.documents import exports
from ladder.features import terminal
from ladder.features.report.scope import choose
from ladder.store.remembering import RememberingStore
from ladder.store.store import Store


def _named_run(store: Store, name: str | None) -> Run | None:
    if name is None:
        return None
    if name != "latest" and not name.isdecimal():
        raise LadderError(f"--run takes a run's number or `latest`, not '{name}'")
    return store.run(None if name == "latest" else int(name))


def _write_atif(target: str, trajectories: Iterator[dict[str, Json]]) -> None:
    path = Path(target)
    if target == STDOUT or path.suffix.lower() in (".jsonl", ".ndjson"):
        write(target, exports.as_lines(trajectories))
    elif path.suffix.lower() == ".json":
        write(target, exports.as_lines([list(trajectories)]))
    elif path.is_file():
        raise LadderError(f"{target} is a file; give --atif a folder, or a .jsonl or .json file")
    else:
        path.mkdir(parents=True, exist_ok=True)
        count = 0
        for each in trajectories:
            file = path / f"{each['trajectory_id']}.json"
            file.write_text(json.dumps(each, indent=2) + "\n", encoding="utf-8")
            count += 1
        click.echo(clean(f"Wrote {counted(count, 'transcript')} in {target}"), err=True)


@click.command("report")
@documents.html
@documents.open_page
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
@options.levels
@options.tiers
@options.as_json
def command(
    html: str | None,
    open_page: bool,
    run: str | None,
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
    from ladder.documents import junit, markdown

    documents.check_targets([*targets.values(), STDOUT if as_json else None], html, open_page)
    if not (html or open_page or as_json or any(targets.values())):
        targets["markdown"] = STDOUT
    suite = options.open_suite()
    with RememberingStore(suite.root) as store:
        scope = choose(suite, store, _named_run(store, run), levels, tiers)
        if as_json:
            click.echo(terminal.as_json(scope.report))
        if target := targets["markdown"]:
            write(target, [markdown.render(scope)])
        if target := targets["junit"]:
            write(target, [junit.render(scope)])
        if html or open_page:
            from ladder.documents.html.page import report_page

            documents.write_page(report_page(scope, store), html, open_page)
        rows = exports.graded_records(scope, store) if targets["jsonl"] or targets["csv"] else []
        if target := targets["jsonl"]:
            write(target, exports.as_lines(rows))
        if target := targets["csv"]:
            write(target, [exports.as_csv(rows)], "utf-8-sig")
        if target := targets["atif"]:
            _write_atif(target, exports.trajectories(scope, store))
