"""The rows under a table's header, as numbers for its bands and text for its other columns."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from brixel.errors import InputError
from brixel.formats.cells import Row, Sheet
from brixel.spectra import Array

MAX_VALUES = 200_000_000
COMPILED_FROM_CHARACTERS = 16_000_000  # under this, loading the kernel takes longer than it saves
CHUNK_VALUES = 50_000  # small enough for a chunk's text to stay in the processor's cache
NO_BANDS = slice(0, 0)


@dataclass(frozen=True)
class Body:
    lines: list[int]
    names: list[str]  # of the columns that are not bands
    columns: list[list[str]]
    values: Array  # (rows, bands)


def read_body(sheet: Sheet, header: Row, bands: slice = NO_BANDS) -> Body:
    """Empty rows, remarks and copies of the header are left out."""
    names, rows = sheet.cells(header), sheet.below(header)
    if len(rows) * len(names) > MAX_VALUES:
        raise InputError(f"it has more than the limit of {MAX_VALUES:,} cells", sheet.source)
    values = np.empty((len(rows), bands.stop - bands.start))
    texts: list[list[str] | None] = [None] * len(rows)
    if bands.stop and len(sheet.text) >= COMPILED_FROM_CHARACTERS:
        texts = _read_plain_rows(sheet, rows, names, bands, values)
    kept = {}
    for index, (row, text) in enumerate(zip(rows, texts, strict=True)):
        if text is None:
            cells = sheet.cells(row)
            if _holds_no_data(cells, names):
                continue
            cells = _fit_to_header(sheet, row, cells, names, bands)
            if bands.stop:
                values[index] = sheet.numbers(cells[bands], row.line, names[bands])
            text = _outside(cells, bands)
        kept[index] = text
    if not kept:
        raise sheet.error(header.line, "the header has no rows under it")
    return Body(
        [rows[index].line for index in kept],
        _outside(names, bands),
        [list(column) for column in zip(*kept.values(), strict=True)],
        values if len(kept) == len(rows) else values[list(kept)],
    )


def _outside(cells: list[str], bands: slice) -> list[str]:
    return cells[: bands.start] + cells[bands.stop :]


def _holds_no_data(cells: list[str], names: list[str]) -> bool:
    if not any(cells[1:]):
        return not any(cells) or _is_remark(cells[0])
    return cells[1:] == names[1:]  # joined files repeat the header, perhaps after a byte-order mark


def _is_remark(text: str) -> bool:
    """Words, as opposed to a lone id or a row of numbers with the wrong separator."""
    is_wordy = sum(map(str.isalpha, text)) > sum(map(str.isdigit, text))
    return text.startswith("# ") or (is_wordy and len(text.split()) > 1)


def _fit_to_header(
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

    separator, after = sheet.separator, len(names) - bands.stop
    if separator in (" ", sheet.mark):
        return [None] * len(rows)
    step = 1 + CHUNK_VALUES // values.shape[1]

    def cut(row: Row) -> tuple[str, list[str] | None]:
        *before, rest = sheet.text[row.start : row.end].split(separator, bands.start)
        spectrum, *behind = rest.rsplit(separator, after)
        others = before + behind
        if "\n" in spectrum or any(cell.count('"') % 2 for cell in others):
            return "", None
        cells = sheet.split(separator.join([*others, " "]), row.line)[:-1]
        is_header = cells[1:] == _outside(names, bands)[1:] and spectrum.startswith(names[bands][0])
        is_plain = len(cells) == bands.start + after and not is_header
        return spectrum, cells if is_plain else None

    def read_chunk(start: int) -> list[list[str] | None]:
        spectra, others = zip(*map(cut, rows[start : start + step]), strict=True)
        text = np.frombuffer("\n".join([*spectra, ""]).encode(), np.uint8)
        chunk = values[start : start + step]
        parsed = parse_lines(text, ord(separator), ord(sheet.mark), chunk)
        parsed &= ~np.isnan(chunk[:, 0])  # may be an empty row or a remark
        return [cells if plain else None for cells, plain in zip(others, parsed, strict=True)]

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return [row for chunk in pool.map(read_chunk, range(0, len(rows), step)) for row in chunk]
