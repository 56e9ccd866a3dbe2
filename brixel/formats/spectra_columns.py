"""Spectra that run down a table: a scan per column, or one scan with a preamble above it."""

import re
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from brixel.errors import InputError
from brixel.formats import body
from brixel.formats.bands import (
    AXIS_NAME,
    MIN_BANDS,
    MIN_BANDS_UNDER_ANY_NAME,
    OPTICAL_NM,
    could_be_wavelengths,
    is_evenly_spaced,
    make_axis,
    unit_in,
)
from brixel.formats.cells import HEAD_ROWS, MAX_COLUMNS, Row, Sheet
from brixel.formats.columns import Columns, names_sample
from brixel.formats.numbers import is_number
from brixel.formats.spectra_file import (
    SpectraFile,
    bare_spectra,
    file_id,
    finished,
    pick_signal,
    signal_type,
)
from brixel.spectra import Array, Axis
from brixel.traits import bare_name, standard_trait

_STARTS_WITH_NUMBER = re.compile(rb'[\s,;|"]*+[+.]?\d')
_SIGNAL_NAME = re.compile(
    r"(?:absorbance|reflectance|transmi(?:ttance|ssion)|intensity|counts|spectrum|raw|dark|white"
    r"|reference|(?:reference|sample)signal)(?:au|unitless|counts|percent)?"
)


@dataclass(frozen=True)
class ColumnBlock:
    start: int  # the index among the sheet's rows of the first band
    column: int  # that holds the axis
    labels: list[tuple[Row, list[str]]]  # the rows that head the scans, from the axis column on


def find_column_block(sheet: Sheet) -> ColumnBlock | None:
    """None unless the first column runs through a spectrum."""
    if sheet.choices.layout == "rows":
        return None
    for start, row in enumerate(sheet.rows[:HEAD_ROWS]):
        if not _STARTS_WITH_NUMBER.match(sheet.text, row.start, row.end):
            continue
        cells = sheet.cells(row)
        column = next((n for n, cell in enumerate(cells) if cell), 0)
        if any(any(sheet.cells(below)[:column]) for below in sheet.rows[start + 1 : start + 4]):
            continue  # numbered fruit, beside a blank corner
        head = _leading_numbers(sheet, start, column)
        if len(head) >= MIN_BANDS and len(cells) > column + 1:
            width = max(_width(cells), column + 2)
            block = ColumnBlock(start, column, _labels(sheet, start, column, width))
            return block if _runs_down(sheet, block, head) else None
    return None


def read_columns(sheet: Sheet, block: ColumnBlock) -> SpectraFile:
    heading = block.labels[0][1] if block.labels else []
    for row, (name, *cells) in block.labels:
        if 2 * sum(map(str.isdigit, name)) > len(name) and all(map(is_number, cells)):
            raise sheet.error(row.line, f"'{name[:40]}' looks like a mistyped wavelength")
    numbers = _read_numbers(sheet, block, heading)
    axis, values = _axis(sheet, block, numbers[:, 0]), np.ascontiguousarray(numbers[:, 1:].T)
    names = heading[1:] or [f"column {n + 2}" for n in range(len(values))]
    if any(re.fullmatch(AXIS_NAME, bare_name(name)) for name in names):
        raise InputError("it has several columns of wavelengths; keep the first only", sheet.source)
    for name, scan in zip(names, values, strict=True):
        if np.isnan(scan).all():
            raise InputError(f"the column '{name}' has no spectrum; delete it", sheet.source)
    are_signals = all(_SIGNAL_NAME.fullmatch(bare_name(name)) for name in names)
    if len(block.labels) < 2 and (len(values) == 1 or (are_signals and len(set(names)) > 1)):
        chosen = pick_signal(names, sheet.choices, sheet.source)
        spectra = bare_spectra(values[[chosen]], axis, [file_id(sheet.source)], sheet.source)
        spectra = finished(spectra, signal_type(names[chosen]), sheet.choices)
        return SpectraFile(spectra, "single", "file name", signals=names if len(names) > 1 else [])
    if not heading or are_signals:
        cause = f"its {len(values)} columns of values name no fruit; head each with its sample id"
        raise InputError(cause, sheet.source)
    return _labelled(sheet, block, values, axis)


def _labelled(sheet: Sheet, block: ColumnBlock, values: Array, axis: Axis) -> SpectraFile:
    """Rows above the bands are what columns beside them are in a table of rows."""
    names = [cells[0] for _, cells in block.labels]
    if not any(names_sample(name) or sheet.choices.role(name) == "id" for name in names):
        names[0] = "sample"
    lines = [block.labels[0][0].line] * len(values)
    labels = [cells[1:] for _, cells in block.labels]
    columns = Columns(sheet, body.Body(lines, names, labels, values))
    spectra = columns.spectra(values, axis, columns.take_scan_ids(AXIS_NAME) or [])
    return SpectraFile(finished(spectra, "", sheet.choices), "columns", "cells", columns.roles)


def _width(cells: list[str]) -> int:
    return max((n + 1 for n, cell in enumerate(cells) if cell), default=0)


