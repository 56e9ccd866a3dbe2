"""What a study or a prediction needs of a fruit, so that neither has to open its cube."""

from collections.abc import Sequence
from dataclasses import dataclass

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


def extract(view: FruitView, corrections: Sequence[str] | None = None) -> Extract:
    """Mean flesh spectra under the given corrections, or under all that the scan supports."""
    corrected = {key: correct(view, key) for key in corrections or supported(view)}
    common = np.logical_and.reduce([view.facing, *(each.pixels for each in corrected.values())])
    regions = {name: mask for name, mask in view.regions.items() if (mask & common).any()}
    lines, samples = _sample(common)
    spectra, pixels = {}, {}
    for white in dict.fromkeys(map(_white, corrected)):
        group = {key: each for key, each in corrected.items() if _white(key) == white}
        means, pixels[white] = _read(
            view, list(group.values()), list(regions.values()), lines, samples
        )
        spectra.update(
            zip(group, np.where(view.reflectance.live_bands, means, np.nan), strict=True)
        )
    return Extract(
        name=view.name,
        source=view.scan.cube.source,
        scan_type=view.scan.settings.scan,
        axis=view.reflectance.axis,
        regions=list(regions),
        spectra={key: spectra[key] for key in corrected},
        pixels=pixels,
        gains={
            key: np.ones(samples.shape, np.float32)
            if each.gain is None
            else each.gain[lines, samples]
            for key, each in corrected.items()
        },
        pixel_area_mm2=float(np.prod(nominal_pitch_mm(view))),
    )


def _white(correction: str) -> str:
    return "stack" if CORRECTIONS[correction].height == "stack" else "flat"


def _sample(mask: Array) -> tuple[Array, Array]:
    """Lines (pixels, 1) and samples (pixels, 3), by rising line."""
    candidates = np.flatnonzero(flanked(mask))
    count = min(_SAMPLED_PIXELS, len(candidates))
    chosen = np.sort(np.random.default_rng(0).choice(candidates, count, replace=False))
    lines, samples = np.divmod(chosen[:, None], mask.shape[1])
    return lines, samples + np.array([-1, 0, 1])


def _read(
    view: FruitView, group: list[Corrected], regions: list[Array], lines: Array, samples: Array
) -> tuple[Array, Array]:
    """Means (corrections, regions, bands) and sampled pixels, for corrections of one white."""
    masks = [np.broadcast_to(mask, view.kinds.shape) for mask in regions]

    def add_up(block: Block) -> tuple[Array, Array]:
        rows = block.rows
        inside = np.stack([mask[rows] for mask in masks], axis=-1)
        sums = []
        for each in group:
            gain = np.float32(1) if each.gain is None else each.gain[rows]
            weights = inside * (each.pixels[rows] * gain)[..., None]
            sums.append((block.reflectance @ weights).sum(axis=0, dtype=float).T)
        here = slice(*np.searchsorted(lines[:, 0], [rows.start, rows.stop]))
        return np.array(sums), block.reflectance[lines[here] - rows.start, :, samples[here]]

    total, sampled = 0, []
    for sums, pixels in view.reflectance.stream(add_up, view.window, group[0].stack_heights_mm):
        total = total + sums
        sampled.append(pixels)
    counts = [[np.count_nonzero(each.pixels & mask) for mask in masks] for each in group]
    return total / np.array(counts)[..., None], np.concatenate(sampled)
