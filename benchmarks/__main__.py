"""`python -m benchmarks`: measure `ladder` against its targets, as docs/performance.md says."""

import os
import shutil
import socket
import sys

import click
from tabulate import tabulate

from benchmarks import (
    against_peers,
    bench,
    claude_code,
    commands,
    evidence,
    long_history,
    model_calls,
    peers,
    shell,
    size,
    skills,
    tracing,
)

PARTS = {
    "peers": against_peers.rows,
    "claude": claude_code.rows,
    "skills": skills.rows,
    "calls": model_calls.rows,
    "evidence": evidence.rows,
    "history": long_history.rows,
    "size": size.rows,
    "shell": shell.rows,
    "tracing": tracing.rows,
    "commands": commands.rows,
}
_INSTALLERS = {"peers": peers.install, "claude": claude_code.install, "skills": skills.install}
_OFFLINE = "bwrap --unshare-net --unshare-pid --die-with-parent --dev-bind / / --proc /proc"
_RESULTS = {True: "met", False: "**missed**", None: ""}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--shrink", type=click.IntRange(1, 100), default=1, help="Divide the large sizes.")
@click.option("--installed", is_flag=True, hidden=True)
def main(parts: tuple[str, ...], shrink: int, installed: bool) -> None:
    """Print a Markdown table for each part, by default for all. Exits 1 if a target is missed."""
    parts = parts or tuple(PARTS)
    if not installed:
        if not shutil.which("bwrap"):
            sys.exit("the benchmarks need Linux and bubblewrap, to run with no network")
        for part in _INSTALLERS.keys() & parts:
            _INSTALLERS[part]()
        again = [sys.executable, "-m", "benchmarks", "--installed", *sys.argv[1:]]
        os.execvp("bwrap", [*_OFFLINE.split(), *again])
    # promptfoo contacts its maker even with telemetry off.
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("the benchmarks run only where loopback is the whole network")
    missed = False
    with bench.opened(shrink) as opened:
        for part in parts:
            rows = list(PARTS[part](opened))
            missed |= any(row.met is False for row in rows)
            cells = [(row.what, row.measured, row.target, _RESULTS[row.met]) for row in rows]
            table = tabulate(cells, [part, "measured", "target", "result"], "github")
            click.echo(table + "\n")
    sys.exit(missed)


main()
