"""What the commands share: options, shell completion, and the way that results are printed."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TypeVar

import click

from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.features import terminal
from ladder.suite.load import find_root, load

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])
Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _named_folder(ctx: click.Context) -> str | None:
    folder: str | None = ctx.find_root().params.get("suite")
    return folder


def suite_root() -> Path:
    """The folder of the suite that `--suite` names, or else of the one around us."""
    return find_root(_named_folder(click.get_current_context()))


def open_suite(wording: str | None = None) -> Suite:
    return load(suite_root(), wording)


def completing(names: Callable[[Suite], Iterable[object]]) -> Completer:
    def complete(ctx: click.Context, _: click.Parameter, begun: str) -> list[str]:
        try:
            found = map(str, names(load(_named_folder(ctx))))
        except (LadderError, OSError):
            return []
        return [name for name in found if name.startswith(begun)]

    return complete


complete_levels = completing(lambda suite: suite.levels)
complete_tiers = completing(lambda suite: suite.tiers)
complete_scenarios = completing(lambda suite: (each.id for each in suite.scenarios()))

as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
levels = click.option(
    "--level",
    "-l",
    "levels",
    type=int,
    metavar="N",
    multiple=True,
    shell_complete=complete_levels,
    help="A level; repeat for more. By default, all.",
)
tiers = click.option(
    "--tier",
    "-t",
    "tiers",
    metavar="NAME",
    multiple=True,
    shell_complete=complete_tiers,
    help="A tier; repeat for more.",
)
wording = click.option(
    "--wording",
    metavar="DIR",
    type=click.Path(),
    help="Use a variant of the wording, or `none`.",
)


def level(help: str, required: bool = False) -> Callable[[F], F]:
    """`--level` for a command that takes one."""
    return click.option(
        "--level",
        "-l",
        type=int,
        metavar="N",
        required=required,
        shell_complete=complete_levels,
        help=help,
    )


def emit(record: T, render: Callable[[T], str], as_json: bool, exit_code: int = 0) -> None:
    """Print a result to stdout, as JSON or as text, and exit with its code."""
    click.echo(terminal.as_json(record) if as_json else render(record))
    if exit_code:
        click.get_current_context().exit(exit_code)


def say(message: str) -> None:
    """Progress and reminders go to stderr."""
    click.echo(terminal.wrap(message), err=True)


@contextmanager
def stdout_kept_clear() -> Iterator[None]:
    """While the user's own Python runs, what it prints must not get into `--json`."""
    with redirect_stdout(sys.stderr):
        yield


def confirm(question: str, flag: str) -> bool:
    """Ask on stderr. With nobody there to answer, name the flag that stands for an answer."""
    click.echo(f"{question} [y/N] ", nl=False, err=True)
    answer = sys.stdin.readline()
    if not answer:
        click.echo(err=True)
        raise LadderError(f"there is nobody to ask; give {flag}")
    return answer.strip().lower() in ("y", "yes")
