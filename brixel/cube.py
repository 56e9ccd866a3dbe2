"""A hyperspectral cube on disk, which is never loaded whole."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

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

    @property
    def bands(self) -> int:
        return len(self.axis)

    def counts(self) -> Array:
        """A fresh (lines, bands, samples) view. Dropping it releases the pages that it touched."""
        order = INTERLEAVES[self.interleave]
        shape = (self.lines, self.bands, self.samples)
        stored = np.memmap(
            self.binary, self.dtype, "r", self.offset_bytes, tuple(shape[axis] for axis in order)
        )
        return np.asarray(stored).transpose(order)

    @cached_property
    def mean_frame(self) -> Array:
        """The (bands, samples) mean over the lines, which is how a reference is used."""
        total = np.zeros((self.bands, self.samples))
        for start in range(0, self.lines, _LINES_PER_SUM):
            total += self.counts()[start : start + _LINES_PER_SUM].sum(axis=0, dtype=np.float64)
        return (total / self.lines).astype(np.float32)
