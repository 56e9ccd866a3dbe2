"""The rows under a table's header, as numbers for its bands and text for its other columns."""

import re
from dataclasses import dataclass
from itertools import chain

import numpy as np

from brixel.errors import InputError
from brixel.formats.cells import Row, Sheet
from brixel.spectra import Array
from brixel.traits import bare_name

MAX_VALUES = 200_000_000
COMPILED_FROM_BYTES = 16_000_000  # under this, loading the kernel takes longer than it saves
CHUNK_ROWS = 1000
NO_BANDS = slice(0, 0)
_TYPE_NAMES = {"int", "float", "str", "unicode", "bool", "nonetype", ""}  # under SCiO's header


@dataclass(frozen=True)
class Body:
    lines: list[int]
    names: list[str]  # of the columns that are not bands
    columns: list[list[str]]
    values: Array  # (rows, bands)


def read_body(sheet: Sheet, header: Row, bands: slice = NO_BANDS) -> Body:
    """Empty rows, remarks and copies of the header are left out, and bad rows are noted."""
    names, rows = sheet.cells(header), sheet.below(header)
    if len(rows) * len(names) > MAX_VALUES:
        raise InputError(f"it has more than the limit of {MAX_VALUES:,} cells", sheet.source)
    values = np.empty((len(rows), bands.stop - bands.start))
    texts: list[list[str] | None] = [None] * len(rows)
    if rows and bands.stop and len(sheet.text) >= COMPILED_FROM_BYTES:
        texts = _read_plain_rows(sheet, rows, names, bands, values)
    kept = {}
    for index, (row, text) in enumerate(zip(rows, texts, strict=True)):
        if text is None:
            cells = sheet.cells(row)
            if holds_no_data(cells, names):
                continue
            try:
                cells = fit_to_header(sheet, row, cells, names, bands)
                if bands.stop:
                    values[index] = sheet.numbers(cells[bands], row.line, names[bands])
            except InputError as error:
                sheet.problems.add(error)
                continue
            text = _outside(cells, bands)
        kept[index] = text
    if not kept:
        sheet.problems.raise_any()
        raise sheet.error(header.line, "the header has no rows under it")
    return Body(
        [rows[index].line for index in kept],
        _outside(names, bands),
        [list(column) for column in zip(*kept.values(), strict=True)],
        values if len(kept) == len(rows) else values[list(kept)],
    )


def _outside(cells: list[str], bands: slice) -> list[str]:
    return cells[: bands.start] + cells[bands.stop :]


def holds_no_data(cells: list[str], names: list[str]) -> bool:
    if not any(cells[1:]):
        return not any(cells) or _is_remark(cells[0])
    if all(cell.lower() in _TYPE_NAMES for cell in cells):
        return True
    return cells[1:] == names[1:]  # joined files repeat the header, perhaps after a byte-order mark


def _is_remark(text: str) -> bool:
    """Words, as opposed to a lone id or a row of numbers with the wrong separator."""
    is_wordy = sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))
    return text.startswith("# ") or not bare_name(text) or (is_wordy and len(text.split()) > 1)


def fit_to_header(
    sheet: Sheet, row: Row, cells: list[str], names: list[str], bands: slice
) -> list[str]:
    counts = f"it has {len(cells)} cells, but the header has {len(names)}"
    if len(cells) < bands.stop:
        raise sheet.error(row.line, f"{counts}; the row is cut short")
    if any(cells[len(names) :]):
        advice = "put quotes around cells that hold a separator or a decimal comma"
        raise sheet.error(row.line, f"{counts}; {advice}")
    return cells[: len(names)] + [""] * (len(names) - len(cells))


def _read_plain_rows(
    sheet: Sheet, rows: list[Row], names: list[str], bands: slice, values: Array
) -> list[list[str] | None]:
    """Fill `values` on several cores. Gives each row's other cells, or None if it is not plain."""
    from brixel.formats.number_kernel import parse_lines
    from brixel.parallel import ordered_map

    if sheet.separator in (" ", sheet.mark):
        return [None] * len(rows)
    text, separator = sheet.text, re.escape(sheet.separator)
    cell = rf'(?:"[^"\r\n]*"|[^"\r\n{separator}]*)'
    before_bands = re.compile(f"(?:{cell}{separator}){{{bands.start}}}".encode())
    after_bands = re.compile(rf"(?:{separator}{cell}){{{len(names) - bands.stop}}}\r?\n".encode())
    header, first_band = _outside(names, bands), names[bands.start].encode()

    # The kernel stops at a newline, which the last row may lack.
    heads = [before_bands.match(text, row.start) for row in rows[:-1]]
    starts = np.array(
        [h.end() if h else r.end for h, r in zip(heads, rows, strict=False)], np.int64
    )
    characters = np.frombuffer(text, np.uint8)

    def parse(part: slice) -> Array:
        marks = ord(sheet.separator), ord(sheet.mark)
        return parse_lines(characters, starts[part], *marks, values[:-1][part])

    def other_cells(row: Row, start: int, end: int) -> list[str] | None:
        if end < 0 or not after_bands.match(text, end):
            return None
        cells = sheet.split(text[row.start : start] + b" " + text[end : row.end], row.line)
        del cells[bands.start]
        may_be_header = cells[1:] == header[1:] and first_band in text[start : start + 40]
        return None if may_be_header else cells

    parts = [slice(first, first + CHUNK_ROWS) for first in range(0, len(starts), CHUNK_ROWS)]
    ends = chain.from_iterable(part.tolist() for part in ordered_map(parse, parts))
    return [*map(other_cells, rows, starts.tolist(), ends, strict=False), None]
