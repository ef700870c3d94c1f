"""Read users' tables (CSV, TSV, Excel, JSON, JSONL, YAML), and write CSV that is safe to open.

A cell from CSV or YAML is the text that was typed, so `no` and `1.10` are not converted. A cell
from JSON keeps its type. `TableRow.text` gives either kind as text.
"""

import csv
import io
import json
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from attrs import Factory, evolve, frozen

from ladder.core.errors import LadderError
from ladder.core.fields import Json
from ladder.core.text import counted, listed, shorten
from ladder.files import workbook, yaml
from ladder.files.blanks import as_id, trimmed
from ladder.files.documents import FileError, parse_json, parse_yaml, read_bytes, read_text

_SEPARATORS = ",;\t|"
_CELL_TEXT = re.compile(rf'(?: *"[^"]*")+|[^{_SEPARATORS}\r\n]+')
_MASK = "\N{REPLACEMENT CHARACTER}"
"""Stands for a cell's text, so that the sniffer goes by the shape of the rows alone.

It also favours pieces that look like words or numbers, and so would split `a, b;0,5` at commas.
"""
_LINE_END = re.compile(r"\r\n?|\n")
_SNIFFING = threading.Lock()
"""CleverCSV's sniffer is not thread-safe."""
_SAMPLE_ROWS = 50
_WRAPPER_DEPTH = 2
_FORMULA = re.compile(r"'*[\s=+@-]")
"""The start of a cell that a spreadsheet may run as a formula, after any `'` that escapes it."""


def normalised(name: str) -> str:
    """A name without its case, spacing or punctuation: `Should Trigger` is `shouldtrigger`."""
    return "".join(letter for letter in name.casefold() if letter.isalnum())


def cell_text(value: Json) -> str:
    """Trimmed text, nothing for null, and any other value as JSON."""
    if isinstance(value, str):
        return trimmed(value.replace("\r\n", "\n"))
    return "" if value is None else json.dumps(value, ensure_ascii=False)


class ColumnError(LadderError):
    """A table has no column that fits, or several."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(f"{path}: {problem}")
        self.problem = problem


@frozen
class TableRow:
    place: str
    """`line 7`, `item 7` in a JSON list, or `row 7` in a sheet."""
    cells: Mapping[str, Json]
    """The row's values by column name. A record from JSON or YAML may lack some columns."""

    def text(self, column: str | None) -> str:
        """A cell as trimmed text. Empty if the cell, or the column, is missing."""
        return "" if column is None else cell_text(self.cells.get(column))

    def id(self, column: str | None) -> str:
        """A cell that names something, and so is compared with other cells."""
        return as_id(self.text(column))


@frozen
class Table:
    path: Path
    columns: tuple[str, ...]
    rows: tuple[TableRow, ...]
    keys: tuple[str, ...] = ()
    """The keys that lead to the rows: `("evals",)` for the file `{"evals": [...]}`."""
    about: Mapping[str, Json] = Factory(dict)
    """The other values in the objects that wrap the rows, such as `skill_name`."""
    sheet: str = ""
    notes: tuple[str, ...] = ()
    """What a workbook hides from whoever looks at it."""

    def named(self, *names: str) -> list[str]:
        """Every column that has one of these names, whatever its case and punctuation.

        They come in the order of `names`.
        """
        wanted = dict.fromkeys(map(normalised, names))
        return [column for name in wanted for column in self.columns if normalised(column) == name]

    def find(self, *names: str, flag: str = "", chosen: str | None = None) -> str | None:
        """The column that has one of these names, or None. Several are an error.

        `flag` is the option with which the user can name the column, if there is one. `chosen` is
        the value that they gave it, which replaces `names` and must exist.
        """
        if chosen in self.columns:
            return chosen
        found = sorted(self.named(*(names if chosen is None else [chosen])), key=self.columns.index)
        if len(found) > 1:
            raise self._error(f"{' and '.join(map(repr, found))} could each be meant", flag, names)
        if not found and chosen is not None:
            raise self._error(f"no column is named {chosen!r}", flag, names)
        return found[0] if found else None

    def column(self, *names: str, flag: str = "", chosen: str | None = None) -> str:
        """Like `find`, but a missing column is an error."""
        found = self.find(*names, flag=flag, chosen=chosen)
        if found is None:
            raise self._error(f"no column is named {' or '.join(map(repr, names))}", flag, names)
        return found

    def _error(self, problem: str, flag: str, names: Sequence[str]) -> ColumnError:
        columns = listed([repr(shorten(column, 40)) for column in self.columns], 30)
        remedy = f"name one with {flag or f'the header `{names[0]}`'}"
        return ColumnError(self.path, f"{problem}. Its columns are {columns}; {remedy}")

    def mistake(self, row: TableRow, problem: str) -> LadderError:
        """An error that names the file and the row."""
        return LadderError(f"{self.path}, {row.place}: {problem}")


