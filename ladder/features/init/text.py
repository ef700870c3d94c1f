"""What `init` wrote, for the terminal."""

import os
import shlex
from pathlib import Path

from ladder.core.text import clean
from ladder.features import terminal
from ladder.features.importing.text import notes_text, remedy, summary
from ladder.features.init.init import NewSuite


def render(started: NewSuite) -> str:
    where = os.path.relpath(started.root)
    what = f"a suite for the skill {started.skill}" if started.skill else "an example suite"
    tops = dict.fromkeys("".join(path.partition("/")[:2]) for path in started.written)
    head = terminal.wrap(f"Started {what} in {started.root}\n{'  '.join(tops)}", hanging="  ")
    result = started.imported
    parts = summary(result) if result and (result.added or result.skipped) else []
    notes = notes_text([*(result.notes if result else ()), *started.notes])
    named = "" if started.root == Path.cwd().resolve() else f" --suite {shlex.quote(where)}"
    step = f"Next: ladder{clean(named)} run --freeze"
    return terminal.blocks(head, *parts, notes, (result and remedy(result)) or step)
