"""What lies under the camera: a material for each pixel, and how brightly it is lit."""

import numpy as np
from scipy import ndimage

from brixel.simulate import optics
from brixel.simulate.settings import TABLE_MM, Rig

BRIX_STEP = 0.02
TEXTURE_STEP = 0.004
GLARE_WIDTH_DEG = 5.0


def falloff(rig: Rig, height_mm: np.ndarray | float) -> np.ndarray:
    """Counts from a surface at this height, over those from the same at height 0."""
    nearer = rig.lamp_mm / (rig.lamp_mm - np.asarray(height_mm))
    if rig.lens_falloff:
        nearer = nearer * rig.lens_mm / (rig.lens_mm - height_mm)
    return nearer**2


class Scene:
    """Pixels point into a table of spectra, so no array here has the size of a cube."""

    def __init__(self, rig: Rig, lines: int, spectrum: np.ndarray, height_mm: float) -> None:
        self._rig = rig
        self._spectra = [spectrum[None]]
        self.material = np.zeros((lines, rig.samples), np.intp)
        self.light = np.full(self.material.shape, falloff(rig, height_mm), np.float32)
        self.glare = np.zeros_like(self.light)

    @classmethod
    def table(cls, rig: Rig) -> Scene:
        backdrop = optics.background(rig.true_wavelengths_nm, rig.background)
        return cls(rig, rig.lines, backdrop, TABLE_MM if rig.scan == "line" else -25.0)

    @property
    def spectra(self) -> np.ndarray:
        return np.concatenate(self._spectra, dtype=np.float32)

    def paint(self, where: np.ndarray, spectra: np.ndarray, rows: np.ndarray | int = 0) -> None:
        self.material[where] = sum(map(len, self._spectra)) + rows
        self._spectra.append(np.atleast_2d(spectra))

    def paint_flesh(
        self, where: np.ndarray, tissue: optics.Tissue, brix: np.ndarray, texture: np.ndarray
    ) -> None:
        """`brix` and `texture` hold one value for each pixel of `where`."""
        steps = np.round(brix / BRIX_STEP) + 1j * np.round(texture / TEXTURE_STEP)
        kinds, rows = np.unique(steps, return_inverse=True)
        nm = self._rig.true_wavelengths_nm
        spectra = optics.flesh(nm, tissue, kinds.real * BRIX_STEP, kinds.imag * TEXTURE_STEP)
        self.paint(where, spectra, rows)

    def illuminate(self, seen: np.ndarray, height_mm: np.ndarray, tilt_deg: np.ndarray) -> None:
        """Light the subject by Lambert's law from above, and cast its soft shadow."""
        rig = self._rig
        pixels_per_mm = 1 / np.array([rig.line_mm, rig.pixel_mm])
        shadow = ndimage.gaussian_filter(seen.astype(np.float32), 2.0 * pixels_per_mm)
        self.light *= 1 - 0.6 * ndimage.shift(shadow, pixels_per_mm, order=0, mode="nearest")
        strength, tilt = falloff(rig, height_mm[seen]), tilt_deg[seen]
        self.light[seen] = strength * np.cos(np.radians(tilt))
        self.glare[seen] = strength * rig.glare * np.exp(-((tilt / GLARE_WIDTH_DEG) ** 2))
