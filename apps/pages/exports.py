"""Any table as CSV or XLSX. Text stays text in both, and memory does not grow with the rows."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import chain, islice
from numbers import Real
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import xlsxwriter
from django.http import FileResponse, HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from apps.accounts.models import Project
from brixel.formats.csv_writer import append_rows

Rows = Iterable[Iterable[object]]

XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767
_CUT_SHORT = " [cut short: the CSV has all of it]"
_ROWS_PER_PIECE = 500


def is_wanted(request: HttpRequest) -> bool:
    """Whether a list page was asked for its table as a file."""
    return request.GET.get("format") in ("csv", "xlsx")


def name_in(project: Project, what: str) -> str:
    """A download's name. A file loses the page's banner, so this says if it is simulated."""
    return f"simulated {what}" if project.simulated else what


def download(
    request: HttpRequest, name: str, header: Sequence[str], rows: Rows
) -> HttpResponseBase:
    """XLSX for `?format=xlsx`, else CSV. `name` has no ending, and `rows` may be a generator.

    None and NaN are blank. Numbers, dates and times keep their type; anything else becomes text.
    """
    response: HttpResponseBase
    if request.GET.get("format") == "xlsx":
        response = FileResponse(_workbook(header, rows), content_type=XLSX_TYPE)
        return _attached(response, f"{safe_name(name)}.xlsx")
    return csv_download(name, header, rows)


def csv_download(
    name: str, header: Sequence[str], rows: Rows, *, for_excel: bool = True
) -> HttpResponseBase:
    """Excel needs a byte order mark to read UTF-8. Other programs may trip over one."""
    pieces = chain(["\ufeff"] * for_excel, _csv_pieces(chain([header], rows)))
    response = StreamingHttpResponse(pieces, content_type="text/csv; charset=utf-8")
    return _attached(response, f"{safe_name(name)}.csv")


def safe_name(name: str) -> str:
    """Fit for a header and for any file system."""
    printable = "".join(letter if letter.isprintable() else "_" for letter in name)
    return re.sub(r'[/\\:*?"<>|]', "_", printable).strip(". ")[:120] or "table"


def _attached(response: HttpResponseBase, filename: str) -> HttpResponseBase:
    response["Content-Disposition"] = str(content_disposition_header(True, filename))
    response["Cache-Control"] = "private, no-cache"
    return response


def _csv_pieces(rows: Rows) -> Iterator[str]:
    remaining = iter(rows)
    while some := list(islice(remaining, _ROWS_PER_PIECE)):
        piece = io.StringIO()
        append_rows(piece, (map(_as_csv, row) for row in some))
        yield piece.getvalue()


def _as_csv(value: object) -> object:
    if isinstance(value, datetime):
        local = timezone.localtime(value) if value.tzinfo else value
        return local.isoformat(timespec="seconds")
    return _yes_or_no(value) if isinstance(value, bool | np.bool_) else value


def _yes_or_no(value: object) -> str:
    return "yes" if value else "no"


def _workbook(header: Sequence[str], rows: Rows) -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115  # the response closes it
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        sheets = _Sheets(book, header)
        for row in rows:
            sheets.add(row)
    file.seek(0)
    return file


class _Sheets:
    """Rows that one sheet cannot hold go on to another, under the same header."""

    def __init__(self, book: Any, header: Sequence[str]) -> None:
        self._book, self._header = book, header
        self._bold = book.add_format({"bold": True, "num_format": "@"})
        self._text = book.add_format({"num_format": "@"})  # so 007 also survives being edited
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self._start_sheet()

    def add(self, row: Iterable[object]) -> None:
        if self._line == SHEET_ROWS:
            self._start_sheet()
        for column, value in enumerate(row):
            if value is not None:
                self._write(column, value)
        self._line += 1

    def _start_sheet(self) -> None:
        self._sheet, self._line = self._book.add_worksheet(), 0
        self._sheet.freeze_panes(1, 0)
        for column, title in enumerate(map(str, self._header)):
            self._sheet.set_column(column, column, min(max(len(title) + 2, 18), 40))
            self._write_text(column, title, self._bold)
        self._line = 1

    def _write(self, column: int, value: object) -> None:
        if isinstance(value, str):
            self._write_text(column, value, self._text)
        elif isinstance(value, bool | np.bool_):
            self._write_text(column, _yes_or_no(value), self._text)
        elif isinstance(value, Real) and not math.isinf(value):
            if not math.isnan(value):
                self._sheet.write_number(self._line, column, float(str(value)))
        elif isinstance(value, datetime):
            local = timezone.make_naive(value) if value.tzinfo else value
            self._sheet.write_datetime(self._line, column, local, self._moment)
        elif isinstance(value, date) and value.year >= 1900:  # spreadsheets know no earlier day
            self._sheet.write_datetime(self._line, column, value, self._day)
        else:
            self._write_text(column, str(value), self._text)

    def _write_text(self, column: int, text: str, style: Any) -> None:
        if len(text) > CELL_CHARACTERS:
            text = text[: CELL_CHARACTERS - len(_CUT_SHORT)] + _CUT_SHORT
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and write it unescaped.
            self._sheet.write_rich_string(self._line, column, text[0], text[1], text[2:], style)
        elif text:
            self._sheet.write_string(self._line, column, text, style)
