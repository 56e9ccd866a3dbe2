"""Parameter-free calibration enhancement (Zhang and others, 2021), solved exactly.

Least squares subject to corr(b, old) >= r. Write b = a u + m 1 + v, where u is the centred old
coefficients at unit length, and v is orthogonal to u and 1. The constraint is then the cone
|v| <= a tan(arccos r), so the problem is convex. For a given `a` it is ridge regression in v,
and one decomposition serves every `a` and penalty.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from brixel.spectra import Array

CORRELATION = 0.98
# Few fruit can be fitted exactly in many ways. This faint pull picks the one nearest the old.
TIE_BREAK = 1e-14
# A model that is of no use on the new spectra shrinks to this share; at zero it has no correlation.
SMALLEST_SCALE = 1e-6


def pfce(
    X: Array, y: Array, old: Array, weights: Array | None = None, correlation: float = CORRELATION
) -> tuple[Array, float]:
    """Coefficients and intercept. X is (fruit, bands), and `weights` are of the squared errors.

    The targets y are readings (SS-PFCE), the old model's predictions from paired scans (NS-PFCE),
    or both (FS-PFCE).
    """
    weights = np.ones(len(y)) if weights is None else weights
    x_mean, y_mean = (np.average(values, axis=0, weights=weights) for values in (X, y))
    roots = np.sqrt(weights)
    coefficients = _centred_fit(
        (X - x_mean) * roots[:, None], (y - y_mean) * roots, old, np.tan(np.arccos(correlation))
    )
    return coefficients, float(y_mean - x_mean @ coefficients)


def _centred_fit(X: Array, y: Array, old: Array, opening: float) -> Array:
    flat, size = np.full(len(old), len(old) ** -0.5), float(np.linalg.norm(old - old.mean()))
    u, pull = (old - old.mean()) / size, TIE_BREAK * float((X**2).sum()) or 1.0
    p, q = X @ u, X @ flat
    y = y - q * (old @ flat)
    # The level m is unconstrained, so it is solved for first.
    taken = (1 - np.sqrt(pull / (q @ q + pull))) * q / (q @ q or 1.0)
    columns = np.column_stack([y, p, X - np.outer(p, u) - np.outer(q, flat)])
    columns -= np.outer(q, taken @ columns)
    V, s, Ut = np.linalg.svd(columns[:, 2:].T, full_matrices=False)
    inside = Ut @ columns[:, :2]
    outside = columns[:, :2] - Ut.T @ inside
    cone = _Cone(s, inside[:, 0], inside[:, 1], outside[:, 1] @ outside, opening, pull, size)
    a = cone.best_scale()
    v = V @ cone.turn(a, cone.penalty(a))
    b = a * u + v - u * (u @ v) - flat * (flat @ v)
    return b + flat * (old @ flat + q @ (y - X @ b) / (q @ q + pull))


@dataclass(frozen=True, eq=False)
class _Cone:
    """The problem in the singular vectors of the spectra's part that v acts on."""

    s: Array
    y: Array
    p: Array
    beyond: Array  # p.y and p.p outside those vectors
    opening: float
    pull: float
    old_scale: float

    def turn(self, a: float, penalty: float) -> Array:
        return self.s * (self.y - a * self.p) / (self.s**2 + penalty)

    def penalty(self, a: float) -> float:
        """The least that keeps v in the cone."""

        def excess(log_penalty: float) -> float:
            v = self.turn(a, np.exp(log_penalty))
            return float(np.log((v @ v + 1e-300) / (a * self.opening) ** 2))

        if excess(np.log(self.pull)) <= 0:
            return self.pull
        enough = 2 * np.linalg.norm(self.s * (self.y - a * self.p)) / (a * self.opening)
        return float(np.exp(brentq(excess, np.log(self.pull), np.log(enough))))

    def gradient(self, log_a: float) -> float:
        a = np.exp(log_a)
        penalty = self.penalty(a)
        residuals = (self.y - a * self.p) * penalty / (self.s**2 + penalty)
        fit = a * self.beyond[1] - self.beyond[0] - self.p @ residuals
        widening = (penalty - self.pull) * self.opening**2 * a
        return float(fit - widening + self.pull * (a - self.old_scale))

    def best_scale(self) -> float:
        low, high = np.log(SMALLEST_SCALE * self.old_scale), np.log(self.old_scale)
        if self.gradient(low) >= 0:
            return float(np.exp(low))
        while self.gradient(high) < 0:
            low, high = high, high + 1
        return float(np.exp(brentq(self.gradient, low, high, xtol=1e-9)))
