"""`ladder run`."""

from collections.abc import Callable
from typing import TypeVar, Unpack

import click

from ladder import api
from ladder.cli import options
from ladder.cli.progress import watching
from ladder.features import terminal as text
from ladder.features.show import show
from ladder.features.status import text as terminal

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
            help="Stop, resumably, near this cost.",
        ),
        click.option("--resume", is_flag=True, help="Finish the latest unfinished run."),
    ):
        command = option(command)
    return command


@click.command("run")
@options.levels
@options.tiers
@click.option(
    "--scenario",
    "scenarios",
    metavar="ID",
    multiple=True,
    shell_complete=options.complete_scenarios,
    help="Only this scenario, pair or glob. Never counts.",
)
@options.wording
@click.option(
    "--climb",
    is_flag=True,
    help="Run each level that is not clear, lowest first, until one does not pass.",
)
@click.option("--until-decided", is_flag=True, help="Spend only what can change a level's status.")
@click.option("--freeze", is_flag=True, help="Freeze first.")
@click.option("--draft", is_flag=True, help="Run an unfrozen suite. Never counts.")
@click.option("--reps", type=_COUNT, metavar="N", help="Other reps than the level's. Never counts.")
@click.option("--canary", is_flag=True, help="Only one rep of one pair; show both transcripts.")
@click.option("--plan", is_flag=True, help="Only estimate trials, cost and time.")
@spending
@options.as_json
def command(
    levels: tuple[int, ...],
    tiers: tuple[str, ...],
    scenarios: tuple[str, ...],
    wording: str | None,
    freeze: bool,
    plan: bool,
    as_json: bool,
    **settings: Unpack[api.Options],
) -> None:
    """Run the run-set, by default on the first tier, and print the ladder.

    \b
    Example: ladder run --level 2 --tier sonnet
    """
    if freeze and not plan:
        api.freeze(options.suite_root())
    suite = options.open_suite(wording)
    if plan:
        estimates = api.plan(suite, levels, tiers, scenario=scenarios, **settings)
        record = {"trials": sum(each.trials for each in estimates), "levels": estimates}
        options.emit(record, lambda _: terminal.render_plan(estimates), as_json)
        return
    with watching("ladder run --resume") as progress:
        report = api.run(suite, levels, tiers, scenario=scenarios, progress=progress, **settings)
    if settings["canary"] and not as_json:
        for level in report.levels:
            for scenario in level.scenarios:
                shown = api.show(suite, scenario.id, run=report.run, tier=level.tier)
                click.echo(text.blocks(*map(show.render, shown)) + "\n")
    options.emit(report, terminal.render, as_json, report.exit_code)
