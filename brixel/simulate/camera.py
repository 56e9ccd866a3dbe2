"""The push-broom camera: turns a scene into counts and streams them to an ENVI file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from spectral.io import envi

from brixel.simulate import optics
from brixel.simulate.scene import Scene
from brixel.simulate.settings import Rig

FULL_SCALE = 65535
WHITE_COUNTS_PER_MS = 2000.0  # in the brightest band
DARK_COUNTS = 900.0
READ_NOISE_COUNTS = 64.0
COUNTS_PER_PHOTON = 4.0
REFERENCE_LINES = 24
STACK_MM = (0, 6, 12, 18, 24, 30)
BLOCK_VALUES = 2**17
POOL_VALUES = 2**20


class Camera:
    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        self._rig, self._rng = rig, rng
        detector = np.random.default_rng([rig.serial, 1])
        elements = (rig.samples, rig.bands)
        self._dark = detector.normal(DARK_COUNTS, 35, elements).astype(np.float32)
        gain = detector.normal(1, 0.02, elements)
        gain.flat[detector.choice(gain.size, rig.dead_elements, replace=False)] = 0
        self.dead = gain == 0
        vignette = 1 - 0.12 * np.linspace(-1, 1, rig.samples)[:, None] ** 2
        self._counts_per_ms = WHITE_COUNTS_PER_MS * gain * vignette * _response(rig.wavelengths_nm)
        # Narrower bands share the same photons, so a map's noise hardly depends on their number.
        noise = rig.noise * (rig.bands / 200) ** 0.5
        # Each pixel reads its own random stretch of one pool, far faster than fresh numbers.
        pool = noise * rng.standard_normal(POOL_VALUES, np.float32)
        self._noise = sliding_window_view(pool, rig.bands)

    def write_scan(self, stem: Path, scene: Scene) -> None:
        lamp = optics.lamp_change(self._rig.wavelengths_nm, self._rig.drift)
        self._write(stem, scene, self._rig.exposure_ms, lamp)

    def write_references(self, folder: Path) -> None:
        rig = self._rig
        white = np.ones(rig.bands)
        self._write(folder / "DARKREF", Scene(rig, REFERENCE_LINES, 0 * white, 0), rig.exposure_ms)
        names = {f"WHITEREF_{mm}mm": mm for mm in STACK_MM} if rig.white_stack else {"WHITEREF": 0}
        for name, height_mm in names.items():
            panel = Scene(rig, REFERENCE_LINES, white, height_mm)
            self._write(folder / name, panel, rig.white_exposure_ms)

    def _write(
        self, stem: Path, scene: Scene, exposure_ms: float, lamp: np.ndarray | float = 1.0
    ) -> None:
        rig, lines = self._rig, len(scene.light)
        envi.write_envi_header(f"{stem}.hdr", _header(rig, lines, exposure_ms))
        white_counts = (self._counts_per_ms * exposure_ms * lamp).astype(np.float32)
        with Path(f"{stem}.raw").open("wb") as file:
            for first_line, counts in self._blocks(scene, white_counts):
                if rig.interleave == "bsq":
                    for band in range(rig.bands):
                        file.seek((band * lines + first_line) * rig.samples * counts.itemsize)
                        file.write(counts[:, :, band].tobytes())
                else:
                    ordered = counts.transpose(0, 2, 1) if rig.interleave == "bil" else counts
                    file.write(np.ascontiguousarray(ordered).data)

    def _blocks(self, scene: Scene, white_counts: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Counts (a few lines, samples, bands), each with the number of its first line."""
        spectra = scene.spectra
        step = max(1, BLOCK_VALUES // white_counts.size)
        for first_line in range(0, len(scene.light), step):
            block = slice(first_line, first_line + step)
            signal = spectra[scene.material[block]]
            signal *= scene.light[block, :, None]
            if self._rig.glare:
                signal += scene.glare[block, :, None]
            signal *= white_counts
            yield first_line, self._digitise(signal)

    def _digitise(self, signal: np.ndarray) -> np.ndarray:
        counts = self._noise[self._rng.integers(len(self._noise), size=signal.shape[:2])]
        counts *= np.sqrt(COUNTS_PER_PHOTON * signal + READ_NOISE_COUNTS**2)
        counts += signal
        counts += self._dark
        return np.rint(counts, out=counts).clip(0, FULL_SCALE, out=counts).astype("<u2")


def _response(nm: np.ndarray) -> np.ndarray:
    """Lamp times a detector that fades at both ends of its range, peaking at 1."""
    detector = 1 - 0.55 * np.linspace(-1, 1, nm.size) ** 4
    response = optics.lamp(nm, 2900) * detector
    return response / response.max()


def _header(rig: Rig, lines: int, exposure_ms: float) -> dict[str, object]:
    return {
        "description": "Simulated by Brixel",
        "samples": rig.samples,
        "lines": lines,
        "bands": rig.bands,
        "header offset": 0,
        "data type": 12,
        "interleave": rig.interleave,
        "byte order": 0,
        "tint": exposure_ms,
        "wavelength units": "nm",
        "wavelength": rig.wavelengths_nm.tolist(),
    }