def read_table(path: Path) -> Table:
    """The file's one table, which has at least one row."""
    tables = read_tables(path)
    if len(tables) > 1 and tables[0].sheet:
        names = ", ".join(repr(table.sheet) for table in tables)
        remedy = f"name one, as in '{path.name}#{tables[0].sheet}'"
        raise LadderError(f"{path} has several sheets ({names}); {remedy}")
    # Beside a list of records, a list of tags or names is not a second table.
    tables = [table for table in tables if table.columns != ("value",)] or tables
    outermost = min(len(table.keys) for table in tables)
    tables = [table for table in tables if len(table.keys) == outermost]
    if len(tables) > 1:
        names = ", ".join(repr(".".join(table.keys)) for table in tables)
        raise LadderError(f"{path} holds several lists ({names}); keep one in a file")
    return tables[0]


def read_tables(path: Path) -> list[Table]:
    """Each list or sheet that has rows. Items that are not records get the column `value`."""
    path, sheet = workbook.file_and_sheet(path)
    suffix = path.suffix.lower()
    if suffix in workbook.SUFFIXES:
        tables = _sheet_tables(path, workbook.read_sheets(path, read_bytes(path), sheet))
    elif suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise FileError(path, f"{suffix} files are not read; save it as .xlsx")
    elif suffix in (".yaml", ".yml"):
        document = parse_yaml(read_text(path), path)
        tables = _lists(path, document.value, document.lines)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        tables = _json_tables(path, parse_json(read_text(path), path))
    else:
        tables = [_delimited(path, read_text(path))]
    tables = [table for table in tables if table.rows]
    if not tables:
        raise LadderError(f"{path} has no rows; give a header with rows, or a list of records")
    return tables


def _json_tables(path: Path, values: list[tuple[int, Json]]) -> list[Table]:
    if len(values) == 1 and (path.suffix.lower() == ".json" or isinstance(values[0][1], list)):
        return _lists(path, values[0][1], {})
    return [_records(path, [(f"line {line}", value) for line, value in values])]


def _lists(
    path: Path, value: Json, lines: Mapping[yaml.Place, int], at: tuple[str, ...] = ()
) -> list[Table]:
    if isinstance(value, list):
        found = [lines.get((*at, index)) for index in range(len(value))]
        places = [f"line {line}" if line else f"item {n}" for n, line in enumerate(found, 1)]
        return [_records(path, zip(places, value, strict=True), at)]
    if not isinstance(value, dict) or len(at) == _WRAPPER_DEPTH:
        return []
    about = {key: _cell(each) for key, each in value.items() if not isinstance(each, list)}
    return [
        evolve(table, about={**about, **table.about})
        for key, each in value.items()
        for table in _lists(path, each, lines, (*at, key))
    ]


def _records(path: Path, items: Iterable[tuple[str, Json]], keys: tuple[str, ...] = ()) -> Table:
    rows = []
    for place, item in items:
        record = item if isinstance(item, dict) else {"value": item}
        cells = {key: _cell(value) for key, value in record.items()}
        if any(value not in (None, "") for value in cells.values()):
            rows.append(TableRow(place, cells))
    columns = dict.fromkeys(key for row in rows for key in row.cells)
    return Table(path, tuple(columns), tuple(rows), keys)


def _cell(value: Json) -> Json:
    if isinstance(value, yaml.Bare):
        return None if yaml.typed(value) is None else str(value)
    return value


