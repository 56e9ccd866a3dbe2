"""A fruit's flesh summed over a grid of patches: small enough to hold, whatever the cube's size."""

from dataclasses import dataclass

import numpy as np

from brixel.imaging.corrections import Corrected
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


def sum_patches(view: FruitView, corrected: Corrected, mask: Array, most: int) -> Patches:
    """Sum the masked pixels over about `most` patches at most, square where the pitch is known."""
    pitch = np.array(view.pitch_mm or (1.0, 1.0))
    side = np.sqrt(mask.size * pitch.prod() / most)
    tall, wide = np.maximum(np.ceil(side / pitch - 0.2), 1).astype(int).tolist()
    starts = np.arange(0, mask.shape[0], tall), np.arange(0, mask.shape[1], wide)
    into_columns = (np.arange(mask.shape[1])[:, None] // wide == np.arange(len(starts[1]))).astype(
        np.float32
    )

    def add_up(block: Block) -> list[tuple[int, Array]]:
        first, weights = block.rows.start, mask[block.rows].astype(np.float32)
        parts = []
        for row in range(first // tall, (block.rows.stop - 1) // tall + 1):
            lines = slice(max(row * tall - first, 0), (row + 1) * tall - first)
            part = np.einsum("lbs,ls->bs", block.reflectance[lines], weights[lines])
            parts.append((row, part if wide == 1 else part @ into_columns))
        return parts

    sums = np.zeros((len(starts[0]), len(view.reflectance.axis), len(starts[1])), np.float32)
    for parts in view.reflectance.stream(add_up, view.window, corrected.stack_heights_mm, tall):
        for row, part in parts:
            sums[row] += part

    def total(image: Array) -> Array:
        by_row = np.add.reduceat(image, starts[0], dtype=np.float32)
        return np.add.reduceat(by_row, starts[1], axis=1)

    light = mask if corrected.gain is None else mask / corrected.gain
    return Patches((tall, wide), sums, total(light), total(mask))


def to_pixels(grid: Array, size: tuple[int, int], shape: tuple[int, ...]) -> Array:
    """Interpolate between the centres of patches."""
    if size == (1, 1):
        return grid.astype(np.float32)
    by_line, by_sample = (
        np.maximum(1 - np.abs(_centres(pixels, step, patches)[:, None] - np.arange(patches)), 0)
        for pixels, step, patches in zip(shape, size, grid.shape, strict=True)
    )
    return by_line.astype(np.float32) @ (grid @ by_sample.T).astype(np.float32)


def _centres(pixels: int, step: int, patches: int) -> Array:
    """Each pixel's position, counted in patches."""
    return np.clip((np.arange(pixels) + 0.5) / step - 0.5, 0, patches - 1)
