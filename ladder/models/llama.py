"""llama.cpp's server on one GGUF file, in a child process that has its own environment."""

import asyncio
import json
import os
import secrets
import subprocess
import sys
import threading
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.transcript import Unknown, Usage
from ladder.models.chat import Completion
from ladder.models.endpoint import clock_paused

# OpenMP's threads spin while they wait for each other, which on a busy machine is many times
# slower than sleeping. Only this variable, read as the library loads, can shorten the spin.
_OPENMP = {"GOMP_SPINCOUNT": "1000"}


@cache
def _cpu() -> ThreadPoolExecutor:
    """One queue for every model in the process, since each request takes all the cores."""
    return ThreadPoolExecutor(1, "llama.cpp")


class Server:
    def __init__(self, name: str) -> None:
        self.name = name
        self.address = ""
        self.key = secrets.token_urlsafe()
        """Locks the loopback port that llama.cpp always opens. ladder itself uses a pipe."""
        self._child: Any = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("llama_child.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_OPENMP, **os.environ},
            start_new_session=True,  # Ctrl-C is the run's to handle.
        )

    def _ask_child(self, message: Json) -> Json:
        """The child's answer, or None if it has died."""
        with suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps(message).encode("ascii") + b"\n")
            self._child.stdin.flush()
        return json.loads(self._child.stdout.readline() or "null")

    def load(self, path: Path, context: int) -> None:
        settings = {"path": str(path), "name": self.name, "key": self.key, "context": context}
        self.address = self._ask_child(settings)
        if not self.address:
            remedy = "is it a whole GGUF chat model, and is there memory for it and its `context`?"
            raise LadderError(f"llama.cpp cannot load {path}; {remedy}")

    def close(self) -> None:
        with suppress(BrokenPipeError), self._child:
            self._child.kill()

    async def complete(self, request: Mapping[str, Json]) -> Completion:
        """Answer a chat request that sets `max_tokens`. Raises `Unknown` if it is refused."""
        loop, chunks = asyncio.get_running_loop(), list[Json]()
        began, abandoned = asyncio.Event(), threading.Event()
        streamed = {"stream": True, "return_progress": True}
        body = {**request, **streamed, "stream_options": {"include_usage": True}}

        def work() -> None:
            loop.call_soon_threadsafe(began.set)
            answer = self._ask_child(body)
            while isinstance(answer, list):
                chunks.extend(answer)
                answer = self._ask_child(abandoned.is_set())
            if answer is None:
                raise Unknown("setup", "llama.cpp died; is there memory for the model's `context`?")
            if answer:
                raise Unknown("crash", f"llama.cpp failed: {answer}")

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
    """Load the model for the length of the block. Completions give `name` as their model."""
    server = Server(name)
    try:
        await asyncio.wrap_future(_cpu().submit(server.load, path, context))
        yield server
    finally:
        # Through the queue, so that no request is still using the pipes.
        await asyncio.shield(asyncio.wrap_future(_cpu().submit(server.close)))
