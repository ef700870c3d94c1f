"""The folders and variables that let a confined shell use the user's compilers and interpreters.

These are lists of what is let in. A list of secrets to keep out could never be complete.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

_MANAGERS = (".asdf", ".bun", ".deno", ".nvm", ".pyenv", ".rbenv", ".rustup", ".sdkman", ".volta")
_STORES = (".cargo/git", ".cargo/registry", ".m2/repository", ".local/pipx", "go/pkg")
_SHARED = ("fnm", "mise", "pipx", "pnpm", "uv/python", "uv/tools")
_ROOTS = ("ASDF_DIR", "GOROOT", "JAVA_HOME", "NVM_DIR", "PYENV_ROOT", "RUSTUP_HOME", "VOLTA_HOME")
_SETTINGS = ("CARGO_HOME", "CONDA_PREFIX", "GOPATH", "PYENV_VERSION", "VIRTUAL_ENV")
_GENERAL = ("HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "TZ", "USER")
NAMES = (*_GENERAL, *_ROOTS, *_SETTINGS)


def _path() -> list[Path]:
    """PATH by real paths, since a link on the way to an entry may lie in a hidden folder."""
    entries = (Path(entry) for entry in os.get_exec_path())
    return list(dict.fromkeys(entry.resolve() for entry in entries if entry.is_absolute()))


def environment() -> dict[str, str]:
    """The user's variables that hold no secret."""
    kept = {name: os.environ[name] for name in NAMES if name in os.environ}
    return kept | {"PATH": os.pathsep.join(map(str, _path()))}


def installation(programs: Path) -> Iterator[Path]:
    """What the programs in a folder need in order to run."""
    prefix = programs.parent
    modules = [folder for folder in programs.parents if folder.name == "node_modules"]
    if modules:
        yield modules[-1]
    elif any(os.path.exists(prefix / mark) for mark in ("pyvenv.cfg", "conda-meta")):  # noqa: PTH110
        yield prefix
        # A virtual environment's interpreter is a link to one that is installed elsewhere.
        yield (programs / "python").resolve().parent.parent
    elif programs.name == "bin":
        yield from (prefix / name for name in ("bin", "include", "lib", "libexec"))
    else:
        yield programs


def folders(home: Path) -> set[Path]:
    found = [home / name for name in (*_MANAGERS, *_STORES, ".tool-versions")]
    found += [home / ".local/share" / name for name in _SHARED]
    found += [Path(os.environ[name]) for name in _ROOTS if os.environ.get(name)]
    for programs in (*_path(), Path(sys.executable).parent):
        found += installation(programs)
    return {folder.resolve() for folder in found if os.access(folder, os.R_OK)}
