"""Confinement for every process that runs an agent's or a scenario's commands.

A command can write to its workspace and to a temporary folder that ends with it. It can read the
system and the user's toolchains. It has no network, and none of the user's other files or secrets.
"""

import asyncio
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from attrs import frozen

from ladder.core import limits
from ladder.core.agent import Workspace
from ladder.core.text import decode
from ladder.core.transcript import Action, Unknown
from ladder.workspace import process, scratch, toolchains
from ladder.workspace.overlay import put_on_disk
from ladder.workspace.view import MAC, Access, View

# /run holds the sockets of services, such as Docker's, that would act for a command outside.
_SHARED = ("/home", "/root", "/Users", "/mnt", "/media", "/tmp", "/var/tmp", "/run")
_ROOM_FOR_NOTES = 100
_REFUSAL = re.compile(
    r"read-only file system|operation not permitted|network is unreachable|"
    r"failure in name resolution|could not resolve host|EAI_AGAIN",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r"couldn't create cache file '.*xcrun_db")
"""Apple's git and python3 say this in any sandbox, and then work."""


@frozen
class Completed:
    status: int
    output: str


@cache
def missing() -> str:
    """What to install if there is no working sandbox here. Empty if there is one."""
    argv = View({}).wrap(["/bin/sh", "-c", ":"], Path("/"))
    try:
        tried = subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return "there is no sandbox; install bubblewrap (apt install bubblewrap, on Linux or WSL 2)"
    if tried.returncode == 0:
        return ""
    said = " ".join(decode(tried.stderr).split())
    return f"the sandbox cannot start ({said}); {remedy()}"


def remedy() -> str:
    """For a sandbox, ladder's or a CLI's, that is installed but cannot start a command."""
    outside = "run ladder outside any other sandbox"
    linux = (
        f"{outside} or container, or allow bubblewrap user namespaces, nested ones too "
        "(on Ubuntu, AppArmor forbids them)"
    )
    return f"{outside if MAC else linux}, as docs/coding-agents.md describes"


def refusal(output: str) -> str:
    """The line of a command's output that shows a sandbox in its way, if there is one.

    The system gives no other sign, so this can only ever be a reason to answer `unknown`.
    """
    refused = filter(_REFUSAL.search, output.splitlines())
    return next((line.strip() for line in refused if not _HARMLESS.search(line)), "")


def refused_write(actions: Iterable[Action], output: str) -> bool:
    """Whether the sandbox blocked a command's write. The exit status can be 0 even if it did."""
    return {"run", "write"} <= {action.kind for action in actions} and bool(refusal(output))


def places(workspace: Workspace) -> dict[Path, Access]:
    """What a command that runs for this workspace may reach."""
    home = Path.home().resolve()
    private = [home, *(Path(name).resolve() for name in (*_SHARED, tempfile.gettempdir()))]
    found: dict[Path, Access] = dict.fromkeys(toolchains.folders(home), "read")
    found |= {path.resolve(): "hidden" for path in (*workspace.hidden, scratch.home())}
    found |= {path: "private" for path in private if path.parents}
    return found | {workspace.directory(): "write"}


def environment(temporary: Path) -> dict[str, str]:
    """The variables of a command that can write to this temporary folder."""
    env = toolchains.environment() | {"TMPDIR": str(temporary)}
    # macOS cannot show the home folder as empty. It refuses each read, which is fatal to git.
    if MAC:
        env["HOME"] = str(temporary / "home")
        if not os.path.lexists(env["HOME"]):
            toolchains.link_home(Path.home().resolve(), temporary / "home")
    return env


async def run(workspace: Workspace, command: str, timeout: float | None = None) -> Completed:
    """Run a shell command in the workspace, confined. Raises `Unknown` on a time-out."""
    if why := missing():
        raise Unknown("setup", why)
    folder, temporary = await put_on_disk(workspace), scratch.make()
    view = View(places(workspace) | {temporary: "write"})
    env = environment(temporary)
    # A file has room for a command of any length, which an argument has not.
    script = temporary / "command"
    shell = shutil.which("bash", path=env["PATH"]) or "/bin/sh"
    argv = view.wrap([shell, "-c", 'exec 2>&1; . "$TMPDIR/command"'], folder)
    try:
        script.write_bytes(command.encode("utf-8", "replace"))
        async with process.start(argv, folder, env) as child, asyncio.timeout(timeout):
            child.send("", last=True)
            output = await child.text(limits.TOOL_OUTPUT_CHARS - _ROOM_FOR_NOTES)
            status = await child.status()
    except TimeoutError:
        raise Unknown("timeout", f"the command was still running after {timeout:g} s") from None
    finally:
        scratch.remove(temporary)
    # The command's own errors are in its output, so these are the sandbox's.
    if status and child.complaint.startswith(("bwrap:", "sandbox-exec:")):
        raise Unknown("crash", f"the sandbox failed: {child.complaint}")
    return Completed(status, output.replace(f"{script}: ", ""))
