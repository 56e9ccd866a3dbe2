"""CSV, TSV and workbook files as rows of cells."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brixel.errors import InputError
from brixel.formats.choices import NO_CHOICES, Choices
from brixel.formats.numbers import (
    decimal_mark,
    is_missing,
    is_number,
    parse_number,
    parse_plain_numbers,
)
from brixel.formats.problems import MOST_PER_FILE, Problems
from brixel.formats.text import Utf8, read_utf8
from brixel.formats.workbook import is_workbook, read_workbook
from brixel.spectra import Array

MAX_FILE_BYTES = 1 << 30
MAX_ROWS = 1 << 20  # a full worksheet, since Excel may save all its empty rows
MAX_COLUMNS = 20_000
MAX_LINE_BYTES = 50 * MAX_COLUMNS
HEAD_ROWS = 100  # the header is looked for in this many rows

SEPARATORS = "\t;|,"  # a tie goes to the first, since commas are also decimal marks
_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA_CELL = re.compile(
    r"(?:(?<=[\t;|])|^(?=.{0,40}[\t;|])) *+[+-]?\d+,\d+(?:[eE][+-]?\d+)? *(?=[\t;|]|$)"
)
_CONTENT = re.compile(rb"[^ \r]")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


class Row(NamedTuple):
    """Where a row stands: its line as an editor shows it, and its span in the sheet's text."""

    line: int
    start: int
    end: int


