"""LMI Gocator's CSV: named blocks, one of which holds a grid of heights with its axes."""

import re
from itertools import takewhile
from pathlib import Path

import numpy as np

from brixel.errors import InputError
from brixel.formats.bands import is_evenly_spaced
from brixel.formats.cells import Row, Sheet, read_sheets
from brixel.spectra import Array

_CORNER = re.compile(rb"Y\\X", re.IGNORECASE)


def read_gocator(path: Path, source: str) -> tuple[Array, float, float] | None:
    """The heights and the pitch of their lines and samples, in mm. None for any other CSV."""
    sheet = read_sheets(path, source)[0]
    corners = [row for row in sheet.rows if _CORNER.search(sheet.text, row.start, row.start + 8)]
    corners = [row for row in corners if sheet.cells(row)[0].upper() == "Y\\X"]
    if not corners:
        return None
    if len(corners) > 1:
        raise InputError(f"it holds {len(corners)} surfaces; export one frame a file", source)
    across = list(takewhile(bool, sheet.cells(corners[0])[1:]))
    below = [(row, cells) for row in sheet.below(corners[0]) if any(cells := sheet.cells(row))]
    rows = list(takewhile(lambda pair: pair[1][0].lower() != "end", below))
    if len(rows) == len(below):
        raise InputError("the grid has no 'End' line, so the file is cut short", source)
    grid = np.array([_profile(sheet, row, cells, across) for row, cells in rows], ndmin=2)
    x_mm = sheet.numbers(across, corners[0].line, across)
    if min(len(rows), len(across)) < 3 or not all(map(is_evenly_spaced, (grid[:, 0], x_mm))):
        raise InputError("its X and Y do not form an even grid; export a uniform surface", source)
    return grid[:, 1:], _pitch(grid[:, 0]), _pitch(x_mm)


def _profile(sheet: Sheet, row: Row, cells: list[str], across: list[str]) -> Array:
    width = len(across) + 1
    if len(cells) < width or any(cells[width:]):
        raise sheet.error(row.line, f"it has {len(cells)} cells, but the grid has {width}")
    return sheet.numbers(cells[:width], row.line, ["Y", *across])


def _pitch(positions_mm: Array) -> float:
    return round(float(np.ptp(positions_mm)) / (len(positions_mm) - 1), 9)
