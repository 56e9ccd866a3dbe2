"""Noise, from how far a pixel lies off the line between its two neighbours.

Neighbours are taken across the line, where they share no detector element and so no error of the
references. A smooth trend cancels, and the median ignores edges.
"""

import numpy as np

from brixel.spectra import Array

MEDIAN_SQUARED_NORMAL = 0.4549
_ENOUGH_PIXELS = 50_000


def bend(left: Array, middle: Array, right: Array) -> Array:
    """Scaled so that independent noise keeps its standard deviation."""
    return (left - 2 * middle + right) / np.sqrt(6)


def flanked(mask: Array) -> Array:
    """Pixels of the mask whose left and right neighbours are in it too."""
    inner = np.zeros_like(mask)
    inner[:, 1:-1] = mask[:, :-2] & mask[:, 1:-1] & mask[:, 2:]
    return inner


def deviation(bends: Array) -> float:
    """The standard deviation of a typical pixel; NaN if there are none to tell."""
    return float(np.sqrt(np.median(bends**2) / MEDIAN_SQUARED_NORMAL)) if bends.size else np.nan


def pixel_noise(values: Array, mask: Array) -> float:
    some = slice(None, None, values.size // _ENOUGH_PIXELS + 1)
    values, inner = values[some], flanked(mask[some])[:, 1:-1]
    return deviation(bend(values[:, :-2], values[:, 1:-1], values[:, 2:])[inner])
