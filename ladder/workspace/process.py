"""The one way to start a child process, read its output, and end it with all that it started."""

import asyncio
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import cast

from ladder.core import limits
from ladder.core.text import decode
from ladder.core.transcript import Unknown

_GRACE_SECONDS = 2
_ERROR_BYTES = 2000
# Ends a process group if ladder dies without cleaning up: kill -9 closes this script's input.
_WATCHDOG = f'read _; kill -s TERM -- "-$0" && sleep {_GRACE_SECONDS} && kill -s KILL -- "-$0"'


class Child(asyncio.SubprocessProtocol):
    """A running process, in a process group of its own."""

    def __init__(self) -> None:
        self._output = asyncio.StreamReader(limits.TRANSCRIPT_CHARS)
        self._errors = b""
        self._exited = asyncio.Event()
        self._gone = asyncio.Event()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._errors = (self._errors + data)[-_ERROR_BYTES:]
        elif not self._gone.is_set():
            self._output.feed_data(data)

    def process_exited(self) -> None:
        self._exited.set()
        # A background process that the child left would hold the output pipe open for ever.
        self._signal(signal.SIGKILL)

    def connection_lost(self, exc: Exception | None) -> None:
        self._output.feed_eof()
        self._gone.set()

    def send(self, text: str, *, last: bool = False) -> None:
        """Write to its standard input. A process that does not read it is no error."""
        if not self._input.is_closing():
            self._input.write(text.encode("utf-8", "replace"))
            if last:
                self._input.close()

    async def line(self) -> str | None:
        """The next line of its output, or None at the end."""
        try:
            data = await self._output.readline()
        except ValueError:
            raise Unknown("too_large", "the program printed a line that is too long") from None
        return decode(data) if data else None

    async def text(self, most: int) -> str:
        """Its output up to the end. Past `most` bytes, the middle is left out."""
        head, tail, size = b"", b"", 0
        while chunk := await self._output.read(limits.MB):
            size += len(chunk)
            room = most // 2 - len(head)
            head, tail = head + chunk[:room], (tail + chunk[room:])[-(most // 2) :]
        cut = size - len(head) - len(tail)
        gap = f"\n[{cut:,} bytes left out]\n".encode("ascii") if cut else b""
        return decode(head + gap + tail)

    async def status(self) -> int:
        """Wait for it to exit."""
        await self._exited.wait()
        return cast(int, self._transport.get_returncode())

    @property
    def complaint(self) -> str:
        """The end of its standard error, in whole words, since half a key would not be masked."""
        words = decode(self._errors).split()[len(self._errors) == _ERROR_BYTES :]
        text = " ".join(words)
        return text if len(text) <= 500 else text[-501:].partition(" ")[2]

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._transport.get_pid(), number)

    async def end(self) -> None:
        """SIGTERM comes first, since a CLI that is killed outright leaves its shells running."""
        try:
            for number in (signal.SIGTERM, signal.SIGKILL):
                if not self._exited.is_set():
                    self._signal(number)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_GRACE_SECONDS):
                        await self._gone.wait()
        finally:
            if not self._exited.is_set():
                self._signal(signal.SIGKILL)
            self._transport.close()


@contextmanager
def _watched(group: int) -> Iterator[None]:
    with subprocess.Popen(
        ["/bin/sh", "-c", _WATCHDOG, str(group)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={"PATH": os.defpath},
        start_new_session=True,
    ) as watchdog:
        try:
            yield
        finally:
            watchdog.kill()


@asynccontextmanager
async def start(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> AsyncIterator[Child]:
    """However the block is left, the process and its group are gone afterwards."""
    loop = asyncio.get_running_loop()
    try:
        transport, child = await loop.subprocess_exec(
            Child, *argv, cwd=cwd, env=env, start_new_session=True
        )
    except OSError as error:
        raise Unknown("setup", f"cannot start {argv[0]}: {error.strerror}") from None
    with _watched(transport.get_pid()):
        try:
            yield child
        finally:
            await child.end()
