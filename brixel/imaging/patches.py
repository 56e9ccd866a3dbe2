"""A fruit's flesh summed over a grid of patches: small enough to hold, whatever the cube's size."""

import threading
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from brixel.imaging.reflectance import Block
from brixel.imaging.view import FruitView
from brixel.spectra import Array


@dataclass(frozen=True, eq=False)
class Patches:
    """A patch's corrected spectrum is `sums / light`, which favours its better-lit pixels."""

    size: tuple[int, int]  # in pixels
    sums: Array  # (rows, bands, columns)
    light: Array  # (rows, columns), the sum of 1 / gain
    pixels: Array  # (rows, columns), how many were summed


class PatchSummer:
    """Sums the masked pixels over about `most` patches at most, square where the pitch is known."""

    def __init__(self, view: FruitView, mask: Array, most: int) -> None:
        pitch = np.array(view.pitch_mm or (1.0, 1.0))
        side = np.sqrt(mask.size * pitch.prod() / most)
        self.tall, self._wide = np.maximum(np.ceil(side / pitch - 0.2), 1).astype(int).tolist()
        self._mask = mask
        column = np.arange(mask.shape[1]) // self._wide
        self._into_columns = np.eye(column[-1] + 1, dtype=np.float32)[column]
        shape = (-(-len(mask) // self.tall), len(view.reflectance.axis), column[-1] + 1)
        self._sums = np.zeros(shape, np.float32)
        self._adding = threading.Lock()

    def __call__(self, block: Block) -> None:
        first, weights = block.rows.start, self._mask[block.rows].astype(np.float32)
        for row in range(first // self.tall, (block.rows.stop - 1) // self.tall + 1):
            lines = slice(max(row * self.tall - first, 0), (row + 1) * self.tall - first)
            part = np.einsum("lbs,ls->bs", block.reflectance[lines], weights[lines])
            part = part if self._wide == 1 else part @ self._into_columns
            with self._adding:
                self._sums[row] += part

    def result(self, gain: Array | None = None) -> Patches:
        light = self._mask if gain is None else self._mask / gain
        size = (self.tall, self._wide)
        return Patches(size, self._sums, self._total(light), self._total(self._mask))

    def _total(self, image: Array) -> Array:
        by_row = np.add.reduceat(image, np.arange(0, len(image), self.tall), dtype=np.float32)
        return by_row @ self._into_columns


def to_pixels(grid: Array, size: tuple[int, int], shape: tuple[int, ...], rotates: bool) -> Array:
    """Interpolate between the centres of patches. In a rotation the last line meets the first."""
    if size == (1, 1):
        return grid.astype(np.float32)
    by_line = _weights(shape[0], size[0], len(grid), rotates)
    by_sample = _weights(shape[1], size[1], grid.shape[1], wraps=False)
    return by_line.T @ (grid.astype(np.float32) @ by_sample)


@lru_cache(maxsize=16)  # a map spreads several grids of one shape
def _weights(pixels: int, step: int, patches: int, wraps: bool) -> Array:
    """Each patch's share in each pixel."""
    at, centres = np.arange(pixels) + 0.5, (np.arange(patches) + 0.5) * step
    period = pixels if wraps else None
    shares = [np.interp(at, centres, alone, period=period) for alone in np.eye(patches)]
    return np.array(shares, np.float32)
