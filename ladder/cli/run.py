"""`ladder run`."""

from collections.abc import Callable
from typing import TypeVar, Unpack

import click

from ladder.cli import options
from ladder.cli.progress import watching
from ladder.features.freeze.text import left_out_lines
from ladder.features.run.run import RunOptions, plan, run
from ladder.features.run.text import render_plan
from ladder.features.show import text as show_text
from ladder.features.show.show import show
from ladder.features.status.report import render
from ladder.suite.load import load

F = TypeVar("F", bound=Callable[..., None])
_COUNT = click.IntRange(min=1)


def spending(command: F) -> F:
    """The options that `reserve run` has too."""
    for option in (
        click.option(
            "--executor",
            type=click.Choice(["process", "ray"]),
            default="process",
            help="Where trials run.",
        ),
        click.option(
            "--concurrency", type=_COUNT, metavar="N", help="Trials at once, for each tier."
        ),
        click.option(
            "--max-trials", type=_COUNT, metavar="N", help="Stop, resumably, after N trials."
        ),
        click.option(
            "--max-cost",
            type=click.FloatRange(min=0, min_open=True),
            metavar="USD",
            help="Stop, resumably, at this cost.",
        ),
        click.option("--resume", is_flag=True, help="Finish the latest unfinished run."),
    ):
        command = option(command)
    return command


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
@click.option("--until-decided", is_flag=True, help="Spend only what can change a level's status.")
@click.option("--freeze", is_flag=True, help="Freeze first.")
@click.option("--draft", is_flag=True, help="Run an unfrozen suite. Never counts.")
@click.option("--reps", type=_COUNT, metavar="N", help="Other reps than the level's.")
@click.option("--canary", is_flag=True, help="Only one rep of one pair; show both transcripts.")
@click.option("--plan", "only_plan", is_flag=True, help="Only estimate trials, cost and time.")
@spending
@options.as_json
def command(
    behaviours: tuple[str, ...],
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    scenarios: tuple[str, ...],
    wording: str | None,
    freeze: bool,
    only_plan: bool,
    as_json: bool,
    **flags: Unpack[RunOptions],
) -> None:
    """Run the run-set, by default on the first tier, and print the ladder.

    \b
    Example: ladder run --level 2 --tier sonnet
    """
    suite = options.suite(wording)
    if only_plan:
        estimates = plan(suite, levels, tiers, behaviour=behaviours, scenario=scenarios, **flags)
        record = {"trials": sum(each.trials for each in estimates), "levels": estimates}
        options.emit(record, lambda _: render_plan(estimates), as_json)
        return
    for line in left_out_lines(load(options.suite_folder(), wording).left_out) if freeze else ():
        click.echo(line, err=True)
    with watching("ladder run --resume") as progress:
        report = run(
            suite,
            levels,
            tiers,
            behaviour=behaviours,
            scenario=scenarios,
            freeze=freeze,
            progress=progress,
            **flags,
        )
    for level in report.levels if flags["canary"] and not as_json else ():
        for scenario in level.scenarios:
            [shown] = show(suite, scenario.id, run=report.run, tier=level.tier)
            click.echo(show_text.render(shown) + "\n")
    options.emit(report, render, as_json, report.exit_code)
