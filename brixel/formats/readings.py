"""Tables of reference readings: a column per trait, or `trait` and `value` columns."""

import re
from pathlib import Path

import numpy as np

from brixel.errors import InputError
from brixel.formats.bands import names_bands
from brixel.formats.body import read_body
from brixel.formats.cells import Row, Sheet, find_table
from brixel.formats.columns import BATCH, POOL, Column, Columns, names_sample
from brixel.formats.numbers import is_number
from brixel.readings import Readings
from brixel.traits import bare_name, standard_trait, stated_unit, tidy_name

_TRAIT, _VALUE = "trait(?:name)?", "value"


def read_readings(path: Path, source: str = "") -> Readings:
    """Read a CSV, TSV or workbook. Messages call it `source`, by default its file name."""
    source = source or path.name
    sheet, header = find_table(path, source, _find_header)
    names = sheet.cells(header)
    columns = Columns(sheet, read_body(sheet, header))
    samples = columns.take_samples(corner="") or [""] * len(columns.lines)
    batch, region, pool = columns.take_text(BATCH), columns.take_regions(), columns.take_text(POOL)
    for line, sample, pooled in zip(columns.lines, samples, pool, strict=True):
        if not (sample or pooled):
            raise sheet.error(line, "the row has no sample id; fill it in or delete the row")
    if _has(names, _TRAIT) and _has(names, _VALUE):
        _widen(columns)
    traits = columns.take_traits()
    lines = np.array(columns.lines)
    return Readings(
        np.array(samples), batch, region, pool, traits, columns.descriptions, lines, source
    )


def _has(names: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, bare_name(name)) for name in names)


def _find_header(sheet: Sheet) -> Row:
    """The last row with an id column before the values begin. Rows above it are titles."""
    header = None
    for row, names in sheet.head():
        filled = [name for name in names if name]
        has_id = any(map(names_sample, filled)) or _has(filled, POOL)
        if has_id and names_bands(names):
            raise sheet.error(row.line, "this is a table of spectra, not of readings")
        has_blank_corner = not names[0] and any(map(standard_trait, filled))
        if (has_blank_corner or (has_id and len(filled) > 1)) and not any(map(is_number, filled)):
            if header is None or len(filled) > header[1]:
                header = row, len(filled)
        elif header and any(map(is_number, filled)):
            break
    if header is None:
        cause = "no header row names a 'sample' column and a trait, as in 'sample,brix'"
        raise InputError(cause, sheet.source)
    return header[0]


def _widen(columns: Columns) -> None:
    """Replace a long table's trait, value and unit columns by a column for each trait."""
    traits, values, units = (columns.take_text(name) for name in (_TRAIT, _VALUE, "units?"))
    # Other numbers in a long table describe the measurement, and repeat on every row.
    columns.describe([c for c in columns.left if c.name and not standard_trait(c.name)])
    wide: dict[str, Column] = {}
    for row, (trait, value, unit) in enumerate(zip(traits, values, units, strict=True)):
        if value and not trait:
            raise columns.sheet.error(columns.lines[row], f"the value '{value}' has no trait")
        if trait:
            name = f"{trait} ({unit})" if unit and not stated_unit(trait) else str(trait)
            blank = wide.get(tidy_name(name)) or Column(name, [""] * len(values))
            wide.setdefault(tidy_name(name), blank).cells[row] = str(value)
    columns.left += wide.values()
