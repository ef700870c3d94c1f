"""What the agents that run another program share: its environment, and how it may fail."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from ladder.core import layout
from ladder.core.agent import Tier, Workspace
from ladder.core.errors import Invalid, LadderError
from ladder.core.secrets import can_be_masked, is_secret, secrets_in
from ladder.core.text import nearest
from ladder.core.transcript import Ending
from ladder.models import address
from ladder.workspace import scratch, toolchains
from ladder.workspace.process import Child
from ladder.workspace.view import Access, View

_SURFACE = (*layout.PAIR_FOLDERS, layout.PRIVATE, ".git")
_VARIABLE = re.compile(r"\$\{?(\w+)", re.ASCII)
_NAMES_MODEL = re.compile(r"MODEL(_?(NAME|ID))?$", re.IGNORECASE)
_MODEL = re.compile(r"([a-z-]+[./])*(claude|gpt|gemini)(-[a-z\d.]{1,8})+(:\d)?")


def expanded(env: Mapping[str, str]) -> dict[str, str]:
    """A tier's `env` with each $NAME filled in, so that no key has to stand in ladder.toml."""
    return {name: os.path.expandvars(value) for name, value in env.items()}


def _taken(written: str) -> list[str]:
    """What a value of `env` takes from the user's environment, but for what every command gets."""
    names = set(_VARIABLE.findall(written)) - {*toolchains.NAMES, "PATH", "PWD", "TMPDIR"}
    return [os.environ[name].strip() for name in sorted(names) if name in os.environ]


def for_commands(env: Mapping[str, str], public: Collection[str]) -> dict[str, str]:
    """The part of a tier's `env` that a model's commands may have."""
    return {
        name: value
        for name, value in expanded(env).items()
        if name in public or not (is_secret(name, value) or _taken(env[name]))
    }


def secrets(env: Mapping[str, str], public: Collection[str]) -> tuple[str, ...]:
    """The values to mask. A name cannot tell what is secret, so where a value came from does."""
    private = {name: written for name, written in env.items() if name not in public}
    # Masked, every model would be recorded under one name, and every path would lose its start.
    taken = [v for name in private if not _NAMES_MODEL.search(name) for v in _taken(private[name])]
    taken = [value for value in taken if not _MODEL.fullmatch(value)]
    taken = [value for value in taken if not (value.startswith("/") and os.path.exists(value))]  # noqa: PTH110
    taken += [part for value in taken if "://" in value for part in address.credentials(value)]
    return (*secrets_in(expanded(private)), *filter(can_be_masked, taken))


def in_request(url: str, headers: Mapping[str, str]) -> tuple[str, ...]:
    """A request's secrets: what it takes from the environment, and the keys written out."""
    logins = (v for n, v in headers.items() if is_secret(n, v) or "auth" in n.lower())
    written = (*(each.rpartition(" ")[2] for each in logins), *address.credentials(url))
    taken = (*secrets(headers, ()), *secrets({"": url}, ()))
    return (*taken, *(each for each in written if "$" not in each and can_be_masked(each)))


def check_public(env: Mapping[str, str], public: Collection[str]) -> None:
    for name in public:
        if name not in env:
            raise Invalid(
                f"names {name}, which `env` lacks; {nearest(name, env)}", at=["public_env"]
            )


def check_variables(tier: Tier, env: Mapping[str, str]) -> None:
    """Refuse a $NAME that is not set, or the program would be given "$NAME" as its key."""
    for name in re.findall(r"\$\{?([A-Z_][A-Z\d_]*)\b", " ".join(env.values())):
        if name not in os.environ:
            raise LadderError(f"tier {tier.name} takes ${name}; set that variable")


def past_proxy(env: Mapping[str, str]) -> dict[str, str]:
    """The variables with which a program reaches ladder's servers, which a proxy could not."""
    direct = ",".join(filter(None, [env.get("no_proxy") or env.get("NO_PROXY"), "127.0.0.1"]))
    return {"NO_PROXY": direct, "no_proxy": direct}


def in_suite(root: Path, word: str) -> Path | None:
    """The file that a word of a command names from the suite's root, if it names one."""
    path = root / os.path.expanduser(word)  # noqa: PTH111
    return path.absolute() if os.path.isfile(path) else None  # noqa: PTH113


def own_view(root: Path, workspace: Workspace) -> View:
    """For a program of the user's own: all that the user can reach, but for the tests."""
    places: dict[Path, Access] = {Path("/"): "write", scratch.home(): "private"}
    for folder in (root, *workspace.hidden):
        # On a cluster `root` holds only the suite's code, and the suite may be on this node too.
        names = _SURFACE if folder == root or (folder / layout.CONFIG).is_file() else (".git",)
        places |= {(folder / name).resolve(): "hidden" for name in names}
        if (folder / "HEAD").is_file():
            places[folder.resolve()] = "hidden"  # The git folder of a linked work tree.
    return View(places | {workspace.directory(): "write"}, network=True)


async def died(name: str, child: Child) -> Ending:
    status = await child.status()
    return Ending("crash", f"{name} exited with status {status}: {child.complaint}".rstrip(": "))
