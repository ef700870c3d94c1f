"""What a confined process can reach, put in the terms of the system's own sandbox."""

import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from attrs import Factory, frozen

Access: TypeAlias = Literal["hidden", "private", "read", "write"]
"""`private` hides a folder as `hidden` does, but accepts writes to it and throws them away."""

MAC = sys.platform == "darwin"


@frozen
class View:
    places: Mapping[Path, Access]
    """By real path. The deepest entry above a file decides; with none, it can be read."""
    network: bool = False
    kept: Mapping[Path, Path] = Factory(dict)
    """For a private place, a folder that keeps what is written there. Not on macOS."""

    def access(self, path: Path) -> Access:
        return next((self.places[p] for p in (path, *path.parents) if p in self.places), "read")

    def rules(self) -> Iterator[tuple[Path, Access]]:
        """The entries that make a difference, outermost first. A place cannot be renamed."""
        for path, access in sorted(self.places.items()):
            around = self.access(path.parent) if path.parents else "read"
            unseen = access == "hidden" and around == "private"
            differs = access != around or access == "write" or path in self.kept
            if path.exists() and differs and not unseen:
                yield path, access

    def wrap(self, argv: Sequence[str], cwd: Path | None = None) -> list[str]:
        """The command line that runs `argv` with this view."""
        if MAC:
            return ["/usr/bin/sandbox-exec", "-p", "\n".join(self._seatbelt()), *argv]
        program = shutil.which("bwrap") or "bwrap"
        start = ["--chdir", str(cwd)] if cwd else []
        return [program, *self._bubblewrap(), *start, "--", *argv]

    def _bubblewrap(self) -> Iterator[str]:
        # With process ids of its own, even a child that left its group dies with the sandbox.
        yield from ("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL")
        if not self.network:
            yield "--unshare-net"
        root = Path("/")
        if self.access(root) == "write":
            yield from ("--dev-bind", "/", "/", "--proc", "/proc")
        else:
            yield from ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
        rules = [(path, access) for path, access in self.rules() if path != root]
        for path, access in sorted((self._ways_in(rules) | dict(rules)).items()):
            if path in self.kept:
                yield from ("--bind", str(self.kept[path]), str(path))
            elif access in ("read", "write"):
                yield from ("--bind" if access == "write" else "--ro-bind", str(path), str(path))
            elif path.is_dir():
                yield from ("--tmpfs", str(path))
            else:
                yield from ("--ro-bind", "/dev/null", str(path))
        for path, access in rules:
            if access == "hidden" and path.is_dir():
                yield from ("--remount-ro", str(path))

    def _ways_in(self, rules: Sequence[tuple[Path, Access]]) -> dict[Path, Access]:
        """Nothing on the way to another place is kept, or a link left there would move it."""
        return {
            kept / path.relative_to(kept).parts[0]: "private"
            for path, _ in rules
            for kept in self.kept
            if kept in path.parents
        }

    def _seatbelt(self) -> Iterator[str]:
        """A profile for macOS, in which a later rule overrides an earlier one."""
        yield '(version 1) (allow default) (deny file-write*) (allow file-write* (subpath "/dev"))'
        if not self.network:
            yield "(deny network* appleevent-send lsopen)"
            yield '(deny mach-lookup (global-name "com.apple.SecurityServer"))'
        for path, access in self.rules():
            place = f"(subpath {json.dumps(str(path), ensure_ascii=False)})"
            yield f"({'allow' if access in ('read', 'write') else 'deny'} file-read-data {place})"
            yield f"({'allow' if access == 'write' else 'deny'} file-write* {place})"
