"""A coarse grid of a fruit's spectra, so that one can be shown without opening the cube."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import numpy as np

from brixel.imaging.patches import PatchSummer
from brixel.imaging.view import FruitView
from brixel.spectra import Array

_MOST_PATCHES = 1_200


@dataclass(frozen=True, eq=False)
class LocalSpectra:
    """Reflectance of the flesh with no geometric correction, on the axis of the fruit's extract."""

    patch_pixels: Array  # lines and samples per patch
    reflectance: Array  # (rows, bands, columns), NaN where a patch holds no flesh

    @classmethod
    def of(cls, view: FruitView) -> Self:
        summer = PatchSummer(view, view.flesh, _MOST_PATCHES)
        view.reflectance.sweep([summer], view.window, lines_multiple=summer.tall)
        patches = summer.result()
        means = patches.sums / np.where(patches.pixels > 0, patches.pixels, np.nan)[:, None]
        means[:, ~view.reflectance.live_bands] = np.nan
        return cls(np.array(patches.size), means.astype(np.float16))

    @classmethod
    def read(cls, source: Path | IO[bytes]) -> Self:
        with np.load(source) as stored:
            return cls(stored["patch_pixels"], stored["reflectance"])

    def write(self, target: Path | IO[bytes]) -> None:
        np.savez(target, patch_pixels=self.patch_pixels, reflectance=self.reflectance)

    def at(self, line: int, sample: int) -> Array | None:
        """For a pixel of the view's window; None off the flesh."""
        row, column = np.array([line, sample]) // self.patch_pixels
        if not (0 <= row < len(self.reflectance) and 0 <= column < self.reflectance.shape[2]):
            return None
        spectrum = self.reflectance[row, :, column].astype(float)
        return spectrum if np.isfinite(spectrum).any() else None
