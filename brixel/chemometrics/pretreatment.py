"""Pretreatments: transformers from (spectra, bands) to (spectra, bands)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial import polynomial

from brixel.chemometrics.estimator import Transformer, divided
from brixel.spectra import Array

# Noise takes the darkest pixels to zero or below, where a logarithm has no value.
DARKEST_REFLECTANCE = 1e-6


@dataclass(eq=False)
class BandRange(Transformer):
    """Keep the bands from index `start` up to, but without, `stop`."""

    start: int = 0
    stop: int | None = None
    learns = False

    def _apply(self, X: Array) -> Array:
        return X[:, self.start : self.stop]


@dataclass(eq=False)
class Binning(Transformer):
    """Average each run of `size` bands. The last run may be shorter."""

    size: int = 2
    learns = False

    def _apply(self, X: Array) -> Array:
        starts = np.arange(0, X.shape[1], self.size)
        return np.add.reduceat(X, starts, axis=1) / np.diff(starts, append=X.shape[1])


@dataclass(eq=False)
class Absorbance(Transformer):
    """log10(1/R)."""

    affine = False
    learns = False

    def _apply(self, X: Array) -> Array:
        return absorbance(X)


def absorbance(reflectance: Array) -> Array:
    return -np.log10(np.maximum(reflectance, DARKEST_REFLECTANCE))


@dataclass(eq=False)
class SavitzkyGolay(Transformer):
    """A local polynomial, or its derivative per band. The ends use the first and last window.

    A spectrum shorter than the window is fitted whole.
    """

    window: int = 9
    order: int = 2
    derivative: int = 0
    learns = False

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        if self.window % 2 == 0 or not self.derivative <= self.order < self.window:
            raise ValueError("the window must be odd and above the order, and the order at least "
                             "that of the derivative")  # fmt: skip
        width = min(self.window, X.shape[1])
        half = max(width // 2, 1)
        offsets = np.arange(width) / half - 1
        fitted = np.linalg.pinv(polynomial.polyvander(offsets, self.order))
        slopes = polynomial.polyder(fitted, self.derivative, scl=1 / half)
        self.filters_ = polynomial.polyval(offsets, slopes)  # (band in, band out) of one window

    def _apply(self, X: Array) -> Array:
        width = len(self.filters_)
        half = width // 2
        windows = sliding_window_view(X, width, axis=1)
        first = windows[:, 0] @ self.filters_[:, :half]
        middle = np.einsum("sbw,w->sb", windows, self.filters_[:, half].copy())
        return np.hstack([first, middle, windows[:, -1] @ self.filters_[:, half + 1 :]])


@dataclass(eq=False)
class MovingAverage(Transformer):
    """The mean of `window` bands about each band; near the ends, of those that exist."""

    window: int = 9
    learns = False

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        if self.window % 2 == 0:
            raise ValueError("the window must be odd")

    def _apply(self, X: Array) -> Array:
        bands = np.arange(X.shape[1])
        first = np.maximum(bands - self.window // 2, 0)
        stop = np.minimum(bands + self.window // 2 + 1, len(bands))
        sums = np.pad(X.cumsum(axis=1, dtype=float), ((0, 0), (1, 0)))
        return (sums[:, stop] - sums[:, first]) / (stop - first)


@dataclass(eq=False)
class SNV(Transformer):
    """Standard normal variate: each spectrum less its mean, over its deviation (ddof 0)."""

    affine = False
    learns = False

    def _apply(self, X: Array) -> Array:
        return divided(X - X.mean(axis=1, keepdims=True), X.std(axis=1, keepdims=True))


@dataclass(eq=False)
class MSC(Transformer):
    """Multiplicative scatter correction: fit x = a + b `reference_`, and give (x - a) / b."""

    affine = False

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        self.reference_ = X.mean(axis=0)

    def _apply(self, X: Array) -> Array:
        level = self.reference_.mean()
        shape = self.reference_ - level
        centred = X - X.mean(axis=1, keepdims=True)
        slope = divided(centred @ shape, shape @ shape)
        return divided(centred, slope[:, None]) + level


@dataclass(eq=False)
class Detrend(Transformer):
    """Subtract each spectrum's least-squares polynomial in the band number."""

    order: int = 2
    learns = False

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        powers = polynomial.polyvander(np.linspace(-1, 1, X.shape[1]), self.order)
        self.trends_ = np.linalg.qr(powers).Q

    def _apply(self, X: Array) -> Array:
        return X - X @ self.trends_ @ self.trends_.T


@dataclass(eq=False)
class DOSC(Transformer):
    """Direct orthogonal signal correction (Westerhuis, de Jong and Smilde, 2001).

    Removes the largest directions that are orthogonal to the readings. Singular values under
    `tolerance` times the largest are left out of the inverse of X, which would otherwise fit noise.
    """

    components: int = 1
    tolerance: float = 1e-3
    needs_readings = True

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        self.mean_ = X.mean(axis=0)
        X = X - self.mean_
        U, s, Vt = np.linalg.svd(X, full_matrices=False)
        span = U[:, s > s[0] * 1e-10]
        explained = span @ (span.T @ (y - y.mean()))
        unrelated = U * s - np.outer(explained, divided(explained @ U * s, explained @ explained))
        scores = np.linalg.svd(unrelated, full_matrices=False).U[:, : self.components]
        kept = s > s[0] * self.tolerance
        self.weights_ = Vt[kept].T / s[kept] @ (U[:, kept].T @ scores)
        self.loadings_ = np.linalg.pinv(X @ self.weights_) @ X

    def _apply(self, X: Array) -> Array:
        return X - (X - self.mean_) @ self.weights_ @ self.loadings_


@dataclass(eq=False)
class Normalise(Transformer):
    """Divide each spectrum by its largest magnitude, its mean, its range or its length."""

    by: str = "vector"
    affine = False
    learns = False

    def _apply(self, X: Array) -> Array:
        return divided(X, _SIZES[self.by](X)[:, None])


_SIZES = {
    "max": lambda X: np.abs(X).max(axis=1),
    "mean": lambda X: X.mean(axis=1),
    "range": lambda X: np.ptp(X, axis=1),
    "vector": lambda X: np.linalg.norm(X, axis=1),
}


@dataclass(eq=False)
class Autoscale(Transformer):
    """Give each band zero mean and unit deviation over the calibration fruit."""

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        self.mean_ = X.mean(axis=0)
        spread = X.std(axis=0)
        # A band that varies only by rounding must not be blown up to the size of the others.
        self.scale_ = np.where(spread > 1e-9 * spread.max(), spread, max(spread.max(), 1.0))

    def _apply(self, X: Array) -> Array:
        return (X - self.mean_) / self.scale_
