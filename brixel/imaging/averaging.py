"""Predict from locally averaged flesh spectra, and say what noise is left.

Spectra are averaged rather than predictions, because noise inflates a single pixel's spread and so
biases SNV. It also lets T2 and Q be judged after averaging.
"""

from dataclasses import dataclass

import numpy as np

from brixel.imaging.folding import SharedPass, fold
from brixel.imaging.noise import MEDIAN_SQUARED_NORMAL, flanked
from brixel.imaging.patches import Patches
from brixel.imaging.pixels import PixelModel, squared_length
from brixel.imaging.view import FruitView
from brixel.model import OUTSIDE_RATIO
from brixel.spectra import Array

# Resolution is the full width at half maximum of the averaging. At the coarsest, a spot 6 mm
# across keeps 79% of its contrast.
COARSEST_MM = 4.0
FWHM_PER_SIGMA = 2.3548
QUIET_ENOUGH = 1 / 15  # noise, as a share of the trait's spread among the calibration fruit
_NOMINAL_LENGTH_MM = 40.0  # scales a fruit whose pixels have no stated size
# A faint, wider kernel takes over only inside masked spots, and so fills them.
_FILL_SIGMA_MM, _FILL_WEIGHT = 1.0, 1e-3
_NOISE_SAMPLE = 1_500


@dataclass(frozen=True, eq=False)
class Averaged:
    """Images over the patches."""

    values: Array
    noise: Array  # the standard deviation that is left
    error: Array  # the same, with what the averaging itself blurs away
    distances: Array  # squared Mahalanobis
    outside: Array
    known: Array  # whether any flesh is within reach
    resolution_mm: float  # nominal, if the view has no pitch


def nominal_pitch_mm(view: FruitView) -> tuple[float, float]:
    lines, samples = view.kinds.shape
    pixel_mm = view.scan.settings.pixel_mm
    if not view.scan.rotates:
        return view.pitch_mm or (pixel_mm or _NOMINAL_LENGTH_MM / max(lines, samples),) * 2
    pixel_mm = pixel_mm or _NOMINAL_LENGTH_MM / samples
    return view.pitch_mm or (0.7 * np.pi * samples * pixel_mm / lines, pixel_mm)


def strongest_quieting(pixel_area_mm2: float) -> float:
    """By how much the coarsest averaging divides noise."""
    return max(1.0, COARSEST_MM / FWHM_PER_SIGMA * float(np.sqrt(4 * np.pi / pixel_area_mm2)))


def resolution_for(pixel_noise: float, trait_sd: float, pixel_area_mm2: float) -> float:
    """The finest resolution in mm that is quiet enough, or else the coarsest."""
    needed = pixel_noise / (QUIET_ENOUGH * trait_sd) / strongest_quieting(pixel_area_mm2)
    return COARSEST_MM * float(np.fmin(needed, 1))


def average(view: FruitView, patches: Patches, model: PixelModel, resolution_mm: float) -> Averaged:
    size = np.array(patches.size)
    patch_mm = size * nominal_pitch_mm(view)
    # Summing over a patch, and interpolating between patches, have blurred it already.
    blurred = patch_mm**2 * np.where(size > 1, 1 / 4, 1 / 12)
    sigma_mm = np.sqrt(np.maximum((resolution_mm / FWHM_PER_SIGMA) ** 2 - blurred, 1e-6))
    along = _kernel(_line_gaps_mm(view, patches, patch_mm[0]), sigma_mm[0], patch_mm[0])
    columns = np.arange(patches.pixels.shape[1]) * patch_mm[1]
    across = _kernel(columns[:, None] - columns, sigma_mm[1], patch_mm[1])

    sums, light = _along_lines(along, patches.sums), _along_lines(along, patches.light)
    variance = _along_lines(along**2, patches.pixels)
    reader = _Reader(model)
    unit_noise = _unit_noise(reader, sums, light, variance, patches.pixels > 0)

    sums, light, variance = sums @ across, light @ across, variance @ across**2
    known = light > 0.05 * _FILL_WEIGHT * patches.light.max()
    spectra = _spectra(sums, light, known)
    values, t2, q = (_as_image(part, known) for part in reader.statistics(spectra))
    relative = _relative_variance(sums, variance)
    noise, t2_noise, q_noise = (np.sqrt(unit * relative) for unit in unit_noise)
    # Noise may carry a patch past a limit; only what lies beyond that counts against it.
    outside = np.sqrt(t2) > np.sqrt(OUTSIDE_RATIO * model.space.t2_limit) + 2 * t2_noise
    outside |= np.sqrt(q) > np.sqrt(OUTSIDE_RATIO * model.space.q_limit) + 2 * q_noise
    reached = FWHM_PER_SIGMA * float(np.sqrt(sigma_mm**2 + blurred).max())
    # Averaging once more shows how much averaging moves each value. A sixth of the noise's
    # variance shows up in that too.
    weights = _along_lines(along, patches.pixels) @ across
    again = _along_lines(along, values * patches.pixels) @ across / np.maximum(weights, 1e-12)
    error = np.sqrt((again - values) ** 2 + 5 / 6 * noise**2)
    return Averaged(values, noise, error, t2, outside, known, reached)


