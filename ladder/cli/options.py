"""What the commands share: options, shell completion, and the way that results are printed."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TypeVar

import click

from ladder.core.errors import LadderError
from ladder.core.suite import Suite
from ladder.core.text import clean
from ladder.features import brief, terminal
from ladder.suite.load import load

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., object])
Completer = Callable[[click.Context, click.Parameter, str], list[str]]
_BRIEF = "ladder.brief"


def suite_folder(ctx: click.Context | None = None) -> str | None:
    folder: str | None = (ctx or click.get_current_context()).find_root().params.get("suite")
    return folder


def suite(wording: str | None = None) -> Suite | str | None:
    """The suite that `--suite` names, or else the one around us, with `--wording` applied."""
    return suite_folder() if wording is None else load(suite_folder(), wording)


def completing(names: Callable[[Suite], Iterable[object]]) -> Completer:
    def complete(ctx: click.Context, _: click.Parameter, begun: str) -> list[str]:
        try:
            found = map(str, names(load(suite_folder(ctx))))
        except (LadderError, OSError):
            return []
        return [name for name in found if name.startswith(begun)]

    return complete


complete_levels = completing(lambda suite: suite.levels)
complete_tiers = completing(lambda suite: suite.tiers)
complete_scenarios = completing(lambda suite: (each.id for each in suite.scenarios()))


def _noted(key: str, *names: str, help: str) -> Callable[[F], F]:
    """A flag that the printing reads from the context, so that no command has to pass it on."""

    def note(ctx: click.Context, _: click.Parameter, given: bool) -> None:
        ctx.meta[key] = given

    return click.option(
        *names, is_flag=True, is_eager=True, expose_value=False, callback=note, help=help
    )


def output(command: F) -> F:
    """The flags that say how a result is printed."""

    def either(ctx: click.Context, _: click.Parameter, given: bool) -> bool:
        return given or ctx.meta[_BRIEF]

    help = "Print everything: checks that passed, figures and whole lists."
    command = _noted(terminal.VERBOSE, "--verbose", "-v", help=help)(command)
    command = _noted(_BRIEF, "--brief", help="As JSON, and only what needs attention.")(command)
    help = "Print the result as JSON."
    return click.option("--json", "as_json", is_flag=True, callback=either, help=help)(command)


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
_complete_behaviours = completing(lambda suite: (each.name for each in suite.behaviours.values()))
behaviours = click.option(
    "--behaviour",
    "-b",
    "behaviours",
    metavar="NAME",
    multiple=True,
    shell_complete=_complete_behaviours,
    help="A behaviour; repeat for more. By default, all.",
)
behaviour = click.option(
    "--behaviour",
    "-b",
    metavar="NAME",
    shell_complete=_complete_behaviours,
    help="The behaviour, if the suite has several.",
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


FILE = click.Path(dir_okay=False, readable=False, allow_dash=True)
html = click.option("--html", metavar="FILE", type=FILE, help="Write one page that works offline.")
open_page = click.option(
    "--open", "open_page", is_flag=True, help="Open the page in a browser; --html is optional."
)


def _columns(ctx: click.Context, _: click.Parameter, given: Iterable[str]) -> dict[str, str]:
    names = {}
    for each in given:
        role, _equals, names[role] = each.partition("=")
        if not names[role]:
            raise LadderError(f"--column takes ROLE=NAME, such as reward=grade, and not '{each}'")
    return names


def results_file(command: F) -> F:
    """The options with which `doctor` and `compare` read results from elsewhere."""
    column = click.option(
        "--column",
        metavar="ROLE=NAME",
        multiple=True,
        callback=_columns,
        help="A file's name for a column, such as reward=grade or scenario_id=case.",
    )
    max_score = click.option(
        "--max-score", type=float, metavar="N", help="The top of a file's scale. By default, 1."
    )
    pass_at = click.option(
        "--pass-at", type=float, metavar="N", help="Count a score this high as 1, and others as 0."
    )
    return column(max_score(pass_at(command)))


def budget(command: F) -> F:
    """How much a command that plays trials may spend, and how fast."""
    count, dollars = click.IntRange(min=1), click.FloatRange(min=0, min_open=True)
    for name, kind, metavar, help in (
        ("--concurrency", count, "N", "Trials at once, for each tier."),
        ("--max-trials", count, "N", "Stop, resumably, after N trials."),
        ("--max-cost", dollars, "USD", "Stop, resumably, at this cost."),
    ):
        command = click.option(name, type=kind, metavar=metavar, help=help)(command)
    return command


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
    if click.get_current_context().meta.get(_BRIEF):
        click.echo(brief.as_json(record))
    else:
        click.echo(terminal.as_json(record) if as_json else render(record))
    if exit_code:
        click.get_current_context().exit(exit_code)


def say(message: str) -> None:
    """Progress and reminders go to stderr."""
    click.echo(terminal.wrap(message), err=True)


def say_written(line: str) -> None:
    """Not wrapped, so that a path can be copied."""
    if line:
        click.echo(clean(line), err=True)


def page_target(html: str | None, open_page: bool) -> str | None:
    """Where the page goes: with `--open` alone, to a temporary file."""
    if open_page and html == "-":
        raise LadderError("--open needs a file; give --html one, or leave --html out")
    if open_page and html is None:
        return str(Path(tempfile.mkdtemp(prefix="ladder-")) / "report.html")
    return html


def browse(page: str) -> None:
    import webbrowser

    if not webbrowser.open(Path(page).resolve().as_uri()):
        say("No browser was found; open the file yourself.")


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
