"""What a table's named columns mean: the fruit, its readings and its descriptions."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np

from brixel.errors import InputError
from brixel.formats.body import Body
from brixel.formats.cells import Sheet
from brixel.formats.csv_writer import restore_text
from brixel.formats.numbers import is_missing, is_number
from brixel.spectra import BOTTOM, TOP, WHOLE, Array, Axis, Spectra
from brixel.traits import (
    ACID_DESCRIPTION,
    bare_name,
    standard_trait,
    stated_acid,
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
    r"|time|timestamp|createdat|color|rep|repeat|replicate|scan|side|set|operator|person|device|instrument"
    r"|notes?|comments?|remarks?|sample|fruit|id|name|(?:plot|scan|device|tree|plant|row|tray)id"
)
_DESCRIPTION_ENDING = re.compile(rf".*[ _.-](?:{_NUMBERED}|units?|date|time)\.?")
_SUMMARY = re.compile(r"mean|average|avg|median|total|sum|sd|stdev|stddev|std", re.IGNORECASE)
_MICRONIR_REPEAT = re.compile(r"-\d+\.sam$")
_REGIONS = {"top": TOP, "apex": TOP, "bottom": BOTTOM, "base": BOTTOM, "whole": WHOLE, "": WHOLE}


@dataclass(frozen=True)
class Column:
    name: str
    cells: list[str]
    role: str = ""  # that the user chose


class Columns:
    """A table's columns. Each is taken once, and those left are traits or descriptions."""

    def __init__(self, sheet: Sheet, body: Body, leave_out: Collection[str] = ()) -> None:
        self.sheet = sheet
        self.lines = body.lines
        self.descriptions: dict[str, Array] = {}
        columns = [
            Column(restore_text(name), list(map(restore_text, cells)), sheet.choices.role(name))
            for name, cells in zip(body.names, body.columns, strict=True)
            if (name or any(cells)) and name not in leave_out
        ]
        self.roles = {column.name: "ignore" for column in columns}  # until it is taken
        self.left = [column for column in columns if column.role != "ignore"]
        for name, uses in Counter(tidy_name(column.name) for column in self.left).items():
            if name and uses > 1:
                raise InputError(f"{uses} columns are headed '{name}'; rename one", sheet.source)
        for role, uses in Counter(column.role for column in self.left).items():
            if role in ("id", "batch", "region", "pool") and uses > 1:
                raise InputError(f"{uses} columns have the role '{role}'; keep one", sheet.source)

    def take(self, pattern: str, role: str) -> Column | None:
        """The column that the user gave the role, or else the first whose name matches."""
        named = (c for c in self.left if not c.role and re.fullmatch(pattern, bare_name(c.name)))
        column = next(chain((c for c in self.left if c.role == role), named), None)
        if column:
            self._remove(column, role)
        return column

    def take_text(self, pattern: str, role: str) -> Array:
        column = self.take(pattern, role)
        return _text(column.cells if column else [""] * len(self.lines))

    def take_samples(self, corner: str) -> list[str] | None:
        """The fruit's ids as typed. `corner` matches names that do only for the first column."""
        first = self.left[0] if self.left and not self.left[0].role else None
        column = next(filter(None, (self.take(name, "id") for name in _SAMPLE_NAMES)), None)
        if first and first is not column and re.fullmatch(corner, bare_name(first.name)):
            self._remove(first, "ignore" if column else "id")  # beside named ids, a row index
            column = column or first
        for line, sample in zip(self.lines, column.cells if column else [], strict=False):
            if _SUMMARY.fullmatch(sample):
                self.note(line, f"'{sample}' is a summary, not a fruit; delete the row")
        return column.cells if column else None

    def take_scan_ids(self, corner: str) -> list[str] | None:
        if (samples := self.take_samples(corner)) is None:
            return None
        for line, sample in zip(self.lines, samples, strict=True):
            if not sample:
                self.note(line, "the scan has no sample id; fill it in or delete the row")
        return [_MICRONIR_REPEAT.sub("", sample) for sample in samples]

    def spectra(self, values: Array, axis: Axis, samples: list[str]) -> Spectra:
        """Take all that are left, and raise every problem that the sheet has shown."""
        spectra = Spectra(
            values=values,
            axis=axis,
            sample=np.array(samples),
            batch=self.take_text(BATCH, "batch"),
            region=self.take_regions(),
            pool=self.take_text(POOL, "pool"),
            traits=self.take_traits(),
            descriptions=self.descriptions,
            source=self.sheet.source,
        )
        self.sheet.problems.raise_any()
        return spectra

    def note(self, line: int, cause: str, column: str = "") -> None:
        self.sheet.problems.add(self.sheet.error(line, cause, column))

    def take_regions(self) -> Array:
        """Other names mean the whole fruit, and are kept as a description."""
        typed = self.take_text("region", "region")
        names = [bare_name(name) for name in typed.tolist()]
        if not set(names) <= set(_REGIONS):
            self.descriptions["region"] = typed
        return np.array([_REGIONS.get(name, WHOLE) for name in names])

    def describe(self, columns: list[Column]) -> None:
        """Take some columns as descriptions."""
        for column in columns:
            self._remove(column, "description")
            self.descriptions[tidy_name(column.name)] = _text(column.cells)

    def take_traits(self) -> dict[str, Array]:
        """Take all that are left. Those that hold no readings become descriptions."""
        for column in [column for column in self.left if not column.name]:
            line, cell = next(p for p in zip(self.lines, column.cells, strict=True) if p[1])
            self.note(line, f"'{cell[:40]}' stands in a column that has no name")
            self._remove(column, "ignore")
        self.describe([column for column in self.left if not _holds_readings(column)])
        traits, choices = {}, self.sheet.choices
        for key, column in zip(trait_keys([c.name for c in self.left]), [*self.left], strict=True):
            self._remove(column, "trait")
            traits[key] = self._readings(column)
            stated = stated_unit(column.name)
            unit = (stated if standard_trait(key) else "") if stated else choices.unit(key)
            if unit and key != "brix":
                self._describe_all(unit_description(key), unit, replace=bool(stated))
            if key == "ta" and (acid := stated_acid(column.name) or choices.acid):
                self._describe_all(ACID_DESCRIPTION, acid, replace=False)
        return traits

    def _describe_all(self, name: str, text: str, replace: bool) -> None:
        if replace or name not in self.descriptions:
            self.descriptions[name] = np.full(len(self.lines), text)

    def _remove(self, column: Column, role: str) -> None:
        self.left.remove(column)
        self.roles[column.name] = role

    def _readings(self, column: Column) -> Array:
        values = np.full(len(self.lines), np.nan)
        for row, (cell, line) in enumerate(zip(column.cells, self.lines, strict=True)):
            try:
                values[row] = self.sheet.number(cell, line, column.name)
            except InputError as error:
                self.sheet.problems.add(error)
        if trait := standard_trait(column.name):
            for row in np.flatnonzero((values < 0) | (values > trait.ceiling)).tolist():
                cause = f"{column.cells[row]} is not a possible reading of {trait.label}"
                self.note(self.lines[row], cause, column.name)
        return values


def names_sample(name: str) -> bool:
    return any(re.fullmatch(pattern, bare_name(name)) for pattern in _SAMPLE_NAMES)


def _holds_readings(column: Column) -> bool:
    """Mostly numbers is enough, so that one mistyped cell is reported and hides no trait."""
    if column.role:
        return column.role == "trait"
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
