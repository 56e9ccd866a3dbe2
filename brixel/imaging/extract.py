"""What a study or a prediction needs of a fruit, so that neither has to open its cube."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from brixel.imaging.averaging import nominal_pitch_mm
from brixel.imaging.corrections import CORRECTIONS, Corrected, correct, supported
from brixel.imaging.noise import flanked
from brixel.imaging.reflectance import Block
from brixel.imaging.view import FruitView
from brixel.spectra import Array, Axis

_SAMPLED_PIXELS = 64


@dataclass(frozen=True, eq=False)
class Extract:
    name: str
    source: str
    scan_type: str
    axis: Axis
    regions: list[str]
    spectra: dict[str, Array]  # by correction: (regions, bands), NaN in bands with no signal
    # By white, `flat` or `stack`: (pixels, 3, bands), random flesh between its two neighbours.
    pixels: dict[str, Array]
    gains: dict[str, Array]  # by correction: (pixels, 3)
    pixel_area_mm2: float  # nominal, where the pitch is not stated

    def corrected_pixels(self, correction: str) -> Array:
        return self.pixels[_white(correction)] * self.gains[correction][..., None]


class Extractor:
    """Mean flesh spectra under some corrections. Sweep each of `visitors` over its own white."""

    def __init__(self, view: FruitView, corrected: dict[str, Corrected]) -> None:
        self._view, self._corrected = view, corrected
        common = np.logical_and.reduce([each.pixels for each in corrected.values()])
        self._regions = {
            name: np.broadcast_to(mask, common.shape)
            for name, mask in view.regions.items()
            if (mask & common).any()
        }
        self._lines, self._samples = _sample(common & view.facing)
        shape = (*self._samples.shape, len(view.reflectance.axis))
        self._pixels = {_white(key): np.empty(shape, np.float32) for key in corrected}
        self._sums: dict[str, list[Array]] = {key: [] for key in corrected}
        self.visitors = {white: partial(self._visit, white) for white in self._pixels}

    def result(self) -> Extract:
        view = self._view
        return Extract(
            name=view.name,
            source=view.scan.cube.source,
            scan_type=view.scan.settings.scan,
            axis=view.reflectance.axis,
            regions=list(self._regions),
            spectra={key: self._means(key) for key in self._corrected},
            pixels=self._pixels,
            gains={key: self._sampled_gain(each) for key, each in self._corrected.items()},
            pixel_area_mm2=float(np.prod(nominal_pitch_mm(view))),
        )

    def _visit(self, white: str, block: Block) -> None:
        rows = block.rows
        inside = np.stack([mask[rows] for mask in self._regions.values()], axis=-1)
        for key, each in self._corrected.items():
            if _white(key) == white:
                gain = np.float32(1) if each.gain is None else each.gain[rows]
                weights = inside * (each.pixels[rows] * gain)[..., None]
                self._sums[key].append((block.reflectance @ weights).sum(axis=0, dtype=float).T)
        here = slice(*np.searchsorted(self._lines[:, 0], [rows.start, rows.stop]))
        lines, samples = self._lines[here] - rows.start, self._samples[here]
        self._pixels[white][here] = block.reflectance[lines, :, samples]

    def _means(self, key: str) -> Array:
        pixels = self._corrected[key].pixels
        counts = np.array([np.count_nonzero(pixels & mask) for mask in self._regions.values()])
        # Sorted, so that the order in which threads finished cannot change the last digit.
        means = np.sort(self._sums[key], axis=0).sum(axis=0) / counts[:, None]
        return np.where(self._view.reflectance.live_bands, means, np.nan)

    def _sampled_gain(self, corrected: Corrected) -> Array:
        if corrected.gain is None:
            return np.ones(self._samples.shape, np.float32)
        return corrected.gain[self._lines, self._samples]


def extract(view: FruitView, corrections: Sequence[str] | None = None) -> Extract:
    """Under the given corrections, or under all that the scan supports."""
    extractor = Extractor(view, {key: correct(view, key) for key in corrections or supported(view)})
    for white, visit in extractor.visitors.items():
        view.reflectance.sweep([visit], view.window, view.heights_mm if white == "stack" else None)
    return extractor.result()


def _white(correction: str) -> str:
    return "stack" if CORRECTIONS[correction].height == "stack" else "flat"


def _sample(mask: Array) -> tuple[Array, Array]:
    """Lines (pixels, 1) and samples (pixels, 3), by rising line."""
    candidates = np.flatnonzero(flanked(mask))
    count = min(_SAMPLED_PIXELS, len(candidates))
    chosen = np.sort(np.random.default_rng(0).choice(candidates, count, replace=False))
    lines, samples = np.divmod(chosen[:, None], mask.shape[1])
    return lines, samples + np.array([-1, 0, 1])
