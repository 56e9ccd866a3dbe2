"""Spectra that carry their wavelengths, fruit and readings."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from brixel.errors import InputError

Array = NDArray[Any]
AxisUnit = Literal["nm", "cm-1", "band", "feature"]

WHOLE, TOP, BOTTOM = REGIONS = ("whole", "top", "bottom")

# Exports round wavelengths; bands this share of a step apart are the same band.
SAME_BAND = 0.05


@dataclass(frozen=True, eq=False)
class Axis:
    """Band centres. Where a file states none, they are band numbers and the unit is `band`.

    The features measured on photos are numbered likewise, with the unit `feature`.
    """

    values: Array
    unit: AxisUnit

    def __len__(self) -> int:
        return len(self.values)

    def __str__(self) -> str:
        if self.unit == "feature":
            return f"{len(self)} features of photos"
        unit = "" if self.unit == "band" else f" {self.unit}"
        return f"{len(self)} bands, {self.values[0]:g} to {self.values[-1]:g}{unit}"

    def take(self, bands: Array | slice) -> Axis:
        return Axis(self.values[bands], self.unit)

    def in_unit(self, unit: AxisUnit) -> Axis:
        """Wavelengths as wavenumbers or the reverse, in the same order. Band numbers stay."""
        if {self.unit, unit} != {"nm", "cm-1"}:
            return self
        return Axis(1e7 / np.maximum(self.values, 1e-9), unit)

    def require_same_kind(self, wanted: Axis, source: str = "") -> None:
        given, needed = ("photos" if a.unit == "feature" else "spectra" for a in (self, wanted))
        if given != needed:
            raise InputError(f"it holds {given}, and the model was calibrated on {needed}", source)

    def locate(self, wanted: Axis, source: str = "") -> Array:
        """Index on this axis of each wanted band. Nothing is resampled."""
        self.require_same_kind(wanted, source)
        own = self.in_unit(wanted.unit)
        nearest = np.abs(wanted.values[:, None] - own.values).argmin(axis=1)
        step = np.median(np.abs(np.diff(own.values))) if len(self) > 1 else 1.0
        missing = np.abs(own.values[nearest] - wanted.values) > SAME_BAND * step
        if own.unit != wanted.unit or missing.any():
            cause = f"its spectra ({self}) lack bands that are needed ({wanted})"
            first = f", such as {wanted.values[missing][0]:g}" if own.unit == wanted.unit else ""
            raise InputError(cause + first, source)
        return nearest


@dataclass(frozen=True, eq=False)
class Spectra:
    """One scan per row. Rows that share batch, sample and region are repeats.

    `sample`, `batch`, `region`, `pool` and each description hold one string per row, empty where
    there is none. Each trait holds one reading per row, NaN where there is none. Trait and
    description names are lower case.
    """

    values: Array  # (rows, bands), NaN where a band was not measured
    axis: Axis
    sample: Array
    batch: Array
    region: Array
    pool: Array
    traits: dict[str, Array] = field(default_factory=dict)
    descriptions: dict[str, Array] = field(default_factory=dict)
    signal: Literal["reflectance", "absorbance", "unstated", "photo"] = "unstated"
    source: str = ""  # the name that messages give

    def __len__(self) -> int:
        return len(self.values)

    @property
    def fruit(self) -> Array:
        """A number per row, equal for rows of the same fruit."""
        return number_by_first_appearance(self.batch, self.sample)

    def take(self, rows: Array) -> Self:
        return replace(
            self,
            values=self.values[rows],
            sample=self.sample[rows],
            batch=self.batch[rows],
            region=self.region[rows],
            pool=self.pool[rows],
            traits={name: column[rows] for name, column in self.traits.items()},
            descriptions={name: column[rows] for name, column in self.descriptions.items()},
        )


def number_by_first_appearance(*columns: Array) -> Array:
    """Number the distinct rows of some columns 0, 1, 2... in the order in which they appear."""
    numbers: dict[tuple[Any, ...], int] = {}
    keys = zip(*(column.tolist() for column in columns), strict=True)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)
