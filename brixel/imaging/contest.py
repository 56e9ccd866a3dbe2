"""Many models on one fruit's pixels, in one read per kind of white."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.space import ScoreSpace
from brixel.imaging.corrections import Corrected, correct
from brixel.imaging.pixels import PixelModel, PixelPass, inlier_limit, locate_bands
from brixel.imaging.reflectance import Block
from brixel.imaging.view import FruitView
from brixel.model import Member
from brixel.spectra import Array, Axis

_PREVIEW_PIXELS = 160


@dataclass(frozen=True, eq=False)
class Entrant:
    correction: str
    members: list[Member]
    space: ScoreSpace
    axis: Axis


@dataclass(frozen=True, eq=False)
class Showing:
    """One entrant on one fruit, from unaveraged pixels."""

    reliability: float
    region_means: dict[str, float]
    preview: Array  # its map, thinned to a thumbnail


class Contest:
    def __init__(self, entrants: Sequence[Entrant], sigmas: float) -> None:
        self._entrants = entrants
        self._sigmas = sigmas
        self._folded: dict[tuple[int, bytes], PixelModel] = {}

    def __call__(self, view: FruitView) -> list[Showing]:
        corrected = {key: correct(view, key) for key in {e.correction for e in self._entrants}}
        by_white: dict[bool, dict[int, Corrected]] = {}
        for index, entrant in enumerate(self._entrants):
            each = corrected[entrant.correction]
            by_white.setdefault(each.stack_heights_mm is None, {})[index] = each
        showings: dict[int, Showing] = {}
        for group in by_white.values():
            showings.update(zip(group, self._show(view, group), strict=True))
        return [showings[index] for index in range(len(self._entrants))]

    def _fold(self, index: int, view: FruitView) -> PixelModel:
        entrant = self._entrants[index]
        bands = locate_bands(entrant.axis, view.reflectance)
        if (key := (index, bands.tobytes())) not in self._folded:
            self._folded[key] = PixelModel(entrant.members, entrant.space, bands)
        return self._folded[key]

    def _show(self, view: FruitView, group: dict[int, Corrected]) -> list[Showing]:
        models = [self._fold(index, view) for index in group]
        one_pass = PixelPass(models)
        limits = np.array([inlier_limit(m.space, self._sigmas) for m in models])[:, None, None]
        lead = next(iter(group.values()))
        flesh = lead.pixels & view.facing  # the same for all corrections that share a white
        regions = {name: mask & flesh for name, mask in view.regions.items()}
        thin = -(-max(flesh.shape) // _PREVIEW_PIXELS)

        def tally(block: Block) -> tuple[Array, Array, Array]:
            rows = block.rows
            gains = [None if each.gain is None else each.gain[rows] for each in group.values()]
            values, distances = map(np.stack, zip(*one_pass(block.reflectance, gains), strict=True))
            inliers = ((distances <= limits) & flesh[rows]).sum(axis=(1, 2))
            inside = np.stack([mask[rows].ravel() for mask in regions.values()], axis=1)
            sums = np.where(flesh[rows], values, 0).reshape(len(models), -1) @ inside.astype(float)
            return inliers, sums, values[:, -rows.start % thin :: thin, ::thin].copy()

        blocks = view.reflectance.stream(tally, view.window, lead.stack_heights_mm)
        inliers, sums, strips = zip(*blocks, strict=True)
        means = np.sum(sums, axis=0) / [max(mask.sum(), 1) for mask in regions.values()]
        previews = np.where(flesh[::thin, ::thin], np.concatenate(strips, axis=1), np.nan)
        shares = np.sum(inliers, axis=0) / max(flesh.sum(), 1)
        return [
            Showing(float(share), dict(zip(regions, row.tolist(), strict=True)), preview)
            for share, row, preview in zip(shares, means, previews, strict=True)
        ]
