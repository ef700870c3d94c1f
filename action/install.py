"""Install ladder from this checkout, the CLIs that the tiers need, and the sandbox."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import step

_SOURCE = Path(__file__).resolve().parents[1]
_RESTRICTED = "kernel.apparmor_restrict_unprivileged_userns"
_ALSO = {"claude": ("socat", "socat"), "opencode": ("rg", "ripgrep")}
"""By CLI, a program that it needs and that program's package."""


def _call(*command: object) -> None:
    words = [str(each) for each in command]
    if subprocess.run(words, stdin=subprocess.DEVNULL).returncode:
        raise step.Stop(f"`{shlex.join(words)}` failed. The job's log has its output.")


def _python(folder: Path) -> Path:
    if not (name := step.given("PYTHON")):
        _call(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        return folder / "venv/bin/python"
    if not (found := shutil.which(name)):
        raise step.Stop(f"The `python` input names {name}, which is not a program here.")
    # Resolved, a virtual environment's Python would be the one that it was made from.
    return Path(found).absolute()


def _version(command: str, package: str) -> str:
    pins = (_SOURCE / ".ci/install-clis").read_text(encoding="utf-8")
    pinned = re.findall(rf"{re.escape(package)}@([\d.]+)", pins)
    return step.given(f"{command.upper()}_VERSION") or str(pinned[0] if pinned else "latest")


def _system(commands: list[str]) -> None:
    """A machine that outlives the job is left as its owner set it up."""
    if sys.platform != "linux" or os.environ.get("RUNNER_ENVIRONMENT") == "self-hosted":
        return
    sudo = ["sudo"] if shutil.which("sudo") else []
    programs = {"bwrap": "bubblewrap"} | dict(_ALSO[each] for each in commands if each in _ALSO)
    if missing := [package for name, package in programs.items() if not shutil.which(name)]:
        _call(*sudo, "apt-get", "update", "-qq")
        _call(*sudo, "apt-get", "install", "-y", "-qq", *missing)
    # Ubuntu 24.04 sets this. A profile for bwrap is not enough, as the CLIs start one in another.
    if shutil.which("sysctl"):
        setting = subprocess.run(["sysctl", "-n", _RESTRICTED], capture_output=True)
        if setting.stdout.strip() == b"1":
            _call(*sudo, "sysctl", "-w", f"{_RESTRICTED}=0")


def install() -> int:
    folder = step.new_folder()
    python, tools, answer = _python(folder), folder / "tools", folder / "needs.json"
    pip = ("pip", "--python", python, "install", "--quiet")
    _call(*pip, _SOURCE)
    asked = (step.given("SUITE") or ".", answer, *step.given_list("TIERS"))
    _call(python, "-P", _SOURCE / "action/needs.py", *asked)
    needs = json.loads(answer.read_bytes())
    if "error" in needs:
        raise step.Stop(needs["error"])
    if needs["local"]:
        _call(*pip, f"{_SOURCE}[local]")
    if clis := [f"{package}@{_version(name, package)}" for name, package in needs["clis"].items()]:
        # Claude Code's script puts its program in place, and npm wants such scripts named.
        scripts = "--allow-scripts=" + ",".join(needs["clis"].values())
        _call("npm", "install", "--global", "--prefix", tools, "--no-audit", scripts, *clis)
    _system(needs["commands"])
    # With the environment's own bin/ on the PATH, later steps would get another `python`.
    command = tools / "bin/ladder"
    command.parent.mkdir(parents=True, exist_ok=True)
    script = f'#!/bin/sh\nexec {shlex.quote(str(python))} -P -m ladder "$@"\n'
    command.write_text(script, encoding="utf-8")
    command.chmod(0o755)
    step.append("GITHUB_PATH", str(command.parent))
    return 0


if __name__ == "__main__":
    step.main(install)