class _Reader:
    """Values, scores and residuals of (bands, spectra)."""

    def __init__(self, model: PixelModel) -> None:
        self._model = model
        residuals = fold(model.space.steps, model.space.residuals, model.bands)
        self._chains = [*model.chains, residuals]
        self._shared = SharedPass(self._chains)

    def vectors(self, spectra: Array) -> list[Array]:
        """Each as (1, outputs, spectra)."""
        *outputs, residuals = self._shared(spectra[None], [None] * len(self._chains))
        values, scores = self._model.split(outputs)
        return [values[:, None], scores, residuals]

    def statistics(self, spectra: Array) -> list[Array]:
        values, scores, residuals = self.vectors(spectra)
        return [values[0, 0], squared_length(scores)[0], squared_length(residuals)[0]]


def _unit_noise(
    reader: _Reader, sums: Array, light: Array, variance: Array, filled: Array
) -> list[float]:
    """Noise's mean square in value, T2 and Q, per unit of relative variance.

    It is measured after averaging along the lines only. Columns are still independent then, and
    the references' own noise, which is the same on every line, has its true weight.
    """
    rows, columns = np.nonzero(flanked(filled))
    if not len(rows):
        return [np.nan] * 3
    some = np.linspace(0, len(rows) - 1, min(len(rows), _NOISE_SAMPLE)).astype(int)
    rows, columns = rows[some], columns[some]
    relative = _relative_variance(sums, variance)
    left, middle, right = (
        reader.vectors((sums[rows, :, columns + k] / light[rows, columns + k, None]).T)
        for k in (-1, 0, 1)
    )
    expected = sum(weight * relative[rows, columns + k] for k, weight in ((-1, 1), (0, 4), (1, 1)))
    value, t2, q = (
        float(np.median(squared_length(a - 2 * b + c) / expected))
        for a, b, c in zip(left, middle, right, strict=True)
    )
    return [value / MEDIAN_SQUARED_NORMAL, t2, q]


def _relative_variance(sums: Array, variance: Array) -> Array:
    """Noise counts for more where there is less light."""
    return variance / np.maximum(sums.mean(axis=1, dtype=float) ** 2, 1e-30)


def _line_gaps_mm(view: FruitView, patches: Patches, patch_mm: float) -> Array:
    """Distances between rows of patches, as (1 or columns, rows, rows)."""
    rows = np.arange(len(patches.pixels)) * patch_mm
    gaps = np.abs(rows[:, None] - rows)[None]
    if not view.scan.rotates:
        return gaps
    turn_mm = view.scan.cube.lines * patch_mm / patches.size[0]
    gaps = np.minimum(gaps, turn_mm - gaps)
    if view.heights_mm is None:
        return gaps
    # Lines crowd together where the fruit narrows.
    radius_mm = view.heights_mm[:, :: patches.size[1]]
    ring_mm = 2 * np.pi * np.nansum(radius_mm, axis=0) / np.isfinite(radius_mm).sum(axis=0).clip(1)
    return gaps * np.where(ring_mm > 0, ring_mm / turn_mm, 1)[:, None, None]


def _kernel(gaps_mm: Array, sigma_mm: float, patch_mm: float) -> Array:
    squares = -0.5 * gaps_mm.astype(np.float32) ** 2
    weights = np.exp(squares / np.float32(sigma_mm**2))
    weights += _FILL_WEIGHT * np.exp(squares / np.float32(max(_FILL_SIGMA_MM, patch_mm) ** 2))
    weights[weights < 1e-7] = 0  # denormal numbers would slow the products
    return weights


def _along_lines(kernel: Array, grid: Array) -> Array:
    """Weighted sums over the first axis of (rows, ..., columns)."""
    if len(kernel) == 1:
        return np.tensordot(kernel[0], grid, axes=1)
    by_column = np.ascontiguousarray(np.moveaxis(grid, -1, 0))
    summed = kernel @ by_column.reshape(*by_column.shape[:2], -1)
    return np.ascontiguousarray(np.moveaxis(summed.reshape(by_column.shape), 0, -1))


def _spectra(sums: Array, light: Array, known: Array) -> Array:
    """(bands, known patches)"""
    return sums.transpose(1, 0, 2)[:, known] / light[known]


def _as_image(values: Array, known: Array) -> Array:
    image = np.zeros(known.shape, dtype=np.float32)
    image[known] = values
    return image
