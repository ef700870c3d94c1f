"""What the agents that run another program share: its environment, and how it may fail."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from ladder.core.agent import Tier
from ladder.core.errors import LadderError
from ladder.core.transcript import Ending
from ladder.workspace.process import Child


def expanded(env: Mapping[str, str]) -> dict[str, str]:
    """A tier's `env` with each $NAME filled in, so that no key has to stand in ladder.toml."""
    return {name: os.path.expandvars(value) for name, value in env.items()}


def check_variables(tier: Tier, env: Mapping[str, str]) -> None:
    """Refuse a $NAME that is not set, or the program would be given "$NAME" as its key."""
    for name in re.findall(r"\$\{?([A-Z_][A-Z\d_]*)\b", " ".join(env.values())):
        if name not in os.environ:
            raise LadderError(f"the env of tier {tier.name} takes ${name}; set that variable")


def in_suite(root: Path, word: str) -> Path | None:
    """The file that a word of a command names from the suite's root, if it names one."""
    path = root / os.path.expanduser(word)  # noqa: PTH111
    return path.absolute() if os.path.isfile(path) else None  # noqa: PTH113


async def died(name: str, child: Child) -> Ending:
    status = await child.status()
    return Ending("crash", f"{name} exited with status {status}: {child.complaint}".rstrip(": "))