def _leading_numbers(sheet: Sheet, start: int, column: int) -> Array:
    rows = map(sheet.cells, sheet.rows[start : start + 3 * MIN_BANDS_UNDER_ANY_NAME])
    cells = ("".join(row[column : column + 1]) for row in rows if any(row))
    plain = (cell.replace(",", ".") for cell in takewhile(is_number, cells))
    return np.array([float(c) for c in plain if re.fullmatch(r"\+?\d*\.?\d*(?:[eE].*)?", c, re.A)])


def _labels(sheet: Sheet, start: int, column: int, width: int) -> list[tuple[Row, list[str]]]:
    """The rows just above the bands that are as wide as they are."""
    labels: list[tuple[Row, list[str]]] = []
    for row in reversed(sheet.rows[:start]):
        cells = sheet.cells(row)
        if not any(cells):
            continue
        if len(cells) < width or _width(cells) < column + 2:
            break
        labels.insert(0, (row, cells[column:]))
        if _heads_scans(cells[column]) and not _states_units(cells[column:]):
            break
    if len(labels) > 1 and _states_units(labels[-1][1]):
        labels = labels[:-1] if _heads_scans(labels[0][1][0]) else labels[-1:]
    if labels and width - column == 2 and not bare_name(labels[0][1][0]).startswith("sample"):
        labels = labels[-1:]  # a preamble of settings is as wide as one spectrum
    width = max([width - column, *(_width(cells) for _, cells in labels[:1])])
    return [(row, (cells + [""] * width)[:width]) for row, cells in labels]


def _states_units(cells: list[str]) -> bool:
    """As in `nm,%,%`."""
    is_unit = re.fullmatch("|nm|[uμ]m|cm1|1cm|units?", bare_name(cells[0]))
    return bool(is_unit) and len(set(cells[1:]) - {""}) == 1


def _heads_scans(name: str) -> bool:
    return names_sample(name) or bool(re.fullmatch(f"|{AXIS_NAME}", bare_name(name)))


def _runs_down(sheet: Sheet, block: ColumnBlock, head: Array) -> bool:
    """Numbered fruit can look just like wavelengths, both down the side and along the top."""
    if sheet.choices.layout == "columns":
        return True
    corner, *names = block.labels[0][1] if block.labels else [""]
    unit = unit_in([corner]) or sheet.choices.axis_unit
    is_named = bool(re.fullmatch(AXIS_NAME, bare_name(corner)))
    if not could_be_wavelengths(head * 1000 if unit == "um" else head):
        return False
    if any(map(standard_trait, names)) or sheet.choices.role(corner):
        return False
    is_grid = len(head) >= MIN_BANDS_UNDER_ANY_NAME and is_evenly_spaced(head)
    counts_down = bool((np.diff(head) == 1).all())
    across = np.array(
        [float(n.replace(",", ".")) for n in names if re.fullmatch(r"\d+[.,]?\d*", n)]
    )
    if not (len(across) >= MIN_BANDS and across.min() >= OPTICAL_NM[0]):
        is_labelled = len(block.labels) > 1 or not block.labels
        is_signal = any(_SIGNAL_NAME.fullmatch(bare_name(name)) for name in names)
        is_plain = not names_sample(corner) and (
            not counts_down or is_signal or corner.lower() == "x"
        )
        return is_named or (is_grid and (is_labelled or is_plain))
    if not (is_named or (is_grid and not corner)):
        return False
    counts_across = bool((np.diff(across) == 1).all())
    if counts_across != counts_down:
        return counts_across
    if not is_grid or not is_evenly_spaced(across):
        return is_grid
    cause = "both its header and its first column could be wavelengths; choose the layout"
    raise InputError(f"{cause}, rows or columns", sheet.source)


def _read_numbers(sheet: Sheet, block: ColumnBlock, heading: list[str]) -> Array:
    rows = [
        (row, sheet.cells(row)[block.column :]) for row in sheet.rows[block.start :][:MAX_COLUMNS]
    ]
    if len(sheet.rows) - block.start > MAX_COLUMNS:
        raise InputError(f"it has more than the limit of {MAX_COLUMNS:,} bands", sheet.source)
    rows = [(row, cells) for row, cells in rows if not body.holds_no_data(cells or [""], heading)]
    names = heading or [str(n + 1) for n in range(_width(rows[0][1]))]
    numbers = []
    for row, cells in rows:
        with sheet.problems.noted():
            cells = body.fit_to_header(sheet, row, cells, names, slice(0, len(names)))
            numbers.append(sheet.numbers(cells, row.line, names))
            if np.isnan(numbers[-1][0]):
                raise sheet.error(row.line, "the row has no wavelength")
    sheet.problems.raise_any()
    steps = np.diff([row[0] for row in numbers])
    for wrong in np.flatnonzero(steps * np.median(steps) <= 0)[:1]:
        raise sheet.error(rows[wrong + 1][0].line, "the wavelength is repeated or out of order")
    return np.array(numbers)


def _axis(sheet: Sheet, block: ColumnBlock, centres: Array) -> Axis:
    above = [cell for row in sheet.rows[: block.start] for cell in sheet.cells(row)]
    heading = sheet.rows[sheet.rows.index(block.labels[0][0]) : block.start] if block.labels else []
    corner = ["".join(sheet.cells(row)[block.column :][:1]) for row in heading]
    unit = unit_in(corner) or unit_in(above, centres)
    try:
        return make_axis(centres, "", unit or sheet.choices.axis_unit)
    except ValueError as error:
        raise sheet.error(sheet.rows[block.start].line, str(error)) from error
