"""What a freeze did, for the terminal."""

from collections.abc import Iterator, Mapping

from ladder.core.text import capped, clean, counted
from ladder.features.freeze.freeze import Frozen
from ladder.suite import clone
from ladder.suite.surface import drift_text

_MOST_LISTED = 20
_REMEDIES = {
    clone.IGNORED: "; `include` in [files] lets one in",
    clone.BACKUP: "; `git add` or `include` in [files] lets one in",
    clone.LINKED: "; put a copy in the link's place",
    clone.EMPTY: "; a file in it, such as .gitkeep, keeps it",
    clone.TESTS: "",
    clone.MACHINE_MADE: "",
}


def render(frozen: Frozen) -> str:
    what = f"{counted(frozen.files, 'file')} and {counted(frozen.sealed, 'reserve pair')}"
    left_out = "".join(f"\n{line}" for line in left_out_lines(frozen.left_out))
    left_out += "".join(f"\n{recorded_line(path)}" for path in frozen.recorded)
    if not frozen.differences:
        return f"No drift: {what} match ladder.lock.{left_out}"
    first = len(frozen.differences) == frozen.files + frozen.sealed
    changes = "" if first else clean(drift_text(frozen.differences))
    return f"Froze {what}.{changes}{left_out}\nCommit ladder.lock.  Next: ladder run"


def recorded_line(path: str) -> str:
    return f"Recorded a server's tools in {path}; commit it."


def left_out_lines(left_out: Mapping[str, str]) -> Iterator[str]:
    for why, remedy in _REMEDIES.items():
        if paths := [path for path, each in left_out.items() if each == why]:
            yield f"Left out ({why}{remedy}):"
            yield from (f"  {clean(path)}" for path in capped(paths, _MOST_LISTED))
