"""`ladder freeze`."""

import click

from ladder import api
from ladder.cli import options
from ladder.core.text import clean, counted
from ladder.suite.freeze import Frozen, listed


@click.command("freeze")
@click.option("--check", is_flag=True, help="Only check for drift; exit 4 if there is any.")
@options.as_json
def command(check: bool, as_json: bool) -> None:
    """Record the surface's hashes in ladder.lock, and seal the reserve.

    Wording and tiers are no part of the surface, and change freely.

    \b
    Example: ladder freeze --check
    """
    options.emit(api.freeze(options.suite_root(), check), _render, as_json)


def _render(frozen: Frozen) -> str:
    what = f"{counted(frozen.files, 'file')} and {counted(frozen.sealed, 'reserve pair')}"
    if not frozen.differences:
        return f"No drift: {what} match ladder.lock."
    first = len(frozen.differences) == frozen.files + frozen.sealed
    changes = "" if first else clean(listed(frozen.differences))
    return f"Froze {what}.{changes}\nCommit ladder.lock.  Next: ladder run"
