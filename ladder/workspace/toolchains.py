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
_APPLE = (
    *("Library/Developer", "Applications/Xcode*.app", "private/var/select"),
    *("private/var/db/xcode_select_link", "Library/Preferences/com.apple.dt.Xcode.plist"),
)
"""On macOS, /usr/bin/git and python3 only look up the real programs, through these."""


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


def apples(root: Path = Path("/")) -> list[Path]:
    return [path for pattern in _APPLE for path in root.glob(pattern)]


def _in_home(home: Path) -> list[Path]:
    shared = (f".local/share/{name}" for name in _SHARED)
    return [home / name for name in (*_MANAGERS, *_STORES, ".tool-versions", *shared)]


def folders(home: Path) -> set[Path]:
    found = _in_home(home)
    found += [Path(os.environ[name]) for name in _ROOTS if os.environ.get(name)]
    found += apples()
    for programs in (*_path(), Path(sys.executable).parent):
        found += installation(programs)
    return {folder.resolve() for folder in found if os.access(folder, os.R_OK)}


def link_home(home: Path, empty: Path) -> None:
    """Make `empty` a home folder that leads to the toolchains in `home`, and to nothing else."""
    empty.mkdir()
    # By name, since one of them may itself be a link to another disk.
    named = {path for path in _in_home(home) if path.exists()}
    inside = {path for path in named | folders(home) if home in path.parents}
    for path in (path for path in inside if inside.isdisjoint(path.parents)):
        link = empty / path.relative_to(home)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(path.resolve())
