"""Spreadsheet workbooks, as the tab-separated text of each sheet."""

import csv
import datetime
import io
import re
import zipfile
from pathlib import Path
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from brixel.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # XLSX and ODS; XLS
MAX_UNPACKED_BYTES = 1 << 30
MAX_CELLS = 30_000_000
_SHEET_PART = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,7})(\d{1,10})"[^>/]{0,150}>')


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def has_several_sheets(path: Path) -> bool:
    """Only for a file that has been read without error."""
    if not is_workbook(path):
        return False
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        return len(book.sheet_names) > 1


def read_workbook(path: Path, source: str) -> dict[str, str]:
    """The visible sheets by name. A line of the text is a row of the sheet."""
    try:
        _check_unpacked_size(path, source)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            return {sheet.name: _sheet_text(sheet, source) for sheet in sheets}
    except PasswordError as error:
        raise InputError("the workbook has a password; save it without one", source) from error
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # damage can make calamine panic, which is no Exception
        raise InputError(f"it is not a workbook, or it is damaged ({error})", source) from error


def _check_unpacked_size(path: Path, source: str) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES >> 20:,} MiB"
                raise InputError(f"it unpacks to more than the limit of {limit}; use CSV", source)
            for name in filter(_SHEET_PART.fullmatch, archive.namelist()):
                with archive.open(name) as part:
                    _check_extent(part, source)


def _check_extent(sheet: IO[bytes], source: str) -> None:
    """calamine sets memory aside for every cell up to the farthest one, even if that is a stray."""
    rows, letters, rest = 0, b"A", b""
    while piece := sheet.read(1 << 22):
        if cells := _FILLED_CELL.findall(rest + piece):
            rows = max(rows, int(cells[-1][1]))
            letters = max({letters, *(cell[0] for cell in cells)}, key=lambda c: (len(c), c))
        rest = piece[-200:]
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    if rows * columns > MAX_CELLS:
        cause = f"a sheet reaches column {letters.decode()} and row {rows:,}, past the limit of"
        raise InputError(f"{cause} {MAX_CELLS:,} cells; delete any stray cell", source)


def _sheet_text(sheet: CalamineSheet, source: str) -> str:
    if (sheet.total_height + 1) * (sheet.total_width + 1) > MAX_CELLS:
        raise InputError(f"sheet '{sheet.name}' is past the limit of {MAX_CELLS:,} cells", source)
    text = io.StringIO()
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    csv.writer(text, delimiter="\t").writerows(map(_cell_text, row) for row in rows)
    return text.getvalue()


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return " ".join(str(cell).splitlines())
