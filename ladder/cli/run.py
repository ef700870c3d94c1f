"""`ladder run`."""

from collections.abc import Callable
from typing import Any, TypeVar, Unpack

import click

from ladder.cli import options
from ladder.cli.progress import watching
from ladder.core.errors import LadderError
from ladder.documents import outputs
from ladder.features.freeze.freeze import record_listings
from ladder.features.freeze.text import left_out_lines, recorded_line
from ladder.features.run import against_text
from ladder.features.run.difference import Against
from ladder.features.run.run import RunOptions, base_to_resume, plan, run
from ladder.features.run.text import render_plan
from ladder.features.show import text as show_text
from ladder.features.show.show import show
from ladder.features.status.report import render
from ladder.suite.load import load

F = TypeVar("F", bound=Callable[..., None])
_COUNT = click.IntRange(min=1)


def spending(command: F) -> F:
    """The options that `reserve run` has too."""
    executor = click.option(
        "--executor",
        type=click.Choice(["process", "ray"]),
        default="process",
        help="Where trials run.",
    )
    resume = click.option("--resume", is_flag=True, help="Finish the latest unfinished run.")
    return resume(options.budget(executor(command)))


@click.command("run")
@options.behaviours
@options.levels
@options.tiers
@click.option(
    "--scenario",
    "scenarios",
    metavar="ID",
    multiple=True,
    shell_complete=options.complete_scenarios,
    help="Only this scenario, pair or glob.",
)
@options.wording
@click.option(
    "--climb",
    is_flag=True,
    help="Run each level that is not clear, lowest first, until one does not pass.",
)
@click.option("--changed", is_flag=True, help="Only scenarios that are stale or were never run.")
@click.option("--until-clear", is_flag=True, help="Only what is unsettled, until it is clear.")
@click.option(
    "--against",
    metavar="REF",
    help="Find what broke since a git revision, a folder of wording, or `none`.",
)
@click.option(
    "--markdown", metavar="FILE", type=options.FILE, help="With --against, write a summary."
)
@click.option("--until-decided", is_flag=True, help="Spend only what can change a level's status.")
@click.option("--freeze", is_flag=True, help="Freeze first.")
@click.option("--draft", is_flag=True, help="Run an unfrozen suite. Never counts.")
@click.option(
    "--reps", type=_COUNT, metavar="N", help="Other reps than the level's, or of the screen."
)
@click.option("--canary", is_flag=True, help="Only one rep of one pair; show both transcripts.")
@click.option("--plan", "only_plan", is_flag=True, help="Only estimate trials, cost and time.")
@spending
@options.output
def command(
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    scenarios: tuple[str, ...],
    wording: str | None,
    against: str | None,
    markdown: str | None,
    freeze: bool,
    only_plan: bool,
    as_json: bool,
    **flags: Unpack[RunOptions],
) -> None:
    """Run the run-set, by default on the first tier, and print the ladder.

    \b
    Example: ladder run --level 2 --tier sonnet
    On a branch: ladder run --against main
    """
    # The suite cannot be read while it names a tool that is not yet recorded.
    for path in record_listings(options.suite_folder()) if freeze and not only_plan else ():
        click.echo(recorded_line(path), err=True)
    suite = options.suite(wording)
    if against is None and flags["resume"]:
        against = base_to_resume(suite, levels, tiers, behaviours)
    if markdown is not None and (against is None or only_plan):
        raise LadderError("--markdown needs --against, and no --plan; see `ladder report`")
    outputs.check_targets([markdown, outputs.STDOUT if as_json else None])
    chosen: dict[str, Any] = {"behaviour": behaviours, "scenario": scenarios, **flags}
    if only_plan:
        estimates = plan(suite, levels, tiers, against=against, **chosen)
        record = {"trials": sum(each.trials for each in estimates), "levels": estimates}
        options.emit(record, lambda _: render_plan(estimates), as_json)
        return
    for line in left_out_lines(load(options.suite_folder(), wording).left_out) if freeze else ():
        click.echo(line, err=True)
    if against is not None:
        with watching("ladder run --resume") as progress:
            found = run(
                suite, levels, tiers, against=against, freeze=freeze, progress=progress, **chosen
            )
        _emit_against(found, markdown, as_json)
        return
    with watching("ladder run --resume") as progress:
        report = run(suite, levels, tiers, freeze=freeze, progress=progress, **chosen)
    for level in report.levels if flags["canary"] and not as_json else ():
        for scenario in level.scenarios:
            [shown] = show(suite, scenario.id, run=report.run, tier=level.tier)
            click.echo(show_text.render(shown) + "\n")
    options.emit(report, render, as_json, report.exit_code)


def _emit_against(found: Against, markdown: str | None, as_json: bool) -> None:
    if markdown:
        from ladder.documents import against

        options.say_written(outputs.write(markdown, [against.render(found)]))
    if markdown != outputs.STDOUT:
        options.emit(found, against_text.render, as_json)
    click.get_current_context().exit(found.exit_code)