def _separator(text: str) -> str:
    """The character between cells. A table of one column has none, and gets a comma."""
    # Blank rows, and titles of one cell, say nothing about the separator.
    lines = _CELL_TEXT.sub(_MASK, text).splitlines()
    lines = [line for line in lines if _MASK in line and line != _MASK]
    sample = "\n".join(lines[:_SAMPLE_ROWS])
    if not set(sample) & set(_SEPARATORS) - {","}:
        return ","  # With nothing to choose from, save the 0.1 s that the import takes.
    import clevercsv

    with _SNIFFING:
        dialect = clevercsv.Sniffer().sniff(sample, _SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _split(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line on which it starts.

    This reads what a strict `csv.reader` with `skipinitialspace` reads. That reader refuses a cell
    over 128 KB, such as a transcript, unless its limit is raised for the whole process.
    """
    quoted, bare = r'"([^"]*(?:""[^"]*)*)"', rf'(?![ "])([^{separator}\r\n]*)'
    cell = re.compile(rf" *(?:{quoted}|{bare})([{separator}]|{_LINE_END.pattern}|\Z)")
    line, position = 1, 0
    while position < len(text):
        start, cells, ending = position, [], separator
        while ending == separator:
            if not (found := cell.match(text, position)):
                remedy = 'put the whole cell in quotes, and write each " inside it as ""'
                raise LadderError(f"{path}:{line}: a quote is not closed properly; {remedy}")
            cells.append(found[2] if found[1] is None else found[1].replace('""', '"'))
            ending, position = found[3], found.end()
        if _width(cells):
            yield line, cells
        line += len(_LINE_END.findall(text, start, position))


def _width(cells: Sequence[str]) -> int:
    """A row's width without the empty cells that a spreadsheet pads it with."""
    width = len(cells)
    while width and not trimmed(cells[width - 1]):
        width -= 1
    return width


def _header_index(rows: Sequence[tuple[int, list[str]]]) -> int:
    """The index of the first row that has the usual number of cells. Rows above it are titles."""
    widths = [_width(cells) for _, cells in rows[:_SAMPLE_ROWS]]
    wide = Counter(width for width in widths if width > 1)
    usual = min(wide, key=lambda width: (-wide[width], -width), default=1)
    return next(index for index, width in enumerate(widths) if width >= usual)


def _columns(header: Sequence[str], place: str) -> tuple[str, ...]:
    names = [trimmed(_unescaped(cell)) for cell in header]
    columns = tuple(name or f"column {number}" for number, name in enumerate(names, 1))
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise LadderError(f"{place}: two columns are named {twice[0]!r}; rename one")
    return columns


def _sheet_tables(path: Path, sheets: Sequence[workbook.Sheet]) -> list[Table]:
    unread = [f"the hidden sheet '{each.name}' was not read" for each in sheets if each.hidden]
    filled = [each for each in sheets if each.rows]
    tables = [_sheet_table(path, each, several=len(filled) > 1) for each in filled]
    return [evolve(table, notes=(*table.notes, *unread)) for table in tables]


def _sheet_table(path: Path, sheet: workbook.Sheet, several: bool) -> Table:
    (number, header), *body = sheet.rows[_header_index(sheet.rows) :]
    # Where a heading is merged over two rows, the lower one has the columns' own names.
    while body and body[0][0] in sheet.joined:
        number, lower = body.pop(0)
        header = [own or above for own, above in zip(lower, header, strict=True)]
    at = f"sheet '{sheet.name}', " * several + "row"
    width = max(_width(cells) for cells in (header, *(cells for _, cells in body)))
    columns = _columns(header[:width], f"{path}, {at} {number}")
    rows = tuple(
        TableRow(f"{at} {row}", dict(zip(columns, map(_unescaped, cells), strict=False)))
        for row, cells in body
    )
    hidden = sum(row in sheet.hidden_rows for row, _ in body)
    note = f"sheet '{sheet.name}' was read whole, with {counted(hidden, 'hidden row')}"
    return Table(path, columns, rows, sheet=sheet.name, notes=(note,) * bool(hidden))


def _delimited(path: Path, text: str) -> Table:
    separator = _separator(text)
    found = list(_split(path, text, separator))
    if not found:
        return Table(path, (), ())
    (line, header), *body = found[_header_index(found) :]
    columns = _columns(header[: _width(header)], f"{path}:{line}")
    rows = []
    for line, cells in body:
        # An unquoted separator would otherwise move every later cell into the wrong column.
        if _width(cells) > len(columns):
            problem = f"{_width(cells)} cells, but the header has {len(columns)}"
            raise LadderError(f"{path}:{line}: {problem}; quote text that holds {separator!r}")
        padded = [*map(_unescaped, cells), *[""] * (len(columns) - len(cells))]
        rows.append(TableRow(f"line {line}", dict(zip(columns, padded, strict=False))))
    return Table(path, columns, tuple(rows))


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _escaped(value: Json) -> Json:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def csv_text(columns: Sequence[str], rows: Iterable[Sequence[Json]]) -> str:
    """CSV in which no cell is a formula, and which `read_table` reads back as the same text.

    Save it with `encoding="utf-8-sig", newline=""`, so that a spreadsheet knows the encoding.
    """
    out = io.StringIO(newline="")
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_escaped, columns))
    writer.writerows(map(_escaped, row) for row in rows)
    return out.getvalue()
