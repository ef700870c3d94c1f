"""`ladder calibrate`."""

from pathlib import Path

import click

from ladder.cli import options
from ladder.features.judges import calibrate_text
from ladder.features.judges.calibrate import calibrate
from ladder.features.judges.judged_elsewhere import calibrate_table
from ladder.suite.calibrations import subjects


@click.command("calibrate")
@click.argument("name", required=False, shell_complete=options.completing(subjects))
@options.behaviour
@click.option(
    "--table",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Measure a judge that ran elsewhere. Needs no suite.",
)
@click.option("--label", metavar="COL", help="The table's labels. By default, `label`.")
@click.option("--verdict", metavar="COL", help="The table's verdicts. By default, `verdict`.")
@click.option("--pass", "passing", metavar="VALUE", help="The table's own value for a pass.")
@click.option("--group", "groups", metavar="COL", multiple=True, help="Subgroups; repeat for more.")
@options.output
def command(
    name: str | None,
    behaviour: str | None,
    table: Path | None,
    label: str | None,
    verdict: str | None,
    passing: str | None,
    groups: tuple[str, ...],
    as_json: bool,
) -> None:
    """Measure a criterion's judge or code, or the judge of `trigger`, against its labels.

    NAME may be left out where the suite has one judge. Exits 0 if it is calibrated, 1 if it is
    under its threshold, and 3 if that cannot be told yet.

    \b
    Example: ladder calibrate polite
             ladder calibrate --table judged.csv --label human --verdict judge
    """
    if table and not (name or behaviour):
        measured = calibrate_table(table, label or "label", verdict or "verdict", passing, groups)
        flat = calibrate_text.flattened(measured)
        options.emit(flat, lambda _: calibrate_text.render_table(measured), as_json)
        return
    if table or label or verdict or passing or groups:
        raise click.UsageError("Give either a criterion's name, or --table and its options.")
    with options.stdout_kept_clear():
        found = calibrate(options.suite(), name, behaviour=behaviour)
    flat = calibrate_text.flattened(found)
    options.emit(flat, lambda _: calibrate_text.render(found), as_json, found.exit_code)
