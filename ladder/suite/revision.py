"""The repository around a suite as it was at a git revision, in a temporary folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from attrs import frozen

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
        _copy(original, commit, folder / (original.name or "repository"))
        yield Checkout(commit, next(folder.iterdir()), original)
    finally:
        scratch.remove(folder)


def _copy(original: Path, commit: str, top: Path) -> None:
    """The copy has an index, so that git says of it what it said of the original.

    `git archive` would leave out whatever is marked `export-ignore`.
    """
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
            _copy(disk.native(original, name), head.split()[1], disk.native(top, name))
