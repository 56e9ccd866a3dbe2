"""The citrus paper's equation 1: how well each 3 x 3 patch correlates with one on the fruit."""

import numpy as np
from numba import njit

from brixel.spectra import Array

PATCH_VALUES = 27
# A patch whose values spread less than this, in levels of 255, is grey: it holds only noise.
FLAT_SD = 2.0


def patch_correlation(pixels: Array, seed: tuple[int, int]) -> Array:
    """R2 between the 27 RGB values around each pixel and those around `seed`, as (x, y).

    `pixels` is (rows, columns, 3) uint8. Negative correlations and flat patches give 0.
    """
    planes = np.pad(pixels.transpose(2, 0, 1), ((0, 0), (1, 1), (1, 1)), mode="edge")
    x, y = seed
    target = planes[:, y : y + 3, x : x + 3].astype(float)
    r2 = np.zeros(pixels.shape[:2], dtype=np.float32)
    if target.std() >= FLAT_SD:
        unit = (target - target.mean()) / (target.std() * PATCH_VALUES**0.5)
        _correlate(np.ascontiguousarray(planes), unit.astype(np.float32, order="C"), r2)
    return r2


@njit(cache=True, nogil=True, error_model="numpy")
def _correlate(planes: Array, unit: Array, r2: Array) -> None:
    """Sums run along whole rows, so that the compiler can vectorise them."""
    rows, columns = r2.shape
    for y in range(rows):
        products = np.zeros(columns, dtype=np.float32)
        sums = np.zeros(columns, dtype=np.float32)  # whole numbers under 2**24, so exact
        squares = np.zeros(columns, dtype=np.float32)
        for colour in range(3):
            for down in range(3):
                line = planes[colour, y + down]
                left, middle, right = unit[colour, down]
                for x in range(columns):
                    a, b, c = np.float32(line[x]), np.float32(line[x + 1]), np.float32(line[x + 2])
                    products[x] += left * a + middle * b + right * c
                    sums[x] += a + b + c
                    squares[x] += a * a + b * b + c * c
        for x in range(columns):
            spread = squares[x] - np.float64(sums[x]) ** 2 / PATCH_VALUES
            counts = (products[x] > 0) & (spread >= PATCH_VALUES * FLAT_SD**2)
            r2[y, x] = products[x] * products[x] / spread if counts else 0.0
