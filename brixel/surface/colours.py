"""The one colour scale of maps, meshes and pictures."""

from functools import cache

import numpy as np
from trimesh.visual.color import interpolate

from brixel.model import Model
from brixel.spectra import Array

NO_VALUE = (176, 180, 186, 255)


@cache
def palette() -> Array:
    """Plasma as (256, 4) bytes: perceptually uniform, and nowhere near grey."""
    return interpolate(np.linspace(0, 1, 256), "plasma")


def model_scale(model: Model) -> tuple[float, float]:
    """Limits that every fruit mapped by a model shares, so that their colours compare."""
    low, high = model.trait_range
    return low - 0.1 * (high - low), high + 0.1 * (high - low)


def colourise(values: Array, scale: tuple[float, float]) -> Array:
    """RGBA bytes, grey for NaN."""
    share = np.nan_to_num((values - scale[0]) / (scale[1] - scale[0])).clip(0, 1)
    colours = palette()[np.rint(share * 255).astype(np.uint8)]
    colours[np.isnan(values)] = NO_VALUE
    return colours
