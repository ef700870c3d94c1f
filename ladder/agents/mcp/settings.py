"""A server's settings with their variables filled in, and the secrets among them."""

import os
import re
from pathlib import Path

from ladder.agents import programs
from ladder.core.mcp import Server
from ladder.core.transcript import Unknown

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}|\$([A-Z_][A-Z\d_]*)\b", re.ASCII)


def _places(server: Server, workspace: Path | None) -> dict[str, str]:
    places = {"SUITE": str(server.root)}
    if workspace:
        places |= dict.fromkeys(("WORKSPACE", "CLAUDE_PROJECT_DIR", "PWD"), str(workspace))
    if server.plugin:
        places["CLAUDE_PLUGIN_ROOT"] = str(server.root / Path(server.plugin).expanduser())
    return places


def filled(text: str, server: Server, workspace: Path | None = None) -> str:
    values = {**os.environ, **_places(server, workspace)}

    def value(found: re.Match[str]) -> str:
        name, default = found[1] or found[3], found[2]
        if default is None and name not in values:
            raise Unknown("setup", f"[mcp.{server.name}] takes ${name}; set that variable")
        return values.get(name) or default or ""

    return _VARIABLE.sub(value, text)


def _relative_words(server: Server) -> list[str]:
    """The words of its command that could mean the same place on any machine, filled in."""
    places = _places(server, None)
    words = (w for w in server.command if not w.startswith(("/", "~")))
    return [_VARIABLE.sub(lambda f: places.get(f[1] or f[3], f[0]), word) for word in words]


def own_files(server: Server) -> list[Path]:
    """The files that its command names from the suite or its plugin."""
    return [path for w in _relative_words(server) if (path := programs.in_suite(server.root, w))]


def own_folders(server: Server) -> list[Path]:
    """The folders that its command names through $SUITE."""
    paths = (Path(word.rpartition("=")[2]) for word in _relative_words(server))
    return [path for path in paths if path.is_relative_to(server.root) and path.is_dir()]


def secrets(server: Server) -> tuple[str, ...]:
    """What it takes from the user's environment, and the keys that are written out."""
    words = {str(number): word for number, word in enumerate(server.command)}
    taken = (value for table in (server.env, words) for value in programs.secrets(table, ()))
    return (*taken, *programs.in_request(server.url, server.headers))
