"""Tables of reference readings: a column per trait, or `trait` and `value` columns."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from brixel.errors import InputError
from brixel.formats.bands import names_bands
from brixel.formats.body import read_body
from brixel.formats.cells import Row, Sheet, find_table
from brixel.formats.choices import NO_CHOICES, Choices
from brixel.formats.columns import BATCH, POOL, Column, Columns, names_sample
from brixel.formats.numbers import is_number
from brixel.readings import Readings
from brixel.traits import bare_name, standard_trait, stated_unit, tidy_name

_TRAIT, _VALUE = "trait(?:name)?", "value"


class NoReadings(InputError):
    """The file is not a table of readings at all."""


def read_readings(path: Path, source: str = "", choices: Choices = NO_CHOICES) -> Readings:
    """Read a CSV, TSV or workbook. Messages call it `source`, by default its file name."""
    source = source or path.name
    sheet, header = find_table(path, source, _find_header, choices)
    names = sheet.cells(header)
    columns = Columns(sheet, read_body(sheet, header))
    samples = columns.take_samples(corner="") or [""] * len(columns.lines)
    samples = [choices.ids.get(sample, sample) for sample in samples]
    batch, pool = columns.take_text(BATCH, "batch"), columns.take_text(POOL, "pool")
    region = columns.take_regions()
    for line, sample, pooled in zip(columns.lines, samples, pool, strict=True):
        if not (sample or pooled):
            columns.note(line, "the row has no sample id; fill it in or delete the row")
    if _has(names, _TRAIT) and _has(names, _VALUE):
        _widen(columns)
    traits = columns.take_traits()
    sheet.problems.raise_any()
    lines = np.array(columns.lines)
    return Readings(
        np.array(samples),
        batch,
        region,
        pool,
        traits,
        columns.descriptions,
        lines,
        source,
        columns.roles,
    )


def _has(names: list[str], pattern: str) -> bool:
    return any(re.fullmatch(pattern, bare_name(name)) for name in names)


def _find_header(sheet: Sheet) -> Row:
    """The last row with an id column before the values begin. Rows above it are titles."""
    header = None
    for row, names in sheet.head():
        filled = [name for name in names if name]
        has_id = any(map(names_sample, filled)) or _has(filled, POOL)
        has_id = has_id or any(sheet.choices.role(name) in ("id", "pool") for name in filled)
        if has_id and names_bands(names):
            raise NoReadings("this is a table of spectra, not of readings", sheet.source)
        has_blank_corner = not names[0] and any(map(standard_trait, filled))
        if (has_blank_corner or (has_id and len(filled) > 1)) and not any(map(is_number, filled)):
            if header is None or len(filled) > header[1]:
                header = row, len(filled)
        elif header and any(map(is_number, filled)):
            break
    if header is None:
        cause = "no header row names a 'sample' column and a trait, as in 'sample,brix'"
        raise NoReadings(cause, sheet.source)
    return header[0]


def _is_trait(column: Column) -> bool:
    return column.role == "trait" if column.role else bool(standard_trait(column.name))


def _widen(columns: Columns) -> None:
    """Replace a long table's trait, value and unit columns by a column for each trait."""
    traits, values, units = (columns.take_text(name, "long") for name in (_TRAIT, _VALUE, "units?"))
    # Other numbers in a long table describe the measurement, and repeat on every row.
    columns.describe([c for c in columns.left if c.name and not _is_trait(c)])
    wide: dict[str, Column] = {}
    for row, (trait, value, unit) in enumerate(zip(traits, values, units, strict=True)):
        if value and not trait:
            columns.note(columns.lines[row], f"the value '{value}' has no trait")
        if trait:
            name = f"{trait} ({unit})" if unit and not stated_unit(trait) else str(trait)
            blank = wide.get(tidy_name(name)) or Column(name, [""] * len(values))
            wide.setdefault(tidy_name(name), blank).cells[row] = str(value)
    chosen = [replace(c, role=columns.sheet.choices.role(c.name)) for c in wide.values()]
    columns.left += [column for column in chosen if column.role != "ignore"]
    columns.roles = {name: role for name, role in columns.roles.items() if role != "long"}
    columns.roles |= {column.name: "ignore" for column in chosen}
