"""The sheets of an Excel workbook, as rows of text.

A cell gives its value and not its look: 50% is `0.5`, and a date is ISO. Only zeros that its
format adds are kept, since an id such as 00042 needs them.
"""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from attrs import frozen

from ladder.core import limits
from ladder.core.errors import Invalid
from ladder.core.text import nearest
from ladder.files.blanks import trimmed
from ladder.files.documents import FileError

SUFFIXES = (".xlsx", ".xlsm")
_WITH_SHEET = re.compile(r"(.+?\.xls[xm])#(.+)", re.IGNORECASE)
_DIGITS = 15
"""All that a spreadsheet keeps of a number."""
_PADDED = re.compile(r'(?:"([^"]*)")?(00+)')
_DECIMALS = re.compile(r"0\.(0+)")
_CONTROL = re.compile(r"_x00([01][0-9A-Fa-f])_")


@frozen
class Sheet:
    name: str
    hidden: bool
    rows: tuple[tuple[int, list[str]], ...] = ()
    """Each that is not blank, with its number. Blank columns are left out."""
    joined: frozenset[int] = frozenset()
    """The rows that share a merged cell with the row above. Each has that cell's text."""
    hidden_rows: frozenset[int] = frozenset()


def file_and_sheet(path: Path) -> tuple[Path, str | None]:
    """`cases.xlsx#May` names one sheet."""
    named = _WITH_SHEET.fullmatch(path.name)
    return (path.with_name(named[1]), named[2]) if named and not path.exists() else (path, None)


def read_sheets(path: Path, data: bytes, only: str | None = None) -> list[Sheet]:
    """Every sheet, or the one named. A hidden sheet has no rows unless it is named."""
    values, layout, uncomputed = _opened(path, data)
    with closing(values):
        names = [each.title for each in layout.worksheets]
        if only is not None and only not in names:
            raise FileError(path, f"it has no sheet '{only}'; {nearest(only, names)}")
        sheets = []
        for name in names if only is None else [only]:
            if only is None and layout[name].sheet_state != "visible":
                sheets.append(Sheet(name, hidden=True))
                continue
            try:
                sheets.append(_sheet(values[name], layout[name], uncomputed))
            except Invalid as error:
                other = f", or name another sheet as {path.name}#NAME" * (len(names) > 1)
                raise FileError(path, f"in sheet '{name}', {error}{other}") from None
        return sheets


def _opened(path: Path, data: bytes) -> tuple[Any, Any, bool]:
    """The workbook's values; its formulas and layout; and whether it asks to be computed anew."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(each.file_size for each in archive.infolist())
            if size <= limits.FILE_BYTES:
                uncomputed = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
                with warnings.catch_warnings(action="ignore"):
                    layout = load_workbook(io.BytesIO(data))
                    values = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
                return values, layout, uncomputed
    except Exception:  # openpyxl lets out whatever a damaged part gives rise to.
        remedy = "save it as .xlsx, with no password"
        raise FileError(path, f"not an Excel workbook that can be read; {remedy}") from None
    raise FileError(path, f"unpacked, it is over {limits.FILE_BYTES // limits.MB} MB; split it")


def _sheet(values: Any, layout: Any, uncomputed: bool) -> Sheet:
    texts: dict[int, dict[int, str]] = defaultdict(dict)
    with warnings.catch_warnings(action="ignore"):
        for cell in _cells(values):
            # A program that cannot compute a formula stores nothing for it, or 0.
            blank = cell.value is None and cell.data_type != "str"
            doubtful = blank or (uncomputed and cell.value == 0)
            if doubtful and layout.cell(cell.row, cell.column).data_type == "f":
                remedy = "open the file in a spreadsheet, recalculate and save it"
                raise Invalid(f"{cell.coordinate} is a formula with no stored value; {remedy}")
            if trimmed(text := _text(cell)):
                texts[cell.row][cell.column] = text
    joined: set[int] = set()
    for merged in layout.merged_cells.ranges:
        text = texts.get(merged.min_row, {}).get(merged.min_col, "")
        for row in range(merged.min_row + 1, merged.max_row + 1) if text else ():
            # A row that has nothing of its own is only the lower part of a tall one.
            if row in texts:
                texts[row][merged.min_col] = text
                joined.add(row)
    columns = sorted({column for own in texts.values() for column in own})
    rows = tuple((row, [own.get(each, "") for each in columns]) for row, own in texts.items())
    hidden = frozenset(row for row, look in layout.row_dimensions.items() if look.hidden)
    return Sheet(layout.title, False, rows, frozenset(joined), hidden)


def _cells(values: Any) -> Iterator[Any]:
    from openpyxl.cell.read_only import ReadOnlyCell

    # The size that a sheet declares may be too small, or a million empty rows.
    values.reset_dimensions()
    return (cell for row in values.iter_rows() for cell in row if isinstance(cell, ReadOnlyCell))


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        if abs(value) >= 10**_DIGITS:
            problem = f"{cell.coordinate} is a number of over {_DIGITS} digits, which gets rounded"
            raise Invalid(f"{problem}; format the column as text and enter it again")
        return _number(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date | time):
        return value.isoformat()
    return "" if value is None else _CONTROL.sub(lambda found: chr(int(found[1], 16)), str(value))


def _number(value: float, look: str) -> str:
    text = f"{value:.{_DIGITS}g}"
    if text.isdecimal() and (padded := _PADDED.fullmatch(look)):
        return (padded[1] or "") + text.zfill(len(padded[2]))
    if decimals := _DECIMALS.fullmatch(look):
        shown = f"{value:.{len(decimals[1])}f}"
        return shown if float(shown) == float(text) and not text.isdecimal() else text
    return text
