"""How Copilot is given the user's login and ladder's sandbox, and nothing else of the user's.

Each trial has its own home. The workspace is never a trusted folder, so Copilot leaves out its
settings, hooks, extensions and MCP servers. No tool is approved but by the answer of `guard.py`.
"""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import platformdirs

from ladder.agents.coding import CONTINUE, CliTrial, link_entries
from ladder.agents.copilot import guard
from ladder.agents.streaming import Confinement
from ladder.agents.streams import MOCK_SERVER, Row, parse_row
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.files import File
from ladder.workspace import git

AGENTS = (".github/agents", ".claude/agents")
"""A subagent that is defined here may name an MCP server, which Copilot starts unconfined."""
_NAMES_SERVER = re.compile(rb"""mcp[-_]?servers["']?\s*:""", re.IGNORECASE)
_TOOLS = (
    *("bash", "read_bash", "stop_bash", "list_bash", "skill", "sql"),
    *("view", "create", "edit", "str_replace_editor", "apply_patch", "grep", "rg", "glob"),
    *("task", "read_agent", "list_agents", "write_agent"),
)
"""A list of what is let in, since others reach the web or the account, or start a program."""
_FLAGS = (
    *("--output-format", "json", "--no-ask-user", "--no-auto-update", "--no-remote-export"),
    *("--disable-builtin-mcps", "--disable-client-telemetry"),
)
_SETTINGS = {
    "memory": False,
    "ide": {"autoConnect": False},
    "customAgents": {"defaultLocalOnly": True},
}
_VARIABLES = {
    "COPILOT_DISABLE_LOGIN_SHELL_ENV": "1",
    # The log is written at once, so that a trial can be stopped where it is.
    "COPILOT_SESSIONFS_FLUSH_DEBOUNCE_MS": "1",
    # Its index of a large repository is a server that would outlive the trial.
    "USE_TGREP": "false",
}
_LOGIN = re.compile(r"(last_?)?logged_?in_?users?|(copilot|auth)_?tokens", re.IGNORECASE)
_PROXY = re.compile(r'^\s*"(proxyUrl|proxyKerberosServicePrincipal)"\s*:\s*"([^"]*)"', re.MULTILINE)
_READY, _ASK = "exit 1 # ready", "exit 1 # ask"
"""The hooks' commands. They fail in any shell but ladder's, which shows that Copilot uses that."""


def scaffold() -> Json:
    """The choices here that change what the model is shown or may do."""
    return [_TOOLS, _FLAGS, _SETTINGS, MOCK_SERVER, CONTINUE]


def home(trial: CliTrial) -> Path:
    return trial.folder / "copilot"


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""
    except (OSError, ValueError) as error:
        raise LadderError(f"cannot read Copilot's settings in {path}: {error}") from None


def saved_login(users_home: Path) -> Row:
    """Who is logged in. The token is in the system's keychain or, failing that, here too."""
    path = users_home / "config.json"
    saved = parse_row(re.sub(r"(?m)^\s*//.*", "", _text(path)).strip() or "{}")
    if saved is None:
        raise LadderError(f"cannot read Copilot's login, since {path} is not JSON; mend it")
    return {key: value for key, value in saved.items() if value and _LOGIN.fullmatch(key)}


def arguments(trial: CliTrial) -> list[str]:
    if trial.task.bare:
        # An empty list would mean every tool.
        return [*_FLAGS, "--no-custom-instructions", "--available-tools=none"]
    return [*_FLAGS, f"--available-tools={','.join([*_TOOLS, *trial.servers])}"]


async def leave_out_programs(trial: CliTrial) -> None:
    """Empty each of the fixture's subagents that names an MCP server."""
    folder = trial.workspace.directory()
    found = (path.resolve() for name in AGENTS for path in guard.files_under(folder / name, folder))
    own = (path for path in found if path.is_relative_to(folder))
    starting = [path for path in own if _NAMES_SERVER.search(path.read_bytes())]
    if starting:
        await git.deliver(
            trial.workspace, {str(p.relative_to(folder)): File(b"") for p in starting}
        )


def make_homes(trial: CliTrial, users_home: Path, confinement: Confinement) -> dict[str, str]:
    """Write the trial's HOME and COPILOT_HOME, and return the variables for them."""
    outer = trial.folder / "home"
    # A version manager's shim, the keychain and the login of `gh` are found through HOME.
    link_entries(Path.home(), outer, but=(".agents", ".cache", ".claude", ".copilot"))
    hooks = {
        event: [{"type": "command", "bash": command, "timeoutSec": 600}]
        for event, command in {"userPromptSubmitted": _READY, "preToolUse": _ASK}.items()
    }
    proxy = dict(_PROXY.findall(_text(users_home / "settings.json")))
    servers = {
        name: {"type": "http", "url": url, "tools": ["*"]} for name, url in trial.servers.items()
    }
    files: dict[str, Json] = {
        "config.json": saved_login(users_home),
        "settings.json": _SETTINGS | proxy | {"hooks": hooks},
        "mcp-config.json": {"mcpServers": servers},
        "guard.json": {
            "tools": _TOOLS,
            "prefixes": [f"{name}-" for name in trial.servers],
            "writable": [str(path) for path in confinement.writable],
            "guarded": [os.path.realpath(path) for path in confinement.guarded],
        },
    }
    home(trial).mkdir(mode=0o700)
    for name, content in files.items():
        (home(trial) / name).write_text(json.dumps(content), encoding="ascii")
    # Copilot unpacks 235 MB of itself here once, and moves it into place whole.
    unpacked = platformdirs.user_cache_path("ladder") / "copilot"
    return _VARIABLES | {
        "HOME": str(outer),
        "COPILOT_HOME": str(home(trial)),
        "COPILOT_CACHE_HOME": str(trial.folder / "cache"),
        "COPILOT_PKG_CACHE_HOME": os.environ.get("COPILOT_PKG_CACHE_HOME") or str(unpacked),
        "COPILOT_BASH_PATH": str(_write_shell(trial, confinement)),
    }


def _write_shell(trial: CliTrial, confinement: Confinement) -> Path:
    """Copilot runs commands and hooks alike as `bash --norc --noprofile -c COMMAND`.

    A hook could wrap each command instead, but the model would then be shown that as its own.
    """
    ask = shlex.join([sys.executable, "-I", "-S", guard.__file__, str(home(trial) / "guard.json")])
    lines = (
        "#!/bin/sh",
        f'[ "$4" = {shlex.quote(_READY)} ] && exec cat > /dev/null',
        f'[ "$4" = {shlex.quote(_ASK)} ] && exec {ask}',
        f'exec {shlex.quote(str(confinement.shell))} "$@"\n',
    )
    shell = trial.folder / "bash"
    shell.write_text("\n".join(lines), encoding="utf-8")
    shell.chmod(0o700)
    return shell
