"""Committed files with one JSON record a line, which git can merge line by line."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from cattrs import BaseValidationError
from cattrs.preconf.json import make_converter

from ladder.core.errors import LadderError
from ladder.core.fields import Json

T = TypeVar("T")

FORMAT = 2
converter = make_converter(omit_if_default=True)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def read(path: Path, build: Callable[[dict[str, Json]], T], data: bytes | None = None) -> list[T]:
    """The records in a file, which may be absent. A line that cannot be read is never skipped.

    `data` is read in place of what is on disk.
    """
    records = []
    data = data or (path.read_bytes() if path.exists() else b"")
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            if fields.get("format", FORMAT) > FORMAT:
                raise LadderError(f"{path.name} is from a newer release of ladder; upgrade ladder")
            if len(fields) != 1 or "format" not in fields:
                records.append(build(fields))
        except (ValueError, LookupError, TypeError, AttributeError, BaseValidationError):
            remedy = "restore the file from git"
            if line.startswith((b"<<<<", b"====", b">>>>")):
                remedy = "it is a merge conflict: keep the lines of both sides"
            raise LadderError(f"{path.name}:{number} cannot be read; {remedy}") from None
    return records


def dump(records: Iterable[Json]) -> bytes:
    lines = (json.dumps(each, ensure_ascii=False) for each in ({"format": FORMAT}, *records))
    return "".join(line + "\n" for line in lines).encode("utf-8", "replace")
