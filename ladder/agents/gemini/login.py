"""Which of the user's logins Gemini CLI runs on, found as the CLI itself finds it."""

import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dotenv import dotenv_values

from ladder.core.errors import LadderError

KEY, GOOGLE, VERTEX, CLOUD = (
    "gemini-api-key",
    "oauth-personal",
    "vertex-ai",
    "compute-default-credentials",
)
_CHOSEN_BY = {
    "GOOGLE_GENAI_USE_GCA": GOOGLE,
    "GOOGLE_GENAI_USE_VERTEXAI": VERTEX,
    "GEMINI_API_KEY": KEY,
    "GEMINI_CLI_USE_COMPUTE_ADC": CLOUD,
    "CLOUD_SHELL": CLOUD,
}
_SELECTED = re.compile(r'^(?:(?!//).)*"selectedType"\s*:\s*"([\w-]+)"', re.MULTILINE)
"""settings.json may hold comments, so it is no JSON."""
_SAVED = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
REMEDY = "set GEMINI_API_KEY, or run `gemini` and sign in"


def saved_variables(home: Path) -> dict[str, str]:
    for path in (home / ".env", home.parent / ".env"):
        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            values = dotenv_values(stream=file, interpolate=False)
            return {name: value for name, value in values.items() if value}
    return {}


def _by_variables(env: Mapping[str, str]) -> str:
    for name, kind in _CHOSEN_BY.items():
        if env.get(name) and (kind == KEY or env[name] == "true"):
            return kind
    return ""


def method(home: Path, inherited: Mapping[str, str], own: Mapping[str, str]) -> str:
    """What the tier's `own` variables name, else what the user chose in the CLI, else theirs."""
    chosen = None
    with suppress(OSError):
        chosen = _SELECTED.search((home / "settings.json").read_text("utf-8", "replace"))
    return _by_variables(own) or (chosen[1] if chosen else _by_variables(inherited))


def account(kind: str, env: Mapping[str, str]) -> str:
    if kind == KEY:
        return "the key in GEMINI_API_KEY" if env.get("GEMINI_API_KEY") else "the key that it saved"
    return {GOOGLE: "your Google sign-in", VERTEX: "Vertex AI", "": ""}.get(kind, "Google Cloud")


def check(kind: str, home: Path, env: Mapping[str, str]) -> None:
    elsewhere = {"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_ACCESS_TOKEN"} & set(env)
    elsewhere |= {"GEMINI_FORCE_ENCRYPTED_FILE_STORAGE"} & set(env)
    if not kind or (kind == GOOGLE and not elsewhere and not (home / _SAVED[0]).exists()):
        raise LadderError(f"Gemini CLI has no login in {home}; {REMEDY}")


def copy(home: Path, to: Path) -> None:
    """Google keeps a refresh token good when it is used, so renewing a copy harms nothing."""
    for name in _SAVED:
        with suppress(FileNotFoundError):
            shutil.copy(home / name, to / name)
