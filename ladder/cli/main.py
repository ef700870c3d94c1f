"""The `ladder` command. A subcommand's module is imported only when it is used."""

import atexit
import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, TextIO

import click

from ladder.workspace.host import OWN_PROCESS

# In the order of the work: each command, what it does, and an example.
COMMANDS = {
    "Write the suite": (
        ("init", "Start a suite", "init --skill skills/review"),
        ("import", "Bring in cases that you have", "import evals.json --level 1"),
        ("generate", "Have a model draft pairs", "generate --tier sonnet"),
        ("accept", "Take drafts in from inbox/", "accept --all"),
        ("dry-run", "Test the checker, with no model", "dry-run"),
        ("freeze", "Record the surface", "freeze"),
    ),
    "Run it": (
        ("run", "Run levels on tiers", "run --level 2 --tier sonnet"),
        ("status", "Print the ladder", "status --check --level 1"),
        ("show", "Read a trial or a criterion", "show order-events/negative"),
        ("report", "Write a page or an export", "report --html report.html"),
    ),
    "Trust the result": (
        ("doctor", "Can this eval be read?", "doctor"),
        ("compare", "Did this change do anything?", "compare 6 7"),
        ("history", "List wordings and their results", "history"),
        ("regrade", "Grade stored trials again", "regrade --all"),
        ("label", "Label trials blind", "label polite"),
        ("calibrate", "Measure a judge against labels", "calibrate polite"),
    ),
    "Tune, then prove it": (
        ("tune", "Search for better wording", "tune --level 2 --proposer opus"),
        ("ablate", "Find which sections matter", "ablate --fine"),
        ("reserve", "Run or inspect held-out pairs", "reserve run --level 2"),
        ("promote", "Move them to the run-set", "promote --failed"),
        ("audit", "Look for misses in real logs", "audit logs/"),
    ),
}
NAMES = [name for rows in COMMANDS.values() for name, _, _ in rows]


def _refuse_repeats(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Click would keep the last value of a repeated option, and drop the others unseen."""
    # A lenient parse leaves every other mistake for Click to report as usual.
    lenient = click.Context(command, resilient_parsing=True, **command.context_settings)
    _, _, given = command.make_parser(lenient).parse_args(list(args))
    for each in given:
        if not isinstance(each, click.Option) or each.multiple or each.is_flag:
            continue
        if given.count(each) > 1 and not ctx.resilient_parsing:
            parser = command.make_parser(lenient)
            parser.add_option(each, each.opts, each.name, action="append", nargs=each.nargs)
            values, _, _ = parser.parse_args(list(args))
            if len(set(values[each.name or ""])) > 1:
                ctx.fail(f"{each.opts[0]} takes one value, but was given more than once.")


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _refuse_repeats(self, ctx, args)
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in NAMES:
            return None
        module = "import_" if cmd_name == "import" else cmd_name.replace("-", "_")
        command: click.Command = import_module(f"ladder.cli.{module}").command
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in NAMES and not args[0].startswith("-") and not ctx.resilient_parsing:
            from ladder.core.text import nearest

            ctx.fail(f"No such command '{args[0]}'; {nearest(args[0], NAMES)}")
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, ctx, rest)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, rows in COMMANDS.items():
            with formatter.section(heading):
                for name, job, example in rows:
                    formatter.write(f"  {name:10}{job:33}{example}\n")

    def invoke(self, ctx: click.Context) -> Any:
        from ladder.core.errors import LadderError
        from ladder.workspace.space import full_disk

        try:
            return super().invoke(ctx)
        except LadderError as error:
            _fail(ctx, str(error), error.exit_code)
        except (KeyboardInterrupt, click.Abort):
            ctx.exit(130)
        except BrokenPipeError:
            # Click's own status would be 1.
            _discard(sys.stdout, sys.stderr)
            ctx.exit(2)
        except OSError as error:
            if full := full_disk(error, ctx.params["suite"] or "."):
                _discard(sys.stdout)
                _fail(ctx, f"{full}, then try again; a run goes on with --resume", 2)
            _fail(
                ctx, ": ".join(map(str, filter(None, (error.filename, error.strerror or error)))), 2
            )
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:
            # Python's own exit status would be 1, which here means that a level failed.
            sys.excepthook(*sys.exc_info())
            _fail(ctx, "this is a fault in ladder itself; please report it", 2)


def _discard(*streams: TextIO) -> None:
    """Python would fail again as it flushes them at exit, and change the exit status."""
    for stream in streams:
        with suppress(io.UnsupportedOperation):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(ctx: click.Context, message: str, exit_code: int) -> None:
    from ladder.core.text import clean

    label = click.style("Refused:" if exit_code == 4 else "Error:", fg="red", bold=True)
    click.echo(f"{label} {clean(message)}", err=True, color=ctx.color)
    ctx.exit(exit_code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--suite",
    metavar="DIR",
    type=click.Path(),
    help="The suite's folder. By default, this or one above.",
)
@click.version_option(package_name="eval-ladder", prog_name="ladder")
@click.pass_context
def cli(ctx: click.Context, suite: str | None) -> None:
    """Does an agent do a thing when it should, hold back when it should not, and is that still
    true after its wording was tuned?

    Exit codes: 0 pass, 1 fail, 2 bad usage, suite or set-up, 3 inconclusive, 4 refused by a guard,
    130 interrupted.
    """
    if os.environ.get("NO_COLOR"):
        ctx.color = False


def main() -> None:
    # By default the collector walks the SDKs' classes again and again, and once more at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # A CI job that is cancelled must clean up just as after Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    OWN_PROCESS.set()
    cli(prog_name="ladder")
