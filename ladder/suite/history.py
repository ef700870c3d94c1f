"""ladder.history: a line for each counted run of a level on a tier.

What many lines have in common, a roster of scenarios or the parts of a wording, is written once as
a table, which they name by its hash. Git can merge the file line by line, in any order.
"""

import marshal
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from attrs import Factory, evolve, frozen
from cattrs.gen import make_dict_structure_fn, override

from ladder.core import layout
from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.files import digest
from ladder.core.results import Fingerprint, HistoryLine, Sides
from ladder.suite import edits, lines

_TABLES = ("roster", "wording")
_HEAD = lines.dump(())
KEY = attrgetter("run", "tier", "behaviour", "level")
"""What `HistoryLine.key` holds, at a tenth of its cost. A history may have 50,000 lines."""
_PLACE = attrgetter("at", "run", "tier", "behaviour", "level")


@frozen
class _File:
    data: bytes = b""
    tables: Mapping[str, dict[str, str]] = Factory(dict)
    entries: Sequence[HistoryLine] = ()


_last_read = [_File()]
"""A run reads the file many times, and between two of them it can have grown by little."""


def in_order(entries: Iterable[HistoryLine]) -> list[HistoryLine]:
    """From oldest to newest. Of an early and a late line of one run, only the late one."""
    latest: dict[object, HistoryLine] = {}
    for each in entries:
        other = latest.setdefault(key := KEY(each), each)
        if other is not each and _age(each) >= _age(other):
            latest[key] = each
    return sorted(latest.values(), key=_PLACE)


def _age(line: HistoryLine) -> tuple[str, bool, bool]:
    return line.written, line.status != "inconclusive", not line.partial


def read_history(root: Path) -> list[HistoryLine]:
    return list(_read(root / layout.HISTORY).entries)


def _read(path: Path) -> _File:
    data, known = path.read_bytes() if path.exists() else b"", _last_read[0]
    if data == known.data:
        return known
    if not (known.data.endswith(b"\n") and data.startswith(known.data)):
        known = _File()
    # A merge may put a line before its table, so a table is empty until its own line is read.
    tables = dict(known.tables)
    structure = _structure_fn()

    def build(fields: dict[str, Json]) -> HistoryLine | None:
        if "table" in fields:
            tables.setdefault(fields["table"], {}).update(fields["rows"])
            return None
        for field in _TABLES:
            if name := fields.get(field):
                fields[field] = tables.setdefault(name, {})
        return structure(fields, HistoryLine)

    rest = b"\n" * known.data.count(b"\n") + data[len(known.data) :]
    new = list(filter(None, lines.read(path, build, rest)))
    if not all(tables.values()):
        raise LadderError(f"{layout.HISTORY} has lost a line that others name; restore it from git")
    _last_read[0] = known = _File(data, tables, in_order([*known.entries, *new]))
    return known


@cache
def _structure_fn() -> Callable[[Mapping[str, Any], Any], HistoryLine]:
    """Values that many lines repeat are made once."""

    def shared(kind: Any) -> Any:
        made: dict[bytes, Any] = {}

        def hook(value: Json, _: object) -> Any:
            if (key := marshal.dumps(value, 2)) not in made:
                made[key] = lines.converter.structure(value, kind)
            return made[key]

        return override(struct_hook=hook)

    as_it_is = override(struct_hook=lambda table, _: table)
    return make_dict_structure_fn(
        HistoryLine,
        lines.converter,
        fingerprint=shared(Fingerprint),
        sides=shared(Sides),
        roster=as_it_is,
        wording=as_it_is,
    )


def record(root: Path, new: Iterable[HistoryLine]) -> None:
    """Add lines, or bring them up to date."""
    with edits.editing(root):
        old, added = _read(root / layout.HISTORY), in_order(new)
        whole = old.data.startswith(_HEAD) and old.data.endswith(b"\n")
        if whole and all(e.at > last.at for last in old.entries[-1:] for e in added):
            data = old.data + lines.dump(_records(added, old.tables)).removeprefix(_HEAD)
        else:
            data = lines.dump(_records(in_order([*old.entries, *added]), ()))
        edits.commit(root, {layout.HISTORY: data})


def _records(entries: Iterable[HistoryLine], known: Container[str]) -> Iterator[Json]:
    """`known` names the tables that the file already has."""
    names: dict[int, str] = {}
    written = set()
    for entry in entries:
        fields = lines.converter.unstructure(evolve(entry, roster={}, wording={}))
        for field, table in zip(_TABLES, (entry.roster, entry.wording), strict=True):
            if table:
                name = names.get(id(table)) or digest(list(table.items()))[:12]
                names[id(table)] = fields[field] = name
                if name not in written and name not in known:
                    written.add(name)
                    yield {"table": name, "rows": table}
        yield fields
