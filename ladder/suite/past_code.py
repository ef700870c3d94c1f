"""A `python` or `command` agent as it was at another revision. Its code counts as wording.

If both arms of a comparison ran today's code, a change that broke it would seem to break nothing.
"""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress
from copy import copy as shallow_copy
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from attrs import evolve

from ladder.core import layout
from ladder.core.agent import Tier, Wording
from ladder.core.errors import LadderError, Mistake
from ladder.core.files import Tree, subtree
from ladder.core.suite import Suite
from ladder.suite.clone import Clone
from ladder.suite.ignoring import git
from ladder.suite.own_code import code_of, hashes_around, read_code
from ladder.suite.revision import Checkout
from ladder.suite.schema import WordingTable
from ladder.workspace import code, disk

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_NEVER_SWAPPED = sys.stdlib_module_names | {"ladder", "__main__"}


def tiers_then(
    suite: Suite,
    name: str,
    copy: Checkout,
    table: WordingTable,
    wording: Wording,
    tiers: Sequence[Tier],
) -> dict[str, Tier]:
    """These tiers, to be run from the copy. None of them, if today's programs would do as well."""
    if not tiers:
        return {}
    root = copy.path(suite.root)
    clone, mistakes = Clone(root), list[Mistake]()
    sources: dict[str, Tree] = {}
    for tier in tiers:
        # With the copy on the path, code beside the suite would pass for installed, as today's.
        beside = any(path.startswith(code.BESIDE) for path in tier.source)
        with nullcontext() if beside else Running(copy)():
            sources |= read_code(clone, [(name, tier.agent)], mistakes)
    if mistakes:
        raise LadderError(
            f"{name} has no wording: it lacks the agent's code ({mistakes[0].message})"
        )
    # A new agent, since each is bound to the code that it runs.
    past = {
        t.name: evolve(
            t, agent=shallow_copy(t.agent), source=code_of(sources, [t.agent]), home=root
        )
        for t in tiers
    }
    around = hashes_around(evolve(suite, root=root, tiers=past), table, clone)
    past = {name: evolve(tier, around=around.get(name, "")) for name, tier in past.items()}
    files = [subtree(each.files, "files") for each in (wording, suite.wording)]
    changed = [
        t
        for t in tiers
        if (t.source, t.around, files[1]) != (past[t.name].source, past[t.name].around, files[0])
    ]
    lost = [tier for tier in past.values() if not _in_repository(tier, root)]
    if unfollowed := [tier.name for tier in lost if tier.name in {t.name for t in changed}]:
        raise LadderError(
            f"tier {unfollowed[0]} depends on files that differ in {name}, and it names no "
            "script or module that git has there, so it cannot be run as it was. Name a "
            "command's script, narrow `files` in [wording], or run each revision and use "
            "`ladder compare`"
        )
    # A program may open a prompt file for itself, wherever `[wording]` says that it lies.
    opens = (table.instructions or table.skills or table.plugins) and not lost
    if not (changed or opens):
        return {}
    _link_ignored(copy)
    return past


def _in_repository(tier: Tier, root: Path) -> bool:
    return bool(tier.source) or any(code.of_main(root, word) for word in tier.agent.sources())


def _link_ignored(copy: Checkout) -> None:
    """Such as `.env` and `node_modules`, which no revision has and the program needs."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    for name in git(copy.original, *listing).split("\0")[:-1]:
        link = disk.native(copy.top, name.rstrip("/"))
        if not {layout.PRIVATE, "__pycache__"} & {*link.relative_to(copy.top).parts}:
            with suppress(FileExistsError, FileNotFoundError):
                link.symlink_to(disk.native(copy.original, name))


class Running:
    """Inside a call of this, the current folder and the repository's Python are the copy's.

    So an application that is installed, or on `PYTHONPATH`, is the copy's too.
    """

    def __init__(self, copy: Checkout) -> None:
        self._copy = copy
        tracked = git(copy.top, "ls-files", "-z").split("\0")
        projects = [Path(name).parent for name in tracked if name.endswith(_PROJECT_FILES)]
        folders = [copy.top / each / sub for each in (Path(), *projects) for sub in ("src", "")]
        folders = [*(copy.path(Path(each).resolve()) for each in sys.path), *folders]
        # An ignored folder, such as a virtual environment, is only a link to today's.
        inside = (each for each in folders if each.is_dir() and copy.holds(each))
        found = {each: set(_importable(each, copy)) for each in inside}
        self._folders = [str(each) for each, names in found.items() if names]
        self._names = {name for names in found.values() for name in names}
        self._modules: Mapping[str, ModuleType] = {}

    @contextmanager
    def __call__(self) -> Iterator[None]:
        here, variable = self._copy.path(Path.cwd()), os.environ.get("PYTHONPATH")
        path = list(sys.path)
        sys.path[:0] = self._folders
        os.environ["PYTHONPATH"] = os.pathsep.join([*self._folders, *filter(None, [variable])])
        self._swap()
        try:
            with chdir(here if here.is_dir() else self._copy.top):
                yield
        finally:
            self._swap()
            sys.path[:] = [each for each in sys.path if each in path or each not in self._folders]
            del os.environ["PYTHONPATH"]
            os.environ.update({} if variable is None else {"PYTHONPATH": variable})

    def _swap(self) -> None:
        names = [name for name in sys.modules if name.partition(".")[0] in self._names]
        taken = {name: sys.modules.pop(name) for name in names}
        sys.modules.update(self._modules)
        self._modules = taken
        invalidate_caches()


def _importable(folder: Path, copy: Checkout) -> Iterator[str]:
    """The modules of this folder of the copy for which `import` would now give another copy."""
    for path in folder.iterdir():
        name, spec = path.name.removesuffix(".py"), None
        if name.isidentifier() and name not in _NEVER_SWAPPED and copy.holds(path):
            with suppress(ValueError):
                spec = find_spec(name)
        # A plain folder, such as `yaml/` full of data, must not hide a library of that name.
        if spec and (code.module_file(folder, name) or (not spec.origin and path.is_dir())):
            yield name
