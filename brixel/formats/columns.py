"""What a table's named columns mean: the fruit, its readings and its descriptions."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from brixel.errors import InputError
from brixel.formats.body import Body
from brixel.formats.cells import Sheet
from brixel.formats.csv_writer import restore_text
from brixel.formats.numbers import is_missing, is_number
from brixel.spectra import BOTTOM, TOP, WHOLE, Array
from brixel.traits import (
    bare_name,
    standard_trait,
    stated_unit,
    tidy_name,
    trait_keys,
    unit_description,
)

# Patterns over names without case or punctuation. Of several id columns the earliest pattern wins.
_NUMBERED = "(?:id|name|no|nr|num|number|code)"
BATCH, POOL = f"batch{_NUMBERED}?", f"pool{_NUMBERED}?"
_SAMPLE_NAMES = (
    "sample",
    f"(?:fruit|berry){_NUMBERED}",
    f"samples|sample{_NUMBERED}|amostras?|muestras?|echantillon",
    "fruit|berry|fruto",
    f"observationunit{_NUMBERED}?|(?:unique)?id|identifier|name",
)
_DESCRIPTION = re.compile(
    r"genotype|cultivar|variety|accession|germplasm|clone|line|family|cross|species|rootstock|plot"
    r"|block|row|tree|vine|plant|tray|lot|orchard|site|location|trial|treatment|season|year|date"
    r"|time|timestamp|createdat|rep|repeat|replicate|scan|side|set|operator|person|device|instrument"
    r"|notes?|comments?|remarks?|sample|fruit|id|name|(?:plot|scan|device|tree|plant|row|tray)id"
)
_DESCRIPTION_ENDING = re.compile(rf".*[ _.-](?:{_NUMBERED}|units?|date|time)\.?")
_SUMMARY = re.compile(r"mean|average|avg|median|total|sum|sd|stdev|stddev|std", re.IGNORECASE)
_REGIONS = {"top": TOP, "apex": TOP, "bottom": BOTTOM, "base": BOTTOM, "whole": WHOLE, "": WHOLE}


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]


class Columns:
    """A table's columns. Each is taken once, and those left are traits or descriptions."""

    def __init__(self, sheet: Sheet, body: Body) -> None:
        self.sheet = sheet
        self.lines = body.lines
        self.descriptions: dict[str, Array] = {}
        self.left = [
            Column(restore_text(name), [restore_text(cell) for cell in cells])
            for name, cells in zip(body.names, body.columns, strict=True)
            if name or any(cells)
        ]
        for name, uses in Counter(tidy_name(column.name) for column in self.left).items():
            if name and uses > 1:
                raise InputError(f"{uses} columns are headed '{name}'; rename one", sheet.source)

    def take(self, pattern: str) -> Column | None:
        for column in self.left:
            if re.fullmatch(pattern, bare_name(column.name)):
                self.left.remove(column)
                return column
        return None

    def take_text(self, pattern: str) -> Array:
        column = self.take(pattern)
        return _text(column.cells if column else [""] * len(self.lines))

    def take_samples(self, corner: str) -> list[str] | None:
        """The fruit's ids as typed. `corner` matches names that do only for the first column."""
        first = self.left[0] if self.left else None
        column = next(filter(None, map(self.take, _SAMPLE_NAMES)), None)
        if first and first is not column and re.fullmatch(corner, bare_name(first.name)):
            self.left.remove(first)  # beside a named id column, this is a row index
            column = column or first
        for line, sample in zip(self.lines, column.cells if column else [], strict=False):
            if _SUMMARY.fullmatch(sample):
                raise self.sheet.error(
                    line, f"'{sample}' is a summary, not a fruit; delete the row"
                )
        return column.cells if column else None

    def take_regions(self) -> Array:
        """Other names mean the whole fruit, and are kept as a description."""
        typed = self.take_text("region")
        names = [bare_name(name) for name in typed.tolist()]
        if not set(names) <= set(_REGIONS):
            self.descriptions["region"] = typed
        return np.array([_REGIONS.get(name, WHOLE) for name in names])

    def describe(self, columns: list[Column]) -> None:
        """Take some columns as descriptions."""
        for column in columns:
            self.left.remove(column)
            self.descriptions[tidy_name(column.name)] = _text(column.cells)

    def take_traits(self) -> dict[str, Array]:
        """Take all that are left. Those that hold no readings become descriptions."""
        for column in self.left:
            if not column.name:
                line, cell = next(p for p in zip(self.lines, column.cells, strict=True) if p[1])
                raise self.sheet.error(line, f"'{cell[:40]}' stands in a column that has no name")
        self.describe([column for column in self.left if not _holds_readings(column)])
        columns, self.left = self.left, []
        traits = {}
        for key, column in zip(trait_keys([c.name for c in columns]), columns, strict=True):
            traits[key] = self._readings(column)
            if standard_trait(key) and key != "brix" and (unit := stated_unit(column.name)):
                self.descriptions[unit_description(key)] = np.full(len(self.lines), unit)
        return traits

    def _readings(self, column: Column) -> Array:
        cells = zip(column.cells, self.lines, strict=True)
        values = np.array([self.sheet.number(cell, line, column.name) for cell, line in cells])
        if trait := standard_trait(column.name):
            for row in np.flatnonzero((values < 0) | (values > trait.ceiling)):
                cause = f"{column.cells[row]} is not a possible reading of {trait.label}"
                raise self.sheet.error(self.lines[row], cause, column.name)
        return values


def names_sample(name: str) -> bool:
    return any(re.fullmatch(pattern, bare_name(name)) for pattern in _SAMPLE_NAMES)


def _holds_readings(column: Column) -> bool:
    """Mostly numbers is enough, so that one mistyped cell is reported and hides no trait."""
    if standard_trait(column.name):
        return True
    if _DESCRIPTION.fullmatch(bare_name(column.name)):
        return False
    if _DESCRIPTION_ENDING.fullmatch(tidy_name(column.name)):
        return False
    filled = [cell for cell in column.cells if not is_missing(cell)]
    if any(re.fullmatch(r"0\d+", cell) for cell in filled):
        return False  # codes such as 007
    return 2 * sum(map(is_number, filled)) >= len(filled)


def _text(cells: list[str]) -> Array:
    return np.array(["" if is_missing(cell) and cell.lower() != "none" else cell for cell in cells])
