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
from pathlib import Path
from typing import Any

from ladder.core.files import File, Tree
from ladder.workspace import disk

INSTALLED = "(installed)/"
"""Starts the path of a module from outside the suite, which is hashed but imported as usual."""


def module_file(folder: Path, module: str) -> str | None:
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
    if not module_file(root, module):
        for folder in map(Path, sys.path):
            if path := module_file(folder, module):
                return {INSTALLED + path: File((folder / path).read_bytes())}
        return {}
    tree: dict[str, File] = {}
    waiting = [module]
    while waiting:
        parts = waiting.pop().split(".")
        for depth in range(1, len(parts) + 1) if parts[0] != "ladder" else ():
            path = module_file(root, ".".join(parts[:depth]))
            if path and path not in tree:
                tree[path] = disk.read_file((root / path).resolve())
                waiting += _imports(path, tree[path])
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
