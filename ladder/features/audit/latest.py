"""Which logs the latest audit graded, and how, so that `label` can draw from them.

It is kept out of git, and holds nothing that was said in a log.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.verdict import Outcome
from ladder.store import codec
from ladder.suite import edits

_FILE = f"{layout.PRIVATE}/audit.json"


@frozen
class LatestAudit:
    folder: str
    """Where it was run. Its paths, and so the logs' names, start there."""
    paths: tuple[str, ...]
    workspace: str
    outcomes: Mapping[str, Mapping[str, Outcome]]
    """By log, and then by the name of a criterion, or `trigger_name`."""


def trigger_name(behaviour: str) -> str:
    return f"{behaviour}/trigger"


def keep_latest(root: Path, audit: LatestAudit) -> None:
    """An audit of a read-only suite still counts."""
    if os.access(root, os.W_OK):
        with edits.editing(root):
            edits.commit(root, {_FILE: codec.dumps(audit).encode("utf-8")})


def read_latest(root: Path) -> LatestAudit:
    if not (root / _FILE).exists():
        raise LadderError("no logs were audited here yet; run `ladder audit PATH` first")
    return codec.loads((root / _FILE).read_text("utf-8"), LatestAudit)
