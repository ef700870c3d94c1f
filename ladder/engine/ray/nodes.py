"""Joins a cluster and keeps a worker alive on each node. No other module imports Ray."""

import asyncio
import logging
import os
import signal
import socket
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

from attrs import define

from ladder.core.errors import LadderError
from ladder.engine.blocking import together
from ladder.engine.ray.payload import Payload
from ladder.engine.ray.worker import Worker

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
    from ray.job_config import JobConfig
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
except ImportError:
    raise LadderError("--executor ray needs Ray; in ladder's clone, pip install '.[ray]'") from None

T = TypeVar("T")

_TRIES = 3
_CONNECT_SECONDS = 5
_CLOSE_SECONDS = 15
_MOST_CALLS = 100_000
_NO_FOLDER = "ladder://no-folder"
_HOW = "set RAY_ADDRESS to the HOST:PORT of a running cluster (docs/python.md starts one)"


@define
class _Node:
    id: str
    address: str
    cpus: float
    worker: Any = None
    restart: asyncio.Task[None] | None = None
    jobs: int = 0


class Nodes:
    def __init__(self, payload: Payload) -> None:
        self._payload = ray.put(payload)
        self._actor: Any = ray.remote(Worker)
        self._why_lost = ""
        self._nodes = [
            _Node(node["NodeID"], node["NodeManagerAddress"], node["Resources"]["CPU"])
            for node in ray.nodes()  # type: ignore[no-untyped-call, unused-ignore]
            if node["Alive"] and node["Resources"].get("CPU")
        ]

    async def open(self) -> None:
        if not self._nodes:
            raise LadderError("the Ray cluster has no node with a CPU; add one with `ray start`")
        await together(self._start(node) for node in self._nodes)

    async def _start(self, node: _Node) -> None:
        place = NodeAffinitySchedulingStrategy(node.id, soft=False)
        actor = self._actor.options(
            num_cpus=0, scheduling_strategy=place, max_concurrency=_MOST_CALLS
        )
        node.worker = actor.remote(self._payload)
        try:
            await node.worker.open.remote()
        except RayError as error:
            raise LadderError(f"on the Ray node {node.address}: {_explained(error)}") from None

    async def _restart(self, node: _Node) -> None:
        ray.kill(node.worker)
        try:
            await self._start(node)
        except LadderError as error:
            self._why_lost = str(error)
            self._nodes.remove(node)
        node.restart = None

    async def _least_busy(self) -> _Node:
        while not (ready := [node for node in self._nodes if not node.restart]):
            if not self._nodes:
                raise _lost(self._why_lost)
            restarts = [node.restart for node in self._nodes if node.restart]
            await asyncio.wait(restarts, return_when=asyncio.FIRST_COMPLETED)
        return min(ready, key=lambda node: (node.jobs + 1) / node.cpus)

    async def run(self, job: Callable[[Any], Awaitable[T]], on: Any = None) -> T:
        """Run a job on this worker, or else the least busy. If that dies, it starts again."""
        for _ in range(_TRIES):
            wanted = (each for each in self._nodes if each.worker is on and not each.restart)
            node = next(wanted, None) or await self._least_busy()
            worker = node.worker
            node.jobs += 1
            try:
                return await job(worker)
            except RayTaskError as error:
                raise error.cause from error
            except RayError:
                if node.worker is worker and node in self._nodes and not node.restart:
                    node.restart = asyncio.create_task(self._restart(node))
            finally:
                node.jobs -= 1
        raise _lost(f"{_TRIES} of them died under one trial, perhaps for lack of memory")

    async def close(self) -> None:
        """Close each worker before killing it, so that it ends its agents' processes."""
        for node in self._nodes:
            if node.restart:
                node.restart.cancel()
        workers = [node.worker for node in self._nodes if node.worker]
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLOSE_SECONDS):
                    closing = (worker.close.remote() for worker in workers)
                    await asyncio.gather(*closing, return_exceptions=True)
        finally:
            for worker in workers:
                ray.kill(worker)


def _lost(why: str) -> LadderError:
    return LadderError(f"the cluster's workers were lost ({why}); `--resume` goes on from here")


def _explained(error: Exception) -> str:
    if isinstance(cause := getattr(error, "cause", None), LadderError):
        return str(cause)
    last = str(error).strip().rpartition("\n")[2]
    return f"no worker could start ({last}); is the same ladder installed there?"


def _address() -> str:
    """RAY_ADDRESS, once it answers. Ray itself waits for minutes where no cluster listens."""
    address = os.environ.get("RAY_ADDRESS", "")
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise LadderError(f"--executor ray needs a cluster; {_HOW}")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS) as head:
            head.sendall(b"GET / HTTP/1.0\r\n\r\n")
            with suppress(ConnectionResetError):
                if head.recv(5) == b"HTTP/":
                    raise OSError("that is a web server, such as the dashboard")
    except (OSError, UnicodeError) as error:
        raise LadderError(f"no Ray cluster answers at {address} ({error}); {_HOW}") from None
    return address


class _NoUpload(JobConfig):  # type: ignore[misc, unused-ignore]
    """Keeps Ray from uploading the current folder, which may hold the reserve.

    Under `uv run`, Ray uploads that folder unless it is given another, and starts its workers with
    `uv run` too. So it is given a placeholder, and both settings are removed here.
    """

    def set_runtime_env(self, runtime_env: Any, validate: bool = False) -> None:
        kept = dict(runtime_env or {})
        if kept.get("working_dir") == _NO_FOLDER:
            del kept["working_dir"]
        if "uv run" in kept.get("py_executable", ""):
            del kept["py_executable"]
        super().set_runtime_env(kept, validate)


@contextmanager
def _joined() -> Iterator[None]:
    if ray.is_initialized():
        yield
        return
    address, handler = _address(), signal.getsignal(signal.SIGTERM)
    # A job sent with `ray job submit` may name its own folder, and Ray refuses a second one.
    has_folder = '"working_dir"' in os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "")
    try:
        try:
            ray.init(
                address,
                job_config=_NoUpload(),
                runtime_env=None if has_folder else {"working_dir": _NO_FOLDER},
                logging_level=logging.ERROR,
                log_to_driver=False,
            )
        except (OSError, RuntimeError, ValueError, RayError) as error:
            remedy = "run ladder on one of its nodes, with the same Python and Ray"
            raise LadderError(f"cannot join the cluster at {address}: {error}; {remedy}") from None
        finally:
            # Ray's own handler exits at once, with no time to stop the workers' agents.
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, handler)
        yield
    finally:
        ray.shutdown()


@asynccontextmanager
async def running(payload: Payload) -> AsyncIterator[Nodes]:
    """Start a worker on each node that has a CPU, and end them all when the block is left."""
    with _joined():
        nodes = Nodes(payload)
        try:
            await nodes.open()
            yield nodes
        finally:
            await nodes.close()
