"""The repository around a suite as it was at a git revision, in a temporary folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import evolve, frozen

from ladder.core.errors import LadderError
from ladder.suite.ignoring import git, repository
from ladder.workspace import disk, scratch

_FETCH = "fetch it with `git fetch --unshallow`, or `fetch-depth: 0` in actions/checkout"
_PLAIN_INDEX = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")


@frozen
class Checkout:
    commit: str
    top: Path
    """The copy of the repository's top folder."""
    original: Path
    """The repository's own."""
    absent: tuple[Path, ...] = ()
    """In the copy, the submodules that are empty since they are not checked out today."""

    def holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.top)

    def path(self, today: Path) -> Path:
        """Where a path of the repository is in the copy. One outside it stays as it is."""
        inside = today.is_relative_to(self.original)
        return self.top / today.relative_to(self.original) if inside else today


def commit_of(root: Path, name: str) -> str | None:
    """The commit that a branch, a tag, a hash or a name such as HEAD~1 means here, if any."""
    with suppress(OSError):
        wanted = ("--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return git(root, "rev-parse", *wanted).strip()
    return None


def why_no_commit(root: Path, name: str) -> str:
    if not repository(root):
        return "the suite is not in a git repository"
    try:
        shallow = git(root, "rev-parse", "--is-shallow-repository").strip() == "true"
    except OSError as why:
        return f"git cannot read the repository ({why})"
    if commit_of(root, f"origin/{name}"):
        return f"git has no such revision; did you mean origin/{name}?"
    return (
        f"this clone is shallow, and lacks it; {_FETCH}" if shallow else "git has no such revision"
    )


@contextmanager
def checked_out(root: Path, commit: str) -> Iterator[Checkout]:
    """Every file that the commit tracks, submodules included. The repository is not changed."""
    original = repository(root)
    assert original
    folder = Path(tempfile.mkdtemp(dir=scratch.code_home()))
    try:
        # A suite of many behaviours bears the name of its folder.
        copy = Checkout(commit, folder / (original.name or "repository"), original)
        yield evolve(copy, absent=tuple(_fill(copy, original, commit)))
    finally:
        scratch.remove(folder)


def _fill(copy: Checkout, original: Path, commit: str) -> Iterator[Path]:
    """Gives the submodules that it lacks. It has an index, so that git can list its files.

    `git archive` would leave out whatever is marked `export-ignore`.
    """
    top = copy.path(original)
    top.mkdir(exist_ok=True)
    try:
        git(top, "init", "--quiet", "--template=")
        reset = ("read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
        git(original, *_PLAIN_INDEX, f"--work-tree={top}", *reset, index=top / ".git/index")
    except OSError as why:
        raise LadderError(f"git cannot give {commit[:7]} of {original} ({why})") from None
    for entry in git(top, "ls-files", "-z", "--stage").split("\0"):
        head, _, name = entry.partition("\t")
        if head.startswith("160000") and (disk.native(original, name) / ".git").exists():
            yield from _fill(copy, disk.native(original, name), head.split()[1])
        elif head.startswith("160000"):
            yield disk.native(top, name)
        elif head.startswith("120000") and (link := disk.native(top, name)).is_symlink():
            # A link by an absolute path would lead back to today's file.
            target = copy.path(link.readlink())
            link.unlink()
            link.symlink_to(target)
