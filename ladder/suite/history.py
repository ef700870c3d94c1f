"""ladder.history: a line for each counted run of a level on a tier.

What many lines have in common, a roster of scenarios or the parts of a wording, is written once as
a table, which they name by its hash. Git can merge the file line by line, in any order.
"""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from attrs import evolve

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.files import digest
from ladder.core.results import HistoryLine
from ladder.suite import edits, lines

_TABLES = ("roster", "wording")


def in_order(entries: Iterable[HistoryLine]) -> list[HistoryLine]:
    """From oldest to newest. Of an early and a late line of one run, only the late one."""
    by_age = sorted(entries, key=lambda e: (e.written, e.status != "inconclusive", not e.partial))
    return sorted({e.key: e for e in by_age}.values(), key=lambda e: (e.at, e.key))


def read_history(root: Path) -> list[HistoryLine]:
    tables: dict[str, Mapping[str, str]] = {"": {}}

    def build(fields: dict[str, Json]) -> tuple[HistoryLine, list[str]] | None:
        if "table" in fields:
            tables[fields["table"]] = dict(fields["rows"])
            return None
        named = [fields.pop(name, "") for name in _TABLES]
        return lines.converter.structure(fields, HistoryLine), named

    entries = []
    for line, (roster, wording) in filter(None, lines.read(root / layout.HISTORY, build)):
        if not {roster, wording} <= tables.keys():
            raise LadderError(
                f"{layout.HISTORY} has lost a line that others name; restore it from git"
            )
        entries.append(
            evolve(line, roster=tables[roster], wording=tables[wording]) if roster else line
        )
    return in_order(entries)


def record(root: Path, new: Iterable[HistoryLine]) -> None:
    """Add lines, or bring them up to date."""
    with edits.editing(root):
        entries = in_order([*read_history(root), *new])
        edits.commit(root, {layout.HISTORY: lines.dump(_records(entries))})


def _records(entries: Iterable[HistoryLine]) -> Iterator[Json]:
    names: dict[int, str] = {}
    written = set()
    for entry in entries:
        fields = lines.converter.unstructure(evolve(entry, roster={}, wording={}))
        for field, table in zip(_TABLES, (entry.roster, entry.wording), strict=True):
            if table:
                name = names.get(id(table)) or digest(list(table.items()))[:12]
                names[id(table)] = fields[field] = name
                if name not in written:
                    written.add(name)
                    yield {"table": name, "rows": table}
        yield fields
