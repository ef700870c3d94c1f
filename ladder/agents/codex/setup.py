"""How Codex is given a trial's wording, and kept from everything else of the user's.

No flag stops Codex from loading the user's AGENTS.md and skills, so each trial has its own home.
"""

import os
import shlex
import tomllib
from collections.abc import Mapping
from pathlib import Path

import tomli_w

from ladder.agents.coding import CONTINUE, CliTrial, link_entries
from ladder.agents.streams import MOCK_SERVER
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.workspace import sandbox, toolchains

RESERVED = frozenset(
    {"model", "approval_policy", "default_permissions", "permissions", "sandbox_mode", "hooks"}
    | {"shell_environment_policy", "mcp_servers", "projects"}
)
"""Keys of config.toml that a tier may not set, since they confine and record the trial."""
INSTRUCTIONS = ("AGENTS.override.md", "AGENTS.md")
_CONNECTION = ("model_provider", "model_providers", "openai_base_url", "chatgpt_base_url")
_OFF = (
    # These reach the user's account or the network.
    *("apps", "plugins", "memories", "image_generation", "skill_mcp_dependency_install"),
    # A snapshot of the user's shell would hold their variables.
    "shell_snapshot",
    # With a custom provider, the model would see skills' names only.
    "omit_skill_descriptions",
    "unbounded_connection_retries",
)
_OFF_WHEN_BARE = ("shell_tool", "view_image", "goals", "sleep_tool", "model_catalog_lookup")
_DEFAULTS = {
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "web_search": "disabled",
    "allow_login_shell": False,
}
_SYSTEM = ("/usr", "/etc", "/opt", "/nix", "/snap")


def scaffold() -> Json:
    """The choices here that change what the model is shown or may do."""
    return [_DEFAULTS, _OFF, _OFF_WHEN_BARE, MOCK_SERVER, CONTINUE]


def home(trial: CliTrial) -> Path:
    return trial.folder / "codex"


def hook_folder(trial: CliTrial) -> Path:
    return trial.folder / "calls"


def connection(users_home: Path, own: Mapping[str, Json]) -> dict[str, Json]:
    """The tier's `own` settings, over what the user's config.toml says about reaching a model."""
    path = users_home / "config.toml"
    try:
        saved = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
    except (OSError, ValueError) as error:
        raise LadderError(f"cannot read Codex's settings in {path}: {error}") from None
    settings = {key: saved[key] for key in _CONNECTION if key in saved} | dict(own)
    # Another provider may not have Codex's default model, so the user's own goes with it.
    if "model" in saved and _server(settings) == _server(saved) != _server({}):
        settings["model"] = saved["model"]
    return settings


def _server(settings: Mapping[str, Json]) -> tuple[str, str | None]:
    return settings.get("model_provider", "openai"), settings.get("openai_base_url")


def provider(settings: Mapping[str, Json]) -> Mapping[str, Json]:
    return dict(settings.get("model_providers", {}).get(settings.get("model_provider"), {}))


def make_homes(
    trial: CliTrial, users_home: Path, settings: Mapping[str, Json], shell: Mapping[str, str]
) -> dict[str, str]:
    """Write the trial's HOME and CODEX_HOME, and return the variables for them."""
    outer = trial.folder / "home"
    for folder in (home(trial), hook_folder(trial)):
        folder.mkdir()
    # A version manager's shim, or a cloud's credentials, are found through HOME.
    link_entries(Path.home(), outer, but=(".agents", ".codex"))
    # Through a link, a login that is renewed in a trial stays good for the user.
    if (users_home / "auth.json").exists():
        (home(trial) / "auth.json").symlink_to(users_home / "auth.json")
    config = _config(trial, settings, shell)
    (home(trial) / "config.toml").write_text(tomli_w.dumps(config), encoding="utf-8")
    # Codex's own `git status` is unconfined, and would run a filter that `setup:` configured.
    # Its commands do not get this variable.
    return {"HOME": str(outer), "CODEX_HOME": str(home(trial)), "GIT_DIR": os.devnull}


def _config(trial: CliTrial, settings: Mapping[str, Json], shell: Mapping[str, str]) -> Json:
    off = (*_OFF, *(_OFF_WHEN_BARE if trial.task.bare else ()))
    record = f"cat > {shlex.quote(str(hook_folder(trial)))}/$$"
    hooks = [{"hooks": [{"type": "command", "command": record}]}]
    changed = {
        "HOME": shell.get("HOME", str(Path.home())),
        "XDG_CACHE_HOME": str(trial.temporary / "cache"),
    }
    config = {
        **_DEFAULTS,
        **settings,
        "features": dict.fromkeys(off, False) | settings.get("features", {}) | {"hooks": True},
        "approval_policy": "never",
        "default_permissions": "workspace",
        "permissions": {"workspace": {"filesystem": _filesystem(trial)}},
        "shell_environment_policy": {"include_only": [*shell, *changed], "set": changed},
        "hooks": {"PreToolUse": hooks, "PostToolUse": hooks},
    }
    if own := provider(settings):
        retries = {"request_max_retries": 0, "stream_max_retries": trial.tier.retries}
        config["model_providers"] = {settings["model_provider"]: {**retries, **own}}
    if trial.task.bare:
        config |= {"agents": {"enabled": False}, "skills": {"include_instructions": False}}
    if trial.servers:
        server = {
            "required": True,
            "default_tools_approval_mode": "approve",
            # Otherwise the model would have to search for the tools before it saw them.
            "omit_tools_from": ["deferred"],
        }
        config["mcp_servers"] = {
            name: {"url": url, **server} for name, url in trial.servers.items()
        }
    return config


def _filesystem(trial: CliTrial) -> dict[str, str]:
    """A list of what is let in, because Codex cannot let in a folder inside one that it denies."""
    places, folder = sandbox.places(trial.workspace), trial.workspace.directory()
    program = trial.program.resolve().parent
    readable = [path for path, access in places.items() if access == "read"]
    readable += [*toolchains.installation(program), *program.parent.glob("codex-*")]
    readable += [*map(Path, _SYSTEM), home(trial) / "skills", home(trial) / "tmp"]
    rules = {":minimal": "read"} | {str(path): "read" for path in readable}
    for path, access in places.items():
        if access in ("hidden", "private") and any(map(path.is_relative_to, readable)):
            rules[str(path)] = "deny"
    writable = [] if trial.task.bare else [folder, folder / ".git", trial.temporary]
    # Codex runs git outside its sandbox, and git runs the programs that these two name.
    guarded = filter(Path.exists, (folder, folder / ".git/config", folder / ".git/hooks"))
    return rules | {str(p): "read" for p in guarded} | {str(p): "write" for p in writable}
