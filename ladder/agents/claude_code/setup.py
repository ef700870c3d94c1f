"""How Claude Code is given a trial's wording, and kept from everything else of the user's."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from ladder.agents.claude_code import login, managed
from ladder.agents.claude_code.hooks import SETTINGS, Hooks
from ladder.agents.coding import CONTINUE, CliTrial, link_entries
from ladder.agents.streams import MOCK_SERVER
from ladder.core.agent import Workspace
from ladder.core.fields import Json
from ladder.core.files import File, beneath
from ladder.core.transcript import Unknown
from ladder.workspace import disk, git, sandbox
from ladder.workspace.view import MAC, Access, View

_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/instructions.md")
"""Claude Code loads all of these. The wording takes the first that the fixture does not use."""
_START_UP = (
    *(".bashrc", ".bash_profile", ".bash_login", ".profile"),
    *(".zshenv", ".zprofile", ".zshrc", ".zlogin"),
)
"""Claude Code would give each command the aliases, functions and options that these define."""
_COPIED = ("remote-settings*.json", "policy-limits*.json")
"""What an organisation manages. Without these, each trial would have to fetch them again."""
_HISTORY = ("skillUsage", "pluginUsage", "projects")
"""Keys of .claude.json that record earlier use. `skillUsage` decides which descriptions fit."""
_REMOVED_TOOLS = (
    "ListAgents,SendMessage,RemoteTrigger,PushNotification,CronCreate,ScheduleWakeup,Monitor"
)
"""These tools reach other sessions, or act after the trial."""
_ALLOWED = ("Bash", "Skill", "Agent", f"mcp__{MOCK_SERVER}")
_REFUSED = ("WebFetch", "WebSearch")
_BARE_PROMPT = "Do what the user's message asks."
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    # A subagent in the background would still be at work after the result.
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
}
_SANDBOX = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
_MENTION = re.compile(r'(?<![!-~])@(?:"([^"#]+)|([^\s#]+)\b)')
_PLACEHOLDERS = (
    *(".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile"),
    *(".ripgreprc", ".vscode", ".zprofile", ".zshrc", ".claude/agents", ".claude/commands"),
    *(".claude/hooks", ".claude/launch.json", ".claude/loop.md", ".claude/output-styles"),
    *(".claude/routines", ".claude/scheduled_tasks.json", ".claude/settings.json"),
    *(".claude/settings.local.json", ".claude/skills", ".claude/workflows"),
)
"""While a command runs, Claude Code's sandbox puts an empty file at each of these paths."""


@frozen
class Delivery:
    instructions: Path | None
    skills: Mapping[str, File]
    """The SKILL.md of each skill that is not in a plugin."""
    plugins: Mapping[str, Path]
    hooks: Hooks


def scaffold() -> Json:
    """The choices here that change what the model is shown or may do."""
    return [_INSTRUCTIONS, _REMOVED_TOOLS, _ALLOWED, _REFUSED, _BARE_PROMPT, _SWITCHES, CONTINUE]


def own_home(trial: CliTrial) -> Path:
    return trial.folder / "claude"


def _snapshots(trial: CliTrial) -> Path:
    """Each command starts from a script here, which makes `rg`, `grep` and `find` call the CLI."""
    return own_home(trial) / "shell-snapshots"


