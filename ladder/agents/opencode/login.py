"""How the user's own opencode reaches one provider. Nothing else of their settings is used."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from ladder.core.errors import LadderError
from ladder.core.fields import Json

_PREFIXES = {
    "amazon": "AWS",
    "github": "GITHUB(?=_TOKEN)",
    "google": "GOOGLE_GENERATIVE_AI",
    "google-vertex": "GOOGLE|GCP|VERTEX",
    "huggingface": "HF",
    "moonshotai": "MOONSHOT",
    "opencode": "OPENCODE(?=_API_KEY)",
    "togetherai": "TOGETHER",
    "vercel": "AI_GATEWAY",
    "zai": "ZHIPU",
    "zhipuai": "ZHIPU",
}
"""By the start of a provider's name, how its variables begin, if not with its first word."""
_STRING = r'("(?:\\.|[^"\\])*")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(_STRING + r"|,(?=\s*[]}])")


def folder(kind: str, env: Mapping[str, str]) -> Path:
    """The user's DATA, CONFIG or CACHE folder for opencode."""
    usual = Path.home() / (".local/share" if kind == "DATA" else f".{kind.lower()}")
    return Path(env.get(f"XDG_{kind}_HOME") or usual).absolute() / "opencode"


def merged(under: Json, over: Json) -> Json:
    if not (isinstance(under, Mapping) and isinstance(over, Mapping)):
        return over
    return {**under, **{key: merged(under.get(key), value) for key, value in over.items()}}


def _read(path: Path) -> dict[str, Json]:
    """JSON with comments. A file that it refers to is named from its own folder."""
    try:
        text = path.read_text(encoding="utf-8-sig") if path.exists() else ""
        text = _LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text))
        text = re.sub(r"\{file:(?![/~])", lambda _: f"{{file:{path.parent}/", text)
        return dict(json.loads(text.strip() or "{}"))
    except (OSError, ValueError, TypeError) as error:
        raise LadderError(f"cannot read opencode's settings in {path}: {error}") from None


@frozen
class Login:
    provider: str
    settings: Mapping[str, Json]
    """The provider's table in opencode.json."""
    file: Path
    """Where `opencode auth login` saves."""
    saved: Mapping[str, Json]
    """That file's logins, by provider."""
    variables: Mapping[str, str]
    catalogue: Path
    """The list of models that the user's opencode last fetched."""

    @classmethod
    def find(cls, provider: str, config: Mapping[str, Json], env: Mapping[str, str]) -> "Login":
        names = ("config.json", "opencode.json", "opencode.jsonc")
        paths = [folder("CONFIG", env) / name for name in names]
        paths += [Path(env["OPENCODE_CONFIG"]).absolute()] if env.get("OPENCODE_CONFIG") else []
        settings: Json = {}
        for each in (*map(_read, paths), config):
            settings = merged(settings, each.get("provider", {}).get(provider, {}))
        word = re.escape(provider.partition("-")[0].upper())
        known = [name for name in _PREFIXES if f"{provider}-".startswith(f"{name}-")]
        own = re.compile(rf"({_PREFIXES[max(known)] if known else word})_\w+")
        named = [*re.findall(r"\{env:(\w+)\}", json.dumps(settings)), *settings.get("env", ())]
        variables = {n: v for n, v in env.items() if v and (n in named or own.fullmatch(n))}
        file = folder("DATA", env) / "auth.json"
        catalogue = folder("CACHE", env) / "models.json"
        return cls(provider, settings, file, _read(file), variables, catalogue)

    @property
    def own(self) -> Mapping[str, Json]:
        return dict(self.saved.get(self.provider, {}))

    @property
    def renews(self) -> bool:
        return self.own.get("type") == "oauth"

    @property
    def options(self) -> Mapping[str, Json]:
        return dict(self.settings.get("options", {}))

    def account(self) -> str:
        """In the order in which opencode prefers them. Empty if there is none."""
        key = str(self.options.get("apiKey", ""))
        if key and not self.renews:
            named = re.fullmatch(r"\{env:(\w+)\}", key)
            if named and named[1] not in self.variables:
                return ""
            return f"the key in {named[1] if named else 'the settings of ' + self.provider}"
        if self.own:
            return f"opencode's saved {'login' if self.renews else 'key'} for {self.provider}"
        if keys := [name for name in self.variables if re.search("KEY$|TOKEN|PROFILE|CRED", name)]:
            return f"the key in {min(keys, key=lambda name: (not name.endswith('API_KEY'), name))}"
        return ""
