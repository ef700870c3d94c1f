"""Coroutines from ordinary code, and several at once."""

import asyncio
import atexit
import os
from collections import defaultdict
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")
_IDLE: dict[int, list[asyncio.Runner]] = defaultdict(list)
"""By process. A loop is used again, since a user's module may keep a client that is bound to it."""


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to its end, also in a notebook whose own event loop is running."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(work)
    return _run(work)


def _run(work: Coroutine[Any, Any, T]) -> T:
    results: list[T] = []

    async def main() -> None:
        # Not returned, since the runner takes the repr of its result, however large.
        results.append(await work)
        left = asyncio.all_tasks() - {asyncio.current_task()}
        await asyncio.gather(*(each for each in left if each.cancel()), return_exceptions=True)

    idle = _IDLE[os.getpid()]
    try:
        runner = idle.pop()
    except IndexError:
        runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        atexit.register(runner.get_loop().close)
    try:
        runner.run(main(), context=copy_context())
    except BaseException:
        runner.close()
        raise
    idle.append(runner)
    return results[0]


def _in_thread(work: Coroutine[Any, Any, T]) -> T:
    started: Future[asyncio.Task[T]] = Future()

    async def main() -> T:
        task = asyncio.ensure_future(work)
        started.set_result(task)
        return await task

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(_run, main())
        try:
            return result.result()
        except KeyboardInterrupt:
            task = started.result()
            task.get_loop().call_soon_threadsafe(task.cancel)
            raise


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Like `gather`, but the first error stops the rest, and is raised as itself."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(each) for each in work]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
