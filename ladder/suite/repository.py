"""Where the git repositories around a suite keep their own files. Git itself is not run."""

from collections.abc import Iterator
from pathlib import Path

from ladder.core.files import digest


def _git_folder(checkout: Path) -> Path:
    """A linked worktree or a submodule keeps its own in another repository."""
    marker = checkout / ".git"
    if marker.is_dir():
        return marker
    pointer = marker.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
    return (checkout / pointer).resolve()


def _checkouts(root: Path) -> Iterator[Path]:
    return (folder for folder in (root, *root.parents) if (folder / ".git").exists())


def repositories(root: Path) -> Iterator[Path]:
    """Each git repository around the suite: a committed reserve can be read out of any of them."""
    for checkout in _checkouts(root):
        store = _git_folder(checkout)
        yield checkout
        yield next((each.parent for each in (store, *store.parents) if each.name == ".git"), store)


def lasting_folder(root: Path) -> Path | None:
    """This suite's folder within git's own, which all worktrees share and `git clean` spares."""
    for checkout in _checkouts(root):
        store = _git_folder(checkout)
        if (store / "commondir").is_file():
            store /= (store / "commondir").read_text(encoding="utf-8").strip()
        return store.resolve() / "ladder" / digest(root.relative_to(checkout).as_posix())[:16]
    return None
