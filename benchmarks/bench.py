"""What all parts share: the server, a way to measure a process, and a row of the table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from attrs import frozen

REPOSITORY = Path(__file__).parents[1]
LADDER = (sys.executable, "-m", "ladder")
VERDICTS = (0, 1, 3)
"""The exit codes of a command that did its work, whatever it found."""


@frozen
class Cost:
    wall: float
    cpu: float
    """Seconds, with those of its children."""
    megabytes: float
    calls: int
    """Requests that reached the server."""
    output: str


@frozen
class Row:
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


def under(what: str, value: float, limit: float, unit: str) -> Row:
    return Row(what, f"{value:,.2f} {unit}", f"under {limit:g} {unit}", value < limit)


@frozen
class Bench:
    folder: Path
    url: str
    shrink: int

    def base_url(self, kind: str = "short", milliseconds: int = 0) -> str:
        return f"{self.url}/{kind}/{milliseconds}/v1"

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def measure(
        self,
        argv: Sequence[object],
        cwd: Path,
        env: Mapping[str, str] | None = None,
        codes: Collection[int] = (0,),
    ) -> Cost:
        """Run a process with an empty environment. Any other exit code ends the benchmark."""
        places = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "PATH": os.defpath}
        env = {**places, "LANG": "C.UTF-8", **(env or {})}
        self._calls()
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            began = time.perf_counter()
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            child = subprocess.Popen(list(map(str, argv)), cwd=cwd, env=env, **streams)
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
            child.returncode = os.waitstatus_to_exitcode(status)
            output, errors = (_text(each) for each in (out, err))
        if child.returncode not in codes:
            sys.exit(f"{child.args} exited {child.returncode}:\n{output[-2000:]}{errors[-2000:]}")
        cpu = usage.ru_utime + usage.ru_stime
        return Cost(wall, cpu, usage.ru_maxrss * 1024 / 1e6, self._calls(), output)

    def ladder(self, suite: Path, *args: object, codes: Collection[int] = (0,)) -> Cost:
        return self.measure([*LADDER, *args], suite, {"PYTHONPATH": str(REPOSITORY)}, codes)

    def _calls(self) -> int:
        with build_opener(ProxyHandler({})).open(f"{self.url}/calls") as answer:
            return json.load(answer)


def _text(file) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")


def fastest(costs: Iterator[Cost]) -> Cost:
    """Of several tries. Other work on the machine can only add time."""
    return min(costs, key=lambda cost: cost.wall)


@contextmanager
def opened(shrink: int) -> Iterator[Bench]:
    command = [sys.executable, "-m", "benchmarks.server"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, cwd=REPOSITORY, stdout=subprocess.PIPE, encoding="utf-8"
        ) as server,
    ):
        try:
            yield Bench(Path(folder), server.stdout.readline().strip(), shrink)
        finally:
            server.kill()
