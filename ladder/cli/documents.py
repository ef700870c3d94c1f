"""Where a document goes: a file, stdout or the browser. `report` and `compare` share this."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import click

from ladder.core.errors import LadderError
from ladder.core.text import clean

STDOUT = "-"
FILE = click.Path(dir_okay=False, readable=False, allow_dash=True)

html = click.option("--html", metavar="FILE", type=FILE, help="Write one page that works offline.")
open_page = click.option(
    "--open", "open_page", is_flag=True, help="Open the page in a browser; --html is optional."
)


def check_targets(targets: Iterable[str | None], html: str | None, open_page: bool) -> None:
    """Before any work, so that no document is written over another."""
    named = [each for each in (html, *targets) if each is not None]
    if "" in named:
        raise LadderError("a file's name is empty; give a name, or - for stdout")
    if named.count(STDOUT) > 1:
        raise LadderError("only one output can go to stdout; give the others a file each")
    if len({Path(each).resolve() for each in named}) < len(named):
        raise LadderError("two outputs have the same file; give each its own")
    if open_page and html == STDOUT:
        raise LadderError("--open needs a file; give --html one, or leave --html out")


def write(target: str, parts: Iterable[str], encoding: str = "utf-8") -> None:
    """Line ends are kept as they are: CSV has its own, and the page's hashes cover its script's."""
    if target == STDOUT:
        for part in parts:
            shown = clean(part) if sys.stdout.isatty() else part
            sys.stdout.buffer.write(shown.encode("utf-8", "replace"))
        sys.stdout.buffer.flush()
        return
    path = Path(target)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        file.writelines(parts)
    click.echo(clean(f"Wrote {target}"), err=True)


def write_page(page: str, target: str | None, open_page: bool) -> None:
    target = target or str(Path(tempfile.mkdtemp(prefix="ladder-")) / "report.html")
    write(target, [page])
    if open_page:
        import webbrowser

        if not webbrowser.open(Path(target).resolve().as_uri()):
            click.echo("No browser was found; open the file yourself.", err=True)
