"""How opencode is given a trial's wording, and kept from everything else of the user's."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ladder.agents.coding import CONTINUE, CliTrial, link_entries
from ladder.agents.opencode.login import Login, merged
from ladder.agents.opencode.messages import REFUSAL
from ladder.agents.streaming import Confinement
from ladder.agents.streams import MOCK_SERVER
from ladder.core.fields import Json

ALLOWED = ("provider", "tool_output")
"""The keys of opencode.json that a tier may set."""
INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_PLUGIN = Path(__file__).with_name("plugin.js")
_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "PROJECT_CONFIG", "FFF")
_SETTINGS = {
    # These run a project's own programs outside the sandbox.
    **dict.fromkeys(("formatter", "lsp", "snapshot"), False),
    "agent": {"title": {"disable": True}},
    "compaction": {"auto": False, "prune": False},
    "enabled_providers": [],
}
# The sandbox and the plugin decide what lies out of reach.
_PERMISSIONS = {"webfetch": "deny", "websearch": "deny", "external_directory": "allow"}
_HOUR_MS = 3_600_000
_FETCHES_CODE = re.compile(rb'"(plugin|reference)s?"(?!\s*:\s*[{\[]\s*[}\]])|\\u00[67]')
"""A setting that names a plugin or a repository, or an escaped letter that could hide one."""


def scaffold() -> Json:
    """The choices here that change what the model is shown or may do."""
    return [_OFF, _SETTINGS, _PERMISSIONS, REFUSAL, MOCK_SERVER, CONTINUE]


def log(trial: CliTrial) -> Path:
    return trial.folder / "events"


def unconfined(folder: Path) -> Iterator[Path]:
    """What opencode would run as it starts, outside the sandbox, even with project settings off."""
    yield from folder.glob(".opencode/plugin*/*.[jt]s")
    for path in (*folder.glob("opencode.json*"), *folder.glob(".opencode/opencode.json*")):
        if path.is_file() and _FETCHES_CODE.search(path.read_bytes()):
            yield path


def make_home(
    trial: CliTrial, confinement: Confinement, login: Login, config: Mapping[str, Json]
) -> dict[str, str]:
    """Write the trial's own folders, and return the variables for them."""
    places = {kind: trial.folder / kind.lower() for kind in ("CONFIG", "DATA", "CACHE", "STATE")}
    settings, data = places["CONFIG"] / "opencode", places["DATA"] / "opencode"
    data.mkdir(parents=True)
    # A version manager's shim, or a cloud's credentials, are found through HOME.
    link_entries(Path.home(), trial.folder / "home", but=(".agents", ".claude", ".opencode"))
    # Through a link, a login that is renewed in a trial stays good for the user.
    if login.renews:
        (data / "auth.json").symlink_to(login.file)
    else:
        _write(data / "auth.json", {login.provider: login.own} if login.own else {})
    # Without these two, opencode fetches its package for plugins from npm.
    (settings / "node_modules").mkdir(parents=True)
    installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    _write(settings / "package-lock.json", installed)
    # That list is newer than opencode's own, and its other providers would slow each start.
    with suppress(OSError, ValueError, AttributeError):
        known = json.loads(login.catalogue.read_bytes()).items()
        models = {name: each for name, each in known if name == login.provider}
        _write(places["CACHE"] / "opencode/models.json", models)
    own = _config(trial, confinement, login, data / "tool-output")
    _write(trial.folder / "opencode.json", merged(config, own))
    return {
        **{f"XDG_{kind}_HOME": str(place) for kind, place in places.items()},
        **{f"OPENCODE_DISABLE_{each}": "1" for each in _OFF},
        "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
        "OPENCODE_CONFIG": str(trial.folder / "opencode.json"),
        "HOME": str(trial.folder / "home"),
        "SHELL": str(confinement.shell),
        # It unpacks native libraries there, which must be out of the commands' reach.
        "BUN_TMPDIR": str(trial.folder),
    }


def _write(path: Path, value: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


def _config(trial: CliTrial, confinement: Confinement, login: Login, outputs: Path) -> Json:
    folder = trial.workspace.directory()
    guard = {
        "log": str(log(trial)),
        "provider": login.provider,
        "refusal": REFUSAL,
        "writable": [str(each.resolve()) for each in confinement.writable],
        "guarded": [str(each.resolve()) for each in confinement.guarded],
        "outputs": str(outputs),
        "instructions": INSTRUCTIONS,
    }
    server = {"type": "remote", "oauth": False, "timeout": _HOUR_MS}
    return {
        **_SETTINGS,
        "provider": {login.provider: login.settings} if login.settings else {},
        "plugin": [[_PLUGIN.as_uri(), guard]],
        "shell": str(confinement.shell),
        "permission": {"*": "deny"} if trial.task.bare else _PERMISSIONS,
        "mcp": {name: {"url": url, **server} for name, url in trial.servers.items()},
        # With a project's settings off, opencode would not look for these either.
        "instructions": [str(folder / n) for n in INSTRUCTIONS if (folder / n).exists()][:1],
        "skills": {"paths": [str(each) for each in folder.glob(".opencode/skill*")]},
    }
