"""Tell fruit from background, and flesh from achenes, calyx and glare, by spectral shape.

Pixels are described by a dozen broad bands, last in every array. Brightness is never the test:
it falls to nothing at the rim of a fruit, and a background may be black or white.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from brixel.formats.references import BIT_CEILINGS
from brixel.imaging.reflectance import Reflectance
from brixel.spectra import Array

BROAD_BANDS = 12
_STRONG_BAND = 0.1  # of the white's strongest band
_PIGMENTS_END_NM = 740
_FAINTEST_RIM = 0.1  # of the fruit's usual contrast
_LEAST_CONTRAST = 0.01  # reflectance
# Flesh differs from flesh by less than this angle in radians, however sweet or noise-free it is.
_FLESH_ANGLE = 0.03


def broad_bands(reflectance: Reflectance) -> Array:
    """The (broad, bands) matrix that averages the well-lit bands in equal runs."""
    strong = np.flatnonzero(reflectance.band_strength > _STRONG_BAND)
    runs = np.array_split(strong, min(BROAD_BANDS, len(strong)))
    matrix = np.zeros((len(runs), len(reflectance.axis)), dtype=np.float32)
    for row, run in zip(matrix, runs, strict=True):
        row[run] = 1 / len(run)
    return matrix


def pigment_free(reflectance: Reflectance, matrix: Array) -> Array:
    """The broad bands in which a green shoulder and a red cheek look alike, or else all."""
    beyond = matrix @ reflectance.axis.values > _PIGMENTS_END_NM
    return beyond if reflectance.axis.unit == "nm" and beyond.sum() >= 4 else np.ones_like(beyond)


@dataclass(frozen=True)
class Backdrop:
    spectrum: Array  # less its mean
    threshold: float  # the contrast from which a pixel is fruit

    @classmethod
    def fit(cls, pixels: Array, border: Array) -> Self:
        """From all pixels and those along the frame, most of which must be background."""
        spectrum = np.median(border, axis=0)
        spectrum -= spectrum.mean()
        contrast = _contrast(pixels, spectrum)
        usual = _usual_fruit_contrast(contrast)
        noise = float(np.quantile(_contrast(border, spectrum), 0.4))
        return cls(spectrum, max(_FAINTEST_RIM * usual, 3 * noise, _LEAST_CONTRAST))

    def is_fruit(self, pixels: Array) -> Array:
        # The zeros of a dropped frame lie under the dark, and are not grey.
        is_lit = pixels @ np.ones_like(self.spectrum) > 0
        return is_lit & (_contrast(pixels, self.spectrum) > self.threshold)


@dataclass(frozen=True)
class Flesh:
    bands: Array  # which broad bands count
    shape: Array  # a unit vector
    noise: float  # in reflectance
    angle: float  # how far flesh may stray from the shape

    @classmethod
    def fit(cls, pixels: Array, neighbours: Array, bands: Array) -> Self:
        """From one fruit's pixels, most of which must be flesh, and the pixel beside each."""
        pixels, neighbours = pixels[:, bands], neighbours[:, bands]
        shape = np.median(pixels / _length(pixels)[:, None], axis=0)
        shape /= np.linalg.norm(shape)
        strays = _off(pixels, shape)
        noise = float(np.median(_length(strays - _off(neighbours, shape)))) / np.sqrt(2)
        beyond_noise = np.sqrt(np.maximum(_length(strays) ** 2 - noise**2, 0))
        angle = float(np.median(beyond_noise / _length(pixels)))
        return cls(bands, shape, noise, max(4 * angle, _FLESH_ANGLE))

    def is_flesh(self, pixels: Array) -> Array:
        pixels = pixels if self.bands.all() else pixels[..., self.bands]
        along = (pixels @ self.shape) ** 2
        across = np.einsum("...b,...b->...", pixels, pixels) - along
        return across <= (2.5 * self.noise) ** 2 + self.angle**2 * along


def is_saturated(peak_counts: Array, stated_ceiling: float | None) -> Array:
    """Whether each pixel's highest count is the detector's ceiling, or is not a number."""
    if stated_ceiling:
        return ~(peak_counts < stated_ceiling)
    finite = np.isfinite(peak_counts)
    top = peak_counts.max(where=finite, initial=0)
    at_top = peak_counts == top
    full_scale = top in BIT_CEILINGS
    # A ceiling piles pixels up on one count, whereas the tail of a distribution thins out.
    piled = at_top.sum() > 4 + 3 * (peak_counts > 0.99 * top).sum(where=~at_top)
    noise_free = at_top.sum() > 0.25 * np.count_nonzero(peak_counts)
    return ~finite | (at_top & (full_scale or (piled and not noise_free)))


def _contrast(pixels: Array, backdrop: Array) -> Array:
    """How far from any grey, and from the background in light or shade, in RMS reflectance."""
    bands, power = len(backdrop), max(float(backdrop @ backdrop), 1e-12)
    along, total = pixels @ backdrop, pixels @ np.ones_like(backdrop)
    shade = np.clip(along / power, 0, 1.3)
    squares = np.einsum("...b,...b->...", pixels, pixels) - total**2 / bands
    return np.sqrt(np.maximum(squares - shade * (2 * along - shade * power), 0) / bands)


def _usual_fruit_contrast(contrast: Array) -> float:
    """The median of the upper class, with the cut moved to midway until it rests."""
    usual = float(np.quantile(contrast, 0.999))
    for _ in range(4):
        usual = float(np.median(contrast[contrast >= usual / 2]))
    return usual


def _off(pixels: Array, shape: Array) -> Array:
    return pixels - np.outer(pixels @ shape, shape)


def _length(vectors: Array) -> Array:
    return np.maximum(np.linalg.norm(vectors, axis=-1), 1e-12)
