"""llama.cpp's server inside this process, on one GGUF file."""

import asyncio
import os
import secrets
import threading
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.transcript import Unknown, Usage
from ladder.models.chat import Completion
from ladder.models.endpoint import clock_paused

_BATCH_TOKENS = 64
"""A request can be stopped only between batches."""
_PROMPT_CACHE_MB = 1024
_MOST_THREADS = 8


@cache
def _cpu() -> ThreadPoolExecutor:
    """One queue for every model in the process, since each request takes all the cores."""
    return ThreadPoolExecutor(1, "llama.cpp")


@cache
def _library() -> ModuleType:
    # OpenMP's threads spin while they wait for each other, which on a busy machine is many times
    # slower than sleeping. It reads this once, as it loads.
    ours = "GOMP_SPINCOUNT" not in os.environ
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    try:
        return import_module("xllamacpp")
    finally:
        if ours:
            del os.environ["GOMP_SPINCOUNT"]


def _threads() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MOST_THREADS)
    # Elsewhere the threads always spin, so they need cores to spare.
    return min((os.cpu_count() or 1) // 2 or 1, _MOST_THREADS)


class Server:
    def __init__(self, name: str) -> None:
        self.name = name
        self.key = secrets.token_urlsafe()
        """llama.cpp always opens a loopback port. Requests from here need neither it nor this."""
        self._server: Any = None

    @property
    def address(self) -> str:
        return str(self._server.listening_address)

    def load(self, path: Path, context: int) -> None:
        params = _library().CommonParams()
        params.model.path = str(path)
        params.model_alias = {self.name}
        params.api_keys = [self.key]
        params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
        params.verbosity = -1
        params.n_ctx = context
        params.n_batch = params.n_ubatch = _BATCH_TOKENS
        params.cpuparams_batch.n_threads = _threads()
        # Threads meet hundreds of times for each token written, so one busy core stalls them all.
        params.cpuparams.n_threads = _threads() - 1 or 1
        # So that each request starts from the best of all earlier prompts, and not just the last.
        params.slot_prompt_similarity = 0
        params.cache_ram_mib = _PROMPT_CACHE_MB
        try:
            self._server = _library().Server(params)
        except RuntimeError:
            remedy = "is it a whole GGUF chat model, and is there memory for it and its `context`?"
            raise LadderError(f"llama.cpp cannot load {path}; {remedy}") from None

    def close(self) -> None:
        self._server = None

    async def complete(self, request: Mapping[str, Json]) -> Completion:
        """Answer a chat request that sets `max_tokens`. Raises `Unknown` if it is refused."""
        loop, chunks = asyncio.get_running_loop(), list[Json]()
        began, abandoned = asyncio.Event(), threading.Event()
        streamed = {"stream": True, "return_progress": True}
        body = {**request, **streamed, "stream_options": {"include_usage": True}}

        def receive(chunk: Json) -> bool:
            chunks.extend(chunk if isinstance(chunk, list) else [chunk])
            return abandoned.is_set()

        def work() -> None:
            loop.call_soon_threadsafe(began.set)
            self._server.handle_chat_completions(body, receive)

        job = loop.run_in_executor(_cpu(), work)
        try:
            with clock_paused():
                await began.wait()
            await job
        finally:
            abandoned.set()
            job.cancel()
        return self._completion(chunks, request["max_tokens"])

    def _completion(self, chunks: list[Json], most_tokens: int) -> Completion:
        text, finish = "", None
        tokens: Json = None
        for chunk in chunks:
            if error := chunk.get("error"):
                if error.get("type") == "exceed_context_size_error":
                    raise Unknown("context", f"the conversation is too long: {error['message']}")
                raise Unknown("rejected", f"llama.cpp said: {error.get('message')}")
            tokens = chunk.get("usage") or tokens
            for choice in chunk["choices"]:
                text += choice["delta"].get("content") or ""
                finish = choice["finish_reason"] or finish
        usage = Usage(
            calls=1,
            input_tokens=tokens["prompt_tokens"],
            cached_tokens=tokens["prompt_tokens_details"]["cached_tokens"],
            output_tokens=tokens["completion_tokens"],
            cost=0.0,
        )
        if finish == "stop":
            return Completion(text, (), self.name, usage)
        if usage.output_tokens < most_tokens:
            return Completion(text, (), self.name, usage, "context", "the reply filled the context")
        return Completion(text, (), self.name, usage, "cut", f"cut at {most_tokens:,} tokens")


@asynccontextmanager
async def serve(path: Path, name: str, context: int) -> AsyncIterator[Server]:
    """`name` is what its completions give as their model."""
    server = Server(name)
    try:
        await asyncio.wrap_future(_cpu().submit(server.load, path, context))
        yield server
    finally:
        # Through the queue, since freeing a server under a request would hang that request.
        await asyncio.shield(asyncio.wrap_future(_cpu().submit(server.close)))
