"""`ladder import`."""

from pathlib import Path
from typing import Any

import click

from ladder.cli import options
from ladder.core.suite import SIDES
from ladder.features.importing import text
from ladder.features.importing.import_cases import import_cases


@click.command("import")
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@options.level("The level that the cases join.", required=True)
@options.behaviour
@click.option(
    "--fixture", metavar="NAME", help="Their workspace, from fixtures/. By default, empty."
)
@click.option(
    "--split",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    is_flag=False,
    flag_value=0.5,
    help="Hold this share out as the reserve; alone, half. Only for cases never tuned on.",
)
@click.option("--side", type=click.Choice(SIDES), help="The side of cases that have no label.")
@click.option("--prompt-column", metavar="NAME", help="The column that holds the prompt.")
@click.option("--label-column", metavar="NAME", help="The one that says whether it should trigger.")
@click.option("--skill-column", metavar="NAME", help="The one that names the skill under test.")
@click.option(
    "--judge",
    metavar="TIER",
    shell_complete=options.complete_tiers,
    help="Have this tier grade expectations that are written in words.",
)
@options.output
def command(as_json: bool, **flags: Any) -> None:
    """Bring in trigger sets, skill-creator's evals.json, `claude plugin eval` cases,
    promptfoo's tests, or CSV, Excel, JSONL and YAML tables. A FILE may be a folder of them.

    Cases join the run-set unless the file declares a holdout. Every row is imported or listed with
    the reason, and importing twice adds nothing. Among many behaviours, a case joins that of the
    skill that it names or lies in, or else --behaviour.

    \b
    Example: ladder import evals/trigger_eval.json --level 1
    """
    result = import_cases(options.suite(), **flags)
    options.emit(result, text.render, as_json, result.exit_code)
