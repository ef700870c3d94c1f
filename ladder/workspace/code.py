"""The user's Python: taken into the snapshot, imported from it, and called with no way to hang.

Importing from the snapshot means that the code which runs is the code that was hashed, even in a
notebook that imported an older version, and on a worker that has no copy of the suite.
"""

import ast
import asyncio
import contextvars
import inspect
import pkgutil
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib.abc import MetaPathFinder, SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from ladder.core.errors import LadderError
from ladder.core.files import File, Tree
from ladder.workspace import disk

INSTALLED = "(installed)/"
"""Marks a module from outside the suite, which is hashed but imported as usual."""


def _module_file(folder: Path, module: str) -> str | None:
    stem = module.replace(".", "/")
    return next((n for n in (f"{stem}/__init__.py", f"{stem}.py") if (folder / n).is_file()), None)


def _imports(path: str, file: File) -> Iterator[str]:
    package = path.split("/")[:-1]
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.data)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else []
                base = [*above, node.module] if node.module else above
                yield from (".".join([*base, alias.name]) for alias in node.names)


def gather(root: Path, module: str) -> Tree:
    """A module's file, with every module of the suite that it imports, directly or not."""
    if not _module_file(root, module):
        for folder in map(Path, sys.path):
            if path := _module_file(folder, module):
                return {INSTALLED + path: File((folder / path).read_bytes())}
        return {}
    tree: dict[str, File] = {}
    waiting = [module]
    while waiting:
        parts = waiting.pop().split(".")
        for depth in range(1, len(parts) + 1) if parts[0] != "ladder" else ():
            path = _module_file(root, ".".join(parts[:depth]))
            if path and path not in tree:
                tree[path] = disk.read_file((root / path).resolve())
                waiting += _imports(path, tree[path])
    return tree


class _Snapshot(MetaPathFinder, SourceLoader):  # type: ignore[misc]
    def __init__(self, root: Path, tree: Tree) -> None:
        self.root = root
        self.tree = tree
        self.files = {
            path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path
            for path in tree
            if path.endswith(".py") and not path.startswith(INSTALLED)
        }
        self.packages = {name[:at] for name in self.files for at, c in enumerate(name) if c == "."}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if fullname in self.files:
            return spec_from_file_location(fullname, self.get_filename(fullname), loader=self)
        if fullname not in self.packages:
            return None
        spec = ModuleSpec(fullname, None, is_package=True)
        spec.submodule_search_locations = [str(self.root.joinpath(*fullname.split(".")))]
        return spec

    def get_filename(self, fullname: str) -> str:
        return str(self.root / self.files[fullname])

    def get_data(self, path: str) -> bytes:
        file = self.tree.get(Path(path).relative_to(self.root).as_posix())
        return file.data if file else Path(path).read_bytes()


def install(root: Path, tree: Tree) -> None:
    """From now on, import the suite's modules from this snapshot."""
    old = next((finder for finder in sys.meta_path if isinstance(finder, _Snapshot)), None)
    if not tree or (old and (old.root, old.tree) == (root, tree)):
        return
    new = _Snapshot(root, tree)
    if old:
        sys.meta_path.remove(old)
        with suppress(ValueError):
            sys.path.remove(str(old.root))
    for finder in filter(None, (old, new)):
        for name in (*finder.files, *finder.packages):
            sys.modules.pop(name, None)
    sys.meta_path.insert(0, new)
    # For modules that are imported by a computed name, which no snapshot can foresee.
    sys.path.append(str(root))


def function(reference: str) -> Callable[..., Any]:
    """The callable that `module:function` names."""
    try:
        found: Callable[..., Any] = pkgutil.resolve_name(reference)
    except (Exception, SystemExit) as error:
        raise LadderError(f"cannot load {reference}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise LadderError(f"{reference} is not a function")
    return found


async def call(target: Callable[..., Any], *args: object) -> Any:
    """Call a sync or async function of the user's. `sys.exit` inside it is an ordinary error."""
    try:
        if inspect.iscoroutinefunction(target):
            return await target(*args)
        result = await asyncio.wrap_future(_in_thread(target, args))
        return await result if inspect.isawaitable(result) else result
    except SystemExit as error:
        raise RuntimeError(f"it called sys.exit({error.code!r})") from error


def _in_thread(target: Callable[..., Any], args: Sequence[object]) -> "Future[Any]":
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(target(*args))
        except StopIteration as error:
            future.set_exception(RuntimeError(repr(error)))  # A future cannot carry this one.
        except BaseException as error:
            future.set_exception(error)

    # A daemon, since Python waits at exit for a pool's threads, and a hung function never returns.
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future