@dataclass(frozen=True)
class Sheet:
    """Delimited text. Rows are split only on demand, because a large table's cells are many."""

    text: Utf8
    separator: str
    source: str
    choices: Choices = NO_CHOICES

    @cached_property
    def rows(self) -> list[Row]:
        """Every row but blank lines."""
        return list(self._find_rows())

    @cached_property
    def mark(self) -> str:
        """The decimal mark, judged from rows spread over the sheet."""
        if self.choices.decimal:
            return self.choices.decimal
        width = len(self.cells(self.rows[-1]))
        rows = self.rows[:: 1 + len(self.rows) * width // 5000]
        return decimal_mark(cell for row in [*rows, self.rows[-1]] for cell in self.cells(row))

    @cached_property
    def problems(self) -> Problems:
        """What is wrong with single rows and cells. A reader raises these when it has seen all."""
        return Problems(MOST_PER_FILE)

    def head(self) -> Iterator[tuple[Row, list[str]]]:
        """The first rows that hold anything."""
        rows = ((row, self.cells(row)) for row in self.rows)
        return islice(((row, cells) for row, cells in rows if any(cells)), HEAD_ROWS)

    def below(self, header: Row) -> list[Row]:
        return self.rows[self.rows.index(header) + 1 :]

    def cells(self, row: Row) -> list[str]:
        return self.split(self.text[row.start : row.end], row.line)

    def split(self, text: bytes, line: int) -> list[str]:
        try:
            lines = [text.decode().lstrip("\r")]
            cells = next(csv.reader(lines, delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise self.error(line, "it holds a stray line break or an overlong cell") from error
        if len(cells) > MAX_COLUMNS:
            raise self.error(line, f"it has more than the limit of {MAX_COLUMNS:,} columns")
        return list(map(str.strip, cells))

    def number(self, cell: str, line: int, column: str) -> float:
        try:
            return parse_number(cell, self.mark, is_chosen=bool(self.choices.decimal))
        except ValueError as error:
            raise self.error(line, str(error), column) from error

    def numbers(self, cells: list[str], line: int, columns: Sequence[str]) -> Array:
        values = parse_plain_numbers(cells, self.mark)
        if values is None:
            return np.array([self.number(c, line, n) for c, n in zip(cells, columns, strict=True)])
        return values

    def error(self, line: int, cause: str, column: str = "") -> InputError:
        place = f"line {line}, column '{column}'" if column else f"line {line}"
        return InputError(f"{place}: {cause}", self.source)

    def _find_rows(self) -> Iterator[Row]:
        text = self.text
        line, start = 1, len(codecs.BOM_UTF8) if text[:3] == codecs.BOM_UTF8 else 0
        while start < len(text):
            if line > MAX_ROWS:
                raise InputError(f"it has more than the limit of {MAX_ROWS:,} rows", self.source)
            end = text.find(b"\n", start)
            end = len(text) if end < 0 else end
            if end - start > MAX_LINE_BYTES:
                raise self.error(line, f"it is longer than the limit of {MAX_COLUMNS:,} columns")
            lines = 1
            if text.find(b'"', start, end) >= 0 and text[start:end].count(b'"') % 2:
                end = self._end_of_quoted_row(start, line)
                lines += text[start:end].count(b"\n")
            if _CONTENT.search(text, start, end):
                yield Row(line, start, end)
            line, start = line + lines, end + 1

    def _end_of_quoted_row(self, start: int, line: int) -> int:
        """A quoted cell may hold line breaks, but an unclosed one must not swallow other rows."""
        separator = re.escape(self.separator)
        cell = rf'(?: *"(?:[^"]|"")*+"[ \r]*|(?! *")[^{separator}\n]*+)'
        row = re.compile(rf"{cell}(?:{separator}{cell})*(?=\n|\Z)".encode())
        if match := row.match(self.text, start):
            return match.end()
        raise self.error(line, "a quotation mark is opened and never closed")


def read_sheets(path: Path, source: str, choices: Choices = NO_CHOICES) -> list[Sheet]:
    """The sheets of a workbook that hold anything, or the one sheet of a text file."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20:,} MiB", source)
    if is_workbook(path):
        texts = {name: text for name, text in read_workbook(path, source).items() if text.strip()}
        sheets = [
            Sheet(text.encode(), "\t", f"{source}, sheet '{name}'" if len(texts) > 1 else source)
            for name, text in texts.items()
        ]
    else:
        sheets = [_read_delimited(path, source)]
    sheets = [replace(sheet, choices=choices) for sheet in sheets]
    if not any(sheet.rows for sheet in sheets):
        raise InputError("it is empty", source)
    return sheets


def find_table[Header](
    path: Path, source: str, find_header: Callable[[Sheet], Header], choices: Choices = NO_CHOICES
) -> tuple[Sheet, Header]:
    """The one sheet in which a header is found, with that header."""
    found, refusals = [], []
    for sheet in sorted(read_sheets(path, source, choices), key=lambda sheet: -len(sheet.text)):
        try:
            found.append((sheet, find_header(sheet)))
        except InputError as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    if len(found) > 1:
        names = " and ".join(sheet.source.removeprefix(f"{source}, ") for sheet, _ in found)
        raise InputError(f"{names} each hold a table; save the one you mean on its own", source)
    return found[0]


def read_number_grid(path: Path, source: str = "") -> Array:
    """A grid of numbers with no header, such as a height map. Empty cells are NaN."""
    sheet, _ = find_table(path, source or path.name, lambda sheet: None)
    rows = list(dropwhile(lambda row: _is_title(sheet.cells(row)), sheet.rows))
    if not rows:
        raise InputError("it holds no grid of numbers", sheet.source)
    if rows[0] != sheet.rows[0] and not any(sheet.cells(rows[0])):
        cause = "this empty row may belong to the title or to the grid; delete the title"
        raise sheet.error(rows[0].line, cause)
    width = len(sheet.cells(rows[0]))
    columns = [str(number + 1) for number in range(width)]
    grid, ends_in_separator, has_margin = [], width > 1, True
    for row in rows:
        cells = sheet.cells(row)
        if len(cells) != width:
            raise sheet.error(row.line, f"it has {len(cells)} cells, but the first row has {width}")
        ends_in_separator &= not cells[-1]
        has_margin &= not any(cells[-2:])
        grid.append(sheet.numbers(cells, row.line, columns))
    # Several empty columns are the background around a fruit, which belongs to the grid.
    return np.array(grid)[:, :-1] if ends_in_separator and not has_margin else np.array(grid)


def _is_title(cells: list[str]) -> bool:
    is_text = not (is_missing(cells[0]) or is_number(cells[0]))
    return is_text and sum(map(is_number, cells)) < 2


def _read_delimited(path: Path, source: str) -> Sheet:
    text = read_utf8(path, source)
    if _CONTROL.search(text, 0, 4096):
        raise InputError("it holds binary data; save the table as CSV in UTF-8, or as XLSX", source)
    if text.find(b"\n", 0) < 0:
        text = text[:].replace(b"\r", b"\n")  # Excel's "CSV (Macintosh)"
    return Sheet(text, _find_separator(text[:200_000].decode(errors="ignore")), source)


def _find_separator(head: str) -> str:
    """The separator that gives the most lines the same number of cells."""
    lines = _QUOTED.sub("", head).splitlines()[:HEAD_ROWS]
    lines = [_DECIMAL_COMMA_CELL.sub("", line) for line in lines]

    def agreeing_lines(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0)

    best = max(SEPARATORS, key=agreeing_lines)
    return best if agreeing_lines(best) else " "