def make_home(trial: CliTrial, users_home: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Give the trial its own folder for Claude Code's state, and return the variables for it."""
    moved = env.get("CLAUDE_CONFIG_DIR", "")
    state = login.state(users_home, env)
    own_home(trial).mkdir(mode=0o700)
    _snapshots(trial).mkdir()
    _saved(own_home(trial) / ".claude.json", {k: state[k] for k in state if k not in _HISTORY})
    for path in (path for pattern in _COPIED for path in users_home.glob(pattern)):
        shutil.copy(path, own_home(trial))
    # The login stays where it is, in a file or the keychain: renewing a copy would end the user's.
    kept = env.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", moved)
    if not kept and not MAC and (users_home / ".credentials.json").exists():
        kept = str(users_home)
    homes = {"CLAUDE_CONFIG_DIR": str(own_home(trial)), "CLAUDE_SECURESTORAGE_CONFIG_DIR": kept}
    return homes | _outer_home(trial, env)


def _outer_home(trial: CliTrial, env: Mapping[str, str]) -> dict[str, str]:
    """Claude Code adds to git's global ignore file, and makes folders all over HOME."""
    real, outer = Path(env.get("HOME") or Path.home()), trial.folder / "home"
    # A key helper, or a cloud's credentials, are found through HOME.
    link_entries(real, outer, but=(".cache", ".claude", ".config", *_START_UP))
    config = Path(env.get("XDG_CONFIG_HOME") or real / ".config")
    link_entries(config, outer / ".config", but=("git",))
    if MAC:
        # To name the login's folder would change its name in the keychain.
        (outer / ".claude").symlink_to(real / ".claude")
    else:
        link_entries(real / ".claude", outer / ".claude")
    moved = {"XDG_CONFIG_HOME": str(outer / ".config")} if "XDG_CONFIG_HOME" in env else {}
    return {"HOME": str(outer), **moved}


def confine(
    trial: CliTrial, delivery: Delivery, home: Path, shell: Mapping[str, str]
) -> dict[str, str]:
    """Prepare what commands and hooks start with, and return the variables for it."""
    if delivery.hooks.found:
        places = _places(trial, delivery, home)
        shared: dict[str, Access] = {
            "projects": "read",
            "session-env": "write",
            "plugins/data": "write",
        }
        for name, access in shared.items():
            (own_home(trial) / name).mkdir(parents=True)
            places[own_home(trial) / name] = access
        delivery.hooks.write_plan(trial.workspace, places, shell)
    # Claude Code runs this before each command, inside its sandbox.
    homes = {name: shell[name] for name in ("HOME", "XDG_CONFIG_HOME") if name in shell}
    exports = homes | delivery.hooks.env
    script = trial.folder / "exports.sh"
    lines = (f"export {name}={shlex.quote(value)}\n" for name, value in exports.items())
    script.write_text("".join(lines), encoding="utf-8", errors="replace")
    return {"CLAUDE_ENV_FILE": str(script)}


def private_mention(trial: CliTrial, text: str) -> str:
    """Why this text must not be sent, if an @path in it would attach what commands cannot read."""
    for found in () if trial.task.bare else _MENTION.finditer(text):
        named = found[1] or found[2]
        with suppress(ValueError):
            path = Path(os.path.realpath(trial.workspace.directory() / os.path.expanduser(named)))  # noqa: PTH111
            # `@/lib` and `@/home` are how many projects name their own modules.
            if len(path.parts) > 2 and os.path.exists(path):  # noqa: PTH110
                view = View(sandbox.places(trial.workspace) | {Path("/proc"): "hidden"})
                if view.access(path) in ("hidden", "private"):
                    return f"@{named} would attach a file from outside the workspace"
    return ""


async def deliver(trial: CliTrial) -> Delivery:
    wording, workspace = trial.task.wording, trial.workspace
    taken = workspace.paths()
    files: dict[str, File] = {}
    instructions = None
    if wording.instructions.strip():
        place = next((path for path in _INSTRUCTIONS if path not in taken), "CLAUDE.local.md")
        files[place] = File(wording.instructions.encode("utf-8"))
        instructions = workspace.directory() / place
        if "AGENTS.md" in taken and not any(path in taken for path in _INSTRUCTIONS[:2]):
            # Claude Code ignores the fixture's AGENTS.md once there is a CLAUDE.md, so import it.
            files[".claude/CLAUDE.md"] = File(b"@../AGENTS.md\n")
    skills = [skill for skill in wording.skills if skill.plugin is None]
    for skill in skills:
        files |= beneath(f".claude/skills/{skill.name}", skill.files)
    await git.deliver(workspace, files)
    hooks = Hooks(trial.folder / "hooks.json")
    try:
        copies = {**hooks.in_workspace(workspace, {*taken, *files})}
        trees = {name: hooks.in_plugin(tree) for name, tree in wording.plugins.items()}
    except OSError as error:
        raise Unknown("setup", f"cannot confine the hooks of this trial: {error}") from None
    for path, text in hooks.prompts.items():
        if why := private_mention(trial, text):
            raise Unknown("setup", f"in {path}, {why}; put that file in the fixture")
    if hooks.found and not (workspace.directory() / SETTINGS).exists():
        copies[SETTINGS] = File(b"{}\n")  # Or a hook could make it, and add hooks of its own.
    if copies:
        await git.deliver(workspace, copies)
    folder = workspace.directory()
    git.ignore(workspace, [name for name in _PLACEHOLDERS if not (folder / name).exists()])
    plugins = {name: trial.folder / "plugins" / name for name in wording.plugins}
    for name, place_of_plugin in plugins.items():
        place_of_plugin.mkdir(parents=True)
        disk.write_tree(place_of_plugin, trees[name])
    return Delivery(instructions, {s.name: s.files["SKILL.md"] for s in skills}, plugins, hooks)


def remove_placeholders(workspace: Workspace) -> None:
    """Placeholders left by an interrupted command would count as files that the agent created."""
    for name in set(_PLACEHOLDERS) - set(workspace.base):
        with suppress(OSError):
            path = workspace.directory() / name
            if workspace.resolve(name) == name and path.stat().st_size == 0:
                path.unlink()


def quiet(temporary: Path | str) -> dict[str, str]:
    """The variables of any start of Claude Code."""
    return _SWITCHES | {"CLAUDE_CODE_TMPDIR": str(temporary)}


def switches(trial: CliTrial) -> dict[str, str]:
    env = quiet(trial.temporary) | {"CLAUDE_CODE_MAX_RETRIES": str(trial.tier.retries)}
    # An @path in the text that a judge is shown must stay text.
    return env | ({"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"} if trial.task.bare else {})


def command_line(
    trial: CliTrial, delivery: Delivery, home: Path, private: Sequence[str], **more: Json
) -> list[str]:
    """`private` names the variables that the agent's shell must not get. `more` are settings."""
    folder = trial.workspace.directory()
    only_ours, no_others = managed.keep_servers_out()
    settings = login.settings(home) | no_others
    settings |= {
        "autoMemoryEnabled": False,
        "allowedHttpHookUrls": [],
        "claudeMdExcludes": [
            str(parent / name)
            for parent in folder.parents
            for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**")
        ],
        "permissions": _permissions(trial, delivery),
        "sandbox": _sandbox(trial, delivery, home, private),
    }
    argv = [str(trial.program), "-p", "--verbose", "--session-mirror"]
    argv += ["--input-format", "stream-json", "--output-format", "stream-json"]
    argv += ["--max-turns", str(trial.task.max_turns), "--permission-mode", "dontAsk"]
    argv += ["--setting-sources", "project", *only_ours]
    argv += ["--settings", _saved(trial.folder / "settings.json", settings | more)]
    if trial.task.bare:
        return [*argv, "--tools", "", "--disable-slash-commands", "--system-prompt", _BARE_PROMPT]
    # Otherwise the stream leaves out a subagent's own subagents, and a forked skill's fault.
    argv += ["--forward-subagent-text", "--disallowedTools", _REMOVED_TOOLS]
    for plugin in delivery.plugins.values():
        argv += ["--plugin-dir", str(plugin)]
    if trial.servers:
        # Without alwaysLoad the model would see the tools' names, but not their descriptions.
        each = {"type": "http", "alwaysLoad": True}
        servers = {"mcpServers": {n: {"url": url, **each} for n, url in trial.servers.items()}}
        argv += ["--mcp-config", _saved(trial.folder / "mcp.json", servers)]
    return argv


def sandbox_probe(program: Path, folder: Path) -> tuple[list[str], str]:
    """A command line, and the prompt that has it run a command. A slash command needs no model."""
    disk.write_tree(folder, {".claude/commands/probe.md": File(b"!`echo sandbox`\n")})
    only_ours, no_others = managed.keep_servers_out()
    settings = {"sandbox": _SANDBOX, "disableAllHooks": True, **no_others}
    argv = [str(program), "-p", "--verbose", "--allowedTools", "Bash", *only_ours]
    argv += ["--input-format", "stream-json", "--output-format", "stream-json"]
    return [*argv, "--settings", json.dumps(settings)], "/probe"


def _saved(path: Path, content: Json) -> str:
    path.write_text(json.dumps(content), encoding="utf-8")
    return str(path)


def _permissions(trial: CliTrial, delivery: Delivery) -> Json:
    writable = (trial.workspace.directory(), trial.temporary)
    allow = list(dict.fromkeys([*_ALLOWED, *(f"mcp__{name}" for name in trial.servers)]))
    allow += [f"Edit(/{place}/**)" for place in writable]
    allow += [f"Read(/{place}/**)" for place in (*writable, *delivery.plugins.values())]
    # With nobody to ask, these are refused, but the model still has them and an attempt is seen.
    return {"allow": allow, "ask": _REFUSED}


def _places(trial: CliTrial, delivery: Delivery, home: Path) -> dict[Path, Access]:
    places = sandbox.places(trial.workspace)
    places |= {home.resolve(): "hidden", trial.temporary: "write"}
    places |= dict.fromkeys(delivery.plugins.values(), "read")
    return places


def _sandbox(trial: CliTrial, delivery: Delivery, home: Path, private: Sequence[str]) -> Json:
    places, program = _places(trial, delivery, home), trial.program.resolve()
    # npm's `claude` may only start the real program, which is in a package beside it.
    packages = [folder for folder in program.parents if folder.name == "@anthropic-ai"]
    places |= dict.fromkeys([_snapshots(trial), program, *packages], "read")
    rules = list(View(places).rules())
    return {
        **_SANDBOX,
        "credentials": {"envVars": [{"name": name, "mode": "deny"} for name in private]},
        "filesystem": {
            "denyRead": [str(path) for path, access in rules if access in ("hidden", "private")],
            "allowRead": [str(path) for path, access in rules if access in ("read", "write")],
        },
    }
