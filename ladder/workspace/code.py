"""Collects the user's Python for a suite's snapshot, and calls it so that it cannot hang ladder.

`importer.py` imports what is collected here.
"""

import ast
import asyncio
import contextvars
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from ladder.core.files import File, Tree
from ladder.workspace import disk

INSTALLED = "(installed)/"
"""Starts the path of a module from outside the suite, which is hashed but imported as usual."""
BESIDE = "(beside)/"
"""Starts the path of a module that is not installed, from a folder above the suite."""


def module_file(folder: Path, module: str) -> str | None:
    stem = module.replace(".", "/")
    return next((n for n in (f"{stem}/__init__.py", f"{stem}.py") if (folder / n).is_file()), None)


def _above(root: Path) -> list[Path]:
    """The folders up to the top of the suite's repository, or else just the one, and their src/."""
    tops = (n for n, each in enumerate((root, *root.parents)) if (each / ".git").exists())
    folders = root.parents[: next(tops, 1)]
    return [root / "src", *(each / sub for each in folders for sub in ("", "src"))]


def beside(root: Path, path: str) -> Path | None:
    """Where the file of such a module is."""
    places = (folder / path.removeprefix(BESIDE) for folder in _above(root))
    return next((each for each in places if each.is_file()), None)


def _found(root: Path, module: str) -> tuple[str, Path] | None:
    """A module's path in the snapshot and on disk, if it is the suite's or lies beside it."""
    if path := module_file(root, module):
        return path, root / path
    top, stem = module.partition(".")[0], module.replace(".", "/")
    if top in sys.stdlib_module_names or module_file(root, top):
        return None
    for path in (f"{stem}/__init__.py", f"{stem}.py"):
        if place := beside(root, path):
            installed = (spec := PathFinder.find_spec(top)) and spec.origin
            return None if installed else (BESIDE + path, place)
    return None


def imports(path: str, file: File) -> Iterator[str]:
    package = path.removeprefix(BESIDE).split("/")[:-1]
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.data)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = package[: len(package) + 1 - node.level] if node.level else []
                base = [*above, node.module] if node.module else above
                yield from (".".join([*base, alias.name]) for alias in node.names)


def gather(root: Path, module: str) -> Tree:
    """A module's file, with all that it imports from the suite or beside it, directly or not."""
    if not module_file(root, module):
        for folder in map(Path, sys.path):
            if path := module_file(folder, module):
                return {INSTALLED + path: File((folder / path).read_bytes())}
        if not _found(root, module):
            return {}
    tree: dict[str, File] = {}
    waiting = [module]
    while waiting:
        parts = waiting.pop().split(".")
        for depth in range(1, len(parts) + 1) if parts[0] != "ladder" else ():
            path, place = _found(root, ".".join(parts[:depth])) or ("", root)
            if path and path not in tree:
                tree[path] = disk.read_file(place.resolve())
                waiting += imports(path, tree[path])
    return tree


def of_main(root: Path, module: str) -> Tree:
    """The files behind `python -m MODULE`, from the suite's folder or else the nearest above it."""
    if all(part.isidentifier() for part in module.split(".")):
        for folder in (each / sub for each in (root, *root.parents) for sub in ("", "src")):
            for name in (f"{module}.__main__", module):
                if module_file(folder, name):
                    return gather(folder, name)
    return {}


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
            future.set_exception(RuntimeError(repr(error)))  # asyncio rejects StopIteration.
        except BaseException as error:
            future.set_exception(error)

    # Not a thread pool: Python waits for a pool at exit, so a hung function would block the exit.
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return future
