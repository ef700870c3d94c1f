"""What a freeze did, for the terminal."""

from ladder.core.text import clean, counted
from ladder.features.freeze.freeze import Frozen
from ladder.suite.surface import drift_text


def render(frozen: Frozen) -> str:
    what = f"{counted(frozen.files, 'file')} and {counted(frozen.sealed, 'reserve pair')}"
    if not frozen.differences:
        return f"No drift: {what} match ladder.lock."
    first = len(frozen.differences) == frozen.files + frozen.sealed
    changes = "" if first else clean(drift_text(frozen.differences))
    return f"Froze {what}.{changes}\nCommit ladder.lock.  Next: ladder run"
