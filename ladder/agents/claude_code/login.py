"""How the user's own Claude Code reaches a model: all of their settings that a trial keeps."""

import os
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ladder.agents.streams import Row, parse_row
from ladder.core.fields import Json

VARIABLES = re.compile(
    r"(ANTHROPIC|AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|VERTEX|CLOUD_ML)_\w+|"
    r"CLAUDE_CODE_(USE|SKIP|OAUTH|CLIENT|PROXY)_\w+|CLAUDE_(SECURESTORAGE_)?CONFIG_DIR|"
    r"CLAUDE_CODE_(CERT_STORE|HTTPS?_PROXY|ENABLE_PROXY_AUTH_HELPER|API_KEY_HELPER_TTL_MS)|"
    r"CLAUDE_CODE_(DISABLE_EXPERIMENTAL_BETAS|ATTRIBUTION_HEADER)|DISABLE_PROMPT_CACHING\w*|"
    r"API_TIMEOUT_MS|NODE_TLS_REJECT_UNAUTHORIZED"
)
_HELPERS = (
    *("apiKeyHelper", "proxyAuthHelper"),
    *("awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
)
_FOR_HELPERS = "LADDER_HELPER_VARIABLES"
_CLOUDS = {
    "BEDROCK": "your Amazon Bedrock account",
    "MANTLE": "your Amazon Bedrock account",
    "ANTHROPIC_AWS": "your AWS account",
    "VERTEX": "your Google Cloud account",
    "ANTHROPIC_GOOGLE_CLOUD": "your Google Cloud account",
    "FOUNDRY": "your Microsoft Foundry account",
}
_SUBSCRIPTION, _SAVED = "your Claude subscription", "Claude Code's saved login"
RENEWED = (_SUBSCRIPTION, _SAVED)
"""The accounts whose login Claude Code may renew by itself."""


def json_in(path: Path) -> Row:
    with suppress(OSError):
        return parse_row(path.read_bytes()) or {}
    return {}


def state(home: Path, env: Mapping[str, str]) -> Row:
    return json_in((home if env.get("CLAUDE_CONFIG_DIR") else home.parent) / ".claude.json")


def saved_variables(home: Path) -> dict[str, str]:
    saved = json_in(home / "settings.json").get("env")
    return {name: str(saved[name]) for name in saved} if isinstance(saved, dict) else {}


def _helpers(home: Path) -> dict[str, str]:
    saved = json_in(home / "settings.json")
    return {key: saved[key] for key in _HELPERS if saved.get(key) and isinstance(saved[key], str)}


def settings(home: Path) -> dict[str, Json]:
    """The user's helpers, each of which first takes what `for_helpers` gives, and model ids."""
    kept: dict[str, Json] = {
        key: f'eval "${_FOR_HELPERS}"; {command}' for key, command in _helpers(home).items()
    }
    if overrides := json_in(home / "settings.json").get("modelOverrides"):
        kept["modelOverrides"] = overrides
    return kept


def for_helpers(home: Path, env: Mapping[str, str]) -> dict[str, str]:
    """A helper may need any of the user's variables, which Claude Code itself must not obey."""
    if not _helpers(home):
        return {}
    own = {**os.environ, **saved_variables(home)}
    names = (name for name in own if name.isidentifier() and name not in (*env, "PWD"))
    # Without `command`, a name that the shell holds read-only would end it.
    lines = (f"command export {name}={shlex.quote(own[name])} 2>/dev/null" for name in names)
    return {_FOR_HELPERS: "\n".join(lines)}


def account(home: Path, env: Mapping[str, str]) -> str:
    """In the order in which a headless Claude Code chooses."""
    for name, cloud in _CLOUDS.items():
        if env.get(f"CLAUDE_CODE_USE_{name}", "").lower() in ("1", "true", "yes", "on"):
            return cloud
    stored = Path(env.get("CLAUDE_SECURESTORAGE_CONFIG_DIR") or home) / ".credentials.json"
    saved = state(home, env)
    keys = [f"the key in {n}" for n in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY") if env.get(n)]
    keys += ["the key from your apiKeyHelper"] * ("apiKeyHelper" in _helpers(home))
    subscribed = "claudeAiOauth" in json_in(stored)
    # On macOS the login is in the keychain, and this shows only that there is one.
    login = _SUBSCRIPTION if subscribed else _SAVED * ("oauthAccount" in saved)
    if keys:
        return keys[0] + f", not {login}" * bool(login)
    if env.get("CLAUDE_CODE_OAUTH_TOKEN"):
        return "the subscription of the token in CLAUDE_CODE_OAUTH_TOKEN"
    if saved.get("primaryApiKey") and not subscribed:
        return "the API key that `claude auth login` saved"
    return login
