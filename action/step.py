"""How a step of the action talks to GitHub's runner.

The steps run before ladder is installed, or after that has failed, so they use only the standard
library. needs.py is the exception.
"""

import json
import os
import re
import secrets
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

ERROR, REFUSED = 2, 4


class Stop(Exception):
    """There will be no verdict."""

    def __init__(self, reason: str, code: int = ERROR) -> None:
        super().__init__(reason)
        self.code = code


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name}", "").strip()


def given_list(name: str) -> list[str]:
    return [each.strip() for each in re.split(r"[,\n]", given(name)) if each.strip()]


def event() -> dict[str, Any]:
    return dict(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes()))


def new_folder() -> Path:
    """One job may use the action several times."""
    return Path(tempfile.mkdtemp(prefix="ladder-", dir=os.environ["RUNNER_TEMP"]))


def append(variable: str, text: str) -> None:
    """Add to one of the files that the runner reads when the step ends."""
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text + "\n")


def output(name: str, value: object) -> None:
    append("GITHUB_OUTPUT", f"{name}={value}")


def annotate(kind: str, text: str) -> None:
    escaped = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{kind} title=ladder::{escaped}", flush=True)


def main(work: Callable[[], int]) -> NoReturn:
    """Do a step's work, while the runner takes nothing that is printed for a command."""
    # The runner reads the two streams apart, so a line of stderr could arrive after the pause.
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    pause, reason = secrets.token_hex(16), ""
    print(f"::stop-commands::{pause}", flush=True)
    try:
        code = work()
    except Stop as stop:
        code, reason = stop.code, str(stop)
    except OSError as error:
        code, reason = ERROR, str(error)
    print(f"\n::{pause}::", flush=True)
    if reason:
        annotate("error", reason)
        as_code = "".join(f"\n    {line}" for line in reason.splitlines())
        append("GITHUB_STEP_SUMMARY", f"### ladder: no verdict\n{as_code}")
    output("exit-code", code)
    sys.exit(code)
