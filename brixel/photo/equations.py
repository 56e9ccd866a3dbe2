"""The citrus paper's equations, as regressors on a photo's features.

xg, xh and xy are green, hue and (red + green) / 2, scaled from 0 to 1. xp is the share of the frame
in percent or, in equations 11 and 12, the weight in grams. P = p0 + p1 k1 + p2 k2, where (k1, k2)
is (1, 0) for a semisweet fruit, (0, 1) for a sweet one and (0, 0) for a very sweet one.
"""

from dataclasses import dataclass

import numpy as np

from brixel.chemometrics.estimator import Regressor
from brixel.photo.classes import CLASSES, DEFAULT_LIMITS, class_numbers
from brixel.photo.features import GREEN, HUE, RED, SHARE, WEIGHT
from brixel.spectra import Array

FORMULAS = {
    3: "a + g/xg + h/xh + c xy + P/xp",
    4: "a + g/xg + h/xh + c/xy + P/xp",
    5: "a xg^g xh^h xy^c xp^P",
    6: "a + g xg + h xh + c xy + P xp",
    7: "a + xg^g xh^h xy^c + xp^P",
    9: "a + g/xg + h/xh + c xy + p0/xp",
    11: "a + g/xg + h/xh + c xy + P/xw",
    12: "a + g/xg + h/xh + c xy + p0/xw",
}
WEIGHT_FORMS = (11, 12)
WITHOUT_DUMMIES = (9, 12)
# The powers of xg, xh, xy and xp in the equations that are linear in their coefficients.
_POWERS = dict.fromkeys((3, 9, 11, 12), (-1, -1, 1, -1)) | {4: (-1, -1, -1, -1), 6: (1, 1, 1, 1)}
# The equations divide by these values or take their logarithm, and a blood orange's hue can be 0.
SMALLEST = 1 / 360
LARGEST_EXPONENT = 30.0
MAX_EVALUATIONS = 100


@dataclass(eq=False)
class Equation(Regressor):
    """A fruit's class is known only while fitting. To predict, equation 9 or 12 estimates it."""

    number: int = 3
    low: float = DEFAULT_LIMITS[0]
    high: float = DEFAULT_LIMITS[1]
    affine = False

    @property
    def coefficients(self) -> dict[str, float]:
        a, g, h, c, semisweet, sweet, p0 = self.coef_.tolist()
        dummies = {} if self.number in WITHOUT_DUMMIES else {"p1": semisweet - p0, "p2": sweet - p0}
        return {"a": a, "g": g, "h": h, "c": c, "p0": p0} | dummies

    def _learn(self, X: Array, y: Array, groups: Array) -> None:
        x, one_class = self._variables(X), np.zeros(len(y), dtype=int)
        self.first_stage_ = _fitted(9, x, one_class, y)
        classes = class_numbers(y, (self.low, self.high))
        plain = self.number in WITHOUT_DUMMIES
        self.coef_ = self.first_stage_ if plain else _fitted(self.number, x, classes, y)

    def _predict(self, X: Array) -> Array:
        x = self._variables(X)
        estimate = _value(9, self.first_stage_, _terms(9, x, np.zeros(len(x), dtype=int)))
        classes = class_numbers(estimate, (self.low, self.high))
        return _value(self.number, self.coef_, _terms(self.number, x, classes))

    def _variables(self, X: Array) -> Array:
        size = X[:, WEIGHT if self.number in WEIGHT_FORMS else SHARE]
        yellow = (X[:, RED] + X[:, GREEN]) / 2
        return np.column_stack([X[:, GREEN] / 255, X[:, HUE] / 360, yellow / 255, size]).clip(
            SMALLEST
        )


def _terms(number: int, x: Array, classes: Array) -> Array:
    """What a, g, h, c and each class's P multiply: powers, or in 5 and 7 logarithms."""
    x = x ** np.array(_POWERS[number]) if number in _POWERS else np.log(x)
    return np.column_stack([np.ones(len(x)), x[:, :3], x[:, 3:] * np.eye(len(CLASSES))[classes]])


def _value(number: int, coefficients: Array, terms: Array) -> Array:
    if number in _POWERS:
        return terms @ coefficients
    colour, size = _factors(coefficients, terms)
    return coefficients[0] * colour * size if number == 5 else coefficients[0] + colour + size


def _factors(coefficients: Array, terms: Array) -> list[Array]:
    """xg^g xh^h xy^c and xp^P."""
    exponents = (terms[:, part] @ coefficients[part] for part in (slice(1, 4), slice(4, None)))
    return [np.exp(np.minimum(exponent, LARGEST_EXPONENT)) for exponent in exponents]


def _slopes(number: int, coefficients: Array, terms: Array) -> Array:
    colour, size = (factor[:, None] for factor in _factors(coefficients, terms))
    if number == 5:
        return colour * size * np.column_stack([terms[:, 0], coefficients[0] * terms[:, 1:]])
    return np.column_stack([terms[:, 0], colour * terms[:, 1:4], size * terms[:, 4:]])


def _fitted(number: int, x: Array, classes: Array, y: Array) -> Array:
    """a, g, h, c and a P per class. A class with no fruit takes the P of the nearest with some."""
    present = np.unique(classes)
    terms = _terms(number, x, classes)[:, [0, 1, 2, 3, *(4 + present)]]
    found = np.linalg.lstsq(terms, y)[0] if number in _POWERS else _curve_fit(number, terms, y)
    nearest = np.abs(np.arange(len(CLASSES))[:, None] - present).argmin(axis=1)
    return np.concatenate([found[:4], found[4:][nearest]])


def _curve_fit(number: int, terms: Array, y: Array) -> Array:
    from scipy.optimize import least_squares

    fits = [
        least_squares(
            lambda coefficients: _value(number, coefficients, terms) - y,
            start,
            lambda coefficients: _slopes(number, coefficients, terms),
            method="lm" if len(y) >= len(start) else "trf",
            max_nfev=MAX_EVALUATIONS,
        )
        for start in _starts(number, terms, y)
    ]
    return min(fits, key=lambda fit: fit.cost).x


def _starts(number: int, terms: Array, y: Array) -> list[Array]:
    """Equation 7 has several valleys, so it starts with small and large powers of either sign."""
    start = np.zeros(terms.shape[1])
    start[0] = y.mean()
    if number == 5:
        return [start]
    starts = [start.copy() for _ in range(4)]
    for each, (colour, size) in zip(starts, ((0, 0), (-0.4, 0.5), (0.4, 1), (-1, 1)), strict=True):
        each[1:4], each[4:] = colour, size
        each[0] += (y - _value(number, each, terms)).mean()
    return starts
