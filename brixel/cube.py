"""A hyperspectral cube on disk, which is never loaded whole."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from brixel.formats.gzipped import unpacked
from brixel.spectra import Array, Axis

# The file's order of (lines, bands, samples).
INTERLEAVES = {"bil": (0, 1, 2), "bip": (0, 2, 1), "bsq": (1, 0, 2)}
_LINES_PER_SUM = 16


@dataclass(frozen=True, eq=False)
class Cube:
    header: Path
    binary: Path
    source: str  # the name that messages give
    lines: int
    samples: int
    axis: Axis
    dtype: np.dtype
    interleave: str
    offset_bytes: int
    exposure_ms: float | None
    second_exposure_ms: float | None = None  # of a camera with two detectors
    compressed: bool = False
    bad_bands: tuple[int, ...] = ()
    ignore_value: float | None = None  # stands where nothing was measured
    scale_factor: float | None = None  # the stored value of reflectance 1, as the header has it
    # Lines of the file that are not part of this cube, such as dark frames after a scene.
    lines_before: int = 0
    lines_after: int = 0

    @property
    def bands(self) -> int:
        return len(self.axis)

    @property
    def stored_lines(self) -> int:
        return self.lines_before + self.lines + self.lines_after

    @property
    def line_bytes(self) -> int:
        return self.samples * self.bands * self.dtype.itemsize

    @property
    def stored_bytes(self) -> int:
        return self.offset_bytes + self.stored_lines * self.line_bytes

    @property
    def good_bands(self) -> Array:
        return ~np.isin(np.arange(self.bands), self.bad_bands)

    @cached_property
    def dark_frames(self) -> Cube | None:
        """The lines that a Specim camera recorded with its shutter closed, after the scene."""
        if not self.lines_after:
            return None
        return replace(self, lines=self.lines_after, lines_before=self.lines, lines_after=0)

    def counts(self) -> Array:
        """A fresh (lines, bands, samples) view. Dropping it releases the pages that it touched."""
        order = INTERLEAVES[self.interleave]
        shape = (self.stored_lines, self.bands, self.samples)
        file = unpacked(self.binary, self.stored_bytes, self.source) if self.compressed else None
        stored = np.memmap(
            file or self.binary, self.dtype, "r", self.offset_bytes, tuple(shape[a] for a in order)
        )
        return np.asarray(stored).transpose(order)[self.lines_before :][: self.lines]

    @cached_property
    def mean_frame(self) -> Array:
        """The (bands, samples) mean over the lines, which is how a reference is used."""
        total = np.zeros((self.bands, self.samples))
        measured = np.full(total.shape, self.lines)
        for start in range(0, self.lines, _LINES_PER_SUM):
            counts = self.counts()[start : start + _LINES_PER_SUM]
            if self.ignore_value is not None:
                ignored = counts == self.ignore_value
                measured -= ignored.sum(axis=0)
                counts = np.where(ignored, 0, counts)
            total += counts.sum(axis=0, dtype=np.float64)
        return (total / np.maximum(measured, 1)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Level(Cube):
    """Stands in for the white or the dark of a cube that is already reflectance."""

    value: float = 0.0

    @classmethod
    def of(cls, cube: Cube, value: float) -> Level:
        return cls(**{field.name: getattr(cube, field.name) for field in fields(Cube)}, value=value)

    @cached_property
    def mean_frame(self) -> Array:
        return np.full((self.bands, self.samples), self.value, np.float32)
