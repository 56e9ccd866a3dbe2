"""Ellipses, in coordinates where the centre of pixel (row, column) is (x, y) = (column, row)."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from brixel.spectra import Array

MIN_POINTS = 12


@dataclass(frozen=True, eq=False)
class Ellipse:
    centre: Array
    form: Array  # 2 x 2; a point p lies on the ellipse where (p - centre)' form (p - centre) = 1

    @classmethod
    def circle(cls, centre: Array, radius: float) -> Self:
        return cls(centre, np.eye(2) / radius**2)

    @classmethod
    def fit(cls, points: Array) -> Self | None:
        """Least squares through points, which may cover only an arc. None if it is no ellipse."""
        if len(points) < MIN_POINTS:
            return None
        mean = points.mean(axis=0)
        x, y = (points - mean).T
        terms = np.column_stack([x * x, 2 * x * y, y * y, 2 * x, 2 * y])
        a, b, c, d, e = np.linalg.lstsq(terms, np.ones(len(x)))[0]
        if a <= 0 or a * c - b * b <= 1e-6 * (a + c) ** 2:
            return None
        form = np.array([[a, b], [b, c]])
        shift = -np.linalg.solve(form, [d, e])
        return cls(mean + shift, form / (1 + shift @ form @ shift))

    @property
    def radius(self) -> float:
        """Of the circle with the same area."""
        return float(np.linalg.det(self.form) ** -0.25)

    @property
    def elongation(self) -> float:
        return float(np.sqrt(np.linalg.cond(self.form)))

    def reach(self, points: Array) -> Array:
        """0 at the centre and 1 on the ellipse. The last axis of `points` is (x, y)."""
        offsets = points - self.centre
        return np.sqrt(((offsets @ self.form) * offsets).sum(axis=-1))

    def points(self, count: int, reaches: Array) -> Array:
        """Along evenly turned rays, as (rays, reaches, 2)."""
        rays = _rays(count) / self.reach(self.centre + _rays(count))[:, None]
        return self.centre + rays[:, None] * reaches[..., None]

    def resembles(self, other: Ellipse, tolerance: float) -> bool:
        if other.reach(self.centre) > 2 * tolerance:
            return False
        return bool(np.abs(other.reach(self.points(8, np.ones(1))) - 1).max() < tolerance)


@cache
def _rays(count: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.column_stack([np.cos(angles), np.sin(angles)])
