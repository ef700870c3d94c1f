"""The settings that confine Gemini CLI to a trial, and the `bash` that it finds."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import tomli_w

from ladder.agents.coding import CliTrial
from ladder.agents.gemini import guard
from ladder.agents.streaming import Confinement
from ladder.core.fields import Json
from ladder.core.files import File
from ladder.core.transcript import Unknown
from ladder.workspace import git

OFF = ("web_fetch", "google_web_search", "invoke_agent", "enter_plan_mode", "exit_plan_mode")
_MOST_ATTEMPTS = 10
_IGNORE, _UNIGNORED = ".geminiignore", b"!/GEMINI.md\n!/.agents\n!/.agents/**\n"
"""Git is told to ignore the wording, and the CLI will not read or list a file that git ignores."""
_HOOK = "echo the CLI did not find the shell that confines it >&2; exit 2"
"""ladder's `bash` runs the guard in its place. Any other would run it, and so stop the prompt."""


async def blank_project_settings(trial: CliTrial) -> None:
    """A project's settings beat all but root's, and can start hooks and servers.

    The CLI loads the first .env on its way up from the workspace, so an empty one keeps all out.
    """
    folder = trial.workspace.directory() / ".gemini"
    if folder.is_symlink():
        raise Unknown("setup", "the fixture's .gemini is a link; make it a folder")
    own = trial.workspace.read(_IGNORE) if _IGNORE in trial.workspace.paths() else b""
    files = {".gemini/.env": File(b""), _IGNORE: File(_UNIGNORED + own)}
    if (folder / "settings.json").exists():
        files[".gemini/settings.json"] = File(b"{}\n")
    await git.deliver(trial.workspace, files)


def write_shell(trial: CliTrial, confinement: Confinement, verdicts: Path) -> Path:
    """Hooks and commands both start as `bash -c`. Returns the folder that goes first on PATH.

    The CLI lets a call through if its hook fails, unless the status is 2 and it says why.
    """
    bounds = (trial.workspace.directory(), *confinement.guarded)
    check = shlex.join([sys.executable, "-I", "-S", guard.__file__, *map(str, bounds)])
    note = f">> {shlex.quote(str(verdicts))}"
    script = f"""#!/bin/sh
if [ "$2" = {shlex.quote(_HOOK)} ]; then
  {check} && echo '{{"ran": true}}' {note} && exit
  echo '{{"ran": false}}' {note}; echo {guard.REFUSED}; exit 2
fi
[ "$1" = -c ] && exec {shlex.quote(str(confinement.shell))} "$@"
# A version manager's `gemini` is itself a script for bash.
exec {shlex.quote(shutil.which("bash") or "/bin/bash")} "$@"
"""
    shell = trial.folder / "gemini-bin/bash"
    shell.parent.mkdir()
    shell.write_text(script, encoding="utf-8")
    shell.chmod(0o700)
    return shell.parent


def write_policy(home: Path) -> None:
    """The model is not offered a tool that a rule denies outright."""
    rules = {"rule": [{"toolName": OFF, "decision": "deny", "priority": 999}]}
    (home / "policies").mkdir()
    (home / "policies/off.toml").write_text(tomli_w.dumps(rules), encoding="utf-8")


def settings(trial: CliTrial, login: str, turns: int) -> str:
    hook = [{"type": "command", "command": _HOOK}]
    tools: dict[str, Json] = {"shell": {"enableInteractiveShell": False}}
    chosen = {
        "security": {"auth": {"selectedType": login}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": min(trial.tier.retries + 1, _MOST_ATTEMPTS),
            "plan": {"enabled": False},
        },
        "billing": {"overageStrategy": "never"},
        # Loop detection asks a second model, and drops the reply that it cuts short.
        "model": {"maxSessionTurns": turns, "disableLoopDetection": True},
        "experimental": {"enableAgents": False},
        "skills": {"enabled": not trial.task.bare},
        # The API refuses an empty list of tools, so a judge keeps one, for its empty folder.
        "tools": tools | ({"core": ["glob"]} if trial.task.bare else {}),
        "mcpServers": {name: {"httpUrl": url} for name, url in trial.servers.items()},
        "hooks": {
            "BeforeAgent": [{"hooks": hook}],
            "BeforeTool": [{"matcher": f"^({'|'.join(guard.WATCHED)})$", "hooks": hook}],
        },
    }
    return json.dumps(chosen)


def version(program: Path) -> str | None:
    """From its package, since `--version` costs as much as a trial's start."""
    for folder in program.resolve().parents[:2]:
        try:
            about = json.loads((folder / "package.json").read_bytes())
        except (OSError, ValueError):
            continue
        return str(about["version"]) if about.get("name") == "@google/gemini-cli" else None
    return None
